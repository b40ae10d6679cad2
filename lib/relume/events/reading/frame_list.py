"""Frames kept as picture files, with their times in a text file beside them."""

from pathlib import Path, PureWindowsPath

import imageio.v3 as iio
import numpy as np

from relume.events.reading.conventions import check_limits
from relume.events.reading.intake import Intake
from relume.events.reading.tables import number, rows
from relume.media.numbering import numbered
from relume.media.pictures import FRAME_SUFFIXES

_TIME_LISTS = ("images.txt", "exposure_timestamps.txt", "timestamps.txt")


def read_pixels(path: Path) -> np.ndarray:
    with iio.imopen(path, "r", plugin="pillow") as file:
        check_limits(shape=file.properties(index=0).shape)
        return file.read(index=0)


def add_frames_from(folder: Path, intake: Intake) -> None:
    """Each row of the list of times holds a time stamp, or a begin and an end, and may name its picture."""
    if not folder.is_dir():
        raise NotADirectoryError(f"there is no folder of frames at {folder}")
    lists = (place / name for place in (folder, *folder.resolve().parents[:2]) for name in _TIME_LISTS)
    if not (listing := next(filter(Path.is_file, lists), None)):
        raise ValueError(f"the frames in {folder} have no times: list them in {' or '.join(_TIME_LISTS)}")
    entries = [fields for fields in rows(listing) if any(number(field) is not None for field in fields)]
    names = [" ".join(field for field in fields if number(field) is None) for fields in entries]
    if all(names):
        paths = [listing.parent / PureWindowsPath(name).as_posix() for name in names]
    else:
        paths = list(numbered(folder, FRAME_SUFFIXES).values())
    if len(paths) != len(entries):
        raise ValueError(f"{listing.name} has {len(entries)} times, but {folder} has {len(paths)} pictures")
    for path, fields in zip(paths, entries, strict=True):
        times = [time for time in map(number, fields) if time is not None]
        if len(times) > 2:
            raise ValueError(f"{listing.name} must give one or two times a frame, but has the row {' '.join(fields)!r}")
        intake.add_frame(read_pixels(path), times[0], times[-1])
