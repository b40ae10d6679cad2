"""Methods named in text, as the command line and a notebook's parameters take them."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any


def method_named(text: str) -> Any:
    """`module:function` as that function; any other name as it is.

    The module is installed, or is a file: in the current folder, or by its path. Importing it runs it.
    """
    if ":" not in text:
        return text
    where, _, name = text.rpartition(":")
    path = Path(where).expanduser()
    sys.path.insert(0, str(path.parent.resolve()))  # and it stays, for whatever the function imports later
    module = path.name.removesuffix(".py")
    try:
        function = getattr(import_module(module), name, None)
    except ModuleNotFoundError as error:
        raise ValueError(f"{text} cannot be loaded: there is no module {error.name}") from error
    if not callable(function):
        raise ValueError(f"{text} cannot be loaded: {module} has no function {name!r}")
    return function
