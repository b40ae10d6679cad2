"""Trained networks on disk: our safetensors files, which also say how the network is built."""

import json
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor, nn

from relume.media.files import replacing
from relume.networks import published

Weights = str | Path | None
Device = str | torch.device | None


def shipped(name: str) -> Path:
    """The file of a network that comes with the library."""
    return Path(__file__).parent / "weights" / f"{name}.safetensors"


def choose_device(device: Device) -> torch.device:
    """The device that was asked for, or else a GPU if there is one."""
    try:
        return torch.empty(0, device=device or ("cuda" if torch.cuda.is_available() else "cpu")).device
    except (RuntimeError, AssertionError) as error:
        raise ValueError(f"the device {device!r} is not available: {str(error).splitlines()[0]}") from error


def store(network: nn.Module, path: Path) -> None:
    """Write a network in float16, with its `config`: the arguments that build it."""
    state = {name: tensor.detach().cpu().half().contiguous() for name, tensor in network.state_dict().items()}
    with replacing(path) as partial:
        partial.write_bytes(save(state, {"config": json.dumps(network.config)}))


def load[Network: nn.Module](kind: type[Network], path: str | Path, device: Device = None) -> Network:
    """A stored network, ready to run. It is read once, and shared: copy it before you change it."""
    path = Path(path)
    if not path.is_file():
        raise FileNotFoundError(f"there are no weights at {path}")
    return _load(kind, path.resolve(), path.stat().st_mtime_ns, choose_device(device))  # type: ignore[arg-type]


@lru_cache(maxsize=8)
def _load(kind: Callable[..., Any], path: Path, modified: int, device: torch.device) -> Any:
    try:
        config, state = _contents(kind, path)
        with torch.random.fork_rng(devices=[]):  # building a network draws numbers; the caller's stay as they were
            network = kind(**config)
        network.load_state_dict(state)
    except Exception as error:  # pickle, zip, JSON and torch each have their own
        raise ValueError(f"{path} does not hold weights for {kind.__name__} ({type(error).__name__})") from error
    return network.to(device).eval().requires_grad_(False)


def _contents(kind: Any, path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    if path.suffix != ".safetensors":
        return kind.translate(published.read(path))
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()["config"]), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
