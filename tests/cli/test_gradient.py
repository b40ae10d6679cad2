import imageio.v3 as iio
import numpy as np
import pytest
import tifffile
from PIL import Image
from relume import gradient, video
from relume.evaluation import picture_sets
from relume.evaluation.metrics import psnr
from relume.gradient.bits import enlargement, may_be_negative
from relume.media.pictures import resize, to_bytes

PHOTO = to_bytes(picture_sets.bundled("general")[0][1])
BITS = gradient.sense(PHOTO, 0.07)
FILM = gradient.sense(picture_sets.photo_videos(11, 1)[0][0], 0.07)
SAVED = {
    "1-bit.png": Image.fromarray(BITS),
    "1-bit.tif": Image.fromarray(BITS),
    "0 and 1.png": Image.fromarray(BITS.astype(np.uint8)),
    "0 and 255.bmp": Image.fromarray(BITS).convert("L"),
    "16-bit.png": Image.fromarray(BITS * np.uint16(65535)),
    "palette.gif": Image.fromarray(BITS).convert("P"),
    "rgb.png": Image.fromarray(BITS).convert("RGB"),
    "rgba.png": Image.fromarray(BITS).convert("RGBA"),
    "lossy.JPG": Image.fromarray(BITS).convert("RGB"),
}


def assert_holds(path, grey):
    np.testing.assert_allclose(iio.imread(path) / 255, grey, atol=0.0021)


@pytest.fixture
def bits(tmp_path):
    Image.fromarray(BITS).save(path := tmp_path / "bits.png")
    return path


@pytest.mark.parametrize("name", SAVED)
def test_each_way_of_saving_gives_the_same_picture(run, tmp_path, name):
    SAVED[name].save(tmp_path / name)
    run("gradient", tmp_path / name, tmp_path / "grey.png")
    assert_holds(tmp_path / "grey.png", gradient.recover(BITS))


@pytest.mark.parametrize("suffix", [".jpg", ".tif", ".bmp", ".webp"])
def test_other_formats_can_be_written(run, bits, tmp_path, suffix):
    run("gradient", bits, out := tmp_path / f"grey{suffix}")
    assert psnr(np.asarray(Image.open(out).convert("L")) / 255, gradient.recover(BITS)) > 38


def test_a_photo_needs_simulate(run, tmp_path):
    iio.imwrite(photo := tmp_path / "photo.png", PHOTO)
    assert "--simulate" in run("gradient", photo, out := tmp_path / "grey.png", fails=True)
    assert not out.exists()
    run("gradient", photo, out, "--simulate", "--prior", "faces", "--method", "autoencoder")
    assert_holds(out, gradient.recover(gradient.sense(PHOTO, 0.09), "faces", method="autoencoder"))


def test_a_negative_is_asked_about(run, tmp_path):
    Image.fromarray(~BITS).save(negative := tmp_path / "negative.png")
    assert "--edges black" in run("gradient", negative, tmp_path / "grey.png", fails=True)
    run("gradient", negative, tmp_path / "grey.png", "--edges", "black")
    assert_holds(tmp_path / "grey.png", gradient.recover(BITS))


