from functools import partial

import imageio.v3 as iio
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore


def write_bag(path, version, t, x, y, p, frames, exposures, cameras=("/dvs",), **style):
    """`style` may name the frames' `topic`, their `encoding`, the `exposure` topic, `at_start` and `big_endian`."""
    store = get_typestore(Stores.ROS1_NOETIC if version == 1 else Stores.LATEST)
    store.register(
        get_types_from_msg("uint16 x\nuint16 y\nbuiltin_interfaces/Time ts\nbool polarity", "dvs_msgs/msg/Event")
    )
    array = "std_msgs/Header header\nuint32 height\nuint32 width\ndvs_msgs/Event[] events"
    store.register(get_types_from_msg(array, "dvs_msgs/msg/EventArray"))
    kinds, encoding = store.types, style.get("encoding", "mono8")
    serialise = partial(store.serialize_cdr, little_endian=not style.get("big_endian"))
    serialise = store.serialize_ros1 if version == 1 else serialise

    def stamp(time):
        return kinds["builtin_interfaces/msg/Time"](time // 10**6, time % 10**6 * 1000)

    def header(time, name):
        return kinds["std_msgs/msg/Header"](*[0] * (version == 1), stamp(time), name)

    def picture(pixels, time):
        if encoding == "png":
            encoded = np.frombuffer(iio.imwrite("<bytes>", pixels, extension=".png"), np.uint8)
            return kinds["sensor_msgs/msg/CompressedImage"](header(time, ""), "png", encoded)
        rows = np.pad(pixels.reshape(96, -1), [(0, 0), (0, 4)])
        return kinds["sensor_msgs/msg/Image"](header(time, ""), 96, 128, encoding, 0, rows.shape[1], rows.ravel())

    messages = []
    rows = zip(x.tolist(), y.tolist(), t.tolist(), p.tolist(), strict=True)
    events = [kinds["dvs_msgs/msg/Event"](column, row, stamp(time), bool(on)) for column, row, time, on in rows]
    for camera in cameras:
        cuts = [0, 0, 1, 3, *range(1000, len(events), 1000), len(events)]
        for index, (start, stop) in enumerate(zip(cuts, cuts[1:], strict=False)):
            time = int(t[start])
            packet = kinds["dvs_msgs/msg/EventArray"](header(time, "x" * index), 96, 128, events[start:stop])
            messages.append((f"{camera}/events", time, packet))
        for frame, (begin, end) in zip(frames, exposures.tolist(), strict=True):
            time = begin if style.get("at_start") else (begin + end) // 2
            if topic := style.get("topic", "image_raw"):
                messages.append((f"{camera}/{topic}", end, picture(frame, time)))
            messages.append((f"{camera}/rendering", end, picture(255 - frame, time)))
            if topic := style.get("exposure", f"{camera}/exposure"):
                messages.append((topic, end + 10, kinds["std_msgs/msg/Int32"](end - begin)))
    with rosbag1.Writer(path) if version == 1 else rosbag2.Writer(path, version=9) as writer:
        connections = {}
        for topic, time, message in sorted(messages, key=lambda each: each[1]):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
            writer.write(connections[topic], time * 1000, serialise(message, message.__msgtype__))
