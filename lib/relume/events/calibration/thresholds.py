"""How large a change of light one event stands for."""

from dataclasses import replace

import numpy as np

from relume.events.calibration.agreement import LEAST_FIT, explained, frame_pairs
from relume.events.recording import Recording


def thresholds(recording: Recording) -> tuple[float, float] | None:
    """The OFF and ON thresholds, or None if neighbouring frames and the events between do not show them."""
    if not (pairs := frame_pairs(recording, 0, steady=False)):
        return None
    change = np.concatenate([pair.change for pair in pairs])
    sides = [sign * change > 0.15 for sign in (-1, 1)]
    if min(side.sum() for side in sides) < 50 or explained(pairs, np.zeros(1))[0] < LEAST_FIT:
        return None
    found = np.full(2, 0.25)
    for _ in range(4):
        guess = float(found.mean())
        predicted = np.concatenate([replace(pair, threshold=guess).predict(np.zeros(1))[0] for pair in pairs])
        # The frames are the cleaner side, so events are regressed on them. A pixel's first event after a turn comes
        # late, which moves the line but not its slope.
        found = guess / np.array([np.polyfit(change[side], predicted[side], 1)[0] for side in sides])
    return (float(found[0]), float(found[1])) if 0 < found.min() <= found.max() < 2 else None
