"""What `relume gradient` does: a picture, a folder or a video of bits in, and the same in grey out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tqdm import tqdm

from relume import video
from relume.gradient.bits import NotBitsError, as_bits
from relume.gradient.recovery import recover, stream
from relume.gradient.sensor import sense
from relume.media.files import replacing
from relume.media.numbering import in_order
from relume.media.pictures import PICTURE_SUFFIXES, is_picture, pages, read_grey, to_bytes

_FOLDER_RATE = 30
_STILL_SUFFIXES = ".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".webp"


@dataclass(frozen=True)
class Reading:
    """How pictures become bits: sensed at `threshold` if there is one, or else taken as they are."""

    threshold: float | None = None
    edges: str | None = None  # white or black

    def bits(self, path: Path, pictures: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        for number, picture in enumerate(pictures):
            if self.threshold is not None:
                yield sense(picture, self.threshold)
                continue
            try:
                bits = as_bits(picture)
            except NotBitsError:
                advice = "to show it to a simulated gradient camera first, add --simulate"
                raise ValueError(f"{path} is an ordinary photo, not bits; {advice}") from None
            # The top left pixel has no neighbours, so it is off unless the picture is a negative or a crop.
            if not self.edges and not number and bits[0, 0] and bits.mean() > 0.6:
                raise ValueError(f"{path} is mostly white, and may be a negative: give --edges black or --edges white")
            yield ~bits if self.edges == "black" else bits


def convert(source: Path, out: Path, reading: Reading, **options: Any) -> None:
    """`options` are those of `recover`. A folder is a video only if `out` is one."""
    if not source.exists():
        raise FileNotFoundError(f"there is no file or folder at {source}")
    if source.is_dir():
        if not (paths := in_order(filter(is_picture, source.iterdir()))):
            raise ValueError(f"{source} holds no pictures")
        if out.suffix.lower() not in video.CODECS:
            return _convert_each(paths, out, reading, options)
        frames, rate = reading.bits(source, map(read_grey, paths)), None
    elif source.suffix.lower() in PICTURE_SUFFIXES:
        frames = reading.bits(source, pages(source))
        if len(start := list(islice(frames, 2))) == 1 and out.suffix.lower() not in video.CODECS:
            return _save(out, recover(start[0], **options))
        frames, rate = chain(start, frames), video.frame_rate(source) if source.suffix.lower() == ".gif" else None
    else:
        frames, rate = reading.bits(source, video.read(source)), video.frame_rate(source)
    rate = rate or _FOLDER_RATE
    greys = tqdm(stream(frames, **options), unit=" frames", leave=False, disable=None)
    return video.write(out, ((round(1e6 * number / rate), grey) for number, grey in enumerate(greys)), rate)


def _convert_each(paths: list[Path], out: Path, reading: Reading, options: dict[str, Any]) -> None:
    names: dict[str, Path] = {}
    for path in paths:
        if (twin := names.setdefault(f"{path.stem}.png", path)) != path:
            raise ValueError(f"{twin.name} and {path.name} would both become {path.stem}.png")
    video.check_folder(out, lambda name: name in names)
    with replacing(out) as partial:
        for name, path in tqdm(names.items(), unit=" pictures", leave=False, disable=None):
            if len(bits := list(islice(reading.bits(path, pages(path)), 2))) > 1:
                raise ValueError(f"{path} holds several frames: convert it by itself")
            _save(partial / name, recover(bits[0], **options))


def _save(path: Path, grey: np.ndarray) -> None:
    if path.suffix.lower() not in _STILL_SUFFIXES or path.is_dir():
        raise ValueError(f"one picture goes to a file that ends in {', '.join(_STILL_SUFFIXES)}, not to {path}")
    with replacing(path) as partial:
        Image.fromarray(to_bytes(grey)).save(partial, quality=95, compress_level=1)
