"""The examples and losses that train eSL-Net, the ISTA dictionary and RCAN."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import l1_loss, mse_loss

from relume.evaluation.cases import Case
from relume.events import edi
from relume.events.counts import folded_counts
from relume.events.esl import ESLNet
from relume.events.physics import double_integral
from relume.events.simulation.scenes import ZOOM, Photo
from relume.media.pictures import grey
from relume.recipes.shots import paper_shot, random_shot
from relume.training import Batch

SIZE = 48
_PLAIN = 0.026  # between neighbouring pixels; the noise alone gives 0.018
_ESL_SIZE = 64  # in a smaller patch every pixel is near a border, but a step costs less


def esl_example(photos: Sequence[Photo], rng: np.random.Generator, scale: int = 1) -> dict[str, np.ndarray]:
    """As in the paper, the truth is the picture at the exposure's start."""
    if scale == 1:
        scene, exposure = paper_shot(photos, rng, _ESL_SIZE, rng.uniform(3, 4.3), slowest=0.25, others=0.08)
        if np.abs(np.diff(exposure.frame)).mean() < _PLAIN and rng.random() < 0.7:  # little to learn
            return esl_example(photos, rng)
    else:  # much of a real video stands still, and there the frame alone must give the detail
        scene, exposure = paper_shot(photos, rng, _ESL_SIZE, ZOOM, slowest=0.1)
    counts = folded_counts(exposure, 0).astype(np.uint8)  # a quarter as much to hand from process to process
    return {"frame": exposure.frame[None], "counts": counts, "truth": scene.render(0, scale).clip(0, 1)}


def small_esl_example(photos: Sequence[Photo], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """From a wide range of cameras, since the lessons change theirs."""
    scene, _, exposure = random_shot(photos, rng, SIZE, faulty=rng.random() < 0.25)
    return {"frame": exposure.frame[None], "counts": folded_counts(exposure, 0), "truth": scene.render(0).clip(0, 1)}


def case_example(
    cases: Sequence[Callable[[], Case]], rng: np.random.Generator, scale: int = 1
) -> dict[str, np.ndarray]:
    """A patch of one case of a test set, at the first instant that it has a truth for."""
    case = cases[int(rng.integers(len(cases)))]().patch(SIZE, rng)
    truth = case.truth if scale == 1 else case.large
    if truth is None:
        raise ValueError("this data has no truth at four times the size")
    exposure = case.exposure
    return {"frame": exposure.frame[None], "counts": folded_counts(exposure, case.at[0]), "truth": grey(truth[0])[None]}


def deepen(network: ESLNet, done: float) -> None:
    """The phases share their weights, so most of the training can run on a few of them, at a fraction of the cost."""
    phases = network.config["phases"]
    network.phases = min(round(np.interp(done, [0, 0.35, 0.75], [3, 4, phases])), phases)


def esl_draw(network: nn.Module, batch: Batch) -> Tensor:
    return network(batch["frame"], batch["counts"].float())


def esl_loss(network: nn.Module, batch: Batch) -> Tensor:
    return l1_loss(esl_draw(network, batch), batch["truth"])


def esl_psnr_loss(network: nn.Module, batch: Batch) -> Tensor:
    """The PSNR, negated. The floor keeps easy patches from counting for more than they do in a whole picture."""
    errors = (esl_draw(network, batch).float() - batch["truth"]).square().mean((1, 2, 3))
    return torch.log(errors + 3e-4).mean() / 2


def dictionary_example(photos: Sequence[Photo], rng: np.random.Generator) -> dict[str, np.ndarray]:
    scene, sensor, exposure = random_shot(photos, rng, SIZE, faulty=False)
    at = float(rng.choice([0, rng.random()]))
    e = double_integral(exposure, sensor.threshold, at).clip(1e-3, 1e3).astype(np.float32)
    return {"frame": exposure.frame[None], "e": e[None], "truth": scene.render(at), "large": scene.render(at, 4)}


def dictionary_draw(dictionary: nn.Module, batch: Batch) -> Tensor:
    return dictionary(batch["frame"], batch["e"])[0]


def dictionary_loss(dictionary: nn.Module, batch: Batch) -> Tensor:
    """The atoms are learned for the task: through the solver's steps, towards the sharp picture at both sizes."""
    small, large = dictionary(batch["frame"], batch["e"], (1, 4))
    return mse_loss(small, batch["truth"]).log() + mse_loss(large, batch["large"]).log()


def rcan_example(photos: Sequence[Photo], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Mostly a baseline's noisy picture, as in use. Trained on clean ones alone, it sharpens the noise."""
    scene, exposure = paper_shot(photos, rng, SIZE // 2, ZOOM)
    small = scene.render(0)[0] if rng.random() < 0.25 else edi.deblur(exposure, rng.uniform(0.2, 0.45), 0)
    return {"small": small.clip(0, 1)[None], "truth": scene.render(0, 4).clip(0, 1)}


def rcan_draw(network: nn.Module, batch: Batch) -> Tensor:
    return network(batch["small"])


def rcan_loss(network: nn.Module, batch: Batch) -> Tensor:
    return l1_loss(rcan_draw(network, batch), batch["truth"])
