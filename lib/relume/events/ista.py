"""`ista`: the event paper's model solved classically, with the exact E and a learned dictionary."""

from collections.abc import Iterator

import numpy as np
import torch

from relume import networks
from relume.events.edi import choose_threshold
from relume.events.physics import double_integrals
from relume.events.sparse import STRIDE, Dictionary
from relume.layers import pad_to_multiple
from relume.networks import Device, Weights
from relume.recording import Exposure


@torch.inference_mode()
def recover(exposure: Exposure, at: np.ndarray, scale: int, weights: Weights, device: Device) -> Iterator[np.ndarray]:
    dictionary = networks.load(Dictionary, weights or networks.shipped("ista"), device)
    height, width = exposure.frame.shape
    for e in double_integrals(exposure, choose_threshold(exposure), at):
        pair = dictionary.small.new_tensor(np.stack([exposure.frame, e.clip(1e-3, 1e3)]))
        (sharp,) = dictionary(*pad_to_multiple(pair[:, None], STRIDE).split(1), (scale,))
        yield sharp[0, 0, : height * scale, : width * scale].cpu().numpy()
