"""Motion within an exposure: a closed-form first guess, and following it through time."""

import torch
from torch import Tensor
from torch.nn import functional

HINTS = 14  # channels that `motion_hints` returns
TERMS = 4  # vectors that describe a pixel's motion: its velocity's mean, slope and bend in time, and the acceleration
_MOST_STEERED = 0.85
_AGREED = 5.0  # pixels an exposure by which two measurements of one velocity may differ


def halve(pictures: Tensor) -> Tensor:
    """Means of 2×2 blocks; several times quicker than `avg_pool2d` on a CPU."""
    rows = pictures[..., ::2, :] + pictures[..., 1::2, :]
    return (rows[..., ::2] + rows[..., 1::2]).mul_(0.25)


def motion_hints(video: Tensor) -> Tensor:
    """Lucas–Kanade on a rough log-intensity `video` (B×T×H×W, T odd), at half its size.

    Solves ∇L·v + ∂L/∂t = 0 by least squares, for each half of the time and in a small and a large window. The
    velocities come with the strength and direction of the edges, which say how far to trust them.
    """
    between = functional.pad(video[:, 1:] + video[:, :-1], (1, 1, 1, 1), "replicate")
    dx = between[..., 1:-1, 2:] - between[..., 1:-1, :-2]
    dy = between[..., 2:, 1:-1] - between[..., :-2, 1:-1]
    dt = video.diff(dim=1)
    products = [(a * b).unflatten(1, (2, -1)).mean(2) for a, b in ((dx, dx), (dx, dy), (dy, dy), (dx, dt), (dy, dt))]
    near = functional.avg_pool2d(halve(torch.cat(products, 1)).contiguous(memory_format=torch.channels_last), 3, 1, 1)
    far = functional.avg_pool2d(near, 5, 1, 2)
    xx, xy, yy, xt, yt = torch.stack([near, far], 2).flatten(1, 2).contiguous().chunk(5, 1)
    strength = xx + yy + 0.004
    xx, yy = xx + 0.02 * strength, yy + 0.02 * strength  # a straight edge does not show motion along itself
    determinant = (xx * yy - xy * xy) / dt.shape[1]
    velocities = torch.cat([xy * yt - yy * xt, xy * xt - xx * yt], 1) / determinant.repeat(1, 2, 1, 1)
    edges = torch.cat([strength.log() / 3 + 1, (xx - yy) / strength, 2 * xy / strength], 1)[:, ::2]
    return torch.cat([velocities.clamp(-6, 6), edges], 1)


def velocity(motion: Tensor, at: Tensor) -> Tensor:
    """Pixels an exposure, B×N×2×h×w, at the B×N instants `at`, from B×(2·TERMS)×h×w `motion`."""
    return torch.einsum("bnk,bkchw->bnchw", _in_time(at), motion.unflatten(1, (TERMS, 2))[:, :-1])


def trajectories(motion: Tensor, shape: torch.Size) -> Tensor:
    """`motion` and each pixel's own place, at full size and in the layout and units that `follow` needs."""
    height, width = shape
    motion = motion * motion.new_tensor([2 / width, 2 / height] * TERMS).view(-1, 1, 1)
    terms = functional.interpolate(motion, (height, width), mode="bilinear")
    paths = motion.new_empty(len(motion), TERMS + 1, height, width, 2)
    for axis, side in enumerate((width, height)):
        places = (2 * torch.arange(side, device=motion.device) + 1) / side - 1
        paths[:, :-1, ..., axis] = terms[:, axis::2]
        paths[:, -1, ..., axis] = places[:, None] if axis else places
    return paths.flatten(2)


def follow(views: Tensor, times: Tensor, paths: Tensor, at: Tensor, sharply: bool = False) -> Tensor:
    """What each pixel at the B×N instants `at` looked like in B×V×H×W `views` taken at V `times`: B×N×V×H×W."""
    return _read(views, _places(times, paths, at, views.shape[-1]), sharply)


