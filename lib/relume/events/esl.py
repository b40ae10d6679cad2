"""eSL-Net (Wang et al. 2020): ISTA for the event-enhanced LASSO, unrolled into a network."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from relume.events.counts import folded_counts
from relume.events.method import Method
from relume.events.recording import Exposure
from relume.events.sparse import Linear
from relume.events.tiles import in_tiles
from relume.networks.layers import Conv
from relume.networks.methods import Settings

BINS = 20
_TILES = {1: 860, 4: 256}  # by scale; each needs about 2.5 GB
_Conv = partial(Conv, bias=False)


def unrolled(
    e: Tensor, drive: Tensor, threshold: float, synthesise: Linear, analyse: Linear, phases: int
) -> Iterator[Tensor]:
    """The code after the start and after each phase of α ← relu(α − S2(E²·S1(α)) + z − θ).

    With S1 = D, S2 = Dᵀ/L, the drive z = Dᵀ(E·Y)/L and θ = λ/L, this is equation 9 for a code that is not negative.
    """
    weight, push = e * e, drive - threshold
    code = push.relu()
    yield code
    for _ in range(phases):
        explained = analyse(weight * synthesise(code))
        code = torch.relu_((code + push).sub_(explained))  # in place, because the code is the largest array
        yield code


class ESLNet(nn.Module):
    """The network as its authors built it; the defaults are their size. No layer has a bias."""

    def __init__(self, scale: int = 1, width: int = 40, atoms: int = 128, phases: int = 25, head: int = 128) -> None:
        super().__init__()
        self.scale, self.phases = scale, phases
        self.config = {"scale": scale, "width": width, "atoms": atoms, "phases": phases, "head": head}
        self.lift = _Conv(1, width, 1)
        self.integral = nn.Sequential(_Conv(2 * BINS, width, 1), nn.Sigmoid(), _Conv(width, width, 1), nn.Sigmoid())
        self.drive, self.synthesise, self.analyse = _Conv(width, atoms), _Conv(atoms, width), _Conv(width, atoms)
        if scale == 1:
            self.dictionary = nn.Sequential(_Conv(atoms, width), _Conv(width, 1, gain=0.1))
        else:
            twice = [_Conv(atoms, 4 * head), nn.PixelShuffle(2), _Conv(head, 4 * head), nn.PixelShuffle(2)]
            self.dictionary = nn.Sequential(*twice, _Conv(head, 1, gain=0.1))

    @torch.no_grad()
    def start_as_ista(self) -> ESLNet:
        """Make the phases true ISTA steps on a random dictionary, with E falling and rising as the events say."""
        dictionary = self.synthesise.kernel
        lipschitz = torch.linalg.matrix_norm(torch.fft.fft2(dictionary, (8, 8)).permute(2, 3, 0, 1), 2).max() ** 2
        dictionary /= lipschitz.sqrt()
        for adjoint in (self.drive, self.analyse):
            adjoint.kernel.copy_(dictionary.transpose(0, 1).flip(2, 3))
        self.lift.weight.fill_(1)
        # To first order E(0) = 1 + c Σ p·(1 − t): an event counts by how much of the exposure is left after it.
        first = self.integral[0]
        assert isinstance(first, Conv)
        left = torch.outer(1 - (torch.arange(BINS) + 0.5) / BINS, torch.tensor([1.0, -1.0])).flatten()
        first.weight.add_(torch.outer(torch.linspace(-1, 1, len(first.weight)), left))
        return self

    def codes(self, frame: Tensor, counts: Tensor) -> Iterator[Tensor]:
        """The sparse code, phase by phase. Unlike ISTA, E stays below 1, the drive is rectified and λ is 0."""
        e = self.integral(counts.contiguous(memory_format=torch.channels_last))
        drive = self.drive(e * self.lift(frame)).relu()
        return unrolled(e, drive, 0, self.synthesise, self.analyse, self.phases)

    def forward(self, frame: Tensor, counts: Tensor) -> Tensor:
        """B×1×H×W frames and their `folded_counts` to sharp pictures. Without biases, any scale of grey works."""
        return self.dictionary(deque(self.codes(frame, counts), maxlen=1)[0])

    @staticmethod
    def translate(state: dict[str, Tensor]) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """The authors' checkpoint as a size and weights of ours."""
        kernels = {key.split(".")[-2]: kernel.permute(0, 2, 3, 1).flatten(1) for key, kernel in state.items()}
        head = {"shu1": 0, "shu2": 2, "endconv": 4} if "shu1" in kernels else {"W2": 0, "endconv": 1}
        names = {"image_d": "lift", "event_c1": "integral.0", "event_c2": "integral.2"}
        names |= {"W1": "drive", "S1": "synthesise", "S2": "analyse"}
        names |= {theirs: f"dictionary.{place}" for theirs, place in head.items()}
        config = {"scale": 4 if "shu1" in kernels else 1}
        return config, {f"{ours}.weight": kernels[theirs] for theirs, ours in names.items()}


def prepare(settings: Settings) -> Method:
    network = settings.network(ESLNet, f"esl-x{settings.scale}")
    if network.scale != settings.scale:
        raise ValueError(f"the weights in {settings.weights} are for scale={network.scale}, not {settings.scale}")
    side = _TILES[network.scale]
    return Method(partial(in_tiles, lambda tile, at, _: recover(network, tile, at), scale=network.scale, side=side))


@torch.inference_mode()
def recover(network: ESLNet, exposure: Exposure, at: np.ndarray) -> Iterator[np.ndarray]:
    frame = network.lift.weight.new_tensor(exposure.frame)[None, None]
    for instant in at:
        counts = torch.from_numpy(folded_counts(exposure, instant, BINS)).to(frame.device)
        yield network(frame, counts[None])[0, 0].cpu().numpy()
