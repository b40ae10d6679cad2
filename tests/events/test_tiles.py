import numpy as np
import pytest
import relume
from helpers import random_exposure
from relume.evaluation import event_sets
from relume.evaluation.metrics import psnr
from relume.events import edi, fast, tiles


@pytest.mark.parametrize("scale", [1, 4])
def test_tiles_of_a_pixel_by_pixel_method_are_its_whole_picture(scale, monkeypatch):
    monkeypatch.setattr(tiles, "_PIXELS_HELD", 1)
    exposure, at = random_exposure(0, (170, 230), count=50_000), np.array([0, 0.5])

    def draw(tile, at, window):
        assert max(tile.frame.shape) < 230 or window == ...
        return (edi.deblur(tile, 0.3, each).repeat(scale, 0).repeat(scale, 1) for each in at)

    np.testing.assert_array_equal(list(tiles.in_tiles(draw, exposure, at, scale, 50)), list(draw(exposure, at, ...)))


def test_fast_loses_little_in_tiles_inside_exposures_and_between(monkeypatch):
    recording = event_sets.simulated_recording(2)
    whole = [frame for _, frame in relume.stream(recording, fps=35)]
    monkeypatch.setattr(fast, "_TILE", 48)
    monkeypatch.setattr(tiles, "MARGIN", 24)
    for tiled, picture in zip((frame for _, frame in relume.stream(recording, fps=35)), whole, strict=True):
        assert 33 < psnr(tiled, picture) < 100
