"""Writing files so that an interrupted run leaves no broken file under its final name, and no input is written over."""

import platform
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_SCRATCH = ".partial-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path with the same name, which becomes the file `path` if the block succeeds."""
    path = path.resolve()
    with scratch_beside(path) as folder:
        yield folder / path.name
        (folder / path.name).replace(path)


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """An empty folder on the same disk as `path`. If the run is killed, the next one to write there clears it away."""
    from filelock import FileLock  # slow to import, and a run that only reads does without it

    path.parent.mkdir(parents=True, exist_ok=True)
    # The system frees a lock when its process dies, but a shared disk may not tell other machines of locks.
    machine = platform.node()
    for other in path.parent.glob(f"{_SCRATCH}*"):
        with suppress(OSError, ValueError):  # it is in use, or is not ours
            if (other / "machine").read_text() == machine:
                with FileLock(other / "lock", timeout=0):
                    pass
                shutil.rmtree(other)
    with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=path.parent, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with FileLock(folder / "lock"):
            (folder / "machine").write_text(machine)
            (folder / "work").mkdir()
            yield folder / "work"


def check_output(out: Path, overwrite: bool, *inputs: Path) -> None:
    """Refuse to write over any of `inputs` or, unless `overwrite`, over anything else."""
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    for source in filter(Path.exists, inputs):
        nested = out.resolve().is_relative_to(source.resolve()) or source.resolve().is_relative_to(out.resolve())
        if nested or out.samefile(source):
            raise ValueError(f"{out} is, holds or is part of the input, which is never written over")
    if not overwrite:
        raise FileExistsError(f"{out} already exists; choose another name, or replace it with overwrite=")
