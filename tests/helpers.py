import numpy as np
from relume import Events, Exposure

EPOCH = 1_615_007_563_000_000  # µs


def random_exposure(seed, shape=(5, 7), count=120, duration=1000):
    rng = np.random.default_rng(seed)
    t, (y, x, p) = np.sort(rng.integers(0, duration + 1, count)), rng.integers(0, (*shape, 2), (count, 3)).T
    return Exposure(rng.random(shape), Events(t, x, y, p), 0, duration)


def assert_same(found, expected, shift=0):
    """Two recordings hold the same exposures, `shift` µs apart."""
    np.testing.assert_array_equal(found.exposures - shift, expected.exposures)
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(one.frame, other.frame, atol=1e-5)
        assert len(other.events)
        np.testing.assert_array_equal(_rows(one.events, shift), _rows(other.events, 0))


def _rows(events, shift):
    rows = np.stack([events.p, events.x, events.y, events.t - shift])
    return rows[:, np.lexsort(rows)]
