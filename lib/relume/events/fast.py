"""`fast`, our own method. `fast_net` explains it."""

from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from relume.events import lighting
from relume.events.counts import counts_at, running_counts
from relume.events.fast_net import KNOTS, MULTIPLE, FastNet, Neighbours, Stage
from relume.events.lighting import Lamp, steadied
from relume.events.method import Method, Reel
from relume.events.recording import Exposure, Recording, brightening
from relume.events.tiles import Window, fits_one_tile, in_tiles
from relume.networks import storage
from relume.networks.layers import pad_to_multiple
from relume.networks.methods import Settings
from relume.networks.storage import Weights

_TILE = 1368  # a 1920×1080 frame is drawn whole, in under 1 GB
_ENDS, _MIDDLE = np.array([0.0, 1.0]), np.array([0.5])
_GPU_PIXELS = 2**22  # drawn at once; a CPU is quickest with one instant, which stays in its cache


class _Link(NamedTuple):
    """The optical flow from one picture to another and back, and the trust in each."""

    flows: np.ndarray
    trust: np.ndarray

    @classmethod
    def of(cls, first: np.ndarray, second: np.ndarray, finest: int) -> "_Link":
        from relume.media.flow import both_ways, consistency  # OpenCV is slow to import, and only video needs it

        flows = both_ways(first, second, finest)
        return cls(flows, consistency(flows))


class _Side(NamedTuple):
    """A neighbouring exposure."""

    middle: np.ndarray
    flow: np.ndarray  # that leads there from our own middle
    trust: np.ndarray  # in that flow
    delay: float  # from middle to middle, in exposures of our own


class Fast(nn.Module):
    """`fast` as a module on plain tensors of any size, to train through or to export. Its weights are its own.

    >>> from relume.evaluation.event_sets import simulated_exposure
    >>> exposure, at = simulated_exposure((50, 70)), np.array([0.25, 0.5])
    >>> inputs = exposure.frame[None], counts_at(exposure, KNOTS), np.float32(at), counts_at(exposure, at)
    >>> Fast()(*(torch.tensor(each)[None] for each in inputs)).shape
    torch.Size([1, 2, 50, 70])
    """

    def __init__(self, weights: Weights = None, scale: int = 1) -> None:
        super().__init__()
        self.network = deepcopy(Settings(weights, "cpu", scale).network(FastNet, "fast")).requires_grad_()
        self.scale = scale

    def forward(self, frame: Tensor, knot_counts: Tensor, at: Tensor, counts: Tensor) -> Tensor:
        """B×N×H×W pictures, or `scale` times as large, of B×1×H×W frames at their B×N instants `at`.

        `knot_counts` (B×11×2×H×W) holds each pixel's OFF and ON events so far at each of `KNOTS`, and `counts`
        (B×N×2×H×W) the same at `at`. The pictures are not clipped to 0..1.
        """
        height, width = frame.shape[-2:]
        knot_counts, counts = (
            pad_to_multiple(each.flatten(1, 2), MULTIPLE).unflatten(1, (-1, 2)) for each in (knot_counts, counts)
        )
        findings = self.network.survey(pad_to_multiple(frame, MULTIPLE), knot_counts)
        sharp, features = self.network.draw(self.network.stage(findings, knot_counts), at, counts)
        if self.scale > 1:
            sharp = self.network.enlarge(sharp, features)
        return sharp[:, 0, : self.scale * height, : self.scale * width].unflatten(0, at.shape)


def prepare(settings: Settings) -> Method:
    network = settings.network(FastNet, "fast")
    if network.between:
        raise ValueError(f"{settings.weights} fills the time between frames, and cannot deblur one")

    def within(exposure: Exposure, at: np.ndarray) -> Iterator[np.ndarray]:
        # Weights from before the third stage were not trained on cleaned events.
        exposure, lamp = _cleaned(exposure) if network.neighbours else (exposure, None)

        def draw(tile: Exposure, at: np.ndarray, _: Window) -> Iterator[np.ndarray]:
            return _Span(network, tile, lamp).pictures(at, settings.scale)

        return in_tiles(draw, exposure, at, settings.scale, _TILE)

    def in_video(recording: Recording) -> Reel | None:
        whole = fits_one_tile(recording.shape, _TILE)
        return _Reel(network, recording, settings.scale).within if network.neighbours and whole else None

    return Method(within, in_video=in_video)


