"""Whole video from a method that draws one exposure: each gap is filled from the sharp pictures at its two ends."""

from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np
import torch
from torch.nn.functional import interpolate

from relume.events import fast
from relume.events.method import Method
from relume.events.recording import Exposure
from relume.events.timeline import Timeline
from relume.media.pictures import grey
from relume.networks.methods import Settings


def bridge(method: Method, timeline: Timeline, settings: Settings) -> Iterator[np.ndarray]:
    """One picture for each moment of `timeline`. One in or before exposure n depends only on n − 3 to n + 1."""
    recording, last_picture = timeline.recording, np.empty(0)
    reel = method.in_video(recording)
    for segment, following in pairwise(chain(timeline, [None])):
        assert segment is not None
        exposure = recording[segment.number]
        # The gaps' ends are asked for with the rest, because a method does its heavy work once a call.
        requests = [("shown", instant) for instant in exposure.instants(segment.within).tolist()]
        if len(segment.before):
            requests.insert(0, ("ends a gap", 0.0))
        if following and len(following.before):
            requests.append(("starts a gap", 1.0))
        uses, instants = zip(*requests, strict=True)

        at = np.array(instants)
        pictures = reel(segment.number, at) if reel else method.within(exposure, at)
        for use, picture in zip(uses, pictures, strict=True):
            if use == "shown":
                yield picture
            elif use == "starts a gap":
                last_picture = _at_sensor_size(picture, settings.scale)
            else:
                begin, end = int(recording.exposures[segment.number - 1, 1]), exposure.begin
                gap = Exposure(last_picture, recording.events_between(begin, end), begin, end)
                next_picture = _at_sensor_size(picture, settings.scale)
                finest = fast.halvings(recording, segment.number)
                yield from fast.between(gap, next_picture, gap.instants(segment.before), settings, finest)


def _at_sensor_size(picture: np.ndarray, scale: int) -> np.ndarray:
    picture = grey(picture)
    if scale > 1:
        large = torch.tensor(picture)[None, None]
        picture = interpolate(large, scale_factor=1 / scale, mode="bicubic", antialias=True)[0, 0].numpy()
    return picture.clip(0, 1)
