"""The network behind `fast`: the double integral, averaged along the motion.

The double integral gives a picture at any instant, but each pixel of it is off by up to one threshold. A point of the
scene crosses many pixels in an exposure, and their errors are independent. So the network finds the motion and the
thresholds once an exposure; then, for each instant, it follows every point through the exposure and blends what it saw.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from relume.events import differentiable, motion
from relume.events.blending import BRIGHTEST, DIRECTIONS, FLOOR, centred, curvatures, planar, weighted_sum
from relume.events.tweening import KEYS, Key, Tweener
from relume.networks.layers import Conv, Level, Overview, Residual, add_enlarged

KNOTS = np.linspace(0, 1, 11)  # the instants at which the first stage sees the event counts
MULTIPLE = 4  # both sides of a frame must divide by this
_VIEWS = len(KNOTS[::2]) + 2
_WIDTH, _NARROW = 32, 16
_USUAL_THRESHOLD = 0.25

# Layers learn best on values near 1. These scale what they read up to that, and what they write back down.
_VIEW_GAIN, _FRAME_GAIN, _COUNT_GAIN, _NEIGHBOUR_GAIN = 8, 6, 2, 150
_NOISE_UNIT, _THRESHOLD_UNIT, _MOTION_UNIT = 0.05, 0.5, 8
_WEIGHT_UNIT, _RESIDUAL_UNIT, _SMOOTHING_UNIT, _DETAIL_UNIT = 0.3, 0.1, 0.1, 0.1
_STARTING_WEIGHT = 0.05  # of each view, before any training
_NEARNESS_REACH = 0.25  # of an exposure


class Findings(NamedTuple):
    """What the first stage makes of an exposure."""

    given: Tensor  # the frames as they came
    frames: Tensor  # denoised
    thresholds: Tensor  # B×2×H×W, OFF and ON; near zero where events are noise
    motion: Tensor  # at a quarter of the size; see `events.motion`
    context: Tensor  # features for the second stage, at half the size


class Stage(NamedTuple):
    """All that the second stage needs, whatever the instant."""

    findings: Findings
    anchors: Tensor  # the picture at the start, by each of the frames
    views: Tensor
    paths: Tensor

    def steered(self, neighbours: Neighbours) -> Stage:
        return self._replace(paths=motion.steered(self.paths, neighbours.flows, neighbours.delays, neighbours.trust))


@dataclass(frozen=True)
class Neighbours:
    """The exposures before and after. See `motion.steered` and `motion.follow_across`."""

    flows: Tensor
    delays: Tensor
    trust: Tensor
    there: Tensor  # B×2, and zero for a neighbour that is missing

    @classmethod
    def of_gap(cls, flows: Tensor, trust: Tensor) -> Neighbours:
        """The flows from a gap's start to its end, and back, steer it as neighbours one gap away would."""
        there = flows.new_ones(len(flows), 2)
        return cls(flows, there * flows.new_tensor([1, -1]), trust, there)

    @cached_property
    def doubt(self) -> Tensor:
        """A long flow is seldom exact, nor is one that does not lead back to where it began."""
        return torch.hypot(*self.flows.unbind(-1)) / (self.trust + 0.05) / _NEIGHBOUR_GAIN


class Drawn(NamedTuple):
    """What training scores."""

    alone: Tensor  # B×N×H×W pictures, each by its own exposure
    joined: Tensor  # as in a video: with the neighbours' help if there are any, and then the tweens
    findings: Findings
    large: Tensor


