"""What the methods of both cameras have in common: their settings, and how one is picked from a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from relume.networks import storage
from relume.networks.storage import Device, Weights


@dataclass(frozen=True)
class Settings:
    """A caller's choices, other than the method."""

    weights: Weights = None
    device: Device = None
    scale: int = 1  # the event camera's super-resolution
    prior: str = "general"  # the gradient camera's kind of picture

    def __post_init__(self) -> None:
        if not isinstance(self.scale, int | np.integer) or self.scale not in (1, 4):
            raise ValueError(f"scale must be 1 or 4, not {self.scale!r}")
        storage.choose_device(self.device)

    def network[Network: nn.Module](self, kind: type[Network], shipped: str) -> Network:
        """The caller's own network, or else the shipped one of that name."""
        return storage.load(kind, self.weights or storage.shipped(shipped), self.device)


def prepare[Method](
    table: Mapping[str, Callable[[Settings], Method]],
    wrap: Callable[[Callable[..., Any], Settings], Method],
    method: str | Callable[..., Any],
    settings: Settings,
) -> Method:
    """The method of that name, or a caller's own function through `wrap`.

    Weights are loaded here, so that a mistake shows before any work is done.
    """
    if callable(method):
        return wrap(method, settings)
    if not isinstance(method, str) or method not in table:
        raise ValueError(f"unknown method {method!r}: give a function, or choose from {', '.join(table)}")
    return table[method](settings)


def checked_picture(function: Callable[..., Any], result: Any, shapes: Sequence[tuple[int, ...]]) -> np.ndarray:
    """What a caller's own function returned, as float32, if it is a picture of one of these `shapes`."""
    name = name_of(function)
    picture = np.asarray(result.detach().float().cpu() if isinstance(result, torch.Tensor) else result)
    if picture.shape not in shapes or picture.dtype.kind not in "biuf":
        wanted = " or ".join("×".join(map(str, shape)) for shape in dict.fromkeys(shapes))
        raise ValueError(f"{name} must return {wanted} numbers, but it gave {picture.dtype} of shape {picture.shape}")
    if not np.isfinite(picture).all():
        raise ValueError(f"{name} returned values that are not finite")
    if (picture > 2).mean() > 0.5:
        raise ValueError(f"{name} must return a picture in 0..1, but its values reach {picture.max():g}")
    return picture.astype(np.float32)


def name_of(method: object) -> str:
    return method if isinstance(method, str) else getattr(method, "__name__", type(method).__name__)
