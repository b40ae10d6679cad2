"""The public pictures that test sets are made from, and how a result names them. All of it is for testing only."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import skimage.data

from relume.media.pictures import grey

BUNDLED_PHOTOS = ("astronaut", "camera", "coffee", "chelsea", "rocket", "immunohistochemistry", "brick", "coins")


@dataclass(frozen=True)
class Source:
    """Where a result's data came from, which decides its title and its folder."""

    title: str
    restricted: bool = False  # its terms do not allow pictures of it in the repository
    stand_in: bool = False


def photo(name: str) -> np.ndarray:
    """One of scikit-image's bundled pictures, as grey float32 in 0..1."""
    return grey(getattr(skimage.data, name)() / np.float32(255))


def clips() -> list[Path]:
    """The test clips; none if they are out of reach."""
    from relume.media.downloads import download  # training names its data with `Source`, and needs no downloader

    folder = download("clips")
    return sorted(folder.glob("*.mp4")) if folder else []
