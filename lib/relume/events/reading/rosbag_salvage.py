"""A ROS 1 bag that was cut short has lost its index, without which `rosbags` does not open it."""

from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from rosbags.rosbag1 import ReaderError, Writer
from rosbags.rosbag1.reader import Header, RecordType, decompressors, read_bytes, read_uint32
from rosbags.typesys.msg import normalize_msgtype


def lacks_index(path: Path) -> bool:
    with path.open("rb") as file:
        if not file.readline(16).startswith(b"#ROSBAG"):
            return False
        header = Header.read(file)
        if not 0 < (position := header.get_uint64("index_pos")) < path.stat().st_size:
            return True
        file.seek(position)
        return sum(1 for _ in _records(file)) < header.get_uint32("conn_count") + header.get_uint32("chunk_count")


def has_every_message(path: Path) -> bool:
    """Whether the cut is in the index, which comes last."""
    with path.open("rb") as file:
        file.readline(16)
        return 0 < Header.read(file).get_uint64("index_pos") <= path.stat().st_size


def copy_whole_messages(path: Path, copy: Path) -> None:
    connections = {}
    with path.open("rb") as file, Writer(copy) as writer:
        file.readline()
        for header, data in _records(file):
            kind = header.get_uint8("op")
            if kind == RecordType.CONNECTION and (number := header.get_uint32("conn")) not in connections:
                about = Header.read(BytesIO(len(data).to_bytes(4, "little") + data))
                connections[number] = writer.add_connection(
                    header.get_string("topic"),
                    normalize_msgtype(about.get_string("type")),
                    msgdef=about.get_string("message_definition"),
                    md5sum=about.get_string("md5sum"),
                    callerid=str(number),
                )
            elif kind == RecordType.MSGDATA:
                writer.write(connections[header.get_uint32("conn")], header.get_time("time"), data)


def _records(file: BinaryIO) -> Iterator[tuple[Header, bytes]]:
    """Every whole record, those inside chunks too."""
    with suppress(ReaderError):
        while True:
            header, size = Header.read(file), read_uint32(file)
            if header.get_uint8("op") != RecordType.CHUNK:
                yield header, read_bytes(file, size)
            elif (compression := header.get_string("compression")) != "none":  # a plain chunk's records just follow
                yield from _records(BytesIO(decompressors[compression](read_bytes(file, size)) if size else b""))
