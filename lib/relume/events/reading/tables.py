"""Rows of text as people and spreadsheets write them."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path


def rows(path: Path) -> Iterator[list[str]]:
    """The fields of every line that is neither empty nor a comment."""
    with path.open(encoding="utf-8-sig") as file:
        yield from (found for line in file if not line.lstrip().startswith("#") and (found := fields(line)))


def separator(line: str) -> str:
    """A comma separates fields only where nothing else does; otherwise it is a decimal mark."""
    if ";" in line or "\t" in line:
        return ";" if ";" in line else "\t"
    return "," if "," in line and (", " in line or not re.match(r"\s*\d+,\d+ ", line)) else " "


def fields(line: str) -> list[str]:
    found = next(csv.reader([line.strip()], delimiter=separator(line), skipinitialspace=True), [])
    return [field.strip() for field in found if field.strip()]


def number(field: str) -> float | None:
    """The field's value, exact if it is whole, or None if it is not a number."""
    if re.fullmatch(r"[+-]?\d+", field):
        return int(field)
    return float(field.replace(",", ".")) if re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", field) else None
