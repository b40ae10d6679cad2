"""Ordinary video in and out: a file, or a folder of numbered pictures."""

import re
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import imageio.v3 as iio
import numpy as np

from relume.media.files import replacing
from relume.media.numbering import numbered
from relume.media.pictures import FRAME_SUFFIXES, check_size, read_grey, to_bytes

_H264 = "libx264", {"crf": "14", "preset": "superfast"}
CODECS = {".mp4": _H264, ".mkv": _H264, ".mov": _H264, ".avi": _H264, ".webm": ("libvpx-vp9", {"crf": "20", "b": "0"})}
_LITTER = ".DS_Store", "Thumbs.db"


def write(path: str | Path, frames: Iterable[tuple[int, np.ndarray]], rate: float = 30) -> None:
    """Save what `relume.stream` yields, as a video that plays `rate` frames a second or as a folder of PNGs.

    Each of `frames` is a time in µs and a picture in 0..1, H×W or H×W×3.

    >>> write("fade.mp4", ((1000 * n, np.full((32, 48), n / 9)) for n in range(10)), rate=25)
    >>> frame_rate(Path("fade.mp4")), len(list(read(Path("fade.mp4"))))
    (25.0, 10)
    """
    path = Path(path)
    if not 0.01 <= rate <= 10**6:
        raise ValueError(f"the playback rate must be from 0.01 to 1,000,000 frames a second, not {rate}")
    if not (is_video := path.suffix.lower() in CODECS and not path.is_dir()):
        check_folder(path, re.compile(r"\d{6,}\.png|timestamps\.txt").fullmatch)
    with replacing(path) as partial:
        if is_video:
            _encode(partial, (to_bytes(frame) for _, frame in frames), rate)
        else:
            partial.mkdir()
            with (partial / "timestamps.txt").open("w") as times:
                for index, (time, frame) in enumerate(frames):
                    iio.imwrite(partial / f"{index:06d}.png", to_bytes(frame), compress_level=1)
                    print(time, file=times)


def check_folder(path: Path, is_ours: Callable[[str], object]) -> None:
    """Refuse a place for PNGs that looks like a file, or that holds anything but an earlier result."""
    if path.is_dir() and not all(is_ours(file.name) or file.name in _LITTER for file in path.iterdir()):
        raise FileExistsError(f"the folder {path} holds other files, so it is not replaced; choose a new one")
    if not path.is_dir() and (path.exists() or re.fullmatch(r"\.[a-zA-Z]\w{1,5}", path.suffix)):
        raise ValueError(f"{path} must be a folder for PNGs, or a video that ends in {', '.join(CODECS)}")


def read(path: Path) -> Iterator[np.ndarray]:
    """The grey frames of a video file or a folder, in 0..1."""
    return map(read_grey, numbered(path, FRAME_SUFFIXES).values()) if path.is_dir() else _decode(path)


def frame_rate(path: Path) -> float | None:
    """Frames a second, where the file says."""
    if path.is_dir():
        return None
    with _open(path) as file:
        return float(_picture_stream(file).average_rate or 0) or None


def _open(path: Path) -> av.container.InputContainer:
    try:
        return av.open(path)
    except av.InvalidDataError as error:
        raise ValueError(f"{path} is not a video, or is damaged") from error


def _picture_stream(file: av.container.InputContainer) -> av.VideoStream:
    if not file.streams.video:
        raise ValueError(f"{file.name} holds no video")
    check_size((file.streams.video[0].height, file.streams.video[0].width))
    return file.streams.video[0]


def _decode(path: Path) -> Iterator[np.ndarray]:
    with _open(path) as file:
        for frame in file.decode(_picture_stream(file)):
            pixels = frame.to_ndarray(format="gray") / np.float32(255)
            yield np.rot90(pixels, frame.rotation // 90)  # phones store upright video sideways


def _encode(path: Path, pictures: Iterator[np.ndarray], rate: float) -> None:
    first = next(pictures)
    codec, options = CODECS[path.suffix.lower()]
    evening = [(0, side % 2) for side in first.shape[:2]] + [(0, 0)] * (first.ndim - 2)  # players want even sizes
    with av.open(path, "w") as file:
        track = file.add_stream(codec, Fraction(rate).limit_denominator(1001), options)
        assert isinstance(track, av.VideoStream)
        track.height, track.width = (side + side % 2 for side in first.shape[:2])
        for picture in chain([first], pictures):
            frame = av.VideoFrame.from_ndarray(np.pad(picture, evening, "edge"), "gray" if first.ndim == 2 else "rgb24")
            file.mux(track.encode(frame))
        file.mux(track.encode())
