from dataclasses import replace

import numpy as np
import pytest
import skimage.data
from relume import Events, Recording
from relume.evaluation import sources
from relume.evaluation.metrics import psnr
from relume.events.calibration.frames import without_mosaic, without_pulse


def alone(frame):
    return Recording([frame.astype(np.float32)], np.array([[0, 1000]]), Events.join([]))


@pytest.mark.parametrize("order", [[0, 1, 1, 2], [1, 2, 0, 1]])
@pytest.mark.parametrize("name", ["astronaut", "coffee", "rocket"])
def test_a_mosaic_loses_its_grid(name, order):
    photo = getattr(skimage.data, name)()[:400, :400] / 255
    mosaic = np.take_along_axis(photo, np.tile(np.reshape(order, (2, 2, 1)), (200, 200, 1)), 2)[..., 0]
    truth = photo @ [0.25, 0.5, 0.25]
    assert psnr(without_mosaic(alone(mosaic)).frames[0], truth) > psnr(mosaic, truth) + 5


@pytest.mark.parametrize("name", sources.BUNDLED_PHOTOS)
def test_a_grey_frame_is_no_mosaic_even_with_striped_columns(name):
    photo = sources.photo(name)
    striped = 0.9 * photo * (1 + 0.05 * (np.arange(photo.shape[1]) % 2))
    assert without_mosaic(alone(photo)).notes == without_mosaic(alone(striped)).notes == ()


def test_frames_that_pulse_with_their_exposure_are_evened_out(recording):
    shares = np.array([1, 0.7, 1, 0.6, 0.9, 0.7])
    timed = replace(recording, exposures=recording.exposures[:, :1] + np.outer(shares, [0, 20_000]).astype(int))
    pulsing = replace(
        timed, frames=[frame * np.float32(share) for frame, share in zip(timed.frames, shares, strict=True)]
    )
    gains = np.mean(list(without_pulse(pulsing).frames), (1, 2)) / np.mean(timed.frames, (1, 2))
    assert np.abs(np.diff(gains)).max() < 0.02
    # Where the exposure follows the light, the frames are steady already.
    assert without_pulse(timed).frames is timed.frames
