"""Training pictures from a folder: any folder, or one with a subfolder for each prior. Some are held out."""

import zlib
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from relume.events.simulation.scenes import Photo
from relume.gradient.priors import THRESHOLDS
from relume.media.pictures import is_picture, read_grey

# Each kind of training picture for the gradient camera, and its prior.
KINDS = {prior: prior for prior in THRESHOLDS} | {"scenes": "general", "churches": "buildings"}
_LARGEST = 1024, 1024
_HELD_OUT = 16  # one in so many
_FINGERPRINTED = 2**16  # bytes of each file


class Split(NamedTuple):
    """`validation` is empty if there is too little data to hold any out. `core` leaves out the further `KINDS`."""

    training: Any
    validation: Any
    files: list[Path]
    core: Split | None = None


def held_out[T](items: Sequence[T]) -> tuple[list[T], list[T]]:
    """For training and for validation. Neighbours stay in pairs, because two portraits often show one person."""
    together = 2 if len(items) > 3 else 1
    held = [place // together % _HELD_OUT == 1 for place in range(len(items))]
    training = [item for item, is_held in zip(items, held, strict=True) if not is_held]
    return training, [item for item, is_held in zip(items, held, strict=True) if is_held]


def fingerprint(files: Sequence[Path]) -> int:
    """Tells one set of files from another of the same names."""
    total = 0
    for path in files:
        with path.open("rb") as file:
            total = zlib.crc32(file.read(_FINGERPRINTED) + str(path.stat().st_size).encode(), total)
    return total


def of_prior(folder: Path, prior: str) -> Split:
    """The pictures in the prior's own subfolder if there is one, and otherwise all in `folder`."""
    own = _subfolder(folder, prior)
    return pictures_in(own if own.is_dir() else folder)


def of_kinds(folder: Path, prior: str) -> Split:
    """The prior's pictures, together with those of any further kind that it covers and that has a subfolder."""
    others = [kind for kind in KINDS if KINDS[kind] == prior != kind and (folder / kind).is_dir()]
    splits = [of_prior(folder, kind) for kind in (prior, *others)]
    training, validation, files = (list(chain(*parts)) for parts in zip(*(each[:3] for each in splits), strict=True))
    return Split(training, validation, files, core=splits[0])


def pictures_in(folder: Path) -> Split:
    if not folder.is_dir():
        raise NotADirectoryError(f"there is no folder at {folder}")
    files = sorted(filter(is_picture, folder.rglob("*")))
    if not files:
        raise ValueError(f"{folder} holds no photos")
    pictures = []
    for path in files:
        pictures.append(Image.fromarray(read_grey(path)))
        pictures[-1].thumbnail(_LARGEST)
    return Split(*held_out(pictures), files)


def of_every_prior(folder: Path) -> Split:
    """By prior. One without a subfolder learns from the general pictures."""
    return of_every_kind(folder, dict.fromkeys(THRESHOLDS, "general"))


def of_every_kind(folder: Path, kinds: Mapping[str, str] = KINDS) -> Split:
    """By kind. One without a subfolder learns from the kind that `kinds` gives for it, or else the general pictures."""
    found = {kind: of_prior(folder, kind) for kind in kinds if kind == "general" or _subfolder(folder, kind).is_dir()}
    core = {kind: split for kind, split in found.items() if kind in THRESHOLDS}
    return _by_kind(found, kinds)._replace(core=_by_kind(core, kinds))


def _by_kind(found: Mapping[str, Split], kinds: Mapping[str, str]) -> Split:
    splits = {kind: found.get(kind) or found.get(other) or found["general"] for kind, other in kinds.items()}
    validation = {kind: split.validation for kind, split in splits.items()}
    return Split(
        {kind: split.training for kind, split in splits.items()},
        validation if all(validation.values()) else {},
        [file for split in found.values() for file in split.files],
    )


def photos(folder: Path) -> Split:
    """The general pictures, ready to move before an event camera."""
    *parts, files, _ = of_prior(folder, "general")
    training, validation = ([Photo.of(np.asarray(picture)) for picture in part] for part in parts)
    return Split(training, validation, files)


def _subfolder(folder: Path, prior: str) -> Path:
    return folder / ("photos" if prior == "general" else prior)
