"""How large a change of light one event stands for."""

from dataclasses import replace

import numpy as np

from relume.events.calibration.agreement import LEAST_FIT, fits, frame_pairs
from relume.events.calibration.silence import offsets_by_silence
from relume.events.recording import Recording


def thresholds(recording: Recording) -> tuple[float, float] | None:
    """The OFF and ON thresholds, or None if neighbouring frames and the events between do not show them."""
    pairs = frame_pairs(recording, 0)
    if not pairs or offsets_by_silence(recording) is not None:
        return None
    change = np.concatenate([pair.observe()[0] for pair in pairs])
    sides = [sign * change > 0.15 for sign in (-1, 1)]
    if min(side.sum() for side in sides) < 50 or fits(pairs, np.zeros(1)).item() < LEAST_FIT:
        return None
    found = np.full(2, 0.25)
    for _ in range(4):
        guess = float(found.mean())
        predicted = np.concatenate([replace(pair, threshold=guess).predict(np.zeros(1))[0] for pair in pairs])
        # The frames are the cleaner side, so events are regressed on them. A pixel's first event after a turn comes
        # late, which moves the line but not its slope.
        found = guess / np.array([np.polyfit(change[side], predicted[side], 1)[0] for side in sides])
    return (float(found[0]), float(found[1])) if 0 < found.min() <= found.max() < 2 else None
