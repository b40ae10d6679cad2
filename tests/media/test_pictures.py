import cv2
import numpy as np
import pytest
from PIL import Image
from relume.media.pictures import read_frames, read_grey, read_stored
from relume.media.white import Levels

DARK = np.arange(50)  # 8-bit values


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("kind", [np.uint16, np.int32, np.float32])
def test_white_is_plain_from_bright_or_stretched_values(bits, kind):
    white = 2**bits - 1
    for values in (np.arange(white - 20), (DARK * white / 255).round(), np.arange(100) * white / 255):
        levels = Levels(values.astype(kind), np.array([0], kind))
        if kind == np.uint16 or values.max() > 255:
            assert (levels.white(), levels.is_plain()) == (white, True)


@pytest.mark.parametrize(("bits", "shift"), [(8, 2), (8, 4), (8, 6), (8, 8), (10, 6), (12, 4)])
def test_white_is_plain_from_shifted_values(bits, shift):
    levels = Levels(np.arange(2**bits - 9, dtype=np.uint16) << shift)
    assert (levels.white(), levels.is_plain()) == ((2**bits - 1) << shift, True)


def test_dark_values_leave_white_in_doubt():
    levels = Levels(np.arange(800, dtype=np.uint16))
    assert (levels.white(), levels.is_plain()) == (1023, False)


def test_a_12_bit_photo(tmp_path):
    values = np.arange(3600, dtype=np.uint16).reshape(60, 60)
    Image.fromarray(values).save(tmp_path / "a.png")
    np.testing.assert_allclose(read_grey(tmp_path / "a.png"), values / 4095, atol=1e-6)
    np.testing.assert_allclose(
        next(read_frames([tmp_path / "a.png"], colour=True)), np.dstack([values / 4095] * 3), atol=1e-6
    )


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_16_bit_colour_keeps_its_low_byte(tmp_path, name):
    values = np.random.default_rng(0).integers(0, 2**16, (20, 30, 3), np.uint16)
    cv2.imwrite(tmp_path / name, values[..., ::-1])
    np.testing.assert_array_equal(read_stored(tmp_path / name), values)
    np.testing.assert_allclose(next(read_frames([tmp_path / name], colour=True)), values / 65535, atol=1e-6)
