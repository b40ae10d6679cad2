"""Endless takes of moving photos before random event cameras, simulated on the device that trains on them.

A recurrent network must meet its own old mistakes, so a take lasts for hundreds of steps, and is filmed a few at a
time. The network reads only counts, so no event is ever given a time: that makes this far quicker than `Camera`.
"""

import math
from dataclasses import dataclass, fields
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from relume.events.alone_net import BINS

TEXTURE = 256  # of a photo, which has about two pixels to the sensor's one, and is mirrored without end
_LAYERS = 3


class Footage(NamedTuple):
    """Each part is N×steps×…"""

    counts: Tensor  # as the network reads them
    truth: Tensor  # the log brightness that the sensor feels at each step's end
    flow: Tensor  # how far the scene moved in each step, in x and y


@dataclass
class Takes:
    """N scenes and their cameras. A layer's pose is a sum of sines of how far it has travelled."""

    textures: Tensor  # N×layers×2×TEXTURE×TEXTURE: brightness, and cover before it is clamped to 0..1
    amplitude: Tensor  # N×layers×4×2: two sines each for x, y, angle and log zoom
    frequency: Tensor
    phase: Tensor
    rest: Tensor  # N×layers×4: the pose that the sines swing about
    pace: Tensor  # N×layers: pixels a step
    travelled: Tensor
    running: Tensor  # N×layers: 0 while a layer stands still
    threshold: Tensor  # N×1×1×1, as are the faults below
    on: Tensor  # N×1×H×W: each pixel's own thresholds
    off: Tensor
    threshold_noise: Tensor
    dark_floor: Tensor
    latency: Tensor  # in bins
    most: Tensor  # events that a pixel can send in one bin
    lost: Tensor
    outages: Tensor  # the chance, for each pair of bins, that the whole sensor's events are lost for a while
    noise_events: Tensor  # for each true one
    background: Tensor  # events a pixel a step
    leak: Tensor  # the share of false events that are ON
    hot: Tensor  # N×1×H×W: events a step, negative for OFF
    behind: Tensor  # N×1×H×W: how far the pixel's circuit lags behind the light
    owed: Tensor  # N×1×H×W: how far it has come towards its next event
    ending: Tensor  # N: the chance that the take ends after each filming

    @classmethod
    def of(cls, photos: Tensor, size: int) -> Takes:
        """New takes on a square sensor, each of several of the N×TEXTURE×TEXTURE `photos`. Half are faulty."""
        count, draw = len(photos), _Dice(photos.device)
        layers, each, pixels = (count, _LAYERS), (count, 1, 1, 1), (count, 1, size, size)

        frequency = draw.log(0.004, 0.2, *layers, 4, 2)
        wobble = draw.log(0.02, 0.6, *layers, 1, 1) / size
        reach = torch.cat([draw.even(0, 2.4, *layers, 2, 2), wobble * draw.even(0, 2, *layers, 2, 2)], 2) / frequency
        reach[:, :, 3].clamp_(max=0.12)
        path = torch.stack([reach, frequency, draw.even(0, 2 * math.pi, *layers, 4, 2)])
        one_camera = draw.chance(0.3, count, 1)  # then the layers differ only by parallax
        amplitude, frequency, phase = torch.where(one_camera[..., None, None], path[:, :, :1], path)
        amplitude = amplitude * draw.even(0.6, 1, *layers, 1, 1)
        angle = draw.even(0, 4, count, 1, 1).floor() * math.pi / 2 + draw.even(-1, 1, count, 1, 1) ** 5
        zoom = (2.4 - 1.8 * draw.even(0, 1, count, 1, 1) ** 1.5).log()
        rest = torch.cat([draw.even(0, TEXTURE, *layers, 2), torch.cat([angle, zoom], 2).expand(*layers, 2)], 2)
        pace = draw.log(0.9, 8, count, 1) * torch.where(one_camera, 1, draw.even(0.25, 1, *layers))

        faulty = draw.chance(0.5, *each)
        threshold = torch.where(faulty, draw.log(0.12, 0.7, *each), draw.log(0.1, 0.45, *each))
        mismatch = torch.where(faulty, draw.even(0.03, 0.25, *each), draw.even(0, 0.08, *each))
        own, skew = threshold * (mismatch * draw.normal(*pixels)).exp(), (faulty * 0.11 * draw.normal(*each)).exp()
        hot = draw.chance(0.002 * draw.even(-1, 1, *each), *pixels) * draw.log(0.2, 12, *pixels)
        return cls(
            _textures(photos, draw),
            amplitude,
            frequency,
            phase,
            rest,
            pace,
            travelled=torch.zeros_like(pace),
            running=(draw.chance(0.85, *layers) | one_camera).float(),
            threshold=threshold,
            on=own / skew,
            off=own * skew * (0.5 * mismatch * draw.normal(*pixels)).exp(),
            threshold_noise=torch.where(faulty, draw.even(0.03, 0.3, *each), draw.even(0, 0.15, *each)),
            dark_floor=torch.where(faulty, draw.log(0.003, 0.15, *each), draw.log(0.001, 0.03, *each)),
            latency=faulty * draw.log(0.01, 0.5, *each),
            most=torch.where(faulty, draw.log(1, 12, *each).floor(), 99),
            lost=faulty * draw.even(0, 0.45, *each) ** 2,
            outages=draw.chance(0.4, *each) * draw.log(0.03, 0.2, *each),
            noise_events=draw.even(-0.25, 0.45, *each).relu(),
            background=draw.log(0.001, 0.15, *each),
            leak=0.5 + draw.even(-0.5, 0.5, *each).relu(),
            hot=torch.where(draw.chance(0.7, *pixels), hot, -hot),
            behind=torch.zeros_like(own),
            owed=draw.chance(0.7, *each) * own * draw.even(-0.8, 0.8, *pixels),
            ending=torch.where(draw.chance(0.15, count), 0.03, 0.2),
        )

    def replace(self, which: Tensor, others: Takes) -> None:
        for field in fields(self):
            setattr(self, field.name, chosen(which, getattr(others, field.name), getattr(self, field.name)))

    def film(self, steps: int) -> Footage:
        draw = _Dice(self.pace.device)
        strides, out = self._strides(steps, draw), draw.chance(self.outages, len(self.pace), steps * BINS // 2, 1, 1)
        strides[..., ::2] *= torch.where(out.flatten(1)[:, None], draw.even(1, 4, len(out), 1, 1), 1)
        travelled = self.travelled[..., None] + functional.pad(strides.cumsum(2), (1, 0))
        self.travelled = travelled[..., -1]
        light, flow = self._render(travelled)
        level = (light + self.dark_floor).log()
        early, late = self._fire(light, level, draw).unflatten(1, (-1, 2)).unbind(2)
        # Bins hold equal shares of the events that arrive, so an outage leaves none empty.
        shared = late * draw.chance(0.5, *late.shape)
        fired = torch.stack([torch.where(out, shared, early), late - out * shared], 2).flatten(1, 2)

        # While nothing moves, the false events of a long time gather into one step.
        still = (strides.sum(1) == 0)[..., None, None]
        background = torch.where(still, draw.log(0.01, 0.8, len(light), 1, 1, 1), self.background)
        rate = (background / BINS + self.noise_events * fired.abs().mean((2, 3), keepdim=True)).expand_as(fired)
        on = torch.poisson(rate * self.leak + self.hot.relu() / BINS)
        off = torch.poisson(rate * (1 - self.leak) + (-self.hot).relu() / BINS)
        signed, total = (part.unflatten(1, (steps, BINS)) for part in (fired + on - off, fired.abs() + on + off))
        return Footage(torch.cat([signed, total.sum(2, keepdim=True)], 2), level[:, BINS::BINS], flow)

    def _strides(self, steps: int, draw: _Dice) -> Tensor:
        """How far each layer goes in each bin. At one of the steps, some layers stop or start, or all stop."""
        count = len(self.pace)
        after = torch.where(self.running > 0, draw.chance(0.95, count, _LAYERS), draw.chance(0.15, count, _LAYERS))
        after = ((after | draw.chance(0.35, count, 1)) & draw.chance(0.93, count, 1)).float()
        later = torch.arange(steps, device=after.device) >= draw.even(0, steps - 1, count, 1, 1)
        running, self.running = torch.where(later, after[..., None], self.running[..., None]), after
        lengths = draw.log(0.6, 1.4, count, 1, 1) * draw.log(0.7, 1.4, count, 1, steps)
        lengths = torch.where(draw.chance(0.12, count, 1, steps), draw.log(0.05, 1, count, 1, steps), 1) * lengths
        strides = (self.pace[..., None] * running * lengths).repeat_interleave(BINS, 2) / BINS
        return strides * draw.even(0.85, 1.15, count, 1, steps * BINS)

    def _render(self, travelled: Tensor) -> tuple[Tensor, Tensor]:
        """The light at each of N×layers×T distances, and the flow from each BINS-th to the next."""
        size = self.on.shape[-1]
        angles = self.frequency[..., None] * travelled[:, :, None, None] + self.phase[..., None]
        pose = self.rest[..., None] + (self.amplitude[..., None] * angles.sin()).sum(3)
        x, y, angle, zoom = pose[..., None, None].unbind(2)
        shift, turn = torch.complex(x, y), torch.polar(zoom.exp(), angle)
        axis = torch.arange(size, device=x.device) - size / 2
        pixels = torch.complex(axis.expand(size, size), axis[:, None].expand(size, size))
        places = turn * (2 / TEXTURE) * pixels + shift * (2 / TEXTURE)
        grid = torch.view_as_real(places).flatten(0, 1).flatten(1, 2)
        seen = functional.grid_sample(self.textures.flatten(0, 1), grid, "bilinear", "reflection", align_corners=True)
        colours, covers = seen.view(len(x), _LAYERS, 2, -1, size, size).unbind(2)

        earlier = (places[:, :, BINS::BINS] * (TEXTURE / 2) - shift[:, :, :-1:BINS]) / turn[:, :, :-1:BINS]
        flows = torch.view_as_real(pixels - earlier)
        light, flow = colours[:, 0], flows[:, 0]
        for layer in range(1, _LAYERS):
            cover = covers[:, layer].clamp(0, 1)
            light = light.lerp(colours[:, layer], cover)
            flow = torch.where(cover[:, BINS::BINS, :, :, None] > 0.5, flows[:, layer], flow)
        return light, flow.movedim(-1, 2)

    def _fire(self, light: Tensor, level: Tensor, draw: _Dice) -> Tensor:
        """True events, ON less OFF, in each bin."""
        lag = self.latency / (0.1 + 0.9 * light[:, 1:])
        noise = (self.threshold_noise * draw.normal(*lag.shape)).exp()
        fired = []
        parts = level.diff(dim=1), 1 / (1 + lag), self.on * noise, self.off * noise
        for change, share, on, off in zip(*(part.split(1, 1) for part in parts), strict=True):
            behind = self.behind + change
            felt = behind * share
            self.behind, owed = behind - felt, self.owed + felt
            threshold = torch.where(owed > 0, on, off)
            # A pixel draws its threshold again only when the light changes, or still ones would fire too.
            fired.append((owed / threshold).trunc_() * (felt.abs() > 1e-4))
            self.owed = owed.addcmul(fired[-1], threshold, value=-1)
        counts = torch.cat(fired, 1).clamp(-self.most, self.most)
        return counts * ~draw.chance(self.lost, *counts.shape)


def chosen(which: Tensor, these: Tensor, others: Tensor) -> Tensor:
    """The rows of `these` where `which` is true, and of `others` elsewhere."""
    return torch.where(which.view(-1, *[1] * (these.ndim - 1)), these, others)


def _textures(photos: Tensor, draw: _Dice) -> Tensor:
    """Photos of any contrast and exposure, some nearly plain, each with a random outline; some cover nothing."""
    each = len(photos), _LAYERS, 1, 1
    colours = torch.stack([photos.roll(layer, 0) for layer in range(_LAYERS)], 1).float().clamp(min=1e-3)
    contrast = torch.where(draw.chance(0.12, *each), draw.even(0.05, 0.4, *each), draw.log(0.7, 1.5, *each))
    colours = colours**contrast * draw.log(0.4, 1.2, *each)
    hills = functional.interpolate(draw.normal(*each[:2], 5, 5), (TEXTURE, TEXTURE), mode="bicubic")
    ridges = torch.where(draw.chance(0.25, *each), draw.log(0.07, 0.35, *each) - hills.abs(), hills - 0.6)
    covers = ridges * draw.log(10, 35, *each) - 1e3 * draw.chance(0.45, *each)
    return torch.stack([colours, covers], 2)


@dataclass(frozen=True)
class _Dice:
    """Random tensors of any shape, on one device."""

    device: torch.device

    def even(self, low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(shape, device=self.device).uniform_(low, high)

    def log(self, low: float, high: float, *shape: int) -> Tensor:
        return self.even(math.log(low), math.log(high), *shape).exp_()

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, device=self.device)

    def chance(self, share: float | Tensor, *shape: int) -> Tensor:
        return self.even(0, 1, *shape) < share