def steered(paths: Tensor, flows: Tensor, delays: Tensor, trust: Tensor) -> Tensor:
    """`paths`, drawn towards a parabola through the neighbouring exposures wherever the two roughly agree.

    The B×2×H×W×2 optical `flows` lead from this exposure's middle to theirs, which lie B×2 `delays` away, in exposures.
    So long a step measures a smooth motion far better than one exposure can, and says nothing of an erratic one.
    Where the B×2×H×W `trust` in one flow is low, the other stands in for it.
    """
    height, width = flows.shape[2:4]
    units, delays = flows.new_tensor([2 / width, 2 / height]), delays[..., None, None, None]
    (before, after), (since, until) = (flows / delays).unbind(1), delays.abs().unbind(1)
    early, late = trust[..., None].unbind(1)
    either = before.lerp(after, late / (early + late + 1e-6))
    before, after = either.lerp(before, early), either.lerp(after, late)
    mean, acceleration = before.lerp(after, since / (since + until)), 2 * (after - before) / (since + until)
    shown = torch.stack([mean, acceleration / 2, torch.zeros_like(mean), acceleration], 1)
    own = paths[:, :TERMS].view_as(shown)
    apart = torch.add(*(shown[:, :2] - own[:, :2].detach() / units).square().split(1, -1))
    agreement = torch.exp(-(apart[:, :1] + apart[:, 1:] / 4) / _AGREED**2)
    share = _MOST_STEERED * agreement * torch.maximum(early, late)[:, None]
    return torch.cat([own.lerp(shown * units, share).flatten(2), paths[:, TERMS:]], 1)


def follow_across(middles: Tensor, flows: Tensor, paths: Tensor, at: Tensor) -> Tensor:
    """What each pixel at the B×N instants `at` looked like in the neighbouring exposures: B×N×2×H×W.

    `middles` is B×2×H×W, the middle pictures of the exposure before and of the one after. The B×2×H×W×2 optical
    `flows` lead to them from this exposure's middle. Both steps are added up, so a picture is resampled once.
    """
    return _read(middles, _places_across(flows, paths, at).flatten(0, 1))


def steps_across(flows: Tensor, paths: Tensor, at: Tensor) -> Tensor:
    """How far `follow_across` goes from each pixel, as B×N×2×H×W×2."""
    height, width = flows.shape[2:4]
    places = _places_across(flows, paths, at).unflatten(2, (-1, height)).transpose(1, 2)
    return (places - paths[:, -1].view(-1, 1, 1, height, width, 2)) * flows.new_tensor([width / 2, height / 2])


def carry(ends: Tensor, flows: Tensor, paths: Tensor, at: Tensor) -> Tensor:
    """The B×2×H×W pictures at a gap's two ends, moved at a steady speed to the B×N instants `at`: B×N×2×H×W.

    `flows` is the optical flow between them, forward and backward, as B×2×H×W×2.
    """
    height, width = ends.shape[-2:]
    t, (forward, backward) = at[..., None, None, None], flows[:, :, None].unbind(1)
    velocity = ((1 - t) * forward - t * backward) * flows.new_tensor([2 / width, 2 / height])
    grid = paths[:, -1].view(-1, 1, 1, height, width, 2) + torch.stack([-t * velocity, (1 - t) * velocity], 1)
    return _read(ends, grid.reshape(2 * len(ends), -1, width, 2))


def _places(times: Tensor, paths: Tensor, at: Tensor, width: int) -> Tensor:
    """Where each pixel at the B×N instants `at` lies at the V `times`, as a (B·V)×(N·H)×W×2 grid for `grid_sample`."""
    delay = (times[:, None] - at[:, None])[..., None]
    steps = torch.cat([delay * _in_time(at)[:, None], delay**2 / 2, torch.ones_like(delay)], -1)
    return torch.bmm(steps.flatten(1, 2), paths).view(len(paths) * len(times), -1, width, 2)


def _places_across(flows: Tensor, paths: Tensor, at: Tensor) -> Tensor:
    height, width = flows.shape[2:4]
    grid = _places(flows.new_tensor([0.5]), paths, at, width)
    steps = functional.grid_sample(flows.permute(0, 1, 4, 2, 3).flatten(1, 2), grid, "nearest", "border", False)
    steps = steps.unflatten(1, (2, 2)).permute(0, 1, 3, 4, 2)
    return torch.addcmul(grid[:, None], steps, flows.new_tensor([2 / width, 2 / height]))


def _read(pictures: Tensor, grid: Tensor, sharply: bool = True) -> Tensor:
    """B×V×H×W `pictures` at such a grid, as B×N×V×H×W. Bilinear reading is quicker, and blurs: it suits noisy ones."""
    mode = "bicubic" if sharply else "bilinear"
    seen = functional.grid_sample(pictures.flatten(0, 1)[:, None], grid, mode, "border", False)
    return seen.view(*pictures.shape[:2], -1, *pictures.shape[2:]).transpose(1, 2)


def _in_time(at: Tensor) -> Tensor:
    centred = 2 * at - 1
    return torch.stack([torch.ones_like(at), centred, centred**2 - 1 / 3], -1)
