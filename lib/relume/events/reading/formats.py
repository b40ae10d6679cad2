"""Which format a file is in. Each format's module has `read(path, options)`, which returns a `Recording`."""

from importlib import import_module
from pathlib import Path

from relume.events.reading.options import Options
from relume.events.recording import Recording

_BY_FILE_INSIDE = {
    "mat": "esl_folder",
    "events.txt": "rpg_text",
    "events.csv": "rpg_text",
    "metadata.yaml": "rosbag",
    "000000.npz": "npz",
    "*/*/000000.npz": "npz",
}
_BY_FIRST_BYTES = {b"#!AER-DAT4": "aedat4", b"PK": "npz", b"\x89HDF": "hdf5", b"#ROSBAG": "rosbag"}
_BY_SUFFIX = {".txt": "rpg_text", ".csv": "rpg_text", ".tsv": "rpg_text", ".db3": "rosbag", ".mcap": "rosbag"}
_NOT_READ = {
    b"#!AER-DAT2": "this is AEDAT 2, not AEDAT4: open it in iniVation's DV software and record it as AEDAT4",
    b"#!AER-DAT3": "this is AEDAT 3, not AEDAT4: open it in iniVation's DV software and record it as AEDAT4",
    b"% ": "this is a Prophesee RAW or DAT file, which holds no frames: export its events with "
    "metavision_file_to_csv, and list your frames in an images.txt beside them",
}
_FORMATS = "AEDAT4, ROS bags, HDF5, .npz, eSL-Net folders and RPG text folders"


def read(path: Path, options: Options) -> Recording:
    """The recording at `path`, as it was stored."""
    reader = import_module(f"relume.events.reading.{_format(path)}")  # each format's library is slow to import
    try:
        return reader.read(path, options)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        raise
    except UnicodeDecodeError as error:
        raise ValueError(f"{path}: text must be saved as UTF-8") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    except Exception as error:  # every library has its own errors for a broken file
        if isinstance(error, OSError) and error.errno:
            raise
        raise ValueError(f"{path}: the file is damaged or cut short ({error})") from error


def _format(path: Path) -> str:
    if not path.exists():
        raise FileNotFoundError(f"there is no file or folder at {path}")
    if path.is_dir():
        found = [name for inside, name in _BY_FILE_INSIDE.items() if any(path.glob(inside))]
    else:
        with path.open("rb") as file:
            start = file.read(16)
        found = [name for magic, name in _BY_FIRST_BYTES.items() if start.startswith(magic)]
        found += [name for suffix, name in _BY_SUFFIX.items() if path.suffix.lower() == suffix]
        for magic, advice in _NOT_READ.items():
            if start.startswith(magic) and not found:
                raise ValueError(f"{path}: {advice}")
    if not found:
        raise ValueError(f"{path} is not a recording that Relume knows; it reads {_FORMATS}")
    return found[0]
