from dataclasses import replace

import numpy as np
import pytest
from helpers import random_exposure
from hypothesis import given
from hypothesis import strategies as st
from relume import Events, Exposure
from relume.evaluation import event_sets
from relume.events import edi
from relume.events.counts import folded_counts
from relume.events.physics import double_integral
from relume.events.simulation.sensor import Sensor, simulate


@given(st.integers(0, 999), st.floats(0.05, 0.6), st.integers(0, 1000))
def test_the_double_integral_is_brute_force_integration(seed, threshold, instant):
    exposure = random_exposure(seed)
    events, steps = exposure.events, np.zeros((1001, *exposure.frame.shape))
    np.add.at(steps, (events.t, events.y, events.x), 2.0 * events.p - 1)
    level = threshold * steps.cumsum(0)  # for each microsecond
    expected = np.exp(level[:-1] - level[instant]).mean(0)
    np.testing.assert_allclose(double_integral(exposure, threshold, instant / 1000), expected, rtol=1e-9)


@pytest.mark.parametrize("threshold", [0.05, 0.2])
@pytest.mark.parametrize("at", [0, 0.5, 1])
def test_without_noise_edi_returns_the_truth_to_within_quantisation(threshold, at):
    frames = 0.2 + 0.6 * event_sets.scene(0).render(np.linspace(0, 1, 129))
    exposure = simulate(frames, Sensor.ideal(threshold))
    truth = frames[round(at * 128)]
    error = np.abs(np.log(edi.deblur(exposure, threshold, at) / truth))
    # The counted level is within one threshold of the true one: now, and on average over the exposure.
    assert error.max() < 2 * threshold + 0.015
    assert error.mean() < threshold / 2
    assert np.abs(np.log(exposure.frame / truth)).max() > 2 * threshold + 0.015


@pytest.mark.parametrize("true", [0.15, 0.25, 0.4])
def test_the_automatic_threshold_follows_the_true_one(true):
    chosen = [edi.choose_threshold(case.exposure) for case in event_sets.moving_photos(8, true)]
    assert np.median(chosen) == pytest.approx(true, rel=0.35)


@pytest.mark.parametrize("polarity", [0, 1])
def test_a_pixel_that_never_stops_firing_does_not_overflow(polarity):
    zeros = np.zeros(10_000, int)
    exposure = Exposure(np.full((2, 2), 0.5), Events(np.arange(10_000), zeros, zeros, zeros + polarity), 0, 10_000)
    assert all(np.isfinite(edi.deblur(exposure, 0.3, at)).all() for at in (0, 0.5, 1))


def test_folding_reverses_the_events_before_the_instant():
    events = Events([130, 490, 510, 870], [0, 1, 2, 3], [0, 0, 0, 0], [1, 0, 1, 0])
    counts = folded_counts(Exposure(np.zeros((1, 4)), events, 0, 1000), 0.5)
    assert counts.sum() == 4
    assert counts[:, 0].argmax(0).tolist() == [15, 0, 0, 15]


def test_on_real_strong_blur_the_search_keeps_near_the_recordings_own_threshold(download):
    download("street.aedat4")
    exposures = [case.exposure for case in event_sets.street(12).cases()]
    alone = [edi.choose_threshold(replace(exposure, threshold=None)) for exposure in exposures]
    assert min(alone) < 0.15 < 0.33 < min(map(edi.choose_threshold, exposures))
