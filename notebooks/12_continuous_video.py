# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What about the time between frames?
#
# So far we have recovered one exposure at a time. But a camera's shutter is closed for much of the time, in daylight
# for nearly all of it, and the events never stop. We call the time from one exposure's end to the next one's start a
# *gap*. This lesson fills the gaps and joins the exposures, so that a recording becomes one video with no frame rate of
# its own. That is what `relume.stream` does.
#
# After this lesson you will be able to
#
# - derive how to weigh two frames that the events have carried to the same instant, and write that from a blank cell;
# - say when events tell more about a gap than the two frames do, and when they hardly do;
# - explain how neighbouring exposures lower the noise, and how a flickering lamp is kept apart from motion.

# %% tags=["parameters"]
out = "../build/figures"  # `make figures` writes into figures/ instead
quick = False  # a small setting, for tests

# %%
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import relume
from relume.course import plots
from relume.course.checks import Trial, check
from relume.course.gallery import Gallery
from relume.evaluation import event_sets
from relume.evaluation.cases import Case, Listed
from relume.evaluation.metrics import psnr
from relume.events import lighting
from relume.events.calibration.thresholds import thresholds
from relume.events.physics import log_change
from relume.events.simulation.sensor import Camera, Sensor, simulate
from relume.media import flow

gallery = Gallery(out)
street, source = event_sets.real_recording("street.aedat4", length=9)

times, sharp = zip(
    *relume.stream(street, fps=8e6 / street.period, stop=(1 if quick else 5) * street.period / 1e6), strict=True
)
held = [street.frames[index] for index in np.searchsorted(street.exposures[:, 0], times, "right") - 1]
panels = {"the camera's frames": held, "eight times the rate": sharp}
panels = {name: [plots.crop(picture, (0.3, 0.5, 0.45), 4 / 3) for picture in video] for name, video in panels.items()}
caption = "Slow motion. Seven of every eight pictures on the right are from times when the shutter was closed."
gallery.animation("events/slow_motion", panels, source, width=240, caption=caption)

# %% [markdown]
# ## Carrying a frame by its events
#
# In a gap there is no blur to undo. Instead there is a sharp picture at each end: $I_0$, the last instant of one
# exposure, and $I_1$, the first instant of the next. Let time run from 0 to 1 across the gap. Making pictures between
# two others is called *frame interpolation*. The simplest way is a *cross-fade*, $(1 - t)\,I_0 + t\,I_1$, which shows
# two copies of anything that moves.
#
# The events can do better. Write $S(t)$ for the threshold times a pixel's net count from 0 to $t$. That is its change
# of log brightness, so each end gives an estimate of the picture at $t$, one carried forwards and one backwards:
#
# $$\ln A = \ln I_0 + S(t), \qquad \ln B = \ln I_1 - \big(S(1) - S(t)\big) .$$
#
# How should we combine two estimates $\ln A$ and $\ln B$ whose errors are independent, with the variances $\sigma_A^2$
# and $\sigma_B^2$? The mixture $w \ln A + (1 - w) \ln B$ has the variance $w^2\sigma_A^2 + (1 - w)^2\sigma_B^2$. Its
# derivative by $w$ is $2w\sigma_A^2 - 2(1 - w)\sigma_B^2$, which is zero at
#
# $$w = \frac{\sigma_B^2}{\sigma_A^2 + \sigma_B^2} = \frac{1/\sigma_A^2}{1/\sigma_A^2 + 1/\sigma_B^2} .$$
#
# Each estimate counts in proportion to one over its variance. This is *inverse-variance weighting*. Put that $w$ back
# in, and the variance of the mixture is $1/(1/\sigma_A^2 + 1/\sigma_B^2)$, which is below both.
#
# Now, every event adds a small error of its own, and false ones come at a steady rate. The variances of independent
# errors add up, so the variance of a carried frame grows in proportion to how long it was carried:
# $\sigma_A^2 \propto t$ and $\sigma_B^2 \propto 1 - t$. Then $w = 1 - t$. In the mixture $(1 - t)\ln A + t\ln B$, the
# two shares of $S(t)$ add up to one, which leaves
#
# $$\ln \hat I(t) = (1 - t)\ln I_0 + t \ln I_1 + S(t) - t\,S(1) .$$
#
# We call this *integration*. Read it as a cross-fade of the logarithms, plus whatever the events say that a steady
# change does not. At both ends that correction is zero, so the video meets each frame exactly, however wrong the events
# are.


