"""A recording's arrays in a temporary file, so that memory stays flat however long the recording is."""

import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from relume.events.recording import Events


class Spool:
    """A list of groups of arrays that lives on disk, and is gone when the last reference to it is."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._groups: list[tuple[int, list[tuple[tuple[int, ...], np.dtype]]]] = []

    def __len__(self) -> int:
        return len(self._groups)

    def append(self, *arrays: np.ndarray) -> None:
        with self._lock:
            self._groups.append((self._file.seek(0, 2), [(array.shape, array.dtype) for array in arrays]))
            self._file.writelines(np.ascontiguousarray(array).data for array in arrays)

    def __getitem__(self, index: int) -> list[np.ndarray]:
        position, layouts = self._groups[index]
        arrays = [np.empty(*layout) for layout in layouts]
        with self._lock:
            self._file.seek(position)
            for array in arrays:
                self._file.readinto(array.data)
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
