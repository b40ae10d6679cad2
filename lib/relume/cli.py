"""The `relume` command. Heavy imports wait inside each command, so that `--help` answers at once."""

import gc
import inspect
import signal
import sys
import warnings
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

import relume

app = typer.Typer(
    help="Ordinary pictures from event cameras and one-bit gradient cameras.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
)

File = Annotated[Path, Argument(help="A recording: AEDAT4, a ROS bag, HDF5, .npz, or an eSL-Net or RPG text folder.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace an earlier result at OUT; a dataset is never replaced.")
]
Weights = Annotated[Path | None, Option(help="A checkpoint of your own.")]
Device = Annotated[str | None, Option(help="cpu, cuda or cuda:N. [default: a GPU if there is one]")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]

_READING: dict[str, tuple[Any, str]] = {
    "exposure_ms": (float | None, "The length of each exposure, if the file does not say."),
    "offset_ms": (float | None, "How far the events' clock is ahead of the frames'; estimated if left out."),
    "time_unit": (str | None, "s, ms, us or ns, if that is unclear."),
    "white": (float | None, "The stored value of a white pixel, if that is unclear."),
    "columns": (str | None, "The order of a text file's columns, such as xypt."),
    "camera": (str | None, "Which camera of several, such as left."),
    "frames_folder": (Path | None, "A folder of frames and their times, if the file has none."),
}


def _with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the options of `relume.read` where `command` takes `**reading`."""

    @wraps(command)
    def wrapped(**arguments: Any) -> None:
        command(**arguments)

    *own, _ = inspect.signature(command).parameters.values()
    shared = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, Option(help=text)]
        )
        for name, (kind, text) in _READING.items()
    ]
    wrapped.__signature__ = inspect.Signature(own + shared)  # type: ignore[attr-defined]
    return wrapped


@app.command()
@_with_reading_options
def info(file: File, **reading: Any) -> None:
    """Say what is in a recording, and what was estimated from it."""
    from relume.summary import describe

    print(describe(relume.read(file, **reading)))


@app.command()
@_with_reading_options
def recover(
    file: File,
    out: Annotated[Path, Argument(help="A video (.mp4, .mkv, .mov, .avi, .webm), or a folder for PNGs.")],
    fps: Annotated[
        float | None, Option(help="Evenly spaced frames a second. [default: ten times the camera's]")
    ] = None,
    frames: Annotated[int | None, Option(help="Instead, this many frames across each exposure.")] = None,
    playback: Annotated[float | None, Option(help="The video's own frame rate. [default: --fps, or else 30]")] = None,
    start: Annotated[float, Option(help="Seconds into the recording.")] = 0,
    stop: Annotated[float | None, Option("--stop", "--end", help="Seconds into the recording.")] = None,
    scale: Annotated[int, Option(help="1, or 4 for super-resolution.")] = 1,
    method: Annotated[str, Option(help="fast, esl, edi, ista, cf or mr.")] = "fast",
    weights: Weights = None,
    device: Device = None,
    overwrite: Overwrite = False,
    **reading: Any,
) -> None:
    """Turn a recording into sharp video."""
    from tqdm import tqdm

    from relume import video
    from relume.files import check_output
    from relume.timeline import Timeline

    check_output(out, overwrite, *filter(None, (file, weights, reading["frames_folder"])))
    recording = relume.read(file, **reading)
    for note in recording.notes:
        print(note, file=sys.stderr)
    count = Timeline(recording, fps, frames, start, stop).count()
    sharp = relume.stream(
        recording,
        fps,
        frames=frames,
        start=start,
        stop=stop,
        method=method,
        scale=scale,
        weights=weights,
        device=device,
    )
    with tqdm(sharp, total=count, unit=" frames", leave=False, disable=None) as counted:
        video.write(out, counted, (fps or 30) if playback is None else playback)
    print(f"Wrote {count:,} frames to {out}")


@app.command()
def gradient(
    image: Annotated[Path, Argument(help="A picture of bits, a folder of them, or a video.")],
    out: Annotated[Path, Argument(help="A picture, a folder, or a video. A folder written to a video is one video.")],
    prior: Annotated[str, Option(help="general, portraits, faces, bedrooms or buildings.")] = "general",
    method: Annotated[str, Option(help="fast, or the paper's autoencoder.")] = "fast",
    simulate: Annotated[
        bool, Option("--simulate", help="IMAGE is an ordinary photo: show it to a simulated sensor first.")
    ] = False,
    threshold: Annotated[float | None, Option(help="The simulated sensor's. [default: the prior's]")] = None,
    edges: Annotated[
        Literal["white", "black"] | None, Option(help="The colour of active pixels, if that is unclear.")
    ] = None,
    weights: Weights = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Turn a gradient camera's bits into grey pictures."""
    from relume.files import check_output
    from relume.gradient.priors import usual_threshold

    if threshold is not None and not simulate:
        raise ValueError("--threshold goes with --simulate; bits are recovered without it")
    usual = usual_threshold(prior)
    check_output(out, overwrite, *filter(None, (image, weights)))
    from relume.gradient.converting import Reading, convert

    reading = Reading(usual if simulate and threshold is None else threshold, edges)
    convert(image, out, reading, prior=prior, method=method, weights=weights, device=device)
    print(f"Wrote {out}")