class FastNet(nn.Module):
    """Sharp pictures from one blurry frame or, if `between`, for the time between two sharp ones.

    With `neighbours` it has a third stage, for video, which blends in the middles of the exposures on both sides.
    With `tweens` it has a fourth, in `tweening`.
    """

    def __init__(self, between: bool = False, neighbours: bool = False, tweens: bool = False) -> None:
        super().__init__()
        self.between, self.neighbours = between, neighbours
        self.config: dict[str, Any] = {"between": between, "neighbours": neighbours, "tweens": tweens}
        # The last two views are the frames themselves. A blurry one, read far along the motion, helps to deconvolve
        # texture that was too faint to fire; sharp ones are moved by optical flow.
        self.times: Tensor
        times = [*KNOTS[::2], *((0, 1) if between else (-0.4, 1.4))]
        self.register_buffer("times", torch.tensor(times, dtype=torch.float32), persistent=False)
        self.bicubic: Tensor
        impulses = functional.interpolate(torch.eye(36).view(36, 1, 6, 6), scale_factor=4.0, mode="bicubic")
        self.register_buffer("bicubic", impulses[..., 8:16, 8:16].reshape(36, 64).T.reshape(64, 1, 6, 6), False)

        self.read = nn.Sequential(Conv(len(KNOTS) + 3, _WIDTH, 2, stride=2), Residual(_WIDTH, 1))
        self.down, self.hint = Conv(_WIDTH, 64, 2, stride=2), Conv(motion.HINTS, 64, 1)
        deepest = Level(96, 96, Residual(96), Overview(96))
        self.coarse = nn.Sequential(
            Residual(64, 1), Level(64, 96, Residual(96, 1), deepest, Residual(96, 1)), Residual(64, 1)
        )
        self.up, self.fine = Conv(64, _WIDTH, 1), nn.Sequential(Residual(_WIDTH), Residual(_WIDTH, 1))
        self.motion = Conv(64, 2 * motion.TERMS, 1, gain=0.1)
        self.sensor = Conv(_WIDTH, 3 * 4, 1, gain=0.05)
        self.context = Conv(_WIDTH, _WIDTH, 1, gain=0.5)

        self.clock = nn.Sequential(Conv(_VIEWS, 64, 1, gain=2), nn.ReLU(), Conv(64, _WIDTH + _VIEWS, 1, gain=0.1))
        self.look = Conv(_VIEWS + 2, _WIDTH, 2, stride=2)
        self.refine = nn.Sequential(Residual(_WIDTH, 1, 1), Level(_WIDTH, 48, Residual(48)), Residual(_WIDTH, 1))
        self.blend = Conv(_WIDTH, _VIEWS + 4 + len(DIRECTIONS), 1, gain=0.05)
        self.detail = nn.Sequential(Conv(_WIDTH + 4, 48), Residual(48, 1), Conv(48, 64, 1, gain=0.05))
        if neighbours:
            self.compare, self.recall = Conv(8, _NARROW, 2, stride=2), Conv(_WIDTH, _NARROW, 1, gain=0.5)
            self.trust = nn.Sequential(
                Level(_NARROW, 24, Residual(24, 1)),
                Residual(_NARROW, 1),
                Conv(_NARROW, 2 + len(DIRECTIONS), 1, gain=0.05),
            )
        self.tween = Tweener(_WIDTH) if tweens else None

    def survey(self, frames: Tensor, counts: Tensor) -> Findings:
        """The first stage. `frames` is B×1×H×W (B×2×H×W if `between`) and `counts` is B×KNOTS×2×H×W."""
        net = counts[:, :, 1] - counts[:, :, 0]
        between_knots = _COUNT_GAIN * net.diff(dim=1).clamp_(-3, 3)
        activity = counts[:, -1].relu().log1p()
        brightness, log_brightness = centred(frames[:, :1]), (frames[:, -1:] + 0.03).log() + 1
        fine = self.read(torch.cat([between_knots, activity, brightness, log_brightness], 1))
        coarse = self.coarse(self.down(fine).add_(self.hint(self._motion_hints(frames, net))))
        fine = self.fine(add_enlarged(fine, self.up(coarse)))

        noise, thresholds = functional.pixel_shuffle(planar(self.sensor(fine)), 2).split([1, 2], 1)
        return Findings(
            given=frames,
            frames=frames + _NOISE_UNIT * noise,
            thresholds=_USUAL_THRESHOLD * (1 + _THRESHOLD_UNIT * thresholds),
            motion=_MOTION_UNIT * planar(self.motion(coarse)),
            context=self.context(fine),
        )

    def _motion_hints(self, frames: Tensor, net: Tensor) -> Tensor:
        """Lucas–Kanade on a rough video: the double integral at half the size, with the usual threshold."""
        with torch.autocast(frames.device.type, enabled=False):
            gains = differentiable.gain_of(_USUAL_THRESHOLD * motion.halve(net))
            anchors = self._anchors(motion.halve(frames) + 2 * FLOOR, gains)
            return motion.motion_hints(self._integrate(anchors, gains, frames.new_tensor(KNOTS)).log_())

    def stage(self, findings: Findings, counts: Tensor) -> Stage:
        """Turn the findings into pictures across the exposure, by the double integral."""
        gains = differentiable.gains(counts, findings.thresholds)
        anchors = self._anchors(findings.frames, gains)
        views = self._integrate(anchors, gains[:, ::2], self.times[:-2])
        if not self.between:
            views = torch.cat([views, *[findings.frames + FLOOR] * 2], 1)
        return Stage(findings, anchors, views, motion.trajectories(findings.motion, views.shape[-2:]))

    def draw(self, stage: Stage, at: Tensor, counts: Tensor, flows: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The second stage: pictures and features for the B×N instants `at`, with their B×N×2×H×W `counts`.

        The pictures are (B·N)×1×H×W, and the features are half that size.
        Between two frames, `flows` is the optical flow from each to the other: see `motion.carry`.
        """
        findings = stage.findings
        with torch.autocast(at.device.type, enabled=False):
            # The double integral at each instant, and how each view of the same point of the scene differs from it.
            now = self._integrate(stage.anchors, differentiable.gains(counts, findings.thresholds), at)[:, :, None]
            views = motion.follow(stage.views, self.times[: stage.views.shape[1]], stage.paths, at)
            if flows is not None:
                views = torch.cat([views, motion.carry(findings.given + FLOOR, flows, stage.paths, at)], 2)
            differences = views.sub_(now).flatten(0, 1)
            blur = (findings.frames[:, None, :1] - now).flatten(0, 1)
            now = now.flatten(0, 1)
            # The network is told the instant as its nearness to each view.
            nearness = (1 - (self.times - at.reshape(-1, 1)).abs() / _NEARNESS_REACH).relu()
            instant, usual_weights = self.clock(nearness[..., None, None]).split([_WIDTH, _VIEWS], 1)

        features = self.look(torch.cat([_VIEW_GAIN * differences, centred(now), _FRAME_GAIN * blur], 1))
        features += instant
        features.unflatten(0, at.shape).add_(findings.context[:, None])  # each exposure's, for all its instants
        features = self.refine(features)
        weights, residual, smoothing = planar(self.blend(features)).split([_VIEWS, 4, len(DIRECTIONS)], 1)

        weights = torch.add(_WEIGHT_UNIT * usual_weights + _STARTING_WEIGHT, weights, alpha=_WEIGHT_UNIT)
        sharp = weighted_sum(differences, weights)
        sharp += now
        sharp += _RESIDUAL_UNIT * functional.pixel_shuffle(residual, 2)
        sharp -= FLOOR
        return sharp + weighted_sum(curvatures(sharp), _SMOOTHING_UNIT * smoothing), features

    def join(
        self, stage: Stage, at: Tensor, sharp: Tensor, features: Tensor, neighbours: Neighbours, middles: Tensor
    ) -> Tensor:
        """The third stage: what `draw` returned, blended with the same points in the neighbours' B×2×H×W `middles`."""
        with torch.autocast(at.device.type, enabled=False):
            views = motion.follow_across(middles, neighbours.flows, stage.paths.detach(), at)
            differences = (views - sharp.unflatten(0, at.shape)) * neighbours.there[:, None, :, None, None]
            # A picture that is near its own frame needs little help.
            from_frame = sharp.unflatten(0, at.shape) - stage.findings.given[:, None]
            doubt = neighbours.doubt[:, None].expand_as(differences)
            clues = torch.cat([differences, differences.diff(dim=2), from_frame, doubt], 2).flatten(0, 1)
            differences = differences.flatten(0, 1)
            # On a log scale, faint noise and a failed flow both fit into the range that a layer reads well.
            sizes = (_NEIGHBOUR_GAIN * clues.abs()).add_(1).log_()
            clues = torch.cat([sizes - 1, sizes[:, :2].copysign(differences.detach())], 1)
        trust = self.trust(self.compare(clues) + self.recall(features))
        weights, smoothing = planar(trust).split([2, len(DIRECTIONS)], 1)
        joined = sharp + weighted_sum(differences, (weights - 2).sigmoid())
        # A mean of three has less noise to hide, so some of the second stage's smoothing can be taken back.
        return joined + weighted_sum(curvatures(joined), _SMOOTHING_UNIT * smoothing)

    def enlarge(self, sharp: Tensor, features: Tensor) -> Tensor:
        """What `draw` returned, four times as large: bicubic, plus the detail that the motion revealed."""
        blocks = centred(functional.pixel_unshuffle(sharp, 2)).to(features.dtype, memory_format=torch.channels_last)
        detail = self.detail(torch.cat([features, blocks], 1))
        with torch.autocast(sharp.device.type, enabled=False):
            smooth = functional.conv2d(functional.pad(sharp, (2, 2, 2, 2), "replicate"), self.bicubic, stride=2)
        return functional.pixel_shuffle(torch.add(detail, smooth, alpha=1 / _DETAIL_UNIT), 8).mul_(_DETAIL_UNIT)

    def forward(
        self,
        frames: Tensor,
        knot_counts: Tensor,
        at: Tensor,
        counts: Tensor,
        window: slice,
        neighbours: Neighbours | None = None,
        every: int = 1,
    ) -> Drawn:
        """Every stage, for training.

        An exposure's `neighbours` are the examples before and after it. Its instants then begin with `KEYS`, and go on
        with one between each two of those. Of `every` so many examples, the middle one has a square `window` of its
        first picture enlarged.
        """
        findings = self.survey(frames, knot_counts)
        with torch.autocast(at.device.type, enabled=False):
            stage = self.stage(findings, knot_counts)
            if neighbours:
                stage = stage.steered(neighbours)
        drawn = len(KEYS) if neighbours and self.tween else at.shape[1]
        size, flows = (-1, drawn, *frames.shape[-2:]), neighbours.flows if neighbours and self.between else None
        alone, features = self.draw(stage, at[:, :drawn], counts[:, :drawn], flows)
        joined = alone
        if neighbours and self.neighbours:
            own = alone.view(size)[:, 1].detach().clamp(0, 1)
            middles = torch.stack([own.roll(1, 0), own.roll(-1, 0)], 1)
            joined = self.join(stage, at[:, :drawn], alone, features, neighbours, middles)
        firsts, half = slice(every // 2 * drawn, None, every * drawn), slice(window.start // 2, window.stop // 2)
        large = self.enlarge(joined[firsts, :, window, window], features[firsts, :, half, half])

        video = [joined.view(size)]
        if self.tween and drawn < at.shape[1]:
            levels = differentiable.levels(counts, findings.thresholds).split(1, 1)
            keys = map(Key.of, KEYS, video[0].split(1, 1), levels[:drawn], strict=True)
            context = self.tween.recall(findings.context)
            for place, (early, late) in enumerate(pairwise(keys), drawn):
                video.append(self.tween(early, late, context, stage.paths, at[:, place, None], levels[place]))
        return Drawn(alone.view(size), torch.cat(video, 1), findings, large)

    def _anchors(self, frames: Tensor, gains: Tensor) -> Tensor:
        """The picture at the start: Y / E(0) from a blurry frame, or by each of two sharp ones."""
        if self.between:
            return torch.stack([frames[:, 0] + FLOOR, (frames[:, 1] + FLOOR) / gains[:, -1]], 1)
        return (frames + FLOOR) / differentiable.blur(gains)

    def _integrate(self, anchors: Tensor, gains: Tensor, at: Tensor) -> Tensor:
        start = anchors[:, :1].lerp(anchors[:, 1:], at[..., None, None]) if self.between else anchors
        return (start * gains).clamp_(max=BRIGHTEST)
