"""Each format is written with its own library, and read back."""

from datetime import timedelta

import h5py
import imageio.v3 as iio
import numpy as np
import pytest
import relume
from bags import write_bag
from helpers import EPOCH, assert_same
from relume.evaluation import event_sets
from scipy.io import savemat


@pytest.fixture(scope="module")
def recording():
    return event_sets.simulated_recording(3, pace=0.3)


@pytest.fixture(scope="module")
def parts(recording):
    events, frames = recording.source, (np.stack(recording.frames) * 255).round().astype(np.uint8)
    return events.t + EPOCH, events.x, events.y, events.p, frames, recording.exposures + EPOCH


def write_aedat4(path, t, x, y, p, frames, exposures, timed=True):
    dv = pytest.importorskip("dv_processing")
    writer = dv.io.MonoCameraWriter(str(path), dv.io.MonoCameraWriter.DAVISConfig("test", (128, 96)))
    writer.setPackagingCount(500)
    for frame, (begin, end) in zip(frames, exposures.tolist(), strict=True):
        written = dv.Frame(begin if timed else (begin + end) // 2, frame)
        written.exposure = timedelta(microseconds=(end - begin) * timed)
        writer.writeFrame(written)
    for start in range(0, len(t), 500):
        store = dv.EventStore()
        for event in zip(*(column[start : start + 500].tolist() for column in (t, x, y, p > 0)), strict=True):
            store.push_back(*event)
        writer.writeEvents(store)


@pytest.mark.parametrize("timed", [True, False])
def test_aedat4(parts, recording, tmp_path, timed):
    write_aedat4(tmp_path / "a.aedat4", *parts, timed)
    assert_same(relume.read(tmp_path / "a.aedat4", exposure_ms=None if timed else 20), recording, EPOCH)


def test_aedat4_in_colour(parts, tmp_path):
    blue = np.stack([parts[4], parts[4] // 2, parts[4] // 4], -1)  # DV takes BGR
    write_aedat4(tmp_path / "a.aedat4", *parts[:4], blue, parts[5])
    np.testing.assert_allclose(relume.read(tmp_path / "a.aedat4")[0].colour, blue[0, ..., ::-1] / 255, atol=1e-6)


def test_a_cut_aedat4_gives_what_is_whole(parts, recording, tmp_path):
    write_aedat4(path := tmp_path / "a.aedat4", *parts)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.warns(UserWarning, match="cut short"):
        found = relume.read(path)
    assert 0 < len(found) < 3
    assert len(found[-1].events) == len(recording[len(found) - 1].events)


@pytest.mark.parametrize(("version", "name"), [(1, "a.bag"), (2, "bag")])
def test_ros(parts, recording, tmp_path, version, name):
    write_bag(tmp_path / name, version, *parts)
    assert_same(relume.read(tmp_path / name), recording, EPOCH)


def test_a_cut_ros1_bag_gives_what_is_whole(parts, recording, tmp_path):
    write_bag(path := tmp_path / "a.bag", 1, *parts)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.warns(UserWarning, match="cut short"):
        found = relume.read(path)
    assert 0 < len(found) < 3
    assert len(found[-1].events) == len(recording[len(found) - 1].events)


def test_a_stereo_bag_asks_which_camera(parts, recording, tmp_path):
    write_bag(tmp_path / "a.bag", 1, *parts, cameras=("/davis/left", "/davis/right"))
    with pytest.raises(ValueError, match="/davis/left/events.*camera="):
        relume.read(tmp_path / "a.bag")
    assert_same(relume.read(tmp_path / "a.bag", camera="right"), recording, EPOCH)


@pytest.mark.parametrize("reblur", [False, True])
def test_event_utils(parts, recording, tmp_path, reblur):
    t, x, y, p, frames, exposures = parts
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update(
            {"events/ts": t / 1e6, "events/xs": x.astype("i2"), "events/ys": y.astype("i2"), "events/ps": p > 0}
        )
        for index, (frame, times) in enumerate(zip(frames, exposures / 1e6, strict=True)):
            image = file.create_dataset(f"images/image{index:09d}", data=np.dstack([frame] * 3))
            image.attrs["timestamp"] = times.mean()
            if reblur:
                image.attrs["exposure_start"], image.attrs["exposure_end"] = times
    assert_same(relume.read(tmp_path / "a.h5", exposure_ms=None if reblur else 20), recording, EPOCH)


def test_mvsec(parts, recording, tmp_path):
    t, x, y, p, frames, exposures = parts
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        events = np.column_stack([x, y, t / 1e6, 2.0 * p - 1])
        file.create_group("davis/left").update(events=events, image_raw=frames, image_raw_ts=exposures.mean(1) / 1e6)
    assert_same(relume.read(tmp_path / "a.hdf5", exposure_ms=20), recording, EPOCH)


def write_pictures(folder, frames, numbers):
    folder.mkdir(parents=True)
    for number, frame in zip(numbers, frames, strict=True):
        iio.imwrite(folder / f"{number}.png", frame)


def test_dsec(parts, recording, tmp_path):
    t, x, y, p, frames, exposures = parts
    with h5py.File(tmp_path / "events.h5", "w") as file:
        file.update(
            {"events/t": (t - EPOCH).astype("u4"), "events/x": x, "events/y": y, "events/p": p, "t_offset": EPOCH}
        )
    with pytest.raises(ValueError, match="no frames.*frames_folder="):
        relume.read(tmp_path / "events.h5")
    write_pictures(folder := tmp_path / "left/rectified", frames, range(3))
    np.savetxt(tmp_path / "left/exposure_timestamps.txt", exposures, "%d", ", ", header="start_us, end_us")
    assert_same(relume.read(tmp_path / "events.h5", frames_folder=folder), recording, EPOCH)


def test_an_hdf5_header_that_claims_too_much(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for name in "txyp":
            file.create_dataset(f"events/{name}", (10**9,), "i8", chunks=(1000,))
    with pytest.raises(ValueError, match="claims the size"):
        relume.read(tmp_path / "a.h5")


def test_an_esl_folder_with_gaps_in_its_numbers(parts, recording, tmp_path):
    write_pictures(tmp_path / "images", [*parts[4], parts[4][0]], [8, 9, 11, 12])
    (tmp_path / "mat").mkdir()
    for number, exposure in zip([8, 9, 11], recording, strict=True):
        events = exposure.events
        columns = {"timestamp": (events.t + EPOCH) / 1e6, "x": events.x, "y": events.y, "polarity": events.p}
        shutter = {"start_timestamp": (exposure.begin + EPOCH) / 1e6, "end_timestamp": (exposure.end + EPOCH) / 1e6}
        savemat(tmp_path / f"mat/event{number}.mat", {f"section_event_{k}": v for k, v in columns.items()} | shutter)
    found = relume.read(tmp_path)
    assert_same(found, recording, EPOCH)
    assert "1 frames have no .mat" in found.notes[0]


@pytest.fixture
def rpg(parts, tmp_path):
    """Writes a text folder whose rows follow `layout`."""
    t, x, y, p, frames, exposures = parts
    write_pictures(tmp_path / "images", frames, range(3))
    (tmp_path / "images.txt").write_text(
        "".join(f"{t:.6f} images/{i}.png\n" for i, t in enumerate(exposures.mean(1) / 1e6))
    )

    def write(layout="{t:.6f} {x} {y} {p}\n", head="", tail=""):
        rows = zip(t.tolist(), x.tolist(), y.tolist(), p.tolist(), strict=True)
        body = "".join(
            layout.format(t=t / 1e6, us=t, ns=t * 1000, x=x, y=y, p=p, sign=2 * p - 1) for t, x, y, p in rows
        )
        (tmp_path / "events.txt").write_bytes((head + body + tail).encode())
        return tmp_path

    return write


@pytest.mark.parametrize(
    ("layout", "head"),
    [
        ("{t:.6f} {x} {y} {p}\n", ""),
        ("{t:.6f} {x} {y} {sign}\r\n", "\ufeff"),
        ("{us}\t{x}\t{y}\t{p}\n", "128 96\n"),
        ("{ns},{x},{y},{p}\n", "# made by hand\n\n# timestamp, x, y, polarity\n"),
        ("{x},{y},{p},{us}\n", "\ufeffx,y,p,t\n"),
        ("{t:.6f}, {y}, {x}, {p}\n\n", "Time (s), Y, X, Polarity\n"),
        ("7,{t:.6f},{x},{y},{p},fine\n", "run,t,x,y,p,remark\n"),
        ("{t:20.6f} {x:4d} {y:4d} {p:2d} \n", ""),
        ("{t:.18e} {x:.18e} {y:.18e} {p:.18e}\n", ""),
        ('"{t:.6f}";"{x}";"{y}";"{p}";\n', "t;x;y;p;\n"),
    ],
)
def test_text_as_people_save_it(rpg, recording, layout, head):
    assert_same(relume.read(rpg(layout, head), exposure_ms=20), recording, EPOCH)


def test_text_in_an_unknown_order_asks_for_it(rpg, recording):
    folder = rpg("{x} {y} {p} {us}\n")
    with pytest.raises(ValueError, match="columns="):
        relume.read(folder, exposure_ms=20)
    assert_same(relume.read(folder, exposure_ms=20, columns="xypt"), recording, EPOCH)


def test_a_broken_line_is_named(rpg, recording):
    with pytest.raises(ValueError, match=f"line {len(recording.source) + 2} .*oops"):
        relume.read(rpg(head="128 96\n", tail="1615007564 oops 3 1\n"), exposure_ms=20)


def test_a_broken_first_row_is_not_taken_for_a_header(rpg):
    with pytest.raises(ValueError, match="line 1 .*n/a"):
        relume.read(rpg(head="n/a 3 3 1\n"), exposure_ms=20)


def test_cut_text_gives_what_is_whole(rpg, recording):
    with pytest.warns(UserWarning, match="cut short"):
        assert_same(relume.read(rpg(tail="1615007563.2 1"), exposure_ms=20), recording, EPOCH)