# %%
def integration(gap: relume.Exposure, last: np.ndarray, threshold: float, t: float) -> np.ndarray:
    """`gap.frame` is the picture at its start. The 0.01 keeps black away from the logarithm."""
    so_far, whole = log_change(gap, threshold, [t, 1])
    return np.exp((1 - t) * np.log(gap.frame + 0.01) + t * np.log(last + 0.01) + so_far - t * whole) - 0.01


# %% [markdown]
# ## Carrying a frame by its motion
#
# Integration treats each pixel alone, so it has EDI's faults: speckle, and no change at all in faint texture. There is
# a quite different way, which uses no events. Find the *optical flow* $F_{01}$, which says how far each point of $I_0$
# has moved in $I_1$, and the flow $F_{10}$ back again. The library finds them with OpenCV, by a relative of the last
# lesson's Lucas–Kanade that starts on small copies of the pictures, so that it can follow long steps.
#
# Suppose that every point moves in a straight line at a steady velocity $u$. The point that lies at $x$ at the time $t$
# began at $x - tu$, and will end at $x + (1 - t)u$. We know $u$ only at the two ends, as $F_{01}$ and as $-F_{10}$, so
# we take more of the nearer one. Then we warp both frames, and weigh them as before:
#
# $$u = (1 - t)\,F_{01} - t\,F_{10}, \qquad
# \hat I(t)(x) = (1 - t)\,I_0(x - tu) + t\,I_1\big(x + (1 - t)u\big) .$$


# %%
def by_flow(first: np.ndarray, last: np.ndarray, t: float) -> np.ndarray:
    u = (1 - t) * flow.find(first, last) - t * flow.find(last, first)  # H×W×2
    return ((1 - t) * flow.warp(first, -t * u) + t * flow.warp(last, (1 - t) * u)).clip(0, 1)


pair = street.frames[0], street.frames[1]
np.testing.assert_allclose(by_flow(*pair, 0.3), flow.interpolate(*pair, [0.3])[0], atol=1e-5)

# %% [markdown]
# ## Both at once
#
# Flow moves texture without adding noise, but it must guess the way. Events know when each change happened, but are
# noisy. `stream` uses both, through the network of [the last lesson](11_fast.py), with a second set of weights that was
# trained for gaps. Six of its views come from integration, and are warped along the motion that it finds in the events.
# The other two are the frames themselves, warped by the optical flow. The network learns where to trust which. (In a
# very brief gap its pictures would stand out from those on both sides, so there `stream` uses the flow alone.)
#
# A test needs the truth inside a gap. So we take a real recording with sharp frames, hide every other one, and ask each
# method for the hidden ones. We also run `stream` with all the events taken away, to see what they are worth.

# %%
count = 3 if quick else min(len(street), 31)
frames = np.stack([street.frames[index] for index in range(count)])
kept = replace(street, frames=frames[::2], exposures=street.exposures[:count:2])
threshold = np.mean(thresholds(street) or 0.25)


def without_events(recording: relume.Recording) -> relume.Recording:
    return replace(recording, source=relume.Events.join([]))


def halfway(recording: relume.Recording) -> list[np.ndarray]:
    """What `stream` draws half way from the middle of each exposure to the middle of the next."""
    start = (np.diff(recording.exposures[0]).item() + recording.period) / 2e6
    return [picture for _, picture in relume.stream(recording, fps=1e6 / recording.period, start=start)]


