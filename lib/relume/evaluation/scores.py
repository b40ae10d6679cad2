"""The rows that `evaluate` returns, and their summary."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from relume.evaluation.sources import Source
from relume.evaluation.tables import Bold, Table

_RESAMPLES = 2000


class Interval(NamedTuple):
    """A mean, with its 95% interval: NaN at both ends if there is only one video."""

    mean: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        ends = f" [{self.low:{spec}}, {self.high:{spec}}]" if np.isfinite(self.high - self.low) else ""
        return f"{self.mean:{spec}}{ends}"


class Scores(list[dict[str, Any]]):
    """A list of dicts, so that `polars.DataFrame(scores)` and `pandas.DataFrame(scores)` take it."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.pictures: dict[str, dict[str, np.ndarray]] = {}  # by case, then "truth" or the method

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(row["method"] for row in self))

    def values(self, method: str, measure: str = "psnr", at: float | None = None) -> np.ndarray:
        """One column of one method's rows, at every instant or only `at` one."""
        found = [row[measure] for row in self if row["method"] == method and at in (None, row["at"])]
        if not found:
            raise ValueError(f"there are no scores of {method!r} at that instant; the methods are {self.methods}")
        return np.array(found)

    def mean(self, method: str, measure: str = "psnr", at: float | None = None) -> float:
        return float(self.values(method, measure, at).mean())

    def interval(
        self, method: str, measure: str = "psnr", at: float | None = None, over: str | None = None
    ) -> Interval:
        """The mean over pictures or, `over` another method, the mean of the differences on the same pictures.

        The interval is a seeded bootstrap that draws whole videos, because the frames of one are far from independent.
        """
        _, videos = np.unique(self.values(method, "video", at), return_inverse=True)
        with np.errstate(invalid="ignore"):  # a perfect picture's PSNR is infinite
            values = self.values(method, measure, at) - (self.values(over, measure, at) if over else 0)
            sums, counts = np.bincount(videos, values), np.bincount(videos)
            drawn = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))
            low, high = np.quantile(sums[drawn].sum(1) / counts[drawn].sum(1), [0.025, 0.975])
            return Interval(float(values.mean()), *((float(low), float(high)) if len(sums) > 1 else (np.nan, np.nan)))

    def summary(self, over: str | None = None, timed: bool = True, note: str = "") -> Table:
        """A row for each method, with its lead `over` one of them (by default the first), and the best in bold."""
        methods, rows = self.methods, []
        over = over or methods[0]
        best = {measure: max(self.mean(method, measure) for method in methods) for measure in ("psnr", "ssim")}
        for method in methods:
            row = {"method": method}
            for measure, heading, spec in (("psnr", "PSNR (dB)", ".2f"), ("ssim", "SSIM", ".3f")):
                style = Bold if self.mean(method, measure) == best[measure] else str
                row[heading] = style(format(self.interval(method, measure), spec))
            if len(methods) > 1:
                row[f"dB over {over}"] = "" if method == over else f"{self.interval(method, over=over):+.2f}"
            if timed:
                row["ms a picture"] = f"{1000 * np.median(self.values(method, 'seconds')):.1f}"
            rows.append(row)
        videos = self.values(methods[0], "video")
        count = len(set(videos))
        intervals = f" Brackets are 95% intervals over {count:,} scenes."
        caption = f"Data: {self.source.title}; {len(videos):,} pictures."
        return Table(rows, caption + (intervals if count > 1 else "") + f" {note}".rstrip())

    def save(self, path: str | Path) -> None:
        """Every row as `.csv`, or the summary as `.md` or `.tex`."""
        (Table(self) if Path(path).suffix.lower() == ".csv" else self.summary()).save(path)

    def _repr_markdown_(self) -> str:
        return self.summary().markdown()
