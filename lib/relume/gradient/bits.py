"""Telling bits, however they were saved, from an ordinary picture."""

import numpy as np

from relume.media.pictures import white_level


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
    levels = frame / np.float32(white_level(np.float32, high))
    bits = levels > 0.5
    steps = np.concatenate([np.diff(levels, axis=axis)[np.diff(bits, axis=axis)] for axis in (0, 1)])
    # Bits leap across mid-grey, even in a poor JPEG; a photo creeps across it, or lies well away from both ends.
    leaps = not len(steps) or np.median(np.abs(steps)) > 0.5
    if not leaps or np.abs(levels - bits).mean() > (0.2 if len(steps) else 0.01):
        raise NotBitsError("this is an ordinary picture, not bits; `relume.gradient.sense` makes bits from one")
    return bits
