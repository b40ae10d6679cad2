import sys

import numpy as np
import pytest
import torch
from hypothesis import settings
from relume.cli import main as cli
from relume.evaluation import event_sets
from relume.media import downloads
from relume.recipes import perception

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def case():
    return event_sets.moving_photos(1, threshold=0.2)[0]


@pytest.fixture(scope="session")
def recording():
    return event_sets.simulated_recording(6)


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
    return lambda name: downloads.download(name) or pytest.skip(f"{name} is not downloaded")


@pytest.fixture
def features():
    """Skips a test of the named recipe if that needs the feature network, and it is out of reach."""

    def need(name):
        try:
            if name == "gradient":
                perception.distance(*torch.zeros(2, 1, 1, 32, 32))
        except OSError:
            pytest.skip("the feature network is not downloaded")

    return need


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs the command, and returns what it printed or, if it failed, its message."""
    for module, name in ((cli.signal, "signal"), (cli.gc, "set_threshold"), (cli.gc, "freeze")):
        monkeypatch.setattr(module, name, lambda *_: None)

    def call(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["relume", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        assert bool(stop.value.code) == fails, stop.value.code
        return stop.value.code if fails else capsys.readouterr().out

    return call
