import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import relume
from helpers import EPOCH, random_exposure
from hypothesis import given, settings
from hypothesis import strategies as st
from relume import Events, Live, Recording
from relume.events import alone

SHAPE = 20, 27


def stripes(seed=0, count=6000, duration=50_000):
    """Random events, whose polarity follows stripes that sweep across the sensor."""
    events = random_exposure(seed, SHAPE, count, duration).events
    return replace(events, p=(events.x + 20 * events.t // duration) // 5 % 2)


def replay(live, recording, cuts, frames_early=0):
    """Events in packets that end at the indices `cuts`, and each frame once the events have nearly reached its end."""
    events, pictures, upcoming = recording.source, [], 0
    for first, last in pairwise([0, *sorted(cuts), len(events)]):
        packet = events[first:last]
        pictures += live.push(packet.t, packet.x, packet.y, packet.p)
        now = np.inf if last == len(events) else events.t[last] + frames_early
        while upcoming < len(recording) and recording.exposures[upcoming, 1] <= now:
            pictures += live.push_frame(recording.frames[upcoming], *recording.exposures[upcoming])
            upcoming += 1
    return pictures, live.close()


def assert_same_video(found, expected, tolerance=0):
    expected = list(expected)
    assert [time for time, _ in found] == [time for time, _ in expected]
    assert np.ptp([picture for _, picture in expected], axis=0).max() > 0.01
    for (_, one), (_, other) in zip(found, expected, strict=True):
        np.testing.assert_allclose(one, other, rtol=0, atol=tolerance)


@pytest.mark.parametrize(("method", "tolerance"), [("fast", 0), ("mr", 0), ("cf", 1e-6)])
@settings(max_examples=6)
@given(cuts=st.lists(st.integers(0, 6000), max_size=12), fps=st.sampled_from([45, 333, 700]))
def test_events_alone_give_streams_video_however_they_are_cut(method, tolerance, cuts, fps):
    events = stripes()
    recording = Recording.of_events(replace(events, t=EPOCH + events.t // 100 * 100), SHAPE)  # many share a time
    early, late = replay(Live(SHAPE, fps, method=method), recording, cuts)
    assert len(late) <= (alone.PATIENCE if method == "fast" else 1)
    assert_same_video(early + late, relume.stream(recording, fps, method=method), tolerance)


@pytest.mark.parametrize(
    ("method", "fps", "frames_early"),
    [("fast", 110, 0), ("fast", 9, 90_000), ("fast", 60, -90_000), ("edi", 60, 0), ("cf", 110, 0), ("cf", 7, 0)],
)
def test_frames_give_streams_video_before_the_end(method, fps, frames_early):
    events, rng = stripes(1, 20_000, 700_000), np.random.default_rng(0)
    exposures = 40_000 * np.arange(1, 17)[:, None] + [0, 20_000]
    recording = Recording(list(rng.random((16, *SHAPE), np.float32)), exposures, events)
    live = Live(SHAPE, fps, with_frames=True, method=method)
    early, late = replay(live, recording, range(0, len(events), 700), frames_early)
    assert len(early) > len(late)
    assert_same_video(early + late, relume.stream(recording, fps, method=method), 1e-6)


def test_tweens_and_seams_are_as_in_stream():
    exposures = 40_000 * np.arange(1, 9)[:, None] + [0, 37_000]
    recording = Recording(
        list(np.random.default_rng(0).random((8, *SHAPE), np.float32) / 9), exposures, stripes(1, 9000, 360_000)
    )
    early, late = replay(Live(SHAPE, 300, with_frames=True), recording, range(0, 9000, 700))
    assert len(early) > len(late)
    assert_same_video(early + late, relume.stream(recording, 300), 1e-6)


@pytest.mark.parametrize("count", [1, 2, 7])
def test_colour_a_pause_and_enlarging_are_as_in_stream(count):
    begins = np.array([0, 40, 80, 120, 5000, 5040, 5080])[:count, None] * 1000
    frames = list(np.random.default_rng(0).random((count, *SHAPE, 3), np.float32))
    events = Events.join([stripes(2, 3000, 150_000), replace(late := stripes(3, 3000, 110_000), t=late.t + 5 * 10**6)])
    recording = Recording(frames, begins + np.array([0, 30_000]), events)
    early, late = replay(Live(SHAPE, 50, with_frames=True, scale=4), recording, range(0, 6000, 500))
    assert_same_video(early + late, relume.stream(recording, 50, scale=4), 1e-6)


def test_a_silent_camera_still_gives_pictures_if_it_tells_the_time():
    live, events = Live(SHAPE, 100), stripes()
    assert live.push(until=-5) == []
    live.push(*vars(events).values())
    (first, one), *_, (last, other) = live.push(until=10**6)
    assert (first, last) == (events.t[0] + 50_000, events.t[0] + (10**6 - events.t[0]) // 10_000 * 10_000)
    assert np.array_equal(one, other)
    assert one.std() > 0


def test_slightly_late_events_and_signed_polarity_are_taken():
    videos = []
    for t, p in (([300, 300, 400], [0, 1, 1]), ([400, 300, 250], [1, -1, 1])):
        live = Live(SHAPE, 1000, method="cf")
        live.push([100, 300], [1, 2], [1, 2], [1, 1])
        x = [5, 6, 7] if t[0] == 300 else [7, 5, 6]
        videos.append(live.push(t, x, x, p, until=1100)[-1][1])
    np.testing.assert_allclose(*videos, atol=1e-7)
    assert videos[0][5, 5] < 0.5 < videos[0][6, 6]


def test_a_driver_may_reuse_its_arrays():
    events, frame = stripes(4, 4000, 200_000), np.full(SHAPE, 128, np.uint8)
    exposures = 40_000 * np.arange(4)[:, None] + [0, 20_000]
    live, pictures = Live(SHAPE, 100, with_frames=True, method="cf"), []
    for first in range(0, 4000, 1000):
        columns = [column[first : first + 1000].copy() for column in vars(events).values()]
        pictures += live.push(*columns)
        for column in columns:
            column[:] = 0
    for times in exposures:
        pictures += live.push_frame(frame, *times)
    recording = Recording([frame / np.float32(255)] * 4, exposures, events)
    assert_same_video(pictures + live.close(), relume.stream(recording, 100, method="cf"), 1e-6)


@pytest.mark.parametrize(
    ("packet", "cause"),
    [
        (([60_000], [27], [0], [1]), "sizes differ"),
        (([60_000], [-1], [0], [1]), "does not fit"),
        (([0.06], [0], [0], [1]), "does not fit"),
        (([60_000, 60_001], [0], [0], [1]), "equally long"),
        (([5], [0], [0], [1]), "clock ran back"),
        (([EPOCH], [0], [0], [1]), "push shorter"),
    ],
)
def test_a_bad_packet_is_refused_and_changes_nothing(packet, cause):
    events, live = stripes(), Live(SHAPE, 200)
    pictures = live.push(*vars(events[:5000]).values())
    with pytest.raises(ValueError, match=cause):
        live.push(*packet)
    pictures += live.push(*vars(events[5000:]).values()) + live.close()
    assert_same_video(pictures, relume.stream(Recording.of_events(events, SHAPE), 200))


def test_misuse_is_named():
    grey, framed, closed = np.zeros(SHAPE), Live(SHAPE, 30, with_frames=True), Live(SHAPE, 30)
    framed.push_frame(grey, 100, 200)
    assert closed.close() == closed.close() == []
    for call, cause in (
        (lambda: Live((0, 5), 30), "height and width"),
        (lambda: Live(SHAPE, 0), "fps must be"),
        (lambda: Live(SHAPE, 30, method="edi"), "needs a frame"),
        (lambda: Live(SHAPE, 30).push_frame(grey, 0, 1), "with_frames"),
        (lambda: framed.push_frame(grey.T, 300, 400), "shape"),
        (lambda: framed.push_frame(grey + 200, 300, 400), "0..1"),
        (lambda: framed.push_frame(grey, 50, 400), "in order"),
        (lambda: framed.push_frame(np.zeros((*SHAPE, 3)), 300, 400), "all grey"),
        (closed.push, "closed"),
    ):
        with pytest.raises(ValueError, match=cause):
            call()


@pytest.mark.parametrize(("with_frames", "method"), [(False, "fast"), (True, "cf")])
def test_memory_stays_flat(with_frames, method):
    live, events, used = Live(SHAPE, 25, with_frames=with_frames, method=method), stripes(5, 500, 39_999), []
    tracemalloc.start()
    for number in range(120):
        live.push(events.t + 40_000 * number, events.x, events.y, events.p)
        if with_frames:
            live.push_frame(np.zeros(SHAPE), 40_000 * number, 40_000 * number + 100)
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[-1] - used[39] < 80 * 1000  # a frame takes 2 kB, and a packet 6
