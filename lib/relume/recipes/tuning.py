"""Grid searches for the baselines' constants, on training photos: `python -m relume.recipes.tuning PHOTOS`."""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import click
import numpy as np

from relume.evaluation.metrics import psnr
from relume.events import cf, edi, filters, mr
from relume.events.simulation.sample import WARM_UP
from relume.events.simulation.scenes import random_scene
from relume.events.simulation.sensor import PAPER_THRESHOLD, Sensor, simulate
from relume.events.simulation.synthesis import as_recording, samples
from relume.recipes import folders

_SHAPE, _LENGTH = (96, 128), WARM_UP + 9


@click.command()
@click.argument("folder", type=Path)
def tune(folder: Path) -> None:
    """Print each baseline's best settings, by mean PSNR at the start of an exposure."""
    photos, rng = folders.photos(folder).training, np.random.default_rng(0)
    shots, videos = [], []
    for index, threshold in enumerate(np.linspace(0.15, 0.4, 40)):
        speeds = [index % 2 * rng.uniform(4, 12), rng.uniform(4, 12)]  # every other background is still
        frames = random_scene(photos, _SHAPE, speeds, rng).render(np.linspace(0, 1, 17))
        shots.append((simulate(frames, Sensor(threshold), seed=rng), frames[0]))
    for _ in range(4):
        scene = random_scene(photos, _SHAPE, (rng.uniform(0.5, 6, 2) * _LENGTH / 2).tolist(), rng)
        videos.append(list(samples(scene.render(np.linspace(0, 1, _LENGTH + 2), 4), Sensor(PAPER_THRESHOLD), seed=rng)))

    def edi_score(**settings: float) -> list[float]:
        return [psnr(edi.deblur(shot, edi.choose_threshold(shot, **settings), 0), truth) for shot, truth in shots]

    def filter_score(kind: type, **settings: float) -> list[float]:
        scores = []
        for video in videos:
            recording = as_recording(video)
            pictures = filters.run(partial(kind, **settings), recording, recording.exposures[WARM_UP:, 0].tolist())
            scores += [psnr(picture, sample.truth) for picture, sample in zip(pictures, video[WARM_UP:], strict=True)]
        return scores

    _search("edi", edi_score, decay=[2, 4, 10], power=[0.5, 1, 2])
    _search("cf", partial(filter_score, cf.Filter), gain=[0.4, 0.8, 1.6, 3.2, 6.4], step=[0.045, 0.06, 0.08, 0.1, 0.13])
    for name, from_grey in (("mr", False), ("mr from grey", True)):
        score = partial(filter_score, mr.Filter, from_grey=from_grey)
        _search(name, score, on=[1.04, 1.07, 1.1, 1.15], skew=[1, 1.087], fidelity=[180, 720, 2880])


def _search(name: str, score: Callable[..., list[float]], **grid: list[float]) -> None:
    settings = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    means = [np.mean(score(**each)) for each in settings]
    print(f"{name}: {settings[np.argmax(means)]} scores {max(means):.2f} dB; the worst tried, {min(means):.2f} dB")


if __name__ == "__main__":
    tune()
