# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Can we see with no frames at all?
#
# Every method so far began from a frame, and used events to mend it. But most event cameras on sale give no frames.
# They report that a pixel grew brighter or darker, and never how bright it is. The picture below was drawn from such a
# camera's events and nothing else.
#
# After this lesson you will be able to
#
# - say what goes wrong when events are simply added up, and what it costs to let the sum leak;
# - derive a filter that uses motion to tell the scene from the sensor's errors, and write it from a blank cell;
# - explain how a recurrent network learns that filter, and run it on events as they arrive.

# %% tags=["parameters"]
out = "../build/figures"  # `make figures` writes into figures/ instead
quick = False  # a small setting, for tests

# %%
import time
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import relume
import torch
from relume import Events, Recording
from relume.course import plots
from relume.course.checks import Trial, check
from relume.course.gallery import Gallery
from relume.evaluation import event_sets
from relume.evaluation.alone import STEP, FireNet, filmed, fitted, fitted_scores
from relume.evaluation.metrics import psnr
from relume.evaluation.sources import Source
from relume.evaluation.tables import Table
from relume.events import alone
from relume.events.alone_net import UNIT, AloneNet, State
from relume.events.simulation.sensor import Camera, Sensor
from relume.media import downloads
from relume.networks import storage
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

gallery = Gallery(out)


def without_frames(name: str) -> tuple[Recording, Source]:
    recording, source = event_sets.real_recording(name)
    return Recording.of_events(recording.events_between(*recording.span), recording.shape), source


def last_picture(recording: Recording, method: str = "fast") -> np.ndarray:
    seconds = np.ptp(recording.span) / 1e6
    *_, (_, picture) = relume.stream(recording, fps=1 / seconds, method=method)
    return picture


prophesee, prophesee_source = without_frames("prophesee.raw")
if quick:
    prophesee = replace(prophesee, event_span=(prophesee.span[1] - 8000, prophesee.span[1]))
opening = last_picture(prophesee)
latest = prophesee.events_between(prophesee.span[1] - 5000, prophesee.span[1])
panels = {"the last 5 ms of events": plots.event_picture(latest, prophesee.shape, 1), "fast": opening}
figure = plots.compare(panels, title=prophesee_source.title)
caption = f"A picture from {np.ptp(prophesee.span) / 1000:.0f} ms of events, with no frame to start from."
gallery.figure("events/alone", figure, prophesee_source, caption=caption)

# %% [markdown]
# ## Adding up
#
# Write $L(x, t)$ for the log brightness at pixel $x$, and $E(x, t)$ for its ON events less its OFF events since the
# start. (In this lesson $E$ is that count, and not the double integral.) [Lesson 2](02_event_camera.py) showed that
# $L(x, t) - L(x, 0) \approx c\,E(x, t)$, where $c$ is the threshold. We do not know $L(x, 0)$, so let us guess zero,
# and call the sum $R = cE$ the pixel's *level*. Its error has two parts:
#
# $$R(x, t) - L(x, t) = -L(x, 0) + c\,N(x, t) .$$
#
# The first is a negative of the first picture, which stays for ever: a *ghost*. The second comes from false events,
# whose signed count is $N$. If they strike a pixel independently, $r$ times a second, each adds $\pm c$ and so adds
# $c^2$ to the variance, which after $t$ seconds is $c^2rt$. An error that grows like this, as $\sqrt t$, is a *random
# walk*.
#
# Two things are lost whatever we do. Doubling the light adds a constant to $L$, and fires the same events. Doubling
# both $c$ and $L$ does too. So events tell neither brightness nor contrast, and before we score a picture we multiply
# it by a gain and add an offset, choosing the two numbers that fit the truth best. That is what `fitted` does.
#
# Our test scene slides along a curve, about a pixel every 5 ms, and then stands still for a minute.

# %%
threshold, steps = 0.2, 48
false_rate = 1.0  # try 0.1 or 3
scene = event_sets.lesson_scene()
motion = np.zeros((3, 6, 2))
motion[:2, 0] = [[40, 80], [0, 80]]  # x = 40τ and y = 80τ + 80τ², as τ goes from −1 to 0
scene = replace(scene, layers=[replace(scene.layers[0], motion=motion)], shape=(112, 112))
instants = np.linspace(-0.5, 0.5, 4 * steps + 1)
frames = scene.render(instants)
shifts = scene.velocity(instants[2::4])[:, ::-1, 0, 0] / steps  # rows and columns in each step
truth, shape, stop = frames[-1], frames.shape[1:], steps * STEP

