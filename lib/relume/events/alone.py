"""`fast` for events alone: when its network takes a step, and how a log picture is shown. `alone_net` has the rest.

Steps are paced by the events, never by the clock. A scene that moves a thousand times as fast gives the same steps, and
one that stands still gives none, so nothing fades.
"""

from functools import partial

import numba
import numpy as np
import torch

from relume.events.alone_net import BINS, MULTIPLE, UNIT, AloneNet, Step, partway
from relume.events.filters import Blank
from relume.events.recording import Events
from relume.networks.methods import Settings

TILE = 8  # pixels to a side of the squares in which crowding is measured
COUNTED = 10  # of one pixel's events, towards crowding: a hot pixel must not set the pace
STRIDE = 3.0  # pixels that the scene should move in one step
RIPE = 0.45  # the share of a stride from which a step that was taken for a picture is kept
PATIENCE = 4  # pictures that may wait for the end of their step
_LEAST_FULL, _FIRST_FULL, _MOST_FULL = 0.5, 1.5, 8.0  # the crowding that is taken for a stride
DOUBTFUL, SURE = 2.0, 4.5  # agreement, from where the picture may begin to change to where it is free to
_MOST = 40  # events that one pixel can add to a step
_ROOM = 6  # events that a step can hold, for each pixel of the sensor

_THRESHOLD = 0.2  # the camera's, as a guess
_SPREAD = 0.6  # the most that is shown, as the standard deviation of log brightness


