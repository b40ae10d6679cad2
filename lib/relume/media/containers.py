"""Whether a video file is whole. FFmpeg takes a cut for the video's end, but the file's parts state their lengths."""

import struct
from pathlib import Path
from typing import BinaryIO

_MATROSKA = b"\x1a\x45\xdf\xa3"
_SEGMENT = b"\x18\x53\x80\x67"
_MP4_BOXES = b"ftyp", b"moov", b"mdat", b"moof", b"mfra", b"free", b"skip", b"wide", b"uuid", b"meta", b"sidx"
_LONGEST_HEADER = 16
_UNSTATED = 2**32 - 1  # by a writer that could not go back to fill the length in


def missing_bytes(path: Path) -> int:
    """How much an AVI, Matroska, WebM, MP4 or QuickTime file lacks; 0 for a file that does not say."""
    size, position = path.stat().st_size, 0
    with path.open("rb") as file:
        while position < size and (length := _length_of_part(file, position)):
            position += length
    return max(position - size, 0)


def _length_of_part(file: BinaryIO, position: int) -> int:
    """With its header; 0 if it is unknown."""
    file.seek(position)
    header = file.read(_LONGEST_HEADER).ljust(_LONGEST_HEADER, b"\0")
    if header.startswith(b"RIFF"):
        (length,) = struct.unpack_from("<I", header, 4)
        return 0 if length == _UNSTATED else 8 + length
    if header[4:8] in _MP4_BOXES:
        short, long = struct.unpack(">I4xQ", header)
        return long if short == 1 else short
    if header.startswith((_MATROSKA, _SEGMENT)):
        width = 9 - header[4].bit_length()  # the first byte's leading zeros count the further bytes
        all_ones = 2 ** (7 * width) - 1
        length = int.from_bytes(header[4 : 4 + width]) & all_ones
        return 0 if length == all_ones else 4 + width + length
    return 0
