"""What the `aedat` library does not do: tell an AEDAT4 file's streams by name, and pass over those it does not know."""

import re
import shutil
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from xml.etree import ElementTree

_MAGIC_LENGTH = len(b"#!AER-DAT4.0\r\n")
_LONGEST_HEADER = 2**24
_PACKET = struct.Struct("<iI")  # its stream and its length
_KNOWN = "EVTS", "FRME", "IMUS", "TRIG"


@dataclass(frozen=True)
class Stream:
    number: int
    kind: str  # such as EVTS or FRME
    name: str
    camera: str
    shape: tuple[int, int]

    @property
    def is_known(self) -> bool:
        return self.kind in _KNOWN


def streams(path: Path) -> list[Stream]:
    with path.open("rb") as file:
        header = _header(file)
    if not (description := re.search(rb"<dv\b.*</dv>", header, re.DOTALL)):
        raise ValueError("the file is damaged or cut short in its header")
    found = []
    for node in ElementTree.fromstring(description[0]).iterfind("node[@name='outInfo']/node"):
        about = {entry.get("key"): entry.text or "" for entry in node.iter("attr")}
        name = f"{about.get('originalModuleName', '')}/{about.get('originalOutputName', '')}"
        shape = int(about.get("sizeY", 0)), int(about.get("sizeX", 0))
        found.append(Stream(int(node.attrib["name"]), about["typeIdentifier"], name, about.get("source", ""), shape))
    return sorted(found, key=lambda stream: stream.number)


def copy_without(unwanted: list[Stream], path: Path, copy: Path) -> None:
    """In the copy, each `unwanted` stream is an empty stream of triggers."""
    numbers = {stream.number for stream in unwanted}
    with path.open("rb") as file, copy.open("wb") as out:
        header = _header(file)
        for stream in unwanted:
            header = header.replace(f">{stream.kind}<".encode(), b">TRIG<")
        out.write(header)
        field = _place_of_index_position(header)
        index_position = struct.unpack_from("<q", header, field)[0] if field else -1
        size, dropped = path.stat().st_size, 0
        while file.tell() != index_position and file.tell() + _PACKET.size <= size:
            number, length = _PACKET.unpack(start := file.read(_PACKET.size))
            if number in numbers and file.tell() + length <= size:
                file.seek(length, 1)
                dropped += _PACKET.size + length
            else:
                out.write(start + file.read(min(length, size)))
        shutil.copyfileobj(file, out)
        if index_position > 0:
            out.seek(field)
            out.write(struct.pack("<q", index_position - dropped))


def _header(file: BinaryIO) -> bytes:
    start = file.read(_MAGIC_LENGTH + 4)
    return start + file.read(min(int.from_bytes(start[_MAGIC_LENGTH:], "little"), _LONGEST_HEADER))


def _place_of_index_position(header: bytes) -> int:
    """The header is a FlatBuffers table, whose second field says where the packets end. 0 if it is left out."""
    start = _MAGIC_LENGTH + 4
    table = start + struct.unpack_from("<I", header, start)[0]
    field_list = table - struct.unpack_from("<i", header, table)[0]
    (offset,) = struct.unpack_from("<H", header, field_list + 6)
    return table + offset if offset else 0
