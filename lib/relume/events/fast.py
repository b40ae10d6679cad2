"""`fast`, our own method. `fast_net` explains it."""

from collections.abc import Iterator

import numpy as np
import torch

from relume.events.counts import counts_at, running_counts
from relume.events.fast_net import KNOTS, MULTIPLE, FastNet
from relume.events.method import Method
from relume.events.recording import Exposure
from relume.networks import storage
from relume.networks.layers import pad_to_multiple
from relume.networks.methods import Settings

_GPU_PIXELS = 2**22  # drawn at once; a CPU is quickest with one instant, which stays in its cache


def prepare(settings: Settings) -> Method:
    network = settings.network(FastNet, "fast")
    if network.between:
        raise ValueError(f"{settings.weights} fills the time between frames, and cannot deblur one")
    return Method(lambda exposure, at: run(network, exposure.frame[None], exposure, at, settings.scale))


def between(gap: Exposure, last: np.ndarray, at: np.ndarray, settings: Settings) -> Iterator[np.ndarray]:
    """Pictures from a time when the shutter was closed: `gap.frame` is sharp at its start, and `last` at its end."""
    from relume.media.flow import moved_frames  # OpenCV is slow to import, and only gaps need it

    network = storage.load(FastNet, storage.shipped("between"), settings.device)
    return run(network, np.stack([gap.frame, last]), gap, at, settings.scale, moved_frames(gap.frame, last, at))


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