sensor = Sensor(threshold, noise_events=0, background_rate=false_rate, dark_floor=0.03)
camera = Camera(frames[0], sensor)
moving = camera.watch(frames[1:], np.arange(1, len(frames)) * STEP / 4)
still = camera.watch(frames[-1:], [stop + 60e6])
recording = replace(Recording.of_events(Events.join([moving, still]), shape), event_span=(0, stop + 60 * 10**6))


def added(events: Events, weights: np.ndarray | float = 1) -> np.ndarray:
    """Each pixel's ON events less its OFF events, each counted with its weight."""
    total = np.zeros(shape)
    np.add.at(total, (events.y, events.x), (2.0 * events.p - 1) * weights)
    return total


assert np.isclose(np.var(threshold * added(still)), threshold**2 * false_rate * 60, rtol=0.1)
levels = threshold * added(moving)
panels = {
    "the truth": truth,
    "the sum, as the motion ends": 0.5 + levels / 5,
    "the sum, a minute later": 0.5 + (levels + threshold * added(still)) / 5,
}
caption = "The plain sum of events. The man is there, beside a bright ghost of where he began; then noise buries both."
gallery.figure("events/alone_sum", plots.compare(panels), caption=caption)

# %% [markdown]
# ## Letting the sum leak
#
# Both errors are old news, so the obvious cure is to forget. Between events, let the level decay as
# $\mathrm dR/\mathrm dt = -\alpha R$. An event at time $t_i$ with sign $s_i$ then still counts
# $e^{-\alpha(t - t_i)}$ at time $t$:
#
# $$R(t) = c\sum_i s_i\,e^{-\alpha(t - t_i)} .$$
#
# This *leaky integrator* is the complementary filter of [lesson 8](08_baselines.py), with flat grey in place of its
# frames, and is what `method="cf"` does when there are none.


# %%
def leaky(events: Events, now: int, alpha: float = 2 * np.pi) -> np.ndarray:
    return added(events, np.exp(-alpha * (now - events.t) / 1e6))


def at(recording: Recording, now: int, method: str = "fast") -> np.ndarray:
    """The library's picture at one time."""
    return last_picture(replace(recording, event_span=(0, now)), method)


# The library's filter works on ln(1 + I), from I = 0.5, and in steps of 0.08.
expected = np.expm1(np.log(1.5) + 0.08 * leaky(recording.events_between(0, stop), stop)).clip(0, 1)
np.testing.assert_allclose(at(recording, stop, "cf"), expected, atol=1e-5)

panels = {f"{wait} ms after the stop": at(recording, stop + 1000 * wait, "cf") for wait in (0, 150, 600)}
caption = "With a leak, the ghost becomes a trail and the noise stays small, but the scene fades once it stands still."
gallery.figure("events/alone_leak", plots.compare(panels), caption=caption)

# %% [markdown]
# The leak cannot tell old errors from old truths. It also has a time scale, $1/\alpha$, which suits only one speed. We
# need some other difference between the scene and the errors.
#
# ## Two pictures
#
# There is one: the scene moves, and the errors do not. The ghost and the false events stay at the pixel where they
# arose. Cut time into short steps, numbered by $n$. Suppose that we know the *optical flow* $d$, the distance that the
# scene moves in one step. Then $L_n(x) = L_{n-1}(x - d)$. So if we keep a second estimate $P$, the *picture*, we have
# two guesses at $L_n(x)$:
#
# $$M(x) = P(x - d), \qquad R'(x) = R(x) + c\,\Delta E(x),$$
#
# where $\Delta E$ counts this step's events. Say that their errors are independent, with variances $\sigma_M^2$ and
# $\sigma_R^2$. The mixture $(1 - k)M + kR'$ then has the variance $(1 - k)^2\sigma_M^2 + k^2\sigma_R^2$. Its derivative
# by $k$ is zero at $k = \sigma_M^2/(\sigma_M^2 + \sigma_R^2)$: trust the level as much as the moved picture is in
# doubt. The mixture is better than the level, so we also pull the level some share $m$ of the way towards the new $P$:
#
# $$P \leftarrow M + k\,(R' - M), \qquad R \leftarrow R' + m\,(P - R') .$$
#
# Does the ghost die? Follow the errors of $P$ and $R$, and take one wave $e^{i\omega\cdot x}$ of each, with amplitudes
# $a$ and $b$. The scene moves just as $P$ does, so the error of $M$ is that of $P$, moved. Moving a wave by $d$ gives
# $e^{i\omega\cdot(x - d)}$, which multiplies it by $z = e^{-i\omega\cdot d}$. True events change $R$ just as they
# change $L$, and leave $b$ alone. So a step does this:
#
# $$a \leftarrow (1 - k)\,z\,a + k\,b, \qquad b \leftarrow (1 - m)\,b + m\,a_\text{new} .$$
#
# Since $\lvert z\rvert = 1$, moving makes no error larger. Each line is a weighted average of two complex numbers, and
# an average is shorter than the longer of them unless they are equal. An error can therefore last only if $za = b = a$,
# which needs $z = 1$: the wave looks the same after it has moved. The two lines are a 2×2 matrix, and the size of its
# larger eigenvalue is the share of an error that survives each step. In the code, $k$ is `trust` and $m$ is `mending`.

