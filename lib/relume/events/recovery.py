"""`recover` and `stream`: one front for every event method."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from relume import events
from relume.events import filters, own, rcan
from relume.events.bridging import bridge
from relume.events.method import Method
from relume.events.recording import Exposure, Recording
from relume.events.timeline import Timeline
from relume.networks.methods import Settings, name_of, prepare
from relume.networks.storage import Device, Weights

# The lambdas put off each module's import until its method is chosen.
METHODS: dict[str, Callable[[Settings], Method]] = {
    "fast": lambda settings: events.fast.prepare(settings),
    "esl": lambda settings: events.esl.prepare(settings),
    "ista": lambda settings: events.ista.prepare(settings),
    "edi": lambda settings: events.edi.prepare(settings),
    "cf": lambda settings: events.cf.prepare(settings),
    "mr": lambda settings: events.mr.prepare(settings),
}
# Those that need no frame.
ALONE: dict[str, Callable[[Settings], filters.Blank]] = {
    "fast": lambda settings: events.alone.prepare(settings),
    "cf": lambda _: partial(filters.AtOnce, events.cf.blank),
    "mr": lambda _: partial(filters.AtOnce, events.mr.blank),
}
LEAD_IN = 2 * 10**6  # µs of events alone that are watched before `start`, for the picture to form


def recover(
    exposure: Exposure,
    at: ArrayLike = 0.5,
    *,
    method: str | own.Function = "fast",
    scale: int = 1,
    weights: Weights = None,
    device: Device = None,
) -> np.ndarray:
    """The sharp picture at `at`, which runs from 0 to 1 across the exposure: float32 H×W in 0..1.

    Several instants give N×H×W, and a colour frame adds an axis of 3. `scale=4` makes pictures four times as large.
    `method` is a name, or your own function of an exposure and an instant. `weights` is a checkpoint of your own. A GPU
    is used if there is one, unless `device` says otherwise.

    >>> from relume.evaluation.event_sets import simulated_recording
    >>> exposure = simulated_recording(1)[0]
    >>> recover(exposure).shape, recover(exposure, at=[0, 0.5, 1], scale=4).shape
    ((96, 128), (3, 384, 512))
    """
    chosen = choose(method, scale, weights, device)
    if not isinstance(exposure, Exposure):
        raise ValueError(f"recover takes one exposure, such as recording[0], not a {type(exposure).__name__}")
    instants = np.asarray(at, np.float64)
    if instants.ndim > 1 or not ((instants >= 0) & (instants <= 1)).all():
        raise ValueError(f"at must be a number from 0 to 1, or a list of them, but it is {at!r}")
    order = np.argsort(instants, axis=None)
    size = tuple(scale * side for side in exposure.frame.shape) + (() if exposure.colour is None else (3,))
    video = np.empty((instants.size, *size), np.float32)
    if instants.size:
        pictures = chosen.within(exposure, instants.ravel()[order])
        if exposure.colour is not None:  # only colour needs OpenCV, which is slow to import
            pictures = events.colour.within(chosen, exposure, pictures)
        for place, picture in zip(order, pictures, strict=True):
            video[place] = picture.clip(0, 1)
    return video.reshape(instants.shape + size)


def stream(
    recording: Recording,
    fps: float | None = None,
    *,
    frames: int | None = None,
    start: float = 0,
    stop: float | None = None,
    method: str | own.Function = "fast",
    scale: int = 1,
    weights: Weights = None,
    device: Device = None,
) -> Iterator[tuple[int, np.ndarray]]:
    """A whole recording as sharp video, lazily: each frame's time, in µs like `exposure.begin`, and the frame.

    Frames come `fps` a second, between the exposures too; by default that is ten times the camera's rate. With `frames`
    instead, each exposure gives that many. `start` and `stop` are in seconds from the first exposure's beginning. The
    other options are those of `recover`.

    A recording of events alone is drawn by `fast`, `cf` or `mr`, from its first event on. By default it gives 30 frames
    a second, or more if it is too short for 150.

    >>> from relume.evaluation.event_sets import simulated_recording
    >>> [(time, frame.shape) for time, frame in stream(simulated_recording(2), fps=40)]
    [(30000, (96, 128)), (55000, (96, 128)), (80000, (96, 128))]
    """
    if not isinstance(recording, Recording):
        raise ValueError(f"stream takes a recording, as relume.read gives, not a {type(recording).__name__}")
    if recording.has_frames:
        chosen = choose(method, scale, weights, device)
        return video(chosen, Timeline(recording, fps, frames, start, stop), Settings(device=device, scale=scale))
    blank, finish = choose_alone(method, Settings(weights, device, scale))
    timeline = Timeline(recording, fps, frames, start, stop)
    begin = recording.span[0] + max(round(start * 1e6) - LEAD_IN, 0)
    # A picture depends a little on the next few, so `stop` must not cut those off.
    pictures = filters.run_alone(blank, recording, (time for _, time in replace(timeline, stop=None).moments()), begin)
    return ((time, finish(picture)) for (_, time), picture in zip(timeline.moments(), pictures, strict=False))


def video(chosen: Method, timeline: Timeline, settings: Settings) -> Iterator[tuple[int, np.ndarray]]:
    """The times and pictures of a recording with frames. `Live` counts on this to look only two exposures ahead."""
    recording = timeline.recording
    if chosen.along:
        pictures = chosen.along(recording, (time for _, time in timeline.moments()), next(iter(timeline)).number)
    else:
        pictures = bridge(chosen, timeline, settings)
    timed = events.colour.along(chosen, recording, timeline.moments(), pictures)
    return ((time, picture.clip(0, 1)) for time, picture in timed)


def choose(
    method: str | own.Function | Method, scale: int = 1, weights: Weights = None, device: Device = None
) -> Method:
    """A method, ready to draw, from the options of `recover`."""
    settings = Settings(weights, device, scale)
    if isinstance(method, Method):
        return rcan.behind(method, settings)
    return prepare(METHODS, own.prepare, method, settings)


def choose_alone(
    method: str | own.Function, settings: Settings
) -> tuple[filters.Blank, Callable[[np.ndarray], np.ndarray]]:
    """A method for events alone, and what brings its pictures to scale. `weights` are `fast`'s, or else RCAN's."""
    if callable(method) or (isinstance(method, str) and method in METHODS.keys() - ALONE.keys()):
        raise ValueError(
            f"{name_of(method)} needs a frame, but there are only events here: choose from {', '.join(ALONE)}"
        )
    if not isinstance(method, str) or method not in ALONE:
        raise ValueError(f"unknown method {method!r}: choose from {', '.join(ALONE)}")
    larger = rcan.enlarger(replace(settings, weights=None) if method == "fast" else settings)
    return ALONE[method](settings), lambda picture: larger(picture).clip(0, 1) if larger else picture
