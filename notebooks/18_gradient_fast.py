# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Why is the best estimate grey, and what should we draw instead?
#
# The autoencoder works well on faces. On a photo of anything it draws soft shapes on grey, and its PSNR is about that
# of a flat grey picture. This lesson explains why grey is so hard to beat, and builds our own network, `fast`, which
# aims instead at a picture that can be recognised. It is also quicker, takes any threshold, and holds a video still.
#
# After this lesson you will be able to
#
# - prove that the least squared error belongs to a mean, and that a realistic picture costs up to 3 dB;
# - say what a perceptual loss buys, and write a measure of the fault that it leaves;
# - tell what a network owes to its design from what it owes to longer training.

# %% tags=["parameters"]
out = "../build/figures"  # `make figures` writes into figures/ instead
quick = False  # a small setting, for tests

# %%
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import relume
import torch
from numpy.lib.stride_tricks import sliding_window_view
from relume import gradient
from relume.course import plots, widgets
from relume.course.checks import Trial, check
from relume.course.gallery import Gallery
from relume.evaluation import picture_sets, recognition
from relume.evaluation.metrics import psnr, ssim
from relume.evaluation.tables import Table
from relume.gradient import steadying
from relume.gradient.autoencoder import Autoencoder
from relume.gradient.fast_net import GradientNet
from relume.media import flow
from relume.networks import storage
from relume.recipes.curves import curve
from relume.recipes.gradient_trials import SEEDS
from skimage.transform import downscale_local_mean
from torch.utils.flop_counter import FlopCounterMode

gallery, threshold = Gallery(out), 0.07
photos, photos_source = picture_sets.bundled("general")
truths, source = picture_sets.for_showing("general")
truths = truths[: 4 if quick else None]

sensed = [gradient.sense(truth, threshold) for truth in truths]
drawn = {
    "bits": sensed,
    "autoencoder": [gradient.recover(bits, method="autoencoder") for bits in sensed],
    "fast": [gradient.recover(bits) for bits in sensed],
}
ranked = np.argsort(list(map(ssim, drawn["fast"], truths, strict=True)))[::-1]
chosen = dict(zip("abcdef", ranked[np.linspace(0, len(truths) - 1, 6).astype(int)], strict=True))
rows = [
    {f"({letter}) {name}": pictures[number] for letter, number in chosen.items()}
    for name, pictures in ({"truth": truths} | drawn).items()
]
caption = "Six photos, evenly spread from the last row's best SSIM to its worst."
gallery.figure("gradient/general", plots.compare(*rows, title=source.title), source, caption=caption)

# %% [markdown]
# ## Why the best estimate is grey
#
# Many pictures give the same bits. Write $I$ for one drawn from among them, in proportion to how often each occurs, and
# $m = \mathbb E[I]$ for their mean. For any guess $g$, add and subtract $m$ inside the squared error:
#
# $$\mathbb E\,\lVert I - g\rVert^2 = \mathbb E\,\lVert I - m\rVert^2 + 2\,\mathbb E[I - m]^\top (m - g)
# + \lVert m - g\rVert^2 .$$
#
# The middle term vanishes, because $I - m$ averages to zero. The first term is beyond our control; call it $V$. So the
# guess with the least squared error is $g = m$, and its error is $V$. But a picture and its negative give the very same
# bits. Where both are equally likely, their mean is flat grey, which is no picture at all.
#
# Now let $g$ be a second, independent draw from the same pictures. It looks perfectly real. Its distance from the mean,
# $\lVert m - g\rVert^2$, averages to $V$ as well, so its error is $2V$, and $10\log_{10} 2 = 3$ dB worse. Error against
# the truth is called *distortion*, and looking real is called *perceptual quality*. Blau and Michaeli (2018) proved
# that, beyond a point, improving one must harm the other: the *perception-distortion trade-off*. It matters most where
# $V$ is large, as it is for this camera.
#
# The smallest example has two pictures. We do not know which of them is the truth, so each score is over both.

# %%
picture = photos[1]
bits, either = gradient.sense(picture, threshold), np.stack([picture, 1 - picture])
stripes = 0.5 + 0.6 * threshold * bits * (-1.0) ** np.indices(bits.shape).sum(0)
guesses = {"their mean": either.mean(0), "one of the two": picture, "a checkerboard": stripes}
expected = {name: psnr(np.stack([guess] * 2), either) for name, guess in guesses.items()}
assert abs(expected["their mean"] - expected["one of the two"] - 3.01) < 0.01

