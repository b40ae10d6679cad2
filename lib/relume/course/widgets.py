"""Sliders that answer at once, and source code to read, for the notebooks."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import imageio.v3 as iio
import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
from IPython.display import Code, display

from relume.course import plots
from relume.media.pictures import to_bytes


def explore(draw: Callable[..., Mapping[str, np.ndarray]], **ranges: tuple[float, float, float]) -> None:
    """Show `draw` at its defaults, as a still, and then with a slider (least, most, step) for each argument.

    The live pictures go to the browser as they are: a matplotlib figure would take longer than most methods do.
    """
    still = draw()
    display(figure := plots.compare(still))
    plt.close(figure)
    panels = [(ipywidgets.Label(), ipywidgets.Image(format="png", width=min(300, 900 // len(still)))) for _ in still]
    sliders = {
        name: (ipywidgets.IntSlider if isinstance(step, int) else ipywidgets.FloatSlider)(
            inspect.signature(draw).parameters[name].default,
            min=least,
            max=most,
            step=step,
            description=name,
            style={"description_width": "initial"},
        )
        for name, (least, most, step) in ranges.items()
    }

    def show(pictures: Mapping[str, np.ndarray]) -> None:
        for (label, image), (title, picture) in zip(panels, pictures.items(), strict=True):
            label.value, image.value = (
                title,
                iio.imwrite("<bytes>", to_bytes(picture), extension=".png", compress_level=1),
            )

    for slider in sliders.values():
        slider.observe(lambda _: show(draw(**{name: each.value for name, each in sliders.items()})), "value")
    show(still)
    display(ipywidgets.VBox([*sliders.values(), ipywidgets.HBox([ipywidgets.VBox(panel) for panel in panels])]))


def source(*things: Any) -> Code:
    """The real source of library functions or classes."""
    return Code("\n".join(inspect.getsource(getattr(thing, "py_func", thing)) for thing in things), language="python")
