"""The photos that the shipped event networks learned from: CID22 (CC BY-SA 4.0) and CLIC 2025 (Unsplash licence)."""

from pathlib import Path

from PIL import Image
from tqdm.auto import tqdm

from relume.media import downloads
from relume.media.files import replacing

_SHORTER_SIDE = 720


def fetch_training_photos(folder: Path) -> int:
    """Put them into `folder`, grey and reduced as for training, and return their count. No file is replaced."""
    names = downloads.files_of(downloads.FOR_TRAINING)
    for name in tqdm(names, unit=" photos", leave=False, disable=None):
        path = folder / Path(name).name
        if path.exists():
            continue
        original = downloads.download(name)
        if not original:
            raise OSError(f"{name} could not be downloaded; check the network, and run this again")
        with Image.open(original) as photo, replacing(path) as partial:
            zoom = min(_SHORTER_SIDE / min(photo.size), 1)
            size = round(zoom * photo.width), round(zoom * photo.height)
            photo.convert("L").resize(size, Image.Resampling.BOX).save(partial)
    return len(names)
