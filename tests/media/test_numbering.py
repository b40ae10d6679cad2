from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from relume.media.numbering import in_order, numbered


@given(st.lists(st.integers(0, 10**6), unique=True), st.integers(1, 8))
def test_names_are_ordered_as_their_numbers_are(numbers, digits):
    def names(numbers):
        return [Path(f"take2-{number:0{digits}}.png") for number in numbers]

    assert in_order(names(numbers)) == names(sorted(numbers))


def test_only_numbered_files_count_and_each_number_once(tmp_path):
    for name in ("f10.png", "f9.PNG", "cover.png", "._f3.png", "f4.txt"):
        (tmp_path / name).touch()
    assert list(numbered(tmp_path, {".png"})) == [9, 10]
    (tmp_path / "g09.png").touch()
    with pytest.raises(ValueError, match="same number"):
        numbered(tmp_path, {".png"})
