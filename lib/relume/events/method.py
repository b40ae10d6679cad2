"""What an event method is. Each method's module has `prepare(settings)`, which returns one."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from relume.events.recording import Exposure, Recording
from relume.events.timeline import Timeline

# `Method.within` for the exposure of a given number, with its neighbours' help. Ask for exposures in order.
Reel = Callable[[int, np.ndarray], Iterator[np.ndarray]]


@dataclass(frozen=True)
class Method:
    """Both parts yield pictures in about 0..1, at the scale that the method was prepared for.

    `within` draws one exposure at ascending instants from 0 to 1. A method that carries a state from one exposure to
    the next also has `along`, which draws ascending times in µs of a recording, starting at a given exposure. One that
    looks at neighbouring exposures has `in_video`, which may decline a video.
    """

    within: Callable[[Exposure, np.ndarray], Iterator[np.ndarray]]
    along: Callable[[Recording, Iterable[int], int], Iterator[np.ndarray]] | None = None
    in_video: Callable[[Timeline], Reel | None] = lambda _: None
