"""How well events explain the change from one frame to the next, under a guess at the timing.

By the paper's equation 4, Y₂ / Y₁ is the ratio of the two exposures' means of exp(c·S), where S is a pixel's running
event count. Only the right clock offset and exposure length make the two sides agree.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from relume.events.recording import Recording
from relume.media.pictures import grey

LEAST_FIT = 0.3  # the share of the frames' change that events must explain before an estimate is believed
_PAIRS = 6  # spread over the recording
_PIXELS = 1500  # from each pair
_BINS = 256
_FLOOR, _DARK = 0.005, 0.05


@dataclass(frozen=True)
class FramePair:
    """Some busy pixels of two neighbouring frames. Times are in µs from the start of a window around both."""

    change: np.ndarray  # of each pixel's log brightness
    counts: np.ndarray  # S, as bins × pixels
    step: float  # the length of a bin
    exposures: np.ndarray  # 2×2
    threshold: float | None = None  # without one the model is linearised, and predicts the change divided by c

    def predict(self, offsets: np.ndarray, length: float | None = None) -> np.ndarray:
        """The change, as offsets × pixels, with the exposures as they are or both of one `length`."""
        means = []
        for begin, end in self.exposures:
            middle, half = (begin + end) / 2 + offsets, max(length or end - begin, self.step) / 2
            means.append((self._area_until(middle + half) - self._area_until(middle - half)) * (self.step / half / 2))
        return np.log((means[1] + 1e-6) / (means[0] + 1e-6)) if self.threshold else means[1] - means[0]

    @cached_property
    def _areas(self) -> np.ndarray:
        heights = np.exp((self.threshold * self.counts).clip(-8, 8)) if self.threshold else self.counts
        return np.cumsum(heights, 0, dtype=np.float64)

    def _area_until(self, times: np.ndarray) -> np.ndarray:
        edge, part = np.divmod(times / self.step, 1)
        below, above = (self._areas[(edge.astype(np.intp) + each).clip(0, _BINS)] for each in (0, 1))
        return below + part[:, None] * (above - below)


def explained(pairs: list[FramePair], offsets: np.ndarray, length: float | None = None) -> np.ndarray:
    """The share of the frames' change that the events explain, at each of `offsets`."""
    predicted = np.hstack([pair.predict(offsets, length) for pair in pairs])
    change = np.concatenate([pair.change for pair in pairs])
    return np.maximum(predicted @ change, 0) ** 2 / ((predicted**2).sum(1) * (change @ change) + 1e-12)


def frame_pairs(recording: Recording, reach: float, steady: bool) -> list[FramePair]:
    """Pairs with their events until `reach` µs either side. `steady` keeps only those that do not lag the light."""
    firsts = np.unique(np.linspace(0, len(recording) - 2, _PAIRS + 2)[1:-1].round().astype(int))
    pairs = (_pair(recording, index, reach, steady) for index in firsts if len(recording) > 1)
    return [pair for pair in pairs if pair]


def _pair(recording: Recording, index: int, reach: float, steady: bool) -> FramePair | None:
    exposures, (height, width) = recording.exposures[index : index + 2], recording.shape
    closed, opened = exposures[0, 1], exposures[1, 0]
    if opened - closed > max(5 * recording.period, 1):
        return None
    begin, end = int(exposures.min() - reach) - 1, int(exposures.max() + reach)
    events = recording.events_between(begin, end)
    if not len(events) or (opened - closed > 0.01 * (end - begin) and not len(events.between(closed + 1, opened - 1))):
        return None  # this file keeps only the events of its exposures

    pixel = events.y.astype(np.intp) * width + events.x
    busy = np.bincount(pixel, minlength=height * width)
    first, second = (grey(recording.frames[each]).ravel() for each in (index, index + 1))
    change = np.log((second + _FLOOR) / (first + _FLOOR))
    change -= np.median(change[busy <= np.median(busy)])  # an automatic exposure's, which the events do not see
    busy *= (np.minimum(first, second) > _DARK) & (np.maximum(first, second) < 1)  # elsewhere frames measure badly
    if not (count := min(_PIXELS, int(np.count_nonzero(busy)))):
        return None
    chosen = np.random.default_rng(0).choice(len(busy), count, replace=False, p=busy / busy.sum())
    column = np.full(len(busy), -1)
    column[chosen] = np.arange(count)
    kept = np.flatnonzero(column[pixel] >= 0)
    events, column = events[kept], column[pixel[kept]]

    step = (end - begin) / _BINS
    rises = np.zeros((_BINS + 2, count), np.float32)
    signs = (2.0 * events.p - 1) * (_followed_alike(column.astype(np.uint16), events.p) if steady else 1)
    np.add.at(rises, (np.rint((events.t - begin) / step).astype(np.intp) + 1, column), signs.astype(np.float32))
    return FramePair(change[chosen], rises.cumsum(0), step, exposures - begin)


def _followed_alike(pixel: np.ndarray, polarity: np.ndarray) -> np.ndarray:
    """Which events are followed at their pixel by one of the same polarity.

    Events lag the light: after a turn, the first level that it crosses is the reference itself, and nothing fires. So
    every run lacks its first crossing. Leaving out its last one too makes the run symmetric in time again.
    """
    order = np.argsort(pixel, kind="stable")
    keys = (2 * pixel + polarity)[order]
    followed = np.zeros(len(pixel), bool)
    followed[order[:-1]] = keys[1:] == keys[:-1]
    return followed
