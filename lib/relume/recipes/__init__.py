"""How each shipped network is made. `relume train` and `make weights` run these."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from torch import nn

from relume import networks
from relume.events.esl import ESLNet
from relume.events.fast_net import FastNet
from relume.events.rcan import RCAN
from relume.events.sparse import Dictionary
from relume.gradient.autoencoder import Autoencoder
from relume.gradient.fast_net import GradientNet
from relume.gradient.floor import MeanPictures
from relume.gradient.priors import THRESHOLDS
from relume.recipes import fast_events as ours
from relume.recipes import folders, gradients
from relume.recipes import paper_events as paper
from relume.training import Loss, Plan, Sampler, Shared, train

PAPER_EPOCHS = 50


@dataclass(frozen=True)
class Recipe:
    """`example` takes what `load` found in a folder, and a random generator.

    A network starts from what fits of the weights of the first of its `parents` that there is: a name is a network in
    the run's own folder, and a path is a file anywhere.
    """

    build: Callable[[], nn.Module]
    example: Callable[..., dict[str, np.ndarray]]
    loss: Loss
    plan: Plan
    parents: tuple[str | Path, ...] = ()
    load: Callable[[Path], tuple[Any, int]] = folders.photos
    shared: Shared | None = None


def _esl(scale: int, steps: int, rate: float, *parents: str) -> Recipe:
    def build() -> ESLNet:
        return ESLNet(scale, width=32, atoms=32, phases=6, head=16).start_as_ista()

    plan = Plan(steps, rate=rate, weight_decay=0.01)
    return Recipe(build, partial(paper.esl_example, scale=scale), paper.esl_loss, plan, parents)


def _autoencoder(prior: str, steps: int, rate: float = 3e-4) -> Recipe:
    return Recipe(
        Autoencoder,
        partial(gradients.autoencoder_example, prior=prior, threshold=THRESHOLDS[prior]),
        gradients.autoencoder_loss,
        Plan(steps, batch=6, rate=rate, weight_decay=0.02),
        ("pretrained", networks.shipped(f"autoencoder-{prior}")),
        partial(folders.of_prior, prior=prior),
        partial(gradients.autoencoder_shape, prior=prior),
    )


RECIPES = {
    "fast": Recipe(FastNet, ours.example, ours.loss, Plan(72_000, rate=2e-3, weight_decay=0.02)),
    "between": Recipe(
        partial(FastNet, between=True),
        partial(ours.example, between=True),
        ours.loss,
        Plan(12_000, rate=2e-3, weight_decay=0.02),
        parents=("fast",),
    ),
    "esl-x1": _esl(1, 12_000, 4e-3),
    "esl-x4": _esl(4, 14_000, 3e-3, "esl-x1"),
    "ista": Recipe(Dictionary, paper.dictionary_example, paper.dictionary_loss, Plan(1200, rate=1e-2)),
    "rcan": Recipe(partial(RCAN, 2, 4, 32), paper.rcan_example, paper.rcan_loss, Plan(5000, weight_decay=0.01)),
    "gradient": Recipe(
        GradientNet,
        gradients.fast_example,
        gradients.fast_loss,
        Plan(32_000, batch=32, rate=2e-3, weight_decay=0.05),
        load=folders.of_every_prior,
        shared=gradients.fast_shape,
    ),
    "means": Recipe(
        MeanPictures,
        gradients.mean_example,
        gradients.mean_loss,
        Plan(400, batch=64, rate=0.01),
        load=folders.of_every_prior,
    ),
    "pretrained": Recipe(
        Autoencoder,
        gradients.pretraining_example,
        gradients.pretraining_loss,
        Plan(4200, batch=6, rate=1e-3, weight_decay=0.02),
        load=folders.of_every_prior,
        shared=partial(gradients.autoencoder_shape, prior="faces"),
    ),
    "autoencoder-general": _autoencoder("general", 900, 4e-4),
    "autoencoder-portraits": _autoencoder("portraits", 300, 7e-4),
    "autoencoder-faces": _autoencoder("faces", 1000),
    "autoencoder-bedrooms": _autoencoder("bedrooms", 300),
    "autoencoder-buildings": _autoencoder("buildings", 300),
}


def run(
    name: str, data: Path, out: Path, as_published: bool = False, threshold: float | None = None, **changes: Any
) -> Path:
    """Train one network on `data`, or resume it, and return the file of weights that it leaves in the folder `out`.

    `data` is a folder of pictures or, for eSL-Net, a dataset from `relume simulate`. `threshold` is an autoencoder's.
    `changes` go into the plan.
    """
    name = "autoencoder-general" if name == "autoencoder" else name
    if name not in RECIPES:
        raise ValueError(f"unknown network {name!r}: choose from adapt, {', '.join(RECIPES)}")
    recipe, stored, is_autoencoder = RECIPES[name], sorted(data.glob("train/*/*.npz")), name.startswith("autoencoder")
    if threshold is not None and not is_autoencoder:
        raise ValueError("only an autoencoder is trained for one threshold")
    if (stored or (as_published and not is_autoencoder)) and not (stored and name.startswith("esl")):
        raise ValueError(
            "--paper is for an autoencoder, or for esl-x1 or esl-x4 with a simulated dataset, which suits no other"
        )
    scale = 4 if name == "esl-x4" else 1
    if as_published:
        batch = changes.get("batch", Plan.batch) * PartialState().num_processes
        recipe = _published_autoencoder(recipe) if is_autoencoder else _published_esl(scale, len(stored), batch)
        name += "-paper"
    if stored:
        sample, about = partial(paper.stored_example, stored, scale=scale), f"{len(stored)} samples"
    else:
        pictures, count = recipe.load(data)
        sample, about = partial(recipe.example, pictures), f"{count} photos"
    if threshold is not None:
        sample, about = partial(sample, threshold=threshold), f"{about} at a threshold of {threshold}"
    return fit(recipe, sample, f"{about} in {data.resolve().name}", out / f"{name}.safetensors", **changes)


def fit(recipe: Recipe, sample: Sampler, about: str, weights: Path, **changes: Any) -> Path:
    """Follow a recipe into the file `weights`, with a checkpoint beside it. `about` names the data."""
    if "minutes" in changes:
        changes.setdefault("steps", None)
    plan, checkpoint = replace(recipe.plan, **changes), weights.with_suffix(".pt")
    if weights.exists() and not checkpoint.exists():
        raise FileExistsError(f"{weights} already exists, and its run cannot be resumed; choose another --out")
    torch.manual_seed(plan.seed)
    network = recipe.build()
    parents = (weights.with_stem(each) if isinstance(each, str) else each for each in recipe.parents)
    if parent := next(filter(Path.exists, parents), None):
        own, inherited = network.state_dict(), networks.load(type(network), parent, "cpu").state_dict()
        fitting = {key: value for key, value in inherited.items() if key in own and own[key].shape == value.shape}
        network.load_state_dict(fitting, strict=False)
    train(network, sample, recipe.loss, plan, checkpoint, about, recipe.shared)
    if PartialState().is_main_process:
        networks.store(network, weights)
    return weights


def _published_esl(scale: int, samples: int, batch: int) -> Recipe:
    """The paper's size, loss and epochs. It names no optimiser, batch or patch size, so those are ours."""
    recipe = _esl(scale, max(PAPER_EPOCHS * samples // batch, 1), 1e-3)
    return replace(recipe, build=lambda: ESLNet(scale).start_as_ista())


def _published_autoencoder(recipe: Recipe) -> Recipe:
    """The paper's Adam at 0.00001, from scratch. It names no batch or length of training, so those are ours."""
    return replace(recipe, plan=Plan(200_000, batch=32, rate=1e-5, plain_adam=True), parents=())
