"""Events gathered into pictures, which is how networks read them."""

from collections.abc import Iterator

import numpy as np

from relume.events.recording import Exposure


def running_counts(exposure: Exposure, at: np.ndarray) -> Iterator[np.ndarray]:
    """Each pixel's OFF and ON events so far (2×H×W) at each of the ascending instants `at`, in one reused array."""
    events, (height, width) = exposure.events, exposure.frame.shape
    counts = np.zeros((2, height, width), np.float32)
    times = exposure.begin + np.floor(at * (exposure.end - exposure.begin) + 1e-6).astype(np.int64)
    first = 0
    for last in np.searchsorted(events.t, times, "right"):
        x, y, p = events.x[first:last], events.y[first:last], events.p[first:last]
        np.add.at(counts.reshape(-1), (p.astype(np.intp) * height + y) * width + x, np.float32(1))
        first = last
        yield counts


def counts_at(exposure: Exposure, at: np.ndarray) -> np.ndarray:
    """`running_counts` in one array, N×2×H×W."""
    stack = np.empty((len(at), 2, *exposure.frame.shape), np.float32)
    for place, counts in zip(stack, running_counts(exposure, at), strict=True):
        place[:] = counts
    return stack


def folded_counts(exposure: Exposure, at: float, bins: int = 20) -> np.ndarray:
    """The eSL-Net paper's input (its figure 3): 2·bins × H × W counts by distance in time from `at`.

    Even channels are ON and odd ones OFF. Events before `at` are played backwards, which swaps their polarity.
    """
    events, phases, (height, width) = exposure.events, exposure.phases, exposure.frame.shape
    distance = np.minimum((np.abs(phases - at) * bins).astype(np.intp), bins - 1)
    darker = (events.p == 0) != (phases < at)
    counts = np.zeros((2 * bins, height, width), np.float32)
    np.add.at(counts.reshape(-1), ((2 * distance + darker) * height + events.y) * width + events.x, np.float32(1))
    return counts
