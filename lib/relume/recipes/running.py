"""What `relume train` does: from a network's name and a folder of data to a file of weights."""

from functools import partial
from pathlib import Path
from typing import Any

from accelerate import PartialState

from relume.recipes.catalogue import RECIPES
from relume.recipes.recipe import Recipe, fit
from relume.training import Sampler


def run(
    name: str, data: Path, out: Path, as_published: bool = False, threshold: float | None = None, **changes: Any
) -> Path:
    """Train one network on `data`, or resume it, and return the file of weights that it leaves in the folder `out`.

    `data` is a folder of pictures or a dataset from `relume simulate`. `changes` go into the plan.
    """
    name = "autoencoder-general" if name == "autoencoder" else name
    if name not in RECIPES:
        raise ValueError(f"unknown network {name!r}: choose from adapt, {', '.join(RECIPES)}")
    recipe, stored = RECIPES[name], sorted(data.glob("train/*/*.npz"))
    if threshold is not None and not recipe.takes_threshold:
        raise ValueError(f"{name} is not trained for one threshold")

    if as_published:
        if not recipe.published:
            raise ValueError(f"{name} has no published recipe")
        batch = changes.get("batch", recipe.plan.batch) * PartialState().num_processes
        recipe, name = recipe.published(recipe, len(stored), batch), f"{name}-paper"

    sample, about = _from_dataset(name, recipe, stored) if stored else _from_pictures(recipe, data)
    if threshold is not None:
        sample, about = partial(sample, threshold=threshold), f"{about} at a threshold of {threshold}"
    return fit(recipe, sample, f"{about} in {data.resolve().name}", out / f"{name}.safetensors", **changes)


def _from_dataset(name: str, recipe: Recipe, files: list[Path]) -> tuple[Sampler, str]:
    if not recipe.stored_example:
        raise ValueError(f"{name} learns from pictures, not from a simulated dataset")
    return partial(recipe.stored_example, files), f"{len(files)} samples"


def _from_pictures(recipe: Recipe, folder: Path) -> tuple[Sampler, str]:
    pictures, count = recipe.load(folder)
    return partial(recipe.example, pictures), f"{count} photos"
