from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from relume.gradient import Prototype, power, sense

sixteenths = arrays(int, array_shapes(min_dims=2, max_dims=4, max_side=5), elements=st.integers(0, 16))


@given(sixteenths, st.integers(0, 15))
def test_sense_is_equation_1_with_ties_off(image, threshold):
    expected = np.zeros(image.shape, bool)
    for *batch, y, x in np.ndindex(image.shape):
        near = [image[*batch, row, column] for row, column in ((y, x), (y - 1, x), (y, x - 1)) if min(row, column) >= 0]
        expected[*batch, y, x] = any(abs(a - b) > threshold for a, b in combinations(near, 2))
    np.testing.assert_array_equal(sense(image / 16, threshold / 16), expected)


@given(sixteenths)
def test_a_negative_gives_the_same_bits(image):
    np.testing.assert_array_equal(sense(image / 16, 0.2), sense(1 - image / 16, 0.2))


def test_integers_and_colour_give_the_same_bits():
    image = np.random.default_rng(0).integers(256, size=(20, 30), dtype=np.uint8)
    for form in (image, image * np.uint16(257), np.dstack([image] * 3)):
        np.testing.assert_array_equal(sense(form, 0.3), sense(image / 255, 0.3))


@pytest.mark.parametrize(
    ("image", "threshold", "cause"),
    [
        (np.full((4, 4), 200.0), 0.1, "0..1"),
        (np.full((4, 4), np.nan), 0.1, "0..1"),
        (np.ones(4), 0.1, "H×W"),
        (np.ones((4, 4)), 23, "threshold"),
        (np.ones((4, 4)), np.nan, "threshold"),
    ],
)
def test_bad_input_names_its_cause(image, threshold, cause):
    with pytest.raises(ValueError, match=cause):
        sense(image, threshold)


def test_the_prototypes_mismatch_stays_and_its_noise_does_not():
    scene = np.stack([0.3 + 0.09 * (np.indices((64, 128)).sum(0) % 2)] * 2)
    np.testing.assert_array_equal(Prototype(0.08, 0, 0).capture(scene), sense(scene, 0.08))
    unequal, noisy = Prototype(noise=0).capture(scene), Prototype(mismatch=0).capture(scene)
    assert unequal.mean() == pytest.approx(0.5, abs=0.03)
    assert (unequal[0] == unequal[1]).all()
    assert (noisy[0] != noisy[1]).mean() > 0.2


def test_the_papers_power_is_in_nanowatts():
    assert power.watts(0.25) == pytest.approx(7.3e-9, rel=0.01)
    assert power.joules(0.25, 30) == pytest.approx(243e-12, rel=0.01)
