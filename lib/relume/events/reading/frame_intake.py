"""The frames' half of the `Intake`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from relume.events.reading.clock import Clock
from relume.events.reading.conventions import check_limits
from relume.events.reading.spool import Spool, SpooledFrames
from relume.media.white import Levels

# Frames that are not plainly of these depths are still more likely to be so than to be dark frames of more bits.
_LIKELY_WHITES = {255: 128, 4095: 0}  # and the value that they must reach


class FrameIntake:
    def __init__(self, notes: list[str]) -> None:
        self.notes, self.clock = notes, Clock()
        self.times: list[np.ndarray] = []
        self.shape: tuple[int, ...] = ()
        self._spool, self._levels = Spool(), Levels()
        self._layout, self._colour = "", False

    def add(self, pixels: ArrayLike, begin: ArrayLike, end: ArrayLike) -> None:
        pixels = np.asarray(pixels)
        if pixels.ndim < 2 or pixels.dtype.kind not in "iuf":
            raise ValueError(f"a frame must be H×W numbers, but one is {pixels.dtype} of shape {pixels.shape}")
        check_limits(shape=pixels.shape, frames=len(self.times) + 1)
        if pixels.ndim == 3:
            coloured = pixels.shape[2] > 2 and (pixels[..., 1:3] != pixels[..., :1]).any()
            pixels = pixels[..., :3] if coloured else pixels[..., 0]
        layout = f"{pixels.shape[1]}×{pixels.shape[0]} {pixels.dtype.name}"
        self._layout, self.shape = self._layout or layout, pixels.shape[:2]
        if layout != self._layout:
            raise ValueError(f"the frames differ in size or depth: the first is {self._layout}, a later one {layout}")
        if pixels.dtype.kind != "u":
            brightest = float(pixels.max())
            if not -0.5 * max(brightest, 1) < pixels.min() <= brightest < np.inf:
                raise ValueError(f"frame {len(self.times)} holds values that are negative or not finite")
        self._levels.add(pixels)
        self._colour |= pixels.ndim == 3
        self._spool.append(pixels)
        self.times.append(self.clock.follow(np.concatenate([np.ravel(begin), np.ravel(end)]))[0])

    def frames(self, order: Sequence[int], white: float | None) -> SpooledFrames:
        return SpooledFrames(self._spool, order, white or self._white(), self._colour)

    def _white(self) -> float:
        try:
            white, brightest = self._levels.white(), self._levels.brightest
        except ValueError as error:
            raise ValueError(f"{error}; give it with white=") from None
        if not self._levels.is_plain():
            bits = white.bit_length()
            doubt = f"reach only {brightest:g}, so they may have {bits} bits or be dark frames of more"
            if brightest < _LIKELY_WHITES.get(white, np.inf):
                raise ValueError(f"the frames {doubt}; give the value of white, such as {white}, with white=")
            self.notes.append(f"The frames {doubt}. White was taken as {white}; if it is not, give white=.")
        return white
