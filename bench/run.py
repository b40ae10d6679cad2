"""Times what a user waits for, each beside its peer in the same run: `make bench`. Downloads add the real-data rows."""

import ctypes
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import aedat
import eventcv
import h5py
import numpy as np
import polars
import relume
from relume import datasets, readers, testsets, video
from relume.events.simulator import Camera, Sensor
from relume.recovery import METHODS
from tabulate import tabulate

Row = tuple[str, float, str, float]  # a job and its seconds, then a peer and its seconds
VIDEO = np.linspace(0, 1, 21)


def seconds(job: Callable[[], object], repeats: int = 5) -> float:
    """The median, after one run that pays for setting up."""
    laps = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        job()
        laps.append(time.perf_counter() - started)
    return float(np.median(laps[1:]))


def methods() -> Iterator[Row]:
    exposure = testsets.real_recording("cups")[0][3]
    recover = partial(relume.recover, exposure)
    frame = seconds(recover, 15)
    peer = "fast", frame
    if checkpoint := datasets.download("esl-net-authors.pt"):
        peer = "the authors' network", seconds(partial(recover, 0, method="esl", weights=checkpoint), 3)
    for method in METHODS:
        yield f"{method}, one frame", seconds(partial(recover, method=method), 3), *peer
    each = seconds(partial(recover, VIDEO)) / len(VIDEO)
    yield "fast, a frame of 21", each, *peer
    yield "fast ×4, one frame", seconds(partial(recover, scale=4), 15), "×1", frame
    yield "fast ×4, a frame of 21", seconds(partial(recover, VIDEO, scale=4)) / len(VIDEO), "×1", each


def large() -> Iterator[Row]:
    small, big = (testsets.simulated_exposure(shape, Sensor(0.1)) for shape in ((180, 320), (720, 1280)))
    peer = f"16 × (320×180, {len(small.events) / 1e6:.1f} M events)", 16 * seconds(partial(relume.recover, small))
    yield f"fast, 1280×720, {len(big.events) / 1e6:.1f} M events", seconds(partial(relume.recover, big), 3), *peer


def simulator() -> Iterator[Row]:
    for shape in ((180, 320), (720, 1280)):
        frames = testsets.scene(1, shape, exposures=4).render(np.linspace(0, 1, 65))
        quiet = {"sigma_thres": 0.0, "leak_rate_hz": 0, "shot_noise_rate_hz": 0, "refractory_us": 0, "cutoff_hz": 0}

        def ours(frames: np.ndarray = frames) -> relume.Events:
            return Camera(frames[0], Sensor.ideal(0.2)).watch(frames[1:], 1000 * np.arange(1, len(frames)))

        theirs = partial(eventcv.simulate, frames, fps=1000, pos_thres=0.2, neg_thres=0.2, upsample="off", **quiet)
        mine, peer = (1e6 * seconds(job, 3) / len(job()) for job in (ours, theirs))
        yield f"simulator, {shape[1]}×{shape[0]}, a million events", mine, "eventcv", peer


def reading(folder: Path) -> Iterator[Row]:
    recording = testsets.simulated_recording(100)
    events, times = recording.events_between(0, 10**9), recording.exposures
    recording.save(folder / "a.npz")
    video.write(folder / "frames", enumerate(recording.frames))
    np.savetxt(folder / "frames/timestamps.txt", times, "%d")
    polars.DataFrame(vars(events) | {"t": events.t / 1e6}).write_csv(
        folder / "a.txt", include_header=False, separator=" "
    )
    with h5py.File(folder / "a.h5", "w") as file:
        for name, column in vars(events).items():
            file.create_dataset(f"events/{name}", data=column, compression="gzip")

    def with_frames(job: Callable[[], object]) -> Callable[[], object]:
        return lambda: (job(), list(video.read(folder / "frames")))

    peers = {
        folder / "a.npz": ("numpy", lambda: dict(np.load(folder / "a.npz"))),
        folder / "a.txt": (
            "polars",
            with_frames(lambda: polars.read_csv(folder / "a.txt", has_header=False, separator=" ")),
        ),
        folder / "a.h5": (
            "h5py",
            with_frames(lambda: [each[()] for each in h5py.File(folder / "a.h5")["events"].values()]),
        ),
    }
    for path in filter(None, map(datasets.download, ("street.aedat4", "cradle.aedat4"))):
        peers[path] = "aedat", lambda path=path: list(aedat.Decoder(path))
    for path, (library, job) in peers.items():
        options = readers.Options(frames_folder=folder / "frames" if path.suffix in (".txt", ".h5") else None)
        yield f"reading {path.name}", seconds(partial(readers.read, path, options)), library, seconds(job)
    whole, stored = partial(relume.read, folder / "a.npz"), partial(readers.read, folder / "a.npz", readers.Options())
    yield "reading a.npz and calibrating", seconds(whole), "reading alone", seconds(stored)


def command_line(folder: Path) -> Iterator[Row]:
    def python(*arguments: object) -> float:
        return seconds(
            partial(subprocess.run, [sys.executable, *map(str, arguments)], check=True, capture_output=True), 3
        )

    yield "relume --help", python("-m", "relume", "--help"), "starting Python", python("-c", "")
    if cups := datasets.download("cups"):
        recording = relume.read(cups)
        allowed = 2 * seconds(lambda: list(relume.stream(recording, frames=21)), 3) + python("-c", "import torch")
        whole = python("-m", "relume", "recover", cups, folder / "cups.mp4", "--frames", 21, "--overwrite")
        yield "relume recover cups --frames 21", whole, "twice its recovery, and importing PyTorch", allowed


if __name__ == "__main__":
    if sys.platform == "linux":
        # Keep freed memory. Page faults otherwise slow the authors' network by half, which would flatter ours.
        for option in (-1, -3):
            ctypes.CDLL("libc.so.6").mallopt(option, 2**31 - 1)
    with tempfile.TemporaryDirectory() as scratch:
        parts = {"methods": methods(), "large": large(), "simulator": simulator()}
        parts |= {"reading": reading(Path(scratch)), "command": command_line(Path(scratch))}
        rows = [row for name in sys.argv[1:] or parts for row in parts[name]]
    table = [(job, 1000 * ours, peer, 1000 * theirs, theirs / ours) for job, ours, peer, theirs in rows]
    print(tabulate(table, ["job", "ms", "peer", "peer's ms", "times as fast"], "github", ("", ".1f", "", ".1f", ".2f")))
