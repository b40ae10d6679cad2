"""Section 6 of the event paper: from sharp video to blurry small frames, their events and the truth."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from relume.events.recording import Events, Exposure, Recording
from relume.events.simulation.sample import Sample
from relume.events.simulation.sensor import Camera, Seed, Sensor
from relume.media.flow import interpolate
from relume.media.pictures import check_size, grey, resize

SCALE = 4
UPSAMPLING = 8  # sub-frames for each frame, so that an exposure over two intervals averages 17
PAPER_FPS = 120.0


@dataclass(frozen=True)
class Filming:
    """How the camera takes its frames. The defaults are the paper's."""

    size: tuple[int, int] | None = None  # the sensor's height and width; by default a quarter of the video's
    colour: bool = False
    exposure_ms: float | None = None  # by default, the time of two of the video's frames
    every: int = 1  # of the video's frames, from one exposure to the next

    def __post_init__(self) -> None:
        if self.size:
            check_size(self.size)
        if self.exposure_ms is not None and not 0 < self.exposure_ms <= 1000:
            raise ValueError(f"an exposure must last above 0 and at most 1000 ms, not {self.exposure_ms}")
        if self.every not in range(1, 1001):
            raise ValueError(f"exposures must start from 1 to 1000 of the video's frames apart, not {self.every}")

    def steps(self, fps: float) -> int:
        """The exposure's length, in steps from one sub-frame to the next."""
        return 2 * UPSAMPLING if self.exposure_ms is None else max(round(self.exposure_ms / 1e3 * fps * UPSAMPLING), 1)


def reduce(picture: np.ndarray) -> np.ndarray:
    """A quarter of the size, bicubic with antialiasing."""
    return resize(picture, picture.shape[0] // SCALE, picture.shape[1] // SCALE)


def samples(
    frames: Iterable[np.ndarray],
    sensor: Sensor | None = None,
    fps: float = PAPER_FPS,
    seed: Seed = 0,
    filming: Filming | None = None,
) -> Iterator[Sample]:
    """The samples of a sharp video, lazily. By the paper's recipe, neighbouring exposures overlap by half."""
    filming = filming or Filming()
    steps, camera = filming.steps(fps), None
    needed = max(math.ceil(steps / UPSAMPLING), filming.every)  # intervals between frames, for one sample
    intervals: deque[tuple[np.ndarray | None, np.ndarray, Events]] = deque(maxlen=needed)
    shares = np.arange(1, UPSAMPLING + 1) / UPSAMPLING
    for index, ((large, small), (_, following)) in enumerate(pairwise(_both_sizes(frames, filming.size))):
        camera = camera or Camera(grey(small), sensor or Sensor(), seed=seed)
        sub_frames = np.concatenate([[small], interpolate(small, following, shares[:-1]), [following]])
        events = camera.watch(np.stack([grey(each) for each in sub_frames[1:]]), (index + shares) * 1e6 / fps)
        intervals.append((large, sub_frames, events))
        first = index + 1 - needed
        if first < 0 or first % filming.every:
            continue

        truth_large, (truth, *_), _ = intervals[0]
        frame = camera.expose(np.concatenate([[truth], *(each[1:] for _, each, _ in intervals)])[: steps + 1])
        begin, end, following_begin = (
            round((first + span) * 1e6 / fps) for span in (0, steps / UPSAMPLING, filming.every)
        )
        events = Events.join([each for _, _, each in intervals])
        exposure = Exposure.of(frame, events.between(begin, end), begin, end)
        yield Sample(exposure, truth, truth_large, events.between(end + 1, following_begin))


def as_recording(samples: Iterable[Sample]) -> Recording:
    """Samples in time order as one recording, with the events that they share taken once."""
    frames, times, parts, seen = [], [], [], -np.inf
    for sample in samples:
        events = sample.events
        parts.append(events[events.t > seen])
        frames.append(sample.frame)
        times.append([sample.exposure.begin, sample.exposure.end])
        seen = max([sample.exposure.end, *events.t[-1:]])
    return Recording(frames, np.array(times, np.int64), Events.join(parts))


def _both_sizes(
    frames: Iterable[np.ndarray], size: tuple[int, int] | None
) -> Iterator[tuple[np.ndarray | None, np.ndarray]]:
    """Each frame at four times the sensor's size, if it is that large, and at the sensor's."""
    shape = None
    for frame in frames:
        shape = shape or frame.shape
        if frame.shape != shape or min(shape[:2]) < SCALE:
            raise ValueError(f"frames must all be one size, at least {SCALE} a side, but one is {frame.shape}")
        frame = np.asarray(frame, np.float32)
        if size is None:
            large = frame[: shape[0] // SCALE * SCALE, : shape[1] // SCALE * SCALE]
            yield large, reduce(large)
            continue
        zoom = min(shape[0] / size[0], shape[1] / size[1])
        if zoom < 1:
            raise ValueError(
                f"the video is {shape[1]}×{shape[0]}, which is smaller than a sensor of {size[1]}×{size[0]}"
            )
        top, left = (round((whole - zoom * part) / 2) for whole, part in zip(shape, size, strict=False))
        middle = frame[top : shape[0] - top, left : shape[1] - left]
        if zoom < SCALE:
            yield None, resize(middle, *size)
        else:
            large = resize(middle, SCALE * size[0], SCALE * size[1])
            yield large, reduce(large)
