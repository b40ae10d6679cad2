"""The examples and the loss that train `fast`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, l1_loss

from relume.evaluation.cases import Case
from relume.events import motion
from relume.events.counts import counts_at
from relume.events.fast_net import KNOTS, MULTIPLE
from relume.events.simulation.scenes import Photo
from relume.events.simulation.sensor import Camera
from relume.media.pictures import grey
from relume.recipes.shots import random_shot
from relume.training import Batch

SIZE = 80
WINDOW = slice(12, 68)  # the part of a patch on which ×4 is taught


def example(photos: Sequence[Photo], rng: np.random.Generator, between: bool = False) -> dict[str, np.ndarray]:
    """One exposure with the truth at two instants. Half come from a clean sensor, half from a faulty one."""
    faulty = rng.random() < (0.8 if between else 0.45)
    nearly_sharp = not between and rng.random() < 0.35
    scene, sensor, exposure = random_shot(photos, rng, SIZE, faulty, between, nearly_sharp)
    frames = exposure.frame[None]
    if between:
        frames = scene.render([0, 1])
        frames = (frames + rng.uniform(0, 1 / 255) * rng.standard_normal(frames.shape, np.float32)).clip(0, 1)
        if rng.random() < 0.1:  # some files keep no events from between their exposures
            exposure = replace(exposure, events=exposure.events[:0])
    elif faulty and rng.random() < 0.25:  # blur in steps, as from a flickering lamp or a few averaged video frames
        flashes = scene.render(np.linspace(0, 1, rng.integers(4, 10)))
        frames = Camera(flashes[0], sensor, seed=rng).expose(flashes)[None]

    # The ends of an exposure are the hardest instants, and the start is the one that the paper scores.
    at = np.sort(rng.uniform(0, 1, 2) if between else rng.uniform(-0.4, 1.15, 2).clip(0, 1))
    order = rng.permutation(2)
    window = replace(scene, shape=(WINDOW.stop - WINDOW.start,) * 2)
    parts = {
        "frames": frames,
        "knot_counts": counts_at(exposure, KNOTS),
        "at": at[order].astype(np.float32),
        "counts": counts_at(exposure, at)[order],
        "truth": scene.render(at[order]).clip(0, 1),
        "velocity": scene.velocity(at[order], 1 / 4),
        "large": window.render(at[order[0]], 4).clip(0, 1),
    }
    if between:
        from relume.media.flow import moved_frames  # the other recipes run without OpenCV

        parts["moved"] = np.stack(list(moved_frames(frames[0], frames[1], at[order])))
    return parts


def case_example(cases: Sequence[Callable[[], Case]], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """A patch of one case of a test set, in grey, at the first instant that it has a truth for."""
    case = cases[int(rng.integers(len(cases)))]()
    size = min(SIZE, *(side // MULTIPLE * MULTIPLE for side in case.exposure.frame.shape))
    case = case.patch(size, rng)
    exposure, at = case.exposure, case.at[:1]
    parts = {
        "frames": exposure.frame[None],
        "knot_counts": counts_at(exposure, KNOTS),
        "at": at.astype(np.float32),
        "counts": counts_at(exposure, at),
        "truth": grey(case.truth[0])[None],
    }
    return parts if case.large is None else parts | {"large": grey(case.large[0])[None]}


def draw(network: nn.Module, batch: Batch) -> Tensor:
    return _forward(network, batch)[0]


def loss(network: nn.Module, batch: Batch) -> Tensor:
    """Mostly the mean PSNR, negated; the true velocity guides the motion, which the pictures alone teach slowly."""
    sharp, found, large = _forward(network, batch)
    total = _log_error(sharp, batch["truth"])
    if "large" in batch:
        inner = ..., slice(8, -8), slice(8, -8)  # the window's rim lacks its surroundings
        total = total + 0.6 * _log_error(large[inner], batch["large"][inner])
    else:
        total = total + drift(large, sharp[:, :1])
    if "velocity" in batch:
        miss = ((motion.velocity(found, batch["at"]) - batch["velocity"]).square().sum(2) + 0.05).sqrt().mean((2, 3))
        total = total + 0.2 * miss.log1p().mean()
    return total


def drift(large: Tensor, sharp: Tensor) -> Tensor:
    """With no large truth, this keeps the enlarger in step with the features that it reads. Pictures are square."""
    # A product with the reduction's matrix has a gradient on every device; an antialiased resize has none on Apple's.
    pixels = torch.eye(large.shape[-1])[None, None]
    reduction = interpolate(pixels, (sharp.shape[-1], large.shape[-1]), mode="bicubic", antialias=True)[0, 0].to(large)
    return l1_loss(reduction @ large @ reduction.T, sharp.detach())


def _forward(network: nn.Module, batch: Batch) -> tuple[Tensor, ...]:
    # Only a simulated scene knows its velocity, and draws its large truth for no more than the window.
    window = WINDOW if "velocity" in batch else slice(0, batch["frames"].shape[-1])
    return network(batch["frames"], batch["knot_counts"], batch["at"], batch["counts"], window, batch.get("moved"))


def _log_error(pictures: Tensor, truth: Tensor) -> Tensor:
    return torch.log((pictures - truth).square().mean((2, 3)) + 3e-5).mean()
