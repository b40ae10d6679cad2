"""Section 3 of the event paper: how a frame, its events and the sharp picture at any instant are tied together."""

from collections.abc import Iterator

import numba
import numpy as np
from numpy.typing import ArrayLike

from relume.events.counts import counts_at, running_counts
from relume.events.recording import Exposure

_MOST_CHANGE = 300.0  # in log intensity; a hot pixel would otherwise overflow


def log_change(exposure: Exposure, threshold: float, at: ArrayLike) -> np.ndarray:
    """The inner integral c ∫ e(s) ds from the start to each of the ascending instants `at`, as N×H×W."""
    counts = counts_at(exposure, np.ravel(at))
    return threshold * (counts[:, 1] - counts[:, 0])


def double_integral(exposure: Exposure, threshold: float, at: float) -> np.ndarray:
    """E(t_r) = (1/T) ∫ exp(c ∫_{t_r}^t e(s) ds) dt, so that the frame is Y = E(t_r) · I(t_r): equations 4 and 5."""
    return next(double_integrals(exposure, threshold, np.array([at])))


def double_integrals(exposure: Exposure, threshold: float, at: np.ndarray) -> Iterator[np.ndarray]:
    """E at each of the ascending instants `at`. One pass over the events serves all: E(t_r) = E(0) · I(0) / I(t_r)."""
    events = exposure.events
    at_start = _integrate(exposure.phases, events.x, events.y, events.p, float(threshold), *exposure.frame.shape)
    for off, on in running_counts(exposure, at):
        change = np.multiply(on - off, threshold, dtype=np.float64)
        yield at_start * np.exp(-change.clip(-_MOST_CHANGE, _MOST_CHANGE))


@numba.njit(cache=True)
def _integrate(
    t: np.ndarray, x: np.ndarray, y: np.ndarray, p: np.ndarray, threshold: float, height: int, width: int
) -> np.ndarray:
    """E(0), exactly: between two of a pixel's events the integrand is constant, so the integral is a sum of boxes."""
    area, level, since = np.zeros((3, height, width))
    gain = np.ones((height, width))
    for index in range(len(t)):
        pixel = y[index], x[index]
        area[pixel] += gain[pixel] * (t[index] - since[pixel])
        since[pixel] = t[index]
        level[pixel] += threshold if p[index] else -threshold
        gain[pixel] = np.exp(min(max(level[pixel], -_MOST_CHANGE), _MOST_CHANGE))
    return area + gain * (1 - since)
