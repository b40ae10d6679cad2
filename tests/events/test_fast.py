from dataclasses import replace

import numpy as np
import pytest
import relume
import torch
from relume.evaluation import event_sets
from relume.evaluation.metrics import psnr
from relume.events import detail, motion
from relume.events.counts import counts_at
from relume.events.fast_net import KNOTS, FastNet
from relume.events.simulation.sensor import Sensor, simulate
from relume.networks import storage


def test_lucas_kanade_finds_a_known_velocity():
    y, x = torch.meshgrid(torch.arange(48.0), torch.arange(48.0), indexing="ij")
    video = torch.stack([torch.sin((x - 3 * t) / 2) + torch.sin((y + 2 * t) / 2) for t in KNOTS])
    hints = motion.motion_hints(video[None])[0, :, 12, 12]
    # A hint of 1 stands for four of the video's pixels.
    torch.testing.assert_close(4 * hints[[1, 5]], torch.tensor([3.0, -2.0]), atol=0.2, rtol=0)


def test_following_a_known_motion_lines_the_views_up():
    picture = torch.rand(16, 32)
    times = torch.tensor([0, 0.5, 1])
    views = torch.stack([picture.roll(round(4 * t.item()), 1) for t in times])[None]
    field = torch.zeros(1, 2 * motion.TERMS, 4, 8)
    field[:, 0] = 4
    seen = motion.follow(views, times, motion.trajectories(field, picture.shape), torch.tensor([[0.25]]))
    torch.testing.assert_close(seen[0, 0, :, :, 4:-4], picture.roll(1, 1)[:, 4:-4].expand(3, -1, -1))


