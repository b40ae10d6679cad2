"""`recover` and `stream`: one front for every event method."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch.nn.functional import interpolate

from relume.events import fast, filters, rcan
from relume.networks import Device, Weights, choose_device
from relume.recording import Exposure, Recording, grey
from relume.timeline import Stop, Timeline

# Each is a module of `relume.events`, imported when it is first used.
LEARNED = ("fast", "esl", "ista")  # recover(exposure, at, scale, weights, device)
CLASSICAL = ("edi",)  # recover(exposure, at); RCAN enlarges the result
FILTERS = ("cf", "mr")  # a class Filter; RCAN enlarges the result
METHODS = LEARNED + CLASSICAL + FILTERS


def recover(
    exposure: Exposure,
    at: ArrayLike = 0.5,
    *,
    method: str = "fast",
    scale: int = 1,
    weights: Weights = None,
    device: Device = None,
) -> np.ndarray:
    """The sharp picture at `at`, which runs from 0 to 1 across the exposure: float32 H×W in 0..1.

    Several instants give N×H×W, and a colour frame adds an axis of 3. `scale=4` makes pictures four times as large.
    `weights` is a checkpoint of your own. A GPU is used if there is one, unless `device` says otherwise.
    """
    how = _Method(method, scale, weights, device)
    if not isinstance(exposure, Exposure):
        raise ValueError(f"recover takes one exposure, such as recording[0], not a {type(exposure).__name__}")
    instants = np.asarray(at, np.float64)
    if instants.ndim > 1 or not ((instants >= 0) & (instants <= 1)).all():
        raise ValueError(f"at must be a number from 0 to 1, or a list of them, but it is {at!r}")
    order = np.argsort(instants, axis=None)
    size = tuple(scale * side for side in exposure.frame.shape) + (() if exposure.colour is None else (3,))
    video = np.empty((instants.size, *size), np.float32)
    for place, picture in zip(order, how.within(exposure, instants.ravel()[order]), strict=True):
        video[place] = _finish(picture, exposure.colour)
    return video.reshape(instants.shape + size)


def stream(
    recording: Recording,
    fps: float | None = None,
    *,
    frames: int | None = None,
    start: float = 0,
    stop: float | None = None,
    method: str = "fast",
    scale: int = 1,
    weights: Weights = None,
    device: Device = None,
) -> Iterator[tuple[int, np.ndarray]]:
    """A whole recording as sharp video, lazily: each frame's time, in µs like `exposure.begin`, and the frame.

    Frames come `fps` a second, between the exposures too; by default that is ten times the camera's rate. With `frames`
    instead, each exposure gives that many. `start` and `stop` are in seconds from the first exposure's beginning. The
    other options are those of `recover`.
    """
    how = _Method(method, scale, weights, device)
    timeline = Timeline(recording, fps, frames, start, stop)
    pictures = how.filtered(timeline) if method in FILTERS else how.bridged(timeline)
    return (
        (time, _finish(picture, _colour(recording, number, time)))
        for (number, time), picture in zip(timeline.moments(), pictures, strict=True)
    )


@dataclass(frozen=True)
class _Method:
    name: str
    scale: int
    weights: Weights
    device: Device

    def __post_init__(self) -> None:
        if self.name not in METHODS:
            raise ValueError(f"unknown method {self.name!r}: choose from {', '.join(METHODS)}")
        if not isinstance(self.scale, int | np.integer) or self.scale not in (1, 4):
            raise ValueError(f"scale must be 1 or 4, not {self.scale!r}")
        if self.weights and self.name not in LEARNED and self.scale == 1:
            raise ValueError(f"{self.name} has no weights, except RCAN's at scale=4")
        choose_device(self.device)

    @property
    def module(self) -> ModuleType:
        return import_module(f"relume.events.{self.name}")

    def within(self, exposure: Exposure, at: np.ndarray) -> Iterator[np.ndarray]:
        """Grey pictures at ascending instants of one exposure."""
        if not len(at):
            return iter(())
        if self.name in LEARNED:
            return self.module.recover(exposure, at, self.scale, self.weights, self.device)
        if self.name in CLASSICAL:
            return self._enlarged(self.module.recover(exposure, at))
        alone = Recording([exposure.frame], np.array([[exposure.begin, exposure.end]]), exposure.events)
        times = exposure.begin + np.rint(at * (exposure.end - exposure.begin)).astype(np.int64)
        return self._enlarged(filters.follow(self.module.Filter, alone, times.tolist()))

    def filtered(self, timeline: Timeline) -> Iterator[np.ndarray]:
        times, first = (time for _, time in timeline.moments()), next(iter(timeline)).number
        return self._enlarged(filters.follow(self.module.Filter, timeline.recording, times, first))

    def bridged(self, timeline: Timeline) -> Iterator[np.ndarray]:
        """Each exposure's pictures, and those between two exposures from the end of one and the start of the next."""
        recording, stops, last = timeline.recording, iter(timeline), np.empty(0)
        stop: Stop | None = next(stops)
        while stop:
            following = next(stops, None)
            opens, closes = len(stop.before) > 0, following is not None and len(following.before) > 0
            exposure = recording[stop.number]
            at = (stop.within - exposure.begin) / max(exposure.end - exposure.begin, 1)
            pictures = self.within(exposure, np.array([0] * opens + at.tolist() + [1] * closes, np.float64))
            if opens:
                begin, end = int(recording.exposures[stop.number - 1, 1]), exposure.begin
                gap = Exposure(last, recording.events_between(begin, end), begin, end)
                instants = (stop.before - begin) / (end - begin)
                yield from fast.between(gap, self._reduced(next(pictures)), instants, self.scale, self.device)
            yield from (next(pictures) for _ in at)
            last, stop = self._reduced(next(pictures)) if closes else last, following

    def _enlarged(self, pictures: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        return (rcan.enlarge(picture, self.weights, self.device) if self.scale > 1 else picture for picture in pictures)

    def _reduced(self, picture: np.ndarray) -> np.ndarray:
        if self.scale > 1:
            large = torch.tensor(picture)[None, None]
            picture = interpolate(large, scale_factor=1 / self.scale, mode="bicubic", antialias=True)[0, 0].numpy()
        return picture.clip(0, 1)


def _colour(recording: Recording, index: int, time: int) -> np.ndarray | None:
    """The colour frame that goes with a time in or before exposure `index`."""
    if not recording.in_colour:
        return None
    frame, begin = recording.frames[index], recording.exposures[index, 0]
    if time >= begin:
        return frame
    earlier = float((begin - time) / (begin - recording.exposures[index - 1, 1]))
    return frame + earlier * (recording.frames[index - 1] - frame)


def _finish(picture: np.ndarray, colour: np.ndarray | None) -> np.ndarray:
    """Events sense only brightness, so a colour picture takes its hues from the frame."""
    if colour is not None:
        floor = 0.05  # hue is mostly noise in the dark
        tint = torch.from_numpy((colour + floor) / (grey(colour)[..., None] + floor)).permute(2, 0, 1)
        tint = interpolate(tint[None], picture.shape, mode="bilinear")[0].permute(1, 2, 0)
        picture = (picture[..., None] + floor) * tint.numpy() - floor
    return picture.clip(0, 1)
