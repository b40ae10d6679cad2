"""What the methods of both cameras have in common: their settings, and how one is picked from a table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from relume.networks import storage
from relume.networks.storage import Device, Network, Weights

Method = TypeVar("Method")


@dataclass(frozen=True)
class Settings:
    """A caller's choices, other than the method."""

    weights: Weights = None
    device: Device = None
    scale: int = 1  # the event camera's super-resolution
    prior: str = "general"  # the gradient camera's kind of picture

    def __post_init__(self) -> None:
        storage.choose_device(self.device)

    def network(self, kind: type[Network], shipped: str) -> Network:
        """The caller's own network, or else the shipped one of that name."""
        return storage.load(kind, self.weights or storage.shipped(shipped), self.device)


def prepare(table: Mapping[str, Callable[[Settings], Method]], name: str, settings: Settings) -> Method:
    """The method of that name, with its weights loaded, so that a mistake shows before any work is done."""
    if name not in table:
        raise ValueError(f"unknown method {name!r}: choose from {', '.join(table)}")
    return table[name](settings)
