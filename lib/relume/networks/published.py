"""Checkpoints that others published, read without running anything in them.

Those of eSL-Net and FireNet are in PyTorch's format from before 1.6, which it will now load only by trusting the file.
So their parts are repacked, unread, into the present format, for which it has a safe loader.
"""

import io
import pickletools
import zipfile
from pathlib import Path
from typing import Any

import torch

_HEADERS = 3  # pickles before the one that describes the tensors
_FLOATS = "torch FloatStorage"


def read(path: Path) -> Any:
    """What `torch.load` gives with `weights_only`. In the older format, every tensor must be float32."""
    source = path if zipfile.is_zipfile(path) else _repacked(path.read_bytes())
    return torch.load(source, map_location="cpu", weights_only=True)


def _repacked(content: bytes) -> io.BytesIO:
    old, new = io.BytesIO(content), io.BytesIO()
    *_, description, names = (list(pickletools.genops(old)) for _ in range(_HEADERS + 2))
    if any(str(value).endswith("Storage") and value != _FLOATS for _, value, _ in description):
        raise ValueError("only float32 is read from a checkpoint of before PyTorch 1.6")
    # A reference to a tensor's numbers used to end in one more field, which is None.
    kinds, places = [code.name for code, _, _ in description], [place for _, _, place in [*description, names[0]]]
    spare = ["NONE", "TUPLE", "BINPERSID"]
    kept = [
        content[places[index] : places[index + 1]]
        for index in range(len(kinds))
        if kinds[index] != "NONE" or [kind for kind in kinds[index : index + 4] if "PUT" not in kind][:3] != spare
    ]
    with zipfile.ZipFile(new, "w") as archive:
        archive.writestr("archive/data.pkl", b"".join(kept))
        archive.writestr("archive/version", "3")
        for name in (value for _, value, _ in names if isinstance(value, str)):
            archive.writestr(f"archive/data/{name}", old.read(4 * int.from_bytes(old.read(8), "little")))
    new.seek(0)
    return new
