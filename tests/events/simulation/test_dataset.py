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


def test_interpolation_follows_the_motion(case):
    first, middle, last = case.scene.render([0, 0.25, 0.5])
    assert psnr(interpolate(first, last, [0.5])[0], middle) > psnr((first + last) / 2, middle) + 4


def test_a_sample_is_the_blur_of_two_intervals_from_its_truth(case):
    large = case.scene.render([0, 0.25, 0.5], 4)
    ((exposure, truth, truth_large),) = samples(large, Sensor.ideal())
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
