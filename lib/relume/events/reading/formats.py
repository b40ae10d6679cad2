"""Which format a file is in. Each format's module has `read(path, options)`, which returns a `Recording`."""

from contextlib import suppress
from importlib import import_module
from pathlib import Path

from relume.events.reading import frame_list, zipped
from relume.events.reading.options import Options
from relume.events.recording import Recording

_BY_FILE_INSIDE = {
    "mat": "esl_folder",
    "eventstream_mat": "esl_folder",
    "events.txt": "rpg_text",
    "events.csv": "rpg_text",
    "events.tsv": "rpg_text",
    "metadata.yaml": "rosbag",
    "000000.npz": "npz",
    "events/*.npz": "timelens",
    "events_aligned/*.npz": "timelens",
    "*/*/000000.npz": "npz",
}
_BY_FOLDER_ABOVE = {"blur_images": "esl_folder", "eventstream_mat": "esl_folder"}
_BY_FIRST_BYTES = {
    b"#!AER-DAT4": "aedat4",
    b"#!AER-DAT2": "aedat2",
    b"PK": "npz",
    b"\x89HDF": "hdf5",
    b"#ROSBAG": "rosbag",
}
_BY_SUFFIX = {".txt": "rpg_text", ".csv": "rpg_text", ".tsv": "rpg_text", ".db3": "rosbag", ".mcap": "rosbag"}
_NOT_READ = {
    b"#!AER-DAT1": "this is AEDAT 1, which is not read: export its events as text from jAER",
    b"#!AER-DAT3": "this is AEDAT 3, not AEDAT4: open it in iniVation's DV software and record it as AEDAT4",
}
_FORMATS = "AEDAT 2 and 4, Prophesee RAW and DAT, ROS bags, HDF5, .npz, text, and eSL-Net and TimeLens folders"


def read(path: Path, options: Options) -> Recording:
    """The recording at `path`, as it was stored."""
    if not path.exists():
        raise FileNotFoundError(f"there is no file or folder at {path}")
    try:
        if _format(path) == "npz" and path.is_file() and not zipped.is_npz(path):
            with zipped.unpacked(path) as folder:
                return _read(_innermost(folder), options)
        return _read(path, options)
    except FileNotFoundError, NotADirectoryError, PermissionError:
        raise
    except UnicodeDecodeError as error:
        raise ValueError(f"{path}: text must be saved as UTF-8") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    except Exception as error:  # every library has its own errors for a broken file
        if isinstance(error, OSError) and error.errno:
            raise
        raise ValueError(f"{path}: the file is damaged or cut short ({error})") from error


def sources(path: Path, frames_folder: Path | None = None) -> set[Path]:
    """The files and folders from which the recording at `path` is read."""
    found = {path, frames_folder or path}
    if path.is_dir():
        found.update(filter(Path.is_symlink, path.iterdir()))
    with suppress(ValueError, OSError):  # reading says what is wrong
        if frames_folder or _format(path) == "rpg_text":
            entries = frame_list.entries(frames_folder or (path if path.is_dir() else path.parent))
            found.update(picture.resolve() for picture, _, _ in entries)
        elif path.resolve().parent.name in _BY_FOLDER_ABOVE:
            found.update(path.resolve().parents[1] / name for name in _BY_FOLDER_ABOVE)
    return found


def _read(path: Path, options: Options) -> Recording:
    if not (name := _format(path)):
        raise ValueError(f"this is not a recording that Relume knows; it reads {_FORMATS}")
    return import_module(f"relume.events.reading.{name}").read(path, options)  # each one's library is slow to import


def _innermost(path: Path) -> Path:
    """Archives often wrap a recording in a folder or two."""
    while path.is_dir() and not _format(path):
        inside = [each for each in path.iterdir() if not each.name.startswith(".")]
        folders = [each for each in inside if each.is_dir()]
        if len(folders or inside) != 1:
            break
        path = (folders or inside)[0]
    return path


def _format(path: Path) -> str | None:
    if path.is_dir():
        found = [name for inside, name in _BY_FILE_INSIDE.items() if any(path.glob(inside))]
        return found[0] if found else _BY_FOLDER_ABOVE.get(path.resolve().parent.name)
    with path.open("rb") as file:
        start = file.read(16)
    found = [name for magic, name in _BY_FIRST_BYTES.items() if start.startswith(magic)]
    found += [name for suffix, name in _BY_SUFFIX.items() if path.suffix.lower() == suffix]
    found += (
        ["prophesee"] if start.startswith(b"% ") else []
    )  # after the suffixes, since a comment in text may start so
    for magic, advice in _NOT_READ.items():
        if start.startswith(magic) and not found:
            raise ValueError(advice)
    return found[0] if found else None
