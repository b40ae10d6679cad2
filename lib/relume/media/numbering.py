"""The order of numbered files."""

import re
from collections.abc import Iterable
from pathlib import Path


def in_order(paths: Iterable[Path]) -> list[Path]:
    """By name, with numbers counted, so that frame2 comes before frame10."""

    def key(path: Path) -> list[str | int]:
        return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path.name)]

    return sorted(paths, key=key)


def numbered(folder: Path, suffixes: set[str]) -> dict[int, Path]:
    """Those of a folder's files that have a number, `in_order`, each under the last number in its name."""
    found: dict[int, Path] = {}
    for path in in_order(folder.iterdir()):
        digits = re.findall(r"\d+", path.stem)
        if not digits or path.suffix.lower() not in suffixes or path.name.startswith("."):
            continue
        twin = found.setdefault(int(digits[-1]), path)
        if twin != path:
            raise ValueError(f"{twin.name} and {path.name} have the same number")
    return found