agreeing = {name: (gradient.sense(guess, threshold) == bits).mean() for name, guess in guesses.items()}
assert agreeing["a checkerboard"] > agreeing["their mean"] and expected["a checkerboard"] > expected["their mean"] - 0.2
panels = {f"{name}: {expected[name]:.1f} dB\n{agreeing[name]:.0%} of the bits right": guesses[name] for name in guesses}
caption = "Three guesses, when the truth is either a photo or its negative. The blank one has the best PSNR."
gallery.figure("gradient/grey", plots.compare({"the bits": bits} | panels), photos_source, caption=caption)

# %% [markdown]
# The grey picture wins, and shows nothing. Two cures are tempting. One asks the result to give the same bits again. The
# last panel shows the loophole: a faint checkerboard sets off most of the right pixels, at almost no cost in PSNR, and
# is far easier to learn than the scene. The other cure is to draw a sample, as the third panel does. That restores the
# contrast, but only a sampler that knows a great deal about the world makes the signs of distant edges agree.
#
# ## A loss that pays for drawing
#
# The squared error punishes a wrong sign four times as much as a missing edge: for a true step $s$, drawing $-s$ costs
# $(2s)^2$, and drawing nothing costs $s^2$. In doubt, it pays to draw nothing. So `fast` adds a term that is kinder
# to a bold guess.
#
# It is a *perceptual loss*. We pass the result and the truth through the early layers of a fixed network that
# was trained to classify photos, a ResNet-18. At each place they give a vector of features, $\phi$ for the result and
# $\phi^\star$ for the truth, and we scale both to length one:
#
# $$\Big\lVert \frac{\phi}{\lVert\phi\rVert} - \frac{\phi^\star}{\lVert\phi^\star\rVert} \Big\rVert^2
# = 2 - 2\cos\angle(\phi, \phi^\star) .$$
#
# Such features respond to a line or a texture even when it lies a pixel off, so drawing it pays. A last term
# asks for some contrast, and the squared error stays in the loss, to choose the likelier sign.
#
# That leaves a fault of its own. Each stretch of an edge makes its own guess, so one outline can run from light to dark
# and back. PSNR hardly notices, so we need a measure of it. In a window of the picture, stack the result's slopes,
# across and down, into one vector $a$, and the truth's into $b$. Their *agreement* is the size of the cosine between
# them:
#
# $$\rho = \frac{\lvert a^\top b\rvert}{\lVert a\rVert\,\lVert b\rVert} .$$
#
# It is 1 for $a = b$, and thanks to the absolute value also for $a = -b$. But if half of an edge has each sign, the two
# halves cancel in $a^\top b$, and $\rho = 0$. We average $1 - \rho$ over overlapping windows, each weighted by
# $\lVert b\rVert$ so that blank ones do not count, and call the result *wavering*.


# %%
def slopes(picture: np.ndarray) -> np.ndarray:
    """2×H×W, at half size, where single pixels of noise matter less."""
    half = downscale_local_mean(picture, 2)[:-1, :-1]
    return np.stack([half[2:, 1:-1] - half[:-2, 1:-1], half[1:-1, 2:] - half[1:-1, :-2]])


def wavering(grey: np.ndarray, truth: np.ndarray) -> float:
    def windowed(products: np.ndarray) -> np.ndarray:
        return sliding_window_view(products.sum(0), (16, 16))[::4, ::4].mean((2, 3))

    a, b = slopes(grey), slopes(truth)
    agreement = np.abs(windowed(a * b)) / np.sqrt(windowed(a * a) * windowed(b * b) + 1e-8)
    return 1 - np.average(agreement, weights=np.sqrt(windowed(b * b) + 1e-8))


rows, columns = np.indices((64, 64)) - 31.5
disc = 0.3 * (np.hypot(rows, columns) < 20) - 0.15
guesses = {"the truth": disc, "its negative": -disc, "flat grey": 0 * disc, "mixed signs": disc * np.cos(rows / 4)}
panels = {}
for name, guess in guesses.items():
    found = wavering(0.5 + guess, 0.5 + disc)
    panels[f"{name}\nsquared error {np.mean((guess - disc) ** 2):.3f}, wavering {found:.2f}"] = 0.5 + guess
