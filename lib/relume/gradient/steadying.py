"""Video without flicker: each recovered frame is averaged with its neighbours, along the motion.

A few changed bits can flip a network's guess of which side of an edge is brighter. Those guesses err differently in
each frame, so their mean is far steadier, and no further from the truth.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice

import cv2
import numpy as np

from relume.media import flow

MEMORY = 0.95  # the share of its weight that a frame keeps on the way to the next one, where their edges agree
_TOLERANCE = 0.6  # the share of nearby edges that may fail to match before a neighbour counts for little
_CUT = 0.35  # the same for a whole frame; two unrelated pictures are at about 0.5 or more
_AHEAD, _PIXELS_AHEAD = 24, 2**24  # frames to look ahead, unless they are large

Link = tuple[np.ndarray, np.ndarray]


class Frame:
    """A recovered picture, and the edges by which it is followed."""

    def __init__(self, bits: np.ndarray, picture: np.ndarray) -> None:
        self.edges = cv2.GaussianBlur(bits.astype(np.float32), (0, 0), 1)
        self.own = np.dstack([picture, np.ones_like(picture)])  # a weighted sum, and its weight

    def link(self, other: Frame) -> Link:
        """Where each pixel is in a neighbouring frame, and how far to trust what is there."""
        motion = flow.find(self.edges, other.edges, rough=True)
        theirs = flow.warp(other.edges, motion)
        apart, total = np.abs(self.edges - theirs), self.edges + theirs
        # Flow can match part of any two pictures, so a cut shows only in the frame as a whole.
        same_scene = np.clip(10 * (_CUT - apart.sum() / (total.sum() + 1e-6)), 0, 1)
        mismatch = cv2.blur(apart, (9, 9)) / (cv2.blur(total, (9, 9)) + 0.2)
        return motion, np.float32(MEMORY * same_scene) * np.exp(-((mismatch / _TOLERANCE) ** 2))


def steady(pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> Iterator[np.ndarray]:
    """One picture for each pair of bits and recovered picture, lazily. It needs at least one."""
    forward = _sweep((Frame(*pair) for pair in pairs), Frame.link)
    waiting = [next(forward)]
    ahead = min(max(_PIXELS_AHEAD // waiting[0][0].edges.size, 2), _AHEAD)
    link_once = lru_cache(3 * ahead)(Frame.link)  # the backward sweeps overlap
    while waiting:
        waiting += islice(forward, 2 * ahead - len(waiting))
        later = [sums for _, sums in _sweep((frame for frame, _ in reversed(waiting)), link_once)]
        for frame, earlier in waiting[:ahead]:
            sums = earlier + later.pop() - frame.own
            yield sums[..., 0] / sums[..., 1]
        del waiting[:ahead]


def _sweep(frames: Iterable[Frame], link: Callable[[Frame, Frame], Link]) -> Iterator[tuple[Frame, np.ndarray]]:
    """Each frame with the running sums of those before it."""
    previous, sums = None, np.empty(0)
    for frame in frames:
        if previous:
            motion, trust = link(frame, previous)
            sums = frame.own + trust[..., None] * flow.warp(sums, motion)
        else:
            sums = frame.own
        yield frame, sums
        previous = frame
