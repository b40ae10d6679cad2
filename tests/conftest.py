import numpy as np
import pytest
from hypothesis import settings
from relume import datasets, testsets

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def case():
    return testsets.moving_photos(1, threshold=0.2)[0]


@pytest.fixture(scope="session")
def recording():
    return testsets.simulated_recording(6)


@pytest.fixture(scope="session")
def arrays(recording):
    """`recording` as the keys of the project's `.npz`."""
    frames = (np.stack(recording.frames) * 255).round().astype(np.uint8)
    return {**vars(recording.source), "frames": frames, "exposures": recording.exposures}


@pytest.fixture
def npz(tmp_path, arrays):
    np.savez(path := tmp_path / "recording.npz", **arrays)
    return path


@pytest.fixture
def download():
    return lambda name: datasets.download(name) or pytest.skip(f"{name} is not downloaded")
