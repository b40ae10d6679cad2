"""Optical flow, and frames between two frames by it alone."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from relume.media.pictures import grey, to_bytes

_LEAST_SIDE = 32  # that the flow finder needs
_LEAST_HALVED = 9, 24  # and both sides, at the finest scale that it searches
_RETURNS = 0.7  # pixels by which a flow and its reverse may miss, and still be half trusted
_ALIKE = 0.08  # of white: the most that noise is taken to set two pictures apart


def find(first: np.ndarray, second: np.ndarray, rough: bool = False, finest: int = 0) -> np.ndarray:
    """How far each pixel of `first` has moved in `second`, as H×W×2. A `rough` answer is many times quicker.

    The search stops at pictures that have been halved `finest` times, and is then less thorough too.
    """
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST if rough else cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    finder.setFinestScale(2 if rough else finest)
    if finest:
        finder.setPatchStride(4)
        finder.setGradientDescentIterations(12)
        finder.setVariationalRefinementIterations(2)
    return _found(finder, first, second)


def sketch(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """As `find`, at half the resolution and in small patches: quick, and still true to the outlines of small things."""
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(1)
    finder.setPatchSize(4)
    finder.setPatchStride(2)
    finder.setGradientDescentIterations(8)
    finder.setUseMeanNormalization(False)
    finder.setVariationalRefinementIterations(3)
    finder.setVariationalRefinementAlpha(8)
    return _found(finder, first, second)


def _found(finder: cv2.DISOpticalFlow, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    height, width = first.shape[:2]
    # Asked for a scale that a picture is too small for, OpenCV picks others by the width alone, and may crash.
    shorter, longer = (max(_LEAST_SIDE, side << finder.getFinestScale()) for side in _LEAST_HALVED)
    least = (shorter, longer) if height <= width else (longer, shorter)
    margin = [(0, max(wanted - side, 0)) for wanted, side in zip(least, (height, width), strict=True)]
    a, b = (np.pad(to_bytes(grey(frame)), margin, "edge") for frame in (first, second))
    return finder.calc(a, b, None)[:height, :width]  # type: ignore[call-overload]


def places(flow: np.ndarray) -> np.ndarray:
    """The column and row at which `flow` points from each pixel."""
    found = flow.copy()
    found[..., 0] += np.arange(flow.shape[1], dtype=np.float32)
    found[..., 1] += np.arange(flow.shape[0], dtype=np.float32)[:, None]
    return found


def both_ways(first: np.ndarray, second: np.ndarray, finest: int = 0) -> np.ndarray:
    """`find` forward and backward, as 2×H×W×2."""
    return np.stack([find(first, second, finest=finest), find(second, first, finest=finest)])


def briefly(first: np.ndarray, second: np.ndarray, finest: int) -> np.ndarray:
    """`both_ways` in half the time, for a motion so short that the way back is the way there, reversed."""
    forward = find(first, second, finest=finest)
    return np.stack([forward, -forward])


def consistency(flows: np.ndarray) -> np.ndarray:
    """For flows `both_ways`, as 2×H×W: 1 where the way back returns to the start, and 0 where it misses by far."""
    misses = (np.square(there + warp(back, there)) for there, back in (flows, flows[::-1]))
    return np.stack(
        [cv2.GaussianBlur(1 / (1 + (miss[..., 0] + miss[..., 1]) / _RETURNS**2), (0, 0), 2) for miss in misses]
    )


def warp(picture: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """What `picture`, of up to four channels, shows where `flow` points from each pixel."""
    return cv2.remap(picture, places(flow), None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def reconciled(first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
    """Two noisy grey pictures of nearly one moment, each averaged with the other, except where they differ by far."""
    pair = []
    for own, other, flow in zip((first, second), (second, first), briefly(first, second, 1), strict=True):
        difference = warp(other, flow) - own
        unlikeness = cv2.GaussianBlur(np.square(difference / _ALIKE), (0, 0), 2)
        pair.append(own + difference / (2 + 2 * unlikeness**2))
    return pair


def frames_between(
    first: np.ndarray, second: np.ndarray, at: Iterable[float], flows: np.ndarray
) -> Iterator[np.ndarray]:
    """Lazily, for each instant: both frames carried there along the `flows` both ways, and cross-faded."""
    forward, backward = flows
    for t in map(float, at):
        velocity = (1 - t) * forward - t * backward
        early, late = warp(first, -t * velocity), warp(second, (1 - t) * velocity)
        yield early + t * (late - early)


def interpolate(first: np.ndarray, second: np.ndarray, at: Iterable[float]) -> np.ndarray:
    """N×H×W frames at the instants `at`, from 0 to 1. The event paper uses a network, SepConv, for this."""
    return np.stack(list(frames_between(first, second, at, both_ways(first, second)))).clip(0, 1)
