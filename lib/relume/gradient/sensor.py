"""The gradient camera's forward model: a grey picture in, one bit a pixel out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from relume.media.pictures import LUMA
from relume.media.white import white_level


def contrast(image: np.ndarray) -> np.ndarray:
    """The largest difference among each pixel P, its left neighbour L and its top one T, in …×H×W pictures.

    The first row and column use the one neighbour that they have.
    """
    high, low = image.copy(), image.copy()
    for extreme, choose in (high, np.maximum), (low, np.minimum):
        choose(extreme[..., 1:], image[..., :-1], out=extreme[..., 1:])
        choose(extreme[..., 1:, :], image[..., :-1, :], out=extreme[..., 1:, :])
    return np.subtract(high, low, out=high)


def sense(image: ArrayLike, threshold: float = 0.09) -> np.ndarray:
    """The paper's equation 1: true where the `contrast` is above `threshold`.

    `image` is H×W in 0..1, or a batch …×H×W. Integers of 8 or 16 bits are scaled to 0..1, and colour is made grey.

    >>> sense([[0.2, 0.2, 0.8], [0.2, 0.2, 0.8]]).astype(int)
    array([[0, 0, 1],
           [0, 0, 1]])
    """
    if not 0 <= threshold < 1:
        raise ValueError(f"the threshold is a difference of grey values from 0 to 1, but it is {threshold}")
    return contrast(_brightness(image)) > threshold


@dataclass(frozen=True)
class Prototype:
    """A model of the paper's 128×64 camera (Gottardi et al. 2009). Its faults are plausible, not measured.

    >>> blank_wall = np.full((64, 128), 0.5)
    >>> bool(Prototype(noise=0.05).capture(blank_wall).any()), bool(Prototype(noise=0).capture(blank_wall).any())
    (True, False)
    """

    threshold: float = 0.09
    noise: float = 0.01  # standard deviation of a pixel's brightness, from one frame to the next
    mismatch: float = 0.1  # relative spread of the threshold from pixel to pixel, the same in every frame
    shape: tuple[int, int] = (64, 128)
    chip: int = 0  # the seed of the mismatch

    def __post_init__(self) -> None:
        if not all(0 <= value < 1 for value in (self.threshold, self.noise, self.mismatch)):
            raise ValueError(f"threshold, noise and mismatch must each be from 0 to 1, but this is {self}")

    def capture(self, image: ArrayLike, seed: int | np.random.Generator = 0) -> np.ndarray:
        """Bits for …×H×W pictures of the sensor's `shape`. `seed` draws the noise."""
        image = _brightness(image)
        if image.shape[-2:] != self.shape:
            raise ValueError(
                f"the sensor's rows and columns are {self.shape}, but the picture's are {image.shape[-2:]}"
            )
        spread = np.exp(self.mismatch * np.random.default_rng(self.chip).standard_normal(self.shape, np.float32))
        noisy = image + self.noise * np.random.default_rng(seed).standard_normal(image.shape, np.float32)
        return contrast(noisy) > self.threshold * spread


def is_colour(array: np.ndarray) -> bool:
    """Whether the last axis holds channels: nobody stacks tall pictures that are three or four pixels wide."""
    return array.ndim >= 3 and array.shape[-1] in (3, 4) and min(array.shape[-3:-1]) >= 16


def _brightness(image: ArrayLike) -> np.ndarray:
    image = np.asarray(image)
    if image.ndim < 2 or not image.size or image.dtype.kind not in "buif":
        raise ValueError(f"a picture must be H×W numbers, or a batch of those, not {image.dtype} of size {image.shape}")
    if image.dtype in (np.uint8, np.uint16):
        image = image / white_level(image)
    elif image.dtype.kind != "f":
        image = image.astype(float)
    if not -0.5 <= image.min() <= image.max() <= 1.5:  # noise and resampling overshoot a little
        raise ValueError(f"a picture must be in 0..1, but this one spans {image.min()} to {image.max()}")
    return image[..., :3] @ LUMA if is_colour(image) else image