# %%
trust = 0.1  # try 0.05 or 0.4
mending = 0.1


def survival(phase: float) -> float:
    first_line = np.array([(1 - trust) * np.exp(-1j * phase), trust])
    return np.abs(np.linalg.eigvals([first_line, mending * first_line + [0, 1 - mending]])).max()


def two_pictures(picture: np.ndarray, levels: np.ndarray, change: np.ndarray, d: np.ndarray) -> tuple[np.ndarray, ...]:
    moved, levels = ndimage.shift(picture, d, mode="nearest"), levels + change
    picture = moved + trust * (levels - moved)
    return picture, levels + mending * (picture - levels)


phases = np.linspace(0, np.pi, 100)
survivals = np.array([survival(phase) for phase in phases])
assert np.isclose(survivals[0], 1)
assert (survivals[1:] < 1).all()

picture, mended, history = np.zeros(shape), np.zeros(shape), {}
for step in range(1, steps + 1):
    change = threshold * added(moving.between((step - 1) * STEP + 1, step * STEP))
    picture, mended = history[step] = two_pictures(picture, mended, change, shifts[step - 1])
by_sum, by_two = (psnr(fitted(np.exp(each), truth), truth) for each in (levels, picture))
assert by_two > by_sum + 1

figure, (curve, *others) = plt.subplots(1, 4, figsize=(11, 2.9))
curve.plot(phases, survivals)
curve.set(xlabel="ω · d (radians a step)", ylabel="share of an error that survives")
for axes, step in zip(others, (4, 16, steps), strict=True):
    plots.show(axes, 0.5 + history[step][0] / 4, f"P after {step} steps")
caption = (
    f"Given the true flow, fine detail comes first, and broad shapes follow. The last picture scores {by_two:.1f} dB, "
    f"and the plain sum {by_sum:.1f}."
)
gallery.figure("events/alone_two_pictures", figure, caption=caption)

# %% [markdown]
# Notice that nothing here leaks towards grey. What the filter cannot learn is what the events never told it: broad
# waves need long journeys, and stripes that run along the motion fire no events at all.
#
# ## Learning the filter
#
# We cheated three times. Nobody gives us the flow. The best $k$ and $m$ differ from pixel to pixel: where a surface has
# just come into view, the moved picture is useless. And real ON and OFF thresholds are unequal. `fast` keeps the
# filter's equations, and lets a network choose their numbers.
#
# It is a *recurrent network*: one that runs once a step, and hands a *state* on to its own next run. Ours hands on $P$,
# $R$ and a *memory* of 48 numbers for each 4×4 cell, whose meaning is left to training. It reads a step's events as
# five counts for each pixel. Four are signed, one for each quarter of the events in order of time, so that it can see
# which way an edge goes. The fifth is the unsigned total. A U-Net at a quarter of the size finds what varies slowly,
# such as the flow. Three thin layers then compare the two guesses, and choose $k$ and $m$ for each pixel. Here is the
# whole step, on the trained layers.

# %%
network = storage.load(AloneNet, storage.shipped("alone"), "cpu")


