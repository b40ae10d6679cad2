"""What every pixel reports at once: a lamp's flicker, and bursts of false events.

Neither says anything about motion, so `fast` takes both out of the events. It puts the flicker back into its pictures.
"""

from dataclasses import dataclass, replace

import numpy as np

from relume.events.recording import Exposure

MAINS = 100, 120  # flickers a second, on 50 and 60 Hz
_TILES = 4  # along each side of the frame
_LEAST_STEPS, _LONGEST_STEP = 128, 400  # the second in µs
_LEAST_SWING = 0.5  # events a pixel
_LAG = 0.45  # events by which the mean pixel trails a changing light
_LEAST_FIT = 0.8  # share of the common mode's variance that the mains must explain
_BURST_STEP, _LONGEST_BURST = 100, 2000  # µs
_BURST_RATE = 5  # times the usual
_LEAST_THRESHOLD = 0.05


@dataclass(frozen=True)
class Lamp:
    """Both curves are in events a pixel, at evenly spaced instants from 0 to 1."""

    common: np.ndarray  # see `common_mode`
    light: np.ndarray  # the lamp's log brightness, less its mean

    def gains(self, at: np.ndarray, threshold: float) -> np.ndarray:
        """The lamp's brightness at the instants `at`, over its mean."""
        brightness = np.exp(threshold * self.light)
        return _sampled(brightness / brightness.mean(), at)


def cleaned(exposure: Exposure) -> tuple[Exposure, Lamp | None]:
    """The exposure without its false bursts, and its lamp. A lamp's events may come in bursts too, and those stay."""
    lamp = find_lamp(exposure)
    return exposure if lamp else without_bursts(exposure), lamp


def common_mode(exposure: Exposure) -> np.ndarray | None:
    """The mean pixel's ON less OFF events so far, at even instants; None unless all parts of the frame agree on it."""
    events, (height, width) = exposure.events, exposure.frame.shape
    if len(events) < _LEAST_SWING * height * width:
        return None
    count = int(np.clip((exposure.end - exposure.begin) // _LONGEST_STEP, _LEAST_STEPS, 10**4))
    steps = np.minimum((exposure.phases * count).astype(np.intp), count - 1)
    tiles = events.y * _TILES // height * _TILES + events.x * _TILES // width
    rates = np.bincount(steps * _TILES**2 + tiles, 2.0 * events.p - 1, count * _TILES**2).reshape(count, -1)
    shared = np.median(rates, 1, keepdims=True)
    levels = np.append(0, rates.sum(1).cumsum()) / (height * width)
    agreed = np.abs(shared).mean() > np.abs(rates - shared).mean()
    return levels if agreed and np.ptp(levels) > _LEAST_SWING else None


def steadied(counts: np.ndarray, at: np.ndarray, common: np.ndarray | None) -> np.ndarray:
    """N×2×H×W `counts` at the instants `at`, less the common mode."""
    if common is None:
        return counts
    levels = _sampled(common, at)
    return counts - np.stack([-levels, levels], 1).clip(0)[..., None, None]


def find_lamp(exposure: Exposure) -> Lamp | None:
    """The mains lamp that lit an exposure, if one did, and the exposure lasts long enough to show it.

    The common mode trails the light, and stalls whenever the light turns, until it has come back by a whole threshold.
    So two harmonics are fitted to it where it moves fastest, beside a straight line for what motion adds.
    """
    duration = (exposure.end - exposure.begin) / 1e6
    if duration * max(MAINS) < 0.8 or (common := common_mode(exposure)) is None:
        return None
    rates = np.convolve(np.gradient(common), np.hanning(7), "same")
    trust = (rates / np.abs(rates).max()) ** 2
    instants, target = np.linspace(0, 1, len(common)), common + _LAG * np.sign(rates)

    def fitted(frequency: float) -> tuple[float, np.ndarray]:
        angles = 2 * np.pi * frequency * duration * np.outer(instants, [1, 2])
        terms = np.column_stack([np.sin(angles), np.cos(angles), instants, np.ones_like(instants)])
        weighted, restraint = trust[:, None] * terms, np.diag([0, 0.5, 0, 0.5, 0, 0])  # the overtone is the weaker
        sizes = np.linalg.solve(weighted.T @ weighted + restraint + 1e-6 * np.eye(6), weighted.T @ (trust * target))
        return float(np.sum((trust * (terms @ sizes - target)) ** 2)), terms[:, :4] @ sizes[:4]

    misfit, light = min(map(fitted, MAINS), key=lambda fit: fit[0])
    line = np.polyval(np.polyfit(instants, target, 1, w=trust), instants)
    turns_back = np.abs(np.diff(common)).sum() > 1.5 * abs(common[-1])
    explained = misfit < (1 - _LEAST_FIT) * np.sum((trust * (target - line)) ** 2)
    return Lamp(common, light) if turns_back and explained else None


def without_bursts(exposure: Exposure) -> Exposure:
    """The exposure without those moments in which most pixels fire one way.

    A light that is switched looks just the same. So a burst stays if the exposure's `brightening` bears it out.
    """
    events, pixels = exposure.events, exposure.frame.size
    if len(events) < pixels / 2:
        return exposure
    step = max(_BURST_STEP, (exposure.end - exposure.begin) // 10**5)
    edges = np.searchsorted(events.t, np.arange(exposure.begin, exposure.end + step + 1, step))
    rates = np.diff(edges)
    busy = rates > max(_BURST_RATE * np.median(rates), pixels / 100)
    false = np.zeros(len(events), bool)
    for first, last in np.flatnonzero(np.diff(busy, prepend=False, append=False)).reshape(-1, 2):
        run = slice(edges[first], edges[last])
        burst = events[run]
        if len(burst) < pixels / 2 or (last - first) * step > _LONGEST_BURST:
            continue
        balance = 2 * burst.p.mean() - 1
        fired = len(np.unique(burst.y.astype(np.intp) * exposure.frame.shape[1] + burst.x))
        borne_out = exposure.brightening * np.sign(balance) > _LEAST_THRESHOLD * max(len(burst) / pixels, 2)
        if abs(balance) > 0.6 and fired > pixels / 2 and not borne_out:
            false[run] = burst.p == (balance > 0)
    return replace(exposure, events=events[~false]) if false.any() else exposure


def _sampled(curve: np.ndarray, at: np.ndarray) -> np.ndarray:
    return np.interp(at, np.linspace(0, 1, len(curve)), curve).astype(np.float32)
