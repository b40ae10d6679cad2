"""The event paper's dataset on disk: `train/` and `test/`, a folder for each video, a `.npz` for each sample."""

import json
import os
import re
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from threading import Event

import numpy as np
from tqdm.auto import tqdm

from relume import video
from relume.events.simulation.sample import Sample
from relume.events.simulation.sensor import Seed, Sensor
from relume.events.simulation.synthesis import PAPER_FPS, Filming, samples
from relume.media.files import replacing
from relume.media.pictures import FRAME_SUFFIXES

_REDS_SHARP_FPS = 24.0  # only its `*_orig` folders hold all 120 frames a second
_TEST_EVERY = 9  # the paper tests on 30 of its 270 videos
_VIDEO_SUFFIXES = {*video.CODECS, ".m4v", ".mpg", ".mpeg"}


def build(
    source: Path, out: Path, sensor: Sensor, fps: float | None = None, seed: int = 0, filming: Filming | None = None
) -> None:
    """Simulate every video under `source`, several at a time. Run it again to finish an interrupted build."""
    videos, filming = find_videos(source), filming or Filming()
    settings = {
        "videos": {name: _size(path) for name, path in videos.items()},
        "sensor": asdict(sensor),
        "fps": fps,
        "seed": seed,
        "filming": asdict(filming),
    }
    rates = {name: fps or _folder_rate(path) for name, path in videos.items() if path.is_dir()}
    saved = out / "settings.json"
    if saved.exists() and any(out.glob("*/*/*.npz")):
        # Version 1 knew only the paper's filming, and took every folder to be at the paper's rate.
        version_1 = {"filming": asdict(Filming()), "rates": dict.fromkeys(rates, fps or PAPER_FPS)}
        earlier = version_1 | json.loads(saved.read_text())
        rates = earlier.pop("rates")
        if earlier != json.loads(json.dumps(settings)):
            raise FileExistsError(f"{out} was built from other videos or settings; choose another folder")
    elif not saved.exists() and out.exists() and (out.is_file() or any(out.iterdir())):
        raise FileExistsError(f"{out} already holds something else; choose another folder")
    with replacing(saved) as partial:
        partial.write_text(json.dumps(settings | {"rates": rates}, indent=2))

    stopping = Event()
    with tqdm(unit=" samples", disable=None) as bar, ThreadPoolExecutor(os.cpu_count()) as pool:

        def convert(name: str) -> None:
            if (done := out / name / "complete").exists():
                return
            # Each video has its own stream of random numbers, so the order of work does not matter.
            rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
            for index, sample in enumerate(simulate_video(videos[name], sensor, rates.get(name, fps), rng, filming)):
                if stopping.is_set():
                    return
                if not (path := done.with_name(f"{index:06d}.npz")).exists():
                    sample.save(path)
                bar.update()
            done.touch()

        try:
            list(pool.map(convert, videos))
        finally:
            stopping.set()


def simulate_video(
    path: Path, sensor: Sensor, fps: float | None, seed: Seed, filming: Filming | None = None
) -> Iterator[Sample]:
    """The samples of one video file or folder of frames, at the rate `fps` or else at its own."""
    if fps is not None and not 0 < fps <= 10**4:
        raise ValueError(f"fps must be above 0 and at most 10,000, not {fps}")
    colour = bool(filming and filming.colour)
    frames = video.read(path, colour) if fps else video.read_steady(path, colour)
    sample = None
    for sample in samples(frames, sensor, fps or video.frame_rate(path) or _folder_rate(path), seed, filming):
        yield sample
    if sample is None:
        raise ValueError(f"{path} has too few numbered frames for one exposure")


def find_videos(source: Path) -> dict[str, Path]:
    """Video files and folders of frames, by where each goes in the dataset.

    Those under a folder named `val…` or `test…`, as in REDS, are for testing, even if that folder is `source` itself.
    Where no name tells, every ninth is.
    """
    if not source.exists():
        raise FileNotFoundError(f"there is no file or folder at {source}")
    files = [
        file for file in source.rglob("*") if not any(part.startswith(".") for part in file.relative_to(source).parts)
    ]
    found = {file for file in files if file.suffix.lower() in _VIDEO_SUFFIXES} if source.is_dir() else {source}
    found |= {file.parent for file in files if file.suffix.lower() in FRAME_SUFFIXES}
    places = {path: path.relative_to(source).parts or (source.resolve().stem,) for path in sorted(found)}
    # REDS keeps blurred and reduced copies beside the sharp videos.
    places = {
        path: parts
        for path, parts in places.items()
        if not any("_blur" in part or "_bicubic" in part for part in parts[:-1])
    }
    if not places:
        raise ValueError(f"{source} holds no video and no folder of frames")
    # Where REDS has a video at both of its rates, the faster one serves.
    places = {
        path: parts
        for path, parts in places.items()
        if not (path.parent.name.endswith("_sharp") and _at_full_rate(path) in places)
    }
    tests = {path for path, parts in places.items() if any(part.startswith(("val", "test")) for part in parts[:-1])}
    if not tests and (split := re.fullmatch(r"(train|val|test)(_sharp|_orig.*)?", source.resolve().name)):
        tests = set() if split[1] == "train" else set(places)
    elif not tests:
        tests = set(list(places)[_TEST_EVERY - 1 :: _TEST_EVERY])
    return {f"{'test' if path in tests else 'train'}/{'-'.join(parts)}": path for path, parts in places.items()}


def _at_full_rate(folder: Path) -> Path:
    return folder.parent.with_name(folder.parent.name.replace("_sharp", "_orig")) / folder.name


def _folder_rate(folder: Path) -> float:
    reds_sharp = re.fullmatch(r"(train|val|test)_sharp", folder.resolve().parent.name)
    return _REDS_SHARP_FPS if reds_sharp else PAPER_FPS


def _size(path: Path) -> int:
    """Tells one video from another of the same name."""
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]) if file.is_file())
