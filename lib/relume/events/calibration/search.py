"""Looking for the mend under which the events best explain the frames."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from relume.events.calibration import agreement
from relume.events.calibration.agreement import LEAST_FIT, FramePair, fits
from relume.events.calibration.mends import Mend
from relume.events.calibration.silence import MAX_OFFSET, mostly_exposed, offsets_by_silence
from relume.events.recording import Recording

MAX_SHIFT = 16  # pixels
CLEARLY = 0.8  # a mend is kept only if it leaves less than this share of the misfit
_OFFSET_MARGIN = 0.91  # the same for an offset seen in three pairs; it costs a picture far more than it costs the fit
_TRUST_IN_PROMPT = 0.9
NEAR_OFFSET = 60_000  # µs
_COARSE_CELLS = 2000
_STEPS = [0, *(sign * step for step in (2, 4, 6, 8, 12, MAX_SHIFT) for sign in (-1, 1))]
_SHIFTS = np.array(list(product(_STEPS, repeat=2)))
_AROUND = np.array(list(product(range(-2, 3), repeat=2)))


class Found(NamedTuple):
    mend: Mend
    fit: float
    threshold: float | None = None
    as_stored: float = 0  # the coarse pictures' best fit with no mirroring and no change of polarity


def nearby(recording: Recording, find_offset: bool) -> Found | None:
    """The best small shift and clock offset, each kept only if it helps clearly. None if no event shows anything."""
    dated = _known_offsets(recording, find_offset)
    reach = NEAR_OFFSET + recording.period / 2 if dated is None else np.abs(dated).max()
    pairs = agreement.frame_pairs(recording, reach)
    if not pairs:
        return None
    step = max(recording.period / 10, reach / 100)
    offsets = _around_zero(reach, step) if dated is None else dated
    rough = fits(pairs, offsets, _SHIFTS)
    row, column = divmod(int(rough.argmax()), rough.shape[1])
    plain, prompt = (
        agreement.with_best_thresholds(each, offsets[row], _SHIFTS[[column]])
        for each in (pairs, agreement.without_lag(pairs))
    )
    # On a steady motion a shift can stand in for an offset, so look closely both with and without one.
    if dated is None:
        guesses = np.unique([offsets[row], offsets[rough[:, 0].argmax()]])
        offsets = np.append(0, guesses[:, None] + np.linspace(-step, step, 31))
    shifts = np.vstack([[0, 0], _SHIFTS[column] + _AROUND])

    misfits = 1 - np.stack([fits(each, offsets, shifts) for each in (plain, prompt)])
    row, column = _choose(misfits, _OFFSET_MARGIN if len(pairs) >= 3 else CLEARLY)
    down, right = shifts[column].tolist()
    return Found(
        Mend(shift=(down, right), offset=round(offsets[row])),
        float(1 - misfits[:, row, column].min()),
        plain[0].threshold,
    )


def _choose(misfits: np.ndarray, offset_margin: float) -> tuple[int, int]:
    """A place in offsets × shifts, from the misfits there of plain and of prompt events. (0, 0) changes nothing.

    Plain events trail the light, and prompt ones lead it a little. The truth lies between them, nearer the prompt
    ones, so a mend is believed only if it clearly helps both.
    """
    if 1 - misfits.min() < LEAST_FIT:
        return 0, 0
    blend = np.average(misfits, 0, [1 - _TRUST_IN_PROMPT, _TRUST_IN_PROMPT])
    offset_alone, shift_alone = (int(blend[:, 0].argmin()), 0), (0, int(blend[0].argmin()))
    both = divmod(int(blend.argmin()), blend.shape[1])
    best = 0, 0
    for rival, margin in ((offset_alone, offset_margin), (shift_alone, CLEARLY), (both, CLEARLY)):
        further_mends = best.count(0) - rival.count(0)
        if (misfits[:, *rival] < margin ** max(further_mends, 1) * misfits[:, *best]).all():
            best = rival
    return best


def far(recording: Recording, find_offset: bool) -> Found | None:
    """The best mirroring, polarity and large offset, found on coarse pictures, and then what is `nearby`."""
    side = max(int(np.ceil(np.sqrt(np.prod(recording.shape) / _COARSE_CELLS))), 4)
    dated, reach = _known_offsets(recording, find_offset), MAX_OFFSET * find_offset
    pairs = [_coarse_pair(recording, index, reach, side) for index in agreement.neighbours(recording)]
    offsets = _around_zero(reach, max(recording.period / 8, MAX_OFFSET / 200)) if dated is None else dated
    mirrorings = list(product((False, True), (False, True)))
    observed = [
        np.stack([agreement.block_means(_mirrored(pair.changes, how), side).ravel() for how in mirrorings])
        for pair in pairs
    ]
    likeness = agreement.correlations([pair.predict(offsets) for pair in pairs], observed)
    row, column = np.unravel_index(np.abs(likeness).argmax(), likeness.shape)
    rough = Mend(mirrored=mirrorings[column], inverted=bool(likeness[row, column] < 0), offset=round(offsets[row]))
    # A small offset is left for `nearby` to judge, which is free to choose none.
    rough = replace(rough, offset=rough.offset * (dated is None and abs(rough.offset) > NEAR_OFFSET / 2))
    fine = nearby(rough.apply(recording), find_offset)
    if not fine:
        return None
    # Where the gaps' events are missing, single pixels show little. Blocks still do, and few offsets were tried.
    coarse_fit = float(likeness[row, column] ** 2) if offsets_by_silence(recording) is not None else 0
    mend = replace(rough, shift=fine.mend.shift, offset=rough.offset + fine.mend.offset)
    return Found(mend, max(fine.fit, coarse_fit), fine.threshold, as_stored=float(likeness[:, 0].max().clip(0) ** 2))


def exposure_length(recording: Recording) -> int | None:
    """The length in µs that fits best, if all those that are nearly as good lie close to it."""
    period = recording.period
    pairs = agreement.frame_pairs(recording, period)
    if not pairs or offsets_by_silence(recording) is not None:
        return None
    offsets, lengths = _around_zero(period / 8, period / 40), np.linspace(0.01, 1, 23) * period
    pairs = agreement.with_best_thresholds(agreement.without_lag(pairs), 0)
    misfits = 1 - np.array([fits(pairs, offsets, length=length).max() for length in lengths])
    rivals = lengths[misfits <= 1.02 * misfits.min()]
    settled = 1 - misfits.min() >= LEAST_FIT and np.ptp(rivals) < 0.4 * period
    return round(lengths[misfits.argmin()]) if settled else None


def _known_offsets(recording: Recording, find_offset: bool) -> np.ndarray | None:
    """The only offsets worth trying, if there are such."""
    if not find_offset:
        return np.zeros(1)
    dated = offsets_by_silence(recording)
    # Events that miss much of the time cannot tell one exposure from the next.
    return dated if dated is None or mostly_exposed(recording) else dated[:1]


def _around_zero(reach: float, step: float) -> np.ndarray:
    """Evenly spaced offsets within `reach`, least first."""
    offsets = step * np.arange(-(reach // step), reach // step + 1)
    return offsets[np.argsort(np.abs(offsets))]


def _coarse_pair(recording: Recording, index: int, reach: float, side: int) -> FramePair:
    """A pair whose pixels are all the blocks of `side` pixels."""
    span = agreement.window(recording, index, reach)
    events, (changes, _) = recording.events_between(*span), agreement.log_change(recording, index)
    rows, columns = agreement.block_means(changes, side).shape
    y, x = np.divmod(np.arange(rows * columns), columns)
    blocks = (events.y // side).astype(np.intp) * columns + events.x // side
    counts, step = agreement.binned_counts(events.t, blocks, 2.0 * events.p - 1, span, y.size)
    exposures = recording.exposures[index : index + 2] - span[0]
    return FramePair(changes, side * y, side * x, counts, step, exposures)


def _mirrored(picture: np.ndarray, how: tuple[bool, ...]) -> np.ndarray:
    return np.flip(picture, tuple(np.flatnonzero(how).tolist()))
