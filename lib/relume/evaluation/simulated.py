"""A dataset from `relume simulate`, as a test set."""

from collections import Counter
from pathlib import Path

import numpy as np

from relume.evaluation.cases import Case, CaseSet
from relume.evaluation.sources import Source
from relume.events.recording import Recording
from relume.events.simulation.sample import WARM_UP, Sample

_PAPER_FRAMES = 90  # of a video, the paper scores frames 16 to 90
_LONG_ENOUGH = 95  # samples in each of its videos


def case_of(sample: Sample) -> Case:
    large = None if sample.large is None else sample.large[None]
    return Case(sample.exposure, sample.truth[None], at=np.zeros(1), large=large)


class Simulated(CaseSet):
    """Every sample under `folder`. With `as_published`, only frames 16 to 90 of videos as long as the paper's."""

    def __init__(self, folder: Path, as_published: bool) -> None:
        files = sorted(file for file in (*folder.glob("*.npz"), *folder.glob("*/*.npz")) if file.stem.isdecimal())
        lengths = Counter(file.parent for file in files)
        self.files = [
            file
            for file in files
            if not (as_published and lengths[file.parent] >= _LONG_ENOUGH) or WARM_UP <= int(file.stem) < _PAPER_FRAMES
        ]
        places = [(file.parent.name, int(file.stem)) for file in self.files]
        super().__init__(Source(f"{folder.resolve().name}, simulated events", restricted=True), places)

    def case(self, index: int) -> Case:
        return case_of(Sample.load(self.files[index]))

    def recording(self, video: str) -> Recording:
        from relume.events.reading import formats, options  # training uses this set, and needs no reader

        folder = next(file.parent for file in self.files if file.parent.name == video)
        return formats.read(folder, options.Options())
