import shutil

import numpy as np
import pytest
import relume
from relume import video
from relume.evaluation import event_sets
from relume.evaluation.metrics import psnr
from relume.events.simulation import dataset
from relume.events.simulation.sample import Sample
from relume.events.simulation.sensor import Sensor
from relume.events.simulation.synthesis import reduce, samples
from relume.media.flow import interpolate
from relume.media.pictures import resize


def test_interpolation_follows_the_motion(case):
    first, middle, last = case.scene.render([0, 0.25, 0.5])
    assert psnr(interpolate(first, last, [0.5])[0], middle) > psnr((first + last) / 2, middle) + 4


def test_a_sample_is_the_blur_of_two_intervals_from_its_truth(case):
    large = case.scene.render([0, 0.25, 0.5], 4)
    (sample,) = samples(large, Sensor.ideal())
    exposure, truth, truth_large = sample.exposure, sample.truth, sample.large
    assert (exposure.begin, exposure.end) == (0, 16_667)
    np.testing.assert_array_equal(truth_large, large[0])
    np.testing.assert_array_equal(truth, reduce(large[0]))
    assert psnr(exposure.frame, case.scene.render(np.linspace(0, 0.5, 17)).mean(0)) > 35


@pytest.fixture
def reds(tmp_path):
    for seed, name in enumerate(["train_sharp/000", "train_sharp/001", "val_sharp/000", "train_blur/000"]):
        video.write(
            tmp_path / "reds" / name, enumerate(event_sets.scene(seed, (24, 32)).render(np.linspace(0, 1, 5), 4))
        )
    return tmp_path / "reds"


def contents(folder):
    files = sorted(folder.rglob("*.npz"))
    return {str(file.relative_to(folder)): [array.tobytes() for array in np.load(file).values()] for file in files}


def test_reds_is_split_by_video_and_reads_back(reds, tmp_path):
    dataset.build(reds, out := tmp_path / "out", Sensor())
    videos = ["test/val_sharp-000", "train/train_sharp-000", "train/train_sharp-001"]
    assert list(contents(out)) == [f"{name}/00000{index}.npz" for name in videos for index in range(3)]
    sample, recording = Sample.load(out / videos[0] / "000001.npz"), relume.read(out / videos[0], offset_ms=0)
    assert sample.large.shape == (96, 128)
    np.testing.assert_array_equal(recording[1].events.t, sample.exposure.events.t)


def test_an_interrupted_build_finishes_with_the_same_data(reds, tmp_path):
    dataset.build(reds, out := tmp_path / "out", Sensor())
    whole = contents(out)
    for name in ("complete", "000002.npz"):
        (out / "train/train_sharp-001" / name).unlink()
    dataset.build(reds, out, Sensor())
    assert contents(out) == whole
    dataset.build(reds, tmp_path / "other", Sensor(), seed=1)
    assert contents(tmp_path / "other") != whole
    with pytest.raises(FileExistsError, match="other videos or settings"):
        dataset.build(reds, out, Sensor(), seed=1)


def test_redss_folders_have_their_own_rates_and_splits(reds, tmp_path):
    dataset.build(reds / "val_sharp", tmp_path / "val", Sensor())
    assert Sample.load(tmp_path / "val/test/000/000000.npz").exposure.end == round(2e6 / 24)
    shutil.copytree(reds / "val_sharp", reds / "val_orig")
    dataset.build(reds, tmp_path / "all", Sensor())
    assert [folder.name for folder in (tmp_path / "all/test").iterdir()] == ["val_orig-000"]
    assert Sample.load(tmp_path / "all/test/val_orig-000/000000.npz").exposure.end == round(2e6 / 120)


def test_the_command_steers_the_size_the_colour_the_shutter_and_the_sensor(run, tmp_path):
    tint = np.array([1, 0.7, 0.4])
    frames = event_sets.scene(0, (48, 64), exposures=2).render(np.linspace(0, 1, 9), 2).clip(0, 1)[..., None] * tint
    video.write(tmp_path / "video", enumerate(frames))
    flags = "--size", "64x48", "--colour", "--exposure-ms", 12.5, "--every", 3, "--sensor", "frame_noise=0"
    for out in ("a.npz", "dataset"):
        said = run("simulate", tmp_path / "video", tmp_path / out, *flags)
        assert "64×48, colour, 12.5 ms" in said
        assert "frame_noise" not in said
        recording = relume.read(tmp_path / out)
        assert recording.exposures.tolist() == [[0, 12_500], [25_000, 37_500]]
        assert len(recording.events_between(12_501, 24_999)) > len(recording[0].events) / 2
        np.testing.assert_allclose(recording[0].colour.mean((0, 1)), frames[:2].mean((0, 1, 2)), atol=0.01)
    case = relume.open_set(tmp_path / "dataset").case(1)
    assert case.large is None
    assert psnr(case.truth[0], resize(frames[3].astype(np.float32), 48, 64)) > 45
    assert "smaller than" in run("simulate", tmp_path / "video", tmp_path / "b.npz", "--size", "640x480", fails=True)
    assert "mismatch" in run("simulate", tmp_path / "video", tmp_path / "b.npz", "--sensor", "magic=1", fails=True)
