import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import relume
import torch
from helpers import EPOCH, random_exposure
from hypothesis import given
from hypothesis import strategies as st
from relume import Events, Recording
from relume.evaluation.alone import STEP, FireNet, filmed, fitted, fitted_scores
from relume.events import alone
from relume.events.alone_net import AloneNet, State, Step, partway
from relume.events.simulation.sensor import Camera, Sensor
from relume.events.timeline import Timeline
from relume.networks import storage
from relume.recipes.takes import TEXTURE, Takes
from scipy import ndimage

END = 32 * STEP


@pytest.fixture(scope="module")
def take():
    return filmed(1)


def last(recording, fps=1e6 / END, **options):
    *_, (_, picture) = relume.stream(recording, fps, **options)
    return picture


def score(picture, truth):
    return fitted_scores([picture], [truth])


def test_each_method_earns_its_place(take):
    recording, truth = take
    fast, cf, mr = (score(last(recording, method=method), truth[-1]) for method in ("fast", "cf", "mr"))
    grey = score(np.zeros(recording.shape), truth[-1])
    assert min(cf[0], mr[0]) > grey[0] + 0.3
    assert (fast > np.maximum(cf, mr) + [3, 0.1]).all()


def test_fast_is_ahead_of_firenet(download):
    firenet, scores = FireNet(download("firenet.pth")), []
    for recording, truth in map(filmed, range(6)):
        videos = (list(firenet.video(recording, range(0, END + 1, every * STEP))) for every in (2, 4))
        pictures = np.zeros(recording.shape), last(recording), *(video[-1] for video in videos)
        scores.append([score(picture, truth[-1]) for picture in pictures])
    grey, ours, *peers = np.mean(scores, 0)
    assert np.max(peers, 0)[0] > grey[0] + 3
    assert (ours > np.max(peers, 0) + np.array([0, 0.02])).all()


@pytest.mark.parametrize("slower", [7, 1000])
def test_the_speed_of_the_scene_changes_nothing(take, slower):
    recording, _ = take
    events = replace(recording.source, t=EPOCH + slower * recording.source.t)
    slow = replace(recording, source=events, event_span=(EPOCH, EPOCH + slower * END))
    np.testing.assert_array_equal(last(slow, 25 / slower), last(recording, 25))


def test_the_output_rate_hardly_matters(take):
    recording, truth = take
    scores = np.array([score(last(recording, fps), truth[-1]) for fps in (6.25, 100, 1000)])
    assert (np.ptp(scores, axis=0) < [1, 0.03]).all()


def test_partway_through_a_step_both_pictures_have_moved_to_meet():
    picture, flow, followed = torch.rand(1, 1, 16, 48), torch.zeros(1, 2, 4, 12), torch.full((1, 1, 4, 12), 0.5)
    flow[:, 0] = 8
    before, after = (State(each, each, each) for each in (picture, picture.roll(4, 3) + 1))
    found = partway(before, Step(after, flow, followed, followed), torch.tensor([0.25, 0.5]))
    expected = torch.cat([picture.roll(1, 3) + 0.25, picture.roll(2, 3) + 0.5])
    torch.testing.assert_close(found[..., 5:-5], expected[..., 5:-5], atol=1e-4, rtol=0)


def test_pictures_share_the_networks_steps_and_still_follow_the_scene(take):
    recording, truth = take
    runs = []
    with storage.load(AloneNet, storage.shipped("alone")).register_forward_hook(lambda *_: runs.append(1)):
        video = [picture for _, picture in relume.stream(recording, 2e6 / STEP)]
    assert 0 < len(runs) < len(video) / 2
    for step in range(20, 28):
        assert np.argmax([score(picture, truth[step])[1] for picture in video[2 * step - 2 : 2 * step + 3 : 2]]) == 1


def test_stopping_early_changes_no_picture(take):
    part, whole = ([picture for _, picture in relume.stream(take[0], 700, stop=stop)] for stop in (0.051, None))
    np.testing.assert_array_equal(part, whole[: len(part)])


@pytest.mark.parametrize("threshold", [0.08, 0.5])
def test_any_threshold_gives_a_picture(threshold):
    recording, truth = filmed(1, sensor=Sensor(threshold, 0.1 * threshold, noise_events=0.1))
    assert score(last(recording), truth[-1])[0] > score(np.zeros(recording.shape), truth[-1])[0] + 3


