"""`ista`: the event paper's model solved classically, with the exact E and a learned dictionary."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from relume.events.edi import choose_threshold
from relume.events.method import Method
from relume.events.physics import double_integrals
from relume.events.recording import Exposure
from relume.events.sparse import STRIDE, Dictionary
from relume.events.tiles import in_tiles
from relume.networks.layers import pad_to_multiple
from relume.networks.methods import Settings

_TILE = 1368  # a 1920×1080 frame is solved whole


def prepare(settings: Settings) -> Method:
    draw = partial(recover, settings.network(Dictionary, "ista"), settings.scale)
    return Method(partial(in_tiles, lambda tile, at, _: draw(tile, at), scale=settings.scale, side=_TILE))


@torch.inference_mode()
def recover(dictionary: Dictionary, scale: int, exposure: Exposure, at: np.ndarray) -> Iterator[np.ndarray]:
    height, width = exposure.frame.shape
    for e in double_integrals(exposure, choose_threshold(exposure), at):
        pair = dictionary.small.new_tensor(np.stack([exposure.frame, e.clip(1e-3, 1e3)]))
        (sharp,) = dictionary(*pad_to_multiple(pair[:, None], STRIDE).split(1), (scale,))
        yield sharp[0, 0, : height * scale, : width * scale].cpu().numpy()
