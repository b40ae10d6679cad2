"""How well events explain the change from one frame to the next, under a guess at their time and place.

By the paper's equation 4, Y₂ / Y₁ is the ratio of the two exposures' means of exp(c·S), where S is a pixel's running
event count. Only the right clock, place, polarity and exposure length make the two sides agree. The *fit* is the
squared correlation between them: the share of the frames' change that the events explain.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from relume.events.recording import Events, Recording
from relume.media.pictures import grey

LEAST_FIT = 0.3  # below this, no estimate is believed
_PAIRS = 6  # spread over the recording
_PIXELS = 1500  # from each pair
_BINS = 192
BLOCK = 4  # pixels a side, over which noise is averaged to see where the frames change
_FLOOR, _DARK = 0.005, 0.05
CLEAR_CHANGE = 0.4  # of a block's log brightness: far above noise, and enough to fire any usual pixel


@dataclass(frozen=True)
class FramePair:
    """Two neighbouring frames, and some pixels' events. Times are in µs from the start of a window around both."""

    changes: np.ndarray  # of log brightness, H×W
    y: np.ndarray
    x: np.ndarray
    counts: np.ndarray  # S, as bins × pixels
    step: float  # the length of a bin
    exposures: np.ndarray  # 2×2
    threshold: float | None = None  # without one the model is linearised, and predicts the change divided by c
    prompt_counts: np.ndarray | None = None  # S from only those events that do not lag the light

    def observe(self, shifts: np.ndarray | None = None) -> np.ndarray:
        """The frames' change, as shifts × pixels, at each pixel moved by each of the N×2 `shifts` (down, right)."""
        if shifts is None:
            return self.changes[self.y, self.x][None]
        padded = np.pad(self.changes, margin := int(np.abs(shifts).max()))
        width = padded.shape[1]
        return padded.ravel()[(shifts @ [width, 1])[:, None] + (self.y + margin) * width + self.x + margin]

    def predict(self, offsets: np.ndarray, length: float | None = None) -> np.ndarray:
        """The change, as offsets × pixels, with the exposures as they are or both of one `length`."""
        means = []
        for begin, end in self.exposures:
            middle, half = (begin + end) / 2 + offsets, max(length or end - begin, self.step) / 2
            means.append(
                (self._area_until(middle + half) - self._area_until(middle - half)) * float(self.step / half / 2)
            )
        return (
            np.log(np.maximum(means[1], 1e-4) / np.maximum(means[0], 1e-4)) if self.threshold else means[1] - means[0]
        )

    @cached_property
    def _areas(self) -> np.ndarray:
        heights = np.exp((self.threshold * self.counts).clip(-5, 5)) if self.threshold else self.counts
        return _summed(heights.copy())

    def _area_until(self, times: np.ndarray) -> np.ndarray:
        edge, part = np.divmod(times / self.step, 1)
        below, above = (self._areas[(edge.astype(np.intp) + each).clip(0, _BINS)] for each in (0, 1))
        return below + part[:, None].astype(np.float32) * (above - below)


def correlations(predicted: Sequence[np.ndarray], observed: Sequence[np.ndarray]) -> np.ndarray:
    """Of every row of `predicted` with every row of `observed`, each given pair by pair.

    What all of a pair's pixels share is left out: a lamp, an automatic exposure or a burst of noise causes that.
    """

    def unit_rows(parts: Sequence[np.ndarray]) -> np.ndarray:
        rows = np.hstack([part - part.mean(1, keepdims=True) for part in parts], dtype=np.float32)
        return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-9)[:, None]

    return unit_rows(predicted) @ unit_rows(observed).T


def fits(
    pairs: list[FramePair], offsets: np.ndarray, shifts: np.ndarray | None = None, length: float | None = None
) -> np.ndarray:
    """The fit, as offsets × shifts."""
    found = correlations([pair.predict(offsets, length) for pair in pairs], [pair.observe(shifts) for pair in pairs])
    return np.maximum(found, 0) ** 2


def with_best_thresholds(pairs: list[FramePair], offset: float, shift: np.ndarray | None = None) -> list[FramePair]:
    """The pairs under the exact model, with the ON and OFF thresholds at which the linear one fits best.

    One threshold for both would let a busy pixel's level drift, and a drift looks like an offset.
    """
    totals = [_summed(np.abs(np.diff(pair.counts, axis=0, prepend=np.float32(0)))) for pair in pairs]
    at = np.array([offset])
    terms = [
        [_centred(replace(pair, counts=counts).predict(at)[0]) for counts in (pair.counts, total)]
        for pair, total in zip(pairs, totals, strict=True)
    ]
    change = np.concatenate([pair.observe(shift)[0] for pair in pairs])
    mean, half_difference = np.linalg.lstsq(np.hstack(terms).T, change)[0].tolist()
    threshold = min(max(mean, 0.02), 1)
    skew = min(max(half_difference / threshold, -0.4), 0.4)
    return [
        replace(pair, counts=pair.counts + skew * total, threshold=threshold)
        for pair, total in zip(pairs, totals, strict=True)
    ]


