"""Test cases for the event methods that anyone can regenerate, and recordings to look at."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np

from relume import video
from relume.evaluation import sources
from relume.evaluation.sources import Source
from relume.events.opening import read
from relume.events.recording import Exposure, Recording
from relume.events.simulation.sample import Sample
from relume.events.simulation.scenes import Photo, Scene, random_scene
from relume.events.simulation.sensor import Camera, Sensor, simulate
from relume.events.simulation.synthesis import samples
from relume.media import downloads

INSTANTS = np.linspace(0, 1, 5)


MOVING_PHOTOS = Source("moving photos, simulated events")
CLIPS = Source("test clips, simulated events", restricted=True)
STREET = Source("street: real events, five frames averaged")


@dataclass(frozen=True)
class Case:
    """An exposure, the truth at `INSTANTS`, and where to score it if not everywhere."""

    exposure: Exposure
    truth: np.ndarray
    mask: np.ndarray | None = None
    scene: Scene | None = None


@cache
def photos() -> list[Photo]:
    return [Photo.of(sources.photo(name)) for name in sources.BUNDLED_PHOTOS]


def scene(seed: int, shape: tuple[int, int] = (96, 128), exposures: float = 1) -> Scene:
    """A bundled photo that moves 4 to 12 pixels in each of some `exposures`, behind a piece of another."""
    rng = np.random.default_rng(seed)
    speeds = (exposures * rng.uniform(4, 12, 2)).tolist()
    back, front = (
        random_scene([photos()[(seed + step) % len(photos())]], shape, speeds, rng, wobble=0.05, sizes=(0.2, 0.3))
        for step in (0, 5)
    )
    return Scene([back.layers[0], front.layers[1]], shape)


def moving_photos(count: int = 16, threshold: float | None = None) -> list[Case]:
    """Seeded scenes under the paper's sensor, with one `threshold` or a range from 0.15 to 0.4."""
    cases = []
    for seed, each in enumerate(np.linspace(0.15, 0.4, count)):
        moving = scene(seed)
        exposure = simulate(moving.render(np.linspace(0, 1, 17)), Sensor(threshold or each), seed=seed)
        cases.append(Case(exposure, moving.render(INSTANTS), scene=moving))
    return cases


def simulated_exposure(shape: tuple[int, int], sensor: Sensor | None = None, seed: int = 1) -> Exposure:
    """One exposure of any size, for timing."""
    return simulate(scene(seed, shape).render(np.linspace(0, 1, 17)), sensor, seed=seed)


def photo_video(seed: int, length: int) -> list[Sample]:
    """`length` samples by the paper's recipe, from a video of moving photos."""
    moving = scene(seed, exposures=(length + 1) / 2)
    return list(samples(moving.render(np.linspace(0, 1, length + 2), 4), seed=seed))


def clip_videos(length: int) -> list[list[Sample]]:
    """`length` samples from each test clip, played at REDS's rate; none if the clips are not downloaded."""
    clips = sources.clips()
    return [list(samples(islice(video.read(clip), 30, 32 + length), seed=seed)) for seed, clip in enumerate(clips)]


def street(count: int = 8) -> tuple[list[Case], Source]:
    """Real events under the blur of five averaged frames, one after another, scored where cars move."""
    recording, source = real_recording("street.aedat4", length=4 * count + 8)
    cases = []
    for first in max(len(recording) // 2 + 1 - 4 * (count // 2), 0) + 4 * np.arange(count):
        truth = np.stack([recording.frames[index] for index in range(first, first + 5)])
        begin, end = (recording.exposures[[first, first + 4]].sum(1) // 2).tolist()
        exposure = Exposure(truth.mean(0).clip(0, 1), recording.events_between(begin, end), begin, end)
        cases.append(Case(exposure, truth, moving(truth)))
    return cases, source if source.stand_in else STREET


def moving(frames: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """Where sharp frames differ by far more than their noise."""
    return np.ptp(frames, axis=0) > 0.15


def real_recording(name: str, length: int = 4) -> tuple[Recording, Source]:
    """A downloaded recording or, without it, a simulated stand-in of `length` exposures that is blurry if it is."""
    short = name.removesuffix(".aedat4")
    if path := downloads.download(name):
        return read(path), Source(f"{short}: a real recording", restricted=short != "street")
    pace, shutter = (0.3, 0.02) if short == "street" else (1.2, 0.85)
    return simulated_recording(length, pace, shutter, seed=9), Source(f"simulated stand-in for {short}", stand_in=True)


def simulated_recording(
    length: int, pace: float = 1, shutter: float = 0.5, sensor: Sensor | None = None, seed: int = 0
) -> Recording:
    """A `scene` at `pace` times its usual speed and 25 frames a second, exposed for the share `shutter` of the time."""
    period, moving = 40_000, scene(seed, exposures=pace * (length + 1))
    instants = np.linspace(0, 1, 16 * (length + 1) + 1)
    sub_frames, span = moving.render(instants), period * (length + 1)
    camera = Camera(sub_frames[0], sensor or Sensor(0.25, noise_events=0.1, frame_noise=2 / 255), seed=seed)
    events = camera.watch(sub_frames[1:], instants[1:] * span)
    exposures = np.rint(period * (np.arange(1, length + 1)[:, None] + [-shutter / 2, shutter / 2])).astype(np.int64)
    return Recording(
        [camera.expose(moving.render(np.linspace(begin, end, 17) / span)) for begin, end in exposures],
        exposures,
        events,
    )
