"""Where stored events lie on the frames."""

from dataclasses import dataclass

import numpy as np

from relume.events.reading.units import microseconds
from relume.events.recording import Events

_NOWHERE = 2**16 - 1  # a coordinate outside every sensor


def coordinates(values: np.ndarray) -> np.ndarray:
    """x or y as uint16."""
    if values.dtype.kind == "f":
        values = np.nan_to_num(values.round(), nan=-1)
    if not np.can_cast(values.dtype, np.uint16) and (values.min() < 0 or values.max() > _NOWHERE):
        values = np.where((values >= 0) & (values < _NOWHERE), values, np.uint16(_NOWHERE))
    return values.astype(np.uint16, copy=False)


@dataclass(frozen=True)
class Placement:
    """Turns a stored chunk into `Events`: in µs, counted from `corner`, and cropped to `size` if there is one."""

    unit: str
    shift: int = 0  # µs
    corner: tuple[int, int] = (0, 0)  # top, left
    size: tuple[int, ...] | None = None

    def times(self, t: np.ndarray) -> np.ndarray:
        return microseconds(t, self.unit) + self.shift if self.shift else microseconds(t, self.unit)

    def __call__(self, t: np.ndarray, x: np.ndarray, y: np.ndarray, p: np.ndarray) -> Events:
        events = Events(self.times(t), x - self.corner[1], y - self.corner[0], p)  # below 0 wraps to far outside
        return events[(events.y < self.size[0]) & (events.x < self.size[1])] if self.size else events
