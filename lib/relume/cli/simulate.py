from pathlib import Path

import click

from relume.cli import options


@click.command()
@click.argument("video", type=Path)
@click.argument("out", type=Path)
@click.option("--threshold", default=0.2, help="The change of log intensity for one event.")
@click.option("--fps", type=float, help="The video's rate.  [default: the file's own, or 120 for a folder]")
@options.seed
@options.overwrite
def simulate(video: Path, out: Path, threshold: float, fps: float | None, seed: int, overwrite: bool) -> None:
    """Show a video to a simulated event camera, by the eSL-Net paper's recipe.

    VIDEO is a sharp video, a folder of frames, or a folder of either, such as REDS. OUT is a folder for the dataset,
    which is never replaced, or a .npz for one video's recording alone.
    """
    from tqdm import tqdm

    from relume.events.simulation import dataset
    from relume.events.simulation.sensor import Sensor
    from relume.events.simulation.synthesis import as_recording
    from relume.media.files import check_output

    if out.suffix == ".npz":
        check_output(out, overwrite, video)
        made = tqdm(dataset.simulate_video(video, Sensor(threshold), fps, seed), unit=" samples", disable=None)
        as_recording(sample.exposure for sample in made).save(out)
    else:
        dataset.build(video, out, Sensor(threshold), fps, seed)
    print(f"Wrote {out}")
