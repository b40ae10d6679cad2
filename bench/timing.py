"""The clock, and the peer of a job that has no other: the cost of its arithmetic."""

import time
from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

Row = tuple[str, float, str, float]  # a job and its seconds, then a peer and its seconds
Job = Callable[[], object]


def seconds(job: Job, repeats: int = 5) -> float:
    """The median, after one run that pays for setting up."""
    laps = []
    for _ in range(repeats + 1):
        started = time.perf_counter()
        job()
        laps.append(time.perf_counter() - started)
    return float(np.median(laps[1:]))


def arithmetic(job: Job) -> tuple[str, float]:
    """The time that a job's convolutions and products would take at the speed of one large convolution."""
    return "its arithmetic", _operations(job) / _operations_a_second()


def _operations(job: Job) -> int:
    with FlopCounterMode(display=False) as counter:
        job()
    return counter.get_total_flops()


@cache
def _operations_a_second() -> float:
    x, kernel = (
        torch.ones(n, 128, side, side).to(memory_format=torch.channels_last) for n, side in ((1, 128), (128, 3))
    )

    def job() -> None:
        torch.nn.functional.conv2d(x, kernel)

    return _operations(job) / seconds(job, 15)
