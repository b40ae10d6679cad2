"""`Live`: pictures from events, and frames if there are any, as they arrive."""

from collections import deque
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import count, islice

import numpy as np
from numpy.typing import ArrayLike

from relume.events import filters, own, recovery
from relume.events.method import Method
from relume.events.recording import Events, Exposure, Recording
from relume.events.timeline import Metronome, Segment, Timeline, check_rate
from relume.networks.methods import Settings
from relume.networks.storage import Device, Weights

Pictures = list[tuple[int, np.ndarray]]

_LATE = 10_000  # µs by which an event may be out of order
_MOST_PIXELS = 2**29  # in the pictures for one packet: 2 GB
_KEPT = 3  # exposures before the last one drawn, which a method may still look at
_RECENT = 100  # exposures that tell the frame rate


class Live:
    """Takes a camera's packets, and returns the pictures that are ready: the same as `stream` would draw.

    `size` is the sensor's height and width. Say `with_frames` if frames will come too; a picture then waits for the two
    frames after its own. The other options are those of `stream`. Times are whole µs on one clock. Nothing is estimated
    or mended as `read` does it, since that takes the whole recording.

    >>> live = Live((4, 6), fps=1000)
    >>> [time for time, picture in live.push(t=[100, 900, 2500], x=[0, 5, 2], y=[3, 1, 1], p=[1, 0, 1])]
    [100, 1100, 2100]
    >>> [time for time, picture in live.push(until=4100)], live.close()
    ([3100, 4100], [])
    """

    def __init__(
        self,
        size: tuple[int, int],
        fps: float,
        *,
        with_frames: bool = False,
        method: str | own.Function = "fast",
        scale: int = 1,
        weights: Weights = None,
        device: Device = None,
    ) -> None:
        if np.shape(size) != (2,) or not all(side in range(1, 2**16) for side in size):
            raise ValueError(f"size must be the sensor's height and width, not {size!r}")
        check_rate(fps)
        self._shape, self._step, self._scale = (int(size[0]), int(size[1])), 1e6 / fps, scale
        self._latest: int | None = None  # the time of the newest event, or of the newest promise
        self._whole: int | None = None  # no event is still to come at or before this time
        self._closed = False
        self._drawer: _Alone | _Framed
        if with_frames:
            chosen = recovery.choose(method, scale, weights, device)
            self._drawer = _Framed(chosen, Settings(device=device, scale=scale), self._step)
        else:
            blank, finish = recovery.choose_alone(method, Settings(weights, device, scale))
            self._drawer = _Alone(blank, finish, self._shape, self._step)

    def push(
        self, t: ArrayLike = (), x: ArrayLike = (), y: ArrayLike = (), p: ArrayLike = (), *, until: int | None = None
    ) -> Pictures:
        """Take a packet of events, of any length. A polarity above 0 is ON. A packet that is refused changes nothing.

        A picture is due once a later event has come; `fast` may hold it back for up to three more. If the camera may
        fall silent, say `until` what time it has sent everything.
        """
        self._check_open()
        events = self._in_order(Events(np.asarray(t), np.asarray(x), np.asarray(y), np.asarray(p) > 0))
        filters.check_within(events, self._shape)
        # More events may share the newest one's time.
        promises = [self._whole, None if until is None else int(until), int(events.t[-1]) - 1 if len(events) else None]
        whole = max((time for time in promises if time is not None), default=None)
        if whole is None:
            return []
        since = self._whole if self._whole is not None else int(events.t[0]) if len(events) else whole
        pictures = (whole - since) / self._step
        if pictures * self._shape[0] * self._shape[1] * self._scale**2 > _MOST_PIXELS:
            raise ValueError(f"this packet would give {pictures:,.0f} pictures: push shorter ones, or lower fps")
        self._whole = whole
        self._latest = max(int(events.t[-1]) if len(events) else whole, whole, self._latest or whole)
        return self._drawer.take(events, whole)

    def push_frame(self, frame: ArrayLike, begin: int, end: int) -> Pictures:
        """Take a frame, H×W or H×W×3 in 8 bits or in 0..1, and the times at which its shutter opened and closed."""
        self._check_open()
        if not isinstance(self._drawer, _Framed):
            raise ValueError("this Live draws events alone: make one with with_frames=True")
        given = np.asarray(frame)
        if given.shape not in (self._shape, (*self._shape, 3)):
            raise ValueError(f"the frame's shape is {given.shape}, but the sensor's is {self._shape}")
        picture = given.astype(np.float32) / np.float32(255 if given.dtype == np.uint8 else 1)
        self._drawer.see(Exposure.of(picture, Events.join([]), int(begin), int(end)))
        return [] if self._whole is None else self._drawer.take(Events.join([]), self._whole)

    def close(self) -> Pictures:
        """The pictures that were still waiting."""
        closed, self._closed = self._closed, True
        return [] if closed else self._drawer.close(self._latest)

    def _check_open(self) -> None:
        if self._closed:
            raise ValueError("this Live is closed")

    def _in_order(self, events: Events) -> Events:
        """Cameras send a few events slightly late. One whose time has been drawn already counts as of now."""
        events = Events.join([events])
        if self._whole is None or not len(events):
            return events
        if events.t[0] < self._whole - _LATE:
            raise ValueError(f"the events' clock ran back, from {self._whole + 1:,} µs to {events.t[0]:,}")
        return replace(events, t=np.maximum(events.t, self._whole + 1))


