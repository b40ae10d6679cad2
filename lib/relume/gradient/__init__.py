"""The one-bit gradient camera: its sensor, its power, and networks that turn its bits back into grey pictures."""

import lazy_loader

# The names are in `__init__.pyi`. They load on first use, so that `sense` need not wait for PyTorch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
