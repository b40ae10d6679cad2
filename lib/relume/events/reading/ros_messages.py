"""Events and pictures out of ROS messages."""

import struct
from typing import Any

import numpy as np

from relume.events.reading.intake import Intake
from relume.media.pictures import read_stored

_ROS1_EVENT = np.dtype([("x", "<u2"), ("y", "<u2"), ("sec", "<u4"), ("nanosec", "<u4"), ("p", "u1")])
_ROS2_EVENT = np.dtype([*_ROS1_EVENT.descr[:2], ("gap", "V2"), *_ROS1_EVENT.descr[2:], ("end", "V1")])
_GREY, _RGB, _BGR, _RGBA, _BGRA = [0], [0, 1, 2], [2, 1, 0], [0, 1, 2, 3], [2, 1, 0, 3]
_COLOURS = {"mono": _GREY, "rgb": _RGB, "bgr": _BGR, "rgba": _RGBA, "bgra": _BGRA}
_COLOURS |= {f"bayer_{mosaic}": _GREY for mosaic in ("rggb", "bggr", "gbrg", "grbg")}
_ENCODINGS = {
    f"{name}{bits}": (f"u{bits // 8}", channels) for name, channels in _COLOURS.items() for bits in (8, 16)
} | {
    f"{depth}C{len(channels)}": (kind, channels)
    for depth, kind in {"8U": "u1", "16U": "u2", "32F": "f4"}.items()
    for channels in (_GREY, _BGR, _BGRA)  # OpenCV's order
}


def add_events(intake: Intake, message: bytes, ros2: bool) -> None:
    """Read a raw `EventArray`: deserialising would make a Python object of every event."""
    order = ">" if ros2 and message[1] == 0 else "<"  # CDR's second byte says which
    (name_length,) = struct.unpack_from(f"{order}I", message, 12)
    start = 16 + name_length + (-name_length % 4 if ros2 else 0)
    height, width, count = struct.unpack_from(f"{order}III", message, start)
    intake.declare_sensor(height, width)
    body = bytes(message[start + 12 :])
    if ros2 and count:
        # CDR aligns each field, not each event, so all but the first have two spare bytes between y and the time.
        layout = _ROS2_EVENT.newbyteorder("S") if order == ">" else _ROS2_EVENT
        events = np.frombuffer(body[:4] + bytes(2) + body[4:] + bytes(1), layout, count)
    else:
        events = np.frombuffer(body, _ROS1_EVENT, count)
    t = events["sec"].astype(np.int64) * 10**9 + events["nanosec"]
    intake.add_events(t, events["x"], events["y"], events["p"])


def pixels(image: Any) -> np.ndarray:
    """An `Image` or a `CompressedImage`, as grey or RGB."""
    if image.__msgtype__.endswith("/CompressedImage"):
        return read_stored(image.data.tobytes())
    if image.encoding not in _ENCODINGS:
        raise ValueError(f"images encoded as {image.encoding!r} are not read; use one of {', '.join(_ENCODINGS)}")
    kind, channels = _ENCODINGS[image.encoding]
    rows = image.data.view((">" if image.is_bigendian else "<") + kind).reshape(image.height, -1)
    return rows[:, : image.width * len(channels)].reshape(image.height, image.width, -1)[..., channels]
