# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Can it be sharper, and far quicker?
#
# eSL-Net runs 25 phases at full size, and all of them again for every picture of a video. Part of that effort goes into
# learning something that we can compute exactly: the double integral. This lesson builds `fast`, our own method, which
# is in neither paper. It keeps the double integral, and learns only what that leaves out. Its one new idea is that a
# moving point of the scene is measured many times, by many pixels.
#
# After this lesson you will be able to
#
# - explain why averaging along the motion beats any estimate from one pixel, and say by how much;
# - derive the method of Lucas and Kanade for finding motion, and write it from a blank cell;
# - judge a design fairly, by training it for equal time with one part left out.

# %% tags=["parameters"]
out = "../build/figures"  # `make figures` writes into figures/ instead
quick = False  # a small setting, for tests
method = None  # your own, as "module:function" or "/path/to/file.py:function"

# %%
from functools import partial
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import relume
import torch
from relume.course import plots, widgets
from relume.course.checks import Trial, check
from relume.course.gallery import Gallery
from relume.evaluation import event_sets
from relume.evaluation.cases import INSTANTS, Listed
from relume.evaluation.metrics import psnr
from relume.evaluation.naming import method_named
from relume.evaluation.tables import Table
from relume.events import edi, motion
from relume.events.counts import counts_at
from relume.events.fast_net import KNOTS, FastNet, Stage
from relume.events.simulation.scenes import random_scene
from relume.events.simulation.sensor import Sensor, simulate
from relume.media import downloads
from relume.networks import storage
from relume.recipes import curves
from scipy import ndimage

gallery = Gallery(out)
network = storage.load(FastNet, storage.shipped("fast"), "cpu")
scene, threshold = event_sets.lesson_scene(), 0.25
exposure = simulate(scene.render(np.linspace(0, 1, 17)), Sensor(threshold))
truth = scene.render(0)[0]


