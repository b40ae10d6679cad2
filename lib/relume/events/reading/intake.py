"""Where every reader hands in events and frames as it finds them, and gets back a checked `Recording`."""

import warnings
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from relume.events.reading import conventions
from relume.events.reading.conventions import check_limits, exact_times, microseconds
from relume.events.reading.options import Options
from relume.events.reading.spool import Spool, SpooledEvents, SpooledFrames
from relume.events.recording import Events, Recording
from relume.media.pictures import white_level

CHUNK = 2**17  # events stored together
_NOWHERE = 2**16 - 1  # a coordinate outside every sensor
_MOST_OVERLAP = 64  # chunks that cover one instant; more would make each look-up read most of the recording


class Intake:
    """Collects one recording. `unit` is the unit of its times, for a format that fixes it.

    Otherwise, frames less than `shortest` µs apart are too quick to be believed.
    """

    def __init__(self, options: Options, unit: str | None = None, shortest: int = 200) -> None:
        self.options, self.unit, self._shortest = options, unit or options.time_unit, shortest
        self.notes: list[str] = []
        self._sensor: tuple[int, int] | None = None
        self._cut = False

        self._events, self._count = Spool(), 0
        self._waiting: list[list[np.ndarray]] = []
        self._waiting_count = 0
        self._spans: list[np.ndarray] = []
        self._corners: list[list[int]] = []  # each chunk's least y and x, then its greatest
        self._darker: set[float] = set()
        self._sections_end = -np.inf

        self._frames = Spool()
        self._times: list[np.ndarray] = []
        self._layout: tuple[tuple[int, ...], np.dtype] | None = None
        self._brightest, self._widened, self._colour = 0.0, True, False

    def declare_sensor(self, height: int, width: int) -> None:
        """The event sensor's size, where a file states it."""
        if height and width:
            check_limits(shape=(height, width))
            self._sensor = height, width

    def cut_short(self) -> None:
        """The file ended early, so exposures that lack some of their events must go."""
        self._cut = True

    def add_events(self, t: ArrayLike, x: ArrayLike, y: ArrayLike, p: ArrayLike) -> None:
        columns = [np.ravel(column) for column in (t, x, y, p)]
        if len(set(sizes := [len(column) for column in columns])) > 1:
            raise ValueError(f"the events' t, x, y and p must be equally long, but their sizes are {sizes}")
        if any(column.dtype.kind not in "biuf" for column in columns):
            raise ValueError("the events' t, x, y and p must be numbers")
        for start in range(0, sizes[0], CHUNK):
            self._waiting.append([column[start : start + CHUNK] for column in columns])
            self._waiting_count += len(self._waiting[-1][0])
            if self._waiting_count >= CHUNK // 2:
                self._store_events()

    def add_section(self, *columns: np.ndarray) -> None:
        """One exposure's t, x, y and p, for formats that repeat the events where exposures overlap."""
        t, x, y, p = (np.ravel(column) for column in columns)
        if (repeated := t <= self._sections_end).any():
            t, x, y, p = (column[~repeated] for column in (t, x, y, p))
        self.add_events(t, x, y, p)
        self._sections_end = t.max() if len(t) else self._sections_end

    def add_frame(self, pixels: ArrayLike, begin: ArrayLike, end: ArrayLike) -> None:
        """A grey or RGB(A) frame. If the length of its exposure is unknown, `begin` and `end` are its time stamp."""
        pixels = np.asarray(pixels)
        if pixels.ndim < 2 or pixels.dtype.kind not in "iuf":
            raise ValueError(f"a frame must be H×W numbers, but one is {pixels.dtype} of shape {pixels.shape}")
        check_limits(shape=pixels.shape, frames=len(self._frames) + 1)
        if pixels.ndim == 3:
            coloured = pixels.shape[2] > 2 and (pixels[..., 1:3] != pixels[..., :1]).any()
            pixels = pixels[..., :3] if coloured else pixels[..., 0]
        layout = pixels.shape[:2], pixels.dtype.newbyteorder("=")
        self._layout = self._layout or layout
        if layout != self._layout:
            first, this = (f"{size[1]}×{size[0]} {kind}" for size, kind in (self._layout, layout))
            raise ValueError(f"the frames differ in size or depth: the first is {first}, a later one {this}")
        if pixels.dtype != np.uint8:
            if not -0.5 * max(brightest := float(pixels.max()), 1) < pixels.min() <= brightest < np.inf:
                raise ValueError(f"frame {len(self._frames)} holds values that are negative or not finite")
            self._brightest = max(self._brightest, brightest)
            self._widened = self._widened and layout[1] == np.uint16 and not (pixels % 257).any()
        self._colour |= pixels.ndim == 3
        self._frames.append(pixels)
        self._times.append(exact_times(np.concatenate([np.ravel(begin), np.ravel(end)])))

    def finish(self) -> Recording:
        self._store_events()
        if self._layout is None and self._cut:
            raise ValueError("the file is damaged or cut short before its first frame")
        if self._layout is None:
            raise ValueError("there are no frames, and recovery needs them: name some with frames_folder=")
        shape, kind = self._layout
        exposures, order, unit = self._exposures()
        source = self._event_source(shape, unit, exposures)
        offset = round((self.options.offset_ms or 0) * 1000)
        first, last = (source.spans.min() - offset, source.spans.max() - offset) if source.count else (0, 0)
        if self._cut:
            exposures = exposures[: np.searchsorted(exposures[:, 1], last, "right")]
            if not len(exposures):
                raise ValueError("the file is cut short before its first whole exposure")
            self.notes.append(
                f"The file is cut short: {len(exposures)} of the {len(order)} frames in it are whole, "
                f"and everything after {(exposures[-1, 1] - exposures[0, 0]) / 1e6:.3f} s is lost."
            )
            warnings.warn(self.notes[-1], stacklevel=2)
        if source.count and (last < exposures.min() or first > exposures.max()):
            raise ValueError(
                f"events ({first / 1e6:.6f} to {last / 1e6:.6f} s) and frames ({exposures.min() / 1e6:.6f} to "
                f"{exposures.max() / 1e6:.6f} s) do not overlap in time; "
                f"if their clocks differ, give offset_ms="
            )
        white = self.options.white or white_level(kind, self._brightest, self._widened)
        frames = SpooledFrames(self._frames, order[: len(exposures)], white, self._colour)
        return Recording(frames, exposures, source, offset, notes=tuple(self.notes))

    def _store_events(self) -> None:
        if not self._waiting:
            return
        t, x, y, p = (
            np.concatenate(parts) if len(parts) > 1 else parts[0] for parts in zip(*self._waiting, strict=True)
        )
        self._waiting, self._waiting_count = [], 0
        self._count += len(t)
        check_limits(events=self._count)
        t, x, y, p = exact_times(t), _coordinates(x), _coordinates(y), conventions.brighter(p, self._darker)
        if (t[1:] < t[:-1]).any():
            order = np.argsort(t, kind="stable")
            t, x, y, p = t[order], x[order], y[order], p[order]
        self._events.append(t, x, y, p)
        self._spans.append(t[[0, -1]])
        self._corners.append([y.min(), x.min(), y.max(), x.max()])

    def _exposures(self) -> tuple[np.ndarray, list[int], str]:
        """Begin and end in µs and in time order, which stored frame each belongs to, and the unit that they were in."""
        times = np.stack(self._times)
        times = times[order := np.argsort(times[:, 0], kind="stable")]
        if (times[:, 1] < times[:, 0]).any():
            raise ValueError("an exposure ends before it begins")
        if (np.diff(times[:, 0]) == 0).any():
            raise ValueError("two frames have the same time: the times are missing, or have lost their precision")
        unit = self.unit or conventions.frame_unit(times, self._shortest)
        exposures = microseconds(times, unit)
        if self.options.exposure_ms:
            length = round(self.options.exposure_ms * 1000)
            exposures = (exposures.sum(1, keepdims=True) - length) // 2 + [0, length]
        return exposures, order.tolist(), unit

    def _event_source(self, shape: tuple[int, ...], unit: str, exposures: np.ndarray) -> SpooledEvents:
        if not self._count:
            self.notes.append("The file holds no events, so its frames can be denoised but not sharpened.")
            return SpooledEvents(self._events, np.empty((0, 2), np.int64), Events, 0)
        spans = np.stack(self._spans)
        if not self.unit:
            expected = "s" if spans.dtype.kind == "f" and np.ptp(spans) < 1e4 else unit
            whole = np.array([spans.min(), spans.max()])
            unit = conventions.event_unit(whole, np.array([exposures.min(), exposures.max()]), expected)
        spans = np.stack([microseconds(span, unit) for span in self._spans])
        if np.diff(spans).sum() > _MOST_OVERLAP * np.ptp(spans):
            raise ValueError("the events are far out of time order: sort them by time")

        corners = np.array(self._corners, np.int64)
        least, reach = corners[:, :2].min(0), tuple((corners[:, 2:].max(0) + 1).tolist())
        origin = int(least.min() == 1 and reach == (shape[0] + 1, shape[1] + 1))
        if origin:
            self.notes.append("Pixels were counted from 1, and are now counted from 0.")
        straying = np.flatnonzero((corners[:, 2:] - origin >= shape).any(1)).tolist()
        settle = partial(_settle, unit, origin, shape if len(straying) else None)
        outside = sum(len((chunk := self._events[index])[0]) - len(settle(*chunk)) for index in straying)
        smaller = not self._sensor and not least.any() and conventions.looks_like_another_sensor(reach, shape)
        if (self._sensor or shape) != shape or smaller or outside > min(self._count / 2, 20 + self._count / 50):
            height, width = self._sensor or reach
            raise ValueError(
                f"events and frames differ in size: the events span {width}×{height} and the frames are "
                f"{shape[1]}×{shape[0]}; if x and y are swapped in a text file, say so with columns="
            )
        if outside:
            self.notes.append(f"{outside:,} events outside the sensor were dropped.")
        return SpooledEvents(self._events, spans, settle, self._count - outside)


def _coordinates(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "f":
        values = np.nan_to_num(values.round(), nan=-1)
    if not np.can_cast(values.dtype, np.uint16) and (values.min() < 0 or values.max() > _NOWHERE):
        values = np.where((values >= 0) & (values < _NOWHERE), values, np.uint16(_NOWHERE))
    return values.astype(np.uint16, copy=False)


def _settle(
    unit: str, origin: int, crop: tuple[int, ...] | None, t: np.ndarray, x: np.ndarray, y: np.ndarray, p: np.ndarray
) -> Events:
    events = Events(microseconds(t, unit), x - origin, y - origin, p)
    return events[(events.y < crop[0]) & (events.x < crop[1])] if crop else events
