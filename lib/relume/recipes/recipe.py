"""What it takes to make a network, and following that into a file of weights."""

from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from torch import Tensor, nn
from torch.utils.data import default_collate

from relume.networks import checkpoints, storage
from relume.recipes import folders
from relume.recipes.folders import Split
from relume.training import Adjust, Batch, Loss, Plan, Sampler, Shared, train

Example = Callable[..., dict[str, np.ndarray]]  # takes the data, and a random generator


@dataclass(frozen=True)
class Recipe:
    """`example` takes what `load` found in a folder, and `draw` gives the pictures that a batch's `truth` is for.

    A network starts from what fits of the weights of the first of its `parents` that there is: a name is a network in
    the run's own folder, and a path is a file anywhere. The last three fields say what else the recipe accepts.
    """

    build: Callable[[], nn.Module]
    example: Example
    draw: Callable[[nn.Module, Batch], Tensor] | None
    loss: Loss
    plan: Plan
    parents: tuple[str | Path, ...] = ()
    load: Callable[[Path], Split] = folders.photos
    shared: Shared | None = None
    adjust: Adjust | None = None  # only for a network that starts afresh
    case_example: Example | None = None  # from a list of functions that each load a case of a test set
    takes_threshold: bool = False  # as an argument of `example`
    # Its paper's own recipe, from this one, the count of cases, and the examples in a step.
    published: Callable[[Recipe, int, int], Recipe] | None = None


@dataclass(frozen=True)
class Data:
    """What a run learns from and is validated on. A run resumes only with the same `about` and `fingerprint`."""

    training: Sampler
    validation: Sampler | None
    about: str
    fingerprint: int


def fit(recipe: Recipe, data: Data, weights: Path, start: Path | None = None, **changes: Any) -> Path:
    """Follow a recipe into the file `weights`, with a checkpoint beside it. `start` holds the weights to begin with."""
    if changes.keys() & {"steps", "minutes"}:
        changes = {"steps": None, "minutes": None} | changes
    plan, checkpoint = replace(recipe.plan, **changes), weights.with_suffix(".pt")
    saved = checkpoints.read(checkpoint)
    if weights.exists() and not saved:
        raise FileExistsError(f"{weights} already exists, and its run cannot be resumed; choose another folder")
    torch.manual_seed(plan.seed)
    network = recipe.build()
    if saved:
        network = type(network)(**saved["config"])  # a run keeps the size that it began with
    elif start:
        network = _started(network, start)
    else:
        _inherit(network, [weights.with_stem(each) if isinstance(each, str) else each for each in recipe.parents])

    identity = {"data": data.fingerprint, "starting weights": folders.fingerprint([start] if start else [])}
    validate, adjust = _validator(recipe, data.validation), None if start else recipe.adjust
    arguments = data.training, recipe.loss, plan, checkpoint, data.about, recipe.shared
    train(network, *arguments, validate=validate, adjust=adjust, identity=identity)
    if PartialState().is_main_process:
        storage.store(network, weights)
        if validate:
            checkpoints.write_curve(checkpoint)
    return weights


def _started(fresh: nn.Module, start: Path) -> nn.Module:
    """A network of the size that `start` has, if that does the same job as the `fresh` one."""
    network = deepcopy(storage.load(type(fresh), start, "cpu")).requires_grad_()
    for job in ("scale", "between"):
        if getattr(network, job, None) != getattr(fresh, job, None):
            raise ValueError(f"the weights in {start} are for a network with {job} {getattr(network, job)}")
    return network


def _validator(recipe: Recipe, sample: Sampler | None) -> Callable[[nn.Module], float] | None:
    draw = recipe.draw
    if not sample or not draw:
        return None

    @cache
    def batches(device: torch.device) -> list[Batch]:
        by_shape = defaultdict(list)
        for seed in range(recipe.plan.validation_examples):
            rng = np.random.default_rng([seed, 0, 0, 2])
            example = sample(rng, **(recipe.shared(rng) if recipe.shared else {}))
            by_shape[tuple(np.shape(part) for part in example.values())].append(example)
        size = recipe.plan.batch
        groups = [alike[first : first + size] for alike in by_shape.values() for first in range(0, len(alike), size)]
        return [{name: part.to(device) for name, part in default_collate(group).items()} for group in groups]

    def validate(network: nn.Module) -> float:
        device = next(network.parameters()).device
        errors = [(draw(network, batch).clamp(0, 1) - batch["truth"]).square() for batch in batches(device)]
        each = torch.cat([error.flatten(1).mean(1) for error in errors])
        return -10 * each.clamp(min=1e-6).log10().mean().item()

    return validate


def _inherit(network: nn.Module, parents: list[Path]) -> None:
    if parent := next(filter(Path.exists, parents), None):
        own, inherited = network.state_dict(), storage.load(type(network), parent, "cpu").state_dict()
        fitting = {key: value for key, value in inherited.items() if key in own and own[key].shape == value.shape}
        network.load_state_dict(fitting, strict=False)
