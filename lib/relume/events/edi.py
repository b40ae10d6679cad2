"""`edi`, the event-based double integral (Pan et al. 2019): I(t_r) = Y / E(t_r), with a searched-for threshold."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.optimize import minimize_scalar

from relume.events.method import Method
from relume.events.physics import double_integral, double_integrals
from relume.events.recording import Exposure

if TYPE_CHECKING:
    from relume.networks.methods import Settings

THRESHOLDS = (0.1, 0.5)
_AROUND = 0.95, 1.3  # the search's range about the recording's own threshold, which noise makes a little low
_ENDS = np.array([0.0, 1.0])
_SMOOTHING = 0.7  # pixels


def deblur(exposure: Exposure, threshold: float, at: float) -> np.ndarray:
    """The sharp picture at one instant, for a known threshold."""
    return _divide(exposure.frame, double_integral(exposure, threshold, at))


def prepare(settings: Settings) -> Method:
    from relume.events import rcan  # `relume info` uses this module, and need not wait for PyTorch

    return rcan.behind(Method(recover), settings)


def recover(exposure: Exposure, at: np.ndarray) -> Iterator[np.ndarray]:
    return (_divide(exposure.frame, e) for e in double_integrals(exposure, choose_threshold(exposure), at))


def choose_threshold(exposure: Exposure, decay: float = 2, power: float = 0.5) -> float:
    """The threshold whose pictures are smooth wherever the events say that there is no edge.

    A wrong threshold leaves a ghost where an edge will be later, or was before. So this minimises the total variation
    at each end of the exposure, over the pixels that fire at the other end. `decay` is how quickly, per exposure, an
    event fades from those maps, and `power` bends the variation; the defaults are what `recipes.tuning` finds.
    """
    events, maps = exposure.events, np.zeros((2, *exposure.frame.shape), np.float32)
    for recent, at in zip(maps, _ENDS, strict=True):
        np.add.at(recent, (events.y, events.x), np.exp(-decay * np.abs(exposure.phases - at), dtype=np.float32))
    maps = gaussian_filter(maps, _SMOOTHING, axes=(1, 2))[:, 1:-1, 1:-1]
    ghosts = np.maximum(maps[::-1] - 2 * maps, 0)
    bounds, own = THRESHOLDS, exposure.threshold
    if own:
        bounds = _AROUND[0] * own, min(_AROUND[1] * own, max(own, THRESHOLDS[1]))
    if not ghosts.any():
        return float(np.mean(bounds))

    def cost(threshold: float) -> float:
        edges = [_edges(_divide(exposure.frame, e)) for e in double_integrals(exposure, threshold, _ENDS)]
        return float((ghosts * np.power(edges, power)).sum())

    return float(minimize_scalar(cost, bounds=bounds, method="bounded", options={"xatol": 0.01}).x)


def _divide(frame: np.ndarray, e: np.ndarray) -> np.ndarray:
    return (frame / e).clip(0, 1).astype(np.float32)


def _edges(picture: np.ndarray) -> np.ndarray:
    """The size of the Sobel gradient, after a little smoothing against noise, and without the rim."""
    picture = gaussian_filter(picture, _SMOOTHING)
    across, down = picture[:, 2:] - picture[:, :-2], picture[2:] - picture[:-2]
    return np.hypot(across[:-2] + 2 * across[1:-1] + across[2:], down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:])
