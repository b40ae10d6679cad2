"""A caller's own function as a method."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

import numpy as np

from relume.events import rcan
from relume.events.method import Method
from relume.events.recording import Exposure
from relume.networks.methods import Settings, checked_picture

Function = Callable[[Exposure, float], Any]


def prepare(function: Function, settings: Settings) -> Method:
    """`function` returns H×W, or H×W×3 for a colour frame. At ×4, RCAN enlarges it unless it is large already."""

    def within(exposure: Exposure, at: np.ndarray) -> Iterator[np.ndarray]:
        height, width = exposure.frame.shape
        shapes: list[tuple[int, ...]] = [(height, width), (settings.scale * height, settings.scale * width)]
        if exposure.colour is not None:
            shapes += [(*shape, 3) for shape in shapes]
        for instant in at.tolist():
            # The function gets a copy, so that one which works in place spoils nothing that comes after it.
            yield checked_picture(function, function(deepcopy(exposure), instant), shapes)

    return rcan.behind(Method(within), settings)