def enlarged(planes: Tensor, times: int = 4) -> Tensor:
    return functional.interpolate(planes, scale_factor=times, mode="bilinear")


def moved_by(picture: Tensor, flow: Tensor) -> Tensor:
    """P(x − d). `grid_sample` wants the places to look at as x and y, from −1 to 1."""
    rows, columns = torch.meshgrid(*(torch.arange(side) for side in shape), indexing="ij")
    places = torch.stack([columns - flow[:, 0], rows - flow[:, 1]], -1) / (torch.tensor(shape[::-1]) - 1)
    return functional.grid_sample(picture, 2 * places - 1, "bicubic", "border", align_corners=True)


def one_step(state: State, counts: Tensor) -> tuple[State, Tensor, Tensor]:
    """The next state, the flow and k, from 1×5×H×W counts. The odd constants only bring inputs to a similar size."""
    picture, levels, memory = state
    seen, surround = 0.6 * counts.clamp(-6, 6), enlarged(functional.avg_pool2d(picture, 16), 16)
    inputs = torch.cat([seen, 2 * (levels - picture), 2 * (picture - surround), picture / 2], 1)
    features = network.trunk(network.read(inputs) + network.recall(memory))  # 1×48×H/4×W/4
    flow, moving, gain, skew = network.steer(features).split([2, 1, 1, 1], 1)
    flow, moving = enlarged(2 * flow), enlarged((moving + 2).sigmoid())
    gain, skew = 1 + enlarged(functional.softsign(gain)), enlarged(functional.softsign(skew))

    moved = moved_by(picture, flow)  # M
    levels = levels + UNIT * (gain * counts[:, :4].sum(1, keepdim=True) + skew * counts[:, 4:])  # R′
    apart = (levels - moved).clamp(-4, 4)
    detail = network.compare(torch.cat([seen, 2 * apart, 2 * (moved - surround), 2 * (picture - moved)], 1))
    detail = network.think((detail + functional.interpolate(network.advise(features), scale_factor=2)).relu()).relu()
    k, touch, m, lag = functional.pixel_shuffle(network.decide(detail), 2).chunk(4, 1)  # each 1×1×H×W

    proposed = moved + k.sigmoid() * apart + UNIT * touch  # the filter, and a free correction
    picture = picture + moving * (proposed - picture)  # where nothing moves, nothing changes
    levels = (moved + apart).lerp(picture + UNIT * lag, (m - 1).sigmoid())
    news, share = network.remember(features).chunk(2, 1)
    memory = memory.lerp(news.clamp(-2, 2), share.sigmoid())
    return State(picture - picture.mean(), levels - picture.mean(), memory), flow, k.sigmoid()


def counts_of(events: Events) -> Tensor:
    quarters = [added(events[part]) for part in np.array_split(np.arange(len(events)), 4)]
    return torch.tensor(np.stack([*quarters, added(events, 2.0 * events.p - 1)]), dtype=torch.float32)[None]


state = network.blank(1, *shape)
for begin in range(0, stop, 2 * STEP):
    counts = counts_of(moving.between(begin + 1, begin + 2 * STEP))
    expected = network(state, counts).state
    state, flow, k = one_step(state, counts)
    torch.testing.assert_close(state, expected, atol=2e-3, rtol=0)

found = flow[0].flatten(1).median(1).values.numpy()[::-1]
wrong = np.linalg.norm(found - shifts[-2:].sum(0)) / np.linalg.norm(shifts[-2:].sum(0))
assert wrong < 0.5
panels = {
    "the step's events": plots.event_picture(moving.between(stop - 2 * STEP, stop), shape),
    "the levels R": alone.developed(state.levels[0, 0].numpy()),
    "k, from 0 (black) to 1": k[0, 0].numpy(),
    "the picture P": alone.developed(state.picture[0, 0].numpy()),
}
by_network = psnr(fitted(panels["the picture P"], truth), truth)
caption = (
    f"Inside the network's last step. Its median flow is wrong by {wrong:.0%}, "
    f"and its picture scores {by_network:.1f} dB."
)
gallery.figure("events/alone_inside", plots.compare(panels), caption=caption)