def neighbours(recording: Recording) -> list[int]:
    """The first frame of a few pairs, spread over the recording. None spans a pause."""
    gaps = recording.exposures[1:, 0] - recording.exposures[:-1, 1]
    close = np.flatnonzero(gaps <= 5 * recording.period)
    if len(close) > _PAIRS:
        close = close[np.linspace(0, len(close) - 1, _PAIRS + 2)[1:-1].round().astype(int)]
    return np.unique(close).tolist()


def log_change(recording: Recording, index: int) -> tuple[np.ndarray, np.ndarray]:
    """From frame `index` to the next, H×W, and where neither is too dark or too bright to measure it."""
    first, second = (grey(recording.frames[each]) for each in (index, index + 1))
    changes = np.log((second + _FLOOR) / (first + _FLOOR))
    changes -= np.median(changes[::BLOCK, ::BLOCK])  # an automatic exposure's, which the events do not see
    return changes, (np.minimum(first, second) > _DARK) & (np.maximum(first, second) < 1)


def block_means(picture: np.ndarray, side: int) -> np.ndarray:
    """Blocks at the bottom and the right are filled up with zeros."""
    padded = np.pad(picture, [(0, -length % side) for length in picture.shape])
    rows = padded.reshape(-1, side, padded.shape[1]).sum(1)
    return rows.reshape(len(rows), -1, side).sum(2) / side**2


def without_lag(pairs: list[FramePair]) -> list[FramePair]:
    """Better for timing, but blind where a pixel seldom fires twice in a row."""
    return [replace(pair, counts=pair.prompt_counts) for pair in pairs if pair.prompt_counts is not None]


def frame_pairs(recording: Recording, reach: float) -> list[FramePair]:
    """Pairs with their events until `reach` µs either side."""
    pairs = (_sampled_pair(recording, index, reach) for index in neighbours(recording))
    return [pair for pair in pairs if pair]


def window(recording: Recording, index: int, reach: float) -> tuple[int, int]:
    """The times from `reach` µs before a pair of exposures until as long after it."""
    exposures = recording.exposures[index : index + 2]
    return int(exposures.min() - reach) - 1, int(exposures.max() + reach)


def binned_counts(
    times: np.ndarray, columns: np.ndarray, signs: np.ndarray, span: tuple[int, int], pixels: int
) -> tuple[np.ndarray, float]:
    """S for events that each belong to one of `pixels` columns, and the length of a bin."""
    step = (span[1] - span[0]) / _BINS
    rows = np.rint((times - span[0]) / step).astype(np.intp) + 1
    rises = np.bincount(rows * pixels + columns, signs, (_BINS + 2) * pixels).reshape(-1, pixels)
    return _summed(rises.astype(np.float32)), step


def _sampled_pair(recording: Recording, index: int, reach: float) -> FramePair | None:
    span = window(recording, index, reach)
    events, (changes, usable) = recording.events_between(*span), log_change(recording, index)
    pixel = events.y.astype(np.intp) * changes.shape[1] + events.x
    chosen = _telling_pixels(pixel, changes, usable)
    if not len(chosen):
        return None
    column = np.full(changes.size, -1, np.int16)
    column[chosen] = np.arange(len(chosen))
    kept = np.flatnonzero(column[pixel] >= 0)
    events, column = events[kept], column[pixel[kept]]
    signs = 2.0 * events.p - 1
    counts, step = binned_counts(events.t, column, signs, span, len(chosen))
    prompt, _ = binned_counts(events.t, column, signs * _followed_alike(column, events), span, len(chosen))
    y, x = np.divmod(chosen, changes.shape[1])
    return FramePair(
        changes, y, x, counts, step, recording.exposures[index : index + 2] - span[0], prompt_counts=prompt
    )


def _telling_pixels(fired: np.ndarray, changes: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """A sample of the pixels that `fired` often, in regions where the frames change: elsewhere, events are noise."""
    busy = np.bincount(fired, minlength=changes.size) * usable.ravel()
    candidates = np.flatnonzero(busy)
    regions = block_means(block_means(changes * usable, 2) ** 2, BLOCK)
    y, x = np.divmod(candidates, changes.shape[1])
    weights = busy[candidates] * np.clip(regions[y // (2 * BLOCK), x // (2 * BLOCK)], 1e-4, CLEAR_CHANGE**2)
    count = min(_PIXELS, len(candidates) // 3)
    # Those whose random clocks ring first are a weighted sample without repeats.
    return candidates[np.argsort(np.random.default_rng(0).exponential(1 / weights))[:count]]


def _summed(rows: np.ndarray) -> np.ndarray:
    """The running sum down the rows, in place: several times quicker than `cumsum` along this axis."""
    for above, row in pairwise(rows):
        row += above
    return rows


def _centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean()


def _followed_alike(pixel: np.ndarray, events: Events) -> np.ndarray:
    """Which events are followed at their pixel by one of the same polarity.

    Events lag the light: after a turn, the first level that it crosses is the reference itself, and nothing fires. So
    every run lacks its first crossing. Leaving out its last one too makes the run symmetric in time again.
    """
    order = np.argsort(pixel, kind="stable")
    keys = (2 * pixel + events.p)[order]
    followed = np.zeros(len(pixel), bool)
    followed[order[:-1]] = keys[1:] == keys[:-1]
    return followed
