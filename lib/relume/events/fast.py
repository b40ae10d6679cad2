"""`fast`, our own method. `fast_net` explains it."""

from collections.abc import Iterator

import numpy as np
import torch

from relume import networks
from relume.events.counts import counts_at, running_counts
from relume.events.fast_net import KNOTS, MULTIPLE, FastNet
from relume.layers import pad_to_multiple
from relume.networks import Device, Weights
from relume.recording import Exposure

_GPU_PIXELS = 2**22  # drawn at once; a CPU is quickest with one instant, which stays in its cache


def recover(exposure: Exposure, at: np.ndarray, scale: int, weights: Weights, device: Device) -> Iterator[np.ndarray]:
    network = networks.load(FastNet, weights or networks.shipped("fast"), device)
    if network.between:
        raise ValueError(f"{weights} fills the time between frames, and cannot deblur one")
    return run(network, exposure.frame[None], exposure, at, scale)


def between(gap: Exposure, last: np.ndarray, at: np.ndarray, scale: int, device: Device) -> Iterator[np.ndarray]:
    """Pictures from a time when the shutter was closed: `gap.frame` is sharp at its start, and `last` at its end."""
    from relume.flow import moved_frames  # OpenCV is slow to import, and only gaps need it

    network = networks.load(FastNet, networks.shipped("between"), device)
    return run(network, np.stack([gap.frame, last]), gap, at, scale, moved_frames(gap.frame, last, at))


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
