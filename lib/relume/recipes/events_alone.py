"""The examples and the loss that train `fast` for events alone."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from relume.events.alone_net import UNIT, AloneNet, State
from relume.events.simulation.scenes import Photo
from relume.recipes.takes import TEXTURE, Takes, chosen
from relume.training import Batch

STEPS = 5  # of a take, for each step of training; gradients reach no further back
SMALL, LARGE = 80, 128  # the sensor's side, at first and for the last part of a run
_SMALL_UNTIL = 0.8
_TAKES = 48  # at least this many are under way, so that one step of training is not like the last


@dataclass
class _Studio:
    """The takes that one network is in the middle of, a batch at a time. A resumed run begins new ones."""

    size: int = LARGE
    waiting: deque[tuple[Takes, State]] = field(default_factory=deque)


_STUDIOS: WeakKeyDictionary[nn.Module, _Studio] = WeakKeyDictionary()


def widen(network: nn.Module, done: float) -> None:
    """Small pictures teach motion and detail cheaply. Broad shapes need larger ones."""
    size = SMALL if done < _SMALL_UNTIL else LARGE
    if network not in _STUDIOS or _STUDIOS[network].size != size:
        _STUDIOS[network] = _Studio(size)


def example(photos: Sequence[Photo], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Part of a photo, for any take that begins at this step."""
    photo = photos[int(rng.integers(len(photos)))].smooth[::2, ::2]
    photo = np.pad(photo, [(0, max(TEXTURE - side, 0)) for side in photo.shape], "reflect")
    top, left = (rng.integers(side - TEXTURE + 1) for side in photo.shape)
    return {"photo": photo[top : top + TEXTURE, left : left + TEXTURE].astype(np.float16)}


def loss(model: nn.Module, batch: Batch) -> Tensor:
    """Film the next steps of every take, and score the network's pictures of them."""
    photos, network = batch["photo"], getattr(model, "module", model)
    assert isinstance(network, AloneNet)
    studio = _STUDIOS.setdefault(network, _Studio())
    with torch.no_grad(), torch.autocast(photos.device.type, enabled=False):
        fresh, blank = Takes.of(photos, studio.size), network.blank(len(photos), studio.size, studio.size)
        takes, state = studio.waiting.popleft() if len(studio.waiting) * len(photos) >= _TAKES else (fresh, blank)
        ended = torch.rand_like(takes.ending) < takes.ending
        takes.replace(ended, fresh)
        state = State(*(chosen(ended, *parts) for parts in zip(blank, state, strict=True)))
        footage = takes.film(STEPS)
    value, *carried = unrolled(model, takes.threshold / (1 - takes.lost), *footage, *state)
    studio.waiting.append((takes, State(*(part.detach() for part in carried))))
    return value


def unrolled(
    model: nn.Module, threshold: Tensor, counts: Tensor, truth: Tensor, flow: Tensor, *carried: Tensor
) -> tuple[Tensor, ...]:
    """The loss, and the state at the end. The true flow guides the motion, which pictures alone teach slowly."""
    state, steps = State(*carried), []
    for each in counts.unbind(1):
        state, *motion, _ = model(state, each)
        steps.append((state.picture[:, 0], *motion))
    pictures, found, moving = (torch.stack(part, 1).flatten(0, 1) for part in zip(*steps, strict=True))
    with torch.autocast(truth.device.type, enabled=False):
        flow = functional.avg_pool2d(flow.flatten(0, 1), flow.shape[-1] // found.shape[-1])
        miss = ((found - flow).square().sum(1) + 1e-3).sqrt().mean()
        moves = (flow.abs().sum(1, keepdim=True) > 2e-3).float()
        guidance = 0.4 * miss + 0.2 * functional.binary_cross_entropy_with_logits(moving, moves)
        return picture_loss(pictures.view_as(truth) * (threshold / UNIT), truth) + guidance, *state


def picture_loss(pictures: Tensor, truth: Tensor) -> Tensor:
    """Between N×steps×H×W log pictures, whatever their means. An error counts for less in the dark, as on a screen."""
    truth = truth - truth.exp().mean((2, 3), keepdim=True).log()
    weight, error = (0.7 * truth).exp(), pictures - truth
    error = error - (weight * error).sum((2, 3), keepdim=True) / weight.sum((2, 3), keepdim=True)
    overall = ((weight * error).square().mean((1, 2, 3)) + 1e-3).log() / 2
    down, across = weight[:, :, 1:] * error.diff(dim=2).abs(), weight[..., 1:] * error.diff(dim=3).abs()
    slopes = down.mean((1, 2, 3)) + across.mean((1, 2, 3))
    shown = (0.8 * (truth + error)).clamp(max=2).exp()
    return (0.6 * overall + 0.6 * torch.log(slopes + 0.01)).mean() + 3 * _unlikeness(shown, (0.8 * truth).exp())


def _unlikeness(first: Tensor, second: Tensor) -> Tensor:
    """One less SSIM's term for contrast and structure, which a soft picture cannot satisfy."""
    products = torch.cat([first, second, first.square() + second.square(), first * second], 1)
    one, other, squares, product = functional.avg_pool2d(products, 6, 3).chunk(4, 1)
    spread = squares - one.square() - other.square()
    return 1 - ((2 * (product - one * other) + 0.003) / (spread + 0.003)).mean()
