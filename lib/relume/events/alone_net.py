"""The recurrent network with which `fast` draws video from events alone.

It keeps two log pictures. The *levels* belong to the sensor: each pixel adds up its own events, which is sharp, but
knows nothing of where it began, and keeps every false event. The *picture* belongs to the scene, and is carried along
the motion, so that an error at one pixel meets the evidence of many others. Each step mends either with the other.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from relume.networks.layers import Conv, Level, Residual, add_enlarged

BINS = 4  # equal shares of a step's events, in time order
MULTIPLE = 16  # both sides must divide by this
UNIT = 0.25  # what one event adds to the log pictures; a camera's true threshold only scales them
_CELL = 4  # pixels to a side of one cell of the memory


class State(NamedTuple):
    """All that is carried from one step to the next."""

    picture: Tensor  # N×1×H×W
    levels: Tensor  # N×1×H×W
    memory: Tensor  # N×width×H/4×W/4


class Step(NamedTuple):
    state: State
    flow: Tensor  # N×2×H/4×W/4: how far the scene moved in x and y, in pixels
    moving: Tensor  # N×1×H/4×W/4: the log of the odds that it moved at all
    change: Tensor  # the same size, from 0 to 1: how much of the flow the picture followed


class AloneNet(nn.Module):
    """A U-Net at a quarter of the size finds the motion; three layers at half size then weigh the two pictures."""

    def __init__(self, width: int = 48, middle: int = 64, fine: int = 32) -> None:
        super().__init__()
        self.config = {"width": width, "middle": middle, "fine": fine}
        self.read, self.recall = Conv(BINS + 4, width, _CELL, _CELL), Conv(width, width, 1)
        deep = Level(middle, middle, Residual(middle, 1), Level(middle, middle, Residual(middle)))
        self.trunk = nn.Sequential(
            Residual(width, 1), Level(width, middle, Residual(middle, 1), deep, Residual(middle, 1)), Residual(width, 1)
        )
        self.remember, self.steer = Conv(width, 2 * width, 1), Conv(width, 5, 1, gain=0.05)
        self.advise, self.compare = Conv(width, fine, 1, gain=0.5), Conv(BINS + 4, fine, 2, 2)
        self.think, self.decide = Conv(fine, fine, gain=1.4), Conv(fine, 4 * 4, 1, gain=0.1)

    def blank(self, count: int, height: int, width: int) -> State:
        """The state before any event: flat grey."""
        flat = self.read.weight.new_zeros(count, 1, height, width)
        memory = flat.new_zeros(count, height // _CELL, width // _CELL, self.config["width"])
        return State(flat, flat, memory.permute(0, 3, 1, 2))

    def forward(self, state: State, counts: Tensor, freedom: Tensor | None = None) -> Step:
        """`counts` is N×(BINS + 1)×H×W: ON less OFF in each bin, and then all events, whatever their sign.

        `freedom`, from 0 to 1 for each patch of `MULTIPLE` squared, limits how far the picture may change there.
        """
        picture, levels, memory = state
        signed, total = counts[:, :BINS].sum(1, keepdim=True), counts[:, BINS:]
        seen = counts.clamp(-6, 6).mul_(0.6)
        surround = _enlarged(functional.avg_pool2d(picture, MULTIPLE), MULTIPLE)
        features = self.read(_stacked(seen, 2 * (levels - picture), 2 * (picture - surround), picture / 2))
        features = self.trunk(features + self.recall(memory))
        news, share = self.remember(features).float().chunk(2, 1)
        steering = self.steer(features).float().contiguous()
        flow, moving = 2 * steering[:, :2], steering[:, 2:3] + 2

        change = moving.sigmoid() if freedom is None else moving.sigmoid() * _enlarged(freedom, MULTIPLE // _CELL)
        slow = torch.cat([change, functional.softsign(steering[:, 3:]) * UNIT], 1)
        renewed, gain, skew = _enlarged(slow, _CELL).chunk(3, 1)
        levels = levels.addcmul(signed, gain + UNIT).addcmul_(total, skew)
        moved = _moved(picture, _enlarged(flow, _CELL))

        apart = (levels - moved).clamp(-4, 4)  # the bound keeps a hot pixel from running away
        detail = self.compare(_stacked(seen, 2 * apart, 2 * (moved - surround), 2 * (picture - moved)))
        detail = self.think(add_enlarged(detail, self.advise(features)).relu_()).relu_()
        trust, touch, doubt, lag = functional.pixel_shuffle(self.decide(detail).contiguous(), 2).float().chunk(4, 1)
        drawn = picture.lerp(moved.addcmul(trust.sigmoid(), apart).add_(touch, alpha=UNIT), renewed)
        levels = (moved + apart).lerp(drawn.add(lag, alpha=UNIT), (doubt - 1).sigmoid())

        mean = drawn.mean((2, 3), keepdim=True)
        memory = memory.lerp(news.clamp(-2, 2), share.sigmoid())
        return Step(State((drawn - mean).clamp(-12, 12), levels - mean, memory), flow, moving, change)


def partway(before: State, step: Step, shares: Tensor) -> Tensor:
    """N×1×H×W pictures at N `shares` of one step: those at its two ends, moved to meet there, and cross-faded."""
    shares, flow = shares.view(-1, 1, 1, 1), _enlarged(step.flow * step.change, _CELL)
    ends = (picture.expand(len(shares), -1, -1, -1) for picture in (before.picture, step.state.picture))
    early, late = map(_moved, ends, (shares * flow, (shares - 1) * flow), strict=True)
    return early.lerp_(late, shares)


def _stacked(*planes: Tensor) -> Tensor:
    return torch.cat(planes, 1).contiguous(memory_format=torch.channels_last)


def _enlarged(planes: Tensor, times: int) -> Tensor:
    return functional.interpolate(planes, scale_factor=times, mode="bilinear")


def _moved(picture: Tensor, flow: Tensor) -> Tensor:
    height, width = picture.shape[-2:]
    x = torch.linspace(-1, 1, width, device=flow.device).add(flow[:, 0], alpha=-2 / (width - 1))
    y = torch.linspace(-1, 1, height, device=flow.device)[:, None].add(flow[:, 1], alpha=-2 / (height - 1))
    return functional.grid_sample(picture, torch.stack([x, y], -1), "bicubic", "border", align_corners=True)
