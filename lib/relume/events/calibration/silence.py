"""Some files keep only the events of their exposures. The silences between those date the events exactly."""

import numpy as np

from relume.events.recording import Recording

MAX_OFFSET = 330_000  # µs by which the clocks may differ, either way
_LEAST_EVENTS = 200
_LEAST_GAP = 1000  # µs; an offset below this is only the wait for a first event


def mostly_exposed(recording: Recording) -> bool:
    return bool(np.median(np.diff(recording.exposures)) > 0.7 * recording.period)


def offsets_by_silence(recording: Recording) -> np.ndarray | None:
    """The clock offsets that put the silences in the gaps, likeliest first; None if events fire in the gaps too."""
    begins, ends = recording.exposures.T
    gap = np.median(begins[1:] - ends[:-1]) if len(recording) > 1 else 0
    if gap < _LEAST_GAP:
        return None
    times = recording.events_between(begins[0] - MAX_OFFSET, ends[1] + MAX_OFFSET).t
    breaks = np.flatnonzero(np.diff(times) > gap / 2)
    if len(times) < _LEAST_EVENTS or not len(breaks):
        return None
    starts, lasts = times[np.append(0, breaks + 1)], times[np.append(breaks, -1)]
    runs, lengths = lasts - starts, ends - begins
    if runs.max() > lengths.max() + gap / 10:
        return None
    # Only a run that fills an exposure shows where that began.
    near = begins <= ends[1] + 2 * MAX_OFFSET
    offsets = (starts[:, None] - begins[near])[np.abs(runs[:, None] - lengths[near]) < _LEAST_GAP]
    _, distinct = np.unique(offsets // _LEAST_GAP, return_index=True)
    offsets = np.where(np.abs(offsets) < _LEAST_GAP, 0, offsets)[distinct]
    offsets = offsets[np.abs(offsets) <= MAX_OFFSET]
    # The likeliest needs no mend at all. The next starts the events with the first exposure.
    late = np.abs(times[0] - offsets - begins[0]) > gap
    return offsets[np.lexsort([np.abs(offsets), late, offsets != 0])] if len(offsets) else np.zeros(1, np.int64)