def test_a_folder_keeps_its_names_and_sizes(run, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name, picture in {"cat.png": BITS, "dog.bmp": BITS[:50]}.items():
        Image.fromarray(picture).save(folder / name)
    for name in ("notes.txt", "._cat.png"):
        (folder / name).write_text("not a picture")
    run("gradient", folder, tmp_path / "out")
    assert_holds(tmp_path / "out/cat.png", gradient.recover(BITS))
    assert_holds(tmp_path / "out/dog.png", gradient.recover(BITS[:50]))
    Image.fromarray(BITS).save(folder / "cat.bmp")
    assert "both become cat.png" in run("gradient", folder, tmp_path / "again", fails=True)


@pytest.mark.parametrize("name", ["film.mp4", "film.gif", "film.tif"])
def test_a_video_is_recovered_as_one(run, tmp_path, name):
    if name.endswith("mp4"):
        video.write(tmp_path / name, enumerate(FILM))
    else:
        first, *others = (Image.fromarray(frame).convert("L") for frame in FILM)
        first.save(tmp_path / name, save_all=True, append_images=others, duration=100)
    run("gradient", tmp_path / name, tmp_path / "out")
    assert_holds(tmp_path / "out/000004.png", gradient.recover(FILM)[4])


def test_a_folder_written_to_a_video_is_in_the_order_of_its_numbers(run, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for number, frame in enumerate(FILM):
        Image.fromarray(frame).save(folder / f"frame{number}.png")
    run("gradient", folder, tmp_path / "out.mp4")
    assert psnr(np.stack(list(video.read(tmp_path / "out.mp4"))), gradient.recover(FILM)) > 35


def test_nothing_is_written_over(run, bits, tmp_path):
    (old := tmp_path / "old.png").write_text("mine")
    assert "already exists" in run("gradient", bits, old, fails=True)
    assert "the input" in run("gradient", bits, bits, "--overwrite", fails=True)
    assert "cannot be read" in run("gradient", old, bits, "--overwrite", fails=True)
    assert old.read_text() == "mine"
    np.testing.assert_array_equal(iio.imread(bits), BITS)


@pytest.mark.parametrize("ink", [0, 255])
@pytest.mark.parametrize("opaque", [BITS, ~BITS])
def test_one_ink_on_transparent(run, tmp_path, ink, opaque):
    iio.imwrite(tmp_path / "a.png", np.dstack([np.full(BITS.shape, ink)] * 3 + [opaque * 255]).astype(np.uint8))
    run("gradient", tmp_path / "a.png", tmp_path / "grey.png")
    assert_holds(tmp_path / "grey.png", gradient.recover(BITS))


def test_booleans_from_tifffile(run, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", BITS)
    run("gradient", tmp_path / "a.tif", tmp_path / "grey.png")
    assert_holds(tmp_path / "grey.png", gradient.recover(BITS))


@pytest.mark.parametrize("quality", [50, 95])
def test_0_and_1_in_a_jpeg_are_refused(run, tmp_path, quality):
    Image.fromarray(BITS.astype(np.uint8)).save(tmp_path / "a.jpg", quality=quality)
    assert "0 and 1" in run("gradient", tmp_path / "a.jpg", tmp_path / "grey.png", fails=True)


def enlarge(path, factor, how):
    size = [round(side * factor) for side in BITS.shape[::-1]]
    Image.fromarray(BITS).convert("L").resize(size, Image.Resampling[how]).save(path)
    return path


@pytest.mark.parametrize(("factor", "how"), [(2, "NEAREST"), (3, "NEAREST"), (2, "BICUBIC")])
def test_enlarged_bits_are_reduced(run, tmp_path, factor, how):
    run("gradient", enlarge(tmp_path / "a.png", factor, how), tmp_path / "grey.png")
    assert_holds(tmp_path / "grey.png", gradient.recover(BITS))


def test_unevenly_enlarged_bits_are_refused(run, tmp_path):
    message = run("gradient", enlarge(tmp_path / "a.png", 1.5, "NEAREST"), tmp_path / "grey.png", fails=True)
    assert "enlarged about 1.5 times" in message


@pytest.mark.parametrize("threshold", [0.01, 0.03, 0.09])
def test_a_negative_is_told_however_busy_the_picture(threshold):
    for photo in picture_sets.bundled("general")[0]:
        bits = gradient.sense(photo, threshold)
        assert (may_be_negative(bits), may_be_negative(~bits), enlargement(bits)) == (False, True, 1)


def test_a_cut_video_replaces_nothing(run, tmp_path):
    video.write(film := tmp_path / "film.webm", enumerate(FILM))
    film.write_bytes(film.read_bytes()[:2000])
    video.write(out := tmp_path / "out", enumerate(FILM[:2]))
    assert "cut short" in run("gradient", film, out, "--overwrite", fails=True)
    assert len(list(video.read(out))) == 2


def test_pictures_that_only_have_the_names_of_results_are_kept(run, bits, tmp_path_factory):
    run("gradient", bits.parent, out := tmp_path_factory.mktemp("out"))
    run("gradient", bits.parent, out, "--overwrite")
    (out / "bits.png").write_text("mine")
    assert "bits.png" in run("gradient", bits.parent, out, "--overwrite", fails=True)
    assert (out / "bits.png").read_text() == "mine"


def test_a_large_photo_is_sensed_at_a_real_sensors_size_and_shown_beside_its_result(run, tmp_path):
    photo = resize(PHOTO / np.float32(255), 1024, 1536)
    iio.imwrite(tmp_path / "photo.png", to_bytes(photo))
    run("gradient", tmp_path / "photo.png", tmp_path / "out.png", "--simulate", "--side-by-side")
    seen, bits, grey = np.hsplit(iio.imread(tmp_path / "out.png") / 255, 3)
    assert psnr(seen, resize(photo, 256, 384)) > 45
    assert bits.mean() > 5 * gradient.sense(photo, 0.07).mean()
    np.testing.assert_allclose(grey, gradient.recover(bits), atol=0.0021)
    run("gradient", tmp_path / "photo.png", tmp_path / "small.png", "--simulate", "--size", 64)
    assert iio.imread(tmp_path / "small.png").shape == (64, 96)
