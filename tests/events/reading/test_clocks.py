"""Clocks that wrap are unwrapped, clocks that reset are refused, and mere disorder is sorted."""

import numpy as np
import pytest
import relume
from helpers import EPOCH, assert_same

HALF = 140_000  # between two exposures


def events(arrays, order):
    return {key: arrays[key][order] for key in "txyp"}


def assert_same_but_for_the_start(found, recording):
    assert_same(found, recording, found.exposures[0, 0] - recording.exposures[0, 0])


@pytest.mark.parametrize(
    "stored",
    [
        lambda times: (times + 2**31).astype(np.int32),
        lambda times: times.astype(np.uint32),
        lambda times: times % 2**31,
        lambda times: times % 2**32 / 1e6,
    ],
)
@pytest.mark.parametrize("wrap", [25_000, 80_000, HALF])
@pytest.mark.parametrize("then_sorted", [False, True])
def test_a_32_bit_clock_wraps(arrays, recording, stored, wrap, then_sorted):
    changed = arrays | {key: stored(arrays[key] - wrap) for key in ("t", "exposures")}
    if then_sorted:
        changed |= events(changed, np.argsort(changed["t"], kind="stable"))
    found = relume.from_arrays(**changed, as_is=True)
    assert_same_but_for_the_start(found, recording)
    assert "wrapped" in found.notes[0]


def test_only_the_events_clock_has_32_bits(arrays, recording):
    shift = EPOCH - EPOCH % 2**32 - HALF
    changed = {"t": (arrays["t"] + shift).astype(np.uint32), "exposures": arrays["exposures"] + shift}
    assert_same(relume.from_arrays(**arrays | changed, as_is=True), recording, shift)


@pytest.mark.parametrize(
    ("keys", "start"), [(["t", "exposures"], 0), (["t", "exposures"], 60_000_000), (["t"], 0), (["exposures"], 0)]
)
def test_a_reset_is_refused(arrays, keys, start):
    changed = {key: np.where(arrays[key] > HALF, arrays[key] - HALF + 30_000, arrays[key] + start) for key in keys}
    with pytest.raises(ValueError, match="clock was reset"):
        relume.from_arrays(**arrays | changed)


@pytest.mark.parametrize(
    "frames", [range(6), [5, 4, 3, 2, 1, 0], [0, 2, 4, 1, 3, 5], [3, 4, 5, 0, 1, 2], [0, 2, 1, 3, 4, 5]]
)
@pytest.mark.parametrize("runs", [lambda a: a["t"], lambda a: a["t"] < HALF, lambda a: a["p"]])
def test_disorder_is_no_reset(arrays, recording, frames, runs):
    changed = events(arrays, np.argsort(runs(arrays), kind="stable"))
    changed |= {key: arrays[key][list(frames)] for key in ("frames", "exposures")}
    assert_same(relume.from_arrays(**changed, as_is=True), recording)


def test_whole_milliseconds_are_asked_about(arrays):
    slow = arrays | {key: arrays[key] * 6 // 1000 for key in ("t", "exposures")}
    with pytest.raises(ValueError, match="go up by 240.*time_unit="):
        relume.from_arrays(**slow)
    assert relume.from_arrays(**slow, time_unit="ms", as_is=True).period == 240_000


@pytest.mark.parametrize("options", [{}, {"time_unit": "ms"}])
def test_frames_in_ms_and_events_in_us(arrays, recording, options):
    found = relume.from_arrays(**arrays | {"exposures": arrays["exposures"] // 1000}, **options)
    assert_same(found, recording)
    assert "in us and the frames' in ms" in found.notes[0]


@pytest.mark.parametrize(("key", "kind"), [("t", np.float32), ("t", np.float64), ("exposures", np.float32)])
def test_float32_that_lost_its_precision(arrays, key, kind):
    seconds = {name: arrays[name] / 1e6 + 300_000 for name in ("t", "exposures")}
    with pytest.raises(ValueError, match="float32"):
        relume.from_arrays(**arrays | seconds | {key: seconds[key].astype(np.float32).astype(kind)})


def test_float32_that_kept_its_precision(arrays, recording):
    seconds = {name: (arrays[name] / 1e6).astype(np.float32) for name in ("t", "exposures")}
    assert_same(relume.from_arrays(**arrays | seconds), recording)
