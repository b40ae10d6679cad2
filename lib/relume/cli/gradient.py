from pathlib import Path
from typing import Any

import click

from relume.cli import options


@click.command()
@click.argument("image", type=Path)
@click.argument("out", type=Path)
@click.option("--prior", default="general", help="general, portraits, faces, bedrooms or buildings.")
@click.option("--method", default="fast", help="fast, or the paper's autoencoder.")
@click.option("--simulate", is_flag=True, help="IMAGE is an ordinary photo: show it to a simulated sensor first.")
@click.option("--threshold", type=float, help="The simulated sensor's.  [default: the prior's]")
@click.option("--edges", type=click.Choice(["white", "black"]), help="The colour of active pixels, if that is unclear.")
@options.weights
@options.device
@options.overwrite
def gradient(
    image: Path, out: Path, simulate: bool, threshold: float | None, edges: str | None, overwrite: bool, **how: Any
) -> None:
    """Turn a gradient camera's bits into grey pictures.

    IMAGE is a picture of bits, a folder of them, or a video, and so is OUT. A folder written to a video is one video.
    """
    from relume.gradient.priors import THRESHOLDS, check_prior
    from relume.media.files import check_output

    if threshold is not None and not simulate:
        raise ValueError("--threshold goes with --simulate; bits are recovered without it")
    check_prior(how["prior"])
    check_output(out, overwrite, *filter(None, (image, how["weights"])))
    if simulate and threshold is None:
        threshold = THRESHOLDS[how["prior"]]
    from relume.cli.converting import convert
    from relume.cli.sensing import Reading

    convert(image, out, Reading(threshold, edges), overwrite, **how)
    print(f"Wrote {out}")
