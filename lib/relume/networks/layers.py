"""Building blocks that the networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Conv(nn.Module):
    """A convolution that keeps its size, or tiles the picture if `stride` equals `size`.

    The kernel is stored as a matrix. That lets Muon train it, and is also the channels-last order that CPUs like best.
    """

    def __init__(
        self, inputs: int, outputs: int, size: int = 3, stride: int = 1, gain: float = 1, bias: bool = True
    ) -> None:
        super().__init__()
        self.size, self.stride = size, stride
        fan_in = inputs * size * size
        self.weight = nn.Parameter(torch.randn(outputs, fan_in) * gain / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None

    @property
    def kernel(self) -> Tensor:
        """The weights in PyTorch's usual order, outputs × inputs × rows × columns."""
        return self.weight.view(len(self.weight), self.size, self.size, -1).permute(0, 3, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        return functional.conv2d(x, self.kernel, self.bias, self.stride, (self.size - self.stride) // 2)


class Residual(nn.Module):
    """Two convolutions that add a correction to their input."""

    def __init__(self, width: int, last_size: int = 3, first_size: int = 3) -> None:
        super().__init__()
        self.first, self.last = Conv(width, width, first_size, gain=1.4), Conv(width, width, last_size, gain=0.3)

    def forward(self, x: Tensor) -> Tensor:
        return self.last(self.first(x).relu_()).add_(x)


class Level(nn.Module):
    """One level of a U-Net: halve the size, run `inner` there, and add what it found to the input."""

    def __init__(self, outer: int, width: int, *inner: nn.Module) -> None:
        super().__init__()
        self.down, self.up = Conv(outer, width, 2, stride=2), Conv(width, outer, 1, gain=0.5)
        self.inner = nn.Sequential(*inner)

    def forward(self, x: Tensor) -> Tensor:
        height, width = x.shape[-2:]
        x = pad_to_multiple(x, 2)
        return add_enlarged(x, self.up(self.inner(self.down(x))))[..., :height, :width]


class Overview(nn.Module):
    """Tells every place what the whole picture shows. It chooses where to look, so size hardly matters."""

    def __init__(self, width: int, heads: int = 4) -> None:
        super().__init__()
        self.attention = Conv(width, heads, 1)
        self.summary = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))

    def forward(self, x: Tensor) -> Tensor:
        weights = self.attention(x).flatten(2).softmax(-1)[:, :, None]
        pooled = (x.flatten(2).unflatten(1, (weights.shape[1], -1)) * weights).sum(-1)
        return x + self.summary(pooled.flatten(1))[..., None, None]


def add_enlarged(fine: Tensor, coarse: Tensor) -> Tensor:
    """Add each pixel of `coarse` to a 2×2 block of `fine`."""
    return functional.interpolate(coarse, scale_factor=2.0).add_(fine)


def pad_to_multiple(x: Tensor, multiple: int) -> Tensor:
    """Repeat the last rows and columns of N×C×H×W pictures until both sides divide by `multiple`."""
    below, right = (-side % multiple for side in x.shape[-2:])
    return functional.pad(x, (0, right, 0, below), "replicate") if below or right else x
