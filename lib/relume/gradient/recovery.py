"""`recover` and `stream`: one front for both gradient methods."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

import numpy as np
import torch
from numpy.typing import ArrayLike

from relume import networks
from relume.gradient import priors
from relume.gradient.autoencoder import Autoencoder
from relume.gradient.bits import as_bits
from relume.gradient.fast_net import GradientNet
from relume.gradient.sensor import is_colour
from relume.networks import Device, Weights

# Each method, with the most pixels that it takes in one picture. Either limit needs about 8 GB.
METHODS = {"fast": 8192 * 8192, "autoencoder": 2048 * 2048}
_PIXELS_AT_ONCE = {"cpu": 2**17, "gpu": 2**21}


def recover(
    bits: ArrayLike, prior: str = "general", *, method: str = "fast", weights: Weights = None, device: Device = None
) -> np.ndarray:
    """The grey picture behind H×W `bits`, as float32 in 0..1. N×H×W bits are a video.

    `prior` is the kind of picture to expect: general, portraits, faces, bedrooms or buildings. `weights` is a
    checkpoint of your own. A GPU is used if there is one, unless `device` says otherwise.
    """
    bits = np.asarray(bits)
    if is_colour(bits):
        bits = bits[..., 1]
    if bits.ndim not in (2, 3) or not bits.size or bits.dtype.kind not in "buif":
        raise ValueError(f"bits must be H×W numbers, or N×H×W for a video, not {bits.dtype} of size {bits.shape}")
    greys = np.empty(bits.shape, np.float32)
    frames = stream(bits.reshape(-1, *bits.shape[-2:]), prior, method=method, weights=weights, device=device)
    for place, grey in zip(greys.reshape(-1, *bits.shape[-2:]), frames, strict=True):
        place[:] = grey
    return greys


def stream(
    frames: Iterable[ArrayLike],
    prior: str = "general",
    *,
    method: str = "fast",
    weights: Weights = None,
    device: Device = None,
) -> Iterator[np.ndarray]:
    """`recover` for a video of any length, lazily. `fast` uses neighbouring frames; `autoencoder` takes each alone."""
    if method not in METHODS:
        raise ValueError(f"unknown method {method!r}: choose from {', '.join(METHODS)}")
    pairs = _each_alone(_checked(frames, method), *_network(method, prior, weights, device))
    return _steadied(pairs) if method == "fast" else (grey for _, grey in pairs)


def _network(
    method: str, prior: str, weights: Weights, device: Device
) -> tuple[Callable[[torch.Tensor], torch.Tensor], torch.device]:
    device = networks.choose_device(device)
    place = torch.tensor([priors.place(prior)], device=device)
    if method == "autoencoder":
        return networks.load(Autoencoder, weights or networks.shipped(f"autoencoder-{prior}"), device), device
    network = networks.load(GradientNet, weights or networks.shipped("gradient"), device)
    return lambda bits: network(bits, place), device


def _checked(frames: Iterable[ArrayLike], method: str) -> Iterator[np.ndarray]:
    size = None
    for frame in map(np.asarray, frames):
        if frame.ndim != 2 or not frame.size or frame.shape != (size := size or frame.shape):
            raise ValueError(f"a video's frames must all be one size, H×W, but one is {frame.shape}")
        if frame.size > METHODS[method]:
            raise ValueError(f"a size of {frame.shape} is over {method}'s limit of {METHODS[method]:,} pixels")
        yield as_bits(frame).copy()  # the caller may fill one array again and again


def _each_alone(
    frames: Iterator[np.ndarray], network: Callable[[torch.Tensor], torch.Tensor], device: torch.device
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for first in frames:
        batch = np.stack(
            [first, *islice(frames, _PIXELS_AT_ONCE["cpu" if device.type == "cpu" else "gpu"] // first.size)]
        )
        with torch.inference_mode():
            greys = network(torch.from_numpy(batch).to(device)[:, None].float()).clamp_(0, 1)
        yield from zip(batch, greys[:, 0].cpu().numpy(), strict=True)


def _steadied(pairs: Iterator[tuple[np.ndarray, np.ndarray]]) -> Iterator[np.ndarray]:
    if len(start := list(islice(pairs, 2))) < 2:
        yield from (grey for _, grey in start)
    else:
        from relume.gradient.steadying import steady  # OpenCV is slow to import, and a still does without it

        yield from (grey.clip(0, 1) for grey in steady(chain(start, pairs)))
