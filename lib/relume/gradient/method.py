"""What a gradient method is. Each method's module has `prepare(settings)`, which returns one."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from relume.networks.methods import Settings, checked_picture
from relume.networks.storage import Device, choose_device

_PIXELS_AT_ONCE = {"cpu": 2**17, "gpu": 2**21}


@dataclass(frozen=True)
class Method:
    """`draw` turns N×H×W booleans into as many grey pictures, each on its own."""

    draw: Callable[[np.ndarray], np.ndarray]
    most_pixels: int  # in one picture
    pixels_at_once: int = 0  # further frames of a video that are worth drawing in the same call
    steadied: bool = False  # whether a video's frames are then averaged along the motion


def from_function(function: Callable[[np.ndarray], Any], settings: Settings) -> Method:
    """A caller's own function, from H×W booleans to as many greys."""
    if settings.weights:
        raise ValueError("a function of your own takes no weights")

    def draw(bits: np.ndarray) -> np.ndarray:
        return np.stack([checked_picture(function, function(each), [each.shape]) for each in bits]).clip(0, 1)

    return Method(draw, most_pixels=sys.maxsize)


def from_network(network: Callable[[Tensor], Tensor], device: Device, most_pixels: int, steadied: bool) -> Method:
    """A method from a network on B×1×H×W tensors."""
    place = choose_device(device)

    @torch.inference_mode()
    def draw(bits: np.ndarray) -> np.ndarray:
        return network(torch.from_numpy(bits).to(place)[:, None].float())[:, 0].clamp_(0, 1).cpu().numpy()

    return Method(draw, most_pixels, _PIXELS_AT_ONCE["cpu" if place.type == "cpu" else "gpu"], steadied)
