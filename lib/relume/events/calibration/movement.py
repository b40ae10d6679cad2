"""Whether a recording shows motion. Without any, there is nothing for its events to explain."""

from statistics import median

import numpy as np

from relume.events.calibration.agreement import BLOCK, CLEAR_CHANGE, block_means, log_change, neighbours
from relume.events.recording import Recording

_MOVING_BLOCKS = 6
_SLIGHT_CHANGE = 0.15  # of a block's log brightness; a dull sensor may not fire for it
_COHERENT = 0.35  # the correlation of neighbouring pixels' net counts; noise has none


def scene_moves(recording: Recording) -> bool:
    """Whether the frames change clearly, or else slightly while the events draw shapes. A lamp does neither."""
    pairs = neighbours(recording)
    changes = [np.abs(block_means(np.multiply(*log_change(recording, index)), BLOCK)) for index in pairs]

    def frames_change(by: float) -> bool:
        return sum(int(np.count_nonzero(each > by)) for each in changes) >= _MOVING_BLOCKS * max(len(pairs), 1)

    if frames_change(CLEAR_CHANGE):
        return True
    return frames_change(_SLIGHT_CHANGE) and median(_coherence(recording, index) for index in pairs) > _COHERENT


def _coherence(recording: Recording, index: int) -> float:
    events, net = (
        recording.events_between(*recording.exposures[index : index + 2].sum(1) // 2),
        np.zeros(recording.shape),
    )
    np.add.at(net, (events.y, events.x), 2.0 * events.p - 1)
    net -= net.mean()
    together = (net[1:] * net[:-1]).sum() + (net[:, 1:] * net[:, :-1]).sum()
    return float(together / (2 * (net**2).sum() + 1e-9))