def test_instants_drawn_together_equal_those_drawn_alone(case):
    network, at = storage.load(FastNet, storage.shipped("fast"), "cpu"), np.array([0.1, 0.45, 0.9])
    knots, counts = (torch.from_numpy(counts_at(case.exposure, instants))[None] for instants in (KNOTS, at))
    stage = network.stage(network.survey(torch.from_numpy(case.exposure.frame)[None, None], knots), knots)
    together, _ = network.draw(stage, torch.tensor(at, dtype=torch.float32)[None], counts)
    np.testing.assert_allclose(together[:, 0].clamp(0, 1), relume.recover(case.exposure, at, device="cpu"), atol=1e-4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("scale", [1, 4])
def test_a_gpu_gives_the_cpus_result(case, scale):
    cpu, gpu = (relume.recover(case.exposure, np.linspace(0, 1, 7), scale=scale, device=d) for d in ("cpu", "cuda"))
    np.testing.assert_allclose(gpu, cpu, atol=2 / 255)  # GPUs convolve in a shorter float by default


def test_any_instant_is_as_good_as_its_neighbours(case):
    at = [0.4, 0.437, 0.5]
    left, middle, right = map(psnr, relume.recover(case.exposure, at), case.scene.render(at), strict=True)
    assert middle > min(left, right) - 0.3


def test_a_still_frame_without_events_is_denoised(case):
    truth = case.truth[0]
    noisy = (truth + np.random.default_rng(0).normal(0, 4 / 255, truth.shape)).clip(0, 1)
    still = replace(case.exposure, frame=noisy, events=case.exposure.events[:0])
    assert psnr(relume.recover(still), truth) > psnr(noisy, truth) + 0.3


def test_between_frames_the_events_show_a_motion_that_the_frames_cannot():
    # The scene goes out and comes back, so both frames are alike, and only the events know where it has been.
    there_and_back = event_sets.scene(1).render(0.5 * np.sin(np.linspace(0, np.pi, 33))).clip(0, 1)
    events = simulate(there_and_back, Sensor(0.2, noise_events=0.1), duration=40_000).events
    recording = relume.Recording(there_and_back[[0, -1]], np.array([[-100, 0], [40_000, 40_100]]), events)
    ((time, between),) = relume.stream(recording, fps=25, start=0.0201)
    assert time == 20_000
    assert psnr(between, there_and_back[16]) > psnr(there_and_back[0], there_and_back[16]) + 6


def test_between_frames_a_steady_motion_is_followed_without_any_event():
    full = event_sets.simulated_recording(3, pace=0.5, shutter=0.02)
    kept = replace(full, frames=full.frames[::2], exposures=full.exposures[::2], source=full.source[:0])
    _, (_, between), _ = relume.stream(kept, fps=25, start=0.0004)
    assert psnr(between, full.frames[1]) > psnr(np.mean(kept.frames, 0), full.frames[1]) + 4


@pytest.mark.parametrize("scale", [1, 4])
def test_a_brief_gap_joins_its_exposures_without_a_jump(scale):
    recording = event_sets.simulated_recording(2, shutter=0.9)
    video = [frame for _, frame in relume.stream(recording, fps=1000, start=0.033, stop=0.043, scale=scale)]
    steps = np.abs(np.diff(video, axis=0)).mean((1, 2))
    assert steps.max() < 1.23 * np.median(steps)


def test_a_gaps_ends_are_carried_along_a_known_flow():
    picture = torch.rand(8, 48)
    ends, flows = torch.stack([picture, picture.roll(8, 1)])[None], torch.zeros(1, 2, 8, 48, 2)
    flows[0, 0, ..., 0], flows[0, 1, ..., 0] = 8, -8
    field = torch.zeros(1, 2 * motion.TERMS, 2, 12)
    moved = motion.carry(ends, flows, motion.trajectories(field, picture.shape), torch.tensor([[0.25]]))
    expected = picture.roll(2, 1)[:, 10:-10].expand(2, -1, -1)
    torch.testing.assert_close(moved[0, 0, :, :, 10:-10], expected, atol=1e-4, rtol=0)


def test_a_neighbour_is_read_along_the_motion_and_then_along_the_flow():
    picture, flows = torch.rand(8, 48), torch.zeros(1, 2, 8, 48, 2)
    flows[0, 0, ..., 0], flows[0, 1, ..., 0] = -3, 5
    field = torch.zeros(1, 2 * motion.TERMS, 2, 12)
    field[:, 0] = 4
    others, paths = torch.stack([picture.roll(-3, 1), picture.roll(5, 1)])[None], motion.trajectories(field, (8, 48))
    seen = motion.follow_across(others, flows, paths, torch.tensor([[1.0]]))
    expected = picture.roll(2, 1)[:, 10:-10].expand(2, -1, -1)
    torch.testing.assert_close(seen[0, 0, :, :, 10:-10], expected, atol=1e-4, rtol=0)
    steps = motion.steps_across(flows, paths, torch.tensor([[1.0]]))[0, 0, :, 4, 20]
    torch.testing.assert_close(steps, torch.tensor([[-5.0, 0], [3, 0]]), atol=1e-4, rtol=0)


@pytest.mark.parametrize(("guess", "least", "most"), [(3.5, 0.7, 1), (30, 0, 0.01)])
def test_neighbours_steer_a_motion_that_is_nearly_right_and_leave_one_that_is_not(guess, least, most):
    # The scene is at 4t + t²/2 at the time t from mid-exposure, and the neighbours are at -2 and 3.
    flows, delays = torch.zeros(1, 2, 8, 48, 2), torch.tensor([[-2.0, 3]])
    flows[0, 0, ..., 0], flows[0, 1, ..., 0] = -6, 16.5
    true, field = torch.zeros(2, 1, 2 * motion.TERMS, 2, 12)
    true[:, 0], true[:, 2], true[:, 6], field[:, 0] = 4, 0.5, 1, guess
    true, guessed = (motion.trajectories(each, (8, 48)) for each in (true, field))
    error = guessed - true
    mended = (guessed - motion.steered(guessed, flows, delays, torch.ones(1, 2, 8, 48)))[error != 0] / error[error != 0]
    assert least <= mended.min() <= mended.max() <= min(most, mended.min() + 1e-3)


def middles(recording, **options):
    return [frame for _, frame in relume.stream(recording, frames=1, **options)]


def test_neighbouring_exposures_lower_the_noise():
    recording = event_sets.simulated_recording(3, pace=0.1, sensor=Sensor(0.25, frame_noise=6 / 255))
    truth = event_sets.scene(0, exposures=0.4).render(0.5)[0]
    assert psnr(middles(recording)[1], truth) > psnr(relume.recover(recording[1]), truth) + 1


def test_detail_is_borrowed_from_the_same_points_and_broad_shades_are_not():
    fine = np.random.default_rng(0).normal(0, 0.01, (32, 96)).astype(np.float32)
    steps, trust = np.full((1, 8, 24, 2), [2, 0], np.float32), np.ones((1, 8, 24), np.float32)
    found = detail.borrowed(np.zeros_like(fine), [np.roll(fine, 8, 1) + 0.01], steps, trust)[:, :-16]
    assert np.corrcoef(found.ravel(), fine[:, :-16].ravel())[0, 1] > 0.95
    assert abs(found.mean()) < 1e-4
    assert not detail.borrowed(np.zeros_like(fine), [fine], steps, 0 * trust).any()


def test_neighbouring_exposures_add_detail_at_four_times_the_size():
    recording = event_sets.simulated_recording(3, pace=0.06, sensor=Sensor(0.25, frame_noise=1 / 255))
    truth = event_sets.scene(0, exposures=0.24).render(0.5, 4)[0]
    assert psnr(middles(recording, scale=4)[1], truth) > psnr(relume.recover(recording[1], scale=4), truth) + 0.2


def test_a_neighbour_from_another_scene_does_little_harm():
    recording, other = (event_sets.simulated_recording(2, pace=0.1, seed=seed) for seed in (0, 3))
    cut = replace(recording, frames=[recording.frames[0], other.frames[1]])
    truth = event_sets.scene(0, exposures=0.3).render(1 / 3)[0]
    assert psnr(middles(cut)[0], truth) > psnr(relume.recover(cut[0]), truth) - 1


def test_an_exposure_beyond_a_pause_is_no_neighbour():
    recording = event_sets.simulated_recording(4)
    paused = replace(recording, exposures=recording.exposures + np.array([[0], [0], [0], [10**7]]))
    np.testing.assert_allclose(middles(paused)[3], relume.recover(paused[3]), atol=1e-6)


def test_weights_without_a_third_stage_draw_each_exposure_alone(tmp_path):
    earlier, recording = FastNet(), event_sets.simulated_recording(2)
    earlier.load_state_dict(storage.load(FastNet, storage.shipped("fast")).state_dict(), strict=False)
    storage.store(earlier, weights := tmp_path / "earlier.safetensors")
    np.testing.assert_allclose(middles(recording, weights=weights)[1], relume.recover(recording[1]), atol=1e-6)
