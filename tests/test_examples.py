"""The examples in the library's docstrings run, and every public name has one."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest
import relume
from relume import gradient, training, video

LIBRARY = Path(relume.__file__).parent
WITH_EXAMPLES = [
    ".".join(path.relative_to(LIBRARY.parent).with_suffix("").parts)
    for path in sorted(LIBRARY.rglob("*.py"))
    if ">>>" in path.read_text("utf-8")
]


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testmod(import_module(module))
    assert tried
    assert not failed


def test_every_public_function_has_an_example():
    public = [getattr(package, name) for package in (relume, gradient) for name in package.__all__]
    callables = filter(callable, [*public, video.write, training.train])
    assert [each.__name__ for each in callables if ">>>" not in each.__doc__] == []
