"""Events and frames that may not be of one size."""

from dataclasses import replace

import numpy as np

from relume.events.calibration.frames import resized
from relume.events.calibration.hot_pixels import sampled_events
from relume.events.calibration.mends import Mend
from relume.events.recording import Recording

_RIM = 8  # rows or columns that may stay empty on a sensor of the frames' size


def events_lie_within(recording: Recording) -> bool:
    return bool(np.less_equal(recording.sensor or 0, recording.shape).all())


def could_be_one_size(recording: Recording) -> bool:
    """Whether events that lie within the frames could come from the frames' own pixels.

    Those of a moving thing thin out towards their rim. Those of a smaller sensor fill its corner, and stop dead.
    """
    spare = np.subtract(recording.shape, recording.sensor or recording.shape)
    if spare.max() <= _RIM:
        return True
    events = sampled_events(recording)
    if len(events) < 1000 or max(events.x.min(), events.y.min()) > _RIM:
        return True
    profiles = [np.bincount(places) for places, room in zip((events.y, events.x), spare, strict=True) if room]
    return not all(profile[-2:].mean() > 0.2 * np.median(profile[profile > 0]) for profile in profiles)


def other_views(recording: Recording) -> list[Recording]:
    """The recording under each guess that would explain its sizes: a plain scale, or swapped rows and columns."""
    sensor, views = recording.sensor or recording.shape, []
    scales = np.divide(sensor, recording.shape)
    if np.ptp(scales) < 0.02 * scales.mean() and abs(scales.mean() - 1) > 0.03:
        views.append(resized(recording, sensor))
    spare = np.subtract(recording.shape, sensor[::-1])
    if 0 <= spare.min() <= spare.max() <= _RIM:
        swap = Mend(transposed=True)
        views.append(replace(swap.apply(recording), notes=(*recording.notes, *swap.notes())))
    return views
