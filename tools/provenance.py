"""Prints, as JSON, what the figures were made from: versions, weights, downloads and seeds."""

import json
import platform
import re
import sys
from hashlib import sha256
from importlib import metadata
from pathlib import Path

import torch

ROOT = Path(__file__).parents[1]


def versions() -> dict[str, str]:
    used = [line for line in metadata.requires("relume") if "extra" not in line or "notebooks" in line]
    names = ["relume", *(re.match(r"[\w.-]+", line)[0] for line in used)]
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in names}


def seeds() -> dict[str, list[str]]:
    """Every seed is written in the source, so these are the lines that set one."""
    files = [*sorted(ROOT.glob("notebooks/*.py")), *sorted(ROOT.glob("lib/relume/evaluation/*sets.py"))]
    setting = re.compile(r"^(?! *#) *(.*(?:seed|default_rng\(|scene\(\d).*)$", re.M)
    return {path.name: lines for path in files if (lines := setting.findall(path.read_text("utf-8")))}


if __name__ == "__main__":
    weights = sorted(ROOT.glob("lib/relume/networks/weights/*.safetensors"))
    record = {
        "versions": versions(),
        "device": torch.cuda.get_device_name()
        if torch.cuda.is_available()
        else torch.backends.cpu.get_cpu_capability(),
        "threads": torch.get_num_threads(),
        "weights, SHA-256": {path.name: sha256(path.read_bytes()).hexdigest() for path in weights},
        "downloads": Path(sys.argv[1]).read_text().split(),
        "seeds, which are 0 unless given here": seeds(),
    }
    print(json.dumps(record, indent=1))
