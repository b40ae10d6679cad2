"""Training pictures from a folder: any folder, or one with a subfolder for each prior. Each comes with its count."""

from pathlib import Path

import numpy as np
from PIL import Image

from relume.events.simulation.scenes import Photo
from relume.gradient.priors import THRESHOLDS
from relume.media.pictures import is_picture, read_grey

_LARGEST = 1024, 1024


def of_prior(folder: Path, prior: str) -> tuple[list[Image.Image], int]:
    """The pictures in the prior's own subfolder if there is one, and otherwise all in `folder`."""
    folder = own if (own := _subfolder(folder, prior)).is_dir() else folder
    if not folder.is_dir():
        raise NotADirectoryError(f"there is no folder at {folder}")
    pictures = []
    for path in sorted(filter(is_picture, folder.rglob("*"))):
        pictures.append(Image.fromarray(read_grey(path)))
        pictures[-1].thumbnail(_LARGEST)
    if not pictures:
        raise ValueError(f"{folder} holds no photos")
    return pictures, len(pictures)


def of_every_prior(folder: Path) -> tuple[dict[str, list[Image.Image]], int]:
    """A prior without a subfolder learns from the general pictures."""
    present = [prior for prior in THRESHOLDS if prior == "general" or _subfolder(folder, prior).is_dir()]
    sets = {prior: of_prior(folder, prior)[0] for prior in present}
    return {prior: sets.get(prior, sets["general"]) for prior in THRESHOLDS}, sum(map(len, sets.values()))


def photos(folder: Path) -> tuple[list[Photo], int]:
    """The general pictures, ready to move before an event camera."""
    pictures, count = of_prior(folder, "general")
    return [Photo.of(np.asarray(picture)) for picture in pictures], count


def _subfolder(folder: Path, prior: str) -> Path:
    return folder / ("photos" if prior == "general" else prior)
