"""A spoiled recording is mended or refused, and a clean one is left alone."""

from dataclasses import replace

import numpy as np
import pytest
import relume
from helpers import assert_same
from relume import Events, Recording
from relume.evaluation import event_sets
from relume.evaluation.metrics import psnr
from relume.events.calibration.mending import calibrate
from relume.events.simulation.sensor import Camera, Sensor
from relume.recipes.shots import faulty_sensor

HEIGHT, WIDTH = 96, 128


def only(arrays, kept):
    return arrays | {key: arrays[key][kept] for key in "txyp"}


def within_exposures(arrays):
    begins, ends = arrays["exposures"].T[..., None]
    return only(arrays, ((arrays["t"] >= begins) & (arrays["t"] <= ends)).any(0))


FAULTS = {
    "polarity inverted": lambda a: {"p": 1 - a["p"]},
    "mirrored left to right": lambda a: {"x": WIDTH - 1 - a["x"]},
    "mirrored top to bottom": lambda a: {"y": HEIGHT - 1 - a["y"]},
    "turned half round": lambda a: {"x": WIDTH - 1 - a["x"], "y": HEIGHT - 1 - a["y"]},
    "rows and columns swapped": lambda a: {"x": a["y"], "y": WIDTH - 1 - a["x"]},
}


@pytest.mark.parametrize("cut", [False, True])
@pytest.mark.parametrize("fault", FAULTS)
def test_events_turned_any_way_are_set_right(arrays, recording, fault, cut):
    arrays = within_exposures(arrays) if cut else arrays
    found = relume.from_arrays(**arrays | FAULTS[fault](arrays))
    assert_same(found, recording)
    assert fault in found.notes[0]


def test_several_faults_at_once(arrays):
    found = relume.from_arrays(
        **arrays | {"p": 1 - arrays["p"], "y": HEIGHT - 1 - arrays["y"], "t": arrays["t"] - 200_000}
    )
    assert found.offset == pytest.approx(-200_000, abs=1000)
    assert len(found.notes) == 3


@pytest.mark.parametrize(("right", "down"), [(1, 0), (3, -2), (-5, 6), (13, 0)])
def test_shifted_events_are_moved_back(arrays, right, down):
    x, y = arrays["x"].astype(int) + right, arrays["y"].astype(int) + down
    found = relume.from_arrays(**only(arrays | {"x": x, "y": y}, (x >= 0) & (x < WIDTH) & (y >= 0) & (y < HEIGHT)))
    assert found.notes == (f"The events were shifted by {right:+} in x and {down:+} in y, and were set right.",)


@pytest.mark.parametrize("offset", [-300_000, 2500, 130_000, 300_000])
def test_a_clock_up_to_a_third_of_a_second_off(offset):
    recording = event_sets.simulated_recording(12, pace=0.5)
    assert calibrate(replace(recording, offset=-offset)).offset + offset == pytest.approx(offset, abs=700)


def test_a_lost_first_frame_does_not_move_the_clock(arrays):
    found = relume.from_arrays(**within_exposures(arrays) | {key: arrays[key][1:] for key in ("frames", "exposures")})
    assert (found.offset, found.notes) == (0, ())


def test_frames_at_a_plain_scale_are_brought_to_the_events_size(arrays, recording):
    found = relume.from_arrays(**arrays | {"frames": arrays["frames"].repeat(3, 1).repeat(3, 2)})
    assert "resized to the events' 128×96" in found.notes[0]
    assert psnr(found[1].frame, recording[1].frame) > 33


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda a: {"p": np.ones_like(a["p"])}, "all ON"),
        (lambda a: only(a, a["p"] == 0), "all OFF"),
        (lambda a: vars(event_sets.simulated_recording(6, seed=3).source), "another recording.*as_is="),
        (lambda a: {"x": (a["x"] + 64) % WIDTH, "y": (a["y"] + 32) % HEIGHT}, "another recording"),
        (lambda a: only(a, a["y"] > 0) | {"frames": a["frames"].repeat(3, 1).repeat(4, 2)}, "differ in size"),
        (lambda a: {"frames": np.pad(a["frames"], [(0, 0), (0, 14), (0, 19)], "edge")}, "differ in size"),
    ],
)
def test_what_nothing_explains_is_refused_unless_the_user_insists(arrays, change, cause):
    spoiled = arrays | change(arrays)
    with pytest.raises(ValueError, match=cause):
        relume.from_arrays(**spoiled)
    np.testing.assert_array_equal(relume.from_arrays(**spoiled, as_is=True).events_between(0, 10**9).x, spoiled["x"])


def watched(light):
    """Four exposures of 20 ms before one photo, whose brightness follows `light` of the time in seconds."""
    times = np.arange(161) * 1000
    video = 0.8 * event_sets.scene(1).render(0).clip(0, 1) * light(times / 1e6)[:, None, None].astype(np.float32)
    camera, begins = Camera(video[0], Sensor(0.2, background_rate=5, skew=1.2)), np.arange(10, 160, 40)
    frames = [camera.expose(video[begin : begin + 20]) for begin in begins]
    return Recording(frames, 1000 * (begins[:, None] + [0, 20]), camera.watch(video[1:], times[1:]))


@pytest.mark.parametrize(
    "light",
    [np.ones_like, lambda t: 1 - 0.5 * np.sin(100 * np.pi * t) ** 2, lambda t: 1 - 0.7 * np.sin(23 * t) ** 2],
    ids=["still", "mains lamp", "slow flicker"],
)
def test_a_still_scene_is_no_misfit_in_any_light(light):
    assert calibrate(watched(light)).notes == ()


def test_a_single_exposure_is_no_misfit(case):
    exposure = case.exposure
    found = calibrate(Recording([exposure.frame], np.array([[exposure.begin, exposure.end]]), exposure.events))
    assert (found.notes, found.fit) == ((), None)


def test_two_hundred_clean_recordings_from_faulty_sensors_are_left_alone():
    for seed in range(200):
        rng = np.random.default_rng(seed)
        length, pace, shutter = rng.integers(2, 6), np.exp(rng.uniform(-3, 0.9)), rng.choice([0.02, 0.2, 0.5, 0.97])
        recording = event_sets.simulated_recording(length, pace, shutter, faulty_sensor(rng), seed)
        assert [note for note in calibrate(recording).notes if "hot pixels" not in note] == [], seed


def test_averaged_real_frames_keep_their_clock(download):
    street = relume.read(download("street.aedat4"), offset_ms=0)
    frames, firsts = np.stack(list(street.frames)), np.arange(0, 54, 4)
    exposures = np.column_stack([street.exposures[firsts, 0], street.exposures[firsts + 4, 1]])
    averaged = replace(street, frames=[frames[first : first + 5].mean(0) for first in firsts], exposures=exposures)
    assert calibrate(averaged).offset == 0


def test_events_that_end_early_are_reported(arrays):
    with pytest.warns(UserWarning, match="cut short.*last 2 of its 6"):
        relume.from_arrays(**only(arrays, arrays["t"] < 140_000))


def test_a_video_skips_a_pause(recording):
    later = 600_000_000 * (recording.source.t > 140_000)
    exposures = recording.exposures + 600_000_000 * (recording.exposures > 140_000)
    events = Events(recording.source.t + later, recording.source.x, recording.source.y, recording.source.p)
    paused = calibrate(Recording(recording.frames, exposures, events))
    times = [time for time, _ in relume.stream(paused, fps=100)]
    assert times == [*range(30_000, 130_001, 10_000), *range(600_150_000, 600_250_001, 10_000)]
    assert "pause" in paused.notes[0]