def fill(recording: relume.Recording, threshold: float) -> dict[str, list[np.ndarray]]:
    """The middle of every gap, by each method."""
    filled = {"cross-fade": [], "integration": [], "optical flow": []}
    for before, after in zip(recording[:-1], recording[1:], strict=True):
        gap = relume.Exposure(before.frame, recording.events_between(before.end, after.begin), before.end, after.begin)
        filled["cross-fade"].append((before.frame + after.frame) / 2)
        filled["integration"].append(integration(gap, after.frame, threshold, 0.5))
        filled["optical flow"].append(by_flow(before.frame, after.frame, 0.5))
    return filled | {"stream, no events": halfway(without_events(recording)), "stream": halfway(recording)}


filled, hidden = fill(kept, threshold), frames[1::2]
numbers = {kept[number].begin: number for number in range(len(hidden))}
cases = [
    Case(kept[number], hidden[number][None], event_sets.moving(frames[2 * number :][:3]), at=np.array([0.5]))
    for number in numbers.values()
]
ways = {name: lambda before, _, name=name: filled[name][numbers[before.begin]] for name in filled}
scores = relume.evaluate(Listed(cases, source, ["street"] * len(cases)), ways)
note = "Every other frame is hidden, and scored where things move."
gallery.table("events/between", scores.summary("optical flow", timed=False, note=note), source)

# %%
middle = len(hidden) - 1
shown = {name: filled[name][middle] for name in ("cross-fade", "integration", "optical flow", "stream")}
shown["hidden frame"] = hidden[middle]
crops = {name: plots.crop(picture, (0.38, 0.68, 0.2), 4 / 3) for name, picture in shown.items()}
worth = scores.mean("stream") - scores.mean("stream, no events")
assert source.stand_in or abs(worth) < 1.5
caption = f"One hidden frame, enlarged. Over all the gaps, the events change the score of stream by {worth:+.1f} dB."
gallery.figure("events/between", plots.compare(crops, title=source.title), source, caption)

# %% [markdown]
# ## When do the events matter?
#
# On this street they hardly do. Cars move in straight lines at steady speeds, which is just what the flow assumes. To
# see what events add, we need a motion that breaks that assumption.
#
# Let a point have the velocity $v$ at the start and a steady acceleration $a$, so that it has moved $vt + at^2/2$ by
# the time $t$. The two frames show only the whole step, $u = v + a/2$. The straight line puts the point at $tu$, and so
# it misses by
#
# $$vt + \frac{at^2}2 - t\Big(v + \frac a2\Big) = -\frac a2\,t\,(1 - t) .$$
#
# That is zero at both ends, so no method can find it from the two frames. It is largest in the middle, at $a/8$. The
# events, though, were recorded on the way, and the six views that come from them follow the true path. Below,
# simulated scenes make the same step of six pixels with more and more acceleration.

# %%
detours = [0, 2] if quick else [0, 0.5, 1, 2, 3, 4]  # a / 8, in pixels
scene, instants = event_sets.lesson_scene(), np.linspace(0, 1, 33)
results = {}
for detour in detours:
    video = scene.render(instants + 4 * detour / 6 * instants * (1 - instants)).clip(0, 1)
    events = simulate(video, Sensor(0.25, noise_events=0.1), duration=40_000).events
    two_frames = relume.Recording(video[[0, -1]], np.array([[-100, 0], [40_000, 40_100]]), events)
    for name, (picture,) in fill(two_frames, 0.25).items():
        results.setdefault(name, []).append(psnr(picture, video[16]))

figure, axes = plt.subplots()
for name, curve in results.items():
    axes.plot(detours, curve, ".-", label=name)
axes.set(xlabel="distance from the steady motion in mid-gap (pixels)", ylabel="PSNR in mid-gap (dB)")
axes.legend()
leads = np.subtract(results["stream"], results["stream, no events"])
assert leads[-1] > 5
caption = (
    f"With a steady motion the events change the score of stream by {leads[0]:+.1f} dB. "
    f"With a detour of {detours[-1]} pixels they change it by {leads[-1]:+.1f} dB."
)
gallery.figure("events/detours", figure, caption=caption)

