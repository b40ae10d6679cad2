"""Frames and their times from a video file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import numpy as np

from relume.media.containers import missing_bytes
from relume.media.pictures import check_size

_GREY: dict[str, Any] = {"format": "gray"}
# PyAV 15 heeds the file's colour space only if it is given another.
_RGB: dict[str, Any] = {"format": "rgb24", "dst_colorspace": "ITU601"}
_CLOSE_ENOUGH = 0.1  # frame periods between a frame and the instant that it may stand for
_LONGEST_GAP = 8  # frame periods across which motion is guessed


def frames(path: Path, colour: bool = False) -> Iterator[np.ndarray]:
    """Every frame, upright, as float32 in 0..1."""
    with _opened(path) as (file, stream):
        frame = None
        for packet in file.demux(stream):
            if packet.is_corrupt:
                raise ValueError(f"{path} is damaged or cut short")
            for frame in packet.decode():
                assert isinstance(frame, av.VideoFrame)
                pixels = frame.to_ndarray(**(_RGB if colour else _GREY)) / np.float32(255)
                yield np.rot90(pixels, frame.rotation // 90)  # phones store upright video sideways
        if frame is None:
            raise ValueError(f"{path} holds no frames: it is empty, damaged or cut short")


def frame_rate(path: Path) -> float | None:
    with _opened(path) as (_, stream):
        return float(stream.average_rate or 0) or None


def steady_frames(path: Path, colour: bool) -> Iterator[np.ndarray]:
    """Frames at the `frame_rate`. One that falls between two of the file's is made from them by optical flow."""
    places, tolerance = _places(path)
    if np.abs(places - np.arange(len(places))).max(initial=0) <= tolerance:
        yield from frames(path, colour)
        return
    if (gap := np.diff(places).max()) > _LONGEST_GAP:
        raise ValueError(f"{path} has a variable frame rate, with a gap of {gap:.0f} frames; cut the video there")
    from relume.media.flow import interpolate  # OpenCV is slow to import

    timed = zip(places.tolist(), frames(path, colour), strict=False)
    (since, earlier), wanted = next(timed), 1
    yield earlier
    for place, frame in timed:
        between = range(wanted, int(np.ceil(place - tolerance)))
        if between:
            yield from interpolate(earlier, frame, [(each - since) / (place - since) for each in between])
            wanted = between.stop
        if wanted <= place + tolerance:
            yield frame
            wanted += 1
        since, earlier = place, frame


def _places(path: Path) -> tuple[np.ndarray, float]:
    """When each frame is shown, in frame periods from the first, and how far off that may be. Empty if unknown."""
    with _opened(path) as (file, stream):
        tick = float(stream.time_base or 0) * float(stream.average_rate or 0)
        shown = (packet for packet in file.demux(stream) if packet.size and not packet.is_discard)
        # AVI stores only the order of decoding, and FFmpeg's guess at the rest has holes.
        stamps = [packet.dts if file.format.name == "avi" else packet.pts for packet in shown]
    if not tick or not stamps or None in stamps:
        return np.empty(0), 0
    ticks = np.sort(np.array(stamps, np.int64))
    return (ticks - ticks[0]) * tick, max(_CLOSE_ENOUGH, min(tick, 0.5))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[av.container.InputContainer, av.VideoStream]]:
    if missing := missing_bytes(path):
        raise ValueError(f"{path} is cut short: its last {missing:,} bytes are missing")
    try:
        with av.open(path.absolute()) as file:  # FFmpeg takes a relative name with a colon for a URL
            if not file.streams.video:
                raise ValueError(f"{path} holds no video")
            stream = file.streams.video[0]
            check_size((stream.codec_context.height, stream.codec_context.width))
            yield file, stream
    except av.FFmpegError as error:
        raise ValueError(f"{path} is not a video, or is damaged or cut short") from error
