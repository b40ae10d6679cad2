"""Rows of text as people and spreadsheets write them."""

import csv
import re

GROUPED = r"^-?[1-9]\d{0,2}([.,'’]\d{3})+$"  # digits in threes, as in 3.048
_SPREADSHEET_ERROR = re.compile(r"#(N/?[ADV]\b|[¡¿]?[A-ZÀ-Ý][A-ZÀ-Ý/0]+[!?]|#{2,}(?=[,;\t]))")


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


def check_no_spreadsheet_error(text: str, line_number: int) -> None:
    """`#N/A` and its like would pass for comments. `text` starts at `line_number`."""
    for error in _SPREADSHEET_ERROR.finditer(text):
        before = text[text.rfind("\n", 0, error.start()) + 1 : error.start()]
        if "#" not in before:
            place = line_number + text.count("\n", 0, error.start())
            raise ValueError(f"line {place} holds the spreadsheet error {error[0]}; mend or delete that row")


def grouped_digits(field: str, line_number: int) -> ValueError:
    return ValueError(
        f"line {line_number} holds {field!r} among whole numbers, which looks like a thousands separator; "
        f"save the numbers without one"
    )
