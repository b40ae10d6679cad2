"""The examples and the loss that train `fast`."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from itertools import pairwise

import numpy as np
import torch
from scipy.ndimage import gaussian_filter
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, interpolate, l1_loss, pixel_unshuffle

from relume.evaluation.cases import Case
from relume.events import motion
from relume.events.counts import counts_at
from relume.events.fast_net import KNOTS, MULTIPLE, Drawn, FastNet, Neighbours
from relume.events.lighting import common_mode, steadied
from relume.events.simulation.scenes import Photo
from relume.events.simulation.sensor import Camera
from relume.events.spans import Link
from relume.events.tweening import KEYS
from relume.media.pictures import grey
from relume.networks import storage
from relume.recipes.shots import Shoot, daylight_shoot, paper_shoot, random_shoot
from relume.training import Batch

SIZE = 80
WINDOW = slice(12, 68)  # the part of a patch on which ×4 is taught
_ERROR_FLOOR = 3e-5
_INPUTS = "frames", "knot_counts", "at", "counts"


def kind_of_step(rng: np.random.Generator) -> dict[str, bool]:
    """Only the last two stages need exposures in a row. Unrelated ones teach the first two more, for less."""
    return {"in_a_row": rng.random() < 0.3}


def example(photos: Sequence[Photo], rng: np.random.Generator, in_a_row: bool = True) -> dict[str, np.ndarray]:
    """Three exposures with their truth. Those `in_a_row` have the optical flow between their middles too."""
    shoot, gap, stepped = _any_shoot(photos, rng)
    if in_a_row:
        if rng.random() < 0.65:
            shoot = replace(shoot, scene=shoot.scene.calmer((1 + gap) * rng.uniform(1, 3)))
            row = [replace(shoot, scene=shoot.scene.later(side * (1 + gap))) for side in (-1, 0, 1)]
        else:  # a shaky motion
            row = [shoot.neighbour(0, gap), shoot, shoot.neighbour(1, gap)]
        if rng.random() < 0.04:  # a cut to another scene
            row[rng.choice([0, 2])] = _any_shoot(photos, rng)[0]
        at = np.array([*KEYS, *rng.uniform(KEYS[:-1], KEYS[1:])])
        parts = _in_a_row([_exposure(each, at, rng, stepped) for each in row], 1 + gap, rng)
    else:
        shoots = _any_shoot(photos, rng), (shoot, gap, stepped), _any_shoot(photos, rng)
        laters = rng.uniform(0, 1.4, len(shoots)).clip(0, 1)
        pairs = zip(shoots, laters, strict=True)
        parts = _stacked([_exposure(each, np.array([0, later]), rng, steps) for (each, _, steps), later in pairs])
    return parts | {"large": replace(shoot.scene, shape=(WINDOW.stop - WINDOW.start,) * 2).render(0, 4).clip(0, 1)}


def _any_shoot(photos: Sequence[Photo], rng: np.random.Generator) -> tuple[Shoot, float, bool]:
    """A shoot, the length of the gaps beside its exposure, and whether its blur comes in steps."""
    kind, faulty = rng.choice(["paper", "daylight", "any"], p=[0.24, 0.08, 0.68]), False
    if kind == "paper":
        shoot = paper_shoot(photos, rng, SIZE, rng.uniform(2.5, 4.5), slowest=0.3)
    elif kind == "daylight":
        shoot = daylight_shoot(photos, rng, SIZE)
    else:
        faulty = rng.random() < 0.35
        shoot = _lit(random_shoot(photos, rng, SIZE, faulty, nearly_sharp=rng.random() < 0.12), rng)
    if rng.random() < (0.2 if kind == "daylight" else 0.015):
        shoot = replace(shoot, scene=shoot.scene.neighbour(0, length=0))  # nothing moves at all
    share, longest = rng.random(), float(rng.choice([1.5, 40], p=[0.2, 0.8] if kind == "daylight" else None))
    gap = share * min(20 / shoot.pace, longest)
    return shoot, gap, faulty and not shoot.lamp and rng.random() < 0.35


def gap_example(photos: Sequence[Photo], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """A gap with the truth at three instants, and the exposures on its two sides, whose parts are named `side …`."""
    shoot = random_shoot(photos, rng, SIZE, rng.random() < 0.45, gap=True, nearly_sharp=rng.random() < 0.25)
    if rng.random() < 0.4:  # quicker, and less steady
        shoot = random_shoot(photos, rng, SIZE, faulty=False).neighbour(0, -0.5, rng.uniform(1, 1.6))
    shoot = _lit(replace(shoot, running=True), rng)
    length = rng.uniform(0.02, 0.1) if rng.random() < 0.35 else min(rng.lognormal(0.2, 0.7), 24 / shoot.pace)
    if length < 0.1:  # a short exposure is taken in good light
        shoot = replace(shoot, sensor=replace(shoot.sensor, frame_noise=rng.uniform(0.3, 3) / 255))
    sides = [replace(shoot.neighbour(end, length=length), steady=0.5 / length) for end in (0, 1)]
    ends = _in_a_row([_exposure(side, np.array(KEYS), rng) for side in sides], 1 + 1 / length, rng)
    across, trust = _link(ends["truth"][0, -1], ends["truth"][1, 0], rng)
    at = np.sort(rng.uniform(-0.05, 1.05, 3).clip(0, 1))
    parts = _exposure(shoot, at, rng)
    if rng.random() < 0.07 and not shoot.lamp:  # some files keep no events from between their exposures
        parts |= {name: np.zeros_like(parts[name]) for name in ("knot_counts", "counts")}
    large = replace(shoot.scene, shape=(WINDOW.stop - WINDOW.start,) * 2).render(at[0], 4).clip(0, 1)
    return (
        parts
        | {"large": large, "across": across, "trust": trust}
        | {f"side {name}": part for name, part in ends.items()}
    )


def _lit(shoot: Shoot, rng: np.random.Generator) -> Shoot:
    """One time in seven, under a lamp that flickers."""
    if rng.random() > 1 / 7:
        return shoot
    return replace(shoot, running=True, lamp=(rng.uniform(0.2, 0.7), rng.uniform(0.7, 3.2)))


def _exposure(shoot: Shoot, at: np.ndarray, rng: np.random.Generator, stepped: bool = False) -> dict[str, np.ndarray]:
    phase = rng.random()
    exposure, truth = shoot.film(rng, phase), shoot.scene.render(at)
    frame, lamp = exposure.frame, common_mode(exposure) if shoot.lamp else None
    if lamp is None:  # flicker too faint to be found is the network's to draw
        truth *= shoot.light(at, phase)
    if stepped:  # as from a strobe, or a few averaged video frames
        flashes = shoot.scene.render(np.linspace(0, 1, rng.integers(4, 10)))
        frame = Camera(flashes[0], shoot.sensor, seed=rng).expose(flashes)
    return {
        "frames": frame[None],
        "knot_counts": steadied(counts_at(exposure, KNOTS), KNOTS, lamp).astype(np.float16),
        "at": at.astype(np.float32),
        "counts": steadied(counts_at(exposure, at), at, lamp).astype(np.float16),
        "truth": truth.clip(0, 1),
        "noise": np.array(shoot.sensor.frame_noise, np.float32),
        "velocity": shoot.scene.velocity(at, 1 / 4),
        "lamp threshold": np.array(0 if lamp is None else shoot.sensor.threshold * shoot.sensor.skew**0.5, np.float32),
    }


def _stacked(exposures: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: np.stack([each[name] for each in exposures]) for name in exposures[0]}


def _in_a_row(exposures: list[dict[str, np.ndarray]], delay: float, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Exposures that lie `delay` apart, stacked, with the parts of their `Neighbours`."""
    parts = _stacked(exposures)
    flows, trust = map(np.stack, zip(*(_link(*pair, rng) for pair in pairwise(parts["truth"][:, 1])), strict=True))
    for name, links in {"flows": flows, "trust": trust, "there": np.ones((len(flows), 2), np.float32)}.items():
        missing = np.zeros_like(links[0, 0])
        parts[name] = np.stack([[missing, *links[:, 1]], [*links[:, 0], missing]], 1)
    return parts | {"delays": np.tile(np.array([-delay, delay], np.float32), (len(exposures), 1))}


