from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from relume import Events
from relume.evaluation import event_sets
from relume.evaluation.metrics import psnr
from relume.events.counts import counts_at
from relume.events.simulation.scenes import random_scene
from relume.events.simulation.sensor import Camera, Sensor, simulate
from relume.events.simulation.synthesis import reduce
from scipy import ndimage

IDEAL = Sensor.ideal(0.2)


def ramp(change=1.1, shape=(1, 1), count=2):
    """Frames whose sensed level rises steadily by `change`."""
    return np.ones((count, *shape)) * (0.1 * np.exp(np.linspace(0, change, count)) - 0.001)[:, None, None]


def test_a_ramp_fires_at_the_times_of_its_crossings():
    events = simulate(ramp(), IDEAL, duration=1100).events
    assert events.t.tolist() == [200, 400, 600, 800, 1000]
    assert events.p.all()


def test_a_lost_event_still_moves_the_reference():
    assert simulate(ramp(), replace(IDEAL, refractory=300), duration=1100).events.t.tolist() == [200, 600, 1000]


def test_skew_changes_only_the_off_threshold():
    skewed = replace(IDEAL, skew=2)
    assert len(simulate(ramp(), skewed).events) == 5
    assert simulate(ramp()[::-1], skewed).events.p.tolist() == [0, 0]


def test_latency_delays_a_steady_ramp_by_the_time_constant():
    frames = 9 * ramp(0.105, count=500)
    prompt, slow = (simulate(frames, replace(Sensor.ideal(0.02), latency=lag)).events.t for lag in (0, 300))
    assert slow[-1] - prompt[-1] == pytest.approx(300, rel=0.1)


@given(st.integers(0, 999), st.floats(0.05, 0.5))
def test_events_track_the_level_to_within_a_threshold(seed, threshold):
    frames = np.random.default_rng(seed).random((6, 4, 5))
    off, on = counts_at(simulate(frames, Sensor.ideal(threshold)), np.ones(1))[0]
    change = np.log((frames[-1] + 0.001) / (frames[0] + 0.001))
    assert np.abs(threshold * (on - off) - change).max() < threshold + 1e-3


def test_the_defaults_are_the_papers():
    frames = ramp(shape=(64, 64), count=17)
    exposure = simulate(frames, Sensor(threshold_noise=0))
    assert len(exposure.events) == round(1.3 * 5 * 64 * 64)
    assert (exposure.frame - frames.mean(0)).std() * 255 == pytest.approx(4, rel=0.05)


def test_a_camera_remembers_between_calls():
    frames, times = event_sets.scene(1).render(np.linspace(0, 1, 9)), np.arange(9) * 1000
    camera = Camera(frames[0], IDEAL)
    parts = Events.join([camera.watch(frames[1:4], times[1:4]), camera.watch(frames[4:], times[4:])])
    whole = Camera(frames[0], IDEAL).watch(frames[1:], times[1:])
    np.testing.assert_array_equal(parts.t, whole.t)
    np.testing.assert_array_equal(np.sort(parts.x), np.sort(whole.x))


def test_the_seed_decides_the_result():
    first, again, other = (simulate(ramp(shape=(8, 8)), seed=seed).events.t for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("frames", [np.ones((1, 4, 4)), np.full((3, 4, 4), 200), np.full((3, 4, 4), np.nan)])
def test_bad_frames_are_refused(frames):
    with pytest.raises(ValueError, match="frames"):
        simulate(frames)


def test_a_scene_moves_at_its_stated_velocity():
    scene = random_scene(event_sets.photos()[:1], (64, 64), [6], wobble=0)
    (first, last), (vx, vy) = scene.render([0, 1]), scene.velocity(0.5)[0, :, 0, 0]
    assert np.hypot(vx, vy) == pytest.approx(6)
    assert psnr(ndimage.shift(first, (vy, vx))[12:-12, 12:-12], last[12:-12, 12:-12]) > 33


def test_a_scene_at_four_times_reduces_to_itself():
    scene = event_sets.scene(0)
    assert psnr(reduce(scene.render(0.3, 4)[0]), scene.render(0.3)[0]) > 42


@pytest.mark.parametrize("end", [0, 1])
def test_a_scenes_neighbour_meets_it_at_their_common_end(end):
    scene = event_sets.scene(2)
    neighbour = scene.neighbour(end, length=0.7)
    np.testing.assert_allclose(neighbour.render(1 - end), scene.render(end), atol=1e-4)
    assert np.abs(neighbour.render(end) - scene.render(end)).mean() > 0.01


def test_a_later_scene_shows_what_this_one_will():
    scene = random_scene(event_sets.photos(), (40, 50), [3, 5], wobble=0.3).calmer(2)
    np.testing.assert_allclose(scene.later(1.7).render([0, 0.4]), scene.render([1.7, 2.1]), atol=1e-4)
