from dataclasses import replace

import numpy as np
import pytest
import relume
from relume import Events
from relume.evaluation import event_sets
from relume.events.calibration.mending import calibrate
from relume.events.calibration.thresholds import thresholds
from relume.events.simulation.sensor import Sensor


@pytest.mark.parametrize("offset", [-50_000, -7000, 12_345, 50_000])
def test_a_clock_offset_is_found(arrays, recording, offset):
    found = relume.from_arrays(**arrays | {"t": arrays["t"] + offset})
    assert abs(found.offset - offset) < 1000
    assert len(found[2].events) == pytest.approx(len(recording[2].events), rel=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_a_recording_without_faults_is_left_alone(seed):
    found = calibrate(event_sets.simulated_recording(5, seed=seed))
    assert (found.offset, found.hot_pixels, found.notes) == (0, None, ())


@pytest.mark.parametrize("name", ["street.aedat4", "cradle.aedat4", "cups"])
def test_real_cameras_get_no_mend_but_a_small_lag(download, name):
    found = relume.read(download(name))
    assert 0 <= found.offset < 4000
    assert all("clock" in note or "hot pixels" in note for note in found.notes)
    assert found.fit > 0.6


def test_events_cut_to_their_exposures_are_dated_by_their_silence(arrays, recording):
    events = Events.join([exposure.events for exposure in recording])
    assert relume.from_arrays(**arrays | vars(events)).offset == 0
    assert abs(relume.from_arrays(**arrays | vars(events) | {"t": events.t + 9000}).offset - 9000) < 50


def test_hot_pixels_are_left_out(recording):
    t = np.arange(0, 280_000, 200)
    hot = Events(t, 0 * t + 30, 0 * t + 40, 0 * t + 1)
    found = calibrate(replace(recording, source=Events.join([recording.source, hot])))
    assert np.argwhere(found.hot_pixels).tolist() == [[40, 30]]
    assert not ((found[2].events.x == 30) & (found[2].events.y == 40)).any()


def test_unequal_thresholds_are_told_apart():
    found = thresholds(event_sets.simulated_recording(6, sensor=Sensor(0.2, skew=1.6)))
    assert found == pytest.approx((0.32, 0.2), rel=0.25)
    assert found[0] / found[1] == pytest.approx(1.6, rel=0.15)


def test_a_missing_exposure_length_is_estimated(arrays):
    found = relume.from_arrays(**arrays | {"exposures": arrays["exposures"].sum(1) // 2})
    assert np.diff(found.exposures) == pytest.approx(20_000, rel=0.25)


def test_without_motion_the_exposure_length_is_asked_for(arrays):
    still = arrays | {"exposures": arrays["exposures"].sum(1) // 2, "frames": arrays["frames"][[0] * 6]}
    with pytest.raises(ValueError, match="exposure_ms="):
        relume.from_arrays(**still)
    np.testing.assert_array_equal(relume.from_arrays(**still, exposure_ms=20).exposures, arrays["exposures"])


def test_frames_stamped_as_they_begin_get_no_false_offset(recording):
    stamped = replace(recording, exposures=recording.exposures[:, [0, 0]], stamps_at_start=True)
    found = calibrate(stamped)
    assert abs(found.offset) < 2500
    np.testing.assert_array_equal(found.exposures[:, 0], recording.exposures[:, 0])
