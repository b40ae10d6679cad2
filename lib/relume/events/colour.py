"""Colour for a recovered picture. Events sense only brightness, so its hues come from the frames."""

import numpy as np
import torch
from torch.nn.functional import interpolate

from relume.events.recording import Recording
from relume.media.pictures import grey

_FLOOR = 0.05  # hue is mostly noise in the dark


def colour_at(recording: Recording, index: int, time: int) -> np.ndarray | None:
    """The colour frame that goes with a time in or before exposure `index`; None from a grey camera."""
    if not recording.in_colour:
        return None
    frame, begin = recording.frames[index], recording.exposures[index, 0]
    if time >= begin:
        return frame
    earlier = float((begin - time) / (begin - recording.exposures[index - 1, 1]))
    return frame + earlier * (recording.frames[index - 1] - frame)


def tinted(picture: np.ndarray, colour: np.ndarray | None) -> np.ndarray:
    """A grey `picture` of any size in the hues of the H×W×3 frame `colour`, unless it has its own."""
    if colour is None or picture.ndim == 3:
        return picture
    tint = torch.from_numpy((colour + _FLOOR) / (grey(colour)[..., None] + _FLOOR)).permute(2, 0, 1)
    tint = interpolate(tint[None], picture.shape, mode="bilinear")[0].permute(1, 2, 0)
    return (picture[..., None] + _FLOOR) * tint.numpy() - _FLOOR