# %% [markdown]
# Notice how quickly flow alone falls: a picture that is sharp, but a pixel from its place, scores badly.
# So events do give the path between two frames, but that is worth something only where the path is not the obvious one.
# Where it is, and the frames are free of noise as these are, the events can only add noise of their own.
#
# ## Neighbours lower the noise
#
# The last lesson averaged each point over the pixels that it crossed in one exposure. The exposures before and after
# saw the same point too, with frame noise of their own. The mean of three equally good, independent estimates has a
# third of the variance, which would be a gain of $10\log_{10}3 = 4.8$ dB.
#
# So `stream` first recovers the middle of every exposure, where its picture is best, and finds the optical flow from
# each middle to the next. That gives three places of every point, a whole frame apart: a far longer baseline than one
# exposure has for measuring a velocity. If the flows to the neighbours are $F_-$ and $F_+$, and they lie $\delta$
# exposures away, then $F_\pm = \pm v\delta + a\delta^2/2$. Their difference and their sum give
#
# $$v = \frac{F_+ - F_-}{2\delta}, \qquad a = \frac{F_+ + F_-}{\delta^2} .$$
#
# `stream` steers the motion that it found in the events towards this parabola. It does so only where the two roughly
# agree, since a shaking camera follows no parabola, and where the flow back returns to its start, which it does not at
# an occlusion or a cut.
#
# Then a third stage carries the two neighbouring middles along that motion to the instant $t$. Call the results $N_-$
# and $N_+$. A very small network compares each with the exposure's own picture $\hat I$, and gives it a weight from 0
# to 1 in every 2×2 block of pixels:
#
# $$\hat I_\text{video} = \hat I + w_-\,(N_- - \hat I) + w_+\,(N_+ - \hat I) .$$
#
# This is inverse-variance weighting again, with variances that are learned. Where the flow has failed, or a point was
# hidden, the neighbour differs by more than noise would explain, and its weight falls towards zero. The gaps are then
# filled from these better ends. The price is a delay: a picture cannot be drawn until the next exposure is over.

# %%
length, period = 4, 40_000
figure, pair = plt.subplots(1, 2, figsize=(10, 3.3))
gains = {}
for axes, (title, pace) in zip(pair, {"slow motion": 0.1, "quick motion": 1.5}.items(), strict=True):
    joined, alone = [], []
    for seed in range(1 if quick else 4):
        recording = event_sets.simulated_recording(length, pace, sensor=Sensor(0.25), seed=seed)
        times, video = map(np.array, zip(*relume.stream(recording, fps=100 if quick else 300), strict=True))
        truths = event_sets.scene(seed, exposures=pace * (length + 1)).render(times / (period * (length + 1)))
        joined.append(list(map(psnr, video, truths, strict=True)))
        alone.append(np.full(len(times), np.nan))
        for exposure in recording:
            inside = (times >= exposure.begin) & (times <= exposure.end)
            pictures = relume.recover(exposure, exposure.instants(times[inside]))
            alone[-1][inside] = list(map(psnr, pictures, truths[inside], strict=True))
    for begin, end in recording.exposures / 1000:
        axes.axvspan(begin, end, color="0.92")
    axes.plot(times / 1000, np.mean(joined, 0), ".-", label="stream")
    axes.plot(times / 1000, np.mean(alone, 0), ".-", label="each exposure alone")
    axes.set(title=title, xlabel="time (ms)", ylabel="PSNR (dB)")
    gains[title] = np.nanmean(np.subtract(joined, alone))
figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
assert 0 < min(gains.values()) <= max(gains.values()) < 4.8
caption = (
    "The shutter is open in the grey bands. There, the neighbours gain {:.1f} dB on the left and {:.1f} on the right."
)
gallery.figure("events/neighbours", figure, caption=caption.format(*gains.values()))

