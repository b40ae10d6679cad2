"""How each shipped network is made. `relume train` and `make weights` run these."""

from dataclasses import replace
from functools import partial

from relume.events.esl import ESLNet
from relume.events.fast_net import FastNet
from relume.events.rcan import RCAN
from relume.events.sparse import Dictionary
from relume.gradient.autoencoder import Autoencoder
from relume.gradient.fast_net import GradientNet
from relume.gradient.floor import MeanPictures
from relume.gradient.priors import THRESHOLDS
from relume.networks import storage
from relume.recipes import fast_events as ours
from relume.recipes import folders, gradients
from relume.recipes import paper_events as paper
from relume.recipes.recipe import Recipe
from relume.training import Plan

PAPER_EPOCHS = 50


def _esl(scale: int, steps: int, rate: float, *parents: str) -> Recipe:
    def published(recipe: Recipe, samples: int, batch: int) -> Recipe:
        """The paper's size, loss and epochs. It names no optimiser, batch or patch size, so those are ours."""
        if not samples:
            raise ValueError("the paper's recipe for eSL-Net needs a simulated dataset")
        plan = replace(recipe.plan, steps=max(PAPER_EPOCHS * samples // batch, 1), rate=1e-3)
        return replace(recipe, build=lambda: ESLNet(scale).start_as_ista(), plan=plan, parents=())

    return Recipe(
        lambda: ESLNet(scale, width=32, atoms=32, phases=6, head=16).start_as_ista(),
        partial(paper.esl_example, scale=scale),
        paper.esl_loss,
        Plan(steps, rate=rate, weight_decay=0.01),
        parents,
        stored_example=partial(paper.stored_example, scale=scale),
        published=published,
    )


def _published_autoencoder(recipe: Recipe, samples: int, batch: int) -> Recipe:
    """The paper's Adam at 0.00001, from scratch. It names no batch or length of training, so those are ours."""
    return replace(recipe, plan=Plan(200_000, batch=32, rate=1e-5, plain_adam=True), parents=())


def _autoencoder(prior: str, steps: int, rate: float = 3e-4) -> Recipe:
    return Recipe(
        Autoencoder,
        partial(gradients.autoencoder_example, prior=prior, threshold=THRESHOLDS[prior]),
        gradients.autoencoder_loss,
        Plan(steps, batch=6, rate=rate, weight_decay=0.02),
        ("pretrained", storage.shipped(f"autoencoder-{prior}")),
        partial(folders.of_prior, prior=prior),
        partial(gradients.autoencoder_shape, prior=prior),
        takes_threshold=True,
        published=_published_autoencoder,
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
