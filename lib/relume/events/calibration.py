"""What a recording says about its own camera: hot pixels, the offset between its clocks, exposure and thresholds."""

from dataclasses import replace

import numpy as np

from relume.events.agreement import FramePair, explained, frame_pairs
from relume.recording import Recording

MAX_OFFSET = 60_000  # µs searched either way
_LEAST_FIT = 0.3  # the share of the frames' change that events must explain before an estimate is believed
_TELLING = 0.02  # one timing beats another if it leaves this much less unexplained
_PIXEL_LAG = 3000  # µs by which real pixels trail the light, through no fault of the clock


def calibrate(recording: Recording, find_offset: bool = True) -> Recording:
    """The recording without its hot pixels, with its clocks aligned and with a length for every exposure."""
    notes = list(recording.notes)
    if (hot := hot_pixels(recording)).any():
        recording = replace(recording, hot_pixels=hot)
        notes.append(f"{hot.sum():,} hot pixels were found, and their events are left out.")

    lengths = np.diff(recording.exposures)
    if lengths.any():
        offset, length = _offset(recording) if find_offset else 0, int(np.median(lengths[lengths > 0]))
    else:
        offset, length = _offset_and_length(recording, find_offset)
    if offset:
        notes.append(f"The events' clock is {offset / 1000:+.1f} ms from the frames', and was set right.")
    if not lengths.all():
        notes.append(
            f"{np.sum(lengths == 0)} exposures have no length in the file; it is about {length / 1000:.1f} ms."
        )
        filled = recording.exposures - length // 2 + [0, length]
        recording = replace(recording, exposures=np.where(lengths > 0, recording.exposures, filled))
    return replace(recording, offset=recording.offset + offset, notes=tuple(notes))


def hot_pixels(recording: Recording) -> np.ndarray:
    """Where pixels fire far more often than those around them. A moving edge never picks out so few."""
    height, width = recording.shape
    first, last = int(recording.exposures.min()), int(recording.exposures.max())
    windows, share = 8, min(2e6 / max(len(recording.source), 1), 1)
    counts = np.zeros(height * width, np.int64)
    for begin in np.linspace(first, last, windows, endpoint=False).astype(np.int64).tolist():
        events = recording.events_between(begin, begin + int(share * (last - first) / windows))
        counts += np.bincount(events.y.astype(np.intp) * width + events.x, minlength=len(counts))
    padded = np.pad(counts.reshape(height, width), 1)
    y, x = np.divmod(np.flatnonzero(counts > 20), width)
    around = np.sort([padded[y + dy, x + dx] for dy in range(3) for dx in range(3) if (dy, dx) != (1, 1)], 0)
    hot = np.zeros((height, width), bool)
    hot[y, x] = padded[y + 1, x + 1] > 20 + 5 * around[-3]  # up to three may lie together
    return hot


def thresholds(recording: Recording) -> tuple[float, float] | None:
    """The OFF and ON thresholds, or None if neighbouring frames and the events between do not show them."""
    if not (pairs := frame_pairs(recording, 0, steady=False)):
        return None
    change = np.concatenate([pair.change for pair in pairs])
    sides = [sign * change > 0.15 for sign in (-1, 1)]
    if min(side.sum() for side in sides) < 50 or explained(pairs, np.zeros(1))[0] < _LEAST_FIT:
        return None
    found = np.full(2, 0.25)
    for _ in range(4):
        guess = float(found.mean())
        predicted = np.concatenate([replace(pair, threshold=guess).predict(np.zeros(1))[0] for pair in pairs])
        # The frames are the cleaner side, so events are regressed on them. A pixel's first event after a turn comes
        # late, which moves the line but not its slope.
        found = guess / np.array([np.polyfit(change[side], predicted[side], 1)[0] for side in sides])
    return (float(found[0]), float(found[1])) if 0 < found.min() <= found.max() < 2 else None


def _offset(recording: Recording) -> int:
    """The clock offset in µs of a recording whose exposures are known, or 0 if it is unclear."""
    if (exact := _offset_by_silence(recording)) is not None:
        return exact
    pairs, rough = _rough_offset(recording, MAX_OFFSET, None)
    return round(_best_offset(pairs, rough, None, recording.period)) if pairs else 0


def _offset_and_length(recording: Recording, find_offset: bool) -> tuple[int, int]:
    """The same for frames that have only time stamps, and their exposure's length."""
    period, settled = recording.period, False
    # A time stamp may mark either end of its exposure, which looks like a further offset.
    pairs, rough = _rough_offset(recording, find_offset * (MAX_OFFSET + period / 2), period / 2)
    if pairs:
        length, settled = _best_length(pairs, rough, period)
    if not settled:
        raise ValueError(
            "the file gives no exposure length, and the motion in it does not settle one: "
            "give it in milliseconds with exposure_ms= (--exposure-ms)"
        )
    return round(_best_offset(pairs, rough, length, period)) if find_offset else 0, round(length)


def _rough_offset(recording: Recording, reach: float, length: float | None) -> tuple[list[FramePair], float]:
    """The best offset on a coarse grid, and the pairs to refine it with: none if events explain too little."""
    if not (pairs := frame_pairs(recording, reach + (length or 0), steady=True)):
        return [], 0
    offsets = np.linspace(-reach, reach, 2 * int(reach / max(recording.period / 10, 500)) + 1)
    fits = explained(pairs, offsets, length)
    best = offsets[fits.argmax()]
    return _with_best_threshold(pairs, best, length) if fits.max() >= _LEAST_FIT else [], best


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
