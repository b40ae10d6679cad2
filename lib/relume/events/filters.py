"""Running a method that carries a state, such as `cf` or `mr`, through a recording."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Protocol

import numpy as np

from relume.events.method import Method
from relume.events.recording import Events, Exposure, Recording
from relume.media.pictures import grey


class Filter(Protocol):
    def advance(self, events: Events, time: int) -> None:
        """Take in the events up to `time`."""

    def see(self, frame: np.ndarray) -> None:
        """Take in a frame, stamped with the present time."""

    def picture(self) -> np.ndarray: ...


Start = Callable[[np.ndarray, int, float], Filter]  # from the first frame, its time, and the µs from frame to frame


def as_method(start: Start) -> Method:
    """On a lone exposure, the filter starts from that exposure's frame."""

    def within(exposure: Exposure, at: np.ndarray) -> Iterator[np.ndarray]:
        alone = Recording([exposure.frame], np.array([[exposure.begin, exposure.end]]), exposure.events)
        times = exposure.begin + np.rint(at * (exposure.end - exposure.begin)).astype(np.int64)
        return run(start, alone, times.tolist())

    return Method(within, partial(run, start))


def run(start: Start, recording: Recording, times: Iterable[int], first: int = 0) -> Iterator[np.ndarray]:
    """The picture at each of the ascending `times`, from a filter that `start` makes at exposure number `first`."""
    stamps = recording.exposures.sum(1) // 2
    now, upcoming = int(recording.exposures[first, 0]) - 1, first + 1
    state = start(grey(recording.frames[first]), now, max(recording.period, 1))

    def advance(time: int) -> None:
        nonlocal now
        state.advance(recording.events_between(now + 1, time), time)
        now = time

    for time in times:
        while upcoming < len(stamps) and stamps[upcoming] <= time:
            advance(max(int(stamps[upcoming]), now))
            state.see(grey(recording.frames[upcoming]))
            upcoming += 1
        advance(time)
        yield state.picture()