@app.command()
def simulate(
    video: Annotated[Path, Argument(help="A sharp video, a folder of frames, or a folder of either, such as REDS.")],
    out: Annotated[Path, Argument(help="A folder for the dataset, or a .npz for one video's recording alone.")],
    threshold: Annotated[float, Option(help="The change of log intensity for one event.")] = 0.2,
    fps: Annotated[
        float | None, Option(help="The video's rate. [default: the file's own, or 120 for a folder]")
    ] = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Show a video to a simulated event camera, by the eSL-Net paper's recipe."""
    from tqdm import tqdm

    from relume import corpus
    from relume.events.simulator import Sensor
    from relume.events.synthesis import as_recording
    from relume.files import check_output

    if out.suffix == ".npz":
        check_output(out, overwrite, video)
        made = tqdm(corpus.simulate_video(video, Sensor(threshold), fps, seed), unit=" samples", disable=None)
        as_recording(sample.exposure for sample in made).save(out)
    else:
        corpus.build(video, out, Sensor(threshold), fps, seed)
    print(f"Wrote {out}")


@app.command()
@_with_reading_options
def train(
    network: Annotated[
        str,
        Argument(
            help="For events: adapt (fast, to your camera), fast, between, esl-x1, esl-x4, ista or rcan. "
            "For bits: gradient (their fast), pretrained, autoencoder, autoencoder-PRIOR or means."
        ),
    ],
    data: Annotated[
        Path, Argument(help="A folder of photos; a recording, to adapt; or for eSL-Net a simulated dataset.")
    ],
    out: Annotated[
        Path, Option(help="The folder for the weights, and for the checkpoint that a run resumes from.")
    ] = Path("runs"),
    paper: Annotated[bool, Option("--paper", help="The paper's own recipe, for eSL-Net or an autoencoder.")] = False,
    threshold: Annotated[float | None, Option(help="An autoencoder's sensor's. [default: the prior's]")] = None,
    steps: Annotated[int | None, Option(help="Stop after this many steps. [default: the recipe's]")] = None,
    minutes: Annotated[float | None, Option(help="Stop after this long.")] = None,
    batch: Annotated[int | None, Option(min=1, help="Examples a step on each device. [default: the recipe's]")] = None,
    precision: Annotated[str, Option(help="no, or bf16 on hardware that has it.")] = "no",
    workers: Annotated[int, Option(min=0, help="Processes that prepare examples.")] = 0,
    seed: Seed = 0,
    **reading: Any,
) -> None:
    """Train a network, or resume its training."""
    from relume import recipes

    plan = {
        "steps": steps,
        "minutes": minutes,
        "batch": batch,
        "precision": precision,
        "workers": workers,
        "seed": seed,
    }
    given = {name: value for name, value in plan.items() if value is not None}
    if network == "adapt":
        from relume.recipes.adaptation import adapt

        print(f"Wrote {adapt(relume.read(data, **reading), out, **given)}")
    else:
        print(f"Wrote {recipes.run(network, data, out, paper, threshold, **given)}")


def main() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that partial files are cleared away
    warnings.filterwarnings("ignore", "The file is cut short")  # the recording's notes say so, and are printed
    # PyTorch and numba make a million objects that all stay. Looking among them for garbage, while they load and again
    # on leaving, would take a third of a short run.
    gc.set_threshold(200_000)
    try:
        app(prog_name="relume")
    except Exception as error:
        known = isinstance(error, ValueError | OSError)
        sys.exit(f"relume: {'' if known else f'{type(error).__name__}: '}{' '.join(str(error).split())}")
    finally:
        gc.freeze()
