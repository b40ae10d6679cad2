"""The options of `relume.read`. The command line makes its flags from them, so this module imports nothing heavy."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def _option(kind: type, meaning: str) -> Any:
    return field(default=None, metadata={"type": kind, "help": meaning})


@dataclass(frozen=True)
class Options:
    """What a file may leave open. Each is needed only when a message asks for it, as `name=`."""

    exposure_ms: float | None = _option(float, "The length of every exposure, centred on the frame's time.")
    offset_ms: float | None = _option(
        float, "How far the events' clock is ahead of the frames'; estimated if left out."
    )
    time_unit: str | None = _option(str, "s, ms, us or ns, if that is unclear.")
    white: float | None = _option(float, "The stored value of a white pixel, if that is unclear.")
    columns: str | None = _option(str, "The order of a text file's columns, such as xypt; _ skips one.")
    camera: str | None = _option(str, "Which camera of several, such as left.")
    frames_folder: str | Path | None = _option(Path, "A folder of frames and their times, if the file has none.")
    as_is: bool = _option(bool, "Neither line the events up with the frames, nor refuse them if they do not fit.")

    def __post_init__(self) -> None:
        if self.time_unit not in (None, *NANOSECONDS):
            raise ValueError(f"time_unit must be one of {', '.join(NANOSECONDS)}, not {self.time_unit!r}")
        for name, value in (("exposure_ms", self.exposure_ms), ("white", self.white)):
            if value is not None and not 0 < value < 1e10:
                raise ValueError(f"{name} must be a number above 0, not {value}")
        if not abs(self.offset_ms or 0) < 1e15:
            raise ValueError(f"offset_ms must be a finite number, not {self.offset_ms}")
