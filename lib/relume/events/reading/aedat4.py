"""AEDAT4, as iniVation's DV software writes it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import aedat

from relume.events.reading.conventions import choose_camera
from relume.events.reading.frame_list import add_frames_from
from relume.events.reading.intake import Intake
from relume.events.reading.options import Options
from relume.events.recording import Recording


def read(path: Path, options: Options) -> Recording:
    intake = Intake(options, None if options.frames_folder else "us")
    decoder = aedat.Decoder(path)
    streams = dict(sorted(decoder.id_to_stream().items()))
    event_streams, frame_streams = (
        [number for number, stream in streams.items() if stream["type"] == kind] for kind in ("events", "frame")
    )
    camera = int(choose_camera([str(place) for place in range(len(event_streams))], options))
    events = event_streams[camera]
    frames = [] if options.frames_folder else frame_streams[camera : camera + 1]
    intake.declare_sensor(streams[events]["height"], streams[events]["width"])
    for packet in _whole_packets(decoder, intake):
        if packet["stream_id"] == events:
            intake.add_events(*(packet["events"][name] for name in "txyp"))
        elif packet["stream_id"] in frames:
            frame = packet["frame"]
            # `t` is the exposure's start in some versions and its middle in others, so it is the last resort.
            begin, end = frame["exposure_begin_t"], frame["exposure_end_t"]
            intake.add_frame(frame["pixels"], *((begin, end) if begin and end else (frame["t"], frame["t"])))
    if options.frames_folder:
        add_frames_from(Path(options.frames_folder), intake)
    return intake.finish()


def _whole_packets(decoder: aedat.Decoder, intake: Intake) -> Iterator[dict[str, Any]]:
    try:
        yield from decoder
    except RuntimeError:
        intake.cut_short()
