"""PSNR and SSIM, as scikit-image defines them, for pictures in 0..1."""

import numpy as np
from skimage.metrics import peak_signal_noise_ratio, structural_similarity


def psnr(picture: np.ndarray, truth: np.ndarray, mask: np.ndarray | None = None) -> float:
    """In dB, over the whole picture or where `mask` is true."""
    where = ... if mask is None else mask
    return float(peak_signal_noise_ratio(truth[where], picture[where].clip(0, 1), data_range=1))


def ssim(picture: np.ndarray, truth: np.ndarray) -> float:
    return float(structural_similarity(truth, picture.clip(0, 1), data_range=1))