class Filter:
    """Gathers events until they are crowded enough for one step of the network. A `filters.Drawer`."""

    def __init__(self, network: AloneNet, shape: tuple[int, ...], time: int = 0) -> None:
        self.network, self.shape = network, shape
        height, width = (side + -side % MULTIPLE for side in shape)
        self.state = network.blank(1, height, width)
        self.waiting = np.empty(_ROOM * height * width, np.int32)  # twice the pixel's number, plus the polarity
        self.fired = np.zeros((height, width), np.uint8)
        self.tiles = np.zeros((height // TILE, width // TILE), np.int64)
        self.sums = np.zeros(3, np.int64)  # of the waiting events, and of the tiles' squares and cubes
        self.full = _FIRST_FULL
        self._trial: Step | None = None  # a step that is not kept yet
        self._included = 0  # the waiting events that it took
        self._asked: list[int] = []  # for each picture that is still to be drawn, the waiting events that it includes
        self._drawn: list[np.ndarray] = []
        self._shown: np.ndarray | None = None  # the last of those, if no event has come since
        self._stirred = False  # whether any has come since a picture was asked for

    @property
    def crowding(self) -> float:
        """Waiting events for each pixel, in a mean over tiles that the busiest dominate: Σn³ / Σn²."""
        return self.sums[2] / max(self.sums[1], 1) / TILE**2

    def advance(self, events: Events, time: int) -> None:
        if not len(events):
            return
        self._shown, self._stirred, taken = None, True, 0
        while True:
            columns = events.x[taken:], events.y[taken:], events.p[taken:]
            taken += _gather(*columns, self.waiting, self.fired, self.tiles, self.sums, self.full * TILE**2)
            if taken == len(events):
                return
            self._step()
            self._draw()
            self._keep()

    def ask(self) -> None:
        """A picture waits for the end of its step, so that several share one run of the network."""
        if self._shown is not None:
            self._drawn.append(self._shown.copy())
            return
        self._asked.append(int(self.sums[0]))
        if len(self._asked) == PATIENCE or not self._stirred:
            self._hurry()
        self._stirred = False

    def drawn(self, every: bool = False) -> list[np.ndarray]:
        if every and self._asked:
            self._hurry()
        drawn, self._drawn = self._drawn, []
        return drawn

    def _hurry(self) -> None:
        """A step on the waiting events. If they are few, they go on waiting: many tiny steps would blur the picture."""
        is_latest = self._asked[-1] == self.sums[0]
        self._step()
        self._draw()
        self._shown = self._drawn[-1].copy() if is_latest else None
        took_all = not self._trial or self._included == self.sums[0]  # what it left may yet prove to be more than noise
        if took_all and max(self.crowding / self.full, self._stride() / STRIDE) >= RIPE:
            self._keep()

    @torch.inference_mode()
    def _step(self) -> None:
        """Try a step on the waiting events. Where they look like noise, nothing changes."""
        if self._trial and self._agreeing(self._included) is None:
            return  # the scene has stopped, and noise must not spoil its last step
        if agreeing := self._agreeing(0):
            counts, agreement = agreeing
            freedom = ((agreement - DOUBTFUL) / (SURE - DOUBTFUL)).clip(0, 1)[None, None]
            inputs = (torch.from_numpy(each).to(self.state.picture.device) for each in (counts, freedom))
            self._trial, self._included = self.network(self.state, *inputs), int(self.sums[0])

    def _agreeing(self, first: int) -> tuple[np.ndarray, np.ndarray] | None:
        """The counts and the agreement of the waiting events from the `first` on, unless they are all noise."""
        counts = _binned(self.waiting[first : self.sums[0]], self.fired.size).reshape(1, -1, *self.fired.shape)
        agreement = _agreement(counts[0, :BINS].sum(0))
        return (counts, agreement) if agreement.max() >= SURE else None

    @torch.inference_mode()
    def _draw(self) -> None:
        """Each picture that was asked for lies as far through the step as its events do."""
        step, included = self._trial, self._included
        pictures = [(step.state if step else self.state).picture[0]] * len(self._asked)
        if step and (shares := [count / included for count in self._asked if count < included]):
            pictures[: len(shares)] = partway(self.state, step, step.flow.new_tensor(shares))
        self._drawn += [developed(each[0, : self.shape[0], : self.shape[1]].cpu().numpy()) for each in pictures]
        self._asked = []

    def _stride(self) -> float:
        """How far the scene moved, where the events are."""
        if not (step := self._trial):
            return 0
        every = TILE * step.flow.shape[-1] // self.fired.shape[1]
        squares = np.square(step.flow[0, :, ::every, ::every].cpu().numpy()).sum(0)
        return float(np.average(squares, weights=self.tiles**2)) ** 0.5

    def _keep(self) -> None:
        """How many events make a pixel of motion depends on the scene and the camera, so the last step tells."""
        wanted = self.crowding * STRIDE / stride if (stride := self._stride()) else _FIRST_FULL
        self.full = min(max((self.full * wanted) ** 0.5, _LEAST_FULL), _MOST_FULL)
        if self._trial:
            self.state, self._trial = self._trial.state, None
        for tally in (self.fired, self.tiles, self.sums):
            tally.fill(0)


def prepare(settings: Settings) -> Blank:
    return partial(Filter, settings.network(AloneNet, "alone"))


def developed(picture: np.ndarray) -> np.ndarray:
    """The network's log picture in 0..1. Events tell neither contrast nor brightness, so both are made ordinary."""
    sample = picture[::3, ::3].flatten()
    mean = sample.mean()
    gain = np.float32(min(_THRESHOLD / UNIT, _SPREAD / (sample.std() + 1e-6)))
    light = np.exp(gain * (sample - mean))
    brightest = len(light) * 199 // 200
    white = min(max(np.partition(light, brightest)[brightest], 2 * light.mean()), 4 * light.mean())
    return np.exp(np.minimum(gain * (picture - mean) - np.log(white), 0), dtype=np.float32)


@numba.njit(cache=True)
def _gather(
    x: np.ndarray,
    y: np.ndarray,
    p: np.ndarray,
    waiting: np.ndarray,
    fired: np.ndarray,
    tiles: np.ndarray,
    sums: np.ndarray,
    limit: float,
) -> int:
    """Add events to those `waiting`, until Σn³ / Σn² reaches `limit` or there is no room. Returns how many."""
    count, squares, cubes = sums
    taken = 0
    while taken < len(x) and count < len(waiting) and cubes < limit * max(squares, 1):
        column, row = np.int64(x[taken]), np.int64(y[taken])
        if fired[row, column] < COUNTED:
            n = tiles[row // TILE, column // TILE]
            tiles[row // TILE, column // TILE] = n + 1
            squares, cubes = squares + 2 * n + 1, cubes + 3 * n * (n + 1) + 1
        if fired[row, column] < _MOST:
            fired[row, column] += 1
            waiting[count] = 2 * (row * fired.shape[1] + column) + (p[taken] > 0)
            count += 1
        taken += 1
    sums[0], sums[1], sums[2] = count, squares, cubes
    return taken


@numba.njit(cache=True, fastmath=True)
def _agreement(signed: np.ndarray) -> np.ndarray:
    """For each patch of `MULTIPLE` squared, how far pixels near it agree in sign with their neighbours.

    An edge fires a row of pixels alike. False events and hot pixels are independent, even if most are ON. The unit is
    the standard deviation that chance would give, in the best of the surrounding patches or in all of them together.
    """
    height, width = signed.shape
    signs = np.minimum(np.maximum(signed, np.float32(-1)), np.float32(1))
    rows, columns = height // MULTIPLE, width // MULTIPLE
    sums, squares = np.zeros((rows, columns)), np.zeros((rows, columns))
    for i, j in np.ndindex(rows, columns):
        patch = signs[i * MULTIPLE : (i + 1) * MULTIPLE, j * MULTIPLE : (j + 1) * MULTIPLE]
        mean, total, spread = patch.mean(), 0.0, 0.0
        for y in range(MULTIPLE - 1):
            for x in range(MULTIPLE - 1):
                product = (patch[y, x] - mean) * (patch[y, x + 1] + patch[y + 1, x] - 2 * mean)
                total, spread = total + product, spread + product * product
        sums[i, j], squares[i, j] = total, spread
    own, agreement = sums / np.sqrt(squares + 1), np.empty((rows, columns), np.float32)
    for i, j in np.ndindex(rows, columns):
        near = slice(max(i - 1, 0), i + 2), slice(max(j - 1, 0), j + 2)
        agreement[i, j] = max(own[near].max(), sums[near].sum() / np.sqrt(squares[near].sum() + 1))
    return agreement


@numba.njit(cache=True)
def _binned(waiting: np.ndarray, pixels: int) -> np.ndarray:
    """The network's `counts`, with the pixels in one row."""
    counts = np.zeros((BINS + 1, pixels), np.float32)
    for place in range(BINS):
        for event in waiting[place * len(waiting) // BINS : (place + 1) * len(waiting) // BINS]:
            counts[place, event >> 1] += 2 * (event & 1) - 1
            counts[BINS, event >> 1] += 1
    return counts
