"""What an event method is. Each method's module has `prepare(settings)`, which returns one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from relume.events.recording import Exposure
from relume.events.timeline import Timeline


@dataclass(frozen=True)
class Method:
    """Both parts yield grey pictures in about 0..1, at the scale that the method was prepared for.

    `within` draws one exposure at ascending instants from 0 to 1. A method that carries a state from one exposure to
    the next also has `along`, which draws every moment of a timeline.
    """

    within: Callable[[Exposure, np.ndarray], Iterator[np.ndarray]]
    along: Callable[[Timeline], Iterator[np.ndarray]] | None = None
