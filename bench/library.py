"""Methods, the simulator and training, called from Python."""

from collections.abc import Iterator
from contextlib import redirect_stderr
from dataclasses import replace
from functools import partial
from io import StringIO
from pathlib import Path

import eventcv
import numpy as np
import relume
from PIL import Image
from relume import gradient
from relume.evaluation import event_sets, sources
from relume.evaluation.cases import Case
from relume.events.recovery import METHODS
from relume.events.simulation.sensor import Camera, Sensor
from relume.events.timeline import Timeline
from relume.media import downloads
from relume.media.pictures import resize, to_bytes
from relume.recipes.catalogue import RECIPES
from relume.training import train
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from timing import Row, arithmetic, seconds
from torch.utils.data import default_collate

VIDEO = np.linspace(0, 1, 21)


def methods(_: Path) -> Iterator[Row]:
    recording = event_sets.real_recording("cups")[0]
    recover = partial(relume.recover, recording[3])
    frame = seconds(recover, 15)
    peer = "fast", frame
    if checkpoint := downloads.download("esl-net-authors.pt"):
        peer = "the authors' network", seconds(partial(recover, 0, method="esl", weights=checkpoint), 3)
    for method in METHODS:
        yield f"{method}, one frame", frame if method == "fast" else seconds(partial(recover, method=method), 3), *peer
    each = seconds(partial(recover, VIDEO)) / len(VIDEO)
    yield "fast, a frame of 21", each, *peer
    yield "fast ×4, one frame", seconds(partial(recover, scale=4), 15), "×1", frame
    yield "fast ×4, a frame of 21", seconds(partial(recover, VIDEO, scale=4)) / len(VIDEO), "×1", each
    grey = per_frame(recording)
    tints = np.linspace([1, 0.7, 0.4], [0.4, 0.7, 1], recording.shape[1], dtype=np.float32)
    coloured = replace(recording, frames=[each[..., None] * tints for each in recording.frames])
    yield "fast, a frame of stream", grey, *peer
    yield "fast in colour, a frame of stream", per_frame(coloured), "grey", grey
    yield "fast ×4, a frame of stream", per_frame(recording, scale=4), "×1", grey
    street = event_sets.real_recording("street.aedat4")[0]
    daylight = replace(street, frames=[street.frames[number] for number in range(4)], exposures=street.exposures[:4])
    yield "fast, a frame of stream with long gaps", per_frame(daylight), *peer
    for method in ("fast", "esl", "ista"):
        yield f"{method}, one frame", seconds(job := partial(recover, method=method), 3), *arithmetic(job)


def per_frame(recording: relume.Recording, scale: int = 1) -> float:
    """Seconds for each frame of the whole recording, at the default rate."""
    return seconds(lambda: sum(1 for _ in relume.stream(recording, scale=scale)), 2) / Timeline(recording).count()