@pytest.mark.parametrize("rate", [0, 0.2, 2])
def test_a_still_minute_neither_fades_nor_drifts(take, rate):
    recording, truth = take
    sensor = Sensor(background_rate=rate, hot_pixels=0.001 if rate else 0, hot_rate=200)
    noise = Camera(truth[-1], sensor, END).watch(truth[-1:], [END + 60e6])
    whole = replace(recording, source=Events.join([recording.source, noise]), event_span=(0, 376 * END))
    video = [picture for _, picture in relume.stream(whole, 1e6 / END)]
    # The last true events may still be waiting when the motion stops, and take their step among the first false ones.
    assert np.abs(video[-1] - video[1]).mean() < 0.03
    assert np.abs(video[-1] - video[len(video) // 4]).mean() < 0.005
    assert video[-1].std() == pytest.approx(video[1].std(), rel=0.05)
    assert video[1].std() > 0.1


def test_noise_does_not_spoil_the_last_small_step_before_a_scene_stops():
    recording, truth = filmed(5, 31)
    end = recording.span[1]
    noise = Camera(truth[-1], Sensor(background_rate=0.5), end).watch(truth[-1:], [end + 10e6])
    whole = replace(recording, source=Events.join([recording.source, noise]), event_span=(0, end + 10**7))
    video = [picture for _, picture in relume.stream(whole, 4e6 / end)]
    assert score(video[-1], truth[-1])[0] > score(video[4], truth[-1])[0] - 0.3


def test_a_step_that_is_shown_but_not_kept_outlasts_the_noise_after_it(take, monkeypatch):
    monkeypatch.setattr(alone, "RIPE", np.inf)  # whatever the weights, no step is kept for a picture
    recording, truth = take
    state = alone.Filter(storage.load(AloneNet, storage.shipped("alone")), recording.shape)
    state.advance(recording.source[:2500], 0)
    state.ask()
    (shown,) = state.drawn(every=True)
    assert shown.std() > 0
    assert state.crowding > 0
    state.advance(Camera(truth[0], Sensor(background_rate=0.5)).watch(truth[:1], [10e6]), 0)
    state.ask()
    np.testing.assert_array_equal(state.drawn(every=True), [shown])


def test_a_small_thing_in_a_large_still_scene_sets_the_pace(take):
    recording, truth = take
    events = replace(recording.source, x=recording.source.x + 160, y=recording.source.y + 96)
    large = replace(recording, source=events, sensor=(300, 400))
    assert score(last(large)[96:192, 160:288], truth[-1])[1] > score(last(recording), truth[-1])[1] - 0.06


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 3000), st.sampled_from(["fast", "cf", "mr"]))
def test_any_size_and_any_count_give_pictures_in_range(height, width, count, method):
    recording = Recording.of_events(random_exposure(count, (height, width), count).events, (height, width))
    video = list(relume.stream(recording, 4000, method=method))
    assert [time for time, _ in video] == list(range(recording.span[0], recording.span[1] + 1, 250))
    for _, picture in video:
        assert (picture.shape, picture.dtype) == ((height, width), np.float32)
        assert 0 <= picture.min() <= picture.max() <= 1


def test_1280_by_720_from_arrays(take):
    events = take[0].source
    recording = relume.from_arrays(events.t, events.x + 1152, events.y + 624, events.p, size=(720, 1280))
    picture = last(recording, 100, stop=0.02)
    assert picture.shape == (720, 1280)
    assert picture[624:, 1152:].std() > 5 * picture[100:500, 100:900].std()


