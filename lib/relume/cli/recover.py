import sys
from pathlib import Path
from typing import Any

import click

import relume
from relume.cli import options


@click.command()
@click.argument("file", type=Path)
@click.argument("out", type=Path)
@click.option("--fps", type=float, help="Evenly spaced frames a second.  [default: ten times the camera's]")
@click.option("--frames", type=int, help="Instead, this many frames across each exposure.")
@click.option("--playback", type=float, help="The video's own frame rate.  [default: --fps, or else 30]")
@click.option("--start", default=0.0, help="Seconds into the recording.")
@click.option("--stop", "--end", type=float, help="Seconds into the recording.")
@click.option("--scale", default=1, help="1, or 4 for super-resolution.")
@click.option("--method", default="fast", help="fast, esl, edi, ista, cf, mr, or your module:function.")
@options.weights
@options.device
@options.overwrite
@options.reading
def recover(
    file: Path,
    out: Path,
    fps: float | None,
    frames: int | None,
    playback: float | None,
    start: float,
    stop: float | None,
    scale: int,
    method: str,
    weights: Path | None,
    device: str | None,
    overwrite: bool,
    **reading: Any,
) -> None:
    """Turn a recording into sharp video.

    FILE is AEDAT4, a ROS bag, HDF5, .npz, or an eSL-Net, TimeLens or RPG text folder. OUT is a video (.mp4, .mkv, .mov,
    .avi, .webm), or a folder for PNGs.
    """
    from tqdm import tqdm

    from relume import video
    from relume.evaluation.naming import method_named
    from relume.events.reading.formats import sources
    from relume.events.timeline import Timeline
    from relume.media.files import check_output

    check_output(out, overwrite, *sources(file, reading["frames_folder"]), *filter(None, [weights]))
    recording = relume.read(file, **reading)
    for note in recording.notes:
        print(options.with_flags(note), file=sys.stderr)
    count = Timeline(recording, fps, frames, start, stop).count()
    if playback is None:
        playback = min(fps or 30, video.fastest_rate(out))
        if fps and playback < fps:
            print(f"{out.name} plays at {playback:,} frames a second, the most that its format holds.", file=sys.stderr)
    how: dict[str, Any] = {"method": method_named(method), "scale": scale, "weights": weights, "device": device}
    sharp = relume.stream(recording, fps, frames=frames, start=start, stop=stop, **how)
    with tqdm(sharp, total=count, unit=" frames", leave=False, disable=None) as counted:
        video.write(out, counted, playback, overwrite=overwrite)
    print(f"Wrote {count:,} frames to {out}")
