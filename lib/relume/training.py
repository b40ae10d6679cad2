"""The one training loop: seeded, budgeted, resumable, and on as many devices as `accelerate launch` gives it."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset
from tqdm.auto import tqdm

from relume.media.files import replacing

Batch = dict[str, Tensor]
Sampler = Callable[..., dict[str, np.ndarray]]  # takes a random generator
Shared = Callable[[np.random.Generator], dict[str, Any]]
Loss = Callable[[nn.Module, Batch], Tensor]


@dataclass(frozen=True)
class Plan:
    """How to train. A run ends after `steps` or `minutes`, whichever comes first, counting its resumed parts."""

    steps: int | None = None
    minutes: float | None = None
    batch: int = 8  # on each device
    rate: float = 2e-3  # the peak learning rate
    weight_decay: float = 0.0
    plain_adam: bool = False  # Adam at a constant rate, as in the gradient paper, in place of Muon and a schedule
    seed: int = 0
    precision: str = "no"  # "bf16" is quicker on recent GPUs and CPUs, and far slower on old ones
    workers: int = 0  # processes that draw samples
    save_every: float = 60.0  # seconds

    def __post_init__(self) -> None:
        budgets = [budget for budget in (self.steps, self.minutes) if budget is not None]
        if not budgets or min(budgets) <= 0:
            raise ValueError("training needs a budget above zero: give steps or minutes")

    def progress(self, step: int, seconds: float) -> float:
        """The share of the budget that is spent."""
        return max(step / (self.steps or np.inf), seconds / 60 / (self.minutes or np.inf))


def train(
    network: nn.Module,
    sample: Sampler,
    loss: Loss,
    plan: Plan,
    checkpoint: Path | None = None,
    about: str = "",
    shared: Shared | None = None,
) -> list[float]:
    """Train `network` in place on examples drawn by `sample`, and return the loss at every step.

    `shared` draws further arguments of `sample` that all examples of a step have in common, such as their size.

    The run carries on from `checkpoint` if that file exists and is `about` the same data. Each example depends only on
    the seed and its place in the run, so under a step budget a killed run ends with the same weights as any other.

    >>> def sample(rng):
    ...     x = rng.standard_normal(1, np.float32)
    ...     return {"x": x, "y": 3 * x}
    >>> def loss(network, batch):
    ...     return (network(batch["x"]) - batch["y"]).square().mean()
    >>> network = nn.Linear(1, 1)
    >>> len(train(network, sample, loss, Plan(steps=300, rate=0.2))), round(network.weight.item())
    (300, 3)
    """
    accelerator = Accelerator(mixed_precision=plan.precision)
    network.to(accelerator.device).train()
    optimisers = _optimisers(network, plan)
    losses: list[float] = []
    seconds = 0.0
    if checkpoint and checkpoint.exists():
        state = read_checkpoint(checkpoint)
        if state.get("about", about) != about:
            raise FileExistsError(f"{checkpoint} is from a run on {state['about']}; choose another folder")
        network.load_state_dict(state["network"])
        for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        losses, seconds = state["losses"].tolist(), state["seconds"]

    def save() -> None:
        if checkpoint and accelerator.is_main_process:
            states: dict[str, Any] = {
                "network": network.state_dict(),
                "optimisers": [each.state_dict() for each in optimisers],
            }
            states["config"] = getattr(network, "config", {})
            with replacing(checkpoint) as partial:
                torch.save({**states, "losses": torch.tensor(losses), "seconds": seconds, "about": about}, partial)

    model, *steppers = accelerator.prepare(network, *optimisers)
    examples = _Examples(sample, shared, plan, len(losses), accelerator.process_index)
    batches = iter(DataLoader(examples, plan.batch, num_workers=plan.workers))
    started, saved_at = time.monotonic() - seconds, seconds
    done = plan.progress(len(losses), seconds)
    layout = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=1, initial=min(done, 1), bar_format=layout, disable=not accelerator.is_main_process) as bar:
        while done < 1:
            value = loss(model, {name: part.to(accelerator.device) for name, part in next(batches).items()})
            accelerator.backward(value)
            accelerator.clip_grad_norm_(network.parameters(), 1.0)
            for stepper in steppers:
                for group in stepper.param_groups:
                    group["lr"] = plan.rate * (1 if plan.plain_adam else _schedule(len(losses), done))
                stepper.step()
                stepper.zero_grad()

            # Every process must see the same clock, or one would leave while the others wait for it.
            report = torch.stack([value.detach(), value.new_tensor(time.monotonic() - started)])
            mean_loss, seconds = accelerator.reduce(report, "mean").tolist()
            if not np.isfinite(mean_loss):
                raise FloatingPointError(f"the loss is {mean_loss} at step {len(losses)}: try a lower rate")
            losses.append(mean_loss)
            done = plan.progress(len(losses), seconds)
            bar.set_postfix(step=len(losses), loss=f"{np.mean(losses[-200:]):.4f}", refresh=False)
            bar.update(min(done, 1) - bar.n)
            if seconds - saved_at >= plan.save_every:
                save()
                saved_at = seconds
    save()
    accelerator.unwrap_model(model, keep_fp32_wrapper=False).eval()
    return losses


def read_checkpoint(path: Path) -> dict[str, Any]:
    return torch.load(path, map_location="cpu", weights_only=True)


def _schedule(step: int, done: float) -> float:
    """A short warm-up, then a straight line down to zero."""
    return min(max((step + 1) / 100, done / 0.05), 1) * (1 - done)


def _optimisers(network: nn.Module, plan: Plan) -> list[torch.optim.Optimizer]:
    """Muon for weights that a network stores as matrices, and AdamW for the rest."""
    if plan.plain_adam:
        return [torch.optim.Adam(network.parameters(), fused=True)]
    matrices = [weight for weight in network.parameters() if weight.ndim == 2]
    others = [weight for weight in network.parameters() if weight.ndim != 2]
    optimisers: list[torch.optim.Optimizer] = []
    if matrices:
        optimisers.append(torch.optim.Muon(matrices, weight_decay=plan.weight_decay, adjust_lr_fn="match_rms_adamw"))
    if others:
        optimisers.append(torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0, fused=True))
    return optimisers


@dataclass
class _Examples(IterableDataset):
    sample: Sampler
    shared: Shared | None
    plan: Plan
    first_step: int
    process: int

    def __iter__(self) -> Iterator[dict[str, np.ndarray]]:
        worker = torch.utils.data.get_worker_info()
        for step in count(self.first_step + (worker.id if worker else 0), worker.num_workers if worker else 1):
            common = self.shared(np.random.default_rng([step, self.plan.seed, 0, 1])) if self.shared else {}
            for place in range(self.process * self.plan.batch, (self.process + 1) * self.plan.batch):
                yield self.sample(np.random.default_rng([self.plan.seed, step, place]), **common)
