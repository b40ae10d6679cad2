"""The event camera's forward model: sharp sub-frames in, a blurry noisy frame and timed events out.

Events follow ESIM (Rebecq et al. 2018): log intensity runs linearly between sub-frames, and a pixel fires whenever it
has moved one threshold from that pixel's reference level.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numba
import numpy as np
from numpy.typing import ArrayLike

from relume.events.recording import Events, Exposure

PAPER_DURATION = 16_667  # µs spanned by the paper's 17 sub-frames at 960 fps
PAPER_THRESHOLD = 0.35  # the paper states none; its authors' checkpoint does best near this
_LEAST_THRESHOLD = 0.01  # keeps an unlucky draw from firing without end
_ADDRESS_BITS = 25  # an event is packed as time, 24 bits of pixel and one of polarity, so that one sort orders all
_BAND = 2**13  # pixels simulated together: few enough for the cache, and fixed, so that cores do not change the result

Seed = int | np.random.Generator


@dataclass(frozen=True)
class Sensor:
    """An event camera. The defaults are the eSL-Net paper's; every further fault is off."""

    threshold: float = 0.2  # change of log intensity for one event
    threshold_noise: float = 0.02  # its standard deviation from one event to the next
    noise_events: float = 0.3  # uniformly random events, for each true one
    frame_noise: float = 4 / 255  # standard deviation of the frame's white noise
    dark_floor: float = 0.001  # pixels sense ln(I + dark_floor)
    skew: float = 1.0  # the OFF threshold over the ON threshold
    mismatch: float = 0.0  # relative spread of thresholds from pixel to pixel
    refractory: float = 0.0  # µs after an event in which a pixel's next ones are lost
    lost: float = 0.0  # share of events that never leave the chip
    latency: float = 0.0  # time constant of a white pixel in µs; a black one is ten times slower
    jitter: float = 0.0  # standard deviation of time stamps in µs
    background_rate: float = 0.0  # random events a pixel a second, whatever the scene does
    hot_pixels: float = 0.0  # share of pixels that fire on their own
    hot_rate: float = 1000.0  # events a second from each of those
    column_noise: float = 0.0  # relative spread of the frame's gain from column to column

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 <= value < np.inf:
                raise ValueError(f"{name} must be finite and not negative, but it is {value}")
        if min(self.threshold, self.threshold * self.skew) < _LEAST_THRESHOLD or self.dark_floor == 0:
            raise ValueError(f"both thresholds must be at least {_LEAST_THRESHOLD}, and dark_floor above 0")

    @classmethod
    def ideal(cls, threshold: float = 0.2) -> Sensor:
        """A camera with no noise of any kind."""
        return cls(threshold, threshold_noise=0, noise_events=0, frame_noise=0)


