from dataclasses import replace

import numpy as np
import pytest
import relume
from hypothesis import given
from hypothesis import strategies as st
from relume.evaluation import event_sets
from relume.evaluation.metrics import psnr
from relume.events import lighting
from relume.events.simulation.sensor import Camera, Sensor

TIMES = np.arange(0, 60_001, 500)


def filmed(light, seed=1):
    """Two exposures of 20 ms and the gap between them, with the truth every half millisecond."""
    video = event_sets.scene(seed, (48, 64), exposures=2).render(TIMES / TIMES[-1]) * np.float32(light)[:, None, None]
    camera = Camera(video[0], Sensor(0.2, noise_events=0.1, frame_noise=1 / 255))
    events = camera.watch(video[1:], TIMES[1:])
    frames = [camera.expose(video[:41]), camera.expose(video[80:])]
    return relume.Recording(frames, np.array([[0, 20_000], [40_000, 60_000]]), events), video


def mains(frequency, phase=0.0):
    return 1 - 0.5 * np.sin(np.pi * (frequency * TIMES / 1e6 + phase)) ** 2


def with_burst(events, time, shape=(48, 64), count=5):
    y, x = np.indices(shape).reshape(2, -1).repeat(count, 1)
    burst = relume.Events(time + np.random.default_rng(0).integers(400, size=len(x)), x, y, np.ones_like(x))
    return relume.Events.join([events, burst])


@given(st.sampled_from(lighting.MAINS), st.floats(0, 1))
def test_a_lamps_brightness_is_found_from_the_events(frequency, phase):
    light = mains(frequency, phase)
    lamp = lighting.find_lamp(filmed(light)[0][0])
    assert np.std(lamp.gains(np.linspace(0, 1, 41), 0.2) - light[:41] / light[:41].mean()) < 0.04  # of 0.23


@pytest.mark.parametrize("light", [np.ones(len(TIMES)), np.exp(-TIMES / 15_000), np.where(TIMES < 9000, 0.3, 1)])
def test_steady_fading_and_switched_lights_are_not_taken_for_flicker(light):
    assert lighting.find_lamp(filmed(light)[0][0]) is None


def test_slow_motion_shows_the_flicker_inside_exposures_and_between():
    recording, video = filmed(mains(100, 0.3))
    drawn = np.array([frame for _, frame in relume.stream(recording, fps=500)])
    np.testing.assert_allclose(drawn.mean((1, 2)), video[::4].mean((1, 2)), rtol=0.12)  # it swings by a third each way


@pytest.mark.parametrize("time", [8000, 28_000, 48_000])
def test_a_burst_costs_almost_nothing(time):
    recording, video = filmed(np.ones(len(TIMES)))
    clean, burst = (
        np.mean([psnr(frame, video[at // 500]) for at, frame in relume.stream(each, fps=100)])
        for each in (recording, replace(recording, source=with_burst(recording.source, time)))
    )
    assert burst > clean - 0.3


@pytest.mark.parametrize("switch", [30_000, 44_000])
def test_a_light_that_is_switched_on_comes_on_at_once(switch):
    recording, video = filmed(np.where(switch >= TIMES, 0.3, 1))
    drawn = dict(relume.stream(recording, fps=500))
    assert drawn[switch + 2000].mean() > 2 * drawn[switch - 2000].mean()


def test_a_light_that_is_switched_on_comes_on_in_one_exposure_of_a_recording_too():
    recording, _ = filmed(np.where(TIMES <= 44_000, 0.3, 1))
    before, after = relume.recover(recording[1], recording[1].instants(np.array([42_000, 46_000])))
    assert after.mean() > 2 * before.mean()


def test_ordinary_events_are_all_kept(case):
    assert lighting.without_bursts(case.exposure) is case.exposure