def large(_: Path) -> Iterator[Row]:
    small, big = (event_sets.simulated_exposure(shape, Sensor(0.1)) for shape in ((180, 320), (720, 1280)))
    for method in [name for name in METHODS if name != "esl"]:  # at the paper's size, it would take minutes
        shots = small, big
        if method == "mr":  # its work is events × pixels, so both get the same few events
            shots = tuple(replace(shot, events=shot.events[:: len(shot.events) // 20_000]) for shot in shots)
        peer, ours = (seconds(partial(relume.recover, shot, method=method), 2) for shot in shots)
        yield f"{method}, 1280×720, {len(shots[1].events) / 1e6:.2g} M events", ours, "16 × 320×180", 16 * peer


def gradients(_: Path) -> Iterator[Row]:
    def by_the_book(image: np.ndarray) -> np.ndarray:
        pixel, left, top = image[1:, 1:], image[1:, :-1], image[:-1, 1:]
        return np.maximum(np.maximum(abs(pixel - left), abs(pixel - top)), abs(left - top)) > 0.09

    for height, width in ((96, 96), (256, 256), (720, 1280)):
        photo = resize(sources.photo("coffee"), height, width)
        bits, size, repeats = gradient.sense(photo), f"{width}×{height}", 3 if height > 500 else 25
        yield (
            f"sense, {size}",
            seconds(partial(gradient.sense, photo), 25),
            "plain NumPy",
            seconds(partial(by_the_book, photo), 25),
        )
        slow = seconds(job := partial(gradient.recover, bits, method="autoencoder"), repeats)
        yield f"autoencoder, {size}", slow, *arithmetic(job)
        yield f"gradient fast, {size}", seconds(partial(gradient.recover, bits), 25), "the autoencoder", slow
    bits = gradient.sense(event_sets.scene(1, (180, 320), exposures=10).render(np.linspace(0, 1, 72)).clip(0, 1))
    slow = seconds(partial(gradient.recover, bits[:6], method="autoencoder"), 2) / 6
    yield (
        "gradient fast, a frame of video, 320×180",
        seconds(partial(gradient.recover, bits), 3) / 72,
        "the autoencoder",
        slow,
    )


def simulator(_: Path) -> Iterator[Row]:
    for shape in ((180, 320), (720, 1280)):
        frames = event_sets.scene(1, shape, exposures=4).render(np.linspace(0, 1, 65))
        quiet = {"sigma_thres": 0.0, "leak_rate_hz": 0, "shot_noise_rate_hz": 0, "refractory_us": 0, "cutoff_hz": 0}

        def ours(frames: np.ndarray = frames) -> relume.Events:
            return Camera(frames[0], Sensor.ideal(0.2)).watch(frames[1:], 1000 * np.arange(1, len(frames)))

        theirs = partial(eventcv.simulate, frames, fps=1000, pos_thres=0.2, neg_thres=0.2, upsample="off", **quiet)
        mine, peer = (1e6 * seconds(job, 2) / len(job()) for job in (ours, theirs))
        yield f"simulator, {shape[1]}×{shape[0]}, a million events", mine, "eventcv", peer


def training(folder: Path) -> Iterator[Row]:
    photos, steps = write_textures(folder), 6
    for name, batch in (("fast", 2), ("fast", 16), ("esl-small", 8), ("gradient", 16), ("autoencoder-faces", 6)):
        recipe = RECIPES[name]
        network, shared = recipe.build(), {"shape": (96, 96)} if recipe.shared else {}
        sample = partial(recipe.example, recipe.load(photos).training, **shared)
        ready = default_collate([sample(np.random.default_rng(seed)) for seed in range(batch)])
        with redirect_stderr(StringIO()):
            whole = seconds(
                partial(train, network, sample, recipe.loss, replace(recipe.plan, steps=steps, batch=batch)), 2
            )
        bare = seconds(lambda loss=recipe.loss, given=(network, ready): loss(*given).backward(), 3)
        yield f"training {name}, a step of {batch}", whole / steps, "forward and backward alone", bare


def scoring(_: Path) -> Iterator[Row]:
    for shape, count in (((96, 128), 16), ((720, 1280), 2)):
        exposure = event_sets.simulated_exposure(shape)
        cases = [Case(exposure, exposure.frame[None], at=np.array([0.5]))] * count

        def by_hand(cases: list[Case] = cases) -> None:
            for case in cases:
                picture = relume.recover(case.exposure)
                peak_signal_noise_ratio(case.truth[0], picture, data_range=1)
                structural_similarity(case.truth[0], picture, data_range=1)

        ours = seconds(partial(relume.evaluate, cases), 3)
        yield f"evaluate, {count} cases of {shape[1]}×{shape[0]}", ours, "a plain loop", seconds(by_hand, 3)


def write_textures(folder: Path) -> Path:
    """Smooth noise to train on, because the bundled photos are for testing."""
    (photos := folder / "photos").mkdir(exist_ok=True)
    for seed in range(4):
        noise = np.random.default_rng(seed).random((40, 40), np.float32)
        Image.fromarray(to_bytes(resize(noise, 512, 512))).save(photos / f"{seed}.png")
    return photos
