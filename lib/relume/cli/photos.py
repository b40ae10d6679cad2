from pathlib import Path

import click


@click.command()
@click.argument("out", type=Path, default="photos")
def photos(out: Path) -> None:
    """Fetch the photos that the event networks learned from, into the folder OUT. Run it again to finish."""
    from relume.recipes.photos import fetch_training_photos

    print(f"{fetch_training_photos(out)} photos are in {out}")
