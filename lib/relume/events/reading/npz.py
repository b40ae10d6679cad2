"""The project's own format: `t`, `x`, `y`, `p`, `frames` and `exposures` in one `.npz`."""

import math
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from relume.events.reading.conventions import check_limits
from relume.events.reading.intake import CHUNK, Intake
from relume.events.reading.options import Options
from relume.events.recording import Recording
from relume.media.numbering import numbered


def read(path: Path, options: Options) -> Recording:
    """One file, or a folder of numbered ones as `relume simulate` writes for each video."""
    intake = Intake(options, shortest=10)  # the format asks for microseconds, so only frame numbers are in doubt
    if path.is_file():
        _add(path, intake, section=False)
    else:
        if len(folders := sorted({file.parent for file in (*path.glob("*.npz"), *path.glob("*/*/*.npz"))})) > 1:
            raise ValueError(f"this dataset holds {len(folders)} videos; name one, such as {folders[0]}")
        for file in numbered(folders[0], {".npz"}).values():
            _add(file, intake, section=True)
    return intake.finish()


def _add(path: Path, intake: Intake, section: bool) -> None:
    with ZipFile(path) as archive:
        *columns, frames, times = (_Array(archive, key) for key in ("t", "x", "y", "p", "frames", "exposures"))
        if len(frames.shape) < 3 or times.shape != (frames.shape[0], 2):
            raise ValueError(
                f"frames must be N×H×W and exposures N×2, but their sizes are {frames.shape} and {times.shape}"
            )
        if len(set(sizes := [math.prod(column.shape) for column in columns])) > 1:
            raise ValueError(f"t, x, y and p must be equally long, but their sizes are {sizes}")
        check_limits(shape=frames.shape[1:], frames=frames.shape[0], events=sizes[0])
        for run in zip(*(column.runs(sizes[0] if section else CHUNK) for column in columns), strict=True):
            (intake.add_section if section else intake.add_events)(*run)
        for frame, (begin, end) in zip(frames.rows(), times.rows(), strict=True):
            intake.add_frame(frame, begin, end)


class _Array:
    """One array of the archive, read a piece at a time where `numpy.load` would read all of it."""

    def __init__(self, archive: ZipFile, key: str) -> None:
        if f"{key}.npy" not in archive.namelist():
            raise ValueError(f"the array {key!r} is missing: a recording holds t, x, y, p, frames and exposures")
        self.file = archive.open(f"{key}.npy")
        read_header = npy.read_array_header_1_0 if npy.read_magic(self.file) == (1, 0) else npy.read_array_header_2_0
        self.shape, self.transposed, self.dtype = read_header(self.file)
        if self.dtype.kind not in "biuf":
            raise ValueError(f"the array {key!r} must hold numbers, not {self.dtype}")
        if math.prod(self.shape) * self.dtype.itemsize > archive.getinfo(f"{key}.npy").file_size:
            raise ValueError(f"the array {key!r} claims the size {self.shape}, which is more than the file holds")

    def runs(self, length: int) -> Iterator[np.ndarray]:
        for start in range(0, size := math.prod(self.shape), length or 1):
            yield np.frombuffer(self.file.read(min(length, size - start) * self.dtype.itemsize), self.dtype)

    def rows(self) -> Iterator[np.ndarray]:
        for run in self.runs(math.prod(self.shape if self.transposed else self.shape[1:])):
            yield from run.reshape(self.shape, order="F") if self.transposed else [run.reshape(self.shape[1:])]
