"""Tables as CSV, Markdown and LaTeX. Whatever a cell says stays text."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabulate import tabulate

from relume.media.files import replacing

SUFFIXES = ".csv", ".md", ".tex"
_LATEX = {char: f"\\{char}" for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "<": "$<$", ">": "$>$", "|": "$|$", "×": r"$\times$"
}  # fmt: skip


class Bold(str):
    """A cell that stands out, where the format can show that."""


@dataclass(frozen=True)
class Table:
    rows: Sequence[Mapping[str, Any]]
    caption: str = ""

    def csv(self) -> str:
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        writer.writerows(self._cells(_no_formula, "{}"))
        return text.getvalue()

    def markdown(self) -> str:
        cells = self._cells(_no_markup, "**{}**")
        body = tabulate(cells, "firstrow", "github", disable_numparse=True)
        return f"{body}\n\n{_no_markup(self.caption)}".strip() + "\n"

    def latex(self) -> str:
        """For the `booktabs` package."""
        cells = self._cells(lambda cell: "".join(_LATEX.get(char, char) for char in cell), "\\textbf{{{}}}")
        # A row that began with a bracket would be read as an option of the line break before it.
        head, *body = (f"{{}}{' & '.join(row)} \\\\".removeprefix("{}" * (row[0][:1] not in "[*")) for row in cells)
        lines = [f"\\begin{{tabular}}{{{'l' * len(cells[0])}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
        return "\n".join([f"% {' '.join(self.caption.split())}", *lines, r"\end{tabular}", ""])

    def save(self, path: str | Path) -> None:
        path = Path(path)
        check_suffix(path)
        write = {".csv": self.csv, ".md": self.markdown, ".tex": self.latex}[path.suffix.lower()]
        with replacing(path) as partial:
            partial.write_text(write(), "utf-8")

    def __str__(self) -> str:
        return f"{tabulate(self._cells(str, '{}'), 'firstrow', disable_numparse=True)}\n{self.caption}".strip()

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def _cells(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        def cell(value: Any) -> str:
            text = escape(" ".join(str(value).split()))
            return bold.format(text) if isinstance(value, Bold) else text

        return [list(map(cell, self.rows[0])), *(list(map(cell, row.values())) for row in self.rows)]


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"a table goes to a file that ends in {', '.join(SUFFIXES)}, not to {path}")


def _no_formula(cell: str) -> str:
    only_numbers = re.fullmatch(r"[-+\d.e\[\], ]*|-?inf", cell) and not re.search(r"\d[-+]", cell)
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) and not only_numbers else cell


def _no_markup(cell: str) -> str:
    return re.sub(r"([\\`*|<>$&]|(?<!\w)_|_(?!\w)|\](?=[(\[]))", r"\\\1", cell)
