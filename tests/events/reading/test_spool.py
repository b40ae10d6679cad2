import multiprocessing
import os
import pickle

import numpy as np
import pytest
import relume
from helpers import assert_same


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")
def test_forked_workers_read_at_once(npz, recording):
    found = relume.read(npz)

    def work():
        for _ in range(15):
            assert_same(found, recording)

    workers = [multiprocessing.get_context("fork").Process(target=work) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0, 0, 0]


def test_a_pickled_recording_outlives_the_original(npz, recording):
    assert_same(pickle.loads(pickle.dumps(relume.read(npz))), recording)


def test_frames_can_be_sliced(npz, arrays):
    np.testing.assert_allclose(list(relume.read(npz).frames[::2]), arrays["frames"][::2] / 255, atol=1e-6)


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="this system has no always-full device")
def test_a_full_disk_is_named(npz, monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", lambda **how: open("/dev/full", "wb", **how))  # noqa: PTH123, SIM115
    with pytest.raises(OSError, match="no room.*TMPDIR"):
        relume.read(npz)