assert wavering(-disc, disc) < 0.1 and wavering(guesses["mixed signs"], disc) > 0.5
caption = "The squared error likes the negative least. Wavering likes it as much as the truth, and dislikes the others."
gallery.figure("gradient/wavering", plots.compare(panels), caption=caption)

# %% [markdown]
# ## The trade, measured
#
# What does the bolder picture cost? We score `fast` on photos of anything, and again with each result faded half way to
# its own mean. On bedrooms we try it with and without the right prior. Recognition is measured with the line-up of
# [lesson 17](17_gradient_results.py): the judge must pick each result's original out of the whole set. It is not the
# network of the perceptual loss, which `fast` was trained to please.

# %%
features, judge = recognition.judge(download=not quick)
rooms, rooms_source = picture_sets.for_scoring("bedrooms")
rooms = rooms[: 2 if quick else None]
room_bits = [gradient.sense(room, threshold) for room in rooms]
faded = {"fast, faded": [(grey + grey.mean()) / 2 for grey in drawn["fast"]]}
tasks = {
    "photos": (truths, {name: drawn[name] for name in ("autoencoder", "fast")} | faded),
    "bedrooms": (
        rooms,
        {f"fast, {prior}": [gradient.recover(bits, prior) for bits in room_bits] for prior in ("bedrooms", "general")},
    ),
}

scores, rows = {}, []
for task, (originals, results) in tasks.items():
    known, flat = features(originals), [np.full_like(each, 0.5) for each in originals]
    for name, pictures in ({"flat grey": flat} | results).items():
        scores[task, name] = score = {
            "PSNR (dB)": np.mean(list(map(psnr, pictures, originals, strict=True))),
            "SSIM": np.mean(list(map(ssim, pictures, originals, strict=True))),
            "contrast": np.median([each.std() / truth.std() for each, truth in zip(pictures, originals, strict=True)]),
            "wavering": np.mean(list(map(wavering, pictures, originals, strict=True))),
            "matched": np.mean(recognition.nearest(features(pictures), known) == np.arange(len(originals))),
        }
        about = {"set": f"{len(originals)} {task}", "method": name}
        rows.append(about | {measure: f"{value:.2f}" for measure, value in score.items()})
judged = replace(source, stand_in=source.stand_in or rooms_source.stand_in or judge.stand_in)
caption = f"Data: {source.title}; {rooms_source.title}. Contrast is a share of the truth's. Judge: {judge.title}."
gallery.table("gradient/trade", Table(rows, caption), judged)

if not judged.stand_in:
    wide, narrow = scores["bedrooms", "fast, general"], scores["bedrooms", "fast, bedrooms"]
    assert narrow["matched"] >= wide["matched"] and narrow["PSNR (dB)"] > wide["PSNR (dB)"]
    assert scores["photos", "fast, faded"]["PSNR (dB)"] > scores["photos", "fast"]["PSNR (dB)"]
    ours, blank = scores["photos", "fast"], scores["photos", "flat grey"]
    assert abs(ours["PSNR (dB)"] - blank["PSNR (dB)"]) < 1 and ours["matched"] > 0.7 and ours["wavering"] > 0.3

# %% [markdown]
# On the photos, fading the result takes it further from the look of a real picture, and raises its PSNR: that is the
# trade. Now compare `fast` with flat grey. The judge matches most of `fast`'s pictures and next to none of the grey
# ones, yet their PSNRs are almost the same. PSNR must not be the only judge of this camera. Nor may a network be, for
# it can be fooled; that is why the lesson began with pictures.
#
# On the bedrooms, the right prior gains PSNR and loses no recognition. That does not break the trade-off, which holds
# for given knowledge: knowing the kind of picture makes $V$ itself smaller. Notice last how far the wavering is from
# zero in every row. That fault is still open.
#
# ## Spend the work where the problem is
#
# The bits say exactly where each edge is. What they lack is which side is brighter, and that is settled by what the
# edge belongs to, far around it. The autoencoder does not spend its effort so. A 3×3 convolution from $C$ feature maps
# to $C$ costs $9C^2$ multiplications at each place, and each halving of the picture leaves a quarter of the places.
# With $C = 100$ at every level, most of the work falls at full and half size, where there is little to decide.
#
# `fast` is a U-Net too, with four changes:
#
# 1. It does no work at full size. It reads the bits with a stride of two, and draws each 2×2 block of pixels at once.
# 2. It is narrow where the picture is large, and wide where it is small: 32, 48, 80, 128 and 128 feature maps.
# 3. At the smallest size, an *overview* takes a weighted mean over all places, and adds what it finds to each of them.
# 4. Each prior has a *layout*: a learned 8×8 map of features, which is stretched over the picture and added to it. It
#    can say "sky up here" or "eyes about here", and it lets one network serve every prior.

