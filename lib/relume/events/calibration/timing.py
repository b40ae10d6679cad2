"""The offset between a recording's two clocks, and the length of its exposures."""

from dataclasses import replace

import numpy as np

from relume.events.calibration.agreement import LEAST_FIT, FramePair, explained, frame_pairs
from relume.events.recording import Recording

MAX_OFFSET = 60_000  # µs searched either way
_TELLING = 0.02  # one timing beats another if it leaves this much less unexplained
_PIXEL_LAG = 3000  # µs by which real pixels trail the light, through no fault of the clock


def clock_offset(recording: Recording) -> int:
    """The clock offset in µs of a recording whose exposures are known, or 0 if it is unclear."""
    if (exact := _offset_by_silence(recording)) is not None:
        return exact
    pairs, rough = _rough_offset(recording, MAX_OFFSET, None)
    return round(_best_offset(pairs, rough, None, recording.period)) if pairs else 0


def offset_and_length(recording: Recording, find_offset: bool) -> tuple[int, int]:
    """The same for frames that have only time stamps, and their exposure's length."""
    period, settled = recording.period, False
    # A time stamp may mark either end of its exposure, which looks like a further offset.
    pairs, rough = _rough_offset(recording, find_offset * (MAX_OFFSET + period / 2), period / 2)
    if pairs:
        length, settled = _best_length(pairs, rough, period)
    if not settled:
        raise ValueError(
            "the file gives no exposure length, and the motion in it does not settle one: "
            "give it in milliseconds with exposure_ms="
        )
    return round(_best_offset(pairs, rough, length, period)) if find_offset else 0, round(length)


def _rough_offset(recording: Recording, reach: float, length: float | None) -> tuple[list[FramePair], float]:
    """The best offset on a coarse grid, and the pairs to refine it with: none if events explain too little."""
    if not (pairs := frame_pairs(recording, reach + (length or 0), steady=True)):
        return [], 0
    offsets = np.linspace(-reach, reach, 2 * int(reach / max(recording.period / 10, 500)) + 1)
    fits = explained(pairs, offsets, length)
    best = offsets[fits.argmax()]
    return _with_best_threshold(pairs, best, length) if fits.max() >= LEAST_FIT else [], best


def _with_best_threshold(pairs: list[FramePair], offset: float, length: float | None) -> list[FramePair]:
    """The pairs under the exact model, with the threshold at which the linear one matches the frames' contrast."""
    counts = np.concatenate([pair.predict(np.array([offset]), length)[0] for pair in pairs])
    threshold = float(counts @ np.concatenate([pair.change for pair in pairs]) / (counts @ counts))
    return [replace(pair, threshold=threshold) for pair in pairs]


def _best_length(pairs: list[FramePair], offset: float, period: float) -> tuple[float, bool]:
    """The best length, and whether all those that are nearly as good lie close to it."""
    lengths = np.linspace(0.01, 1, 23) * period
    misfits = 1 - np.concatenate([explained(pairs, np.array([offset]), length) for length in lengths])
    rivals = lengths[misfits <= misfits.min() * (1 + _TELLING)]
    return lengths[misfits.argmin()], bool(np.ptp(rivals) < 0.4 * period)


def _best_offset(pairs: list[FramePair], guess: float, length: float | None, period: float) -> float:
    """The best offset near `guess`, or 0 if that is about as good."""
    doubt = max(period / 8, 1000)
    for width in (doubt, doubt / 6):
        offsets = guess + np.linspace(-width, width, 13)
        guess = offsets[explained(pairs, offsets, length).argmax()]
    without, with_offset = 1 - explained(pairs, np.array([0, guess]), length)
    tolerance = max(1000, 0.02 * (length or np.diff(pairs[0].exposures).mean()))
    return 0 if -tolerance <= guess <= max(tolerance, _PIXEL_LAG) or without < with_offset * (1 + _TELLING) else guess


def _offset_by_silence(recording: Recording) -> int | None:
    """Events that were cut to their exposures start with the first and pause between two, which dates them exactly."""
    if len(recording) < 2:
        return None
    (begin, closed), (opened, end) = recording.exposures[:2].tolist()
    times = recording.events_between(begin - MAX_OFFSET, end + MAX_OFFSET).t
    if len(times) < 1000 or opened - closed < 1000:
        return None
    offset, slack = int(times[0]) - begin, (opened - closed) // 50
    paused, resumed = np.searchsorted(times, [closed + offset + slack, opened + offset - slack])
    if paused != resumed or resumed == len(times) or times[resumed] - times[paused - 1] > opened - closed + 2 * slack:
        return None
    return offset if abs(offset) > 1000 else 0
