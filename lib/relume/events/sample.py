"""One example of the event paper's dataset, and its file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from relume.files import replacing
from relume.recording import Events, Exposure, to_bytes

_PICTURES = ("frames", "truth", "truth_x4")


class Sample(NamedTuple):
    """The paper's four parts: a frame, its events, and the truth at the exposure's start in two sizes."""

    exposure: Exposure
    truth: np.ndarray
    large: np.ndarray

    def save(self, path: Path) -> None:
        """A recording in the project's `.npz` format, with two more arrays."""
        exposure = self.exposure
        pictures = (to_bytes(picture)[None] for picture in (exposure.frame, self.truth, self.large))
        arrays = dict(zip(_PICTURES, pictures, strict=True)) | vars(exposure.events)
        with replacing(path) as partial:
            np.savez_compressed(partial, allow_pickle=False, exposures=[[exposure.begin, exposure.end]], **arrays)

    @classmethod
    def load(cls, path: Path) -> "Sample":
        with np.load(path) as file:
            frame, truth, large = (file[key][0] / np.float32(255) for key in _PICTURES)
            events = Events(*(file[key] for key in "txyp"))
            return cls(Exposure(frame, events, *file["exposures"][0].tolist()), truth, large)
