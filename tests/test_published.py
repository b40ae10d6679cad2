import os
import pickle

import pytest
import torch
from relume.networks import published


def save(thing, path, zipped):
    torch.save(thing, path, _use_new_zipfile_serialization=zipped)
    return path


@pytest.mark.parametrize("zipped", [False, True])
def test_either_format_gives_back_what_was_saved(tmp_path, zipped):
    tensors = {str(number): torch.rand(number % 4, 3).T for number in range(100)}
    saved = {"state": tensors | {"view": tensors["3"][1:]}, "other": (1, 2, 3, None)}
    found = published.read(save(saved, tmp_path / "net.pt", zipped))
    torch.testing.assert_close(found["state"], saved["state"], atol=0, rtol=0)
    assert found["other"] == saved["other"]


@pytest.mark.parametrize("zipped", [False, True])
def test_nothing_in_a_checkpoint_runs(tmp_path, zipped):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    with pytest.raises(pickle.UnpicklingError):
        published.read(save({"weight": torch.ones(2), "trap": Trap()}, tmp_path / "net.pt", zipped))
    assert not (tmp_path / "sprung").exists()


def test_other_numbers_and_a_cut_file_are_refused(tmp_path):
    with pytest.raises(ValueError, match="only float32"):
        published.read(save(torch.arange(5), tmp_path / "whole.pt", False))
    path = save(torch.rand(500), tmp_path / "cut.pt", False)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(RuntimeError):
        published.read(path)
