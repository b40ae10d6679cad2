"""Section 6 of the event paper: from sharp video to blurry small frames, their events and the truth."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from relume.events.recording import Events, Exposure, Recording
from relume.events.simulation.sample import Sample
from relume.events.simulation.sensor import Camera, Seed, Sensor
from relume.media.flow import interpolate
from relume.media.pictures import resize

SCALE = 4
UPSAMPLING = 8  # sub-frames for each frame, so that an exposure over two intervals averages 17
PAPER_FPS = 120.0
WARM_UP = 15  # samples at the start of a video that the paper does not score, while CF and MR settle


def reduce(picture: np.ndarray) -> np.ndarray:
    """A quarter of the size, bicubic with antialiasing."""
    return resize(picture, picture.shape[0] // SCALE, picture.shape[1] // SCALE)


def samples(
    frames: Iterable[np.ndarray], sensor: Sensor | None = None, fps: float = PAPER_FPS, seed: Seed = 0
) -> Iterator[Sample]:
    """One sample for each sharp grey frame but the last two, lazily. Neighbouring exposures overlap by half."""
    camera: Camera | None = None
    intervals: deque[tuple[np.ndarray, np.ndarray, Events]] = deque(maxlen=2)
    for index, ((large, small), (_, following)) in enumerate(pairwise(_both_sizes(frames))):
        camera = camera or Camera(small, sensor or Sensor(), seed=seed)
        shares = np.arange(1, UPSAMPLING + 1) / UPSAMPLING
        sub_frames = np.concatenate([[small], interpolate(small, following, shares[:-1]), [following]])
        intervals.append((large, sub_frames, camera.watch(sub_frames[1:], (index + shares) * 1e6 / fps)))
        if len(intervals) == 2:
            (truth_large, early, early_events), (_, late, late_events) = intervals
            begin, frame = round((index - 1) * 1e6 / fps), camera.expose(np.concatenate([early, late[1:]]))
            events = Events.join([early_events, late_events]).between(begin, camera.time)
            yield Sample(Exposure(frame, events, begin, camera.time), early[0], truth_large)


def as_recording(exposures: Iterable[Exposure]) -> Recording:
    """Exposures in time order as one recording, with the events that they share taken once."""
    frames, times, parts = [], [[0, -np.inf]], []
    for exposure in exposures:
        parts.append(exposure.events[exposure.events.t > times[-1][1]])
        frames.append(exposure.frame)
        times.append([exposure.begin, exposure.end])
    return Recording(frames, np.array(times[1:], np.int64), Events.join(parts))


def _both_sizes(frames: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    size = None
    for frame in frames:
        if frame.shape != (size := size or frame.shape) or min(size) < SCALE:
            raise ValueError(f"frames must all be one size, at least {SCALE} a side, but one is {frame.shape}")
        large = np.asarray(frame[: size[0] // SCALE * SCALE, : size[1] // SCALE * SCALE], np.float32)
        yield large, reduce(large)
