"""Frames into a video file."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np

_H264 = "libx264", {"crf": "14", "preset": "superfast"}
CODECS = {".mp4": _H264, ".mkv": _H264, ".mov": _H264, ".avi": _H264, ".webm": ("libvpx-vp9", {"crf": "20", "b": "0"})}
FASTEST = dict.fromkeys((".mkv", ".webm", ".avi"), 1000)  # frames a second; their clocks tick no faster
_BT709, _LIMITED_RANGE = 1, 1  # FFmpeg's numbers


def encode(path: Path, pictures: Iterator[np.ndarray], rate: float) -> None:
    """Write uint8 `pictures`, all H×W or all H×W×3, in the format that the suffix of `path` names."""
    first = next(pictures)
    codec, options = CODECS[path.suffix.lower()]
    evening = [(0, side % 2) for side in first.shape[:2]] + [(0, 0)] * (first.ndim - 2)  # players want even sizes
    with av.open(path.absolute(), "w") as file:
        track = file.add_stream(codec, Fraction(rate).limit_denominator(1001), options)
        assert isinstance(track, av.VideoStream)
        context = track.codec_context
        context.height, context.width = (side + side % 2 for side in first.shape[:2])
        if first.ndim == 3:
            # Without a tag, players guess the colours from the picture's size.
            context.colorspace = context.color_primaries = context.color_trc = _BT709
            context.color_range = _LIMITED_RANGE
        for picture in chain([first], pictures):
            file.mux(track.encode(_frame(np.pad(picture, evening, "edge"))))
        file.mux(track.encode())


def _frame(picture: np.ndarray) -> av.VideoFrame:
    if picture.ndim == 2:
        return av.VideoFrame.from_ndarray(picture, "gray")
    frame = av.VideoFrame.from_ndarray(picture, "rgb24")
    return frame.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")  # type: ignore[call-arg]
