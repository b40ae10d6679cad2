"""`fast` on a whole video: each exposure is drawn with the help of the one before and the one after."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from relume.events import gaps, lighting
from relume.events.fast_net import FastNet
from relume.events.spans import Link, Side, Span
from relume.events.timeline import Timeline
from relume.events.tweening import KEYS

_MOST_IN_FULL = 6  # pictures to an exposure; for so few, tweens would lose a little detail and save little time


def _kept[T](make: Callable[[Reel, int], T]) -> Callable[[Reel, int], T]:
    """Made once for each number, and kept until the reel has passed it."""

    def recall(reel: Reel, number: int) -> T:
        if (make, number) not in reel.kept:
            reel.kept[make, number] = make(reel, number)
        return reel.kept[make, number]

    return recall


class Reel:
    """Exposures are asked for in order, so little need be kept for each to be surveyed just once.

    A link or a seam lies across a gap, and has the number of the exposure after it.
    """

    def __init__(self, network: FastNet, timeline: Timeline, scale: int) -> None:
        self.network, self.timeline, self.recording, self.scale = network, timeline, timeline.recording, scale
        self.kept: dict[tuple[Callable, int], Any] = {}

    def within(self, number: int, at: np.ndarray) -> Iterator[np.ndarray]:
        self.kept = {name: thing for name, thing in self.kept.items() if name[1] >= number}
        span = self._among_neighbours(number)
        shown = self.timeline.frames or (span.exposure.end - span.exposure.begin) / self.timeline.step
        if self.scale > 1:  # enlarging reads the second stage's features, which a tween lacks
            lenders = self._large_middles(number)[:1] + self._large_middles(number + 1)[1:]
            return span.pictures(at, self.scale, lenders if len(lenders) == 2 else 2 * lenders)
        if shown <= _MOST_IN_FULL or not self.network.tween:
            return span.pictures(at, 1)
        start, middle, end = map(span.key, KEYS)
        before, after = self._seam(number), self._seam(number + 1)
        return span.tweened(at, (before[1] if before else start, middle, after[0] if after else end))

    @_kept
    def _span(self, number: int) -> Span:
        return Span(self.network, *lighting.cleaned(self.recording[number]))

    @_kept
    def _among_neighbours(self, number: int) -> Span:
        span = self._span(number)
        span.meet([self._side(number, number - 1), self._side(number, number + 1)])
        return span

    def _side(self, number: int, other: int) -> Side | None:
        if not (link := self._link(max(number, other))):
            return None
        (own, theirs), way = self.recording.exposures[[number, other]], int(other < number)
        delay = (theirs - own).mean() / max(own[1] - own[0], 1)
        return Side(link.pictures[1 - way], link.flows[way], link.trust[way], delay)

    @_kept
    def _link(self, later: int) -> Link | None:
        if not 0 < later < len(self.recording) or self.recording.pauses[later - 1]:
            return None
        middles = np.stack([self._span(number).middle for number in (later - 1, later)])
        return Link.of(middles, gaps.halvings(self.recording, later))

    @_kept
    def _large_middles(self, later: int) -> list[np.ndarray]:
        return [self._span(number).large_middle for number in (later - 1, later) if self._link(later)]

    @_kept
    def _seam(self, later: int) -> list[np.ndarray] | None:
        """The keys on both sides of a brief gap, each averaged with the other. That lowers their noise, and any pop."""
        from relume.media import flow  # OpenCV is slow to import

        if not self._link(later) or not gaps.is_seam(self.recording, later):
            return None
        first, second = self._among_neighbours(later - 1), self._among_neighbours(later)
        return None if first.lamp or second.lamp else flow.reconciled(first.key(1), second.key(0))