def _link(first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Flow both ways, and the trust in it. Noisy truths stand in for recovered pictures, which do not exist yet."""
    noise = rng.uniform(0.005, 0.04) * rng.standard_normal((2, *first.shape), np.float32)
    pictures = gaussian_filter(np.stack([first, second]) + noise, 0.6, axes=(1, 2)).clip(0, 1)
    return Link.of(pictures, finest=int(rng.random() < 0.3))[1:]


def case_example(cases: Sequence[Callable[[], Case]], rng: np.random.Generator, **_: bool) -> dict[str, np.ndarray]:
    """A patch of one case of a test set, in grey, at the first instant that it has a truth for."""
    case = cases[int(rng.integers(len(cases)))]()
    size = min(SIZE, *(side // MULTIPLE * MULTIPLE for side in case.exposure.frame.shape))
    case = case.patch(size, rng)
    exposure, at = case.exposure, case.at[:1]
    parts = {
        "frames": exposure.frame[None],
        "knot_counts": counts_at(exposure, KNOTS),
        "at": at.astype(np.float32),
        "counts": counts_at(exposure, at),
        "truth": grey(case.truth[0])[None],
    }
    return parts if case.large is None else parts | {"large": grey(case.large[0])[None]}


def draw(network: nn.Module, batch: Batch) -> Tensor:
    """The pictures that `truth` is for: in a row of exposures, as `stream` draws them."""
    return _forward(network, batch).joined.view_as(batch["truth"])


def loss(network: nn.Module, batch: Batch) -> Tensor:
    """Mostly the mean PSNR, negated, of the pictures alone and with their neighbours."""
    alone, joined, findings, large = _forward(network, batch)
    truth = batch["truth"].view_as(joined)
    # Plain patches of a noisy frame must not outweigh the detailed ones, which make up most of a picture's error.
    floor = 1e-5 + batch["noise"].view(-1, 1) ** 2 / 2 if "noise" in batch else _ERROR_FLOOR
    drawn = truth[:, : alone.shape[1]]
    total = 0.5 * log_error(alone, drawn, floor) + 0.5 * log_error(joined, truth, floor) + 0.04 * mesh(alone - drawn)
    if "large" not in batch:
        total = total + drift(large, alone[:, :1])
    else:
        inner = ..., slice(8, -8), slice(8, -8)  # the window's rim lacks its surroundings
        total = total + 0.4 * log_error(large[inner], batch["large"][inner])
    if "flows" not in batch:  # there are no neighbours, but several GPUs want a gradient for every weight
        total = total + 0 * sum(weight.sum() for weight in network.parameters())
    if "velocity" not in batch:
        return total
    # The mean threshold sets how deep a lamp's flicker is drawn, which the steady pictures cannot teach.
    true = batch["lamp threshold"].flatten()
    miss = (findings.thresholds.mean((1, 2, 3)) / true.clamp(min=0.01) - 1).abs() * (true > 0)
    return total + motion_error(findings.motion, batch) + miss.mean()


def log_error(pictures: Tensor, truth: Tensor, floor: Tensor | float = _ERROR_FLOOR) -> Tensor:
    return torch.log((pictures - truth).square().mean((2, 3)) + floor).mean()


def mesh(errors: Tensor) -> Tensor:
    """The log of the error's power in patterns that repeat every two pixels, which the eye finds at once."""
    places = avg_pool2d(pixel_unshuffle(errors.flatten(0, 1)[:, None], 2), 3)  # the four places in a block
    return torch.log((places - places.mean(1, keepdim=True)).square().mean((1, 2, 3)) + 3e-6).mean()


def motion_error(found: Tensor, batch: Batch) -> Tensor:
    """The true velocity guides the motion, which the pictures alone teach slowly."""
    velocity = motion.velocity(found, batch["at"].view(len(found), -1))
    miss = ((velocity - batch["velocity"].view_as(velocity)).square().sum(2) + 0.05).sqrt().mean((2, 3))
    return 0.15 * miss.log1p().mean()


def drift(large: Tensor, sharp: Tensor) -> Tensor:
    """With no large truth, this keeps the enlarger in step with the features that it reads. Pictures are square."""
    # A product with the reduction's matrix has a gradient on every device; an antialiased resize has none on Apple's.
    pixels = torch.eye(large.shape[-1])[None, None]
    reduction = interpolate(pixels, (sharp.shape[-1], large.shape[-1]), mode="bicubic", antialias=True)[0, 0].to(large)
    return l1_loss(reduction @ large @ reduction.T, sharp.detach())


def _forward(network: nn.Module, batch: Batch) -> Drawn:
    if batch["at"].ndim == 3:
        return _row(network, batch)
    frames, knot_counts, at, counts = (batch[name].float() for name in _INPUTS)
    if "side flows" in batch:
        sides = {name.removeprefix("side "): part for name, part in batch.items() if name.startswith("side ")}
        return network(
            _ends(sides), knot_counts, at, counts, WINDOW, Neighbours.of_gap(batch["across"], batch["trust"])
        )
    return network(frames, knot_counts, at, counts, slice(0, frames.shape[-1]))


def _row(network: nn.Module, batch: Batch) -> Drawn:
    """Rows of exposures go through the network as one batch."""
    inputs = (batch[name].flatten(0, 1).float() for name in _INPUTS)
    parts = (batch[field.name].flatten(0, 1) for field in fields(Neighbours))
    neighbours = Neighbours(*parts) if "flows" in batch else None
    return network(*inputs, WINDOW, neighbours=neighbours, every=batch["at"].shape[1])


@torch.no_grad()
def _ends(sides: Batch) -> Tensor:
    """The pictures at a gap's two ends, as the shipped `fast` recovers them from the exposures on its two sides."""
    joined = _row(storage.load(FastNet, storage.shipped("fast"), sides["at"].device), sides).joined.clamp(0, 1)
    return torch.stack([joined[::2, -1], joined[1::2, 0]], 1)
