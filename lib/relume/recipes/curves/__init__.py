"""The stored validation curves of the `trial-` recipes and of the shipped pretraining, which the notebooks plot."""

from pathlib import Path

import numpy as np


def curve(run: str) -> np.ndarray:
    """That of a run such as `timed/trial-gradient`, with the fields step, psnr and seconds."""
    return np.genfromtxt(Path(__file__).parent / f"{run}.csv", delimiter=",", names=True, ndmin=1)
