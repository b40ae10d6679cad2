"""One example of the event paper's dataset, and its file."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from relume.events.recording import Events, Exposure, write_npz
from relume.media.pictures import to_bytes

WARM_UP = 15  # samples at the start of a video that the paper does not score, while CF and MR settle


@dataclass(frozen=True)
class Sample:
    """The paper's four parts: a frame, its events, and the truth at the exposure's start in two sizes."""

    exposure: Exposure
    truth: np.ndarray
    large: np.ndarray | None  # None if the video was under four times the sensor's size
    gap: Events | None = None  # from the exposure's end until the next one begins

    @property
    def frame(self) -> np.ndarray:
        return self.exposure.camera_frame

    @property
    def events(self) -> Events:
        return Events.join([self.exposure.events, self.gap]) if self.gap else self.exposure.events

    def save(self, path: Path) -> None:
        """A recording in the project's `.npz` format, with the truth as further arrays."""
        truths = {"truth": self.truth} | ({} if self.large is None else {"truth_x4": self.large})
        more = {name: to_bytes(picture)[None] for name, picture in truths.items()}
        write_npz(path, to_bytes(self.frame)[None], [[self.exposure.begin, self.exposure.end]], self.events, **more)

    @classmethod
    def load(cls, path: Path) -> Sample:
        try:
            with np.load(path) as file:
                frame, truth = (file[key][0] / np.float32(255) for key in ("frames", "truth"))
                large = file["truth_x4"][0] / np.float32(255) if "truth_x4" in file else None
                events, (begin, end) = Events(*(file[key] for key in "txyp")), file["exposures"][0].tolist()
        except (BadZipFile, EOFError, KeyError, ValueError, zlib.error) as error:
            raise ValueError(f"{path} is damaged, or is not a sample of a simulated dataset ({error})") from error
        exposure = Exposure.of(frame, events.between(begin, end), begin, end)
        return cls(exposure, truth, large, events[events.t > end])
