"""What it takes to make a network, and following that into a file of weights."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from torch import nn

from relume.networks import storage
from relume.recipes import folders
from relume.training import Loss, Plan, Sampler, Shared, read_checkpoint, train

Example = Callable[..., dict[str, np.ndarray]]  # takes the data, and a random generator

# Version 1 of a run's checkpoint does not hold its network's size. These are the sizes, by the run's name, where they
# are not the class's own defaults.
_REDUCED_ESL = {"width": 32, "atoms": 32, "phases": 6, "head": 16}
_VERSION_1_SIZES: dict[str, dict[str, Any]] = {
    "between": {"between": True},
    "esl-x1": _REDUCED_ESL,
    "esl-x4": _REDUCED_ESL | {"scale": 4},
    "esl-x4-paper": {"scale": 4},
    "rcan": {"groups": 2, "blocks": 4, "width": 32},
}


@dataclass(frozen=True)
class Recipe:
    """`example` takes what `load` found in a folder.

    A network starts from what fits of the weights of the first of its `parents` that there is: a name is a network in
    the run's own folder, and a path is a file anywhere. The last three fields say what else the recipe accepts.
    """

    build: Callable[[], nn.Module]
    example: Example
    loss: Loss
    plan: Plan
    parents: tuple[str | Path, ...] = ()
    load: Callable[[Path], tuple[Any, int]] = folders.photos
    shared: Shared | None = None
    stored_example: Example | None = None  # from the files of a simulated dataset
    takes_threshold: bool = False  # as an argument of `example`
    # Its paper's own recipe, from this one, the count of stored samples, and the examples in a step.
    published: Callable[["Recipe", int, int], "Recipe"] | None = None


def fit(recipe: Recipe, sample: Sampler, about: str, weights: Path, **changes: Any) -> Path:
    """Follow a recipe into the file `weights`, with a checkpoint beside it. `about` names the data."""
    if "minutes" in changes:
        changes.setdefault("steps", None)
    plan, checkpoint = replace(recipe.plan, **changes), weights.with_suffix(".pt")
    if weights.exists() and not checkpoint.exists():
        raise FileExistsError(f"{weights} already exists, and its run cannot be resumed; choose another folder")
    torch.manual_seed(plan.seed)
    network = recipe.build()
    if checkpoint.exists():
        # A run keeps the size that it began with, whatever the recipe's is now.
        size = read_checkpoint(checkpoint).get("config", _VERSION_1_SIZES.get(checkpoint.stem, {}))
        network = type(network)(**size)
    else:
        _inherit(network, [weights.with_stem(each) if isinstance(each, str) else each for each in recipe.parents])
    train(network, sample, recipe.loss, plan, checkpoint, about, recipe.shared)
    if PartialState().is_main_process:
        storage.store(network, weights)
    return weights


def _inherit(network: nn.Module, parents: list[Path]) -> None:
    if parent := next(filter(Path.exists, parents), None):
        own, inherited = network.state_dict(), storage.load(type(network), parent, "cpu").state_dict()
        fitting = {key: value for key, value in inherited.items() if key in own and own[key].shape == value.shape}
        network.load_state_dict(fitting, strict=False)