class Camera:
    """A sensor that was switched on in front of `first`, at `time` µs, and remembers what it has seen since."""

    def __init__(self, first: np.ndarray, sensor: Sensor, time: int = 0, seed: Seed = 0) -> None:
        if 2 * first.size > 2**_ADDRESS_BITS:
            raise ValueError(f"frames of size {first.shape} are over the limit of 4096×4096 pixels")
        self.sensor, self.shape, self.time = sensor, first.shape, time
        self.rng = np.random.default_rng(seed)
        self.level = np.log(first.ravel() + sensor.dark_floor, dtype=np.float32)
        spread = np.exp(sensor.mismatch * self.rng.standard_normal((first.size, 2), np.float32))
        self.thresholds = spread * np.array([sensor.threshold * sensor.skew, sensor.threshold], np.float32)
        self.reference = self.level.copy()
        errors = sensor.threshold_noise * self.rng.standard_normal((first.size, 1), np.float32)
        self.next_steps = np.maximum(self.thresholds + errors, _LEAST_THRESHOLD)
        self.last_fired = np.full(first.size, -np.inf)
        self.column_gains = 1 + sensor.column_noise * self.rng.standard_normal(first.shape[1], np.float32)
        self.hot = self.rng.choice(first.size, self.rng.binomial(first.size, sensor.hot_pixels), replace=False)

    def watch(self, frames: np.ndarray, times: ArrayLike) -> Events:
        """The events that fire while the scene goes on through `frames` (N×H×W, from 0), seen at `times` µs."""
        sensor, start = self.sensor, self.time
        clock = np.append(start, times).astype(np.float64) - start
        if len(clock) != len(frames) + 1 or frames.shape[1:] != self.shape or (np.diff(clock) <= 0).any():
            raise ValueError(f"each frame must be of size {self.shape} and have one time, later than the last")
        bands = [slice(first, first + _BAND) for first in range(0, len(self.level), _BAND)]
        fire = partial(self._fire_band, frames.reshape(len(frames), -1), clock)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            parts = (pool.map if len(bands) > 1 else map)(fire, bands, self.rng.spawn(len(bands)))
            packed = np.concatenate(list(parts))
        span = round(clock[-1])
        self.time = start + span
        self.last_fired -= span

        if sensor.lost:
            packed = packed[self.rng.random(len(packed)) >= sensor.lost]
        if sensor.jitter:
            error = self.rng.normal(0, sensor.jitter, len(packed)).round().astype(np.int64)
            packed += error << _ADDRESS_BITS
        if len(false := self._false_events(len(packed), span)):
            packed = np.concatenate([packed, false])
        packed.sort()
        return Events(*_unpack(packed, start, self.shape[1]))

    def expose(self, frames: np.ndarray) -> np.ndarray:
        """The 8-bit frame, in 0..1, that gathers the light of grey or colour `frames`: equation 3, with noise."""
        frame = frames.mean(0) * (self.column_gains if frames.ndim == 3 else np.reshape(self.column_gains, (-1, 1)))
        frame += self.sensor.frame_noise * self.rng.standard_normal(frame.shape, np.float32)
        return (np.round(frame.clip(0, 1) * 255) / 255).astype(np.float32)

    def _fire_band(self, frames: np.ndarray, clock: np.ndarray, band: slice, rng: np.random.Generator) -> np.ndarray:
        sensor, frames = self.sensor, frames[:, band]
        levels = np.empty((len(frames) + 1, frames.shape[1]), np.float32)
        levels[0] = self.level[band]
        np.log(np.add(frames, sensor.dark_floor, out=levels[1:]), out=levels[1:])
        if sensor.latency:
            for index, (frame, gap) in enumerate(zip(frames, np.diff(clock).tolist(), strict=True)):
                lag = sensor.latency / (0.1 + 0.9 * frame)
                levels[index + 1] += (levels[index] - levels[index + 1]) * lag / (lag + gap)
        self.level[band] = levels[-1]
        state = self.thresholds[band], self.reference[band], self.next_steps[band], self.last_fired[band]
        return _fire(levels, clock, band.start, *state, float(sensor.threshold_noise), float(sensor.refractory), rng)

    def _false_events(self, true_count: int, span: int) -> np.ndarray:
        sensor, rng, pixels = self.sensor, self.rng, len(self.level)
        count = round(sensor.noise_events * true_count) + rng.poisson(sensor.background_rate * pixels * span / 1e6)
        hot = np.repeat(self.hot, rng.poisson(sensor.hot_rate * span / 1e6, len(self.hot)))
        addresses = np.concatenate([rng.integers(2 * pixels, size=count), 2 * hot + hot % 2])
        return rng.integers(span + 1, size=len(addresses)) << _ADDRESS_BITS | addresses