@given(st.integers(0, 100), st.integers(1, 1500))
def test_waiting_events_are_counted_and_their_crowding_is_the_formula(seed, count):
    events, network = random_exposure(seed, (32, 48), count).events, storage.load(AloneNet, storage.shipped("alone"))
    events = events[: 32 * 48 // 2]
    state = alone.Filter(network, (32, 48))
    state.advance(events, 0)
    total, signed = (
        np.histogram2d(events.y, events.x, (32, 48), [(0, 32), (0, 48)], weights=each)[0]
        for each in (None, 2.0 * events.p - 1)
    )
    n = total.clip(max=alone.COUNTED).reshape(4, 8, 6, 8).sum((1, 3))
    assert state.crowding == pytest.approx((n**3).sum() / (n**2).sum() / 64)
    counts = alone._binned(state.waiting[: len(events)], 32 * 48).reshape(-1, 32, 48)
    np.testing.assert_array_equal([counts[:-1].sum(0), counts[-1]], [signed, total])


def test_memory_depends_on_neither_length_nor_output_rate():
    class Endless:
        def between(self, begin, end):
            t = np.arange(begin + -begin % 20, end + 1, 20)
            return Events(t, t // 20 % 3, t // 20 % 2, t // 20 % 2)

    peaks = []
    for seconds in (0.1, 1, 30):
        recording = Recording((), np.empty((0, 2)), Endless(), sensor=(16, 16), event_span=(0, int(seconds * 1e6)))
        tracemalloc.start()
        last(recording, 1 / seconds)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


def test_the_default_rate_is_real_time_unless_the_recording_is_short(take):
    minute = replace(take[0], event_span=(0, 60 * 10**6))
    assert (Timeline(take[0]).count(), Timeline(minute).count(), Timeline(minute, 10**4).count()) == (
        151,
        1801,
        600_001,
    )


def test_a_late_start_has_watched_what_came_before(take):
    recording, _ = take
    (time, picture), *rest = relume.stream(recording, 100, start=0.16)
    assert (time, rest) == (END, [])
    np.testing.assert_array_equal(picture, last(recording))


@pytest.mark.parametrize("method", ["fast", "cf"])
def test_four_times_as_large(take, method):
    large, small = (last(take[0], method=method, scale=scale) for scale in (4, 1))
    assert np.abs(large.reshape(96, 4, 128, 4).mean((1, 3)) - small).mean() < 0.3 * small.std()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *[({"method": name}, f"{name} needs a frame.*fast, cf, mr") for name in ("esl", "edi", "ista")],
        ({"method": lambda exposure, at: exposure.frame}, "needs a frame"),
        ({"method": "firenet"}, "unknown method"),
        ({"frames": 5}, "give fps="),
        ({"start": 1}, "lasts 0.160 s"),
        ({"weights": storage.shipped("fast")}, "does not hold weights for AloneNet"),
        ({"method": "cf", "weights": storage.shipped("alone")}, "no weights"),
    ],
)
def test_what_cannot_work_is_refused_at_once(take, options, cause):
    with pytest.raises(ValueError, match=cause):
        relume.stream(take[0], **options)


def test_events_beyond_the_sensor_are_refused(take):
    with pytest.raises(ValueError, match="sizes differ"):
        last(replace(take[0], sensor=(50, 50)))


def test_fitting_undoes_a_gain_and_an_offset_but_not_a_negative(take):
    truth = take[1][0]
    np.testing.assert_allclose(fitted(0.3 * truth + 5, truth), truth, atol=1e-5)
    np.testing.assert_allclose(fitted(-truth, truth), truth.mean(), atol=1e-5)


def test_a_training_take_obeys_its_own_flow_and_thresholds():
    torch.manual_seed(0)
    photos = ndimage.gaussian_filter(np.random.default_rng(0).random((6, TEXTURE, TEXTURE)), (0, 4, 4))
    takes = Takes.of(torch.tensor(10 * photos - 4.5).clamp(0.05, 1), 64)
    for fault in (takes.threshold_noise, takes.latency, takes.lost, takes.noise_events, takes.background, takes.hot):
        fault.zero_()
    takes.outages.zero_()
    takes.on[:], takes.off[:], takes.most[:], takes.running[:] = 0.01, 0.01, 999, 1
    counts, truth, flow = (part.numpy() for part in takes.film(2))
    change = truth[:, 1] - truth[:, 0]
    assert np.abs(0.01 * counts[:, 1, :-1].sum(1) - change).mean() < 0.25 * np.abs(change).mean()
    places = np.indices(change.shape[1:]) - flow[:, 1, ::-1]
    moved = [ndimage.map_coordinates(*each, mode="nearest") for each in zip(truth[:, 0], places, strict=True)]
    assert np.median(np.abs(moved - truth[:, 1])) < 0.1 * np.median(np.abs(change))
