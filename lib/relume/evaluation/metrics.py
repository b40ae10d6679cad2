"""PSNR and SSIM of grey or colour pictures: floats in 0..1, or unsigned integers over their whole range."""

import numpy as np
from scipy.ndimage import gaussian_filter
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from relume.media.pictures import to_bytes


def psnr(picture: np.ndarray, truth: np.ndarray, mask: np.ndarray | None = None) -> float:
    """In dB, as scikit-image defines it, over the whole picture or where the H×W `mask` is true."""
    where = ... if mask is None else mask
    with np.errstate(divide="ignore"):
        return float(peak_signal_noise_ratio(_unit(truth)[where], _unit(picture)[where].clip(0, 1), data_range=1))


def ssim(picture: np.ndarray, truth: np.ndarray, mask: np.ndarray | None = None) -> float:
    """As scikit-image defines it; for colour, the mean of the channels'."""
    channels = -1 if truth.ndim == 3 and truth.shape[-1] == 3 else None
    mean, each = structural_similarity(
        _unit(truth), _unit(picture).clip(0, 1), data_range=1, channel_axis=channels, full=True
    )
    return float(mean if mask is None else each[mask].mean())


def our_scores(picture: np.ndarray, truth: np.ndarray, mask: np.ndarray | None = None) -> tuple[float, float]:
    return psnr(picture, truth, mask), ssim(picture, truth, mask)


def efnet_scores(picture: np.ndarray, truth: np.ndarray, mask: np.ndarray | None = None) -> tuple[float, float]:
    """PSNR and SSIM of pictures rounded to 8 bits, over every channel and up to the rim.

    SSIM's window is a Gaussian of σ = 1.5, 11 long, that runs across the channels as well as the rows and columns.
    """
    a, b = (to_bytes(_unit(each)) / 255 for each in (picture, truth))
    mean_a, mean_b, squares, product = (
        gaussian_filter(each, 1.5, mode="nearest", radius=5) for each in (a, b, a * a + b * b, a * b)
    )
    together, apart = mean_a * mean_b, mean_a**2 + mean_b**2
    brightness = (2 * together + 0.01**2) / (apart + 0.01**2)
    structure = (2 * (product - together) + 0.03**2) / (squares - apart + 0.03**2)
    return psnr(a, b), float((brightness * structure).mean())


def _unit(picture: np.ndarray) -> np.ndarray:
    picture = np.asarray(picture)
    if picture.dtype.kind == "u":
        return picture / np.iinfo(picture.dtype).max
    return picture if picture.dtype.kind == "f" else picture.astype(float)
