"""Test cases for the event methods that anyone can regenerate, and recordings to look at."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

import numpy as np

from relume import video
from relume.evaluation import sources
from relume.evaluation.cases import INSTANTS, Case, CaseSet, Listed, real
from relume.evaluation.reds import film
from relume.evaluation.simulated import case_of
from relume.evaluation.sources import Source
from relume.events.opening import read
from relume.events.recording import Exposure, Recording
from relume.events.simulation.sample import WARM_UP, Sample
from relume.events.simulation.scenes import Photo, Scene, random_scene
from relume.events.simulation.sensor import PAPER_THRESHOLD, Camera, Sensor, simulate
from relume.events.simulation.synthesis import as_recording, samples
from relume.media import downloads

_SCORED = range(WARM_UP, WARM_UP + 3)


MOVING_PHOTOS = Source("moving photos, simulated events")
REDS = Source("REDS scenes (Nah et al., CC BY 4.0) moved along their optical flow, simulated events")
CLIPS = Source("SAM 2 clips (Meta, Apache 2.0), simulated events")
STREET = Source("street: real events, five frames averaged")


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


def lesson_scene() -> Scene:
    """The lessons' running picture: a man with a camera, who slides six pixels during the exposure."""
    return random_scene([photos()[1]], (116, 116), [6], seed=3, wobble=0)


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


class Videos(CaseSet):
    """Videos filmed by the paper's recipe when they are asked for. Only the samples after a warm-up are cases."""

    def __init__(self, source: Source, films: Mapping[str, Callable[[], list[Sample]]], scored: range) -> None:
        super().__init__(source, [(video, number) for video in films for number in scored])
        self._films, self._latest = films, ("", list[Sample]())

    def samples(self, video: str) -> list[Sample]:
        if self._latest[0] != video:
            self._latest = video, self._films[video]()
        return self._latest[1]

    def case(self, index: int) -> Case:
        video, number = self.places[index]
        return case_of(self.samples(video)[number])

    def recording(self, video: str) -> Recording:
        return as_recording(self.samples(video))


def photo_video(seed: int, length: int, threshold: float = PAPER_THRESHOLD) -> list[Sample]:
    """`length` samples by the paper's recipe, from a video of moving photos."""
    moving = scene(seed, exposures=(length + 1) / 2)
    return list(samples(moving.render(np.linspace(0, 1, length + 2), 4), Sensor(threshold), seed=seed))


def photo_videos(count: int = 8, scored: range = _SCORED, stand_in_for: str = "") -> Videos:
    films = {f"photos {seed}": partial(photo_video, seed, scored.stop) for seed in range(count)}
    stand_in = Source(f"moving photos, as a stand-in for {stand_in_for}", stand_in=True)
    return Videos(stand_in if stand_in_for else MOVING_PHOTOS, films, scored)


def clips(scored: range = _SCORED) -> Videos:
    """The test clips at a quarter of their size, played at REDS's rate."""
    films = {clip.stem: partial(_clip_video, clip, scored.stop, seed) for seed, clip in enumerate(sources.clips())}
    return Videos(CLIPS, films, scored) if films else photo_videos(3, scored, "the test clips")


def _clip_video(clip: Path, length: int, seed: int) -> list[Sample]:
    return list(samples(islice(video.read(clip), 30, 32 + length), Sensor(PAPER_THRESHOLD), seed=seed))


def reds(scale: int = 1, threshold: float = PAPER_THRESHOLD, every: int = 1, warm_up: int = WARM_UP) -> Videos:
    """The paper's 30 test scenes, or `every` so many of them, each with one case. `reds.film` says how they move."""
    folder = downloads.download("reds")
    if not folder:
        return photo_videos(max(8 // every, 2), range(warm_up, warm_up + 1), "REDS")
    files = sorted(folder.iterdir())
    films = {
        f"reds {number:02}": partial(film, files[2 * number : 2 * number + 2], scale, threshold, warm_up, number)
        for number in range(0, len(files) // 2, every)
    }
    return Videos(REDS, films, range(warm_up, warm_up + 1))


def street(count: int = 8) -> Listed:
    """Real events under the blur of five averaged frames, one after another, scored where cars move."""
    recording, source = real_recording("street.aedat4", length=4 * count + 8)
    cases = []
    for first in max(len(recording) // 2 + 1 - 4 * (count // 2), 0) + 4 * np.arange(count):
        truth = np.stack([recording.frames[index] for index in range(first, first + 5)])
        begin, end = (recording.exposures[[first, first + 4]].sum(1) // 2).tolist()
        exposure = Exposure(truth.mean(0).clip(0, 1), recording.events_between(begin, end), begin, end)
        cases.append(Case(replace(exposure, threshold=recording.threshold), truth, moving(truth)))
    return Listed(cases, source if source.stand_in else STREET, ["street"] * count)


def moving(frames: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """Where sharp frames differ by far more than their noise."""
    return np.ptp(frames, axis=0) > 0.15


def real_recording(name: str, length: int = 4) -> tuple[Recording, Source]:
    """A downloaded recording or, without it, a simulated stand-in of `length` exposures that is blurry if it is."""
    short = name.removesuffix(".aedat4")
    if path := downloads.download(name):
        return read(path), Source(f"{short}: a real recording", restricted=short == "cups")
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


NAMED: dict[str, Callable[[], CaseSet]] = {
    "photos": lambda: Listed(moving_photos(), MOVING_PHOTOS),
    "reds": lambda: real(reds()),
    "reds-x4": lambda: real(reds(4)),
    "clips": lambda: real(clips()),
    "street": lambda: real(street()),
}
