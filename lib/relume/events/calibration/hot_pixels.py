"""Pixels that fire on their own."""

import numpy as np

from relume.events.recording import Recording


def hot_pixels(recording: Recording) -> np.ndarray:
    """Where pixels fire far more often than those around them. A moving edge never picks out so few."""
    height, width = recording.shape
    first, last = int(recording.exposures.min()), int(recording.exposures.max())
    windows, share = 8, min(2e6 / max(len(recording.source), 1), 1)
    counts = np.zeros(height * width, np.int64)
    for begin in np.linspace(first, last, windows, endpoint=False).astype(np.int64).tolist():
        events = recording.events_between(begin, begin + int(share * (last - first) / windows))
        counts += np.bincount(events.y.astype(np.intp) * width + events.x, minlength=len(counts))
    padded = np.pad(counts.reshape(height, width), 1)
    y, x = np.divmod(np.flatnonzero(counts > 20), width)
    around = np.sort([padded[y + dy, x + dx] for dy in range(3) for dx in range(3) if (dy, dx) != (1, 1)], 0)
    hot = np.zeros((height, width), bool)
    hot[y, x] = padded[y + 1, x + 1] > 20 + 5 * around[-3]  # up to three may lie together
    return hot
