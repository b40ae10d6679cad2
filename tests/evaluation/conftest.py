import h5py
import numpy as np
import pytest
from relume.evaluation import event_sets
from relume.media.pictures import to_bytes

TINT = np.array([1, 0.7, 0.4])  # red, green and blue


@pytest.fixture
def efnet(tmp_path):
    """Writes two videos of four frames in the layout of REBlur or GoPro, and returns their folder and contents."""

    def write(kind, split="test"):
        (folder := tmp_path / kind / split).mkdir(parents=True)
        made = []
        for seed in range(2):
            recording = event_sets.simulated_recording(4, 0.6, 0.5 if kind == "REBlur" else 1, seed=seed)
            truths = event_sets.scene(seed, exposures=3).render(recording.exposures.mean(1) / 200_000)
            events, unit, tint = recording.source, *((1, np.ones(3)) if kind == "REBlur" else (1e-6, TINT))
            with h5py.File(folder / f"video{seed}.h5", "w") as file:
                file.update({"events/ts": events.t * unit, "events/xs": events.x.astype("i2")})
                file.update({"events/ys": events.y.astype("i2"), "events/ps": events.p > 0})
                for number, times in enumerate(recording.exposures * unit):
                    name = f"image{number:09d}"
                    for group, picture in (("images", recording.frames[number]), ("sharp_images", truths[number])):
                        file[f"{group}/{name}"] = to_bytes(picture[..., None] * tint[::-1])
                    file["images"][name].attrs["timestamp"] = times.mean()
                    if kind == "REBlur":
                        file["images"][name].attrs.update(exposure_start=times[0], exposure_end=times[1])
            made.append((recording, truths))
        return folder, made

    return write
