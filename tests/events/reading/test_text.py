"""Text folders as people and spreadsheets save them."""

import shutil

import pytest
import relume
from helpers import EPOCH, assert_same


@pytest.fixture
def rpg(parts, tmp_path, write_pictures):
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
def test_text_as_people_save_it(rpg, short, layout, head):
    assert_same(relume.read(rpg(layout, head), exposure_ms=20), short, EPOCH)


def test_text_in_an_unknown_order_asks_for_it(rpg, short):
    folder = rpg("{x} {y} {p} {us}\n")
    with pytest.raises(ValueError, match="columns="):
        relume.read(folder, exposure_ms=20)
    assert_same(relume.read(folder, exposure_ms=20, columns="xypt"), short, EPOCH)


def test_a_broken_line_is_named(rpg, short):
    with pytest.raises(ValueError, match=f"line {len(short.source) + 2} .*oops"):
        relume.read(rpg(head="128 96\n", tail="1615007564 oops 3 1\n"), exposure_ms=20)


def test_a_broken_first_row_is_not_taken_for_a_header(rpg):
    with pytest.raises(ValueError, match="line 1 .*n/a"):
        relume.read(rpg(head="n/a 3 3 1\n"), exposure_ms=20)


def test_cut_text_gives_what_is_whole(rpg, short):
    with pytest.warns(UserWarning, match="cut short"):
        assert_same(relume.read(rpg(tail="1615007563.2 1"), exposure_ms=20), short, EPOCH)


def test_a_time_that_is_no_number_is_named(rpg, short):
    with pytest.raises(ValueError, match=f"line {len(short.source) + 1} .*NaN"):
        relume.read(rpg(tail="NaN 3 3 1\n"))


def test_a_zipped_folder(rpg, short, tmp_path_factory):
    folder = rpg()
    archive = shutil.make_archive(tmp_path_factory.mktemp("zip") / "a", "zip", folder.parent, folder.name)
    assert_same(relume.read(archive, exposure_ms=20), short, EPOCH)


@pytest.mark.parametrize("error", ["#N/A", "#VALUE!", "#DIV/0!", "#WERT!"])
@pytest.mark.parametrize("row", ["{},3,3,1\n", "1615007564,3,3,{}\n"])
@pytest.mark.parametrize("place", ["head", "tail"])
def test_a_spreadsheet_error_is_named(rpg, short, error, row, place):
    line = 1 if place == "head" else len(short.source) + 1
    with pytest.raises(ValueError, match=f"line {line} .*{error}"):
        relume.read(rpg("{t:.6f},{x},{y},{p}\n", **{place: row.format(error)}))


@pytest.mark.parametrize("rows", ["950 1 1 1\n3.048 1 1 0\n", "950;1;1;1\n1.003.048;1;1;0\n", "5 9 1 1\n6 1.279 1 0\n"])
def test_a_thousands_separator_is_named(rpg, rows):
    with pytest.raises(ValueError, match="line 2 .*thousands separator"):
        relume.read(rpg("", rows))


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [
        ("images.txt", "frame_id,timestamp\n", "{n},{middle}\n"),
        ("frames.csv", "frame_id,timestamp\n", "{n},{middle}\n"),
        ("frames.csv", "Run 7\n\ntimestamp_us;frame;gain;remark\n", "{middle};{n};2;fine\n"),
        ("images.csv", "file,exposure_end,exposure_start,id\n", "{n}.png,{end},{begin},{n}\n"),
        ("images.txt", "# start of recording\n", "{begin} {end} images/{n}.png\n"),
        ("images.txt", "", "{n} {middle} images/{n}.png\n"),
        ("timestamps.txt", "", "{n}\t{begin}\t{end}\n"),
    ],
)
def test_frame_lists(rpg, parts, short, name, head, row):
    ((folder := rpg()) / "images.txt").unlink()
    rows = (row.format(n=n, begin=a, end=b, middle=(a + b) // 2) for n, (a, b) in enumerate(parts[5].tolist()))
    (folder / name).write_text(head + "".join(rows))
    assert_same(relume.read(folder, exposure_ms=20), short, EPOCH)


@pytest.mark.parametrize("row", ["#REF! images/1.png", "n/a images/1.png", "images/1.png", "3.048 images/1.png"])
def test_a_broken_row_of_a_frame_list_is_named(rpg, row):
    ((folder := rpg()) / "images.txt").write_text(f"950 images/0.png\n{row}\n")
    with pytest.raises(ValueError, match="images.txt: line 2"):
        relume.read(folder)
