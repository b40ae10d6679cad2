"""Judging video from events alone: scenes with their truth, a score blind to gain and offset, and a peer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from relume.evaluation import event_sets
from relume.evaluation.metrics import our_scores
from relume.events.recording import Events, Recording
from relume.events.simulation.sensor import Camera, Sensor
from relume.networks import published

STEP = 5000  # µs from one true picture to the next
_SUB_FRAMES = 4  # rendered in each step


def filmed(
    seed: int, steps: int = 32, sensor: Sensor | None = None, shape: tuple[int, int] = (96, 128)
) -> tuple[Recording, np.ndarray]:
    """Events alone from two photos that move a pixel or two in each `STEP`, and the truth at 0 and after each step."""
    frames = event_sets.scene(seed, shape, steps / 6).render(np.linspace(0, 1, _SUB_FRAMES * steps + 1))
    camera = Camera(frames[0], sensor or Sensor(0.25, noise_events=0.1, mismatch=0.05), seed=seed)
    events = camera.watch(frames[1:], np.arange(1, len(frames)) * STEP / _SUB_FRAMES)
    return replace(Recording.of_events(events, shape), event_span=(0, steps * STEP)), frames[::_SUB_FRAMES]


def fitted(picture: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """`picture` with the positive gain and the offset that bring it nearest to `truth`."""
    varying = picture.astype(np.float64) - picture.mean(dtype=np.float64)
    gain = max(np.vdot(varying, truth), 0) / (np.vdot(varying, varying) + 1e-12)
    return (truth.mean() + gain * varying).clip(0, 1)


def fitted_scores(pictures: Iterable[np.ndarray], truths: Iterable[np.ndarray]) -> np.ndarray:
    """The mean PSNR and SSIM of `fitted` pictures."""
    return np.mean([our_scores(fitted(one, truth), truth) for one, truth in zip(pictures, truths, strict=True)], 0)


class FireNet(nn.Module):
    """Scheerlinck et al. 2020: 16 channels at full size, with two gated memories. It reads the authors' checkpoint."""

    BINS, WIDTH = 5, 16

    def __init__(self, checkpoint: Path) -> None:
        super().__init__()
        stored = published.read(checkpoint)["state_dict"]

        def layer(*names: str) -> nn.Conv2d:
            """The stored layers of these names, side by side."""
            weight, bias = (torch.cat([stored[f"net.{name}.{part}"] for name in names]) for part in ("weight", "bias"))
            made = nn.Conv2d(weight.shape[1], len(weight), weight.shape[2], padding="same")
            made.load_state_dict({"weight": weight, "bias": bias})
            return made

        def pair(name: str) -> nn.Module:
            return nn.Sequential(layer(f"{name}.conv1"), nn.ReLU(inplace=True), layer(f"{name}.conv2"))

        units = "head.recurrent_block", "resblocks.0.recurrent_block"
        self.head, self.tail = layer("head.conv.conv2d"), layer("pred.conv2d")
        self.gates = nn.ModuleList(layer(f"{unit}.reset_gate", f"{unit}.update_gate") for unit in units)
        self.candidates = nn.ModuleList(layer(f"{unit}.out_gate") for unit in units)
        self.blocks = nn.ModuleList([pair("resblocks.0.conv"), pair("resblocks.1")])
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, grid: Tensor, memories: list[Tensor]) -> Tensor:
        """The picture. The two `memories` are replaced."""
        features = self.head(grid).relu_()
        for index, memory in enumerate(memories):
            reset, update = self.gates[index](torch.cat([features, memory], 1)).sigmoid_().chunk(2, 1)
            candidate = self.candidates[index](torch.cat([features, reset * memory], 1)).tanh_()
            memories[index] = memory + update * (candidate - memory)
            features = self.blocks[index](memories[index]).add_(memories[index]).relu_()
        return self.tail(features)

    @torch.inference_mode()
    def video(self, recording: Recording, times: Sequence[int]) -> Iterator[np.ndarray]:
        """One step and one picture for each of the ascending `times`."""
        memories = [torch.zeros(1, *recording.shape, self.WIDTH).permute(0, 3, 1, 2)] * 2
        for before, time in zip([recording.span[0] - 1, *times], times, strict=False):
            yield self(self._grid(recording.events_between(before + 1, time), recording.shape), memories)[0, 0].numpy()

    def _grid(self, events: Events, shape: tuple[int, ...]) -> Tensor:
        """Each event is spread over the bins by a triangle about its time. What is not zero is then standardised."""
        grid = np.zeros((shape[0] * shape[1], self.BINS), np.float32)
        if len(events):
            phase = (events.t - events.t[0]) / max(events.t[-1] - events.t[0], 1) * (self.BINS - 1)
            earlier = np.minimum(phase.astype(np.intp), self.BINS - 2)
            cell = (events.y.astype(np.intp) * shape[1] + events.x) * self.BINS + earlier
            for later, share in enumerate((1 + earlier - phase, phase - earlier)):
                np.add.at(grid.reshape(-1), cell + later, np.where(events.p, share, -share).astype(np.float32))
            if len(values := grid[filled := grid != 0]):
                grid[filled] = (values - values.mean()) / (values.std() + 1e-6)
        return torch.from_numpy(grid).view(1, *shape, -1).permute(0, 3, 1, 2)
