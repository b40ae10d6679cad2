"""When the frames of a recovered video fall, and which exposure each comes from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from relume.events.recording import Recording

SPEED_UP = 10  # output frames for each of the camera's, unless a rate is given
MAX_FPS = 10**6  # times are whole microseconds
MAX_FRAMES = 10**6  # for one exposure and the gap before it


class Segment(NamedTuple):
    """The times, in µs, that fall in the gap before exposure `number`, and within it."""

    number: int
    before: np.ndarray
    within: np.ndarray


@dataclass(frozen=True)
class Timeline:
    """The options are those of `relume.stream`. A segment with times `before` it always follows its neighbour's.

    No frame falls in a pause.
    """

    recording: Recording
    fps: float | None = None
    frames: int | None = None
    start: float = 0
    stop: float | None = None

    def __post_init__(self) -> None:
        if self.fps is not None and self.frames is not None:
            raise ValueError("give either fps or frames, not both")
        if self.fps is not None and not 0 < self.fps <= MAX_FPS:
            raise ValueError(f"fps must be above 0 and at most {MAX_FPS:,}, not {self.fps}")
        if self.frames is not None and self.frames not in range(1, MAX_FRAMES + 1):
            raise ValueError(f"frames must be a whole number from 1 to {MAX_FRAMES:,}, not {self.frames}")
        if not 0 <= self.start <= (np.inf if self.stop is None else self.stop):
            raise ValueError(f"start must be 0 or more and not after stop, but they are {self.start} and {self.stop}")
        exposures = self.recording.exposures
        longest = np.diff(exposures[:, 1], prepend=exposures[0, 0])[np.append(True, ~self.recording.pauses)].max()
        if self.frames is None and longest > MAX_FRAMES * self.step:
            raise ValueError(f"at this rate one exposure or gap would take over {MAX_FRAMES:,} frames: lower fps")
        if self.start * 1e6 > np.ptp(exposures) or next(iter(self), None) is None:
            raise ValueError(f"no frame falls from start to stop: the recording lasts {np.ptp(exposures) / 1e6:.3f} s")

    @property
    def step(self) -> float:
        """Microseconds from one evenly spaced frame to the next."""
        return 1e6 / self.fps if self.fps else max(self.recording.period / SPEED_UP, 1)

    def count(self) -> int:
        return sum(len(segment.before) + len(segment.within) for segment in self)

    def moments(self) -> Iterator[tuple[int, int]]:
        """Each frame's exposure number and time."""
        for number, before, within in self:
            yield from ((number, time) for time in (*before.tolist(), *within.tolist()))

    def __iter__(self) -> Iterator[Segment]:
        origin = self.recording.exposures[0, 0]
        begins, ends = (self.recording.exposures - origin).T
        first, last = round(self.start * 1e6), round(min(ends[-1], np.inf if self.stop is None else self.stop * 1e6))
        step, latest, taken = self.step, None, 0
        for index in range(np.searchsorted(ends, first), len(begins)):
            begin, end = begins[index], ends[index]
            following = begins[index + 1] if index + 1 < len(begins) else end
            if self.frames:
                # Where exposures overlap, each covers the time until the next begins, so that time never runs back.
                times = np.linspace(begin, min(end, following), self.frames, endpoint=end <= following)
                times = np.rint(times if self.frames > 1 else [(begin + end) / 2])
                times = times[(times >= first) & (times <= last)]
            else:
                if index and self.recording.pauses[index - 1]:
                    taken = max(taken, int(np.ceil((begin - first) / step)))
                until = min(end, (end + following) // 2, last)
                reached = max(taken, int((until + 0.499 - first) // step) + 1)
                times, taken = np.rint(first + np.arange(taken, reached) * step), reached
            if len(times):
                before, within = np.split(origin + times.astype(np.int64), [np.searchsorted(times, begin)])
                if len(before) and latest != index - 1:
                    yield Segment(index - 1, before[:0], within[:0])
                yield Segment(index, before, within)
                latest = index
            if begin > last:
                return
