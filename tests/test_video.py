from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image
from relume import video
from relume.evaluation import event_sets
from relume.evaluation.metrics import psnr
from relume.media.pictures import to_bytes

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning")

NOISE = np.random.default_rng(0).random((10, 48, 64))


@pytest.mark.parametrize("suffix", video.CODECS)
@pytest.mark.parametrize("share", [0.1, 0.5, 0.9, 0.999])
def test_a_cut_video_is_refused(tmp_path, suffix, share):
    video.write(path := tmp_path / f"a{suffix}", enumerate(NOISE))
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(ValueError, match="cut short"):
        list(video.read(path))


@pytest.mark.parametrize("suffix", video.CODECS)
def test_colour_is_bt709_and_says_so(tmp_path, suffix):
    colour = np.array([0.8, 0.2, 0.3])
    video.write(path := tmp_path / f"a{suffix}", enumerate(np.ones((3, 32, 32, 3)) * colour))
    with av.open(path) as file:
        frame = next(file.decode(video=0))
    assert frame.colorspace == 1
    assert frame.to_ndarray()[0, 0] == pytest.approx(16 + 219 * colour @ [0.2126, 0.7152, 0.0722], abs=1.5)
    back = next(video.read(path, colour=True))
    assert back.dtype == np.float32
    np.testing.assert_allclose(back, np.ones((32, 32, 3)) * colour, atol=0.02)


@pytest.mark.parametrize("suffix", video.CODECS)
@pytest.mark.parametrize("rate", [29.97, 700, 1000])
def test_a_steady_video_is_read_as_it_is(tmp_path, suffix, rate):
    video.write(path := tmp_path / f"a{suffix}", enumerate(NOISE), rate)
    np.testing.assert_array_equal(list(video.read_steady(path)), list(video.read(path)))
    assert len(list(video.read(path))) == len(NOISE)


@pytest.mark.parametrize("suffix", [".avi", ".mkv", ".webm"])
def test_a_rate_that_the_format_cannot_hold(tmp_path, suffix):
    with pytest.raises(ValueError, match="to 1,000 frames a second"):
        video.write(tmp_path / f"a{suffix}", enumerate(NOISE), 2000)


def write_at(path, frames, ticks):
    with av.open(path, "w") as file:
        track = file.add_stream("ffv1", 25)
        track.codec_context.height, track.codec_context.width = frames[0].shape
        for tick, picture in zip(ticks, frames, strict=True):
            frame = av.VideoFrame.from_ndarray(to_bytes(picture), "gray")
            frame.pts, frame.time_base = tick, Fraction(1, 25)
            file.mux(track.encode(frame))
        file.mux(track.encode())


def test_dropped_frames_are_filled_in(tmp_path):
    frames, kept = event_sets.scene(0, (64, 80)).render(np.linspace(0, 1, 10)), [0, 1, 2, 5, 6, 8, 9]
    write_at(path := tmp_path / "a.mkv", frames[kept], kept)
    steady = np.stack(list(video.read_steady(path)))
    assert (video.frame_rate(path), len(steady)) == (25, 10)
    assert psnr(steady[kept], frames[kept]) > 45
    assert psnr(steady[3], frames[3]) > psnr(frames[2], frames[3]) + 3


def test_a_long_gap_is_named(tmp_path):
    write_at(tmp_path / "a.mkv", NOISE[:4], [0, 1, 2, 50])
    with pytest.raises(ValueError, match="variable frame rate.*48 frames"):
        list(video.read_steady(tmp_path / "a.mkv"))


def test_a_name_with_a_colon_is_no_url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    video.write("2024-01-01T10:00.mp4", enumerate(NOISE))
    assert len(list(video.read("2024-01-01T10:00.mp4"))) == 10


def test_a_folder_has_one_white(tmp_path):
    for number, value in enumerate([200, 900, 4000]):
        Image.fromarray(np.full((8, 8), value + 1, np.uint16)).save(tmp_path / f"{number}.png")
    np.testing.assert_allclose([frame[0, 0] * 4095 for frame in video.read(tmp_path)], [201, 901, 4001], rtol=1e-5)


@pytest.mark.parametrize("name", ["a.mp4", "frames"])
def test_no_frames_replace_nothing(tmp_path, name):
    video.write(tmp_path / name, enumerate(NOISE))
    with pytest.raises(ValueError, match="no frames"):
        video.write(tmp_path / name, [])
    assert len(list(video.read(tmp_path / name))) == 10