def simulate(
    frames: ArrayLike, sensor: Sensor | None = None, *, duration: int = PAPER_DURATION, lead: int = 0, seed: Seed = 0
) -> Exposure:
    """One exposure of `duration` µs over evenly spaced sharp `frames` (N×H×W, white at 1).

    The first `lead` frames come before the shutter opens. They leave each pixel part of the way to its next event, as
    in a real camera; without them, every pixel starts exactly at its reference level.
    """
    frames = np.asarray(frames, np.float32)
    if frames.ndim != 3 or not 0 <= lead <= len(frames) - 2:
        raise ValueError(f"an exposure needs at least two frames, as N×H×W, but got {frames.shape} with lead={lead}")
    if not 0 <= frames.min() <= frames.max() < 16:
        raise ValueError(f"frames must be in 0..1 (highlights up to 16), but span {frames.min()} to {frames.max()}")
    times = (np.arange(len(frames)) - lead) * duration / (len(frames) - lead - 1)
    camera = Camera(frames[0], sensor or Sensor(), round(times[0]), seed)
    events = camera.watch(frames[1:], times[1:])
    return Exposure(camera.expose(frames[lead:]), events.between(0, duration), 0, duration)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _fire(
    levels: np.ndarray,
    clock: np.ndarray,
    first_pixel: int,
    thresholds: np.ndarray,
    reference: np.ndarray,
    next_steps: np.ndarray,
    last_fired: np.ndarray,
    noise: float,
    refractory: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Packed events, unsorted. Column 0 of `thresholds` and `next_steps` is OFF and column 1 is ON."""
    rounds = []
    for index in range(1, len(levels)):
        before, after = levels[index - 1], levels[index]
        # Pixels fire in rounds, one event each, because a loop for each pixel would mispredict at nearly every event.
        waiting = _due(np.arange(len(after), dtype=np.uint32), after, reference, next_steps)
        while len(waiting):
            packed, count = np.empty(len(waiting), np.int64), 0
            for pixel in waiting:
                on = np.int64(after[pixel] > reference[pixel])
                reference[pixel] += np.float32(2 * on - 1) * next_steps[pixel, on]
                share = (reference[pixel] - before[pixel]) / (after[pixel] - before[pixel] + np.float32(1e-20))
                time = clock[index - 1] + min(max(share, 0), 1) * (clock[index] - clock[index - 1])
                if time - last_fired[pixel] >= refractory:  # a lost event has still moved the reference
                    last_fired[pixel] = time
                    packed[count] = int(time + 0.5) << _ADDRESS_BITS | (first_pixel + pixel) << 1 | on
                    count += 1
                if noise:
                    error = noise * rng.standard_normal()
                    for side in range(2):
                        next_steps[pixel, side] = max(thresholds[pixel, side] + error, _LEAST_THRESHOLD)
            rounds.append(packed[:count])
            waiting = _due(waiting, after, reference, next_steps)
    events, count = np.empty(sum([len(part) for part in rounds]), np.int64), 0
    for part in rounds:
        for event in part:
            events[count] = event
            count += 1
    return events


@numba.njit(inline="always")
def _due(pixels: np.ndarray, level: np.ndarray, reference: np.ndarray, next_steps: np.ndarray) -> np.ndarray:
    """Those of `pixels` that are a step or more from their reference, moved to the front of that array."""
    count = 0
    for pixel in pixels:
        pixels[count], distance = pixel, level[pixel] - reference[pixel]
        count += (distance <= -next_steps[pixel, 0]) | (distance >= next_steps[pixel, 1])
    return pixels[:count]


@numba.njit(cache=True, nogil=True)
def _unpack(packed: np.ndarray, start: int, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """t, x, y and p. The times take the place of `packed`."""
    x, y, p = np.empty(len(packed), np.uint16), np.empty(len(packed), np.uint16), np.empty(len(packed), np.uint8)
    for index in range(len(packed)):
        pixel = (packed[index] & (2**_ADDRESS_BITS - 1)) >> 1
        row = int((pixel + 0.5) * (1 / width))  # far quicker than a division of integers
        x[index], y[index], p[index] = pixel - row * width, row, packed[index] & 1
        packed[index] = (packed[index] >> _ADDRESS_BITS) + start
    return packed, x, y, p
