"""Whole video from a method that draws one exposure: each gap is filled from the sharp pictures at its two ends."""

from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np
import torch
from torch.nn.functional import interpolate

from relume.events import fast, gaps
from relume.events.method import Method
from relume.events.recording import Exposure, Recording
from relume.events.timeline import Segment, Timeline
from relume.media.pictures import grey
from relume.networks.methods import Settings


def bridge(method: Method, timeline: Timeline, settings: Settings) -> Iterator[np.ndarray]:
    """One picture for each moment of `timeline`. One in or before exposure n depends only on n − 3 to n + 2."""
    recording, last_picture = timeline.recording, np.empty(0)
    reel = method.in_video(timeline)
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
                last_picture = grey(picture).clip(0, 1)
            else:
                yield from _gap(recording, segment, last_picture, grey(picture).clip(0, 1), settings)


def _gap(
    recording: Recording, segment: Segment, first: np.ndarray, last: np.ndarray, settings: Settings
) -> Iterator[np.ndarray]:
    """The pictures before a segment's exposure, between `first` and `last`, which are at the result's scale."""
    from relume.media import flow  # OpenCV is slow to import

    (_, begin), (end, _) = recording.exposures[segment.number - 1 : segment.number + 1].tolist()
    gap = Exposure(_at_sensor_size(first, settings.scale), recording.events_between(begin, end), begin, end)
    at, finest = gap.instants(segment.before), gaps.halvings(recording, segment.number)
    if gaps.is_seam(recording, segment.number):  # a second network's pictures would pop
        return flow.frames_between(first, last, at, flow.briefly(first, last, finest + int(np.log2(settings.scale))))
    return fast.between(gap, _at_sensor_size(last, settings.scale), at, settings, finest)


def _at_sensor_size(picture: np.ndarray, scale: int) -> np.ndarray:
    if scale > 1:
        large = torch.tensor(picture)[None, None]
        picture = interpolate(large, scale_factor=1 / scale, mode="bicubic", antialias=True)[0, 0].numpy()
    return picture.clip(0, 1)
