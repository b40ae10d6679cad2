"""From a file or plain arrays to a recording that is ready to recover."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from relume import readers
from relume.events.calibration import calibrate
from relume.readers.conventions import Options
from relume.readers.intake import Intake
from relume.recording import Recording


def read(path: str | Path, **options: Any) -> Recording:
    """The recording in a file or folder of any supported format.

    Hot pixels, the offset between the two clocks and a missing exposure length are estimated; `recording.notes` says
    what was found. The `options`, listed in `readers.conventions.Options`, are needed only when an error asks for one.
    """
    chosen = Options(**options)
    return calibrate(readers.read(Path(path).expanduser(), chosen), find_offset=chosen.offset_ms is None)


def from_arrays(
    t: ArrayLike,
    x: ArrayLike,
    y: ArrayLike,
    p: ArrayLike,
    frames: Sequence[ArrayLike],
    exposures: ArrayLike,
    **options: Any,
) -> Recording:
    """A recording from events, N frames and their times: N×2 for begin and end, or N time stamps.

    Units, polarity and range may be any that `read` accepts, and the options are the same.
    """
    intake, times = Intake(Options(**options)), np.asarray(exposures)
    if times.shape not in ((len(frames),), (len(frames), 2)):
        raise ValueError(f"{len(frames)} frames need as many times, or pairs of times, but their size is {times.shape}")
    intake.add_events(t, x, y, p)
    for frame, time in zip(frames, times, strict=True):
        intake.add_frame(frame, np.ravel(time)[0], np.ravel(time)[-1])
    return calibrate(intake.finish(), find_offset=intake.options.offset_ms is None)
