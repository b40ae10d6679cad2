"""The options that several commands share."""

import re
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

import click

from relume.events.reading.options import Options

overwrite = click.option("--overwrite", is_flag=True, help="Replace an earlier result at OUT.")
weights = click.option("--weights", type=Path, metavar="FILE", help="A checkpoint of your own.")
device = click.option("--device", help="cpu, cuda or cuda:N.  [default: a GPU if there is one]")
seed = click.option("--seed", type=click.IntRange(0), default=0, help="The same seed gives the same result.")


def reading[Command: Callable[..., None]](command: Command) -> Command:
    """Give a command a flag for each option of `relume.read`."""
    for option in reversed(fields(Options)):
        command = click.option(_flag(option.name), **option.metadata, is_flag=option.type is bool)(command)
    return command


def with_flags(message: str) -> str:
    """A message from the library, with each option that it asks for as `name=` spelled as its flag."""
    names = "|".join(["overwrite", "fps", "frames", *(option.name for option in fields(Options))])
    return re.sub(rf"\b({names})=(?=$|[ ,;.])", lambda match: _flag(match[1]), message)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
