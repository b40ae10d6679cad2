import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st
from relume.media import flow
from skimage import data


@given(st.integers(1, 80), st.integers(1, 500), st.integers(0, 3))
@example(33, 400, 3)
def test_a_still_picture_of_any_shape_has_no_flow(height, width, finest):
    picture = np.random.default_rng(0).random((height, width))
    np.testing.assert_allclose(flow.find(picture, picture, finest=finest), np.zeros((height, width, 2)), atol=0.05)


def test_a_flow_is_trusted_where_the_way_back_returns():
    flows = np.zeros((2, 20, 60, 2), np.float32)
    flows[0, ..., 0], flows[1, :, :30, 0] = 5, -5
    forward, _ = flow.consistency(flows)
    assert forward[:, :15].min() > 0.99 and forward[:, 35:].max() < 0.05


def test_two_noisy_pictures_of_one_scene_gain_from_each_other_and_two_scenes_stay_apart():
    rng = np.random.default_rng(0)
    scene = data.camera()[100:228, 200:328] / 255
    truths = scene, np.roll(scene, 2, 1)
    noisy = [(each + rng.normal(0, 0.02, scene.shape)).astype(np.float32) for each in truths]
    for mended, truth in zip(flow.reconciled(*noisy), truths, strict=True):
        assert np.std((mended - truth)[:, 8:-8]) < 0.8 * 0.02
    assert np.abs(flow.reconciled(noisy[0], noisy[1] + 0.5)[0] - noisy[0]).mean() < 0.01