def titled(pictures: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {f"{name}, {psnr(picture, truth):.1f} dB": picture for name, picture in pictures.items()}


answers = {"frame": exposure.frame, "EDI": edi.deblur(exposure, threshold, 0), "fast": relume.recover(exposure, 0)}
caption = "The start of one noisy exposure. EDI trades the blur for speckle; fast removes both."
figure = plots.compare(titled(answers) | {"truth": truth}, zoom=(0.3, 0.12, 0.4))
gallery.figure("events/fast_answer", figure, caption=caption)

# %% [markdown]
# ## Many pixels see the same point
#
# The double integral of [lesson 3](03_double_integral.py) gives a picture at any instant $t$. Call that picture a
# *view*, $V_t = Y / E(t)$. Each of its pixels is wrong in three ways: by the frame's noise, by any false events, and by
# quantisation, since the events tell the log brightness only to within a threshold $c$. If that last error, $q$, is
# spread evenly over a range of width $c$, its variance is
#
# $$\frac1c\int_{-c/2}^{c/2} q^2\,dq = \frac{c^2}{12} .$$
#
# For $c = 0.25$ that is a standard deviation of 0.07 in the logarithm, or 7% of the brightness, and no arithmetic on
# one pixel can lower it.
#
# But we do not have to stay in one pixel. Suppose that the point of the scene which lies at $x$ at the time $t$ moves
# with the velocity $v$. At another time $s$ it lies at $x + (s - t)\,v$, and it is as bright as before. This assumption
# is called *brightness constancy*:
#
# $$I_s\big(x + (s - t)\,v\big) = I_t(x) .$$
#
# So the view at $s$, read at that other place, is a second estimate of the same number. Reading a whole picture at
# shifted places is called *warping* it, and we write $W_s$ for the warped view:
#
# $$W_s(x) = V_s\big(x + (s - t)\,v(x)\big) .$$
#
# The second estimate comes from another pixel, which has its own noise, its own false events and its own rounding. If
# $K$ independent errors each have the variance $\sigma^2$, their sum has the variance $K\sigma^2$, and dividing the sum
# by $K$ divides its variance by $K^2$. So the mean of $K$ warped views has the variance $\sigma^2/K$, which is a gain
# of $10\log_{10}K$ decibels. Motion caused the blur, and it also pays for the cure.
#
# The shifted places fall between pixels, so we read there by *bilinear interpolation*: a mean of the four nearest
# pixels, in which the nearer ones count for more. Let us try six views, with the true velocity, which a simulation
# knows.


# %%
def warped(view: np.ndarray, velocity: np.ndarray, delay: float) -> np.ndarray:
    """`velocity` is 2×H×W, rightwards and downwards, in pixels an exposure."""
    rows, columns = np.indices(view.shape)
    places = rows + delay * velocity[1], columns + delay * velocity[0]
    return ndimage.map_coordinates(view, places, order=1, mode="nearest")


times = np.linspace(0, 1, 6)
views = np.stack([edi.deblur(exposure, threshold, each) for each in times]).astype(np.float32)
true_velocity = scene.velocity(0)[0]
followed = np.stack([warped(view, true_velocity, delay) for view, delay in zip(views, times, strict=True)])

steady = torch.zeros(1, 2 * motion.TERMS, 1, 1)  # the library also allows for a motion that changes
steady[0, :2, 0, 0] = torch.tensor(true_velocity[:, 0, 0])
paths = motion.trajectories(steady, truth.shape)
library = motion.follow(torch.tensor(views)[None], torch.tensor(times).float(), paths, torch.zeros(1, 1))
np.testing.assert_allclose(followed, library[0, 0], atol=1e-3)

means = {"one view": views[0], "mean of six, unwarped": views.mean(0), "mean of six, warped": followed.mean(0)}
gain = psnr(followed.mean(0), truth) - psnr(views[0], truth)
assert abs(gain - 10 * np.log10(6)) < 1.5
caption = f"Averaging in place only brings the blur back. Averaging along the true motion gains {gain:.1f} dB."
gallery.figure("events/fast_views", plots.compare(titled(means), zoom=(0.3, 0.12, 0.4)), caption=caption)

# %% [markdown]
# That is close to the 7.8 dB that six independent views promise, though the promise is only a rough one. Texture that
# is too faint to fire any event is blurred alike in all the views, and interpolation smooths both noise and detail.
#
# ## Finding the motion
#
# A real camera does not tell us $v$, but the views form a rough video, and we can look for it there. Expand brightness
# constancy to first order in the delay $\tau = s - t$:
#
# $$I_{t + \tau}(x + \tau v) \approx I_t(x) + \tau\,\nabla I \cdot v + \tau\,\frac{\partial I}{\partial t} .$$
#
# Here $\nabla I = (I_x, I_y)$ holds the picture's slopes to the right and downwards. The left side equals $I_t(x)$, so
# the other two terms must cancel. Write $\dot I$ for the rate of change in time:
#
# $$I_x v_x + I_y v_y + \dot I = 0 .$$
#
# That is one equation for two unknowns. It fixes the motion across an edge, and says nothing of the motion along it.
# This is the *aperture problem*. The *Lucas–Kanade* method assumes that all pixels in a small window move alike, and
# minimises the sum of the squared left sides over that window. The derivative of that sum by $v_x$ is
# $2\sum I_x\,(I_x v_x + I_y v_y + \dot I)$, and the one by $v_y$ has $I_y$ in front instead. Set both to zero:
#
# $$\begin{pmatrix} \sum I_x^2 & \sum I_x I_y \\ \sum I_x I_y & \sum I_y^2 \end{pmatrix}
# \begin{pmatrix} v_x \\ v_y \end{pmatrix} = -\begin{pmatrix} \sum I_x \dot I \\ \sum I_y \dot I \end{pmatrix} .$$
#
# The matrix can be inverted if the window holds edges in two directions. We add a small number to its diagonal, so that
# a blank window gives zero and not nonsense. The expansion holds only for steps that are small beside the picture's
# details, so we use eleven views, smooth them a little, and sum over their ten steps as well as over the window.


# %%
def lucas_kanade(video: np.ndarray, window: float) -> np.ndarray:
    """The 2×H×W velocity in a T×H×W video that spans one unit of time. `window` is a Gaussian's width."""
    down, right = np.gradient((video[1:] + video[:-1]) / 2, axis=(1, 2))
    change = np.diff(video, axis=0) * (len(video) - 1)

    def total(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return ndimage.gaussian_filter((one * other).sum(0), window)

    xx, xy, yy = total(right, right) + 1e-5, total(right, down), total(down, down) + 1e-5
    xt, yt = total(right, change), total(down, change)
    return np.stack([xy * yt - yy * xt, xy * xt - xx * yt]) / (xx * yy - xy**2)


y, x = np.indices((48, 48))
ripples = np.stack([np.sin((x - 3 * t) / 2) + np.sin((y + 2 * t) / 2) for t in KNOTS])
hints = motion.motion_hints(torch.tensor(ripples).float()[None])[0, [1, 5], 12, 12]  # in units of four pixels
np.testing.assert_allclose(lucas_kanade(ripples, 5)[:, 24, 24], 4 * hints, atol=0.2)


def staged(exposure: relume.Exposure) -> Stage:
    """The first stage of the shipped network, which the next section explains."""
    counts = torch.tensor(counts_at(exposure, KNOTS))[None]
    return network.stage(network.survey(torch.tensor(exposure.frame)[None, None], counts), counts)


stage = staged(exposure)
rough = ndimage.gaussian_filter([edi.deblur(exposure, threshold, each) for each in KNOTS], (0, 1, 1))
fields = {
    "the true motion": true_velocity[:, 2::4, 2::4],
    "Lucas–Kanade": lucas_kanade(rough, 4)[:, 2::4, 2::4],
    "fast's first stage": motion.velocity(stage.findings.motion, torch.zeros(1, 1))[0, 0].numpy(),
}
misses = {name: np.linalg.norm(field - fields["the true motion"], axis=0).mean() for name, field in fields.items()}
assert misses["fast's first stage"] < misses["Lucas–Kanade"]
figure, row = plt.subplots(1, 3, figsize=(10, 3.6))
for axes, (name, field) in zip(row, fields.items(), strict=True):
    plots.show(axes, truth, f"{name}, off by {misses[name]:.1f} pixels" if misses[name] else name)
    y, x = 4 * np.indices(field.shape[1:])[:, 1::3, 1::3] + 2
    axes.quiver(x, y, *field[:, 1::3, 1::3], color="C4", angles="xy", scale_units="xy", scale=1)
caption = "Each arrow is the way that a point travels in one exposure. Lucas–Kanade fails where the picture is blank."
gallery.figure("events/fast_motion", figure, caption=caption)

# %% [markdown]
# Lucas–Kanade does best on the man's outline, and finds little in the sky. A network can carry the motion from where it
# shows to where it does not. So `fast` hands it the formula's answer, as a hint, and lets it improve on that.
#
# ## The network
#
# The work falls into two stages. The first is the heavier, and runs once for each exposure. The second is light, and
# runs once for each picture that we ask for.

# %%
figure, axes = plt.subplots(figsize=(10.5, 3.6))
given, computed, learned = "white", "#d5e8f5", "#fbe0c8"
boxes = {
    "input": (0, 1, "frame Y,\nevents", given),
    "hint": (1, 1.75, "Lucas–Kanade", computed),
    "survey": (2, 1, "U-Net", learned),
    "sensor": (3.1, 1.75, "thresholds c₊, c₋\ndenoised frame", given),
    "motion": (3.1, 1, "motion v, a", given),
    "views": (4.4, 1.75, "double integral:\nsix views", computed),
    "warp": (5.7, 1, "warp to\nthe instant t", computed),
    "blend": (6.8, 0.25, "weights w,\nresidual r", learned),
    "sum": (7.9, 1, "weighted sum:\nthe picture", computed),
    "features": (3.1, 0.25, "feature maps", given),
}
style = {"ha": "center", "va": "center"}
drawn = {
    name: axes.text(x, y, text, bbox={"boxstyle": "round,pad=0.5", "fc": colour, "ec": "0.3"}, **style)
    for name, (x, y, text, colour) in boxes.items()
}
chains = "input hint survey sensor views warp blend sum", "input survey motion warp", "survey features blend"
for chain in map(str.split, chains):
    for start, end in zip(chain, chain[1:], strict=False):
        ends = {"patchA": drawn[start].get_bbox_patch(), "patchB": drawn[end].get_bbox_patch()}
        axes.annotate("", boxes[end][:2], boxes[start][:2], arrowprops={"arrowstyle": "->", "color": "0.3", **ends})
axes.axvline(5.1, color="0.6", linestyle=":")
axes.text(2.3, 2.25, "first stage: once for each exposure", **style)
axes.text(6.8, 2.25, "second stage: once for each picture", **style)
axes.set(xlim=(-0.5, 8.5), ylim=(0, 2.4))
axes.axis("off")
caption = "The path from a frame and its events to a picture. Blue boxes are formulas, and orange ones are trained."
gallery.figure("events/fast_diagram", figure, caption=caption)

# %% [markdown]
# **The first stage** reads the frame, the net counts in ten bins, and the hint. It is a *U-Net*: convolutions that work
# on ever smaller copies of the picture, so that they see far at little cost, and whose findings are enlarged and added
# back to the larger copies. [Lesson 16](16_autoencoder.py) builds one. It gives each pixel a velocity $v$, an
# acceleration $a$, a denoised frame $\tilde Y$, and thresholds of its own for ON and OFF events, $c_+$ and $c_-$. With
# $n_+(t)$ and $n_-(t)$ for the counts so far, $g(t)$ below is the brightness as a multiple of that at the start. So the
# double integral $E(t)$ is the mean of $g$ divided by $g(t)$, and the views are $\tilde Y / E(t)$:
#
# $$g(t) = \exp\big(c_+ n_+(t) - c_- n_-(t)\big), \qquad V_t = \tilde Y\,\frac{g(t)}{\operatorname{mean}_s g(s)} .$$
#
# The mean runs over the eleven edges of the bins. The library also adds 0.01 to the frame, and takes it off again at
# the end, because a product could never brighten a pixel that is exactly black.

# %%
findings, counts = stage.findings, counts_at(exposure, KNOTS)  # 11×2×H×W, OFF and ON
off, on = findings.thresholds[0].numpy()
g = np.exp(on * counts[:, 1] - off * counts[:, 0])
learned_views = (findings.frames[0].numpy() + 0.01) * g / g.mean(0)
np.testing.assert_allclose(learned_views[::2], stage.views[0, :6], atol=1e-4)

fired = counts[-1].sum(0) > 0
panels = titled({"EDI": answers["EDI"], "one view, from learned inputs": learned_views[0] - 0.01})
panels["c₊ where a pixel fired, 0 to 0.5"] = np.where(fired, 2 * on, 1)
assert psnr(learned_views[0] - 0.01, truth) > psnr(answers["EDI"], truth)
caption = "The same formula, with learned inputs. On the right, white did not fire, and black is an event ignored."
gallery.figure("events/fast_thresholds", plots.compare(panels), caption=caption)

# %% [markdown]
# Do not read these thresholds as a measurement of the camera. They are trained to give good pictures, so they are
# weights on the events: a lone event in a blank sky is probably false, and gets a low one.
#
# **The second stage** warps six views to the instant $t$, along $x + \tau v + \tau^2 a/2$, where $\tau$ is each view's
# delay. It warps the blurry frame too, to two places far along the motion, which lets it undo some of the blur in
# texture that fired nothing. Call the eight results $W_k$. Their plain mean would smear wherever the motion is wrong,
# or where a point is hidden behind something else in part of the exposure, which is called *occlusion*. There the views
# disagree. So a small network looks at how each differs from the view $V_t$ of the instant itself, and chooses a weight
# $w_k$ for it in every 2×2 block of pixels:
#
# $$\hat I_t = V_t + \sum_{k=1}^{8} w_k\,(W_k - V_t) + r .$$
#
# Leave $r$ aside. With all weights zero this is EDI on the learned inputs, and with a sixth on each of the six views it
# is the plain mean. The *residual* $r$ is a free correction, and is followed by one step of smoothing, in directions
# that the network also chooses. For pictures four times as large, a few more convolutions add detail to a bicubic
# enlargement, through a pixel shuffle.
#
# Nothing in this ties $t$ to the exposure's start, so one network draws any instant. Try it.


# %%
def scrub(at: float = 0.3) -> dict[str, np.ndarray]:
    return {"frame": exposure.frame, "fast": relume.recover(exposure, at), "truth": scene.render(at)[0]}


widgets.explore(scrub, at=(0, 1, 0.01))

# %% [markdown]
# ## What is each idea worth?
#
# To measure a part's worth, leave it out: that is an *ablation*. It is tempting to switch the part off in the trained
# network. But all the other weights were trained to rely on it, so that shows only that a network can be broken. The
# fair test trains a new network without the part, and lets it make up for the loss as well as it can.
#
# A comparison with eSL-Net needs the same care, since the shipped networks had different amounts of training. So each
# row below was trained from scratch for the same time, on one thread of the same computer, for the paper's task: the
# start of the exposure, mostly at a threshold of 0.35. All have the same loss on the picture, though in training `fast`
# is also scored on how near it comes to the true motion. The scores are stored, and `relume train trial-fast PHOTOS
# --precision bf16` and its like remake them.

# %%
trials = {
    "fast": "trial-fast",
    "without the Lucas–Kanade hint": "trial-fast-no-hint",
    "without learned thresholds and denoising": "trial-fast-no-sensor",
    "without motion": "trial-fast-no-motion",
    "eSL-Net, at the paper's size": "trial-esl",
}
runs = {label: curves.curve(f"events/{name}")[-1] for label, name in trials.items()}
rows = [
    {"network": label, "recipe": trials[label], "seconds": f"{seconds:.0f}", "steps": f"{steps:,.0f}"}
    | {"PSNR (dB)": f"{score:.2f}", "dB over fast": f"{score - runs['fast'][1]:+.2f}"}
    for label, (steps, score, seconds) in runs.items()
]
ranked = sorted(runs, key=lambda label: runs[label][1])
assert ranked[:2] == ["eSL-Net, at the paper's size", "without motion"]
caption = "Stored scores on the same 48 scenes, made from photos that were held out of training. One run of each."
gallery.table("events/ablation", Table(rows, caption))

# %% [markdown]
# Motion is the largest of the three ideas, and the learned thresholds earn next to nothing in so short a run. At equal
# time `fast` is ahead of eSL-Net, even without motion. Read this with care, though. Each row is one run, so a
# difference of a tenth of a decibel or two may be chance. And a minute and a half is very short. It favours a network
# that starts from the double integral over one that must first learn it, and says little of where each would end.
# [Lesson 10](10_results.py) compares the two after much longer training, and on this task its table 1 finds them
# level.
#
# ## Does it ever do harm?
#
# A mean score can hide a region where a method is worse than doing nothing. So we sweep the blur from none to 60
# pixels, with three levels of the frame's noise and three thresholds. In each cell we compare `fast` with the better of
# two rivals, the camera's own frame and EDI, at the start and in the middle of the exposure. The camera is already
# running when the shutter opens, as a real one is.

# %%
blurs, noises, thresholds = ([0, 8], [4], [0.3]) if quick else ([0, 0.5, 2, 8, 20, 40, 60], [1, 4, 8], [0.15, 0.3, 0.5])


def lead_over_rivals(blur: float, noise: float, threshold: float, seed: int) -> float:
    moving = random_scene([event_sets.photos()[seed]], (96, 128), [blur], seed, wobble=0.02)
    steps = max(16, int(1.5 * blur))
    before = np.linspace(-4 / max(blur, 0.5), 0, 8, endpoint=False)  # four pixels of motion
    frames = moving.render(np.append(before, np.linspace(0, 1, steps + 1))).clip(0, 1)
    shot = simulate(frames, Sensor(threshold, frame_noise=noise / 255), lead=len(before), seed=seed)
    truths = moving.render([0, 0.5])
    videos = [shot.frame] * 2, relume.recover(shot, [0, 0.5], method="edi"), relume.recover(shot, [0, 0.5])
    frame, rival, ours = (np.mean(list(map(psnr, video, truths, strict=True))) for video in videos)
    return ours - max(frame, rival)


seeds = range(1 if quick else 3)
leads = np.reshape(
    [lead_over_rivals(blur, noise, c, seed) for c, noise, blur, seed in product(thresholds, noises, blurs, seeds)],
    (len(thresholds), len(noises), len(blurs), len(seeds)),
).mean(-1)
assert leads.min() > 0
figure, grid = plt.subplots(1, len(thresholds), figsize=(11, 2.6), squeeze=False, sharey=True)
for axes, each, cells in zip(grid[0], thresholds, leads, strict=True):
    axes.imshow(cells, cmap="RdBu", vmin=-16, vmax=16, interpolation="nearest", aspect="auto")
    for (line, column), lead in np.ndenumerate(cells):
        axes.text(column, line, f"{lead:+.1f}", ha="center", va="center")
    axes.set_xticks(range(len(blurs)), map(str, blurs))
    axes.set_yticks(range(len(noises)), map(str, noises))
    axes.set(title=f"threshold {each}", xlabel="blur (pixels)")
grid[0, 0].set_ylabel("noise (grey levels)")
caption = (
    f"The lead of fast, in dB, over the better of the frame and EDI. It is behind in {np.sum(leads < 0)} of "
    f"{leads.size} cells, and its least lead is {leads.min():+.1f} dB."
)
gallery.figure("events/fast_sweep", figure, caption=caption)

# %% [markdown]
# With no blur there is nothing to undo, and all that `fast` can offer is to remove noise. The hardest cells are
# therefore those with a sharp frame and little noise, where it must know to leave well alone.
#
# ## The shipped methods, across the exposure and against time
#
# Now for the methods as they come. These exposures stand alone, so CF and MR, which need many frames to settle, are
# left out; [lesson 10](10_results.py) scores them. Times are for a picture of `street`, 346×260, and are measured as
# the notebook runs. Five instants are drawn at once, so work that is done once for each exposure counts for a fifth.

# %%
ways = {"blurry frame": "frame"} | {name: name for name in ("edi", "ista", "esl", "fast")}
if checkpoint := not quick and downloads.download("esl-net-authors.pt"):
    ways["authors' eSL-Net"] = {"method": "esl", "weights": checkpoint}
if quick:
    del ways["esl"]
if method:
    ways[method] = method_named(method)

photos = Listed(event_sets.moving_photos(2 if quick else 12), event_sets.MOVING_PHOTOS)
street = event_sets.street(1 if quick else 4)
results = {"photos": relume.evaluate(photos, ways), "street": relume.evaluate(street, ways)}

# %%
figure, (instant, speed) = plt.subplots(1, 2, figsize=(11, 3.8))
for name in ways:
    (line,) = instant.plot(INSTANTS, [results["photos"].mean(name, at=at) for at in INSTANTS], ".-", label=name)
    if name != "blurry frame":
        milliseconds = 1000 * np.median(results["street"].values(name, "seconds"))
        speed.semilogx(milliseconds, results["street"].mean(name), "o", color=line.get_color())
instant.set(xlabel="instant in the exposure", ylabel="PSNR (dB)", title=photos.source.title)
speed.set(xlabel="milliseconds a picture", ylabel="mean PSNR (dB)", title=street.source.title)
figure.legend(loc="outside right center")
assert all(results["photos"].mean("fast", at=at) > results["photos"].mean("edi", at=at) + 2 for at in INSTANTS)
caption = "Left: quality at each instant of the exposure. Right: quality against time, where up and left is better."
gallery.figure("events/methods", figure, street.source, caption)

rows = [
    {"method": name}
    | {f"{key}: start / video": f"{each.mean(name, at=0):.1f} / {each.mean(name):.1f}" for key, each in results.items()}
    for name in sorted(ways, key=results["photos"].mean)
]
caption = f"Data: {photos.source.title}; {street.source.title}. PSNR in dB; street is scored where things move."
gallery.table("events/headline", Table(rows, caption), street.source)

# %% [markdown]
# Notice that `fast` is nearly as good at every instant, while both eSL-Nets sag in the middle, and that only EDI is
# quicker. (`ista` is the hand-made sparse prior of [lesson 5](05_ista_on_images.py), and `esl` is our eSL-Net.) But
# this is not a test of design alone. The photos are seen at thresholds from 0.15 to 0.4, and `fast` was trained for all
# of those and for every instant. Both eSL-Nets were trained for the start, and for a threshold near 0.35.
#
# ## Real pictures
#
# `fast` has seen only simulated cameras, each with random faults of its own: lost events, hot pixels, latency. The hope
# behind such *domain randomisation* is that a real camera then looks like just one more of them.

# %%
real, box = street.case(len(street) // 2), (0.42, 0.6, 0.24)
rows = []
for each, label, cut in (
    (photos.case(9 % len(photos)), "simulated", lambda picture: picture),
    (real, street.source.title.split(":")[0], partial(plots.crop, box=box, aspect=4 / 3)),
):
    row = {
        f"{label}: frame": each.exposure.frame,
        "events": plots.event_picture(each.exposure.events, each.exposure.frame.shape),
        "recovered": relume.recover(each.exposure, 0),
        "truth": each.truth[0],
    }
    rows.append({name: cut(picture) for name, picture in row.items()})
caption = "Above, a simulated camera. Below, real events, with a blur made by averaging five real frames."
gallery.figure("events/headline", plots.compare(*rows), street.source, caption)

# %% [markdown]
# Truly blurry recordings have no ground truth, so we can only look. These appear if they have been downloaded.

# %%
crops = {"cups": (3, 0.6, [(0.02, 0.4, 0.45), (0.47, 0.22, 0.45)]), "cradle.aedat4": (2, 0.4, [(0.02, 0.38, 0.4)])}
for name, (index, white, places) in crops.items():
    if checkpoint and downloads.download(name):
        recording, source = event_sets.real_recording(name)
        shot = recording[index]
        pictures = {"frame": shot.frame, "authors' eSL-Net at 0": relume.recover(shot, 0, **ways["authors' eSL-Net"])}
        pictures |= {f"fast at {at}": relume.recover(shot, at) for at in (0, 0.5, 1)}
        rows = [{title: plots.crop(picture, box) for title, picture in pictures.items()} for box in places]
        figure = plots.compare(*rows, title=source.title, white=white)
        caption = f"Enlarged parts of one real exposure. It is dark, so a brightness of {white} is shown as white."
        gallery.figure(f"events/crops_{name.split('.')[0]}", figure, source, caption)

# %% [markdown]
# ## Exercises
#
# **1. Warm-up.** The error of each view in $\ln I$ is spread evenly over a range one `threshold` wide. What is the
# standard deviation of the mean of several independent `views`?


# %% tags=["exercise"]
def error_of_mean(threshold: float, views: int) -> float:
    # BEGIN SOLUTION
    # One view has the variance c²/12, and a mean divides that by its count.
    return threshold / np.sqrt(12 * views)
    # END SOLUTION


# %% tags=["check"]
errors = np.random.default_rng(0).uniform(-0.5, 0.5, (6, 100_000))
tries = {
    f"{count} views at a threshold of {width}": Trial((width, count), width * errors[:count].mean(0).std(), 1e-3)
    for width, count in ((0.3, 1), (0.3, 6), (0.15, 4))
}
check(error_of_mean, tries)

# %% tags=["test"]
assert check(error_of_mean, tries)
assert not check(lambda threshold, views: threshold / np.sqrt(12) / views, tries)
assert not check(lambda threshold, views: threshold / np.sqrt(3 * views), tries)

# %% [markdown]
# **2. Average along the motion.** A T×H×W `video` spans one unit of time, and its whole picture slides at one steady
# velocity. Find that velocity by Lucas–Kanade, with the whole video as the window. Then warp every picture to the time
# of the first, and return their mean. You may use `np.gradient` and `ndimage.shift` or `ndimage.map_coordinates`; at
# the border, repeat the nearest pixel.


# %% tags=["exercise"]
def aligned_mean(video: np.ndarray) -> np.ndarray:
    # BEGIN SOLUTION
    down, right = np.gradient((video[1:] + video[:-1]) / 2, axis=(1, 2))
    slopes = np.column_stack([down.ravel(), right.ravel()])
    step = np.linalg.lstsq(slopes, -np.diff(video, axis=0).ravel())[0]  # from each picture to the next
    moved_back = [ndimage.shift(picture, -k * step, order=1, mode="nearest") for k, picture in enumerate(video)]
    return np.mean(moved_back, 0)
    # END SOLUTION


# %% tags=["check"]
def sliding_spots(right: float, down: float) -> np.ndarray:
    y, x = np.indices((64, 64))
    spots = [(26, 28), (38, 34)]
    return np.stack(
        [sum(np.exp(-((x - a - right * t) ** 2 + (y - b - down * t) ** 2) / 50) for a, b in spots) for t in times]
    )


tries = {
    f"two spots that move {right} pixels right and {down} down": Trial(
        (sliding_spots(right, down),), sliding_spots(0, 0)[0], 0.02
    )
    for right, down in ((3, 0), (-2, 4))
}
check(aligned_mean, tries)

# %% tags=["test"]
assert check(aligned_mean, tries)
assert not check(lambda video: video.mean(0), tries)  # no warping
assert not check(lambda video: aligned_mean(video[::-1]), tries)  # warped to the last picture

# %% [markdown]
# **3. An open question.** A scene that moves less than a pixel in the exposure gives every view from the same pixel, so
# averaging them gains nothing. Where could more independent measurements of such a point come from? Estimate what they
# would be worth, and then read the next lesson.
#
# ## What we learned
#
# Compute what the physics gives, and learn the rest. The double integral makes every instant available. Motion turns
# one noisy estimate into several nearly independent ones, and Lucas–Kanade finds it roughly in closed form. A network
# improves the inputs of both formulas, and decides which views to trust. Doing the heavy part once for each exposure
# makes video cheap. A claim about design needs equal training, and an ablation needs retraining.
#
# Further reading: the [lesson on optical
# flow](https://github.com/sbirchfield/sbirchfield.github.io/blob/main/cvintro/notebooks/lesson20_optical_flow.ipynb) in
# Birchfield's introduction to computer vision, for Lucas–Kanade and its rivals.
