import numpy as np
import pytest
import relume
from hypothesis import given
from hypothesis import strategies as st
from relume import Events
from relume.events import cf, filters, mr


def test_cf_forgets_an_event_exponentially():
    state = cf.Filter(np.full((1, 1), 0.5, np.float32), 0, period=1000, gain=2, step=0.1)
    state.advance(Events([300], [0], [0], [1]), 800)
    assert state.picture().item() == pytest.approx(1.5 * np.exp(0.1 * np.exp(-1)) - 1)


def test_cf_settles_on_a_new_frame():
    state = cf.Filter(np.full((1, 1), 0.2, np.float32), 0, period=1000)
    state.see(np.full((1, 1), 0.7, np.float32))
    state.advance(Events.join([]), 20_000)
    assert state.picture().item() == pytest.approx(0.7)


@given(st.integers(0, 999), st.integers(1, 8), st.integers(1, 8))
def test_the_surface_gradient_has_its_adjoint(seed, height, width):
    rng = np.random.default_rng(seed)
    g, u, p = mr.metric(3 * rng.random((height, width))), rng.random((height, width)), rng.random((2, height, width))
    slope, pull = np.empty_like(p), np.empty_like(u)
    mr.gradient(u, g, slope)
    mr.gradient_adjoint(p, g, pull)
    assert (slope * p).sum() == pytest.approx((u * pull).sum())


def test_the_surface_gradient_is_as_long_as_the_papers():
    y, x = np.indices((3, 3), float)
    tx, ty, ux, uy = 0.7, -1.2, 2.0, 0.5
    mr.gradient(ux * x + uy * y, mr.metric(tx * x + ty * y), slope := np.empty((2, 3, 3)))
    published = [(1 + ty**2) * ux - tx * ty * uy, (1 + tx**2) * uy - tx * ty * ux, tx * ux + ty * uy]
    assert np.hypot(*slope[:, 0, 0]) == pytest.approx(np.linalg.norm(published) / (1 + tx**2 + ty**2))


@pytest.mark.parametrize("kind", [cf, mr])
def test_looking_does_not_change_what_comes_later(recording, kind):
    often, once = (list(filters.run(kind.Filter, recording, times)) for times in ([35_000, 61_000, 90_000], [90_000]))
    np.testing.assert_allclose(often[-1], once[0], atol=1e-6)


@pytest.mark.parametrize("method", ["cf", "mr"])
def test_a_stream_carries_its_state(recording, method):
    _, (_, second) = relume.stream(recording, frames=1, method=method, stop=0.07)
    _, restarted = next(relume.stream(recording, frames=1, method=method, start=0.04))
    assert np.abs(second - restarted).mean() > 0.005


def test_mr_smooths_away_lone_events():
    state = mr.Filter(np.full((9, 9), 0.5, np.float32), 0, period=1000, on=1.04, fidelity=20)
    state.advance(Events([1], [4], [4], [1]), 2)
    assert np.ptp(state.picture()) < 0.5 * 1.5 * 0.04
