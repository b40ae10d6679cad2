"""The last stage of `fast`, for video: any instant from the two key pictures on its sides, as in animation.

Both keys are moved there along the motion. Where they disagree, something was covered or uncovered, and each pixel's
own events say more. Choosing between those takes a quarter of the work of drawing a key.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from relume.events import motion
from relume.events.blending import BRIGHTEST, FLOOR, centred
from relume.networks.layers import Conv

KEYS = 0.0, 0.5, 1.0  # the instants of an exposure that are drawn in full
_HIDDEN = 16
_DIFFERENCE_GAIN, _RESIDUAL_UNIT = 12, 0.05


class Key(NamedTuple):
    """A picture that was drawn in full. Its parts are B×1×H×W."""

    at: float
    picture: Tensor
    start: Tensor  # the log picture at the exposure's start, by this one and the events up to it

    @classmethod
    def of(cls, at: float, picture: Tensor, levels: Tensor) -> Key:
        return cls(at, picture, (picture.clamp(min=0) + FLOOR).log() - levels)


class Tweener(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.recall, self.clock = Conv(width, width, 1, gain=0.5), nn.Linear(2, width)
        self.look = Conv(4, width, 2, stride=2)
        self.decide = nn.Sequential(Conv(width, _HIDDEN, gain=1.4), nn.ReLU(True), Conv(_HIDDEN, 4 * 4, 1, gain=0.05))

    def forward(self, early: Key, late: Key, context: Tensor, paths: Tensor, at: Tensor, levels: Tensor) -> Tensor:
        """(B·N)×1×H×W pictures at B×N instants `at` between two keys, from the `differentiable.levels` there.

        `context` is what `recall` makes of the first stage's.
        """
        with torch.autocast(at.device.type, enabled=False):
            share = ((at - early.at) / (late.at - early.at))[..., None, None]
            pictures, times = torch.cat([early.picture, late.picture], 1), at.new_tensor([early.at, late.at])
            moved = motion.follow(pictures, times, paths, at, sharply=True)
            apart = moved[:, :, 1] - moved[:, :, 0]
            mixed = torch.addcmul(moved[:, :, 0], share, apart)
            by_events = (early.start.lerp(late.start, share) + levels).clamp_(max=math.log(BRIGHTEST)).exp_()
            unexplained = by_events * (late.start - early.start).clamp_(-1, 1)  # by the events between the keys
            differences = apart, by_events - (mixed + FLOOR), unexplained
            clues = torch.stack([*(_DIFFERENCE_GAIN * each for each in differences), centred(mixed)], 2)
            instant = self.clock(torch.cat([4 * share - 2, 4 * at[..., None, None] - 2], -1))

        features = self.look(clues.flatten(0, 1))
        features += instant.view(len(features), -1, 1, 1)
        features.unflatten(0, at.shape).add_(context[:, None])
        choices = functional.pixel_shuffle(self.decide(features.relu_()).float().contiguous(), 2)
        *weights, residual = choices.unflatten(0, at.shape).unbind(2)
        change = _RESIDUAL_UNIT * residual
        for weight, difference in zip(weights, differences, strict=True):
            change.addcmul_(weight, difference)
        # The change dies away towards a key, so that the video does not pop there.
        return torch.addcmul(mixed, change, 4 * share * (1 - share)).flatten(0, 1)[:, None]