def between(
    gap: Exposure, last: np.ndarray, at: np.ndarray, settings: Settings, finest: int = 0
) -> Iterator[np.ndarray]:
    """Pictures from a time when the shutter was closed: `gap.frame` is sharp at its start, and `last` at its end."""
    network = storage.load(FastNet, storage.shipped("between"), settings.device)
    gap, lamp = _cleaned(replace(gap, brightening=brightening(gap.frame, last)))

    def draw(tile: Exposure, at: np.ndarray, window: Window) -> Iterator[np.ndarray]:
        ends = np.stack([tile.frame, last[window]])
        return _Span(network, tile, lamp, ends, _Link.of(ends[0], ends[1], finest)).pictures(at, settings.scale)

    return in_tiles(draw, gap, at, settings.scale, _TILE)


def halvings(recording: Recording, number: int) -> int:
    """How often pictures are halved for optical flow across the gap before an exposure.

    Once takes a quarter of the time and costs about 0.1 dB, which suits a short gap.
    """
    (_, last_end), (begin, end) = recording.exposures[number - 1 : number + 1]
    return 1 if 2 * (begin - last_end) < end - begin else 0


class _Span:
    """An exposure or a gap after the network's first stage, from which any of its instants can be drawn.

    Under a `lamp` the network sees the scene as if the light were steady, and the flicker is put back at the end.
    """

    @torch.inference_mode()
    def __init__(
        self,
        network: FastNet,
        exposure: Exposure,
        lamp: Lamp | None,
        ends: np.ndarray | None = None,
        link: _Link | None = None,
    ) -> None:
        self.network, self.exposure, self.lamp = network, exposure, lamp
        self._common, self._end_gains = lamp.common if lamp else None, np.ones(2, np.float32)
        if lamp and ends is not None:  # they caught the lamp at different moments, so bring both to one brightness
            self._end_gains = (ends.mean((1, 2)) + 0.01) / (ends.mean() + 0.01)
            ends = ends / self._end_gains[:, None, None]
        frames = self._padded((exposure.frame[None] if ends is None else ends)[None].copy())
        counts = self._padded(steadied(counts_at(exposure, KNOTS), KNOTS, self._common))[None]
        self.stage, self._flows = network.stage(network.survey(frames, counts), counts), None
        if link:
            self._flows = self._padded_flows(link.flows)
            self.stage = self.stage.steered(Neighbours.of_gap(self._flows, self._padded(link.trust[None])))

    @torch.inference_mode()
    def middle(self) -> np.ndarray:
        """The picture at mid-exposure, where it is best: by this exposure alone, and in steady light."""
        _, sharp, _ = next(self._alone(self.stage, _MIDDLE, together=1))
        return self._cropped(sharp, 1)[0].clip(0, 1)

    @torch.inference_mode()
    def pictures(self, at: np.ndarray, scale: int, sides: Sequence[_Side | None] = ()) -> Iterator[np.ndarray]:
        """One picture for each of the ascending instants `at`, with the help of the neighbours on both `sides`."""
        stage, neighbours = self.stage, None
        if any(sides):
            found = zip(*(side or next(filter(None, sides)) for side in sides), strict=True)
            pictures, flows, trust, delays = map(np.stack, found)
            there = self._row(map(bool, sides))
            trusted = self._padded(trust[None]) * there[..., None, None]
            neighbours = Neighbours(self._padded_flows(flows), self._row(delays), trusted, there)
            stage, middles = stage.steered(neighbours), self._padded(pictures[None])
        gains = iter(self._gains(at))
        together = 1 if self.network.times.device.type == "cpu" else max(_GPU_PIXELS // self.exposure.frame.size, 1)
        for instants, sharp, features in self._alone(stage, at, together):
            if neighbours:
                sharp = self.network.join(stage, instants, sharp, features, neighbours, middles)
            if scale > 1:
                sharp = self.network.enlarge(sharp, features)
            for picture in self._cropped(sharp, scale):
                yield picture * next(gains) if self.lamp else picture

    def _alone(self, stage: Stage, at: np.ndarray, together: int) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """The second stage, for `together` instants at a time: those instants, their pictures and their features."""
        running = running_counts(self.exposure, at)
        for first in range(0, len(at), together):
            group = at[first : first + together]
            instants = self._row(group)
            counts = steadied(np.stack([next(running).copy() for _ in group]), group, self._common)
            yield instants, *self.network.draw(stage, instants, self._padded(counts)[None], self._flows)

    def _gains(self, at: np.ndarray) -> np.ndarray:
        """The lamp's brightness. In a gap it is tilted to meet the pictures at the two ends."""
        if not self.lamp:
            return np.ones(len(at), np.float32)
        gains = partial(self.lamp.gains, threshold=self.stage.findings.thresholds.mean().item())
        tilt = np.interp(at, _ENDS, self._end_gains / gains(_ENDS)) if self.network.between else 1
        return (tilt * gains(at)).astype(np.float32)

    def _row(self, values: Iterable[float]) -> Tensor:
        return torch.tensor([list(map(float, values))], dtype=torch.float32, device=self.network.times.device)

    def _padded(self, array: np.ndarray) -> Tensor:
        return pad_to_multiple(torch.from_numpy(array).to(self.network.times.device), MULTIPLE)

    def _padded_flows(self, flows: np.ndarray) -> Tensor:
        return self._padded(flows.transpose(0, 3, 1, 2)).permute(0, 2, 3, 1)[None]

    def _cropped(self, pictures: Tensor, scale: int) -> np.ndarray:
        height, width = self.exposure.frame.shape
        return pictures[:, 0, : height * scale, : width * scale].cpu().numpy()


class _Reel:
    """A recording whose exposures are each drawn with the help of the one before and the one after."""

    def __init__(self, network: FastNet, recording: Recording, scale: int) -> None:
        self.network, self.recording, self.scale = network, recording, scale
        # Exposures are asked for in order, so little need be kept for each to be surveyed just once.
        self._spans, self._middles, self._links = dict[int, _Span](), dict[int, np.ndarray](), dict[int, _Link]()

    def within(self, number: int, at: np.ndarray) -> Iterator[np.ndarray]:
        for kept, oldest in ((self._spans, number), (self._middles, number - 1), (self._links, number)):
            for each in [each for each in kept if each < oldest]:
                del kept[each]
        sides = self._side(number, number - 1), self._side(number, number + 1)
        return self._span(number).pictures(at, self.scale, sides)

    def _side(self, number: int, other: int) -> _Side | None:
        later = max(number, other)
        if not 0 < later < len(self.recording) or self.recording.pauses[later - 1]:
            return None
        if later not in self._links:
            self._links[later] = _Link.of(self._middle(later - 1), self._middle(later), halvings(self.recording, later))
        own, theirs = self.recording.exposures[[number, other]]
        flow, trust = (both[0 if other > number else 1] for both in self._links[later])
        return _Side(self._middle(other), flow, trust, (theirs - own).mean() / max(own[1] - own[0], 1))

    def _middle(self, number: int) -> np.ndarray:
        if number not in self._middles:
            self._middles[number] = self._span(number).middle()
        return self._middles[number]

    def _span(self, number: int) -> _Span:
        if number not in self._spans:
            self._spans[number] = _Span(self.network, *_cleaned(self.recording[number]))
        return self._spans[number]


def _cleaned(exposure: Exposure) -> tuple[Exposure, Lamp | None]:
    """The exposure without its false bursts, and its lamp. A lamp's events may come in bursts too, and those stay."""
    lamp = lighting.find_lamp(exposure)
    return exposure if lamp else lighting.without_bursts(exposure), lamp
