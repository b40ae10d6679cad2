"""How each shipped network is made. `relume train` and `make weights` run these."""

from dataclasses import replace
from functools import partial
from typing import Any

from relume.events.alone_net import AloneNet
from relume.events.esl import ESLNet
from relume.events.fast_net import FastNet
from relume.events.rcan import RCAN
from relume.events.sparse import Dictionary
from relume.gradient.autoencoder import Autoencoder
from relume.gradient.fast_net import GradientNet
from relume.gradient.floor import MeanPictures
from relume.gradient.priors import THRESHOLDS
from relume.networks import storage
from relume.recipes import event_trials, events_alone, fast_gradients, folders, gradient_trials, gradients
from relume.recipes import fast_events as ours
from relume.recipes import paper_events as paper
from relume.recipes.recipe import Recipe
from relume.training import Plan

PAPER_EPOCHS = 50


def _esl(scale: int, plan: Plan, **more: Any) -> Recipe:
    return Recipe(
        lambda: ESLNet(scale).start_as_ista(),
        partial(paper.esl_example, scale=scale),
        paper.esl_draw,
        paper.esl_psnr_loss,
        plan,
        case_example=partial(paper.case_example, scale=scale),
        published=_published_esl,
        **more,
    )


def _published_esl(recipe: Recipe, cases: int, batch: int) -> Recipe:
    """The paper's loss and epochs, at full depth from the start. It names no optimiser, batch or patch size."""
    if not cases:
        raise ValueError("the paper's recipe for eSL-Net needs a simulated dataset")
    plan = replace(recipe.plan, steps=max(PAPER_EPOCHS * cases // batch, 1), minutes=None, rate=1e-3)
    return replace(recipe, loss=paper.esl_loss, plan=plan, parents=(), adjust=None)


def _published_autoencoder(recipe: Recipe, cases: int, batch: int) -> Recipe:
    """The paper's Adam at 0.00001, from scratch. It names no batch or length of training, so those are ours."""
    return replace(recipe, plan=Plan(200_000, batch=32, rate=1e-5, plain_adam=True, **gradients.WATCHED), parents=())


def _autoencoder(prior: str, steps: int, rate: float = 3e-4) -> Recipe:
    return Recipe(
        Autoencoder,
        partial(gradients.autoencoder_example, prior=prior, threshold=THRESHOLDS[prior]),
        gradients.autoencoder_draw,
        gradients.autoencoder_loss,
        Plan(steps, batch=6, rate=rate, weight_decay=0.02, keep_best=True, **gradients.WATCHED),
        ("pretrained", storage.shipped(f"autoencoder-{prior}")),
        partial(folders.of_kinds, prior=prior),
        partial(gradients.autoencoder_shape, prior=prior),
        takes_threshold=True,
        published=_published_autoencoder,
    )


RECIPES = {
    "fast": Recipe(
        partial(FastNet, neighbours=True, tweens=True),
        ours.example,
        ours.draw,
        ours.loss,
        Plan(24_000, rate=2e-3, weight_decay=0.02),
        shared=ours.kind_of_step,
        case_example=ours.case_example,
    ),
    "alone": Recipe(
        AloneNet,
        events_alone.example,
        None,
        events_alone.loss,
        Plan(18_000, batch=4, rate=2e-3, weight_decay=0.02),
        adjust=events_alone.widen,
    ),
    "between": Recipe(
        partial(FastNet, between=True),
        ours.gap_example,
        ours.draw,
        ours.loss,
        Plan(12_000, rate=2e-3, weight_decay=0.02),
        parents=("fast",),
    ),
    # Its steps grow dearer as it deepens, so its budget is a time.
    "esl-x1": _esl(1, Plan(minutes=120, batch=4, rate=2.5e-3, weight_decay=0.01), adjust=paper.deepen),
    "esl-x4": _esl(4, Plan(minutes=120, batch=4, rate=1.2e-3, weight_decay=0.01), parents=("esl-x1",)),
    "esl-small": Recipe(
        lambda: ESLNet(width=32, atoms=32, phases=6, head=16).start_as_ista(),
        paper.small_esl_example,
        paper.esl_draw,
        paper.esl_loss,
        Plan(12_000, rate=4e-3, weight_decay=0.01),
        case_example=paper.case_example,
    ),
    "ista": Recipe(
        Dictionary, paper.dictionary_example, paper.dictionary_draw, paper.dictionary_loss, Plan(1200, rate=1e-2)
    ),
    "rcan": Recipe(
        partial(RCAN, 2, 4, 32), paper.rcan_example, paper.rcan_draw, paper.rcan_loss, Plan(11_000, weight_decay=0.01)
    ),
    "gradient": Recipe(
        partial(GradientNet, depth=1),
        fast_gradients.example,
        fast_gradients.draw,
        fast_gradients.loss,
        Plan(60_000, batch=12, rate=1.5e-3, weight_decay=0.05),
        load=folders.of_every_kind,
        shared=fast_gradients.shape,
    ),
    "means": Recipe(
        MeanPictures,
        gradients.mean_example,
        gradients.mean_draw,
        gradients.mean_loss,
        Plan(400, batch=64, rate=0.01),
        load=folders.of_every_prior,
    ),
    "pretrained": Recipe(
        Autoencoder,
        gradients.pretraining_example,
        gradients.autoencoder_draw,
        gradients.pretraining_loss,
        Plan(24_000, batch=6, rate=1e-3, weight_decay=0.02, **gradients.WATCHED),
        load=folders.of_every_kind,
        shared=gradients.pretraining_shape,
    ),
    "autoencoder-general": _autoencoder("general", 500, 4e-4),
    "autoencoder-portraits": _autoencoder("portraits", 400, 7e-4),
    "autoencoder-faces": _autoencoder("faces", 900),
    "autoencoder-bedrooms": _autoencoder("bedrooms", 400),
    "autoencoder-buildings": _autoencoder("buildings", 500),
    **event_trials.RECIPES,
    **gradient_trials.RECIPES,
}
