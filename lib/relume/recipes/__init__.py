"""How each shipped network is made. `relume train` and `make weights` run these."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from PIL import Image
from torch import nn

from relume import networks
from relume.events.esl import ESLNet
from relume.events.fast_net import FastNet
from relume.events.rcan import RCAN
from relume.events.scenes import Photo
from relume.events.sparse import Dictionary
from relume.recipes import fast_events as ours
from relume.recipes import paper_events as paper
from relume.training import Loss, Plan, Sampler, train

PAPER_EPOCHS = 50
_LARGEST_PHOTO = 1024, 1024


@dataclass(frozen=True)
class Recipe:
    """`example` takes photos and a random generator. A network starts from what fits of its `parent`'s weights."""

    build: Callable[[], nn.Module]
    example: Callable[..., dict[str, np.ndarray]]
    loss: Loss
    plan: Plan
    parent: str | None = None


def _esl(scale: int, steps: int, rate: float, parent: str | None = None) -> Recipe:
    def build() -> ESLNet:
        return ESLNet(scale, width=32, atoms=32, phases=6, head=16).start_as_ista()

    plan = Plan(steps, rate=rate, weight_decay=0.01)
    return Recipe(build, partial(paper.esl_example, scale=scale), paper.esl_loss, plan, parent)


RECIPES = {
    "fast": Recipe(FastNet, ours.example, ours.loss, Plan(38_000, rate=2e-3, weight_decay=0.02)),
    "between": Recipe(
        partial(FastNet, between=True),
        partial(ours.example, between=True),
        ours.loss,
        Plan(12_000, rate=2e-3, weight_decay=0.02),
        parent="fast",
    ),
    "esl-x1": _esl(1, 12_000, 4e-3),
    "esl-x4": _esl(4, 14_000, 3e-3, parent="esl-x1"),
    "ista": Recipe(Dictionary, paper.dictionary_example, paper.dictionary_loss, Plan(1200, rate=1e-2)),
    "rcan": Recipe(partial(RCAN, 2, 4, 32), paper.rcan_example, paper.rcan_loss, Plan(5000, weight_decay=0.01)),
}


def run(name: str, data: Path, out: Path, as_published: bool = False, **changes: Any) -> Path:
    """Train one network on `data`, or resume it, and return the file of weights that it leaves in the folder `out`.

    `data` is a folder of photos or, for eSL-Net, a dataset from `relume simulate`. `changes` go into the plan.
    """
    if name not in RECIPES:
        raise ValueError(f"unknown network {name!r}: choose from adapt, {', '.join(RECIPES)}")
    recipe, stored = RECIPES[name], sorted(data.glob("train/*/*.npz"))
    if (stored or as_published) and not (stored and name.startswith("esl")):
        raise ValueError(
            "the paper's recipe, and datasets from `relume simulate`, go only together with esl-x1 or esl-x4"
        )
    scale = 4 if name == "esl-x4" else 1
    if as_published:
        recipe = _published(scale, len(stored), changes.get("batch", Plan.batch) * PartialState().num_processes)
        name += "-paper"
    if stored:
        sample, about = partial(paper.stored_example, stored, scale=scale), f"{len(stored)} samples"
    else:
        photos = load_photos(data)
        sample, about = partial(recipe.example, photos), f"{len(photos)} photos"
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
    if recipe.parent and (parent := weights.with_stem(recipe.parent)).exists():
        own, inherited = network.state_dict(), networks.load(type(network), parent, "cpu").state_dict()
        fitting = {key: value for key, value in inherited.items() if key in own and own[key].shape == value.shape}
        network.load_state_dict(fitting, strict=False)
    train(network, sample, recipe.loss, plan, checkpoint, about)
    if PartialState().is_main_process:
        networks.store(network, weights)
    return weights


def load_photos(folder: Path) -> list[Photo]:
    """The pictures in `folder`, or in its `photos/` if it has one."""
    folder = folder / "photos" if (folder / "photos").is_dir() else folder
    if not folder.is_dir():
        raise NotADirectoryError(f"there is no folder at {folder}")
    photos = []
    for path in sorted(folder.rglob("[!.]*")):
        if path.suffix.lower() in {".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff"}:
            with Image.open(path) as image:
                white, picture = 65535 if image.mode.startswith("I") else 255, image.convert("F")
            picture.thumbnail(_LARGEST_PHOTO)
            photos.append(Photo.of(np.asarray(picture) / white))
    if not photos:
        raise ValueError(f"{folder} holds no photos")
    return photos


def _published(scale: int, samples: int, batch: int) -> Recipe:
    """The paper's size, loss and epochs. It names no optimiser, batch or patch size, so those are ours."""
    recipe = _esl(scale, max(PAPER_EPOCHS * samples // batch, 1), 1e-3)
    return replace(recipe, build=lambda: ESLNet(scale).start_as_ista())
