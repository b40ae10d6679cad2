"""The command line, from a cold start, and the notebooks' sliders."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from itertools import count
from pathlib import Path
from unittest.mock import patch

import ipywidgets
import matplotlib
import numpy as np
from library import write_textures
from PIL import Image
from relume import gradient, video
from relume.cli.main import app
from relume.course import widgets
from relume.evaluation import event_sets, sources
from timing import Row, seconds

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


def commands(folder: Path) -> Iterator[Row]:
    def python(*arguments: object) -> None:
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)

    def warm(*arguments: object) -> None:
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            app(list(map(str, arguments)), standalone_mode=False)

    starting = {name: seconds(partial(python, "-c", f"import {name}"), 3) for name in ("click", "numpy", "torch")}
    yield "relume --help", seconds(partial(python, "-m", "relume", "--help")), "importing click", starting["click"]
    for length in (4, 60):
        event_sets.simulated_recording(length).save(folder / f"{length}.npz")
        frames = event_sets.scene(1, (180, 320), exposures=length / 4).render(np.linspace(0, 1, length)).clip(0, 1)
        video.write(folder / f"{length}.mp4", enumerate(frames))
    video.write(folder / "bits.mp4", enumerate(gradient.sense(frames)))
    Image.fromarray(gradient.sense(sources.photo("camera"))).save(folder / "bits.png")
    jobs = {f"info, {n} frames": ("numpy", "", "info", folder / f"{n}.npz") for n in (4, 60)}
    jobs |= {f"recover, {n} frames": ("torch", ".mp4", "recover", folder / f"{n}.npz") for n in (4, 60)}
    jobs |= {f"simulate, {n} frames": ("numpy", ".npz", "simulate", folder / f"{n}.mp4") for n in (4, 60)}
    jobs["gradient, 512×512"] = "torch", ".png", "gradient", folder / "bits.png"
    jobs["gradient, 60 frames"] = "torch", ".mp4", "gradient", folder / "bits.mp4"
    for n in (1, 20):
        jobs[f"train esl-small, {n} step{'s' * (n > 1)}"] = (
            "torch",
            ".d",
            "train",
            "esl-small",
            write_textures(folder),
            "--steps",
            n,
            "--out",
        )
    outputs = count()
    for name, (library, suffix, *arguments) in jobs.items():

        def fresh(suffix: str = suffix, arguments: list = arguments) -> list:
            return [*arguments, *[folder / f"out{next(outputs)}{suffix}"] * bool(suffix)]

        cold, inside = seconds(lambda: python("-m", "relume", *fresh()), 2), seconds(lambda: warm(*fresh()), 2)
        yield f"relume {name}", cold, f"the same from Python, and importing {library}", inside + starting[library]


def sliders(folder: Path) -> Iterator[Row]:
    """Each notebook runs as far as its last slider. A move is timed until its pictures are ready to send."""
    matplotlib.use("agg")
    for path in sorted(NOTEBOOKS.glob("*.py")):
        source, shown = path.read_text("utf-8"), []
        if (last := source.rfind("widgets.explore(")) < 0:
            continue
        source = source[: source.index("\n", last)].replace("quick = False", "quick = True")
        with patch.object(widgets, "display", shown.append), redirect_stdout(StringIO()):
            exec(source.replace('"../build/figures"', repr(str(folder))), {})
        for panel in (each for each in shown if isinstance(each, ipywidgets.VBox)):
            for slider in panel.children[:-1]:
                places = iter(np.linspace(slider.min, slider.max, 8).tolist())
                slowest = max(seconds(lambda: slider.set_trait("value", next(places)), 1) for _ in range(4))  # noqa: B023
                yield f"slider {slider.description}, notebook {path.name[:2]}", slowest, "the limit", 0.2
