"""Picture files, read as grey."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence

FRAME_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm"}  # a GIF among frames is a preview
SUFFIXES = FRAME_SUFFIXES | {".pbm", ".webp", ".gif"}


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and path.is_file()


def pages(path: Path) -> Iterator[np.ndarray]:
    """Each picture in a file, upright, as float32 with white at 1. A GIF or a TIFF may hold several."""
    try:
        with Image.open(path) as file:
            # The further pages of a phone's JPEG are previews and depth maps.
            for page in [file] if file.format == "MPO" else ImageSequence.Iterator(file):
                white = 1 if page.mode == "F" else 65535 if page.mode.startswith("I") else 255
                yield np.asarray(ImageOps.exif_transpose(page).convert("F")) / np.float32(white)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path} cannot be read as a picture: {error}") from error


def read(path: Path) -> np.ndarray:
    """The first of a file's `pages`."""
    return next(pages(path))


def resize(picture: np.ndarray, height: int, width: int) -> np.ndarray:
    """Bicubic, with antialiasing."""
    return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.BICUBIC)).clip(0, 1)
