"""Checking a student's answer to an exercise, in words and without a traceback."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np


class Trial(NamedTuple):
    arguments: tuple[Any, ...]
    expected: Any
    tolerance: float = 1e-6


class Verdict(NamedTuple):
    correct: bool
    message: str

    def __bool__(self) -> bool:
        return self.correct

    def __repr__(self) -> str:
        return self.message


def check(answer: Callable[..., Any], trials: Mapping[str, Trial]) -> Verdict:
    """Try `answer` on each of `trials`, whose names describe their inputs, and report the first that goes wrong.

    >>> trials = {"a rising pair": Trial(([1, 2],), 3)}
    >>> check(sum, trials), check(max, trials)
    (Correct., Not yet. For a rising pair, the answer is 3, but yours is 2.)
    """
    for name, (arguments, expected, tolerance) in trials.items():
        try:
            found = answer(*deepcopy(arguments))
        except NotImplementedError:
            return Verdict(False, "Write your answer in the cell above, run it, and then run this cell again.")
        except Exception as error:
            return Verdict(False, f"Not yet. For {name}, your function raised {type(error).__name__}: {error}")
        if fault := _fault(found, np.asarray(expected, float), tolerance):
            return Verdict(False, f"Not yet. For {name}, {fault}.")
    return Verdict(True, "Correct.")


def _fault(result: Any, expected: np.ndarray, tolerance: float) -> str | None:
    if result is None:
        return "your function returned nothing"
    try:
        found = np.asarray(result, float)
    except TypeError, ValueError, RuntimeError:
        return f"the answer is a number or an array of them, but yours is a {type(result).__name__}"
    if found.shape != expected.shape:
        return f"the answer has the shape {expected.shape}, but yours has {found.shape}"
    wrong = np.argwhere(~(np.abs(np.atleast_1d(found - expected)) <= tolerance))
    if not len(wrong):
        return None
    if not expected.ndim:
        return f"the answer is {expected:.6g}, but yours is {found:.6g}"
    first = tuple(wrong[0].tolist())
    return (
        f"{len(wrong):,} of {expected.size:,} entries are wrong; "
        f"entry {list(first)} should be {expected[first]:.6g}, but is {found[first]:.6g}"
    )
