"""Frames between two frames, by optical flow alone."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from relume.recording import to_bytes

_LEAST_SIDE = 32  # that the flow finder needs


def moved_frames(first: np.ndarray, second: np.ndarray, at: Iterable[float]) -> Iterator[np.ndarray]:
    """Both frames carried to each instant at a steady speed, as 2×H×W."""
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    finder.setFinestScale(0)
    (height, width), margin = first.shape, [(0, max(_LEAST_SIDE - side, 0)) for side in first.shape]
    a, b = (np.pad(to_bytes(frame), margin, "edge") for frame in (first, second))
    forward, backward = (finder.calc(*pair, None)[:height, :width] for pair in ((a, b), (b, a)))  # type: ignore[call-overload]
    places = np.dstack([*np.indices(first.shape, np.float32)[::-1]])

    def moved(frame: np.ndarray, flow: np.ndarray) -> np.ndarray:
        return cv2.remap(frame, places + flow, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]

    for t in map(float, at):
        velocity = (1 - t) * forward - t * backward
        yield np.stack([moved(first, -t * velocity), moved(second, (1 - t) * velocity)])


def interpolate(first: np.ndarray, second: np.ndarray, at: Iterable[float]) -> np.ndarray:
    """N×H×W frames at the instants `at`, from 0 to 1. The event paper uses a network, SepConv, for this."""
    at = list(map(float, at))
    return np.stack([a + t * (b - a) for t, (a, b) in zip(at, moved_frames(first, second, at), strict=True)]).clip(0, 1)
