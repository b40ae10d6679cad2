"""What an event camera delivers, as plain data. Every time is in whole microseconds on the frames' clock."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol, overload

import numpy as np
from numpy.typing import ArrayLike

from relume.media.files import replacing
from relume.media.pictures import grey, to_bytes

_PAUSE_FRAMES, _PAUSE_TIME = 20, 10**6  # a gap longer than both, in frames and in µs, is a pause
_EVENT_TYPES = {"t": np.int64, "x": np.uint16, "y": np.uint16, "p": np.uint8}


@dataclass(frozen=True, eq=False)
class Events:
    """Events in time order: pixel (`x`, `y`), from the top left, grew brighter (`p` = 1) or darker (0) at `t`.

    >>> Events(t=[10, 20, 35], x=[0, 1, 1], y=[2, 2, 0], p=[1, 0, 1]).between(15, 35).t
    array([20, 35])
    """

    t: np.ndarray
    x: np.ndarray
    y: np.ndarray
    p: np.ndarray

    def __post_init__(self) -> None:
        for name, kind in _EVENT_TYPES.items():
            given = np.asarray(getattr(self, name))
            column = np.ascontiguousarray(given, kind)
            if given.dtype != kind and (column != given).any():
                raise ValueError(f"the events' {name} does not fit {kind.__name__}; relume.from_arrays converts it")
            object.__setattr__(self, name, column)
        if {column.shape for column in vars(self).values()} != {(len(self.t),)}:
            shapes = ", ".join(f"{name} {column.shape}" for name, column in vars(self).items())
            raise ValueError(f"the events' columns must be flat and equally long, but their sizes are {shapes}")

    def __len__(self) -> int:
        return len(self.t)

    def __getitem__(self, which: slice | np.ndarray) -> Events:
        return Events(self.t[which], self.x[which], self.y[which], self.p[which])

    def between(self, begin: int, end: int) -> Events:
        """The events from `begin` to `end`, both included."""
        return self[np.searchsorted(self.t, begin) : np.searchsorted(self.t, end, "right")]

    @classmethod
    def join(cls, parts: Sequence[Events]) -> Events:
        """All of `parts` as one, in time order."""
        columns = (
            np.concatenate([np.empty(0, kind), *(getattr(part, name) for part in parts)])
            for name, kind in _EVENT_TYPES.items()
        )
        joined = cls(*columns)
        return joined if _ascending(joined.t) else joined[np.argsort(joined.t, kind="stable")]


@dataclass(frozen=True, eq=False)
class Exposure:
    """One grey frame (float32 H×W in 0..1) and the events that fired while its shutter was open.

    >>> Exposure(np.zeros((3, 2)), Events(t=[125], x=[0], y=[2], p=[1]), begin=100, end=200).phases
    array([0.25])
    """

    frame: np.ndarray
    events: Events = field(repr=False)
    begin: int
    end: int
    colour: np.ndarray | None = None  # the same frame as H×W×3, from a colour camera
    threshold: float | None = None  # the camera's, where the rest of its recording shows it
    brightening: float = 0  # of the whole scene, in log intensity, where another frame shows it

    def __post_init__(self) -> None:
        frame, events = np.ascontiguousarray(self.frame, np.float32), self.events
        object.__setattr__(self, "frame", frame)
        if frame.ndim != 2 or not frame.size:
            raise ValueError(f"the frame must be H×W, but its shape is {frame.shape}")
        if not 0 <= frame.min() <= frame.max() <= 1:
            raise ValueError(f"the frame must be in 0..1, but it spans {frame.min()} to {frame.max()}")
        if self.colour is not None and self.colour.shape != (*frame.shape, 3):
            raise ValueError(f"the colour frame's size {self.colour.shape} differs from the grey one's {frame.shape}")
        if self.end < self.begin:
            raise ValueError(f"the exposure ends at {self.end}, before it begins at {self.begin}")
        if len(events):
            (height, width), reach = frame.shape, (int(events.x.max()) + 1, int(events.y.max()) + 1)
            if reach[0] > width or reach[1] > height:
                raise ValueError(f"sizes differ: the events span {reach[0]}×{reach[1]}, the frame {width}×{height}")
            if events.p.max() > 1:
                raise ValueError("polarity must be 0 or 1; relume.from_arrays converts it")
            if events.t[0] < self.begin or events.t[-1] > self.end or not _ascending(events.t):
                raise ValueError("the events must be in time order, and within the exposure")

    @property
    def phases(self) -> np.ndarray:
        """When each event fired, from 0 to 1 across the exposure."""
        return self.instants(self.events.t)

    @classmethod
    def of(
        cls, frame: np.ndarray, events: Events, begin: int, end: int, threshold: float | None = None, change: float = 0
    ) -> Exposure:
        """From a frame as the camera gave it, in colour or grey."""
        return cls(grey(frame), events, begin, end, frame if frame.ndim == 3 else None, threshold, change)

    @property
    def camera_frame(self) -> np.ndarray:
        """As the camera gave it, in colour or grey."""
        return self.frame if self.colour is None else self.colour

    def cropped(self, top: int, left: int, height: int, width: int) -> Exposure:
        """The frame and the events of one rectangle."""
        events, window = self.events, (slice(top, top + height), slice(left, left + width))
        x, y = events.x - np.uint16(left), events.y - np.uint16(top)  # those before the corner wrap round
        inside = Events(events.t, x, y, events.p)[(x < width) & (y < height)]
        colour = None if self.colour is None else self.colour[window]
        return replace(self, frame=self.frame[window], events=inside, colour=colour)

    def instants(self, times: np.ndarray) -> np.ndarray:
        """Times in µs as instants from 0 to 1 across the exposure."""
        return (times - self.begin) / max(self.end - self.begin, 1)


class EventSource(Protocol):
    """Events that can be looked up by time, in memory or not."""

    def __len__(self) -> int: ...
    def between(self, begin: int, end: int) -> Events: ...


@dataclass(frozen=True, eq=False, repr=False)
class Recording(Sequence[Exposure]):
    """A sequence of exposures, each loaded when it is asked for. `relume.read` and `relume.from_arrays` make one.

    A recording of events alone has no exposures, but it has a `shape`, a `span` and `events_between`.

    >>> from relume.evaluation.event_sets import simulated_recording
    >>> recording = simulated_recording(3)
    >>> len(recording), recording.shape, recording.period, recording[1].begin
    (3, (96, 128), 40000.0, 70000)
    """

    frames: Sequence[np.ndarray]  # float32 in 0..1, all H×W or all H×W×3
    exposures: np.ndarray  # N×2, begin and end; both are the frame's time stamp while its length is unknown
    source: EventSource  # on the events' own clock, hot pixels included
    offset: int = 0  # how far the events' clock is ahead of the frames'
    hot_pixels: np.ndarray | None = None  # H×W, true where a pixel's events are left out
    notes: tuple[str, ...] = ()  # what was estimated, mended or lost on the way in
    white: float | None = None  # the value that stood for white in the file
    sensor: tuple[int, ...] | None = None  # the events' own height and width, unless they are known to be the frames'
    stamps_at_start: bool = False  # whether a frame without a length is stamped as it begins, not half way
    fit: float | None = None  # the share of the frames' change that the events explain, where that can be told
    threshold: float | None = None  # the change of log intensity for one event, by that fit
    event_span: tuple[int, int] = (0, 0)  # the first and the last event's time, where there are no frames

    @classmethod
    def of_events(cls, events: Events, size: tuple[int, ...]) -> Recording:
        """Events alone, taken as they are, on a sensor whose height and width are `size`."""
        first, last = events.t[[0, -1]].tolist() if len(events) else (0, 0)
        return cls((), np.empty((0, 2), np.int64), events, sensor=tuple(size), event_span=(first, last))

    def __len__(self) -> int:
        return len(self.exposures)

    @overload
    def __getitem__(self, index: int) -> Exposure: ...
    @overload
    def __getitem__(self, index: slice) -> list[Exposure]: ...
    def __getitem__(self, index: int | slice) -> Exposure | list[Exposure]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        if not self.has_frames:
            raise IndexError("this recording holds events alone, so it has no exposures; relume.stream draws it")
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no exposure {index} in a recording of {len(self)}")
        begin, end = self.exposures[index].tolist()
        frame, events = self.frames[index], self.events_between(begin, end)
        change = brightening(self.frames[index - 1], frame) if index % len(self) else 0
        return Exposure.of(frame, events, begin, end, self.threshold, change)

    def __repr__(self) -> str:
        height, width = self.shape
        frames = f"{len(self)} exposures of" if self.has_frames else "no frames,"
        return f"<Recording: {frames} {width}×{height}, {len(self.source):,} events>"

    @property
    def has_frames(self) -> bool:
        return len(self) > 0

    @cached_property
    def span(self) -> tuple[int, int]:
        """When the first exposure begins and the last ends; without frames, when the first and last event fired."""
        return (int(self.exposures.min()), int(self.exposures.max())) if self.has_frames else self.event_span

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The sensor's height and width."""
        return self.frames[0].shape[:2] if self.has_frames else self.sensor or ()

    @cached_property
    def in_colour(self) -> bool:
        return self.has_frames and self.frames[0].ndim == 3

    @cached_property
    def period(self) -> float:
        """The usual time from one frame to the next; for a lone exposure, its length."""
        if not self.has_frames:
            raise ValueError("this recording holds events alone, so it has no frame rate")
        if len(self) == 1:
            return float(np.ptp(self.exposures))
        return float(np.median(np.diff(self.exposures[:, 0])[~self.pauses]))

    @cached_property
    def pauses(self) -> np.ndarray:
        """For each gap between two exposures, whether the camera had stopped taking frames."""
        steps = np.diff(self.exposures[:, 0])
        usual = np.quantile(steps, 0.5, method="lower") if len(steps) else 0
        return steps > max(_PAUSE_FRAMES * usual, _PAUSE_TIME)

    def events_between(self, begin: int, end: int) -> Events:
        """The events from `begin` to `end`, both included, whether the shutter was open or not."""
        events = self.source.between(begin + self.offset, end + self.offset)
        if self.hot_pixels is not None:
            events = events[~self.hot_pixels[events.y, events.x]]
        return replace(events, t=events.t - self.offset) if self.offset else events

    def save(self, path: str | Path) -> None:
        """Write the project's own `.npz` format, with the clock and the hot pixels mended. It must fit in memory."""
        events = self.events_between(*self.span)
        frames = np.stack(list(self.frames)) if self.has_frames else np.empty((0, *self.shape), np.float32)
        in_8_bits = to_bytes(frames)
        if np.array_equal(in_8_bits / np.float32(255), frames):
            frames = in_8_bits
        write_npz(Path(path), frames, self.exposures, events)


def brightening(earlier: np.ndarray, later: np.ndarray) -> float:
    """The change of log brightness from one picture to another."""
    return float(np.log((later.mean() + 0.01) / (earlier.mean() + 0.01)))


def write_npz(path: Path, frames: np.ndarray, exposures: ArrayLike, events: Events, **more: np.ndarray) -> None:
    """The project's own format: N frames, their N×2 times, the events, and any `more` arrays by name."""
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, frames=frames, exposures=exposures, **vars(events), **more)


def _ascending(values: np.ndarray) -> bool:
    return bool((values[1:] >= values[:-1]).all())
