"""The one training loop: seeded, budgeted, resumable, and on as many devices as `accelerate launch` gives it."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset
from tqdm.auto import tqdm

from relume.networks import checkpoints
from relume.networks.storage import Device, choose_device

Batch = dict[str, Tensor]
Sampler = Callable[..., dict[str, np.ndarray]]  # takes a random generator
Shared = Callable[[np.random.Generator], dict[str, Any]]
Adjust = Callable[[Any, float], None]  # takes the network, and the share of the budget that is spent
Loss = Callable[[nn.Module, Batch], Tensor]

_ROUND = 32  # batches that are reused together, so that no batch serves two steps running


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
    reuse: int = 1  # steps that each batch serves; a GPU can learn from examples faster than they are simulated
    device: Device = None  # by default a GPU if there is one; under `accelerate launch`, each process's own
    save_every: float = 60.0  # seconds between checkpoints, and between validation scores
    validation_examples: int = 32
    keep_best: bool = False  # end with the weights that had the best validation score, not the last ones

    def __post_init__(self) -> None:
        budgets = [budget for budget in (self.steps, self.minutes) if budget is not None]
        if not budgets or not all(0 < budget < np.inf for budget in budgets):
            raise ValueError("training needs a finite budget above zero: give steps or minutes")
        if self.precision not in ("no", "bf16"):
            raise ValueError(f"the precision must be no or bf16, not {self.precision!r}")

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
    *,
    validate: Callable[[nn.Module], float] | None = None,
    adjust: Adjust | None = None,
    identity: dict[str, Any] | None = None,
) -> list[float]:
    """Train `network` in place on examples drawn by `sample`, and return the loss at every step.

    `shared` draws further arguments of `sample` that all examples of a step have in common, such as their size.
    `validate` gives a PSNR, which is printed with each checkpoint. `adjust` may change the network before each step.

    The run carries on from `checkpoint` if that file exists, is `about` the same data, and has the same seed, batch and
    `identity`. Each example depends only on the seed and its place in the run, so under a step budget an interrupted
    run ends with the same weights as any other.

    >>> def sample(rng):
    ...     x = rng.standard_normal(1, np.float32)
    ...     return {"x": x, "y": 3 * x}
    >>> def loss(network, batch):
    ...     return (network(batch["x"]) - batch["y"]).square().mean()
    >>> network = nn.Linear(1, 1)
    >>> len(train(network, sample, loss, Plan(steps=300, rate=0.2))), round(network.weight.item())
    (300, 3)
    """
    accelerator = Accelerator(mixed_precision="no", device_placement=False)
    device = accelerator.device if accelerator.num_processes > 1 else choose_device(plan.device)
    run = _Run(network.to(device).train(), _optimisers(network, plan), about)
    run.identity = {"seed": plan.seed, "batch": plan.batch} | (identity or {})
    if checkpoint and (saved := checkpoints.read(checkpoint)):
        checkpoints.check_same_run(checkpoint, saved, about, run.identity)
        run.restore(saved)

    def record() -> None:
        if validate and accelerator.is_main_process:
            with torch.no_grad():
                run.note(float(validate(network)), plan.keep_best)
        if checkpoint:
            checkpoints.write(checkpoint, run.state())

    model, *steppers = accelerator.prepare(network, *run.optimisers)
    batches = _batches(_Examples(sample, shared, plan, accelerator.process_index), len(run.losses), device)
    started, saved_at = time.monotonic() - run.seconds, run.seconds
    done = plan.progress(len(run.losses), run.seconds)
    layout = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=1, initial=min(done, 1), bar_format=layout, disable=not accelerator.is_main_process) as bar:
        try:
            while done < 1:
                if adjust:
                    adjust(network, done)
                batch = next(batches)
                with torch.autocast(device.type, torch.bfloat16, enabled=plan.precision == "bf16"):
                    value = loss(model, batch).float()
                accelerator.backward(value)
                accelerator.clip_grad_norm_(network.parameters(), 1.0)
                # Every process must see the same clock, or one would leave while the others wait for it.
                report = torch.stack([value.detach(), value.new_tensor(time.monotonic() - started)])
                mean_loss, seconds = accelerator.reduce(report, "mean").tolist()
                if not np.isfinite(mean_loss):
                    raise FloatingPointError(f"the loss is {mean_loss} at step {len(run.losses)}: try a lower rate")

                with _uninterrupted():
                    _step(steppers, plan.rate * (1 if plan.plain_adam else _schedule(len(run.losses), done)))
                    run.losses.append(mean_loss)
                    run.seconds = seconds
                done = plan.progress(len(run.losses), seconds)
                bar.set_postfix(step=len(run.losses), loss=f"{np.mean(run.losses[-200:]):.4f}", refresh=False)
                bar.update(min(done, 1) - bar.n)
                if seconds - saved_at >= plan.save_every and done < 1:
                    record()
                    saved_at = seconds
        except KeyboardInterrupt, SystemExit:
            if checkpoint:
                checkpoints.write(checkpoint, run.state())
            raise
    if adjust:
        adjust(network, 1)
    record()
    if run.best:
        network.load_state_dict(run.best)
    network.eval()
    return run.losses


@dataclass
class _Run:
    """All that a checkpoint holds."""

    network: nn.Module
    optimisers: list[torch.optim.Optimizer]
    about: str
    identity: dict[str, Any] = field(default_factory=dict)
    losses: list[float] = field(default_factory=list)
    validation: list[tuple[int, float, float]] = field(default_factory=list)  # steps, the PSNR then, and seconds
    best: dict[str, Tensor] = field(default_factory=dict)
    seconds: float = 0

    def note(self, psnr: float, keep_best: bool) -> None:
        if keep_best and all(psnr > earlier[1] for earlier in self.validation):
            self.best = deepcopy(self.network.state_dict())
        self.validation.append((len(self.losses), psnr, self.seconds))
        tqdm.write(f"step {len(self.losses):,}: validation PSNR {psnr:.2f} dB")

    def state(self) -> checkpoints.Checkpoint:
        return vars(self) | {
            "network": self.network.state_dict(),
            "config": getattr(self.network, "config", {}),
            "optimisers": [each.state_dict() for each in self.optimisers],
            "losses": torch.tensor(self.losses),
        }

    def restore(self, saved: checkpoints.Checkpoint) -> None:
        self.network.load_state_dict(saved["network"])
        for optimiser, state in zip(self.optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        self.losses, self.validation, self.seconds = saved["losses"].tolist(), saved["validation"], saved["seconds"]
        self.best = saved["best"]


def _step(optimisers: list[torch.optim.Optimizer], rate: float) -> None:
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = rate
        optimiser.step()
        optimiser.zero_grad()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends, so that no checkpoint is saved half way through a step."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    handlers = {
        each: signal.signal(each, lambda number, _: held.append(number)) for each in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        for number in held:
            signal.raise_signal(number)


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
    process: int
    first_step: int = 0

    def __iter__(self) -> Iterator[dict[str, np.ndarray]]:
        worker = torch.utils.data.get_worker_info()
        for step in count(self.first_step + (worker.id if worker else 0), worker.num_workers if worker else 1):
            common = self.shared(np.random.default_rng([step, self.plan.seed, 0, 1])) if self.shared else {}
            for place in range(self.process * self.plan.batch, (self.process + 1) * self.plan.batch):
                yield self.sample(np.random.default_rng([self.plan.seed, step, place]), **common)


def _batches(examples: _Examples, first_step: int, device: torch.device) -> Iterator[Batch]:
    """The batch for each step from `first_step` on. Each round of batches is gone through `reuse` times."""
    plan = examples.plan
    length = _ROUND if plan.reuse > 1 else 1
    rounds, into_round = divmod(first_step, length * plan.reuse)
    ahead = 2 + length // plan.workers if plan.workers else None  # the next round is drawn while this one is used
    examples = replace(examples, first_step=rounds * length)
    # Forked workers share the photos, and need no sampler to be importable. Only Linux forks safely.
    context = "fork" if plan.workers and sys.platform == "linux" else None
    loader = iter(
        DataLoader(
            examples, plan.batch, num_workers=plan.workers, prefetch_factor=ahead, multiprocessing_context=context
        )
    )
    while True:
        fresh = [{name: part.to(device) for name, part in batch.items()} for batch in islice(loader, length)]
        yield from (fresh * plan.reuse)[into_round:]
        into_round = 0
