"""`fast`, our own method. `fast_net` explains it."""

from collections.abc import Iterator
from copy import deepcopy
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from relume.events.counts import counts_at, running_counts
from relume.events.fast_net import KNOTS, MULTIPLE, FastNet
from relume.events.method import Method
from relume.events.recording import Exposure
from relume.events.tiles import Window, in_tiles
from relume.networks import storage
from relume.networks.layers import pad_to_multiple
from relume.networks.methods import Settings
from relume.networks.storage import Weights

_TILE = 1368  # a 1920×1080 frame is drawn whole, in under 1 GB
_GPU_PIXELS = 2**22  # drawn at once; a CPU is quickest with one instant, which stays in its cache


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

    def draw(tile: Exposure, at: np.ndarray, _: Window) -> Iterator[np.ndarray]:
        return run(network, tile.frame[None], tile, at, settings.scale)

    return Method(partial(in_tiles, draw, scale=settings.scale, side=_TILE))


def between(gap: Exposure, last: np.ndarray, at: np.ndarray, settings: Settings) -> Iterator[np.ndarray]:
    """Pictures from a time when the shutter was closed: `gap.frame` is sharp at its start, and `last` at its end."""
    from relume.media.flow import moved_frames  # OpenCV is slow to import, and only gaps need it

    network = storage.load(FastNet, storage.shipped("between"), settings.device)

    def draw(tile: Exposure, at: np.ndarray, window: Window) -> Iterator[np.ndarray]:
        ends = np.stack([tile.frame, last[window]])
        return run(network, ends, tile, at, settings.scale, moved_frames(ends[0], ends[1], at))

    return in_tiles(draw, gap, at, settings.scale, _TILE)


@torch.inference_mode()
def run(
    network: FastNet,
    frames: np.ndarray,
    exposure: Exposure,
    at: np.ndarray,
    scale: int,
    moved: Iterator[np.ndarray] | None = None,
) -> Iterator[np.ndarray]:
    """One picture for each of the ascending instants `at`."""
    device, (height, width) = network.times.device, exposure.frame.shape

    def padded(array: np.ndarray) -> torch.Tensor:
        return pad_to_multiple(torch.from_numpy(array).to(device), MULTIPLE)

    knot_counts = padded(counts_at(exposure, KNOTS))[None]
    stage = network.stage(network.survey(padded(frames[None].copy()), knot_counts), knot_counts)
    del knot_counts
    running = running_counts(exposure, at)
    together = 1 if device.type == "cpu" else max(_GPU_PIXELS // exposure.frame.size, 1)
    for instants in torch.tensor(at, dtype=torch.float32, device=device).split(together):
        counts = padded(np.stack([next(running).copy() for _ in instants]))[None]
        frames_now = None if moved is None else padded(np.stack([next(moved) for _ in instants]))[None]
        sharp, features = network.draw(stage, instants[None], counts, frames_now)
        if scale > 1:
            sharp = network.enlarge(sharp, features)
        yield from sharp[:, 0, : height * scale, : width * scale].cpu().numpy()
