from pathlib import Path
from typing import Any

import click

from relume.cli import options


@click.command()
@click.argument("data")
@click.argument("out", type=Path)
@click.option(
    "--method",
    multiple=True,
    default=["fast"],
    help="A method, frame for the camera's own, module:function, or METHOD=WEIGHTS; may be repeated.",
)
@click.option("--at", type=float, multiple=True, help="Score only this instant.  [default: all that have a truth]")
@click.option("--scale", default=1, help="1, or 4 for super-resolution.")
@click.option("--summary", type=Path, multiple=True, help="Write the summary too, as .csv, .md or .tex.")
@options.device
@options.overwrite
def evaluate(
    data: str,
    out: Path,
    method: tuple[str, ...],
    at: tuple[float, ...],
    scale: int,
    summary: tuple[Path, ...],
    device: str | None,
    overwrite: bool,
) -> None:
    """Score methods on a test set.

    DATA is one of our test sets by name, a dataset from `relume simulate`, or REBlur or GoPro with raw events. OUT.csv
    gets a row for each case, instant and method; OUT.md or OUT.tex gets the summary.
    """
    import relume
    from relume.evaluation.tables import check_suffix
    from relume.media.files import check_output
    from relume.media.results import publishing

    for path in (out, *summary):
        check_suffix(path)
        check_output(path, overwrite)
    if len({path.resolve() for path in (out, *summary)}) <= len(summary):
        raise ValueError("OUT and each --summary must be different files")
    scores = relume.evaluate(data, {text: _choice(text) for text in method}, at=at or None, scale=scale, device=device)
    print(table := scores.summary())
    for path in (out, *summary):
        with publishing(path, overwrite) as partial:
            save = scores.save if path is out else table.save
            save(partial)
        print(f"Wrote {path}")


def _choice(text: str) -> dict[str, Any]:
    from relume.evaluation.naming import method_named

    name, _, weights = text.partition("=")
    return {"method": method_named(name), "weights": weights or None}
