"""`fast`'s network, run on one exposure or gap: from events and arrays to pictures."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from relume.events import differentiable, motion
from relume.events.counts import counts_at, running_counts
from relume.events.fast_net import KNOTS, MULTIPLE, FastNet, Neighbours
from relume.events.lighting import Lamp, steadied
from relume.events.recording import Exposure
from relume.events.tweening import KEYS, Key
from relume.networks.layers import pad_to_multiple

_ENDS, _MIDDLE = np.array([0.0, 1.0]), 0.5
_GPU_PIXELS = 2**22  # drawn at once; a CPU is quickest with one instant, which stays in its cache


class Link(NamedTuple):
    """Two pictures, the optical flow from the first to the second and back, and the trust in each."""

    pictures: np.ndarray
    flows: np.ndarray
    trust: np.ndarray

    @classmethod
    def of(cls, pictures: np.ndarray, finest: int) -> Link:
        from relume.media.flow import both_ways, consistency  # OpenCV is slow to import, and only video needs it

        flows = both_ways(pictures[0], pictures[1], finest)
        return cls(pictures, flows, consistency(flows))


class Side(NamedTuple):
    """A neighbouring exposure."""

    middle: np.ndarray
    flow: np.ndarray  # that leads there from our own middle
    trust: np.ndarray  # in that flow
    delay: float  # from middle to middle, in exposures of our own


class Span:
    """An exposure or a gap after the network's first stage, from which any of its instants can be drawn.

    Under a `lamp` the network sees the scene as if the light were steady, and the flicker is put back at the end.
    """

    @torch.inference_mode()
    def __init__(self, network: FastNet, exposure: Exposure, lamp: Lamp | None, link: Link | None = None) -> None:
        """A gap has a `link` between the pictures at its two ends."""
        ends = link.pictures if link else None
        self.network, self.exposure, self.lamp = network, exposure, lamp
        self._common, self._end_gains = lamp.common if lamp else None, np.ones(2, np.float32)
        if lamp and ends is not None:  # they caught the lamp at different moments, so bring both to one brightness
            self._end_gains = (ends.mean((1, 2)) + 0.01) / (ends.mean() + 0.01)
            ends = ends / self._end_gains[:, None, None]
        frames = self._padded((exposure.frame[None] if ends is None else ends)[None].copy())
        counts = self._padded(steadied(counts_at(exposure, KNOTS), KNOTS, self._common))[None]
        self._key_counts = {key: counts[:, [KNOTS.tolist().index(key)]] for key in KEYS}
        self._keys = dict[float, np.ndarray]()
        self._company: tuple[Neighbours, Tensor] | None = None  # and their middles
        self.stage = self._steered = network.stage(network.survey(frames, counts), counts)
        self._flows = None
        if link:
            self._flows = self._padded_flows(link.flows)
            self._steered = self.stage.steered(Neighbours.of_gap(self._flows, self._padded(link.trust[None])))

    @property
    def middle(self) -> np.ndarray:
        """The picture at mid-exposure, where it is best: by this exposure alone, and in steady light."""
        return self._cropped(self._drawn_middle[0])[0].clip(0, 1)

    @cached_property
    @torch.inference_mode()
    def large_middle(self) -> np.ndarray:
        return self._cropped(self.network.enlarge(*self._drawn_middle), 4)[0]

    @torch.inference_mode()
    def meet(self, sides: Sequence[Side | None]) -> None:
        """From now on, the neighbours on both `sides` steer the motion, and are blended in."""
        if any(sides):
            found = zip(*(side or next(filter(None, sides)) for side in sides), strict=True)
            middles, flows, trust, delays = map(np.stack, found)
            there = self._row(map(bool, sides))
            trusted = self._padded(trust[None]) * there[..., None, None]
            neighbours = Neighbours(self._padded_flows(flows), self._row(delays), trusted, there)
            self._steered, self._company = self.stage.steered(neighbours), (neighbours, self._padded(middles[None]))

    @torch.inference_mode()
    def pictures(self, at: np.ndarray, scale: int, lenders: Sequence[np.ndarray] = ()) -> Iterator[np.ndarray]:
        """One picture, drawn in full, for each of the ascending instants `at`.

        `lenders` are the `large_middle` on each of the two sides that were met.
        """
        together = 1 if self.network.times.device.type == "cpu" else max(_GPU_PIXELS // self.exposure.frame.size, 1)
        gains = iter(self._gains(at))
        for instants, counts in self._counts(at, together):
            sharp, features = self.network.draw(self._steered, instants, counts, self._flows)
            sharp = self._joined(instants, sharp, features)
            pictures = self._cropped(self.network.enlarge(sharp, features) if scale > 1 else sharp, scale)
            for picture in self._with_detail(pictures, instants, lenders) if lenders else pictures:
                yield picture * next(gains) if self.lamp else picture

    @torch.inference_mode()
    def key(self, instant: float) -> np.ndarray:
        """The picture at one of `KEYS`, in steady light."""
        if instant not in self._keys:
            instants, counts = self._row([instant]), self._key_counts[instant]
            drawn = self._drawn_middle if instant == _MIDDLE else self.network.draw(self._steered, instants, counts)
            self._keys[instant] = self._cropped(self._joined(instants, *drawn))[0]
        return self._keys[instant]

    @torch.inference_mode()
    def tweened(self, at: np.ndarray, pictures: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        """One picture for each of the ascending instants `at`, from the `pictures` at `KEYS`."""
        tween, (findings, *_, paths) = self.network.tween, self._steered
        assert tween
        levels = partial(differentiable.levels, threshold=findings.thresholds)
        keys = [
            Key.of(key, self._padded(picture[None, None]), levels(self._key_counts[key]))
            for key, picture in zip(KEYS, pictures, strict=True)
        ]
        context = tween.recall(findings.context)
        for instant, (instants, counts), gain in zip(at, self._counts(at, 1), self._gains(at), strict=True):
            if instant in KEYS:
                yield gain * pictures[KEYS.index(instant)]
            else:
                later = bisect(KEYS, instant)
                drawn = tween(keys[later - 1], keys[later], context, paths, instants, levels(counts))
                yield gain * self._cropped(drawn)[0]

    @cached_property
    @torch.inference_mode()
    def _drawn_middle(self) -> tuple[Tensor, Tensor]:
        return self.network.draw(self.stage, self._row([_MIDDLE]), self._key_counts[_MIDDLE])

    def _joined(self, instants: Tensor, sharp: Tensor, features: Tensor) -> Tensor:
        return self.network.join(self._steered, instants, sharp, features, *self._company) if self._company else sharp

    def _with_detail(self, large: np.ndarray, at: Tensor, lenders: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        from relume.events.detail import borrowed  # OpenCV is slow to import

        assert self._company
        neighbours, (height, width) = self._company[0], self.exposure.frame.shape
        steps = motion.steps_across(neighbours.flows, self._steered.paths, at)[0, :, :, :height, :width].cpu().numpy()
        trust = neighbours.trust[0, :, :height, :width].cpu().numpy()
        return (borrowed(picture, lenders, step, trust) for picture, step in zip(large, steps, strict=True))

    def _counts(self, at: np.ndarray, together: int) -> Iterator[tuple[Tensor, Tensor]]:
        """The instants `at`, so many `together`, with the events up to each."""
        running = running_counts(self.exposure, at)
        for first in range(0, len(at), together):
            group = at[first : first + together]
            counts = steadied(np.stack([next(running).copy() for _ in group]), group, self._common)
            yield self._row(group), self._padded(counts)[None]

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

    def _cropped(self, pictures: Tensor, scale: int = 1) -> np.ndarray:
        height, width = self.exposure.frame.shape
        return pictures[:, 0, : height * scale, : width * scale].cpu().numpy()
