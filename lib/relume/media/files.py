"""Writing files so that nothing is lost, and an interrupted run leaves no broken file under its final name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path with the same name, for a file or a folder, which becomes `path` if the block succeeds."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        partial = Path(folder) / path.name
        yield partial
        if partial.is_dir() and path.is_dir():
            path.replace(Path(folder) / f"old {path.name}")
        partial.replace(path)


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
