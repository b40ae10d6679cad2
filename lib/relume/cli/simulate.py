import re
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

import click

from relume.cli import options

if TYPE_CHECKING:
    from relume.events.simulation.sensor import Sensor


@click.command()
@click.argument("video", type=Path)
@click.argument("out", type=Path)
@click.option("--size", metavar="WxH", help="The sensor's, such as 346x260.  [default: a quarter of the video's]")
@click.option("--colour", "--color", is_flag=True, help="Keep the frames and the truth in colour.")
@click.option("--exposure-ms", type=float, help="How long the shutter is open.  [default: two of the video's frames]")
@click.option("--every", default=1, help="Start an exposure at every so many of the video's frames.")
@click.option("--threshold", default=0.2, help="The change of log intensity for one event.")
@click.option("--sensor", multiple=True, metavar="NAME=VALUE", help="A fault, such as mismatch=0.1; may be repeated.")
@click.option("--fps", type=float, help="The video's rate.  [default: the file's own; 120 for a folder]")
@options.seed
@options.overwrite
def simulate(
    video: Path,
    out: Path,
    size: str | None,
    colour: bool,
    exposure_ms: float | None,
    every: int,
    threshold: float,
    sensor: tuple[str, ...],
    fps: float | None,
    seed: int,
    overwrite: bool,
) -> None:
    """Show a video to a simulated event camera; by default, by the eSL-Net paper's recipe.

    VIDEO is a sharp video, a folder of frames, or a folder of either, such as REDS. OUT is a folder for the dataset,
    which is never replaced, or a .npz for one video's recording alone.
    """
    from tqdm import tqdm

    from relume.events.simulation import dataset
    from relume.events.simulation.sample import Sample
    from relume.events.simulation.synthesis import Filming, as_recording
    from relume.media.files import check_output
    from relume.media.results import publishing

    camera, filming = _sensor(threshold, sensor), Filming(_size(size), colour, exposure_ms, every)
    if out.suffix == ".npz":
        check_output(out, overwrite, video)
        made = tqdm(dataset.simulate_video(video, camera, fps, seed, filming), unit=" samples", disable=None)
        recording = as_recording(made)
        with publishing(out, overwrite) as partial:
            recording.save(partial)
        count, shown = f"{len(recording):,} exposures", recording[0]
    else:
        dataset.build(video, out, camera, fps, seed, filming)
        files = {split: sorted(out.glob(f"{split}/*/*.npz")) for split in ("train", "test")}
        count = f"{len(files['train']):,} samples to train on and {len(files['test']):,} to test on"
        shown = Sample.load((files["train"] + files["test"])[0]).exposure
    height, width = shown.frame.shape
    reduced = "" if size else ", a quarter of the video's size"
    print(f"Wrote {out}: {count}")
    print(
        f"frames: {width}×{height}{reduced}, {'colour' if colour else 'grey'}, {(shown.end - shown.begin) / 1e3:.1f} ms"
    )
    print("sensor:", ", ".join(f"{name}={value:g}" for name, value in vars(camera).items() if value))


def _size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    sides = re.fullmatch(r"(\d+)[x×](\d+)", text.lower())
    if not sides:
        raise ValueError(f"--size must be a width and a height, such as 346x260, not {text!r}")
    return int(sides[2]), int(sides[1])


def _sensor(threshold: float, faults: tuple[str, ...]) -> Sensor:
    from relume.events.simulation.sensor import Sensor

    names, chosen = [field.name for field in fields(Sensor)], {"threshold": threshold}
    for fault in faults:
        name, _, value = fault.partition("=")
        if name not in names or not re.fullmatch(r"-?[\d.]+(e-?\d+)?", value):
            raise ValueError(f"--sensor takes a name, = and a number, not {fault!r}; the names are {', '.join(names)}")
        chosen[name] = float(value)
    return Sensor(**chosen)
