"""Telling bits, however they were saved, from an ordinary picture."""

import numpy as np

from relume.media.white import white_level

_CLEAR_LEAN = 2.5
_FEWEST_LINES = 24  # from which repeats are told from chance


class NotBitsError(ValueError):
    """A picture has shades of grey that compression does not explain."""


def as_bits(frame: np.ndarray) -> np.ndarray:
    """One H×W frame as booleans. It may hold any two values, or black and white as lossy compression left them."""
    if frame.dtype == bool:
        return frame
    low, high = float(frame.min()), float(frame.max())
    if not np.isfinite(high - low):
        raise ValueError("the bits hold values that are not finite")
    if high > low and ((frame == low) | (frame == high)).all() and (low <= 0 or high > 2 * low):
        return frame == high
    levels = frame / np.float32(white_level(np.array([high])))
    bits = levels > 0.5
    steps = np.concatenate([np.diff(levels, axis=axis)[np.diff(bits, axis=axis)] for axis in (0, 1)])
    # Bits leap across mid-grey, even in a poor JPEG; a photo creeps across it, or lies well away from both ends.
    leaps = not len(steps) or np.median(np.abs(steps)) > 0.5
    if not leaps or np.abs(levels - bits).mean() > (0.2 if len(steps) else 0.01):
        raise NotBitsError("this is an ordinary picture, not bits; `relume.gradient.sense` makes bits from one")
    return bits


def may_be_negative(bits: np.ndarray) -> bool:
    """Whether H×W `bits` look as if their active pixels had been saved as black."""
    top_left, top_right, bottom_left, bottom_right = bits[:-1, :-1], bits[:-1, 1:], bits[1:, :-1], bits[1:, 1:]
    # An odd pixel turns on the ones to its right and below it, so rising pairs outnumber falling ones.
    rising = np.count_nonzero(top_right & bottom_left & ~top_left & ~bottom_right)
    falling = np.count_nonzero(top_left & bottom_right & ~top_right & ~bottom_left)
    lean, active = (rising - falling) / np.sqrt(rising + falling + 1), bits.mean()  # in standard deviations
    if not bits[0, 0]:
        return bool(active > 0.5 and lean < -_CLEAR_LEAN)
    # The top left pixel has no neighbours, so it is off unless the picture is a negative or a crop.
    return bool(active > 0.6 or lean < _CLEAR_LEAN)


def enlargement(bits: np.ndarray) -> float:
    """How many times H×W `bits` were enlarged by repeating their rows and columns; 1 if they were not."""
    steps = [np.diff(np.flatnonzero(np.diff(bits, axis=axis).any(1 - axis))) for axis in (0, 1)]
    if min(map(len, steps)) < _FEWEST_LINES or len(np.unique(np.packbits(bits, axis=1), axis=0)) < _FEWEST_LINES:
        return 1
    if (whole := int(np.gcd.reduce(np.concatenate(steps)))) > 1:
        return whole
    # Blank stretches repeat too, but not between most of the busy lines.
    factors = [float(step[step <= np.median(step) + 1].mean()) for step in steps]
    is_even = all(np.mean(np.abs(step - factor) < 1) > 0.9 for step, factor in zip(steps, factors, strict=True))
    return min(factors) if is_even and min(factors) > 1.2 else 1
