"""From a recording as it was stored to one that is ready to recover."""

from dataclasses import replace

import numpy as np

from relume.events.calibration.hot_pixels import hot_pixels
from relume.events.calibration.timing import clock_offset, offset_and_length
from relume.events.recording import Recording


def calibrate(recording: Recording, find_offset: bool = True) -> Recording:
    """The recording without its hot pixels, with its clocks aligned and with a length for every exposure."""
    notes = list(recording.notes)
    if (hot := hot_pixels(recording)).any():
        recording = replace(recording, hot_pixels=hot)
        notes.append(f"{hot.sum():,} hot pixels were found, and their events are left out.")

    lengths = np.diff(recording.exposures)
    if lengths.any():
        offset, length = clock_offset(recording) if find_offset else 0, int(np.median(lengths[lengths > 0]))
    else:
        offset, length = offset_and_length(recording, find_offset)
    if offset:
        notes.append(f"The events' clock is {offset / 1000:+.1f} ms from the frames', and was set right.")
    if not lengths.all():
        notes.append(
            f"{np.sum(lengths == 0)} exposures have no length in the file; it is about {length / 1000:.1f} ms."
        )
        filled = recording.exposures - length // 2 + [0, length]
        recording = replace(recording, exposures=np.where(lengths > 0, recording.exposures, filled))
    return replace(recording, offset=recording.offset + offset, notes=tuple(notes))
