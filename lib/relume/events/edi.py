"""`edi`, the event-based double integral (Pan et al. 2019): I(t_r) = Y / E(t_r), with a searched-for threshold."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize_scalar

from relume.events.physics import double_integral, double_integrals
from relume.recording import Exposure

THRESHOLDS = (0.1, 0.5)


def deblur(exposure: Exposure, threshold: float, at: float) -> np.ndarray:
    """The sharp picture at one instant, for a known threshold."""
    return _divide(exposure.frame, double_integral(exposure, threshold, at))


def recover(exposure: Exposure, at: np.ndarray) -> Iterator[np.ndarray]:
    return (_divide(exposure.frame, e) for e in double_integrals(exposure, choose_threshold(exposure), at))


def choose_threshold(exposure: Exposure, smoothness: float = 0.45, decay: float = 20) -> float:
    """The threshold whose picture is smooth, and has its edges where the events fired.

    Too small a threshold leaves blur, so edges are weak; too large a one makes them ring, so total variation grows.
    `smoothness` weighs the two, and `decay` is how quickly, per exposure, an event fades from the map of edges. The
    defaults are what `recipes.tuning` finds.
    """
    events = exposure.events
    recent = np.zeros(exposure.frame.shape, np.float32)
    fading = (2.0 * events.p - 1) * np.exp(-decay * np.abs(exposure.phases - 0.5))
    np.add.at(recent, (events.y, events.x), fading.astype(np.float32))
    fired = np.abs(recent[1:-1, 1:-1])
    if not fired.any() or not np.ptp(exposure.frame):
        return float(np.mean(THRESHOLDS))
    moving = np.zeros(exposure.frame.shape, bool)  # still parts would only dilute the total variation
    moving[events.y, events.x] = True
    moving = moving[1:-1, 1:-1]
    blurry_variation = _edges(exposure.frame).sum(where=moving) + 1e-9

    def cost(threshold: float) -> float:
        edges = _edges(deblur(exposure, threshold, 0.5))
        agreement = (edges * fired).sum() / np.sqrt((edges**2).sum() * (fired**2).sum() + 1e-12)
        return float(smoothness * edges.sum(where=moving) / blurry_variation - agreement)

    return float(minimize_scalar(cost, bounds=THRESHOLDS, method="bounded", options={"xatol": 0.01}).x)


def _divide(frame: np.ndarray, e: np.ndarray) -> np.ndarray:
    return (frame / e).clip(0, 1).astype(np.float32)


def _edges(picture: np.ndarray) -> np.ndarray:
    """The size of the Sobel gradient, without the rim."""
    across, down = picture[:, 2:] - picture[:, :-2], picture[2:] - picture[:-2]
    return np.hypot(across[:-2] + 2 * across[1:-1] + across[2:], down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:])
