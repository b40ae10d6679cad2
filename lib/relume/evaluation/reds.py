"""The event paper's test scenes, from the two small frames of each that can be downloaded."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from relume.events.recording import Events, Exposure
from relume.events.simulation.sample import Sample
from relume.events.simulation.sensor import Camera, Sensor
from relume.events.simulation.synthesis import PAPER_FPS, SCALE, UPSAMPLING
from relume.media import flow
from relume.media.pictures import read_grey, resize

_PAPER_SIZE = 180, 320
_APART = 15  # the two frames, counted at 120 a second


def film(pair: Sequence[Path], scale: int, threshold: float, warm_up: int, seed: int) -> list[Sample]:
    """Samples by the paper's recipe, of the later frame moving at a steady speed along the pair's optical flow.

    The last sample's truth is that frame itself. For a `scale` of 1 the sensor has the paper's size. For 4, it has a
    quarter of the frame's, and the motion is quickened so that it blurs as many of the sensor's pixels.
    """
    earlier, later = map(read_grey, pair)
    height, width = _PAPER_SIZE if scale == 1 else (later.shape[0] // SCALE, later.shape[1] // SCALE)
    backwards = flow.find(later, earlier) * np.float32(_PAPER_SIZE[1] / width / _APART)  # for each frame of the video
    steps = np.arange((warm_up + 2) * UPSAMPLING + 1) / UPSAMPLING
    video = np.stack(
        [resize(flow.warp(later, np.float32(step - warm_up) * backwards), height, width) for step in steps]
    )

    camera, made = Camera(video[0], Sensor(threshold), seed=seed), []
    times = np.rint(steps * 1e6 / PAPER_FPS).astype(np.int64)
    intervals = [slice(first + 1, first + UPSAMPLING + 1) for first in range(0, len(steps) - 1, UPSAMPLING)]
    events = Events.join([camera.watch(video[each], times[each]) for each in intervals])
    for number in range(warm_up + 1):
        first, last = number * UPSAMPLING, (number + 2) * UPSAMPLING
        begin, end = times[[first, last]].tolist()
        exposure = Exposure(camera.expose(video[first : last + 1]), events.between(begin, end), begin, end)
        made.append(Sample(exposure, video[first], later if scale > 1 and number == warm_up else None))
    return made