# %%
networks = {
    "autoencoder": (storage.load(Autoencoder, storage.shipped("autoencoder-general"), "cpu"), ()),
    "fast": (storage.load(GradientNet, storage.shipped("gradient"), "cpu"), (torch.tensor([0]),)),
}
rows, side = [], 128
for name, (network, prior) in networks.items():
    with FlopCounterMode(display=False) as counter:
        network(torch.zeros(1, 1, side, side), *prior)
    weights, products = sum(each.numel() for each in network.parameters()), counter.get_total_flops() / 2 / side**2
    rows.append({"network": name, "parameters": f"{weights:,}", "multiplications a pixel": f"{products:,.0f}"})
gallery.table("gradient/work", Table(rows, "About as many parameters, but far less work. Counted at 128×128 pixels."))

# %% [markdown]
# ## Design, or only more training?
#
# The shipped `fast` has seen more examples than the shipped autoencoders, so their scores cannot tell us which design
# is better. For that, both were trained from scratch on the same faces, with the same loss and optimiser, for the
# same time on one processor core. Then `fast` was trained again without each of its parts, an ablation, with more than
# one random seed. Removing a part from a finished network would show only that the rest had come to rely on it.
# [The manual](../docs/gradient.md#stored-curves) has the commands that remake these stored curves.

# %%
timed = {"autoencoder": curve("timed/trial-autoencoder"), "fast": curve("timed/trial-gradient")}
parts = {"whole": "", "no layout": "-no-layout", "no overview": "-no-overview", "no levels below ⅛": "-no-levels"}
runs = {name: [curve(f"seed{seed}/trial-gradient{part}")[-1] for seed in SEEDS] for name, part in parts.items()}
ends = {name: np.array([last["psnr"] for last in lasts]) for name, lasts in runs.items()}

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.4))
for name, run in timed.items():
    left.plot(run["seconds"], run["psnr"], ".-", label=f"{name}: {run['step'][-1]:,.0f} steps")
left.set(xlabel="seconds of training", ylabel="validation PSNR (dB)", title="For equal time")
left.legend()
for name, psnrs in ends.items():
    right.plot([name] * len(psnrs), psnrs, "o", color="C1", alpha=0.7)
right.set(title=f"fast after {runs['whole'][0]['step']:,.0f} steps, a dot for each seed")
lead = timed["fast"]["psnr"][-1] - timed["autoencoder"]["psnr"][-1]
last = timed["autoencoder"][-1]
assert lead > 0 and last["psnr"] > np.interp(last["step"], timed["fast"]["step"], timed["fast"]["psnr"])
assert (ends["whole"] - ends["no levels below ⅛"]).min() > 0.2
assert all(np.abs(ends["whole"] - ends[name]).max() < 0.1 for name in ("no layout", "no overview"))
caption = f"Stored runs on faces. In equal time, fast ends {lead:.1f} dB above the autoencoder."
gallery.figure("gradient/design", figure, caption=caption)

# %% [markdown]
# For equal time `fast` is ahead, but only because its steps are cheap: it needs only a quarter of the time to take as
# many steps as the autoencoder does in all, and at that point it is well below the autoencoder's last score. Of its
# parts, the coarse levels, those smaller than an eighth of the picture's side, earn their place with every seed. The
# layout and the overview make no difference that these runs can show. They are very short, and on faces alone, where a
# layout has no second prior to tell apart. So we may credit the design for its speed and its coarse levels, and for no
# more.
#
# ## Any threshold
#
# Each autoencoder knows one threshold. `fast` met thresholds from 0.03 to 0.15 in training, and is never told which one
# it is given. Move the slider: a low threshold fills textures with bits, and a high one loses the faint edges.


