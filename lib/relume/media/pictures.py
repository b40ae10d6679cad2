"""Ordinary pictures: their files, their white level, and grey."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike
from PIL import Image, ImageOps, ImageSequence

MAX_SIDE = 4096
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
FRAME_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm"}  # a GIF among frames is a preview
PICTURE_SUFFIXES = FRAME_SUFFIXES | {".pbm", ".webp", ".gif"}
_OVERSHOOT = 1.5  # floats pass white a little after filtering


def grey(picture: np.ndarray) -> np.ndarray:
    """The brightness of an H×W×3 picture in 0..1; a grey one is returned as it is."""
    return picture if picture.ndim == 2 else (picture @ LUMA).clip(0, 1)


def to_bytes(picture: np.ndarray) -> np.ndarray:
    """A picture in 0..1 as uint8."""
    return (picture.clip(0, 1) * 255 + 0.5).astype(np.uint8)


def white_level(kind: DTypeLike, brightest: float, widened: bool = False) -> float:
    """The stored value of white. `widened` says that every value is an 8-bit one stretched to 16 bits."""
    if kind == np.uint8:
        return 255
    if widened:
        return 65535
    if np.dtype(kind).kind == "f":
        slack, levels = _OVERSHOOT, [1, 255, 65535]
    else:
        slack, levels = 1, [255, 1023, 4095, 65535]  # 10- and 12-bit sensors are saved in 16-bit files
    for level in levels:
        if brightest <= slack * level:
            return level
    raise ValueError(f"the values reach {brightest:g}, so it is unclear what white is")


def check_size(shape: tuple[int, ...]) -> None:
    """Refuse the frame that a header claims, before any memory is spent on it."""
    if not 0 < min(shape[:2]) <= max(shape[:2]) <= MAX_SIDE:
        raise ValueError(f"a size of {shape[1]}×{shape[0]} is outside the limit of {MAX_SIDE}×{MAX_SIDE} pixels")
    if len(shape) > 3 or np.prod(shape[2:]) > 4:
        raise ValueError(f"a frame must be H×W, or H×W×3 in colour, but its shape is {shape}")


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES and not path.name.startswith(".") and path.is_file()


def pages(path: Path) -> Iterator[np.ndarray]:
    """Each picture in a file, upright and grey, as float32 with white at 1. A GIF or a TIFF may hold several."""
    try:
        with Image.open(path) as file:
            # The further pages of a phone's JPEG are previews and depth maps.
            for page in [file] if file.format == "MPO" else ImageSequence.Iterator(file):
                values = np.asarray(ImageOps.exif_transpose(page).convert("F"))
                kind = {"F": np.float32, "I": np.uint16}.get(page.mode[0], np.uint8)
                yield values / np.float32(white_level(kind, values.max(), widened=kind == np.uint16))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path} cannot be read as a picture: {error}") from error


def read_grey(path: Path) -> np.ndarray:
    """The first of a file's `pages`."""
    return next(pages(path))


def resize(picture: np.ndarray, height: int, width: int) -> np.ndarray:
    """Bicubic, with antialiasing."""
    return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.BICUBIC)).clip(0, 1)