# %% [markdown]
# Notice that $k$ is highest along the moving edges, where the events have most to say.
#
# To train the network, we unroll five steps, as in [lesson 6](06_unrolling.py), and compare each picture with the
# truth. The next five steps start from the state that those left, but gradients stop at the join. This is called
# *truncated backpropagation through time*. It lets a scene run for hundreds of steps at the cost of five, so that the
# network meets its own old mistakes and learns to mend them. The scenes stop and start, and each has its own faulty
# camera.
#
# ## When to take a step
#
# A step every 5 ms would be far too seldom for a bullet, and far too often for a snail. What matters is how far the
# scene has moved, and the events themselves measure that. Cut the sensor into tiles of 8×8, and let $n$ be a tile's
# count of waiting events, with at most ten from any pixel. We take a step when the *crowding*
#
# $$\frac1{64}\,\frac{\sum n^3}{\sum n^2}$$
#
# reaches a limit. The sums run over the tiles, so it is a mean of $n/64$ in which each tile has the weight $n^2$, so
# one small thing that moves in a large, still scene sets the pace. After each step, the flow that the network found
# tells us whether the limit was too high or too low, and we move it towards three pixels a step. A picture that is
# wanted sooner waits for the end of its step. If it comes after a share $u$ of the step's events, we warp the picture
# before the step forwards by $u$ times the flow, warp the one after it back by $1 - u$ times the flow, and cross-fade
# them. Once four pictures are waiting, the network runs on the events that there are. If those are few, that state is
# shown but not kept.
#
# False events crowd too, if we wait long enough, and thousands of slightly wrong steps would wear the picture away. But
# an edge fires neighbouring pixels alike, and noise does not. Let $s$ be the sign of each pixel's count, less the mean
# sign nearby, and let $q$ be the product of two neighbours' $s$. For noise, each $q$ has the mean zero and they are
# uncorrelated, so $\sum q$ has a variance of about $\sum q^2$, and
#
# $$Z = \sum q \Big/ \sqrt{\sum q^2}$$
#
# is rarely above 2 or 3. The library finds $Z$ around each patch of 16×16 pixels, and lets the picture change only
# where $Z$ is larger than that.
#
# No clock appears in any of this. We can test that by playing the same events a thousand times as slowly. Then we wait
# out the still minute.

# %%
slowed = replace(Recording.of_events(replace(moving, t=1000 * moving.t), shape), event_span=(0, 1000 * stop))
np.testing.assert_array_equal(last_picture(slowed), at(replace(recording, source=moving), stop))

figure, axes = plt.subplots()
times = stop + np.concatenate([[0], np.geomspace(0.01, 60, 15) * 1e6]).astype(int)
fast, before, curves = alone.Filter(network, shape), -1, {"fast": [], "the leaky sum": [], "the plain sum": []}
for now in times:
    fast.advance(recording.events_between(before + 1, now), now)
    fast.ask()
    so_far, before = recording.events_between(0, now), now
    pictures = *fast.drawn(every=True), np.exp(threshold * leaky(so_far, now)), np.exp(threshold * added(so_far))
    for curve, picture in zip(curves.values(), pictures, strict=True):
        curve.append(psnr(fitted(picture, truth), truth))
for name, curve in curves.items():
    axes.semilogx((times[1:] - stop) / 1e6, curve[1:], label=name)
axes.axhline(psnr(np.full(shape, truth.mean()), truth), color="0.6", linestyle=":", label="flat grey")
axes.set(xlabel="seconds since the scene stopped", ylabel="PSNR (dB)")
axes.legend()
lost = curves["fast"][0] - curves["fast"][-1]
assert lost < 1
caption = f"After a still minute, with {60 * false_rate:.0f} false events in each pixel, fast's score has changed by "
gallery.figure(
    "events/alone_still", figure, caption=f"{caption}{abs(lost):.1f} dB. Both sums have sunk towards flat grey."
)

# %% [markdown]
# ## How good is it?
#
# The rival is FireNet, by Scheerlinck and others (2020), a small recurrent network with no filter built in. We run our
# own implementation on its authors' weights. It steps by the clock, so it gets the best of three step lengths. It was
# trained on another simulator, and these scenes come from one that is like our own, which favours us: the real
# recordings after the table are the fairer test.

# %%
takes = [filmed(seed) for seed in range(2 if quick else 8)]
scored = [16, 24, 32]  # steps, from the second half of each take
checkpoint = downloads.download("firenet.pth")
firenet = FireNet(checkpoint) if checkpoint else None


