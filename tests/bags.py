import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore


def write_bag(path, version, t, x, y, p, frames, exposures, cameras=("/dvs",)):
    store = get_typestore(Stores.ROS1_NOETIC if version == 1 else Stores.LATEST)
    store.register(
        get_types_from_msg("uint16 x\nuint16 y\nbuiltin_interfaces/Time ts\nbool polarity", "dvs_msgs/msg/Event")
    )
    array = "std_msgs/Header header\nuint32 height\nuint32 width\ndvs_msgs/Event[] events"
    store.register(get_types_from_msg(array, "dvs_msgs/msg/EventArray"))
    kinds, serialise = store.types, store.serialize_ros1 if version == 1 else store.serialize_cdr

    def stamp(time):
        return kinds["builtin_interfaces/msg/Time"](time // 10**6, time % 10**6 * 1000)

    def header(time, name):
        return kinds["std_msgs/msg/Header"](*[0] * (version == 1), stamp(time), name)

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
            for topic, pixels in (("image_raw", frame), ("rendering", 255 - frame)):
                padded = np.pad(pixels, [(0, 0), (0, 4)]).ravel()
                image = kinds["sensor_msgs/msg/Image"](header((begin + end) // 2, ""), 96, 128, "mono8", 0, 132, padded)
                messages.append((f"{camera}/{topic}", end, image))
            messages.append((f"{camera}/exposure", end + 10, kinds["std_msgs/msg/Int32"](end - begin)))
    with rosbag1.Writer(path) if version == 1 else rosbag2.Writer(path, version=9) as writer:
        connections = {}
        for topic, time, message in sorted(messages, key=lambda each: each[1]):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
            writer.write(connections[topic], time * 1000, serialise(message, message.__msgtype__))
