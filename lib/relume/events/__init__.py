"""The event camera: its recordings, its physics, and one module for each method of recovery."""

import lazy_loader

# The methods are in `__init__.pyi`. They load on first use, so that `fast` need not wait for numba and SciPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