def row(name: str, every: int = 1) -> dict[str, str]:
    started, pictures, truths = time.process_time(), [], []
    for take, true in takes:
        times = range(0, take.span[1] + 1, every * STEP)
        if firenet and name == "FireNet":
            video = list(firenet.video(take, times))
        else:
            video = [picture for _, picture in relume.stream(take, 1e6 / STEP, method=name)]
        pictures += [video[step // every] for step in scored]
        truths += list(true[scored])
    each = (time.process_time() - started) / len(takes) / len(times)
    scores = fitted_scores(pictures, truths)
    return {
        "method": name,
        "PSNR": f"{scores[0]:.2f}",
        "SSIM": f"{scores[1]:.3f}",
        "CPU ms a picture": f"{1e3 * each:.1f}",
    }


rows = [row("cf"), row("mr")]
if firenet:
    rows.append(max((row("FireNet", every) for every in (1, 2, 4)), key=lambda each: each["SSIM"]))
rows.append(row("fast"))
assert all(float(rows[-1]["SSIM"]) > float(each["SSIM"]) for each in rows[:-1])
caption = (
    f"Events alone, on {len(takes)} scenes of moving photos at 128×96, after fitting each picture's gain and offset."
)
gallery.table("events/alone", Table(rows, caption))

# %%
real = {"alone_prophesee": (prophesee, prophesee_source, (0.05, 0.55, 0.4), 8000)}  # with FireNet's step, in µs
if not quick:
    real["alone_cups"] = *without_frames("cups"), (0.1, 0.25, 0.5), 10_000
for name, (events_only, source, zoom, length) in real.items():
    panels = {"cf": last_picture(events_only, "cf")}
    if firenet:
        # Its memory is short, so its last steps are enough.
        end, count = events_only.span[1], min(np.ptp(events_only.span) // length, 80)
        recent = replace(events_only, event_span=(end - count * length, end))
        *_, picture = firenet.video(recent, range(end - (count - 1) * length, end + 1, length))
        panels["FireNet, stretched to 0..1"] = np.interp(picture, np.percentile(picture, [0.5, 99.5]), [0, 1])
    panels["fast"] = opening if events_only is prophesee else last_picture(events_only)
    figure = plots.compare(panels, title=source.title, zoom=zoom)
    gallery.figure(f"events/{name}", figure, source, caption="The end of a recording, drawn from its events alone.")

# %% [markdown]
# Our network draws no speckle, but it keeps the trails of small, quick things, and smooths away some faint detail that
# the leaky sum, `cf`, keeps. Look too for what no method can know. A part of the scene that never moved across the
# sensor stays grey, and the brightness of a large plain area is only a guess.
#
# ## As the events arrive
#
# No picture above waited for more than the next three, so pictures can be drawn while the camera runs. `relume.Live`
# takes packets of events, and returns the pictures that are ready. To try it without a camera, we replay a file at its
# own speed: the loop hands over whatever events have come due by the wall clock. If drawing falls behind, the next
# packet is simply longer.

# %%
street, street_source = without_frames("street.aedat4")
if quick:
    street = Recording.of_events(street.events_between(street.span[0], street.span[0] + 400_000), street.shape)
live, shown, delays = relume.Live(street.shape, fps=20), [], []
sent, started = street.span[0] - 1, time.perf_counter()


def camera_clock() -> int:
    return street.span[0] + int(1e6 * (time.perf_counter() - started))


while sent < street.span[1]:
    time.sleep(0.005)
    now = min(camera_clock(), street.span[1])
    packet, sent = street.events_between(sent + 1, now), now
    for moment, picture in live.push(packet.t, packet.x, packet.y, packet.p, until=now):
        shown.append(picture)  # a program would put it on the screen here
        delays.append((camera_clock() - moment) / 1000)
shown += [picture for _, picture in live.close()]

np.testing.assert_array_equal(shown, [picture for _, picture in relume.stream(street, fps=20)])
caption = (
    f"A fixed camera above a street, replayed live. The median picture was ready {np.median(delays):.0f} ms after its "
    "moment. Only what moves is ever seen."
)
gallery.animation("events/alone_live", {"relume.Live": shown}, street_source, rate=20, caption=caption)

# %% [markdown]
# The assertion says that the video is the very one that `stream` draws from the whole file, however the packets fell.
# [The manual](../docs/events-alone.md) shows how to give `Live` frames as well.
#
# ## Exercises
#
# **1. Warm-up.** False events strike a pixel `rate` times a second. What standard deviation do they leave in the leaky
# integrator, after a long time? Hint: each event of age $\tau$ adds $c^2e^{-2\alpha\tau}$ to the variance.


# %% tags=["exercise"]
def leaky_noise(threshold: float, rate: float, alpha: float) -> float:
    # BEGIN SOLUTION
    # There are r dτ events of each age, and the integral of exp(−2ατ) is 1 / 2α.
    return threshold * np.sqrt(rate / (2 * alpha))
    # END SOLUTION


# %% tags=["check"]
trials = {}
for alpha in (0.2, 1.0):
    measured = np.std(0.3 * leaky(still, recording.span[1], alpha))
    trials[f"the still minute, with c = 0.3 and α = {alpha}"] = Trial(
        (0.3, false_rate, alpha), measured, 0.08 * measured
    )
check(leaky_noise, trials)

# %% tags=["test"]
assert check(leaky_noise, trials)
assert not check(lambda c, rate, alpha: c * np.sqrt(rate / alpha), trials)
assert not check(lambda c, rate, alpha: c**2 * rate / (2 * alpha), trials)

# %% [markdown]
# **2. The two-picture filter.** Write it for one row of pixels that is joined into a ring. The scene moves `d` whole
# pixels to the right in each step, which `np.roll` can do. Row $n$ of `changes` is $c\,\Delta E$ for step $n$. Start
# $P$ and $R$ at zero, and return the last $P$.


# %% tags=["exercise"]
def follow(changes: np.ndarray, d: int, k: float, m: float) -> np.ndarray:
    # BEGIN SOLUTION
    picture = levels = np.zeros(changes.shape[1])
    for change in changes:
        moved, levels = np.roll(picture, d), levels + change
        picture = moved + k * (levels - moved)
        levels = levels + m * (picture - levels)
    return picture
    # END SOLUTION


# %% tags=["check"]
ring = np.array([0.0, 3, 1, -2, 0, -1, -1])
changes = np.diff([np.roll(ring, 2 * step) for step in range(701)], axis=0)
trials = {
    "one step with k = 0.25": Trial((np.array([[4.0, 0, 0]]), 1, 0.25, 0.5), [1, 0, 0]),
    "two steps with k = 0.25 and m = 0.5": Trial((np.array([[4.0, 0, 0], [0, 0, 0]]), 1, 0.25, 0.5), [0.625, 0.75, 0]),
    "700 steps, after which the ghost should be gone": Trial((changes, 2, 0.3, 0.2), ring),
}
check(follow, trials)

# %% tags=["test"]
assert check(follow, trials)
assert not check(lambda changes, d, k, m: follow(changes, -d, k, m), trials)
assert not check(lambda changes, d, k, m: follow(changes, d, k, 0), trials)  # the levels are never mended

# %% [markdown]
# **3. An open question.** Make the lamp flicker: multiply `frames` by a brightness that swings from step to step,
# before the camera watches them. Every pixel now fires, though nothing more has moved. Which equation of the filter is
# no longer true, and what does `fast` do? How would you change the filter, or the training scenes?
#
# ## What we learned
#
# Adding up events leaves a ghost of the first picture and a random walk of noise. A leak removes both, and the scene
# with them. Motion separates them instead, because the scene moves while the errors stay: keep one picture for each,
# and mend either with the other. A recurrent network can supply the flow and the weights of that filter. If the events
# pace its steps, it works at any speed, holds still when the scene does, and can run as the events arrive.
#
# Further reading: Rebecq and others, [*Events-to-Video*](https://arxiv.org/abs/1904.08298) (2019), which brought
# recurrent networks to this problem; Zhang, Yezzi and Gallego, [*Formulating Event-based Image Reconstruction as a
# Linear Inverse Problem*](https://paperswithcode.com/paper/image-reconstruction-from-events-why-learn-it) (2021), which
# solves for the picture from a given flow; and [*Enhanced Event-Based Video Reconstruction with Motion
# Compensation*](https://arxiv.org/abs/2403.11961) (2024), which joins a flow network to an unrolled ISTA.
