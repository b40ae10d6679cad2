"""The eSL-Net authors' layout: `images/N.png` beside `mat/eventN.mat`."""

from pathlib import Path

from scipy.io import loadmat

from relume.events.reading.frame_list import read_pixels
from relume.events.reading.intake import Intake
from relume.events.reading.options import Options
from relume.events.recording import Recording
from relume.media.numbering import numbered
from relume.media.pictures import FRAME_SUFFIXES

_COLUMNS = [f"section_event_{name}" for name in ("timestamp", "x", "y", "polarity")]
_SHUTTER = ["start_timestamp", "end_timestamp"]


def read(path: Path, options: Options) -> Recording:
    intake = Intake(options)
    pictures, sections = numbered(path / "images", FRAME_SUFFIXES), numbered(path / "mat", {".mat"})
    if not (pairs := sorted(pictures.keys() & sections.keys())):
        raise ValueError("no picture in images/ has a file of the same number in mat/")
    if unpaired := len(pictures) - len(pairs):
        intake.notes.append(f"{unpaired} frames have no .mat file, and so no time; they were left out.")
    for number in pairs:
        section = loadmat(sections[number], variable_names=_COLUMNS + _SHUTTER)
        if missing := [name for name in _COLUMNS + _SHUTTER if name not in section]:
            raise ValueError(f"{sections[number].name} lacks {', '.join(missing)}")
        intake.add_section(*(section[name] for name in _COLUMNS))
        intake.add_frame(read_pixels(pictures[number]), *(section[name] for name in _SHUTTER))
    return intake.finish()
