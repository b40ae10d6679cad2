"""What to do about the time for which the shutter was closed before an exposure, given by its number."""

import numpy as np

from relume.events import lighting
from relume.events.recording import Exposure, Recording

_SHORT, _BRIEF = 0.5, 0.2  # of the exposure


def halvings(recording: Recording, number: int) -> int:
    """How often pictures are halved for optical flow. Once is far quicker and costs 0.1 dB, which suits a short gap."""
    return int(_is_under(_SHORT, recording, number))


def is_seam(recording: Recording, number: int) -> bool:
    """Whether the gap is brief, and its light steady. Then its two ends are one picture, slightly moved."""
    if not _is_under(_BRIEF, recording, number):
        return False
    begin, end = int(recording.exposures[number - 1, 1]), int(recording.exposures[number, 0])
    if begin >= end:
        return begin == end
    gap = Exposure(np.zeros(recording.shape, np.float32), recording.events_between(begin, end), begin, end)
    return lighting.common_mode(gap) is None


def _is_under(share: float, recording: Recording, number: int) -> bool:
    (_, last_end), (begin, end) = recording.exposures[number - 1 : number + 1].tolist()
    return begin - last_end < share * (end - begin)
