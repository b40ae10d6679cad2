"""Can a picture be told for what it is? The judge is DINOv2 (Oquab et al. 2023, Apache 2.0)."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch

from relume.evaluation.sources import Source
from relume.media.pictures import resize

Judge = Callable[[Sequence[np.ndarray]], np.ndarray]  # from N grey pictures to N rows of features

_MODEL, _SIDE = "facebook/dinov2-small", 168
_MEAN, _SPREAD = 0.45, 0.225  # of ImageNet's greys


@cache
def judge(download: bool = True) -> tuple[Judge, Source]:
    """DINOv2, or else a stand-in: without `download`, offline, or if `transformers` is not installed."""
    stand_in = _thumbnails, Source("thumbnails, as a stand-in for DINOv2", stand_in=True)
    if not download:
        return stand_in
    try:
        from transformers import Dinov2Model

        model = Dinov2Model.from_pretrained(_MODEL, use_safetensors=True)
    except ImportError, OSError:
        return stand_in

    @torch.inference_mode()
    def features(pictures: Sequence[np.ndarray]) -> np.ndarray:
        batch = (torch.from_numpy(_squares(pictures, _SIDE)) - _MEAN) / _SPREAD
        parts = batch[:, None].expand(-1, 3, -1, -1).split(8)
        return torch.cat([model(pixel_values=part).pooler_output for part in parts]).numpy()

    return features, Source("DINOv2")


def nearest(probes: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each row of `probes`, the row of `known` at the least angle, as seen from the mean of `known`.

    >>> nearest(np.array([[0.0, 9], [1, 0]]), np.array([[2.0, 0], [0, 2]]))
    array([1, 0])
    """
    middle = known.mean(0)
    return ((probes - middle) @ (known - middle).T / np.linalg.norm(known - middle, axis=1)).argmax(1)


def _thumbnails(pictures: Sequence[np.ndarray]) -> np.ndarray:
    return _squares(pictures, 16).reshape(len(pictures), -1)


def _squares(pictures: Sequence[np.ndarray], side: int) -> np.ndarray:
    return np.stack([resize(np.asarray(each, np.float32), side, side) for each in pictures])
