"""Public files, pinned by URL and SHA-256 in `registry.txt`."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import compress
from pathlib import Path

import pooch
from requests import RequestException

REGISTRY = Path(__file__).with_name("registry.txt")
FOR_TRAINING = "training-photos"  # every other download is for testing only
_PATIENCE = 5  # seconds


@cache
def download(name: str) -> Path | None:
    """A file or folder of `registry.txt`, fetched into `RELUME_DATA` or the user's cache; None if offline."""
    store, files = _store(), files_of(name)
    try:
        for file in files:
            store.fetch(file, downloader=pooch.HTTPDownloader(timeout=_PATIENCE))
    except RequestException, PermissionError:
        return None
    return store.abspath / name


def files_of(name: str) -> list[str]:
    files = [file for file in _store().registry if name in (file, file.split("/")[0])]
    if not files:
        raise ValueError(f"there is no download called {name!r}")
    return files


def _store() -> pooch.Pooch:
    store = pooch.create(pooch.os_cache("relume"), "", env="RELUME_DATA")
    store.load_registry(REGISTRY)
    return store


def fetch_all() -> list[str]:
    """The names of the test data that are within reach, fetched side by side."""
    names = sorted({file.split("/")[0] for file in _store().registry} - {FOR_TRAINING})
    with ThreadPoolExecutor(len(names)) as pool:
        return list(compress(names, pool.map(download, names)))


if __name__ == "__main__":
    print(*fetch_all(), sep="\n")