# %% [markdown]
# The gain is well under 4.8 dB. A neighbour is not an equally good estimate: it is resampled, moved by a flow
# that is a little wrong, and partly hidden. And detail that one exposure could not recover is often missing from the
# others too. Notice also that the first exposure, and the last, have only one neighbour, and gain less.
#
# ## Keys and tweens
#
# Slow motion wants dozens of pictures from one exposure, and they differ little. An animator does not draw them all
# with equal care either: a few *key* pictures come first, and the *tweens* are filled in between. When an exposure is
# to give more than six pictures, `stream` draws three keys, at its start, middle and end. A tween is then the problem
# of a gap over again, with a sharp picture on each side and the events between. But here the motion is known already,
# so both answers are cheap: the keys warped along that motion, and integration. A network of three layers mixes them,
# and its change to the warped keys is multiplied by $4t(1 - t)$, so that the video meets each key exactly.
#
# Below, a long exposure gives nine pictures, of which six are tweens. Asking for only five makes `stream` draw two of
# those instants in full, which shows what the short cut costs.

# %%
lost = []
for seed in range(1 if quick else 4):
    recording = event_sets.simulated_recording(3, shutter=0.9, sensor=Sensor(0.25), seed=seed)
    tweened, in_full = (dict(relume.stream(recording, frames=count)) for count in (9, 5))
    for moment in list(in_full)[1:4:2]:  # a quarter and three quarters of the way through
        truth = event_sets.scene(seed, exposures=4).render(moment / (4 * period))[0]
        lost.append(psnr(in_full[moment], truth) - psnr(tweened[moment], truth))
assert 0 < np.mean(lost) < 1
caption = f"Half way between two keys, where a tween is worst, it loses {np.mean(lost):.1f} dB on average."
panels = {"drawn in full": in_full[moment], "a tween": tweened[moment], "truth": truth}
gallery.figure("events/tweens", plots.compare(panels, zoom=(0.3, 0.3, 0.4)), caption=caption)

# %% [markdown]
# That is the price of resampling a picture twice, and of leaning on the keys at the ends, which are an exposure's
# weakest pictures. In return a tween takes about a quarter of the time.
#
# ## A lamp that flickers
#
# A lamp on the mains brightens and dims 100 or 120 times a second. We do not see that, but an event camera does, in
# every pixel. It breaks brightness constancy, on which all our warping rests. Luckily it breaks it in a simple way. The
# light $\ell(t)$ multiplies the whole scene $R$, so their logarithms add:
#
# $$\ln I(x, t) = \ln R(x, t) + \ln \ell(t) .$$
#
# Motion brightens some pixels and darkens others, and nearly cancels in a mean over the picture. The lamp does not. So
# the mean net count of all pixels, which is called the *common mode* $m(t)$, is about
# $\big(\ln\ell(t) - \ln\ell(0)\big)/c$, where $c$ is the threshold. Subtract it from every pixel's count, and the
# events are those of a steady light. We recover $R$ as usual, and multiply by $\ell$ at the end.

# %%
instants = np.linspace(0, 1, 65)
lamp = 1 - 0.5 * np.sin(2 * np.pi * instants) ** 2  # two dips in 20 ms
video = scene.render(instants).clip(0, 1) * lamp[:, None, None].astype(np.float32)
camera = Camera(video[0], Sensor(0.2))
lit = relume.Exposure(camera.expose(video), camera.watch(video[1:], 20_000 * instants[1:]), 0, 20_000)

common = log_change(lit, 1, instants).mean((1, 2))
np.testing.assert_allclose(common, lighting.common_mode(lit)[::2], atol=0.02)
curves = {
    "the lamp": lamp,
    "exp(c · common mode)": np.exp(0.2 * common),
    "the picture that fast draws": relume.recover(lit, instants).mean((1, 2)),
}
figure, axes = plt.subplots()
misses = {}
for name, curve in curves.items():
    axes.plot(20 * instants, curve / curve.mean(), label=name)
    misses[name] = np.std(curve / curve.mean() - lamp / lamp.mean())
axes.set(xlabel="time (ms)", ylabel="brightness, over its mean")
figure.legend(loc="outside upper center", ncols=3)
_, raw, fitted = misses.values()
assert fitted < raw / 2
caption = (
    f"The common mode misses the lamp's brightness by {raw:.0%}, and the fit that fast makes to it by {fitted:.0%}."
)
gallery.figure("events/lamp", figure, caption=caption)

