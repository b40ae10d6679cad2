from pathlib import Path
from typing import Any

import click

import relume
from relume.cli import options


@click.command()
@click.argument("file", type=Path)
@options.reading
def info(file: Path, **reading: Any) -> None:
    """Say what is in a recording, and what was estimated from it.

    FILE is AEDAT4, a ROS bag, HDF5, .npz, or an eSL-Net or RPG text folder.
    """
    from relume.events.summary import describe

    print(describe(relume.read(file, **reading)))
