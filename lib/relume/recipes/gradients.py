"""The examples and losses that train the gradient camera's networks."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

from relume.gradient import floor
from relume.gradient.priors import THRESHOLDS
from relume.gradient.sensor import Prototype, sense
from relume.training import Batch

Shape = tuple[int, int]
Pictures = Sequence[Image.Image]  # in mode F, white at 1

THRESHOLD_RANGE = 0.028, 0.16
# For each size of example: its share of the steps, and of its examples the share of each prior in `THRESHOLDS`.
_FAST_MIX: dict[Shape, tuple[float, list[float]]] = {
    (64, 64): (0.08, [0.15, 0, 0.85, 0, 0]),
    (96, 96): (0.56, [0.06, 0.03, 0.83, 0.04, 0.04]),
    (128, 128): (0.14, [0.42, 0.18, 0.1, 0.15, 0.15]),
    (160, 160): (0.1, [0.4, 0.32, 0.04, 0.12, 0.12]),
    (128, 192): (0.06, [0.4, 0, 0, 0.3, 0.3]),
    (192, 192): (0.06, [0.42, 0.24, 0.06, 0.14, 0.14]),
}
_FILTERS = Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS


def crop(pictures: Pictures, prior: str, shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """Part of a random picture, resized to `shape`. The narrower the prior, the more of its layout is kept."""
    picture = pictures[int(rng.integers(len(pictures)))]
    least = {"general": 0.25, "faces": 0.88, "portraits": 0.75}.get(prior, 0.55)
    size, wanted = np.array(picture.size), np.array(shape[::-1])
    zoom = (size / wanted).min() * min(rng.uniform(least, 1.04), 1)
    box = np.minimum(wanted * zoom * rng.uniform(0.97, 1.03, 2), size)
    corner = (size - box) * rng.uniform(0, 1, 2)
    if prior in ("faces", "portraits") and rng.random() < 0.4:
        picture = _tilted(picture, rng.normal(0, 4))
    resized = picture.resize(shape[::-1], _FILTERS[rng.integers(3)], (*corner, *np.minimum(corner + box, size)))
    grey, tone = np.asarray(resized).clip(0, 1), 0.07
    if prior == "general":
        # Collections of photos are full of charts, white backdrops and boosted contrast; what a camera sees is not.
        if (grey > 0.88).mean() > 0.3 and rng.random() < 0.85:
            return crop(pictures, prior, shape, rng)
        grey, tone = 0.43 + (grey - 0.43) * min(rng.uniform(0.55, 1.1), 1), 0.15
    grey = grey.clip(0, 1) ** rng.lognormal(0, tone) * rng.lognormal(0, tone / 2)
    return np.ascontiguousarray(grey.clip(0, 1)[:, :: rng.choice([-1, 1])], np.float32)


def autoencoder_example(
    pictures: Pictures, rng: np.random.Generator, prior: str, threshold: float, shape: Shape
) -> dict[str, np.ndarray]:
    """The paper's pairs: a picture, and its bits at the data set's one threshold."""
    truth = crop(pictures, prior, shape, rng)[None]
    return {"bits": sense(truth, threshold).astype(np.float32), "truth": truth}


def autoencoder_shape(rng: np.random.Generator, prior: str) -> dict[str, Shape]:
    sides = {"faces": [64, 96, 96, 96], "general": [64, 96, 96, 128]}.get(prior, [96, 128, 128, 160])
    side = int(rng.choice(sides))
    return {"shape": (side, side)}


def autoencoder_loss(network: nn.Module, batch: Batch) -> Tensor:
    return functional.l1_loss(network(batch["bits"]), batch["truth"])


def pretraining_example(sets: Mapping[str, Pictures], rng: np.random.Generator, shape: Shape) -> dict[str, np.ndarray]:
    """From every set, but half from the faces, where signs are easiest to learn."""
    prior = str(rng.choice(list(THRESHOLDS), p=[0.22, 0.04, 0.5, 0.12, 0.12]))
    return autoencoder_example(sets[prior], rng, prior, THRESHOLDS[prior], shape)


def pretraining_loss(network: nn.Module, batch: Batch) -> Tensor:
    """Under L1 alone, the brightness that no network can know drowns the edges, and a short run stays grey."""
    return _shortfall(network(batch["bits"]), batch["truth"])


def fast_example(sets: Mapping[str, Pictures], rng: np.random.Generator, shape: Shape) -> dict[str, np.ndarray]:
    """A picture of any prior, at any threshold, sometimes through a faulty sensor."""
    place = rng.choice(len(THRESHOLDS), p=_FAST_MIX[shape][1])
    prior = source = list(THRESHOLDS)[place]
    if prior == "general" and rng.random() < 0.25:
        source = str(rng.choice(["faces", "bedrooms", "buildings"]))
    truth = crop(sets[source], source, shape, rng)[None]
    if prior == "general" and rng.random() < 0.2:
        truth = 1 - truth  # the same bits: a few hundred photos would make the network too sure of its signs
    usual = rng.random() < (0.2 if prior == "general" else 0.55)
    threshold = THRESHOLDS[prior] if usual else rng.uniform(*THRESHOLD_RANGE)
    if rng.random() < (0.5 if shape == (64, 64) else 0.08):
        faults = threshold * rng.uniform(0, 0.18), rng.uniform(0, 0.2)
        bits = Prototype(threshold, *faults, shape, int(rng.integers(2**31))).capture(truth, rng)
    else:
        bits = sense(truth, threshold)
    return {"bits": bits.astype(np.float32), "prior": np.array(place), "truth": truth}


def fast_shape(rng: np.random.Generator) -> dict[str, Shape]:
    shapes = list(_FAST_MIX)
    return {"shape": shapes[rng.choice(len(shapes), p=[share for share, _ in _FAST_MIX.values()])]}


def fast_loss(network: nn.Module, batch: Batch) -> Tensor:
    return _shortfall(network(batch["bits"], batch["prior"]), batch["truth"])


def mean_example(sets: Mapping[str, Pictures], rng: np.random.Generator) -> dict[str, np.ndarray]:
    place = rng.integers(len(THRESHOLDS))
    prior = list(THRESHOLDS)[place]
    return {"prior": np.array(place), "truth": crop(sets[prior], prior, (floor.SIDE, floor.SIDE), rng)[None]}


def mean_loss(network: nn.Module, batch: Batch) -> Tensor:
    return functional.mse_loss(network(batch["truth"], batch["prior"]), batch["truth"])


def _shortfall(grey: Tensor, truth: Tensor) -> Tensor:
    """The two scores themselves: the mean PSNR, negated, and SSIM, which keeps faint detail from being averaged out."""
    return torch.log((grey - truth).square().mean((1, 2, 3)) + 2e-3).mean() + 4 * (1 - _ssim(grey, truth))


def _ssim(a: Tensor, b: Tensor) -> Tensor:
    """SSIM over 8×8 windows, four pixels apart."""
    moments = functional.avg_pool2d(torch.cat([a, b, a * a + b * b, a * b], 1), 4)
    mean_a, mean_b, squares, product = functional.avg_pool2d(moments, 2, 1).unbind(1)
    together, apart = mean_a * mean_b, mean_a**2 + mean_b**2
    brightness = (2 * together + 0.01**2) / (apart + 0.01**2)
    return (brightness * (2 * (product - together) + 0.03**2) / (squares - apart + 0.03**2)).mean()


def _tilted(picture: Image.Image, degrees: float) -> Image.Image:
    """Turned about its middle. The corners that this leaves empty keep what they showed."""
    turned = np.asarray(picture.rotate(degrees, Image.Resampling.BICUBIC, fillcolor=-1))
    return Image.fromarray(np.where(turned < -0.5, np.asarray(picture), turned))
