"""ROS 1 and ROS 2 bags with the topics of the `rpg_dvs_ros` driver."""

import struct
from pathlib import Path
from posixpath import dirname
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from relume.events.reading import rosbag_salvage
from relume.events.reading.conventions import choose_camera
from relume.events.reading.frame_list import add_frames_from
from relume.events.reading.intake import Intake
from relume.events.reading.options import Options
from relume.events.recording import Recording

_ROS1_EVENT = np.dtype([("x", "<u2"), ("y", "<u2"), ("sec", "<u4"), ("nanosec", "<u4"), ("p", "u1")])
_ROS2_EVENT = np.dtype([*_ROS1_EVENT.descr[:2], ("gap", "V2"), *_ROS1_EVENT.descr[2:], ("end", "V1")])
_ENCODINGS = {
    "mono8": ("u1", [0]), "8UC1": ("u1", [0]), "mono16": ("u2", [0]), "16UC1": ("u2", [0]), "32FC1": ("f4", [0]),
    "rgb8": ("u1", [0, 1, 2]), "bgr8": ("u1", [2, 1, 0]), "rgba8": ("u1", [0, 1, 2, 3]), "bgra8": ("u1", [2, 1, 0, 3]),
}  # fmt: skip


def read(path: Path, options: Options) -> Recording:
    intake = Intake(options, None if options.frames_folder else "ns")
    if not (path.is_file() and rosbag_salvage.lacks_index(path)):
        return _read(path, options, intake)
    with TemporaryDirectory() as folder:
        rosbag_salvage.copy_whole_messages(path, copy := Path(folder) / "whole.bag")
        intake.cut_short()
        return _read(copy, options, intake)


def _read(path: Path, options: Options, intake: Intake) -> Recording:
    with AnyReader([path], default_typestore=get_typestore(Stores.LATEST)) as bag:

        def topics(kind: str) -> list[str]:
            return [name for name, topic in bag.topics.items() if (topic.msgtype or "").endswith(f"/{kind}")]

        events = choose_camera(topics("EventArray"), options)
        for _, _, message in bag.messages(bag.topics[events].connections):
            _add_events(intake, message, bag.is2)
        if options.frames_folder:
            add_frames_from(Path(options.frames_folder), intake)
        elif images := topics("Image"):
            # Bags often hold a rendering of the events too; the camera's own frames are its `image_raw`.
            own = [name for name in images if name == f"{dirname(events).rstrip('/')}/image_raw"]
            _add_frames(intake, bag, (own or [choose_camera(images, options)])[0], f"{dirname(events)}/exposure")
    return intake.finish()


def _add_events(intake: Intake, message: bytes, ros2: bool) -> None:
    """Read the raw message: deserialising would make a Python object of every event."""
    (name_length,) = struct.unpack_from("<I", message, 12)
    start = 16 + name_length + (-name_length % 4 if ros2 else 0)
    height, width, count = struct.unpack_from("<III", message, start)
    intake.declare_sensor(height, width)
    body = bytes(message[start + 12 :])
    if ros2 and count:
        # CDR aligns each field, not each event, so all but the first have two spare bytes between y and the time.
        events = np.frombuffer(body[:4] + bytes(2) + body[4:] + bytes(1), _ROS2_EVENT, count)
    else:
        events = np.frombuffer(body, _ROS1_EVENT, count)
    t = events["sec"].astype(np.int64) * 10**9 + events["nanosec"]
    intake.add_events(t, events["x"], events["y"], events["p"])


def _add_frames(intake: Intake, bag: AnyReader, topic: str, exposure_topic: str) -> None:
    def messages(name: str) -> Any:
        for connection, arrival, message in bag.messages(bag.topics[name].connections):
            yield arrival, bag.deserialize(message, connection.msgtype)

    reports = [(at, report.data) for at, report in messages(exposure_topic)] if exposure_topic in bag.topics else []
    arrivals, lengths = np.array(reports or [(0, 0)], np.int64).T
    handovers = arrivals[:-1] + np.diff(arrivals) // 2  # a report has no stamp, so it goes with the nearest image
    for arrival, image in messages(topic):
        middle = image.header.stamp.sec * 10**9 + image.header.stamp.nanosec
        half = lengths[np.searchsorted(handovers, arrival)] * 500
        intake.add_frame(_pixels(image), middle - half, middle + half)


def _pixels(image: Any) -> np.ndarray:
    if image.encoding not in _ENCODINGS:
        raise ValueError(f"images encoded as {image.encoding!r} are not read; use one of {', '.join(_ENCODINGS)}")
    kind, channels = _ENCODINGS[image.encoding]
    rows = image.data.view((">" if image.is_bigendian else "<") + kind).reshape(image.height, -1)
    return rows[:, : image.width * len(channels)].reshape(image.height, image.width, -1)[..., channels]
