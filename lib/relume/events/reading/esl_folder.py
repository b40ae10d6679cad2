"""The layouts of eSL-Net and eSL-Net++: `images/N.png` beside `mat/eventN.mat`, under several names."""

from pathlib import Path

import numpy as np
from scipy.io import loadmat

from relume.events.reading.intake import Intake
from relume.events.reading.options import Options
from relume.events.recording import Recording
from relume.media.numbering import numbered
from relume.media.pictures import FRAME_SUFFIXES, read_stored

_COLUMNS = [f"section_event_{name}" for name in ("timestamp", "x", "y", "polarity")]
_SHUTTER = ["start_timestamp", "end_timestamp"]
_SECTIONS_COMPARED = 5


def read(path: Path, options: Options) -> Recording:
    intake, (picture_folder, section_folder) = Intake(options), _folders(path)
    pictures, sections = numbered(picture_folder, FRAME_SUFFIXES), numbered(section_folder, {".mat"})
    if not (pairs := sorted(pictures.keys() & sections.keys())):
        raise ValueError(f"no picture in {picture_folder} has a file of the same number in {section_folder}")
    if unpaired := len(pictures) - len(pairs):
        intake.notes.append(f"{unpaired} frames have no .mat file, and so no time; they were left out.")
    is_video_of_a_set = section_folder.parent.name == "eventstream_mat"
    swapped = is_video_of_a_set and _is_swapped([sections[number] for number in pairs], pictures[pairs[0]])
    if swapped:
        intake.notes.append("The events' x and y were swapped, as in eSL-Net++'s GoPro set, and were put back.")
    for number in pairs:
        t, x, y, p, begin, end = _section(sections[number])
        intake.add_section(t, *((y, x) if swapped else (x, y)), p)
        intake.add_frame(read_stored(pictures[number]), begin, end)
    return intake.finish()


def _folders(path: Path) -> tuple[Path, Path]:
    """Those of the pictures and of the events. eSL-Net++'s test sets hold a folder for each video in both."""
    if path.resolve().parent.name in ("blur_images", "eventstream_mat"):
        root, video = path.resolve().parents[1], path.resolve().name
        return root / "blur_images" / video, root / "eventstream_mat" / video
    pictures = path / ("blur_images" if (path / "blur_images").is_dir() else "images")
    sections = path / ("mat" if (path / "mat").is_dir() else "eventstream_mat")
    videos = sorted({file.parent for file in sections.glob("*/*.mat")})
    if not videos or any(sections.glob("*.mat")):
        return pictures, sections
    if len(videos) > 1:
        raise ValueError(f"this dataset holds {len(videos)} videos; name one, such as {videos[0]}")
    return pictures / videos[0].name, videos[0]


def _section(path: Path) -> list[np.ndarray]:
    try:
        section = loadmat(path, variable_names=_COLUMNS + _SHUTTER)
    except Exception as error:  # SciPy has half a dozen kinds for a broken file
        raise ValueError(f"{path.name} is damaged, cut short or not a MATLAB 5 file ({error})") from error
    if missing := [name for name in _COLUMNS + _SHUTTER if name not in section]:
        raise ValueError(f"{path.name} lacks {', '.join(missing)}")
    return [section[name] for name in _COLUMNS + _SHUTTER]


def _is_swapped(sections: list[Path], picture: Path) -> bool:
    """Whether the events fit the picture only with x as the row."""
    height, width = read_stored(picture).shape[:2]
    spread = sections[:: max(len(sections) // _SECTIONS_COMPARED, 1)]
    x, y = np.max([[column.max(initial=0) for column in _section(path)[1:3]] for path in spread], axis=0)
    return bool((x > width or y > height) and x <= height and y <= width)
