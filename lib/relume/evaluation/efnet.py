"""REBlur and GoPro with raw events, as EFNet (Sun et al. 2022) distributes them: an HDF5 file for each video.

A file holds `events/{ts,xs,ys,ps}`, BGR frames in `images/`, and the truth at mid-exposure in `sharp_images/`. As in
EFNet's own loaders, REBlur's frames carry their exposure; GoPro's exposures run from half way to the frame before until
half way to the next, so that its first and last frames are left out. Nothing is calibrated or mended.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from relume.evaluation import metrics
from relume.evaluation.cases import Case, CaseSet
from relume.evaluation.sources import Source
from relume.events.recording import Events, Recording
from relume.media.pictures import check_size, grey


class EFNet(CaseSet):
    scores = staticmethod(metrics.efnet_scores)

    def __init__(self, files: Sequence[Path]) -> None:
        self.files, self._videos = files, {file.stem: _Video(file) for file in files}
        places = [(name, number) for name, video in self._videos.items() for number in range(len(video.names))]
        super().__init__(Source("/".join(files[0].resolve().parts[-3:-1]), restricted=True), places)

    def name(self, index: int) -> str:
        video, number = self.places[index]
        return f"{video}/{self._videos[video].names[number]}"

    def case(self, index: int) -> Case:
        video, number = self.places[index]
        exposure, truth = self.recording(video)[number], self._videos[video].picture("sharp_images", number)
        if truth.shape[:2] != exposure.frame.shape:
            raise ValueError(f"{self.name(index)}: the sharp picture and the blurry one differ in size")
        return Case(exposure, truth[None], at=np.array([0.5]))

    def recording(self, video: str) -> Recording:
        found = self._videos[video]
        return Recording(_Frames(found), found.exposures, found)


class _Video:
    """One file. It is opened for each read, so that forked and spawned workers share nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened() as file:
            if "events" not in file and "voxels" in file:
                raise ValueError(
                    "it holds only voxels (SCER), from which events cannot be had; fetch the release called "
                    "'GoPro with raw events' or 'REBlur with raw events' from github.com/AHupuJR/EFNet"
                )
            if missing := [key for key in ("events/ts", "images", "sharp_images") if key not in file]:
                raise ValueError(f"a test set in EFNet's layout needs {', '.join(missing)}")
            self.names, self.count = sorted(file["images"]), len(file["events/ts"])
            marks = [file["images"][name].attrs for name in self.names]
            if all("exposure_start" in each for each in marks):
                times = np.array([[each["exposure_start"], each["exposure_end"]] for each in marks]).reshape(-1, 2)
            else:
                stamps = np.array([each["timestamp"] for each in marks]).ravel()
                middles = stamps[:-1] + np.diff(stamps) / 2
                self.names, times = self.names[1:-1], np.column_stack([middles[:-1], middles[1:]])
            if not self.names:
                raise ValueError("it holds no frame with a known exposure")
            self.shape = file["images"][self.names[0]].shape
            check_size(self.shape)
            # Grey is often stored as three equal channels.
            first = np.atleast_3d(file["images"][self.names[0]][()])
            self.in_colour = bool((first != first[..., :1]).any())
        length = np.median(np.diff(times))
        self.microseconds = 1e6 if length < 5 else 1e-3 if length > 5e5 else 1.0  # in one of the file's units
        self.exposures = np.rint(times * self.microseconds).astype(np.int64)

    def __len__(self) -> int:
        return self.count

    def picture(self, group: str, number: int) -> np.ndarray:
        with self._opened() as file:
            stored = file[group][self.names[number]]
            check_size(stored.shape)
            if stored.dtype != np.uint8:
                raise ValueError(f"{stored.name} must be 8-bit, not {stored.dtype}")
            pixels = np.atleast_3d(stored[()])[..., 2::-1] / np.float32(255)
        return pixels if self.in_colour else pixels[..., 0] if (pixels == pixels[..., :1]).all() else grey(pixels)

    def between(self, begin: int, end: int) -> Events:
        with self._opened() as file:
            times = file["events/ts"]

            def in_microseconds(time: Any) -> Any:
                return np.rint(np.float64(time) * self.microseconds)

            wanted = slice(
                bisect_left(times, begin, key=in_microseconds), bisect_right(times, end, key=in_microseconds)
            )
            t, x, y, p = (file["events"][name][wanted].ravel() for name in ("ts", "xs", "ys", "ps"))
        inside = (x >= 0) & (x < self.shape[1]) & (y >= 0) & (y < self.shape[0])
        return Events.join([Events(in_microseconds(t[inside]), x[inside], y[inside], p[inside] == 1)])

    @contextmanager
    def _opened(self) -> Iterator[h5py.File]:
        try:
            with h5py.File(self.path) as file:
                yield file
        except (KeyError, OSError, ValueError) as error:
            raise ValueError(f"{self.path}: {error}") from error


class _Frames(Sequence[np.ndarray]):
    def __init__(self, video: _Video) -> None:
        self.video = video

    def __len__(self) -> int:
        return len(self.video.names)

    def __getitem__(self, index: Any) -> Any:
        return self.video.picture("images", index)
