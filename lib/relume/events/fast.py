"""`fast`, our own method. `fast_net` explains it."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

import numpy as np
from torch import Tensor, nn

from relume.events import lighting, method
from relume.events.fast_net import KNOTS, MULTIPLE, FastNet
from relume.events.method import Method
from relume.events.recording import Exposure, brightening
from relume.events.reel import Reel
from relume.events.spans import Link, Span
from relume.events.tiles import Window, fits_one_tile, in_tiles
from relume.events.timeline import Timeline
from relume.networks import storage
from relume.networks.layers import pad_to_multiple
from relume.networks.methods import Settings
from relume.networks.storage import Weights

__all__ = ["KNOTS", "Fast", "between", "prepare"]

_TILE = 1368  # a 1920×1080 frame is drawn whole, in under 1 GB


class Fast(nn.Module):
    """`fast` as a module on plain tensors of any size, to train through or to export. Its weights are its own.

    >>> import torch
    >>> from relume.evaluation.event_sets import simulated_exposure
    >>> from relume.events.counts import counts_at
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
        exposure, lamp = lighting.cleaned(exposure) if network.neighbours else (exposure, None)

        def draw(tile: Exposure, at: np.ndarray, _: Window) -> Iterator[np.ndarray]:
            return Span(network, tile, lamp).pictures(at, settings.scale)

        return in_tiles(draw, exposure, at, settings.scale, _TILE)

    def in_video(timeline: Timeline) -> method.Reel | None:
        whole = fits_one_tile(timeline.recording.shape, _TILE)
        return Reel(network, timeline, settings.scale).within if network.neighbours and whole else None

    return Method(within, in_video=in_video)


def between(
    gap: Exposure, last: np.ndarray, at: np.ndarray, settings: Settings, finest: int = 0
) -> Iterator[np.ndarray]:
    """Pictures from a time when the shutter was closed: `gap.frame` is sharp at its start, and `last` at its end."""
    network = storage.load(FastNet, storage.shipped("between"), settings.device)
    gap, lamp = lighting.cleaned(replace(gap, brightening=brightening(gap.frame, last)))

    def draw(tile: Exposure, at: np.ndarray, window: Window) -> Iterator[np.ndarray]:
        link = Link.of(np.stack([tile.frame, last[window]]), finest)
        return Span(network, tile, lamp, link).pictures(at, settings.scale)

    return in_tiles(draw, gap, at, settings.scale, _TILE)
