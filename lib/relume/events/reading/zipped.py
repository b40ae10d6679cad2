"""A recording's folder, or its one file, inside a `.zip`."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from relume.events.reading.conventions import MAX_FRAMES
from relume.events.reading.spool import needing_room

_MOST_COMPRESSION = 200  # text of events shrinks about five times, and pictures hardly at all
_ALWAYS_ALLOWED = 2**26  # bytes
_MOST_FILES = 2 * MAX_FRAMES


def is_npz(path: Path) -> bool:
    with ZipFile(path) as archive:
        return any(name.endswith(".npy") and "/" not in name for name in archive.namelist())


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """A temporary folder with what the archive holds."""
    with ZipFile(path) as archive, needing_room(), TemporaryDirectory() as folder:
        members = [member for member in archive.infolist() if not member.filename.startswith("__MACOSX/")]
        size = sum(member.file_size for member in members)
        if size > max(_MOST_COMPRESSION * path.stat().st_size, _ALWAYS_ALLOWED) or len(members) > _MOST_FILES:
            raise ValueError(f"the archive claims {size:,} bytes in {len(members):,} files; unpack it yourself")
        if any(member.flag_bits & 1 for member in members):
            raise ValueError("the archive has a password; unpack it yourself")
        if size > shutil.disk_usage(folder).free:
            raise OSError(errno.ENOSPC, "no room")
        archive.extractall(folder, members)  # keeps every name inside the folder, and to the size that it claims
        yield Path(folder)
