"""How the stages of `fast` read pictures, and mix them by the weights that they choose."""

import torch
from torch import Tensor
from torch.nn import functional

FLOOR = 0.01  # lets a black pixel grow brighter
BRIGHTEST = 4  # times white
DIRECTIONS = (0, 1), (1, 0), (1, 1), (1, -1)


def curvatures(picture: Tensor) -> Tensor:
    """Second differences in each direction. Adding one smooths along an edge; taking it away sharpens across."""
    height, width = picture.shape[-2:]
    padded = functional.pad(picture, (1, 1, 1, 1), "replicate")

    def shifted(down: int, right: int) -> Tensor:
        return padded[..., 1 + down : 1 + down + height, 1 + right : 1 + right + width]

    return torch.cat([shifted(y, x) + shifted(-y, -x) for y, x in DIRECTIONS], 1).sub_(picture, alpha=2)


def weighted_sum(planes: Tensor, weights: Tensor) -> Tensor:
    """Each 2×2 block of pixels shares its weights."""
    return functional.interpolate(weights, scale_factor=2.0).mul_(planes).sum(1, keepdim=True)


def centred(picture: Tensor) -> Tensor:
    """Greys in 0..1, spread to about ±3."""
    return 6 * picture - 2.5


def planar(features: Tensor) -> Tensor:
    return features.float().contiguous()
