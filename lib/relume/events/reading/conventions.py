"""The units, polarities and ranges in which people save recordings, settled here once for every format."""

import numpy as np

from relume.events.reading.options import NANOSECONDS, Options
from relume.media.pictures import check_size

MAX_FRAMES = 10**6
MAX_EVENTS = 10**10

_MINUS_ONES = {-1, 2**8 - 1, 2**16 - 1, 2**32 - 1, 2**64 - 1}
_SENSOR_SIZES = {(128, 128), (180, 240), (240, 304), (240, 320), (260, 346), (480, 640), (720, 1280)}


def choose_camera(names: list[str], options: Options) -> str:
    """The one of a file's event streams that is wanted."""
    matching = [name for name in names if name == options.camera]
    matching = matching or [name for name in names if (options.camera or "") in name]
    if not names:
        raise ValueError("the file holds no event stream")
    if len(matching) != 1:
        raise ValueError(f"choose one of the cameras {', '.join(names)} with camera=")
    return matching[0]


def check_limits(*, shape: tuple[int, ...] = (1, 1), frames: int = 0, events: int = 0) -> None:
    """Refuse what a header claims, before any memory is spent on it."""
    check_size(shape)
    for name, count, limit in (("frames", frames, MAX_FRAMES), ("events", events, MAX_EVENTS)):
        if count > limit:
            raise ValueError(f"{count:,} {name} are more than the limit of {limit:,}")


def exact_times(times: np.ndarray) -> np.ndarray:
    """Times in their own unit: int64 if they are whole numbers, and float64 if not."""
    if times.dtype.kind in "iu":
        return times.astype(np.int64, copy=False)
    if times.dtype.kind != "f" or not np.abs(times).max() < 2**63:
        raise ValueError("some times are not finite numbers")
    if times.itemsize < 8 and times.max() >= 1e9:
        raise ValueError("times since 1970 were saved as float32 and lost their precision: save them as float64")
    whole = all((part == part.round()).all() for part in (times[:8], times))
    return times.astype(np.int64 if whole else np.float64, copy=False)


def microseconds(times: np.ndarray, unit: str) -> np.ndarray:
    """`exact_times` in whole microseconds."""
    if times.dtype.kind == "f":
        return np.rint(times * (NANOSECONDS[unit] / 1000)).astype(np.int64)
    return (times + 500) // 1000 if unit == "ns" else times * (NANOSECONDS[unit] // 1000)


def frame_unit(exposures: np.ndarray, shortest: int) -> str:
    """The unit of N×2 frame times, from the year that they imply or else from the frame rate.

    Whole numbers that go up by less than `shortest` are not believed to be microseconds.
    """
    latest = np.abs(exposures).max()
    pace = np.median(np.diff(exposures[:, 0])) if len(exposures) > 1 else np.ptp(exposures)
    fractional = exposures.dtype.kind == "f"
    for unit, nanoseconds in NANOSECONDS.items():
        # Only the pace tells seconds since 1970 from a finer count since the camera was switched on.
        if 1e18 < float(latest) * nanoseconds < 4e18 and pace * nanoseconds < 20e9:
            return unit
    if fractional and pace < 2:
        return "s"
    if shortest <= pace < 4e6 or pace == 0:
        return "us"
    if pace >= 4e6:
        return "ns"
    raise ValueError(
        f"the frames' times go up by {pace:g}, so they may be frame numbers; "
        f"if they are real times, name their unit with time_unit="
    )


def event_unit(span: np.ndarray, frame_span: np.ndarray, expected: str) -> str:
    """The `expected` unit, unless the events' `span` only lines up with the frames' (in µs) under another."""

    def overlap(unit: str) -> float:
        ends = np.stack([span * (NANOSECONDS[unit] / 1000), frame_span])
        return float((ends[:, 1].min() - ends[:, 0].max()) / max(np.ptp(ends), 1))

    best = max(NANOSECONDS, key=overlap)
    return best if overlap(best) > max(0.1, 50 * overlap(expected)) else expected


def brighter(polarity: np.ndarray, seen: set[float]) -> np.ndarray:
    """Polarity as 1 and 0. `seen` gathers the values that a recording has used for "darker"; one is allowed."""
    on = polarity == 1
    if not on.all():
        off = polarity[on.argmin()]
        only = np.count_nonzero(polarity == off) + np.count_nonzero(on) == len(on)
        seen.update([off.item()] if only else np.unique(polarity[~on])[:4].tolist())
    if len(seen) > 1 or not seen <= {0, *_MINUS_ONES}:
        raise ValueError(
            f"polarity must be 1 for brighter and either 0 or −1 for darker, but it takes the values {sorted(seen)} "
            f"besides 1; if the columns are in another order, name it with columns="
        )
    return on.view(np.uint8)


def looks_like_another_sensor(reach: tuple[int, int], shape: tuple[int, ...]) -> bool:
    """Whether events that stay within `reach` of the top left fill a smaller sensor, not a corner of this one."""
    halved = any(reach == (shape[0] / factor, shape[1] / factor) for factor in (2, 3, 4))
    return halved or (reach in _SENSOR_SIZES and reach[0] <= shape[0] and reach[1] <= shape[1] and reach != shape)
