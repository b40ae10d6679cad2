"""Which stored value is white. Sensors of 10, 12 and 14 bits are saved in wider types, so the type does not say."""

import numpy as np

_WHITES = 255, 1023, 4095, 16383, 65535
_OVERSHOOT = {1: 1.5, 255: 1.5} | dict.fromkeys(_WHITES[1:], 1.1)  # fractions pass white a little after filtering
_NEAR_WHITE = 0.9
_COINCIDENCE = 1e-4  # the chance below which a pattern in the values is believed
_SAMPLE = 2**15  # values of each picture in which patterns are sought


class Levels:
    """The values in one picture or in many, and what they say about white.

    >>> levels = Levels(np.arange(60, dtype=np.uint16) * 257)  # dark, but plainly 8 bits stretched to 16
    >>> levels.white(), levels.is_plain()
    (65535, True)
    """

    def __init__(self, *pictures: np.ndarray) -> None:
        self.brightest = 0.0
        self._seen = np.zeros(2**16, bool)
        self._bytes, self._words, self._floats, self._fractions = True, False, False, False
        for picture in pictures:
            self.add(picture)

    def add(self, picture: np.ndarray) -> None:
        if picture.dtype == np.uint8:
            return
        self._bytes = False
        self._words |= picture.dtype.kind in "iu" and picture.itemsize == 2
        self._floats |= picture.dtype.kind == "f"
        self.brightest = max(self.brightest, float(picture.max()))
        sample = picture.ravel()[:: (picture.size // _SAMPLE) | 1].astype(np.float64)
        whole = np.nan_to_num(sample).round()
        self._fractions |= bool((whole != sample).any())
        self._seen[whole.clip(0, 2**16 - 1).astype(np.intp)] = True

    def white(self) -> int:
        """The white that a pattern in the values shows, or else the least that holds them all."""
        if self._bytes:
            return 255
        if self._floats and self.brightest <= _OVERSHOOT[1]:
            return 1
        for white in _WHITES:
            if self.brightest <= white * (_OVERSHOOT[white] if self._fractions else 1):
                return self._stretched() or self._shifted() or white
        raise ValueError(f"the values reach {self.brightest:g}, so it is unclear what white is")

    def is_plain(self) -> bool:
        """Whether `white` is more than a guess: dark pictures of more bits would hold the same values."""
        white = self.white()
        if self._bytes or not self.brightest or white not in _WHITES[:-1] or (white == 255 and not self._words):
            return True
        return self.brightest >= _NEAR_WHITE * white or bool(self._stretched())

    def _values(self) -> np.ndarray:
        """The values above black; none if they can be taken for plain 8-bit ones."""
        return np.flatnonzero(self._seen[1:] & (self._words or self.brightest > 255)) + 1

    def _stretched(self) -> int | None:
        """The white to which 8-bit values were stretched, if they were."""
        values = self._values()
        for white in reversed(_WHITES[1:]):
            step = white / 255
            on_steps = (np.abs(values - (values / step).round() * step) < 1).all()
            if on_steps and self.brightest <= white + 1 and (2 / step) ** len(values) < _COINCIDENCE:
                return white
        return None

    def _shifted(self) -> int | None:
        """The white of values that were shifted to the top bits, if they were."""
        values = self._values()
        for step in (256, 64, 16, 4):
            if (values % step).any() or step ** -len(values) > _COINCIDENCE:
                continue
            of_8_bits, at_the_top = 255 * step, 2**16 - step
            if step == 64 and self.brightest < _NEAR_WHITE * of_8_bits:
                return at_the_top  # 10 bits in 16, as a DAVIS gives them, are far more usual than 8 in 14
            if self.brightest <= of_8_bits:
                return of_8_bits
            return at_the_top if step > 4 else None
        return None


def white_level(picture: np.ndarray) -> int:
    """The best guess at the stored value of white."""
    return 255 if picture.dtype == np.uint8 else Levels(picture).white()
