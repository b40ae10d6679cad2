"""The examples and losses that train eSL-Net, the ISTA dictionary and RCAN."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from torch import Tensor, nn
from torch.nn.functional import l1_loss, mse_loss

from relume.events.counts import folded_counts
from relume.events.physics import double_integral
from relume.events.simulation.sample import Sample
from relume.events.simulation.scenes import Photo, random_scene
from relume.recipes.shots import random_shot
from relume.training import Batch

SIZE = 48


def esl_example(photos: Sequence[Photo], rng: np.random.Generator, scale: int = 1) -> dict[str, np.ndarray]:
    """As in the paper, the truth is the picture at the exposure's start."""
    scene, _, exposure = random_shot(photos, rng, SIZE, faulty=rng.random() < (0.25 if scale == 1 else 0.1))
    truth = scene.render(0, scale).clip(0, 1)
    return {"frame": exposure.frame[None], "counts": folded_counts(exposure, 0), "truth": truth}


def stored_example(files: Sequence[Path], rng: np.random.Generator, scale: int = 1) -> dict[str, np.ndarray]:
    """A patch of one sample that `relume simulate` stored; only that file is read."""
    exposure, truth, large = Sample.load(files[int(rng.integers(len(files)))])
    if min(truth.shape) < SIZE:
        raise ValueError(f"training needs frames of at least {SIZE}×{SIZE} pixels, but one is {truth.shape}")
    top, left = rng.integers(np.subtract(truth.shape, SIZE - 1))

    def patch(pictures: np.ndarray, zoom: int = 1) -> np.ndarray:
        return pictures[:, zoom * top : zoom * (top + SIZE), zoom * left : zoom * (left + SIZE)]

    target = patch((truth if scale == 1 else large)[None], scale)
    return {"frame": patch(exposure.frame[None]), "counts": patch(folded_counts(exposure, 0)), "truth": target}


def esl_loss(network: nn.Module, batch: Batch) -> Tensor:
    return l1_loss(network(batch["frame"], batch["counts"]), batch["truth"])


def dictionary_example(photos: Sequence[Photo], rng: np.random.Generator) -> dict[str, np.ndarray]:
    scene, sensor, exposure = random_shot(photos, rng, SIZE, faulty=False)
    at = rng.choice([0, rng.random()])
    e = double_integral(exposure, sensor.threshold, at).clip(1e-3, 1e3).astype(np.float32)
    return {"frame": exposure.frame[None], "e": e[None], "truth": scene.render(at), "large": scene.render(at, 4)}


def dictionary_loss(dictionary: nn.Module, batch: Batch) -> Tensor:
    """The atoms are learned for the task: through the solver's steps, towards the sharp picture at both sizes."""
    small, large = dictionary(batch["frame"], batch["e"], (1, 4))
    return mse_loss(small, batch["truth"]).log() + mse_loss(large, batch["large"]).log()


def rcan_example(photos: Sequence[Photo], rng: np.random.Generator) -> dict[str, np.ndarray]:
    scene = random_scene(photos, (SIZE // 2, SIZE // 2), [0], rng)
    return {"small": scene.render(0), "truth": scene.render(0, 4)}


def rcan_loss(network: nn.Module, batch: Batch) -> Tensor:
    return l1_loss(network(batch["small"]), batch["truth"])
