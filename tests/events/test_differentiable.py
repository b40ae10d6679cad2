import numpy as np
import pytest
import relume
import torch
from helpers import random_exposure
from hypothesis import given
from hypothesis import strategies as st
from relume.evaluation import event_sets
from relume.evaluation.cases import Case
from relume.events import differentiable, physics
from relume.events.counts import counts_at
from relume.events.fast import Fast


@given(st.integers(0, 999), st.floats(0.05, 0.6))
def test_sampled_finely_the_double_integral_is_the_exact_one(seed, threshold):
    exposure, at = random_exposure(seed), np.array([0.2, 0.7])
    counts, now = (torch.tensor(counts_at(exposure, each))[None] for each in (np.arange(1000) / 1000, at))
    exact = list(physics.double_integrals(exposure, threshold, at))
    np.testing.assert_allclose(differentiable.double_integral(counts, threshold, now)[0], exact, rtol=1e-4)


def test_the_gradients_are_right():
    torch.manual_seed(0)
    shapes = (2, 4, 2, 2, 3), (2, 2, 2, 3), (2, 1, 2, 2, 3)
    counts, thresholds, now = (torch.rand(shape, dtype=torch.float64, requires_grad=True) for shape in shapes)
    assert torch.autograd.gradcheck(differentiable.double_integral, (counts, thresholds, now))
    assert torch.autograd.gradcheck(differentiable.double_integral, (counts, thresholds[0, 0, 0, 0]))
    assert torch.autograd.gradcheck(differentiable.blur, counts[:, :, 0])


def inputs(exposure):
    item = Case(exposure, np.zeros(0), at=np.array([0.0, 0.6])).arrays()
    return tuple(
        torch.tensor(item[name], dtype=torch.float32)[None] for name in ("frame", "knot_counts", "at", "counts")
    )


@pytest.mark.parametrize("scale", [1, 4])
def test_the_module_is_fast_at_any_size_and_has_gradients(scale):
    exposure, module = event_sets.simulated_exposure((37, 50)), Fast(scale=scale)
    frame, *others = inputs(exposure)
    pictures = module(frame.requires_grad_(), *others)[0]
    expected = relume.recover(exposure, [0, 0.6], scale=scale, device="cpu")
    np.testing.assert_allclose(pictures.detach().clamp(0, 1), expected, atol=1e-4)
    pictures.sum().backward()
    assert frame.grad.mean() > 0.5 * pictures.numel() / frame.numel()  # a brighter frame, a brighter picture


def test_exported_to_onnx_it_gives_the_same_picture(tmp_path):
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    example, exposure = (event_sets.simulated_exposure((37, 50), seed=seed) for seed in (1, 2))
    torch.onnx.export(Fast().eval(), inputs(example), tmp_path / "fast.onnx", verbose=False)
    session = onnxruntime.InferenceSession(tmp_path / "fast.onnx", providers=["CPUExecutionProvider"])
    feed = {port.name: each.numpy() for port, each in zip(session.get_inputs(), inputs(exposure), strict=True)}
    expected = relume.recover(exposure, [0, 0.6], device="cpu")
    np.testing.assert_allclose(session.run(None, feed)[0][0].clip(0, 1), expected, atol=1e-3)