@dataclass
class _Alone:
    """Feeds a filter, which starts at the first event."""

    blank: filters.Blank
    finish: Callable[[np.ndarray], np.ndarray]
    shape: tuple[int, ...]
    step: float
    running: tuple[filters.Drawer, Metronome] | None = None
    asked: deque[int] = field(default_factory=deque)  # the times of the pictures that are not ready yet

    def take(self, events: Events, whole: int, every: bool = False) -> Pictures:
        if not self.running:
            if not len(events):
                return []
            first = int(events.t[0])
            self.running = self.blank(self.shape, first - 1), Metronome(first, np.inf, self.step)
        state, metronome = self.running
        for time in metronome.until(whole).tolist():
            due = int(np.searchsorted(events.t, time, "right"))
            state.advance(events[:due], time)
            state.ask()
            self.asked.append(time)
            events = events[due:]
        if len(events):
            state.advance(events, int(events.t[-1]))
        return [(self.asked.popleft(), self.finish(picture)) for picture in state.drawn(every)]

    def close(self, latest: int | None) -> Pictures:
        return [] if latest is None else self.take(Events.join([]), latest, every=True)


class _Packets(deque[Events]):
    """The recent packets, as a source of events."""

    def between(self, begin: int, end: int) -> Events:
        return Events.join(
            [packet.between(begin, end) for packet in self if packet.t[0] <= end and packet.t[-1] >= begin]
        )


class _Growing(Recording):
    """A recording that gains exposures, and forgets old frames and events."""

    frames: list[np.ndarray]
    source: _Packets

    def __init__(self) -> None:
        super().__init__([], np.empty((0, 2), np.int64), _Packets())
        vars(self).update(_times=np.empty((1, 2), np.int64), _pauses=np.zeros(1, bool))

    def add(self, exposure: Exposure) -> None:
        fields, index = vars(self), len(self)  # a recording is frozen for everyone else
        if index == len(fields["_times"]):
            fields.update({name: np.concatenate([fields[name]] * 2) for name in ("_times", "_pauses")})
        self.frames.append(exposure.camera_frame)
        fields["_times"][index] = exposure.begin, exposure.end
        fields["exposures"] = fields["_times"][: index + 1]
        recent = Recording((), self.exposures[-_RECENT:], self.source)
        fields["_pauses"][index] = index and recent.pauses[-1]
        fields.update(pauses=fields["_pauses"][1 : index + 1], period=recent.period)

    def forget(self, index: int) -> None:
        """Let go of everything before exposure `index`. The first frame stays, since it tells the shape."""
        while self.source and self.source[0].t[-1] < self.exposures[index, 0]:
            self.source.popleft()
        for old in range(index - 1, 0, -1):
            if self.frames[old] is self.frames[0]:
                break
            self.frames[old] = self.frames[0]


@dataclass(frozen=True)
class _Unfolding(Timeline):
    """A timeline whose segments are numbered as they become known."""

    known: dict[int, Segment] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """There is nothing to check yet."""

    def __iter__(self) -> Iterator[Segment]:
        for serial in count():
            if serial not in self.known:
                return
            yield self.known[serial]


class _Framed:
    """Runs `stream`'s own generator on a growing recording, and asks it for no picture that it cannot draw yet."""

    def __init__(self, method: Method, settings: Settings, step: float) -> None:
        self.method, self.settings, self.step = method, settings, step
        self.recording = _Growing()
        self.timeline = _Unfolding(self.recording, 1e6 / step)
        self.early: deque[Exposure] = deque()  # frames that have come before their events
        self.previous: Exposure | None = None
        self.metronome: Metronome | None = None
        self.video: Iterator[tuple[int, np.ndarray]] | None = None
        self.timed = self.known = self.drawn = 0  # counts: of exposures, of segments, and of segments

    def see(self, exposure: Exposure) -> None:
        if self.previous and (exposure.begin <= self.previous.begin or exposure.end < self.previous.end):
            raise ValueError(
                f"frames must come in order, but one at {exposure.begin:,} µs follows {self.previous.begin:,}"
            )
        if self.previous and exposure.camera_frame.shape != self.previous.camera_frame.shape:
            raise ValueError("the frames must be all grey or all in colour")
        self.previous = exposure
        self.early.append(exposure)

    def take(self, events: Events, whole: float, wait: int = 1) -> Pictures:
        """An exposure's times depend on the next exposure, and a segment's pictures on the next segment."""
        if len(events):
            self.recording.source.append(deepcopy(events))  # a camera's driver may reuse its arrays
        while self.early and self.early[0].end <= whole:
            self.recording.add(self.early.popleft())
        while self.timed < len(self.recording) - wait:
            self.metronome = self.metronome or Metronome(int(self.recording.exposures[0, 0]), np.inf, self.step)
            for segment in self.metronome.segments(self.recording, self.timed):
                self.timeline.known[self.known] = segment
                self.known += 1
            self.timed += 1
        pictures: Pictures = []
        while self.drawn < self.known - wait:
            segment = self.timeline.known[self.drawn]
            self.video = self.video or recovery.video(self.method, self.timeline, self.settings)
            pictures += islice(self.video, len(segment.before) + len(segment.within))
            self.timeline.known.pop(self.drawn - _KEPT, None)
            self.recording.forget(max(segment.number - _KEPT, 0))
            self.drawn += 1
        return pictures

    def close(self, latest: int | None) -> Pictures:
        return self.take(Events.join([]), np.inf, wait=0)
