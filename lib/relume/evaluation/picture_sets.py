"""Test pictures and videos for the gradient camera: downloads, and stand-ins cut from the bundled photos."""

from collections.abc import Iterable
from functools import cache
from itertools import islice

import numpy as np

from relume import video
from relume.evaluation import event_sets, sources
from relume.evaluation.sources import Source
from relume.media import downloads
from relume.media.pictures import is_picture, read_grey, resize

SIDES = {"general": 192, "portraits": 160, "faces": 96, "bedrooms": 160, "buildings": 160}  # the shorter one
_TITLES = {
    "portraits": "London Set portraits, in place of BIWI",
    "faces": "UTKFace, in place of WIDER",
    "bedrooms": "Houses dataset bedrooms, in place of LSUN",
    "buildings": "Houses dataset fronts, in place of LSUN churches",
}
# A bundled photo, then a square's left, top and side in its pixels.
_CUTS = {
    "portraits": [("astronaut", 80, 0, 290), ("camera", 100, 40, 240)],
    "faces": [
        ("astronaut", 172, 68, 104),
        ("astronaut", 162, 56, 124),
        ("camera", 180, 100, 100),
        ("chelsea", 110, 10, 280),
    ],
    "bedrooms": [("coffee", 100, 0, 400), ("chelsea", 60, 0, 300), ("coins", 40, 0, 300), ("astronaut", 0, 0, 512)],
    "buildings": [("rocket", 100, 0, 427), ("camera", 0, 0, 512), ("camera", 312, 80, 200), ("brick", 0, 0, 300)],
}

PictureSet = tuple[list[np.ndarray], Source]


@cache
def bundled(prior: str) -> PictureSet:
    """The test set for `general`; for any other prior, a few crops that only resemble its kind."""
    if prior == "general":
        return _reduced(map(sources.photo, sources.BUNDLED_PHOTOS), SIDES[prior]), Source("the bundled photos")
    cuts = (sources.photo(name)[top : top + side, left : left + side] for name, left, top, side in _CUTS[prior])
    title = f"crops of the bundled photos, as a stand-in for {prior}"
    return _reduced(cuts, SIDES[prior]), Source(title, stand_in=not downloads.download(prior))


def downloaded() -> dict[str, PictureSet]:
    """The real test set of each prior but `general`; none unless all are within reach."""
    sets = {}
    for prior, title in _TITLES.items():
        if not (folder := downloads.download(prior)):
            return {}
        pictures = map(read_grey, sorted(filter(is_picture, folder.iterdir())))
        sets[prior] = _reduced(pictures, SIDES[prior]), Source(title, restricted=True)
    return sets


def photo_videos(length: int, count: int = 3) -> PictureSet:
    """Bundled photos in two layers, which move one to three pixels a frame."""
    scenes = (event_sets.scene(seed, exposures=length / 4) for seed in range(count))
    return [scene.render(np.linspace(0, 1, length)).clip(0, 1) for scene in scenes], Source("moving photos")


def clips(length: int) -> PictureSet | None:
    """The test clips at 320×180, if they are within reach."""
    if not sources.clips():
        return None
    videos = [np.stack(_reduced(islice(video.read(clip), length), 180)) for clip in sources.clips()]
    return videos, Source("the test clips", restricted=True)


def _reduced(pictures: Iterable[np.ndarray], side: int) -> list[np.ndarray]:
    return [resize(each, *(round(old * side / min(each.shape)) for old in each.shape)) for each in pictures]
