"""A recording's arrays in a temporary file, so that memory stays flat however long the recording is."""

import errno
import math
import mmap
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from relume.events.recording import Events


@contextmanager
def needing_room() -> Iterator[None]:
    """Name the cause if the block fills the disk of temporary files."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        place = tempfile.gettempdir()
        raise OSError(error.errno, f"{place} has no room for the recording; point TMPDIR at a disk that has") from error


class Spool:
    """A list of groups of arrays that lives on disk, and is gone when the last reference to it is.

    Threads and forked workers may read it at once. Pickling it copies the arrays.
    """

    def __init__(self, groups: Iterable[Sequence[np.ndarray]] = ()) -> None:
        with needing_room():
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._groups: list[tuple[int, int, list[tuple[tuple[int, ...], np.dtype]]]] = []
        for arrays in groups:
            self.append(*arrays)

    def __len__(self) -> int:
        return len(self._groups)

    def __reduce__(self) -> tuple[Any, ...]:
        return Spool, ([self[index] for index in range(len(self))],)

    def append(self, *arrays: np.ndarray) -> None:
        start = self._file.tell()
        with needing_room():
            for array in arrays:
                rest = np.ascontiguousarray(array).ravel().view(np.uint8)
                while len(rest):
                    rest = rest[self._file.write(rest.data) :]
        self._groups.append((start, self._file.tell(), [(array.shape, array.dtype) for array in arrays]))

    def __getitem__(self, index: int) -> list[np.ndarray]:
        start, stop, layouts = self._groups[index]
        place, arrays = start % mmap.ALLOCATIONGRANULARITY, []
        # A map, unlike a read, does not use the file's position, which forked workers share.
        with mmap.mmap(
            self._file.fileno(), stop - start + place, access=mmap.ACCESS_READ, offset=start - place
        ) as view:
            for shape, kind in layouts:
                arrays.append(np.frombuffer(view, kind, math.prod(shape), place).reshape(shape).copy())
                place += arrays[-1].nbytes
        return arrays


@dataclass(frozen=True)
class SpooledFrames(Sequence[np.ndarray]):
    """Frames as they were stored, brought to float32 in 0..1 when they are looked up."""

    spool: Spool
    order: Sequence[int]
    white: float
    colour: bool

    def __len__(self) -> int:
        return len(self.order)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return replace(self, order=self.order[index])
        (stored,) = self.spool[self.order[index]]
        frame = (stored.astype(np.float32) / np.float32(self.white)).clip(0, 1)
        return np.dstack([frame] * 3) if self.colour and frame.ndim == 2 else frame


@dataclass(frozen=True)
class SpooledEvents:
    """Chunks of events as they were stored. `settle` turns one into `Events`, and `spans` says when each fired."""

    spool: Spool
    spans: np.ndarray
    settle: Callable[..., Events]
    count: int

    def __len__(self) -> int:
        return self.count

    def between(self, begin: int, end: int) -> Events:
        touched = np.flatnonzero((self.spans[:, 0] <= end) & (self.spans[:, 1] >= begin))
        return Events.join([self.settle(*self.spool[index]).between(begin, end) for index in touched.tolist()])
