from dataclasses import replace

import numpy as np
import pytest
import relume
import torch
from relume.evaluation import event_sets
from relume.evaluation.metrics import psnr
from relume.events import gaps, motion
from relume.events.fast_net import FastNet
from relume.events.simulation.sensor import Sensor
from relume.events.tweening import Key, Tweener
from relume.networks import storage

PERIOD = 40_000


def video(recording, *rate, **options):
    times, pictures = zip(*relume.stream(recording, *rate, **options), strict=True)
    return np.array(times), np.stack(pictures)


def tweened(tween, early, late, speed, at):
    field, flat = torch.zeros(1, 2 * motion.TERMS, 2, 12), torch.zeros(1, 1, 8, 48)
    field[:, 0] = speed
    keys, context = (Key.of(0.5, early, flat), Key.of(1.0, late, flat)), torch.zeros(1, 8, 4, 24)
    return tween(*keys, context, motion.trajectories(field, (8, 48)), torch.tensor([at]), flat)


def test_with_no_correction_both_keys_are_moved_along_the_motion_and_cross_faded():
    tween, picture = Tweener(8).requires_grad_(False), torch.rand(1, 1, 8, 48)
    tween.decide[-1].weight.zero_()
    found = tweened(tween, picture, picture.roll(4, 3) + 0.4, speed=8, at=[0.625])
    torch.testing.assert_close(found[..., 6:-6], picture.roll(1, 3)[..., 6:-6] + 0.1, atol=1e-4, rtol=0)


def test_whatever_its_weights_a_tween_meets_its_keys():
    tween, keys = Tweener(8).requires_grad_(False), torch.rand(2, 1, 1, 8, 48)
    tween.decide[-1].weight.mul_(20)
    for key, at in zip(keys, (0.5001, 0.9999), strict=True):
        torch.testing.assert_close(tweened(tween, *keys, speed=3, at=[at]), key, atol=0.1, rtol=0)


@pytest.fixture(scope="module")
def long_exposures():
    return event_sets.simulated_recording(3, shutter=0.9, sensor=Sensor(0.25))


def test_tweens_are_nearly_as_good_as_pictures_drawn_in_full(long_exposures):
    times, many = video(long_exposures, frames=9)
    few, truth = video(long_exposures, frames=5)[1], event_sets.scene(0, exposures=4).render(times / (4 * PERIOD))
    tween, in_full, faded = (psnr(each, truth[11]) for each in (many[11], few[6], (few[5] + few[7]) / 2))
    assert tween > in_full - 1.2 > faded + 3
    assert not np.allclose(many[11], few[6], atol=1e-3)


def test_the_keys_at_a_seam_gain_from_each_other():
    recording = event_sets.simulated_recording(2, pace=0.6, shutter=0.95, sensor=Sensor(0.25))
    (times, many), (_, few) = (video(recording, frames=count) for count in (9, 3))
    truths = event_sets.scene(0, exposures=1.8).render(times[8:10] / (3 * PERIOD))
    assert psnr(many[8:10], truths) > psnr(few[2:4], truths) + 0.1


def test_a_part_of_the_video_is_as_in_the_whole(long_exposures):
    (times, whole), (cut, part) = video(long_exposures, 500), video(long_exposures, 500, start=0.07, stop=0.086)
    np.testing.assert_allclose(part, whole[np.isin(times, cut)], atol=1e-6)


def test_weights_without_tweens_draw_every_picture_in_full(long_exposures, tmp_path):
    earlier = FastNet(neighbours=True)
    earlier.load_state_dict(storage.load(FastNet, storage.shipped("fast")).state_dict(), strict=False)
    storage.store(earlier, weights := tmp_path / "earlier.safetensors")
    many, few = video(long_exposures, frames=9, weights=weights)[1], video(long_exposures, frames=5)[1]
    np.testing.assert_allclose(many[9:18:2], few[5:10], atol=1e-6)


def test_a_seam_is_a_brief_gap_in_which_the_light_stays(long_exposures):
    y, x = np.indices(long_exposures.shape).reshape(2, -1).repeat(4, 1)
    switched = replace(long_exposures, source=relume.Events(np.full(len(x), 60_000), x, y, np.ones(len(x), int)))
    assert [gaps.is_seam(switched, number) for number in (1, 2)] == [False, True]
    assert gaps.is_seam(long_exposures, 1)
    assert not gaps.is_seam(event_sets.simulated_recording(2, shutter=0.7), 1)
