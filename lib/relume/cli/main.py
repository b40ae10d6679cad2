"""The entry point. Each command keeps its heavy imports inside it, so that `--help` answers at once."""

import gc
import signal
import sys
import warnings

import click

from relume.cli.evaluate import evaluate
from relume.cli.gradient import gradient
from relume.cli.info import info
from relume.cli.options import with_flags
from relume.cli.photos import photos
from relume.cli.recover import recover
from relume.cli.simulate import simulate
from relume.cli.train import train

app = click.Group(
    "relume",
    [info, recover, gradient, evaluate, simulate, train, photos],
    help="Ordinary pictures from event cameras and one-bit gradient cameras.",
    context_settings={"show_default": True},
)


def main() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that partial files are cleared away
    warnings.filterwarnings("ignore", "The file is cut short")  # the recording's notes say so, and are printed
    # PyTorch and numba make a million objects that all stay. Looking among them for garbage, while they load and again
    # on leaving, would take a third of a short run.
    gc.set_threshold(200_000)
    try:
        app(prog_name="relume")
    except Exception as error:
        kind = "" if isinstance(error, ValueError | OSError) else f"{type(error).__name__}: "
        sys.exit(f"relume: {kind}{' '.join(with_flags(str(error)).split())}")
    finally:
        gc.freeze()
