import imageio.v3 as iio
import numpy as np
import pytest
from helpers import EPOCH
from relume.evaluation import event_sets


@pytest.fixture(scope="session")
def short():
    return event_sets.simulated_recording(3, pace=0.3)


@pytest.fixture(scope="session")
def parts(short):
    events, frames = short.source, (np.stack(short.frames) * 255).round().astype(np.uint8)
    return events.t + EPOCH, events.x, events.y, events.p, frames, short.exposures + EPOCH


@pytest.fixture
def write_pictures():
    def write(folder, frames, numbers):
        folder.mkdir(parents=True)
        for number, frame in zip(numbers, frames, strict=True):
            iio.imwrite(folder / f"{number}.png", frame)

    return write