# %%
def any_threshold(threshold: float = 0.04) -> dict[str, np.ndarray]:
    bits = gradient.sense(photos[0], threshold)
    grey = gradient.recover(bits)
    return {"truth": photos[0], "bits": bits, f"fast, SSIM {ssim(grey, photos[0]):.2f}": grey}


widgets.explore(any_threshold, threshold=(0.01, 0.25, 0.01))

# %%
faces, faces_source = picture_sets.for_scoring("faces")
thresholds = [0.03, 0.09] if quick else [0.03, 0.05, 0.07, 0.09, 0.12, 0.15]
sweep = [
    relume.evaluate(picture_sets.sensed(faces[: 2 if quick else None], faces_source, "faces", each), list(networks))
    for each in thresholds
]
figure, axes = plt.subplots()
for name in networks:
    axes.plot(thresholds, [each.mean(name, "ssim") for each in sweep], ".-", label=name)
axes.set(xlabel="the sensor's threshold", ylabel="SSIM", title=faces_source.title)
axes.legend()
leads = [each.mean("fast", "ssim") - each.mean("autoencoder", "ssim") for each in sweep]
assert quick or faces_source.stand_in or leads[0] > leads[thresholds.index(0.09)] + 0.05
caption = "The autoencoder for faces learned at 0.09. At the lowest threshold it loses far more than fast does."
gallery.figure("gradient/thresholds", figure, replace(faces_source, restricted=False), caption=caption)

# %% [markdown]
# ## Video
#
# A bold guess has a cost in video: a few changed bits can turn a whole region from light to dark. But those guesses err
# differently in each frame. So `fast` finds the optical flow between the bits of neighbouring frames, and averages its
# guesses along that motion. A frame $k$ steps away has the weight $\mu^{\lvert k\rvert}$, with $\mu = 0.95$, and less
# where the edges fail to match. Such a sum needs only one sweep each way. Write $\hat I_n$ for the guess from frame $n$
# alone, and $W$ for moving a picture along the flow. Going forwards from $F_0 = \hat I_0$,
#
# $$F_n = \hat I_n + \mu\,W F_{n-1} ,$$
#
# and the same backwards gives $B_n$. Both hold $\hat I_n$ itself, so $F_n + B_n - \hat I_n$ counts every frame once.
# Dividing by the same sum over pictures of ones makes it a mean. On a still scene $W$ does nothing, and we can check
# this against the library.


# %%
def steadied(guesses: np.ndarray) -> np.ndarray:
    def swept(frames: np.ndarray) -> np.ndarray:
        sums = frames.copy()
        for n in range(1, len(frames)):
            sums[n] += steadying.MEMORY * sums[n - 1]
        return sums

    def both_ways(frames: np.ndarray) -> np.ndarray:
        return swept(frames) + swept(frames[::-1])[::-1] - frames

    return both_ways(guesses) / both_ways(np.ones_like(guesses))


noisy = picture + np.random.default_rng(0).normal(0, 0.1, (6, *picture.shape)).astype(np.float32)
np.testing.assert_allclose(steadied(noisy), list(steadying.steady((bits, each) for each in noisy)), atol=1e-3)

# %% [markdown]
# To measure *flicker*, follow each point along the true video's motion, and take the mean size of the change in its
# recovered grey from one frame to the next. We count only the points that truly stay the same. A blank video would not
# flicker either, so PSNR and SSIM go with it.


# %%
def flicker(video: np.ndarray, truth: np.ndarray) -> float:
    """In grey levels of 255."""
    changes = []
    for n in range(len(video) - 1):
        motion = flow.find(truth[n + 1], truth[n])
        same = np.abs(truth[n + 1] - flow.warp(truth[n], motion)) < 0.02
        changes.append(np.abs(video[n + 1] - flow.warp(video[n], motion))[same].mean())
    return 255 * np.mean(changes)


