"""Putting a finished result in its place, at the cost of nothing but the earlier result that was there."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from relume.media.files import check_output, scratch_beside

MANIFEST = ".relume.json"  # in a folder of results: each file's name and SHA-256
_LITTER = ".DS_Store", "Thumbs.db"

_State = dict[str, tuple[int, int]]


@contextmanager
def publishing(path: Path, overwrite: bool) -> Iterator[Path]:
    """A scratch path with the same name, for a file or a folder, which becomes `path` if the block succeeds.

    A folder is replaced only if its manifest accounts for all that it holds. If anything at `path` changes while the
    block runs, that stays, the new result gets another name, and `FileExistsError` says which.
    """
    place = path.resolve()
    before = _state(place)
    if before:
        check_output(path, overwrite)
    if place.is_dir() and (stranger := _first_stranger(place)):
        raise FileExistsError(
            f"the folder {path} holds other files than an earlier result, such as {stranger}, "
            f"so it is not replaced; choose a new one"
        )
    with scratch_beside(place) as scratch:
        partial = scratch / place.name
        yield partial
        if partial.is_dir():
            (partial / MANIFEST).write_text(json.dumps({file.name: _digest(file) for file in partial.iterdir()}))
        if not (_vacate(place, before, scratch / f"old {place.name}") and _occupy(place, partial)):
            spare = _occupy_a_spare(place, partial)
            raise FileExistsError(f"{path} changed during the run, and was left alone; the new result is {spare}")


def looks_like_a_file(path: Path) -> bool:
    """Whether `path` is a file, or is yet to be made and has a file's suffix."""
    return not path.is_dir() and (path.exists() or bool(re.fullmatch(r"\.[a-zA-Z]\w{1,5}", path.suffix)))


def _contents(folder: Path) -> list[Path]:
    return [file for file in folder.iterdir() if file.name not in _LITTER]


def _state(path: Path) -> _State:
    """The size and age of what is at `path`; empty if there is nothing to lose."""
    files = {file.name: file for file in _contents(path)} if path.is_dir() else {"": path} if path.exists() else {}
    return {name: (file.lstat().st_size, file.lstat().st_mtime_ns) for name, file in files.items()}


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _first_stranger(folder: Path) -> str | None:
    """The name of a file that the folder's manifest does not list, or that has been changed since."""
    written = {}
    with suppress(OSError, ValueError, TypeError):
        written = dict(json.loads((folder / MANIFEST).read_text()))
    for file in sorted(_contents(folder)):
        is_ours = file.name in written and file.is_file() and written[file.name] == _digest(file)
        if not is_ours and file.name != MANIFEST:
            return file.name
    return None


def _vacate(place: Path, before: _State, aside: Path) -> bool:
    """Move what is at `place` aside, unless it has changed."""
    try:
        if _state(place) not in (before, {}):
            return False
        place.rename(aside)
    except FileNotFoundError:
        return True
    except OSError:
        return False
    if _state(aside) in (before, {}):  # once it is out of reach, it can change no more
        return True
    if not _occupy(place, aside):
        _occupy_a_spare(place, aside)
    return False


def _occupy(place: Path, result: Path) -> bool:
    """Move `result` to `place`, unless something is there. Of two runs that try at once, one succeeds."""
    try:
        if result.is_dir():
            result.rename(place)
        else:
            place.touch(exist_ok=False)
            result.replace(place)
    except OSError:
        if not (place.exists() or place.is_symlink()):
            raise
        return False
    return True


def _occupy_a_spare(place: Path, result: Path) -> Path:
    spares = (place.with_stem(f"{place.stem}-{number}") for number in count(2))
    return next(spare for spare in spares if _occupy(spare, result))
