"""The event paper's section 3 on batched tensors, with gradients. `fast` is built from these.

Time is sampled here: `counts` is B×T×2×H×W, each pixel's OFF and ON events so far at T instants, as `counts.counts_at`
gives them. `physics` takes the limit of many instants, event by event. A threshold is a number, or a tensor that
broadcasts to B×2×H×W, OFF and ON.

>>> counts = torch.tensor([[0.0, 0.0], [0.0, 1.0]]).view(1, 2, 2, 1, 1)  # one ON event, half way through
>>> video = 0.2 * gains(counts, 0.3)
>>> round((blur(video) / double_integral(counts, 0.3)).item(), 6)
0.2
"""

import torch
from torch import Tensor

_MOST_CHANGE = 20  # in log intensity, so that a hot pixel cannot overflow


def levels(counts: Tensor, threshold: Tensor | float) -> Tensor:
    """The change of log intensity so far, c · (ON − OFF), as B×T×H×W."""
    thresholds = torch.as_tensor(threshold, dtype=counts.dtype, device=counts.device)
    thresholds = thresholds.expand(len(counts), *counts.shape[2:])
    return torch.addcmul(counts[:, :, 1] * thresholds[:, 1:], counts[:, :, 0], thresholds[:, :1], value=-1)


def gains(counts: Tensor, threshold: Tensor | float) -> Tensor:
    """I(t) / I(0) = exp(c · (ON − OFF)), as B×T×H×W: equation 1."""
    return gain_of(levels(counts, threshold))


def gain_of(levels: Tensor) -> Tensor:
    """The factor for a change of log intensity, in place."""
    return levels.clamp_(-_MOST_CHANGE, _MOST_CHANGE).exp_()


def blur(video: Tensor) -> Tensor:
    """The B×1×H×W frame that gathers the light of a B×T×H×W video, evenly spread over the exposure: equation 3."""
    return video.mean(1, keepdim=True)


def double_integral(counts: Tensor, threshold: Tensor | float, counts_now: Tensor | None = None) -> Tensor:
    """E, for which Y = E · I: equation 5. It is for the start, or for each instant of the B×N×2×H×W `counts_now`."""
    at_start = blur(gains(counts, threshold))
    return at_start if counts_now is None else at_start / gains(counts_now, threshold)