ways = {
    "autoencoder": "autoencoder",
    "fast, frame by frame": lambda bits: gradient.recover(bits),  # a function is given each frame alone
    "fast, as video": "fast",
}
videos, source = picture_sets.clips(2 if quick else 20)
cases = picture_sets.sensed(videos, source, "general")
scores = relume.evaluate(cases, ways, keep=list(map(cases.name, range(len(cases)))))
found = {name: [each[name] for each in scores.pictures.values()] for name in ways}
flickers = {name: np.mean(list(map(flicker, found[name], videos, strict=True))) for name in ways}
assert quick or flickers["fast, as video"] < flickers["fast, frame by frame"] / 2
summary = scores.summary(timed=False, note="The general prior, at a threshold of 0.07.")
rows = [row | {"flicker (grey levels)": f"{flickers[row['method']]:.2f}"} for row in summary.rows]
gallery.table("gradient/flicker", Table(rows, summary.caption), source)
panels = {name: greys[1] for name, greys in found.items()} | {"truth": videos[1]}
caption = "Frame by frame, regions change their shade. Averaging along the motion holds them much more still."
gallery.animation("gradient/video", panels, source, rate=12, width=200, caption=caption)

# %% [markdown]
# For your own bits, run `relume gradient bits.png grey.png`, or give it a folder or a video.
#
# ## Exercises
#
# **1. Warm-up.** An edge is a step of $+1$ with the probability `p`, and otherwise of $-1$. Return the step that has
# the least expected squared error, and that error.


# %% tags=["exercise"]
def best_step(p: float) -> tuple[float, float]:
    # BEGIN SOLUTION
    # The mean, and the variance.
    return 2 * p - 1, 4 * p * (1 - p)
    # END SOLUTION


# %% tags=["check"]
steps, trials = np.linspace(-1, 1, 201), {}
for p in (0.5, 0.6, 1):
    errors = p * (steps - 1) ** 2 + (1 - p) * (steps + 1) ** 2
    trials[f"p = {p}"] = Trial((p,), (steps[errors.argmin()], errors.min()))
check(best_step, trials)

# %% tags=["test"]
assert check(best_step, trials)
assert not check(lambda p: (np.sign(p - 0.5), 4 * p * (1 - p)), trials)  # the likelier step
assert not check(lambda p: (2 * p - 1, p * (1 - p)), trials)

# %% [markdown]
# **2. Wavering.** Write it for one row of slopes, without looking back. Cut the slopes `found` ($a$) and `true` ($b$)
# into windows of `length` that do not overlap, and return the mean of $1 - \rho$, weighted by $\lVert b\rVert$. No
# window is all zero.


# %% tags=["exercise"]
def row_wavering(found: np.ndarray, true: np.ndarray, length: int) -> float:
    # BEGIN SOLUTION
    a, b = found.reshape(-1, length), true.reshape(-1, length)
    sizes = np.linalg.norm(b, axis=1)
    return np.average(1 - np.abs((a * b).sum(1)) / np.linalg.norm(a, axis=1) / sizes, weights=sizes)
    # END SOLUTION


# %% tags=["check"]
true = np.array([1.0, 1, 3, 3])
trials = {
    "a faint negative": Trial((-true / 10, true, 2), 0),
    "a sign that changes between two windows": Trial((true * [1, 1, -1, -1], true, 2), 0),
    "a sign that changes inside the weaker window": Trial((true * [1, -1, 1, 1], true, 2), 0.25),
    "one window, with mixed signs": Trial((true * [1, 1, -1, -1], true, 4), 0.2),
}
check(row_wavering, trials)

# %% tags=["test"]
assert check(row_wavering, trials)
assert not check(lambda found, true, length: row_wavering(np.abs(found), np.abs(true), length), trials)
assert not check(lambda found, true, length: row_wavering(found, true, len(true)), trials)  # no windows

# %% [markdown]
# **3. An open question.** Suppose that the sensor sent a second bit: whether each active pixel is brighter than its
# left neighbour. Which ambiguity would go, and which would stay? Would the mean still be grey?
#
# ## What we learned
#
# The least squared error belongs to the mean of all pictures that fit the bits, and where signs are in doubt that mean
# is grey. A perceptual loss buys a recognisable picture with a little PSNR, though its signs still waver. A design can
# be credited only at equal training, and a part only by training without it. Neighbouring frames cure much of the
# flicker, because their errors differ.
#
# Further reading: Blau and Michaeli, [The Perception-Distortion
# Tradeoff](https://openaccess.thecvf.com/content_cvpr_2018/html/Blau_The_Perception-Distortion_Tradeoff_CVPR_2018_paper.html)
# (2018); and Zhang and others' [perceptual metric](https://github.com/richzhang/PerceptualSimilarity) (2018).
