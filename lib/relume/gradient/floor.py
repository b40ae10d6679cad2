"""The floor under every score: a prior's mean training picture, which ignores the bits."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from relume.gradient.priors import THRESHOLDS

SIDE = 96


class MeanPictures(nn.Module):
    """Takes the same arguments as `GradientNet`. Trained for least squares, each picture becomes its prior's mean."""

    def __init__(self) -> None:
        super().__init__()
        self.config: dict[str, int] = {}
        self.pictures = nn.Parameter(torch.full((len(THRESHOLDS), 1, SIDE, SIDE), 0.5))

    def forward(self, bits: Tensor, priors: Tensor) -> Tensor:
        return functional.interpolate(self.pictures[priors], bits.shape[-2:], mode="bilinear")
