"""Running a method that carries a state, such as `cf` or `mr`, through a recording."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Protocol

import numpy as np

from relume.events.method import Method
from relume.events.recording import Events, Exposure, Recording
from relume.media.pictures import grey

_PIECE = 30_000  # µs of events that are read at once, so that memory does not depend on the output's rate


class EventFilter(Protocol):
    def advance(self, events: Events, time: int) -> None:
        """Take in the events up to `time`."""

    def picture(self) -> np.ndarray: ...


class Filter(EventFilter, Protocol):
    def see(self, frame: np.ndarray) -> None:
        """Take in a frame, stamped with the present time."""


class Drawer(Protocol):
    """Draws events alone. It may hold a picture back until a few more have been asked for."""

    def advance(self, events: Events, time: int) -> None: ...

    def ask(self) -> None:
        """Ask for the picture of the present time."""

    def drawn(self, every: bool = False) -> list[np.ndarray]:
        """Hand over the pictures that are ready, in order, or `every` one that was asked for."""


class AtOnce:
    """A `Drawer` from a filter that holds nothing back."""

    def __init__(self, blank: Callable[[tuple[int, ...], int], EventFilter], shape: tuple[int, ...], time: int) -> None:
        self._state, self._drawn = blank(shape, time), list[np.ndarray]()
        self.advance = self._state.advance

    def ask(self) -> None:
        self._drawn.append(self._state.picture())

    def drawn(self, every: bool = False) -> list[np.ndarray]:
        drawn, self._drawn = self._drawn, []
        return drawn


Start = Callable[[np.ndarray, int, float], Filter]  # from the first frame, its time, and the µs from frame to frame
Blank = Callable[[tuple[int, ...], int], Drawer]  # with no frame: from the sensor's shape, and a time


def as_method(start: Start) -> Method:
    """On a lone exposure, the filter starts from that exposure's frame."""

    def within(exposure: Exposure, at: np.ndarray) -> Iterator[np.ndarray]:
        alone = Recording([exposure.frame], np.array([[exposure.begin, exposure.end]]), exposure.events)
        times = exposure.begin + np.rint(at * (exposure.end - exposure.begin)).astype(np.int64)
        return run(start, alone, times.tolist())

    return Method(within, partial(run, start))


def run(start: Start, recording: Recording, times: Iterable[int], first: int = 0) -> Iterator[np.ndarray]:
    """The picture at each of the ascending `times`, from a filter that `start` makes at exposure number `first`."""
    now, upcoming = int(recording.exposures[first, 0]) - 1, first + 1
    state = start(grey(recording.frames[first]), now, max(recording.period, 1))

    def advance(time: int) -> None:
        nonlocal now
        state.advance(recording.events_between(now + 1, time), time)
        now = time

    for time in times:
        while upcoming < len(recording) and (stamp := int(recording.exposures[upcoming].sum()) // 2) <= time:
            advance(max(stamp, now))
            state.see(grey(recording.frames[upcoming]))
            upcoming += 1
        advance(time)
        yield state.picture()


def run_alone(blank: Blank, recording: Recording, times: Iterable[int], begin: int) -> Iterator[np.ndarray]:
    """The picture at each of the ascending `times`, from nothing but the events since `begin`."""
    now = read = begin - 1
    state, piece = blank(recording.shape, now), Events.join([])

    def advance(time: int) -> None:
        nonlocal now, read, piece
        while now < time:
            if now == read:  # a read is dear however short it is, so one serves several pictures
                read += _PIECE
                piece = recording.events_between(now + 1, read)
                check_within(piece, recording.shape)
            until = min(time, read)
            state.advance(piece.between(now + 1, until), until)
            now = until

    for time in times:
        advance(time)
        state.ask()
        yield from state.drawn()
    advance(recording.span[1])
    yield from state.drawn(every=True)


def check_within(events: Events, shape: tuple[int, ...]) -> None:
    if len(events) and (events.x.max() >= shape[1] or events.y.max() >= shape[0]):
        reach = f"{int(events.x.max()) + 1}×{int(events.y.max()) + 1}"
        raise ValueError(f"sizes differ: the events span {reach}, the sensor {shape[1]}×{shape[0]}")
