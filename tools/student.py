"""Writes the notebooks without their solutions: `python tools/student.py FOLDER`."""

import re
import sys
from pathlib import Path

import jupytext
from nbformat import NotebookNode

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


def without_solutions(source: str) -> str:
    return re.sub(r"# BEGIN SOLUTION.*?# END SOLUTION", 'raise NotImplementedError("your turn")', source, flags=re.S)


def without_tests(cells: list[NotebookNode]) -> list[NotebookNode]:
    """A cell tagged `test` tries a check on right and wrong answers, which would give the exercise away."""
    return [cell for cell in cells if "test" not in cell.metadata.get("tags", ())]


def with_links_to_notebooks(source: str) -> str:
    return re.sub(r"\]\((\d\d_\w+)\.py\)", r"](\1.ipynb)", source)


def write(folder: Path) -> None:
    """A notebook that is already there may hold a student's work, so it is left alone."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in sorted(NOTEBOOKS.glob("*.py")):
        if (copy := folder / f"{path.stem}.ipynb").exists():
            print(f"Kept {copy}; delete it to get a fresh one")
            continue
        source = with_links_to_notebooks(without_solutions(path.read_text("utf-8")))
        notebook = jupytext.reads(re.sub(r'"../build/figures".*', '"figures"', source), "py:percent")
        notebook.cells = without_tests(notebook.cells)
        jupytext.write(notebook, copy)
    print(f"The student copy is in {folder}")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
