"""One example of the event paper's dataset, and its file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from relume.events.recording import Events, Exposure, write_npz
from relume.media.pictures import to_bytes


class Sample(NamedTuple):
    """The paper's four parts: a frame, its events, and the truth at the exposure's start in two sizes."""

    exposure: Exposure
    truth: np.ndarray
    large: np.ndarray

    def save(self, path: Path) -> None:
        """A recording in the project's `.npz` format, with two more arrays."""
        exposure = self.exposure
        frames, truth, large = (to_bytes(picture)[None] for picture in (exposure.frame, self.truth, self.large))
        write_npz(path, frames, [[exposure.begin, exposure.end]], exposure.events, truth=truth, truth_x4=large)

    @classmethod
    def load(cls, path: Path) -> "Sample":
        with np.load(path) as file:
            frame, truth, large = (file[key][0] / np.float32(255) for key in ("frames", "truth", "truth_x4"))
            events = Events(*(file[key] for key in "txyp"))
            return cls(Exposure(frame, events, *file["exposures"][0].tolist()), truth, large)
