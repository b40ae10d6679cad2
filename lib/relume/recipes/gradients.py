"""The examples and losses that train the gradient paper's autoencoders, and the mean pictures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from relume.gradient import floor
from relume.gradient.priors import THRESHOLDS
from relume.gradient.sensor import sense
from relume.recipes.crops import Pictures, Shape, crop
from relume.recipes.folders import KINDS
from relume.training import Batch

# For a plan. Scores differ so much between pictures that a curve needs many of them.
WATCHED: dict[str, Any] = {"save_every": 20.0, "validation_examples": 128}
_PRETRAINING_SHARES = 0.06, 0.04, 0.36, 0.1, 0.1, 0.24, 0.1  # of each of KINDS


def autoencoder_example(
    pictures: Pictures, rng: np.random.Generator, prior: str, threshold: float, shape: Shape
) -> dict[str, np.ndarray]:
    """The paper's pairs: a picture, and its bits at the data set's one threshold."""
    truth = crop(pictures, prior, shape, rng)[None]
    return {"bits": sense(truth, threshold).astype(np.float32), "truth": truth}


def autoencoder_shape(rng: np.random.Generator, prior: str) -> dict[str, Shape]:
    sides = {"faces": [64, 96, 96, 96], "general": [96, 96, 96, 128]}.get(prior, [96, 128, 128, 160])
    side = int(rng.choice(sides))
    return {"shape": (side, side)}


def autoencoder_loss(network: nn.Module, batch: Batch) -> Tensor:
    return functional.l1_loss(autoencoder_draw(network, batch), batch["truth"])


def autoencoder_draw(network: nn.Module, batch: Batch) -> Tensor:
    return network(batch["bits"])


def pretraining_example(sets: Mapping[str, Pictures], rng: np.random.Generator, shape: Shape) -> dict[str, np.ndarray]:
    """From every set, but most often from the faces, where signs are easiest to learn."""
    kind = str(rng.choice(list(KINDS), p=_PRETRAINING_SHARES))
    return autoencoder_example(sets[kind], rng, kind, THRESHOLDS[KINDS[kind]], shape)


def pretraining_shape(rng: np.random.Generator) -> dict[str, Shape]:
    """Mostly small, since a step's cost goes with its pixels."""
    return {"shape": (64, 64) if rng.random() < 0.75 else (96, 96)}


def pretraining_loss(network: nn.Module, batch: Batch) -> Tensor:
    """Under L1 alone, the brightness that no network can know drowns the edges, and a short run stays grey."""
    return _shortfall(autoencoder_draw(network, batch), batch["truth"])


def mean_example(sets: Mapping[str, Pictures], rng: np.random.Generator) -> dict[str, np.ndarray]:
    place = rng.integers(len(THRESHOLDS))
    prior = list(THRESHOLDS)[place]
    return {"prior": np.array(place), "truth": crop(sets[prior], prior, (floor.SIDE, floor.SIDE), rng)[None]}


def mean_loss(network: nn.Module, batch: Batch) -> Tensor:
    return functional.mse_loss(mean_draw(network, batch), batch["truth"])


def mean_draw(network: nn.Module, batch: Batch) -> Tensor:
    return network(batch["truth"], batch["prior"])


def _shortfall(grey: Tensor, truth: Tensor) -> Tensor:
    """The two scores themselves: the mean PSNR, negated, and SSIM, which keeps faint detail from being averaged out."""
    return log_errors(grey, truth).mean() + 4 * (1 - ssim(grey, truth))


def log_errors(grey: Tensor, truth: Tensor) -> Tensor:
    """The log of each picture's mean squared error."""
    return torch.log((grey - truth).square().mean((1, 2, 3)) + 2e-3)


def ssim(a: Tensor, b: Tensor) -> Tensor:
    """SSIM over 8×8 windows, four pixels apart."""
    moments = functional.avg_pool2d(torch.cat([a, b, a * a + b * b, a * b], 1), 4)
    mean_a, mean_b, squares, product = functional.avg_pool2d(moments, 2, 1).unbind(1)
    together, apart = mean_a * mean_b, mean_a**2 + mean_b**2
    brightness = (2 * together + 0.01**2) / (apart + 0.01**2)
    return (brightness * (2 * (product - together) + 0.03**2) / (squares - apart + 0.03**2)).mean()
