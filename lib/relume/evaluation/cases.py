"""What a test set is: cases in the order of their videos, each a measurement with its truth."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset

from relume.evaluation import metrics
from relume.evaluation.sources import Source
from relume.events.counts import counts_at
from relume.events.fast_net import KNOTS
from relume.events.recording import Exposure, Recording
from relume.events.simulation.scenes import Scene

INSTANTS = np.linspace(0, 1, 5)


@dataclass(frozen=True)
class Case:
    """An exposure, and the N×H×W or N×H×W×3 truth at its N instants `at`."""

    exposure: Exposure
    truth: np.ndarray
    mask: np.ndarray | None = None  # where to score it, if not everywhere
    scene: Scene | None = None  # which can draw the truth at any instant and size
    at: np.ndarray = field(default_factory=INSTANTS.copy)
    large: np.ndarray | None = None  # the truth at four times the size

    def patch(self, size: int, rng: np.random.Generator) -> Case:
        """A random square of it."""
        top, left = _corner(self.exposure.frame.shape, size, rng)

        def cut(pictures: np.ndarray, zoom: int = 1) -> np.ndarray:
            return pictures[:, zoom * top : zoom * (top + size), zoom * left : zoom * (left + size)]

        return replace(
            self,
            exposure=self.exposure.cropped(top, left, size, size),
            truth=cut(self.truth),
            mask=None if self.mask is None else cut(self.mask[None])[0],
            scene=None,
            large=None if self.large is None else cut(self.large, 4),
        )

    def arrays(self) -> dict[str, np.ndarray]:
        """An item of a `CaseSet`; the first four are the arguments of `Fast`."""
        exposure = self.exposure
        item = {
            "frame": exposure.frame[None],
            "knot_counts": counts_at(exposure, KNOTS),
            "at": self.at,
            "counts": counts_at(exposure, self.at),
        }
        pictures = {"truth": self.truth, "truth_x4": self.large, "colour": exposure.colour}
        for name, each in pictures.items():
            if each is not None:
                item[name] = each if exposure.colour is None else np.moveaxis(each, -1, -3)
        return item


@dataclass(frozen=True)
class BitsCase:
    """N×H×W bits of the gradient camera, the N×H×W pictures behind them, and the prior that suits them."""

    bits: np.ndarray
    truth: np.ndarray
    prior: str = "general"

    def patch(self, size: int, rng: np.random.Generator) -> BitsCase:
        top, left = _corner(self.bits.shape[1:], size, rng)
        window = slice(None), slice(top, top + size), slice(left, left + size)
        return replace(self, bits=self.bits[window], truth=self.truth[window])

    def arrays(self) -> dict[str, np.ndarray]:
        return {"bits": self.bits, "truth": self.truth}


class CaseSet(Dataset):
    """A test set, and a PyTorch dataset whose items are dicts of float32 tensors. Cases are loaded when asked for."""

    scores = staticmethod(metrics.our_scores)  # the set's own convention for PSNR and SSIM
    patch: int | None = None  # the side of the random squares that items are cut to
    files: Sequence[Path] = ()

    def __init__(self, source: Source, places: Sequence[tuple[str, int]]) -> None:
        """`places` holds each case's video, and its exposure's number there."""
        self.source, self.places = source, list(places)

    @abstractmethod
    def case(self, index: int) -> Any:
        """A `Case` or a `BitsCase`."""

    def recording(self, video: str) -> Recording | None:
        """All of one video, for a method that carries a state; None if its cases stand alone."""
        return None

    def name(self, index: int) -> str:
        video, number = self.places[index]
        return f"{video}/{number}"

    def cases(self) -> Iterator[Any]:
        return map(self.case, range(len(self)))

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        case = self.case(index)
        if self.patch:
            # PyTorch seeds each worker apart, and NumPy's own state would be the same in all.
            case = case.patch(self.patch, np.random.default_rng(int(torch.randint(2**62, ()))))
        return {name: torch.tensor(np.ascontiguousarray(each, np.float32)) for name, each in case.arrays().items()}


class Listed(CaseSet):
    """Cases in memory, each its own video unless `videos` says otherwise."""

    def __init__(self, cases: Sequence[Case | BitsCase], source: Source, videos: Sequence[str] | None = None) -> None:
        videos = list(videos or map(str, range(len(cases))))
        super().__init__(source, [(video, videos[:place].count(video)) for place, video in enumerate(videos)])
        self._cases = cases

    def case(self, index: int) -> Any:
        return self._cases[index]


def real(cases: CaseSet) -> CaseSet:
    """For a set that was asked for by name, which no stand-in may pass for."""
    if cases.source.stand_in:
        raise OSError("this test set could not be downloaded; check the network, or put its files into RELUME_DATA")
    return cases


def _corner(shape: tuple[int, ...], size: int, rng: np.random.Generator) -> list[int]:
    if min(shape) < size:
        raise ValueError(f"patches of {size}×{size} need frames at least that large, but one is {shape[1]}×{shape[0]}")
    return rng.integers(np.subtract(shape, size - 1)).tolist()
