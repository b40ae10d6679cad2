"""Random parts of training pictures, for the gradient camera."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

Shape = tuple[int, int]
Pictures = Sequence[Image.Image]  # in mode F, white at 1

_FILTERS = Image.Resampling.BOX, Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS
_LEAST_SHARE = {"general": 0.25, "faces": 0.88, "portraits": 0.75}  # of a picture's side; 0.65 for other kinds


def crop(pictures: Pictures, kind: str, shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """Part of a random picture, resized to `shape`. The narrower its `kind`, the more of its layout is kept."""
    picture, is_person = pictures[int(rng.integers(len(pictures)))], kind in ("faces", "portraits")
    size, wanted = np.array(picture.size), np.array(shape[::-1])
    widest = (size / wanted).min()
    zoom = max(widest * min(rng.uniform(_LEAST_SHARE.get(kind, 0.65), 1.08), 1), min(widest, 1))
    stretch = 0.03 if is_person else 0.2
    box = np.minimum(wanted * zoom * rng.uniform(1 - stretch, 1 + stretch, 2), size)
    corner = (size - box) * rng.uniform(0, 1, 2)
    if is_person and rng.random() < 0.4:
        picture = _tilted(picture, rng.normal(0, 4))
    resized = picture.resize(shape[::-1], _FILTERS[rng.integers(4)], (*corner, *np.minimum(corner + box, size)))
    grey = np.asarray(resized).clip(0, 1)
    # Collections of photos are full of charts and white backdrops; what a camera sees is not.
    if kind in ("general", "scenes") and (grey > 0.92).mean() > 0.25 and rng.random() < 0.85:
        return crop(pictures, kind, shape, rng)
    grey = grey ** rng.lognormal(0, 0.07) * rng.lognormal(0, 0.035)
    return np.ascontiguousarray(grey.clip(0, 1)[:, :: rng.choice([-1, 1])], np.float32)


def _tilted(picture: Image.Image, degrees: float) -> Image.Image:
    """Turned about its middle. The corners that this leaves empty keep what they showed."""
    turned = np.asarray(picture.rotate(degrees, Image.Resampling.BICUBIC, fillcolor=-1))
    return Image.fromarray(np.where(turned < -0.5, np.asarray(picture), turned))
