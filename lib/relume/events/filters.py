"""Running a method that carries a state, such as `cf` or `mr`, through a recording."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

import numpy as np

from relume.recording import Events, Recording, grey


class Filter(Protocol):
    def advance(self, events: Events, time: int) -> None:
        """Take in the events up to `time`."""

    def see(self, frame: np.ndarray) -> None:
        """Take in a frame, stamped with the present time."""

    def picture(self) -> np.ndarray: ...


def follow(
    start: Callable[[np.ndarray, int, float], Filter], recording: Recording, times: Iterable[int], first: int = 0
) -> Iterator[np.ndarray]:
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
