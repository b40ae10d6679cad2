"""A GPU gives what a CPU gives. It convolves in a shorter float by default, hence the tolerances."""

import numpy as np
import pytest
import relume
import torch
from PIL import Image
from relume.evaluation.alone import filmed
from relume.recipes import adaptation, running
from relume.recipes.catalogue import RECIPES
from skimage import data

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
DEVICES = "cpu", "cuda"


@pytest.mark.parametrize("scale", [1, 4])
@pytest.mark.parametrize("method", ["esl", "ista", "edi"])
def test_an_exposure(case, method, scale):
    cpu, gpu = (relume.recover(case.exposure, [0, 0.6], method=method, scale=scale, device=each) for each in DEVICES)
    np.testing.assert_allclose(gpu, cpu, atol=2 / 255)


@pytest.mark.parametrize(("scale", "fps"), [(1, 100), (1, 500), (4, 100)])
def test_a_stream(recording, scale, fps):
    streams = [relume.stream(recording, fps=fps, scale=scale, device=each) for each in DEVICES]
    cpu, gpu = (np.stack([picture for _, picture in stream]) for stream in streams)
    assert np.abs(gpu - cpu).mean() < 0.2 / 255


def test_events_alone():
    cpu, gpu = (np.stack([picture for _, picture in relume.stream(filmed(1)[0], 200, device=each)]) for each in DEVICES)
    assert np.abs(gpu - cpu).mean() < 0.2 * cpu.std()  # a step that ends a few events later changes all that follow


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_starts_from_the_same_loss_and_resumes_on_the_other_device(name, tmp_path, features):
    features(name)
    (photos := tmp_path / "photos").mkdir()
    for turns in range(3):
        Image.fromarray(np.rot90(data.camera(), turns)).save(photos / f"{turns}.png")
    losses = []
    for first, second in (DEVICES, DEVICES[::-1]):
        for steps, device in ((1, first), (2, second)):
            weights = running.run(name, photos, tmp_path / first, steps=steps, batch=2, device=device)
        losses.append(torch.load(weights.with_suffix(".pt"), weights_only=True)["losses"].tolist())
    assert losses[1] == pytest.approx(losses[0], rel=0.05, abs=0.02)


def test_adapting(recording, tmp_path):
    files = [adaptation.adapt(recording, tmp_path / each, steps=3, device=each) for each in DEVICES]
    cpu, gpu = (relume.recover(recording[2], weights=file, device="cpu") for file in files)
    assert np.abs(gpu - cpu).mean() < 1 / 255
