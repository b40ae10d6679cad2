"""Nothing is lost but the earlier result."""

import subprocess
import sys

import numpy as np
import pytest
from relume import video
from relume.media.files import replacing

FRAMES = list(enumerate(np.zeros((3, 16, 16))))


def length(path):
    return len(list(video.read(path)))


def test_an_earlier_result_is_replaced_whole(tmp_path):
    video.write(out := tmp_path / "out", FRAMES)
    (out / ".DS_Store").touch()
    video.write(out, FRAMES[:2])
    assert (length(out), list(tmp_path.iterdir())) == (2, [out])
    with pytest.raises(FileExistsError, match="overwrite="):
        video.write(out, FRAMES, overwrite=False)


@pytest.mark.parametrize("name", ["20240101000.png", "000001.png", "timestamps.txt"])
@pytest.mark.parametrize("beside_a_result", [False, True])
def test_a_file_that_only_has_the_name_of_a_result_is_kept(tmp_path, name, beside_a_result):
    (out := tmp_path / "out").mkdir()
    if beside_a_result:
        video.write(out, FRAMES)
    (out / name).write_text("mine")
    with pytest.raises(FileExistsError, match=name):
        video.write(out, FRAMES)
    assert (out / name).read_text() == "mine"


@pytest.mark.parametrize("earlier", [False, True])
def test_a_file_put_there_during_the_run_is_kept(tmp_path, earlier):
    out = tmp_path / "out"
    if earlier:
        video.write(out, FRAMES[:1])

    def frames():
        yield from FRAMES
        out.mkdir(exist_ok=True)
        (out / "notes.txt").write_text("mine")

    with pytest.raises(FileExistsError, match="changed during the run.*out-2"):
        video.write(out, frames())
    assert ((out / "notes.txt").read_text(), length(tmp_path / "out-2")) == ("mine", 3)


@pytest.mark.parametrize("suffix", ["", ".mp4"])
def test_two_runs_at_once_keep_both_results(tmp_path, suffix):
    def frames():
        yield from FRAMES
        video.write(tmp_path / f"out{suffix}", FRAMES[:2])

    with pytest.raises(FileExistsError, match="changed during the run"):
        video.write(tmp_path / f"out{suffix}", frames())
    assert (length(tmp_path / f"out{suffix}"), length(tmp_path / f"out-2{suffix}")) == (2, 3)


def test_only_a_dead_runs_scratch_folder_is_cleared(tmp_path):
    def save():
        with replacing(tmp_path / "other") as partial:
            partial.touch()
        return len(list(tmp_path.glob(".partial-*")))

    (tmp_path / ".partial-mine").mkdir()
    program = (
        "import sys, pathlib; from relume.media.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    )
    command = [sys.executable, "-c", program, tmp_path / "a"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        assert save() == 2
        run.kill()
    assert save() == 1
    assert (tmp_path / ".partial-mine").exists()
