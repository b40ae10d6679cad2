"""Moving scenes made from still photos: a background, and cut-out shapes that travel over it.

A scene can be drawn at any instant and at four times the sensor's resolution, and knows its own velocity. Lengths are
in sensor pixels from the middle of the picture, and time runs from 0 to 1 across the exposure.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numba
import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

ZOOM = 4  # photo pixels to a sensor pixel, for a sharp lens
_POWERS = np.arange(1, 4)


@dataclass(frozen=True)
class Photo:
    """A grey photo in 0..1, and the same as a sensor with pixels `ZOOM` times as large feels it."""

    sharp: np.ndarray
    smooth: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray) -> Photo:
        distance = np.abs(np.arange(1 - 2 * ZOOM, 2 * ZOOM)) / ZOOM
        cubic = np.where(
            distance < 1, np.polyval([1.5, -2.5, 0, 1], distance), np.polyval([-0.5, 2.5, -4, 2], distance)
        )
        sharp = smooth = np.ascontiguousarray(image, np.float32)
        for axis in (0, 1):
            smooth = ndimage.convolve1d(smooth, cubic / cubic.sum(), axis, mode="mirror")
        return cls(sharp, smooth.clip(0, 1))


@dataclass(frozen=True)
class Layer:
    """One photo in motion.

    The point (x, y) at time t shows what lay at (x, y) − d at mid-exposure, where
    d = Σⱼ (offset[j] + Σᵢ motion[i, j] · (t − ½)^(i + 1)) · (1, x, y, x², xy, y²)[j].
    """

    photo: Photo
    placement: np.ndarray  # 2×3, from (x, y, 1) to the photo's column and row
    motion: np.ndarray  # 3×6×2
    outline: np.ndarray | None = None  # signed distance to the cut-out's edge, positive inside, over the whole scene
    gain: float = 1.0
    offset: np.ndarray | float = 0.0  # 6×2

    def shifts(self, at: ArrayLike) -> np.ndarray:
        """The coefficients of d at the instants `at`, as N×6×2."""
        return self.offset + np.tensordot((np.reshape(at, (-1, 1)) - 0.5) ** _POWERS, self.motion, 1)


@dataclass(frozen=True)
class Scene:
    """Layers from back to front, before a sensor of size `shape`."""

    layers: Sequence[Layer]
    shape: tuple[int, int]

    def render(self, at: ArrayLike, scale: int = 1) -> np.ndarray:
        """Sharp frames at the instants `at`, as N×H×W, or `scale` times as large."""
        return self._paint(at, scale, velocity=False)[:, 0]

    def velocity(self, at: ArrayLike, scale: float = 1) -> np.ndarray:
        """Pixels an exposure in x and y, as N×2×H×W; exact where a layer slides without turning or stretching."""
        return self._paint(at, scale, velocity=True)

    def neighbour(self, end: int, gap: float = 0, length: float = 1) -> Scene:
        """The same layers in another exposure, a `gap` before the start (`end` 0) or after the end (`end` 1) of this.

        It lasts `length` times as long. Its layers repeat their paths, since a cubic that is carried on soon flies off.
        """
        layers = []
        for layer in self.layers:
            ends, moved = layer.shifts([0, 1]), replace(layer, motion=length * layer.motion, offset=0.0)
            meeting = ends[end] + gap * (ends[end] - ends[1 - end])
            layers.append(replace(moved, offset=meeting - moved.shifts(1 - end)[0]))
        return replace(self, layers=layers)

    def calmer(self, times: float) -> Scene:
        """Paths that bend as much in so many exposures as these do in one."""
        gentler = times ** (1.0 - _POWERS[:, None, None])
        return replace(self, layers=[replace(layer, motion=gentler * layer.motion) for layer in self.layers])

    def later(self, delay: float) -> Scene:
        """The same paths, carried on for `delay` exposures. Make them `calmer` first."""
        binomials = np.array([[1, 2 * delay, 3 * delay**2], [0, 1, 3 * delay], [0, 0, 1]])
        layers = [
            replace(layer, motion=np.tensordot(binomials, layer.motion, 1), offset=layer.shifts(0.5 + delay)[0])
            for layer in self.layers
        ]
        return replace(self, layers=layers)

    def _paint(self, at: ArrayLike, scale: float, velocity: bool) -> np.ndarray:
        since = np.reshape(at, (-1, 1)) - 0.5
        canvas = np.zeros((len(since), 1 + velocity, *(round(side * scale) for side in self.shape)), np.float32)
        for layer in self.layers:
            rates = np.tensordot(_POWERS * since ** (_POWERS - 1), layer.motion, 1) if velocity else None
            photo = layer.photo.sharp if scale > 1 else layer.photo.smooth
            _paint(canvas, float(scale), photo, layer.gain, layer.placement, layer.outline, layer.shifts(at), rates)
        return canvas


def random_scene(
    photos: Sequence[Photo],
    shape: tuple[int, int],
    speeds: Sequence[float],
    seed: int | np.random.Generator = 0,
    *,
    zoom: float = ZOOM,
    wobble: float = 0.1,
    gains: Sequence[float] | None = None,
    sizes: tuple[float, float] = (0.07, 0.6),
) -> Scene:
    """A background that moves `speeds[0]` pixels in an exposure, and one cut-out for each further speed.

    A `zoom` below 4 looks like a softer lens. `wobble` is how far motion departs from a steady slide: paths bend, and
    layers turn, stretch and flex. `sizes` bounds a cut-out's half-length, as a share of the picture.
    """
    rng = np.random.default_rng(seed)
    layers = []
    for depth, (speed, gain) in enumerate(zip(speeds, gains or [1.0] * len(speeds), strict=True)):
        photo = photos[int(rng.integers(len(photos)))]
        outline = _random_outline(rng, shape, sizes) if depth else None
        motion = speed * _random_motion(rng, max(shape), wobble)
        layers.append(Layer(photo, _random_placement(rng, photo, shape, zoom), motion, outline, gain))
    return Scene(layers, shape)


def _random_placement(rng: np.random.Generator, photo: Photo, shape: tuple[int, int], zoom: float) -> np.ndarray:
    size = np.array(photo.sharp.shape[::-1])
    slack = np.maximum(size - zoom * np.array(shape[::-1]), 0)
    return np.column_stack([zoom * np.eye(2), size / 2 + slack * rng.uniform(-0.5, 0.5, 2)])


def _random_motion(rng: np.random.Generator, size: int, wobble: float) -> np.ndarray:
    reach = np.array([1, 2 / size, 2 / size, 2 / size**2, 2 / size**2, 2 / size**2])
    motion = wobble * rng.standard_normal((3, 6, 2)) * reach[:, None]
    motion[1:, 1:] *= 0.3
    heading = rng.uniform(0, 2 * np.pi)
    motion[0, 0] = np.cos(heading), np.sin(heading)
    return motion


def _random_outline(rng: np.random.Generator, shape: tuple[int, int], sizes: tuple[float, float]) -> np.ndarray:
    """A shape between a box, a stick and a blob."""
    y, x = np.indices(shape, np.float32, sparse=True)
    y, x = y - rng.uniform(0.1, 0.9) * shape[0], x - rng.uniform(0.1, 0.9) * shape[1]
    angle = rng.uniform(0, np.pi)
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    length = min(shape) * np.exp(rng.uniform(*np.log(sizes)))
    width = max(length * rng.uniform(0.15, 1), 1.5)
    across = across + rng.uniform(0, 0.2) * length * np.sin(along * rng.uniform(1, 4) / length + angle * 2)
    corner = width * min(rng.uniform(0, 1.6), 1)
    beyond = np.abs(along) - length + corner, np.abs(across) - width + corner
    outside = np.hypot(*(np.maximum(side, 0) for side in beyond)) + np.minimum(np.maximum(*beyond), 0)
    return (corner - outside).astype(np.float32)


@numba.njit(cache=True, fastmath=True)
def _paint(
    canvas: np.ndarray,
    scale: float,
    photo: np.ndarray,
    gain: float,
    placement: np.ndarray,
    outline: np.ndarray | None,
    shifts: np.ndarray,
    rates: np.ndarray | None,
) -> None:
    """Lay one layer over `canvas`: its brightness or, given `rates`, its velocity."""
    count, _, height, width = canvas.shape
    for index in range(count):
        for row in range(height):
            y = (row - (height - 1) / 2) / scale
            for column in range(width):
                x = (column - (width - 1) / 2) / scale
                u, v = x - _quadratic(shifts, index, 0, x, y), y - _quadratic(shifts, index, 1, x, y)
                cover = 1.0
                if outline is not None:
                    inside = _sample(outline, u + (outline.shape[1] - 1) / 2, v + (outline.shape[0] - 1) / 2)
                    cover = min(inside * max(scale / 2, 0.8) + 0.5, 1.0)
                    if cover <= 0:
                        continue
                if rates is not None:
                    for axis in range(2):
                        if cover > 0.5:
                            canvas[index, axis, row, column] = _quadratic(rates, index, axis, x, y)
                else:
                    source_x = placement[0, 0] * u + placement[0, 1] * v + placement[0, 2]
                    source_y = placement[1, 0] * u + placement[1, 1] * v + placement[1, 2]
                    behind = canvas[index, 0, row, column]
                    canvas[index, 0, row, column] += cover * (gain * _sample(photo, source_x, source_y) - behind)


@numba.njit(inline="always")
def _quadratic(c: np.ndarray, n: int, axis: int, x: float, y: float) -> float:
    constant = c[n, 0, axis] + y * (c[n, 2, axis] + y * c[n, 5, axis])
    return constant + x * (c[n, 1, axis] + y * c[n, 4, axis] + x * c[n, 3, axis])


@numba.njit(inline="always")
def _sample(image: np.ndarray, x: float, y: float) -> float:
    """Bilinear lookup in an image that is mirrored at its edges."""
    x, y = _mirror(x, image.shape[1] - 1.001), _mirror(y, image.shape[0] - 1.001)
    left, top = int(x), int(y)
    upper = image[top, left] + (x - left) * (image[top, left + 1] - image[top, left])
    lower = image[top + 1, left] + (x - left) * (image[top + 1, left + 1] - image[top + 1, left])
    return upper + (y - top) * (lower - upper)


@numba.njit(inline="always")
def _mirror(position: float, last: float) -> float:
    return position if 0 <= position <= last else last - abs(abs(position) % (2 * last) - last)