# %% [markdown]
# Notice that the common mode is late, and flat at the turns. When the light turns round, a pixel must come back by a
# whole threshold before it fires again. The library therefore fits a wave of the mains' frequency to the steep parts
# only, and allows for the lag. A *burst* of false events in all pixels at once, which some cameras suffer, shows in the
# common mode too. It is dropped, unless the frames confirm that the light really changed.
#
# ## Exercises
#
# **1. Warm-up.** Several independent `estimates` of one number have the given `variances`. Return their best mixture.


# %% tags=["exercise"]
def best_mixture(estimates: np.ndarray, variances: np.ndarray) -> float:
    # BEGIN SOLUTION
    return np.sum(estimates / variances) / np.sum(1 / variances)
    # END SOLUTION


# %% tags=["check"]
trials = {
    "0 and 4, with equal variances": Trial((np.array([0.0, 4]), np.array([2.0, 2])), 2),
    "0 and 4, with the variances 1 and 3": Trial((np.array([0.0, 4]), np.array([1.0, 3])), 1),
    "1, 2 and 9, with the variances 1, 2 and 2": Trial((np.array([1.0, 2, 9]), np.array([1.0, 2, 2])), 3.25),
}
check(best_mixture, trials)

# %% tags=["test"]
assert check(best_mixture, trials)
assert not check(lambda estimates, variances: np.average(estimates, weights=variances), trials)
assert not check(lambda estimates, variances: best_mixture(estimates, np.sqrt(variances)), trials)

# %% [markdown]
# **2. Fill a gap.** You get its `first` and `last` pictures, which are above zero, and each pixel's `net` count so far
# at T evenly spaced instants from 0 to 1, as T×H×W. Nobody tells you the threshold. Estimate it by least squares from
# $\ln I_1 - \ln I_0 \approx c\,n$ over all pixels, where $n$ is the count across the whole gap, `net[-1]`. Then return
# the T pictures by integration.


# %% tags=["exercise"]
def fill_gap(first: np.ndarray, last: np.ndarray, net: np.ndarray) -> np.ndarray:
    # BEGIN SOLUTION
    change = np.log(last / first)
    c = np.sum(net[-1] * change) / np.sum(net[-1] ** 2)
    t = np.linspace(0, 1, len(net))[:, None, None]
    return first * np.exp(t * change + c * (net - t * net[-1]))
    # END SOLUTION


# %% tags=["check"]
rng = np.random.default_rng(0)
first, net = rng.uniform(0.2, 0.6, (6, 8)), np.cumsum(rng.integers(-1, 2, (5, 6, 8)), 0)
net -= net[0]
silent = net[-1] == 0  # these pixels also drift, too little to fire
drift = 0.1 * np.linspace(0, 1, 5)[:, None, None] * silent
videos = {"exact events at a threshold of 0.3": 0.3 * net, "a threshold of 0.15, and a slow drift": 0.15 * net + drift}
trials = {name: Trial((first, first * np.exp(each[-1]), net), first * np.exp(each)) for name, each in videos.items()}
check(fill_gap, trials)

# %% tags=["test"]
assert check(fill_gap, trials)
assert not check(lambda first, last, net: np.linspace(first, last, len(net)), trials)  # a cross-fade
assert not check(lambda first, last, net: fill_gap(first, np.where(silent, first, last), net), trials)  # forwards only

# %% [markdown]
# **3. An open question.** `stream` uses one neighbour on each side. It could instead pass each finished picture on to
# the next exposure, and so remember the whole past. How far would the noise of a still scene fall then? What would
# become of a mistake? And would a part of a recording still give the same pictures as the whole does there?
#
# ## What we learned
#
# Independent estimates are best mixed in proportion to one over their variances. Between two frames that gives a
# cross-fade of the logarithms, corrected by the events. Optical flow does about as well while motion is steady,
# and only the events can show a detour. Neighbouring exposures are further estimates of the same scene, and a few keys
# carry most of a video. A change that all pixels share is light and not motion, and is best taken out first.
#
# Further reading: [Time Lens](https://github.com/uzh-rpg/rpg_timelens), by Tulyakov and others (2021), which
# interpolates frames with events, and has a set of real high-speed recordings to test on.
