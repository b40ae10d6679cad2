from io import BytesIO

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from relume import gradient
from relume.evaluation import picture_sets, sources
from relume.evaluation.metrics import psnr, ssim
from relume.gradient.autoencoder import Autoencoder
from relume.gradient.bits import as_bits
from relume.gradient.priors import THRESHOLDS
from relume.gradient.recovery import METHODS
from relume.gradient.sensor import contrast
from relume.media.pictures import resize
from relume.networks import storage
from relume.networks.layers import Conv

PHOTOS = picture_sets.bundled("general")[0]
BITS = gradient.sense(PHOTOS[0], 0.07)


def scores(pictures, threshold, prior="general", method="fast"):
    greys = [gradient.recover(gradient.sense(each, threshold), prior, method=method) for each in pictures]
    return np.mean([[psnr(*pair), ssim(*pair)] for pair in zip(greys, pictures, strict=True)], 0)


@pytest.mark.parametrize("prior", THRESHOLDS)
def test_each_shipped_autoencoder_is_the_papers_size(prior):
    network = storage.load(Autoencoder, storage.shipped(f"autoencoder-{prior}"))
    layers = [(len(each.weight), each.size) for each in network.modules() if isinstance(each, Conv)]
    assert layers == [(100, 3)] * 20 + [(1, 3)]


@given(st.sampled_from(list(METHODS)), st.sampled_from([(), (1,), (3,)]), st.integers(1, 70), st.integers(5, 70))
def test_any_size_comes_back_in_range(method, frames, height, width):
    grey = gradient.recover(np.broadcast_to(BITS[:height, :width], (*frames, height, width)), method=method)
    assert (grey.shape, grey.dtype) == ((*frames, height, width), np.float32)
    assert 0 <= grey.min() <= grey.max() <= 1


@pytest.mark.parametrize("threshold", [0.03, 0.07, 0.15])
def test_fast_recovers_a_face_at_any_threshold(threshold):
    face = picture_sets.bundled("faces")[0][0]
    assert scores([face], threshold, "faces")[1] > ssim(np.full_like(face, face.mean()), face) + 0.3


@pytest.mark.parametrize("method", METHODS)
def test_edges_come_back_where_they_were(method):
    # PSNR and SSIM cannot show this on general photos, where flat grey scores as well as either method.
    greys = [gradient.recover(gradient.sense(photo, 0.07), method=method) for photo in PHOTOS]
    edges = [[contrast(each).ravel() for each in pair] for pair in zip(greys, PHOTOS, strict=True)]
    assert np.mean([np.corrcoef(pair)[0, 1] for pair in edges]) > 0.4


@pytest.mark.parametrize("prior", list(THRESHOLDS)[1:])
def test_fast_matches_the_autoencoder_which_beats_flat_grey(prior, download):
    download(prior)
    pictures, _ = picture_sets.for_scoring(prior)
    fast, autoencoder = (scores(pictures, THRESHOLDS[prior], prior, method) for method in METHODS)
    flat = np.mean([[score(np.full_like(each, 0.5), each) for score in (psnr, ssim)] for each in pictures], 0)
    assert (fast > autoencoder - [0.5, 0]).all()  # on portraits the autoencoder has the better PSNR
    assert (autoencoder > flat + [0.5, 0.03]).all()


def test_video_flickers_less_than_its_frames_alone():
    truth = np.stack([PHOTOS[0][:96, left : left + 96] for left in range(60)])  # longer than the look-ahead
    truth += np.random.default_rng(0).normal(0, 0.005, truth.shape)
    bits = gradient.sense(truth, 0.07)
    together, alone = gradient.recover(bits), np.stack([gradient.recover(frame) for frame in bits])
    steady, restless = (np.abs(video[1:, :, :-1] - video[:-1, :, 1:]).mean() for video in (together, alone))
    assert steady < 0.5 * restless
    assert psnr(together, truth) > psnr(alone, truth)


@pytest.mark.parametrize("order", [[0, 0, 0], [0, 0, 1, 1], [5, 6, 7, 3]])
def test_a_still_video_and_a_cut_leave_each_frame_as_it_is(order):
    bits = gradient.sense(np.stack([PHOTOS[number][:, :192] for number in order]), 0.07)
    np.testing.assert_allclose(gradient.recover(bits), [gradient.recover(frame) for frame in bits], atol=0.02)


def test_stream_is_lazy():
    frames = iter([BITS] * 1000)
    next(gradient.stream(frames))
    assert len(list(frames)) > 900


def test_every_form_of_bits_gives_the_same_picture():
    for form in (BITS * 1, BITS * 1.0, BITS * np.uint8(255), np.dstack([BITS] * 3), BITS.tolist(), torch.tensor(BITS)):
        np.testing.assert_array_equal(gradient.recover(form), gradient.recover(BITS))


@pytest.mark.parametrize(("quality", "wrong"), [(95, 0), (75, 0), (30, 0.02)])
def test_bits_survive_jpeg(quality, wrong):
    for bits in (gradient.sense(photo, threshold) for photo in PHOTOS for threshold in (0.03, 0.15)):
        Image.fromarray(bits).convert("L").save(file := BytesIO(), "jpeg", quality=quality)
        assert (as_bits(np.asarray(Image.open(file))) != bits).mean() <= wrong


@pytest.mark.parametrize("name", [*sources.BUNDLED_PHOTOS, "hubble_deep_field", "moon", "page", "text", "retina"])
def test_a_photo_is_not_taken_for_bits(name):
    photo = sources.photo(name)
    for form in (photo, photo / 5, 1 - photo / 5, (255 * photo).astype(np.uint8)):
        with pytest.raises(ValueError, match="ordinary picture"):
            gradient.recover(form)


@pytest.mark.parametrize(
    ("bits", "options", "cause"),
    [
        (BITS, {"prior": "cats"}, "unknown prior"),
        (BITS, {"method": "gan"}, "unknown method"),
        (BITS, {"weights": storage.shipped("fast")}, "does not hold weights"),
        (BITS[0], {}, "H×W"),
        (np.full((4, 5), np.nan), {}, "not finite"),
        (np.broadcast_to(False, (3000, 3000)), {"method": "autoencoder"}, "limit"),
    ],
)
def test_bad_input_names_its_cause(bits, options, cause):
    with pytest.raises(ValueError, match=cause):
        gradient.recover(bits, **options)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("method", METHODS)
def test_a_gpu_gives_the_cpus_result(method):
    here, there = (gradient.recover(BITS, method=method, device=device) for device in ("cpu", "cuda"))
    np.testing.assert_allclose(there, here, atol=5e-3)


def test_the_default_picture_has_contrast_and_no_checkerboard(download):
    download("pictures")
    photos, _ = picture_sets.for_showing("general")
    greys = np.stack([gradient.recover(gradient.sense(photo, 0.07)) for photo in photos])
    assert np.median(greys.std((1, 2)) / np.std(photos, (1, 2))) > 0.45
    checks = [np.abs(np.diff(np.diff(each, axis=1), axis=2)).mean() for each in (greys, np.stack(photos))]
    assert checks[0] < checks[1]


def test_large_bits_give_the_shades_that_small_ones_do():
    small = gradient.sense(resize(PHOTOS[1], 384, 384), 0.07)
    large = gradient.recover(small.repeat(3, 0).repeat(3, 1))
    assert psnr(resize(large, 96, 96), resize(gradient.recover(small), 96, 96)) > 35
