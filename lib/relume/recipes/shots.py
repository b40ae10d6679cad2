"""Endless training data: moving photos, each seen by a different random camera."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from relume.events.recording import Exposure
from relume.events.simulation.scenes import Photo, Scene, random_scene
from relume.events.simulation.sensor import PAPER_DURATION, PAPER_THRESHOLD, Sensor, simulate

_HERTZ = 1e6 / PAPER_DURATION  # once an exposure


@dataclass(frozen=True)
class Shoot:
    """A scene whose top speed is `pace` pixels an exposure, and a camera to film it with."""

    scene: Scene
    pace: float
    sensor: Sensor
    running: bool  # whether the camera was on already, so that its pixels are part of the way to their next events
    steady: float = 1  # for how many exposures before this one the motion stays plausible
    lamp: tuple[float, float] | None = None  # the share by which it dips, and how often in an exposure

    def neighbour(self, end: int, gap: float = 0, length: float = 1) -> Shoot:
        """See `Scene.neighbour`."""
        lamp = self.lamp and (self.lamp[0], length * self.lamp[1])
        return replace(self, scene=self.scene.neighbour(end, gap, length), pace=length * self.pace, lamp=lamp)

    def light(self, at: np.ndarray, phase: float) -> np.ndarray:
        """The lamp's brightness at the instants `at`, as N×1×1, over its mean in the exposure."""
        dip, cycles = self.lamp or (0, 0)
        levels = 1 - dip * np.sin(np.pi * (cycles * np.append(at, np.linspace(0, 1, 65)) + phase)) ** 2
        return (levels[: len(at), None, None] / levels[len(at) :].mean()).astype(np.float32)

    def film(self, rng: np.random.Generator, phase: float = 0) -> Exposure:
        steps = max(8 if self.pace < 4 else 16, int(self.pace * 4 / 3) + 2, int(12 * self.lamp[1]) if self.lamp else 0)
        lead = max(steps // 3, 6) if self.running else 0
        # Little motion fires only pixels that were near their next event. A long lead leaves them anywhere.
        reach = lead / steps if self.lamp else max(lead / steps, min(rng.uniform(2, 5) / self.pace, self.steady))
        at = np.concatenate([np.linspace(-reach, 0, lead, endpoint=False), np.linspace(0, 1, steps + 1)])
        return simulate(self.scene.render(at) * self.light(at, phase), self.sensor, lead=lead, seed=rng)


def random_shoot(
    photos: Sequence[Photo],
    rng: np.random.Generator,
    size: int,
    faulty: bool,
    gap: bool = False,
    nearly_sharp: bool = False,
) -> Shoot:
    """A square scene, and a camera like the paper's or a `faulty` one.

    For a `gap` between two frames, the scene is steadier and sharper. A faulty camera, or one in a gap, was already
    running at the start; so are some of the others.
    """
    scene, pace = _scene(photos, rng, size, wild=faulty, steady=gap, slow=nearly_sharp)
    sensor = faulty_sensor(rng) if faulty else _clean_sensor(rng)
    if nearly_sharp and rng.random() < 0.6:
        sensor = replace(sensor, frame_noise=_log_uniform(rng, 0.3, 5) / 255)
    return Shoot(scene, pace, sensor, running=faulty or gap or rng.random() < 0.45, steady=50 if nearly_sharp else 1)


def daylight_shoot(photos: Sequence[Photo], rng: np.random.Generator, size: int) -> Shoot:
    """A short exposure in good light: about a pixel of blur at most, and little noise."""
    speeds = _log_uniform(rng, 0.15, 1.3) * rng.uniform(0.4, 1.1, rng.integers(1, 4))
    scene = random_scene(photos, (size, size), speeds.tolist(), rng, wobble=0.003, sizes=(0.2, 0.6))
    sensor = replace(_clean_sensor(rng), frame_noise=_log_uniform(rng, 0.4, 2.5) / 255)
    return Shoot(_turned(scene, rng), speeds.max(), sensor, running=True, steady=50)


def random_shot(
    photos: Sequence[Photo], rng: np.random.Generator, size: int, faulty: bool
) -> tuple[Scene, Sensor, Exposure]:
    """A `random_shoot`, and what its camera saw."""
    shoot = random_shoot(photos, rng, size, faulty)
    return shoot.scene, shoot.sensor, shoot.film(rng)


def paper_shot(
    photos: Sequence[Photo], rng: np.random.Generator, size: int, zoom: float, **more: float
) -> tuple[Scene, Exposure]:
    """A `paper_shoot`, and what its camera saw."""
    shoot = paper_shoot(photos, rng, size, zoom, **more)
    lead = 8 if shoot.running else 0
    return shoot.scene, simulate(shoot.scene.render(np.arange(-lead, 17) / 16), shoot.sensor, lead=lead, seed=rng)


def paper_shoot(
    photos: Sequence[Photo], rng: np.random.Generator, size: int, zoom: float, slowest: float = 0.4, others: float = 0.2
) -> Shoot:
    """A square scene that moves as those of the paper's videos do, and its camera; a share of `others` differ."""
    pace = _log_uniform(rng, slowest, 12)
    speeds = pace * rng.uniform(0.4, 1.1, 1 + rng.choice(3, p=[0.45, 0.4, 0.15]))
    if len(speeds) > 1 and rng.random() < 0.4:
        speeds[0] = 0
    gains, wobble = [rng.uniform(0.7, 1.05)] * len(speeds), _log_uniform(rng, 0.02, 0.2)
    shape = size, size
    scene = random_scene(photos, shape, speeds.tolist(), rng, zoom=zoom, wobble=wobble, gains=gains, sizes=(0.2, 0.9))
    scene, sensor = _turned(scene, rng), Sensor(PAPER_THRESHOLD)
    if rng.random() < others:
        noises = rng.uniform(0, 0.05), rng.uniform(0, 0.4), rng.uniform(1, 5) / 255
        sensor = Sensor(_log_uniform(rng, 0.18, 0.5), *noises, mismatch=rng.uniform(0, 0.15))
    # In a whole frame, random events fall on still parts too, in numbers set by the motion elsewhere.
    share, background = rng.uniform(0, 1), _log_uniform(rng, 0.005, 0.25) * _HERTZ
    sensor = replace(sensor, noise_events=share * sensor.noise_events, background_rate=background)
    return Shoot(scene, pace, sensor, running=rng.random() < 0.5)


def _scene(
    photos: Sequence[Photo], rng: np.random.Generator, size: int, wild: bool, steady: bool, slow: bool
) -> tuple[Scene, float]:
    """A scene and its top speed. A `wild` one is faster and softer, and runs from dim to overexposed."""
    pace = _log_uniform(rng, *((0.1, 5) if slow else (4, 32) if wild else (3, 18)))
    speeds = pace * rng.uniform(0.4, 1.1, 1 + rng.choice(4, p=[0.15, 0.4, 0.25, 0.2]))
    if len(speeds) > 1 and rng.random() < 0.5:
        speeds[0] = rng.choice([0, rng.uniform(0, min(1.5, pace))])
    light = _log_uniform(rng, 0.25, 1.3) if wild else rng.uniform(0.8, 1)
    gains = [light * _log_uniform(rng, 0.25, 2.2) if wild else light for _ in speeds]
    zoom = rng.uniform(2, 4.2) if wild else rng.uniform(3.4, 5)
    wobble = _log_uniform(rng, 0.03, 0.35) * (min(pace / 5, 1) ** 2 if slow else 1)  # or a long lead would fly off
    if steady and rng.random() < 0.7:
        speeds, zoom, wobble = 0.6 * speeds, rng.uniform(3.5, 6), wobble / 4
    scene = random_scene(photos, (size, size), speeds.tolist(), rng, zoom=zoom, wobble=wobble, gains=gains)
    return _turned(scene, rng), speeds.max()


def _turned(scene: Scene, rng: np.random.Generator) -> Scene:
    layers = [replace(layer, placement=layer.placement @ _random_turn(rng)) for layer in scene.layers]
    return replace(scene, layers=layers)


def _random_turn(rng: np.random.Generator) -> np.ndarray:
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.3 else rng.integers(4) * np.pi / 2
    cos, sin, flip = np.cos(angle), np.sin(angle), rng.choice([-1, 1])
    return np.array([[flip * cos, -sin, 0], [flip * sin, cos, 0], [0, 0, 1]])


def _clean_sensor(rng: np.random.Generator) -> Sensor:
    return Sensor(
        threshold=_log_uniform(rng, 0.11, 0.5),
        threshold_noise=rng.uniform(0, 0.035),
        noise_events=rng.uniform(0, 0.5),
        frame_noise=rng.uniform(1, 6) / 255,
        mismatch=rng.uniform(0, 0.06),
        background_rate=_log_uniform(rng, 0.003, 0.2) * _HERTZ,
    )


def faulty_sensor(rng: np.random.Generator) -> Sensor:
    threshold = _log_uniform(rng, 0.15, 0.75)
    return Sensor(
        threshold=threshold,
        threshold_noise=threshold * rng.uniform(0.05, 0.4),
        noise_events=rng.uniform(0, 0.15),
        frame_noise=_log_uniform(rng, 0.7, 7) / 255,
        dark_floor=_log_uniform(rng, 0.003, 0.15),
        skew=rng.lognormal(0, 0.22),
        mismatch=rng.uniform(0.05, 0.35),
        lost=rng.uniform(0, 0.2),
        refractory=_log_uniform(rng, 0.001, 0.04) * PAPER_DURATION,
        latency=_log_uniform(rng, 0.0005, 0.025) * PAPER_DURATION,
        jitter=_log_uniform(rng, 0.001, 0.02) * PAPER_DURATION,
        background_rate=_log_uniform(rng, 0.002, 0.5) * _HERTZ,
        hot_pixels=float(rng.choice([0, 0.0005, 0.002])),
        hot_rate=_log_uniform(rng, 2, 40) * _HERTZ,
        column_noise=rng.uniform(0, 0.025),
    )


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
