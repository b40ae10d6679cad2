import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st
from relume.media import flow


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
