"""Video without flicker: each recovered frame is averaged with its neighbours, along the motion.

A few changed bits can flip a network's guess of which side of an edge is brighter. Those guesses err differently in
each frame, so their mean is steadier, and closer to the truth as well.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

import cv2
import numpy as np

from relume import flow

MEMORY = 0.93  # the weight that a frame loses on its way to the next one, where their edges agree
AHEAD = 24  # frames: the least look-ahead, and the most is twice this
_TOLERANCE = 0.5  # the share of edges that may fail to match before a neighbour counts for little
_DETAIL = 0.5  # the memory of fine detail, which each warp blurs a little


class _Frame:
    """A recovered picture, split into its shading and its detail, and the edges by which it is followed."""

    def __init__(self, bits: np.ndarray, picture: np.ndarray) -> None:
        self.edges = cv2.GaussianBlur(bits.astype(np.float32), (0, 0), 1)
        shading = cv2.GaussianBlur(picture, (0, 0), 2)
        ones = np.ones_like(picture)
        self.own = np.dstack([shading, picture - shading, ones, ones])  # two weighted sums, then their weights

    def link(self, other: "_Frame") -> tuple[np.ndarray, np.ndarray]:
        """Where each pixel is in a neighbouring frame, and how far to trust what is there."""
        motion = flow.find(self.edges, other.edges, rough=True)
        theirs = flow.warp(other.edges, motion)
        apart, total = np.abs(self.edges - theirs), self.edges + theirs
        # Flow can match much of any two pictures, so a cut shows only in the frame as a whole.
        same_scene = np.clip((0.3 - apart.sum() / (total.sum() + 1e-6)) / 0.08, 0, 1)
        mismatch = cv2.blur(apart, (9, 9)) / (cv2.blur(total, (9, 9)) + 0.2)
        trust = np.float32(same_scene) * np.exp(-((mismatch / _TOLERANCE) ** 2))
        return motion, np.dstack([MEMORY * trust, _DETAIL * trust] * 2)


def steady(frames: Iterable[tuple[np.ndarray, np.ndarray]]) -> Iterator[np.ndarray]:
    """One picture for each pair of bits and recovered picture, lazily."""
    forward = _sweep(_Frame(*pair) for pair in frames)
    waiting = list(islice(forward, AHEAD))
    links: dict[_Frame, tuple[np.ndarray, np.ndarray]] = {}
    while waiting:
        waiting += islice(forward, AHEAD)
        later = [sums for _, sums in _sweep((frame for frame, _ in reversed(waiting)), links)]
        for frame, earlier in waiting[:AHEAD]:
            links.pop(frame, None)
            sums = earlier + later.pop() - frame.own
            yield sums[..., 0] / sums[..., 2] + sums[..., 1] / sums[..., 3]
        del waiting[:AHEAD]


def _sweep(frames: Iterable[_Frame], links: dict | None = None) -> Iterator[tuple[_Frame, np.ndarray]]:
    """Each frame with the running sums of those before it. `links` keeps the flow for another sweep."""
    previous = None
    for frame in frames:
        if previous is None:
            sums = frame.own
        else:
            motion, weights = link = (links or {}).get(frame) or frame.link(previous)
            if links is not None:
                links[frame] = link
            sums = frame.own + weights * flow.warp(sums, motion)
        yield (previous := frame), sums
