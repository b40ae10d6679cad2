"""Equations 8 to 10 of the event paper: sparse coding over a convolutional dictionary."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

import torch
from torch import Tensor, nn
from torch.nn import functional

Linear = Callable[[Tensor], Tensor]
STRIDE = 2  # atoms are laid down on every other pixel, so both sides of a picture must be even
_SIZE = 8
_REACH = 2  # blocks of STRIDE pixels that an atom covers beyond its own, each way
_MOST_E = 1.5


def soft_threshold(x: Tensor, threshold: Tensor | float) -> Tensor:
    """Γ_θ(x) = sign(x) · max(|x| − θ, 0)."""
    bound = torch.as_tensor(threshold, dtype=x.dtype, device=x.device)
    return x - x.clamp(-bound, bound)


@torch.no_grad()
def lipschitz(forward: Linear, adjoint: Linear, start: Tensor, steps: int = 12) -> Tensor:
    """The largest eigenvalue of AᵀA for each member of a batch, by power iteration, which nears it from below."""
    x, axes = start, tuple(range(1, start.ndim))
    for _ in range(steps):
        x = adjoint(forward(x / torch.linalg.vector_norm(x, dim=axes, keepdim=True)))
    return torch.linalg.vector_norm(x, dim=axes, keepdim=True)


def ista(
    y: Tensor, forward: Linear, adjoint: Linear, weight: Tensor | float, bound: Tensor | float, momentum: bool = False
) -> Iterator[Tensor]:
    """Ever better codes for min ½‖y − Aα‖² + weight·‖α‖₁. `bound` is L; with `momentum` this is FISTA."""
    code = ahead = torch.zeros_like(adjoint(y))
    pace = 1.0
    while True:
        code, before = soft_threshold(ahead + adjoint((y - forward(ahead)) / bound), weight / bound), code
        yield code
        pace, last_pace = (1 + (1 + 4 * pace**2) ** 0.5) / 2, pace
        ahead = code.lerp(before, (1 - last_pace) / pace) if momentum else code


class Dictionary(nn.Module):
    """D_I and D_X: the same atoms at the sensor's resolution and at four times that, so that one code serves both."""

    def __init__(self, atoms: int = 48, steps: int = 20) -> None:
        super().__init__()
        self.steps, self.config = steps, {"atoms": atoms, "steps": steps}
        window = torch.hann_window(_SIZE + 2, periodic=False)[1:-1]
        small = torch.randn(atoms, 1, _SIZE, _SIZE) * torch.outer(window, window)
        small /= small.norm(dim=(2, 3), keepdim=True)
        self.small = nn.Parameter(small)
        self.large = nn.Parameter(functional.interpolate(small, scale_factor=4.0, mode="bicubic"))
        self.log_weight = nn.Parameter(torch.tensor(-3.0))  # ln λ

    def synthesise(self, code: Tensor, scale: int = 1) -> Tensor:
        """D_I α, or D_X α for a `scale` of 4."""
        atoms = self.small if scale == 1 else self.large
        kernel = _in_blocks(atoms, STRIDE * scale).transpose(0, 1).flip(2, 3)
        blocks = functional.conv2d(code, kernel.contiguous(memory_format=torch.channels_last), padding=_REACH)
        return functional.pixel_shuffle(blocks.contiguous(), STRIDE * scale)

    def analyse(self, picture: Tensor) -> Tensor:
        """D_Iᵀ, the adjoint of `synthesise`."""
        blocks = functional.pixel_unshuffle(picture, STRIDE).contiguous(memory_format=torch.channels_last)
        return functional.conv2d(blocks, _in_blocks(self.small, STRIDE), padding=_REACH)

    def codes(self, frame: Tensor, e: Tensor, momentum: bool = True) -> tuple[Tensor, Iterator[Tensor]]:
        """The picture's smooth part, which is not sparse, and the iterates of equation 9 for the rest."""
        rough = (frame / e).clamp(0, 1)
        smooth = functional.avg_pool2d(rough, 5, 1, 2, count_include_pad=False)
        e = e.clamp(max=_MOST_E)  # one pixel with a huge E would set L, and shorten every other pixel's steps

        def forward(code: Tensor) -> Tensor:
            return e * self.synthesise(code)

        def adjoint(residual: Tensor) -> Tensor:
            return self.analyse(e * residual)

        start = torch.randn(frame.shape[1:], generator=torch.Generator().manual_seed(0)).to(frame)
        bound = 1.1 * lipschitz(forward, adjoint, adjoint(start))
        return smooth, ista(e * (rough - smooth), forward, adjoint, self.log_weight.exp(), bound, momentum)

    def picture(self, smooth: Tensor, code: Tensor, scale: int = 1) -> Tensor:
        """Equation 10."""
        return functional.interpolate(smooth, scale_factor=scale, mode="bicubic") + self.synthesise(code, scale)

    def forward(self, frame: Tensor, e: Tensor, scales: tuple[int, ...] = (1,)) -> list[Tensor]:
        """The sharp picture at each of `scales`, from B×1×H×W frames and their double integrals."""
        smooth, codes = self.codes(frame, e)
        code = deque(islice(codes, self.steps), maxlen=1)[0]
        return [self.picture(smooth, code, scale) for scale in scales]


def _in_blocks(atoms: Tensor, block: int) -> Tensor:
    """Atoms with each block of pixels as channels: strided convolutions to or from one channel are far slower."""
    return functional.pixel_unshuffle(functional.pad(atoms, [block // 2] * 4), block)
