# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Do the paper's claims hold?
#
# A paper says that its method is better than others, and shows two tables and some pictures. To *reproduce* it is to
# build the methods again, run the experiment again, and see whether the same conclusions follow. We have now built
# eSL-Net, its data and its rivals, so this lesson runs the experiment. It remakes the paper's tables 1 and 2 and its
# figures 1 and 4 to 8, and ends with a verdict on each claim. The first picture is the paper's promise in brief.
#
# After this lesson you will be able to
#
# - define SSIM, and say what it sees that PSNR does not;
# - put an interval on the lead of one method over another, by a paired bootstrap that you write from a blank cell;
# - derive why the paper's way of making video is exact only at the two ends of an exposure.

# %% tags=["parameters"]
out = "../build/figures"  # `make figures` writes into figures/ instead
quick = False  # a small setting, for tests
dataset = None  # a folder from `relume simulate`, or of REBlur or GoPro, in place of our test sets
weights = None  # eSL-Net ×1
weights_x4 = None
method = None  # your own, as "module:function" or "/path/to/file.py:function"

# %%
from dataclasses import replace
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import relume
from relume.course import plots
from relume.course.checks import Trial, check
from relume.course.gallery import Gallery
from relume.evaluation import event_sets
from relume.evaluation.cases import Case, CaseSet, Listed
from relume.evaluation.metrics import psnr, ssim
from relume.evaluation.naming import method_named
from relume.evaluation.scores import Interval, Scores
from relume.evaluation.sources import Source
from relume.evaluation.tables import Table
from relume.events import filters, mr
from relume.events.counts import folded_counts
from relume.events.physics import double_integral
from relume.events.simulation.sample import WARM_UP
from relume.media import downloads
from relume.media.pictures import resize
from scipy import ndimage

gallery = Gallery(out)
authors = None if quick else downloads.download("esl-net-authors.pt")
AUTHORS = "eSL-Net, authors' checkpoint"


def draw(
    name: str, pictures: dict[str, np.ndarray], source: Source, zoom: plots.Box, caption: str, white: float = 1
) -> None:
    """In two rows, each picture with its PSNR if there is a truth, and the marked part enlarged beneath it."""
    if "truth" in pictures:
        truth = pictures["truth"]
        pictures = {
            f"{key}, {psnr(each, truth):.1f} dB" if each.shape == truth.shape else key: each
            for key, each in pictures.items()
            if key != "truth"
        } | {"truth": truth}
    items, half = list(pictures.items()), (len(pictures) + 1) // 2
    figure = plots.compare(dict(items[:half]), dict(items[half:]), title=source.title, zoom=zoom, white=white)
    gallery.figure(f"events/{name}", figure, source, caption)


def pictures_in(scores: Scores) -> dict[str, np.ndarray]:
    """Each method's picture of the one case that was kept."""
    (kept,) = scores.pictures.values()
    return {name: pictures[0] for name, pictures in kept.items()}


clips = event_sets.photo_videos(2, range(1, 2), "the test clips") if quick else event_sets.clips()
shown = len(clips) // 2
first_look = {"blurry frame, bicubic": "frame", "EDI + RCAN": "edi", "CF + RCAN": "cf"}
first_look["eSL-Net"] = {"method": "esl", "weights": weights_x4}
exposure, (video, number) = clips.case(shown).exposure, clips.places[shown]
one_case = event_sets.Videos(clips.source, {video: partial(clips.samples, video)}, range(number, number + 1))
pictures = {"events": plots.event_picture(exposure.events, exposure.frame.shape)}
pictures |= pictures_in(relume.evaluate(one_case, first_look, scale=4, keep=[one_case.name(0)]))
caption = "A small, blurry, noisy frame and its events become a picture four times as large. Compare what moved."
draw("fig1", pictures, clips.source, (0.48, 0.3, 0.5), caption)

# %% [markdown]
# ## Two measures of a picture
#
# The paper reports two numbers. One is PSNR, from [lesson 3](03_double_integral.py), which depends only on the mean
# squared error. It therefore cannot tell *where* an error lies or what pattern it makes, and the eye cares about both.
# The other is the *structural similarity*, SSIM, which compares two pictures through a small sliding window.
#
# Inside one window, call the two pictures' pixels $a$ and $b$. Let $\mu_a$ and $\mu_b$ be their means, $\sigma_a^2$ and
# $\sigma_b^2$ their variances, and $\sigma_{ab}$ their covariance. We want a number that is 1 when $a = b$, and less
# otherwise. Since $(\mu_a - \mu_b)^2 \ge 0$, the ratio $2\mu_a\mu_b / (\mu_a^2 + \mu_b^2)$ is at most 1, and equals 1
# only when the window is equally bright in both. In the same way, the variance of $a - b$ is
# $\sigma_a^2 + \sigma_b^2 - 2\sigma_{ab} \ge 0$, so $2\sigma_{ab} / (\sigma_a^2 + \sigma_b^2)$ is at most 1, and equals
# 1 only when the two vary about their means in exactly the same way. SSIM is the product of these two ratios:
#
# $$\text{SSIM} = \frac{2\mu_a\mu_b + C_1}{\mu_a^2 + \mu_b^2 + C_1} \cdot
# \frac{2\sigma_{ab} + C_2}{\sigma_a^2 + \sigma_b^2 + C_2} .$$
#
# The small constants $C_1 = 0.01^2$ and $C_2 = 0.03^2$ keep a black or flat window from dividing zero by zero. A
# picture's score is the mean over all its windows, which in scikit-image are 7 pixels square.


# %%
def plain_ssim(a: np.ndarray, b: np.ndarray, side: int = 7) -> float:
    windows = (np.lib.stride_tricks.sliding_window_view(each, (side, side)) for each in (a, b))
    a, b = (each.reshape(-1, side * side) for each in windows)  # one window in each row
    mean_a, mean_b = a.mean(1), b.mean(1)
    covariance = ((a - mean_a[:, None]) * (b - mean_b[:, None])).sum(1) / (side * side - 1)
    brightness = (2 * mean_a * mean_b + 0.01**2) / (mean_a**2 + mean_b**2 + 0.01**2)
    structure = (2 * covariance + 0.03**2) / (a.var(1, ddof=1) + b.var(1, ddof=1) + 0.03**2)
    return (brightness * structure).mean()


sharp = 0.15 + 0.7 * event_sets.lesson_scene().render(0)[0].astype(float)  # with room to add errors unclipped
errors = {
    "too bright": np.ones_like(sharp),
    "blurred": ndimage.gaussian_filter(sharp, 1) - sharp,
    "noisy": np.random.default_rng(0).standard_normal(sharp.shape),
}
size = np.linalg.norm(errors["blurred"])
harmed = {name: (sharp + size * error / np.linalg.norm(error)).clip(0, 1) for name, error in errors.items()}
for picture in harmed.values():
    assert np.isclose(plain_ssim(picture, sharp), ssim(picture, sharp))
assert ssim(harmed["too bright"], sharp) > ssim(harmed["blurred"], sharp) > ssim(harmed["noisy"], sharp)

titled = {f"{name}\n{psnr(each, sharp):.1f} dB, SSIM {ssim(each, sharp):.2f}": each for name, each in harmed.items()}
caption = "Three errors of one size. PSNR cannot tell them apart, while SSIM forgives the one that is hardest to see."
gallery.figure("events/ssim", plots.compare({"truth": sharp} | titled), caption=caption)

# %% [markdown]
# Notice that SSIM punishes the noise most, because in a flat window, such as the sky's, any noise is all the structure
# that there is. Neither measure is the eye, which is why the paper's two tables come with pictures below.
#
# ## The experiment
#
# A comparison is fair only if each rival is at its best. The constants of EDI, CF and MR therefore come from a grid
# search on training photos, and RCAN was trained on the noisy pictures that it will be given. Our RCAN is reduced, to 8
# blocks from 200. MR, as published, gets no frame, so it starts from grey. Our eSL-Net has the paper's size, but
# learned from moving photos, and has never seen REDS. The paper states no event threshold; we use 0.35, near which its
# authors' own trained network, their *checkpoint*, does best.
#
# We add some rows that the paper lacks. The blurry frame is the floor: a method that scores below it does harm. EDI
# with plain bicubic enlargement shows what RCAN is worth. And `fast` is the subject of [the next lesson](11_fast.py).


# %%
def edi_bicubic(exposure: relume.Exposure, at: float) -> np.ndarray:
    picture = relume.recover(exposure, at, method="edi")
    return resize(picture, 4 * picture.shape[0], 4 * picture.shape[1])


baselines = {"EDI": "edi", "CF": "cf", "MR": filters.as_method(partial(mr.Filter, from_grey=True, on=1.07))}
enlarged_baselines = {f"{name} + RCAN": each for name, each in baselines.items()}
further = {"fast (ours)": "fast"} | ({Path(method).name: method_named(method)} if method else {})
methods = {
    1: {
        "blurry frame": "frame",
        **baselines,
        **({AUTHORS: {"method": "esl", "weights": authors}} if authors else {}),
        "eSL-Net": {"method": "esl", "weights": weights},
        **further,
    },
    4: {
        "blurry frame, bicubic": "frame",
        "EDI, bicubic": edi_bicubic,
        **enlarged_baselines,
        "eSL-Net": {"method": "esl", "weights": weights_x4},
        **further,
    },
}

# %% [markdown]
# The paper tests on 30 scenes of REDS, a public set of hand-held videos. Only two small frames of each can be
# downloaded without the whole set, 125 ms apart. So we find the *optical flow* between them, which is the displacement
# that carries each pixel of one to its place in the other, and move the later frame along it at a steady speed. We film
# that by the recipe of [lesson 7](07_dataset.py). After 15 frames, in which CF and MR settle, the scene has arrived at
# the real frame, and that exposure's start is scored. With the whole of REDS, set `dataset` above, and frames 16 to 90
# of each video are scored, as in the paper.
#
# ## Table 1: deblurring and denoising
#
# The sensor has the paper's size, 320×180. The next section explains the brackets.


# %%
def scored(cases: CaseSet, scale: int, table: str, shown: int = 0) -> Scores:
    """Show a table, and keep the pictures of case number `shown`."""
    scores = relume.evaluate(cases, methods[scale], scale=scale, keep=[cases.name(shown % len(cases))])
    note = f"Scale {scale}." + (" RCAN is reduced." if scale > 1 else "")
    gallery.table(f"events/{table}", scores.summary("eSL-Net", timed=False, note=note), scores.source)
    return scores


if dataset:
    own = relume.open_set(dataset)
    test_sets = {1: own} | ({} if own.case(0).large is None else {4: own})
else:
    size = {"every": 15, "warm_up": 1} if quick else {}
    test_sets = {scale: event_sets.reds(4 if quick else scale, **size) for scale in (1, 4)}
# What the text says of the results is asserted, unless you have changed the experiment.
changed = bool(quick or dataset or weights or weights_x4 or test_sets[1].source.stand_in)

table1 = scored(test_sets[1], 1, "table1", 11)
caption = "One scene of table 1. EDI and CF keep the frame's noise, MR has no frame to start from, and networks clean."
draw("fig4", pictures_in(table1), table1.source, (0.36, 0.2, 0.4), caption)
assert changed or table1.mean("MR") < table1.mean("blurry frame") < table1.mean("EDI") < table1.mean("eSL-Net")
assert changed or table1.mean("EDI", "ssim") < table1.mean("blurry frame", "ssim")

# %% [markdown]
# Look at EDI's row. It beats the blurry frame in PSNR and loses to it in SSIM: it trades blur for noise, and we have
# just seen which of those SSIM dislikes more. Only the methods with a learned prior remove both.
#
# ## How sure is a lead?
#
# Each entry is a mean over 30 scenes, and 30 other scenes would have given another. How different might it be? We
# cannot film new scenes, but those that we have are our best picture of what scenes are like. So we draw 30 from among
# them at random, *with replacement*, so that some come twice and some not at all, and take their mean. Repeating that a
# few thousand times shows how much such a mean wanders. This is the *bootstrap*, and the range that holds the middle
# 95% of those means is our *confidence interval*.
#
# It is tempting to say that two methods differ only if their intervals do not overlap. That throws away most of what we
# know. Write the two methods' scores on a scene as $A$ and $B$. Then
#
# $$\operatorname{var}(A - B) = \operatorname{var} A + \operatorname{var} B - 2\operatorname{cov}(A, B) .$$
#
# A scene that is hard for one method is hard for the other, so the covariance is large, and the difference varies far
# less than either score. A *paired comparison* takes the difference on each scene first, and bootstraps that.


# %%
def bootstrap(values: np.ndarray, draws: int = 2000) -> np.ndarray:
    """The means of many sets, each as large as `values` and drawn from it."""
    chosen = np.random.default_rng(0).integers(len(values), size=(draws, len(values)))
    return values[chosen].mean(1)


rival = AUTHORS if authors else "EDI"
ours, theirs = table1.values("eSL-Net"), table1.values(rival)
paired = bootstrap(ours - theirs)
unpaired = bootstrap(ours) - np.random.default_rng(1).permutation(bootstrap(theirs))
assert dataset or np.allclose(np.quantile(paired, [0.025, 0.975]), table1.interval("eSL-Net", over=rival)[1:], atol=0.1)
assert changed or paired.std() < unpaired.std() / 2

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.4))
left.plot(theirs, ours, ".")
left.axline((theirs.mean(), theirs.mean()), slope=1, color="0.6", linewidth=1)
left.set(xlabel=f"{rival} (dB)", ylabel="eSL-Net, our weights (dB)", title="each scene's two scores")
right.hist([unpaired, paired], 60, histtype="step", label=["scenes drawn apart", "the same scenes for both"])
right.set(xlabel="the lead, in one bootstrap draw (dB)", yticks=[], title="how the mean lead wanders")
figure.legend(loc="outside lower right", ncols=2)
caption = "Scenes differ far more than the two methods do. Pairing removes that spread, and leaves a sharp estimate."
gallery.figure("events/bootstrap", figure, table1.source, caption)

# %% [markdown]
# The last column of each table is paired in this way. Two cautions. The things drawn must be independent, and
# neighbouring frames of a video are not, so the library draws whole videos. And the interval covers only the luck of
# the scenes: it knows nothing of another seed for training, or of a simulator that is wrong.
#
# ## Table 2: super-resolution too
#
# Now the result must be four times as wide and as high as the frame. The real frame serves as the large truth, so the
# sensor has only 112×64 pixels.

# %%
table2 = scored(test_sets[4], 4, "table2", 6) if 4 in test_sets else None
if table2:
    caption = "One scene of table 2, four times as large as the sensor. No method brings back the truth's fine texture."
    draw("fig6", pictures_in(table2), table2.source, (0.52, 0.08, 0.42), caption)
    assert changed or table2.mean("EDI, bicubic") < table2.mean("EDI + RCAN") < table2.mean("eSL-Net")

# %% [markdown]
# eSL-Net is ahead, as in the paper, but its lead is small. Most of what is missing at this size is detail finer than a
# pixel, and every method misses most of it.
#
# Steady motion is kinder than real video, so we make both tables again from three real clips. Their backgrounds hardly
# move, and three videos give only a rough interval.

# %%
on_clips = {}
if not (quick or dataset):
    on_clips = {scale: scored(clips, scale, table) for scale, table in ((1, "table1_clips"), (4, "table2_clips"))}

# %% [markdown]
# At the sensor's own size, eSL-Net still leads every baseline. At ×4, EDI and CF with RCAN are level with it: the
# intervals of their differences include zero.
#
# ## Every method against the threshold
#
# A comparison at one threshold flatters whichever method was made for it. A network learns what one event is worth from
# its training data, so on another camera it corrects too much or too little. Here is every third scene, at 112×64.

# %%
thresholds = [0.2, 0.5] if quick else [0.1, 0.2, 0.35, 0.5, 0.7]
sweep = [
    relume.evaluate(event_sets.reds(4, each, *((30, 1) if quick else (3, WARM_UP))), methods[1]) for each in thresholds
]
curves = {name: [scores.mean(name) for scores in sweep] for name in methods[1]}
assert changed or thresholds[np.argmax(curves[AUTHORS])] == 0.35
assert changed or curves[AUTHORS][0] < curves["EDI"][0]

figure, axes = plt.subplots(figsize=(8, 3.8))
for name, curve in curves.items():
    axes.plot(thresholds, curve, ".-", label=name)
axes.set(xlabel="the camera's threshold", ylabel="PSNR (dB)")
figure.suptitle(sweep[0].source.title)
figure.legend(loc="outside right center")
caption = "A lower threshold gives more events, and more information, but only to a method that expects them."
gallery.figure("events/thresholds", figure, sweep[0].source, caption)

# %% [markdown]
# The authors' checkpoint peaks at 0.35, which is how we chose that value. At 0.1 it loses to EDI, which estimates the
# threshold from each frame. An experiment at 0.1 would have "refuted" the paper, and would have been unfair.
#
# ## Real events
#
# So far a simulator made the events, and the same simulator trained our networks. A real sensor is the honest test, but
# it gives no truth. The recording `street` offers a way round that: its frames are sharp, so we average five into one
# blurry frame, keep the real events, and know the answer. The recording `cradle` is dark and truly blurry, so there we
# can only look.
#
# Each exposure is taken alone here, so we show its end, when CF and MR have seen its events. MR still knows only what
# moved within it. That choice is hard on eSL-Net, which was trained for the start, and on the street's picture it falls
# behind EDI. The table of claims below compares the two at the start.


# %%
def pictures_of(exposure: relume.Exposure, scale: int) -> dict[str, np.ndarray]:
    blank = np.zeros((1, *(scale * np.array(exposure.frame.shape))), np.float32)
    case = Case(exposure, blank, at=np.ones(1), large=blank)
    pictures = pictures_in(relume.evaluate([case], methods[scale], scale=scale, keep=["0/0"]))
    return {name: picture for name, picture in pictures.items() if name != "truth"}


street = event_sets.street(3 if quick else 8)
case = street.case(len(street) // 2)
top, left, height, width = (0, 0, 48, 64) if street.source.stand_in or quick else (140, 100, 96, 150)
traffic, truth = case.exposure.cropped(top, left, height, width), case.truth[-1, top:, left:][:height, :width]
caption = "Real events. The truth is the last of the five frames that were averaged, and has noise of its own."
draw("fig5", pictures_of(traffic, 1) | {"truth": truth}, street.source, (0.3, 0.35, 0.5), caption)

cradle, cradle_source = event_sets.real_recording("cradle.aedat4")
balls = cradle[2].cropped(*((0, 0, 48, 64) if cradle_source.stand_in or quick else (90, 0, 120, 180)))
white = 1 if cradle_source.stand_in else 0.4
pictures = pictures_of(balls, 4)
pictures["MR + RCAN"] = white * pictures["MR + RCAN"]  # it knows no brightness, so it keeps its own scale
pictures["events"] = plots.event_picture(balls.events, balls.frame.shape)
caption = "A real, dark, blurry exposure, brightened and four times as large. Look for the outline of the moving ball."
draw("fig7", pictures, cradle_source, (0.02, 0.22, 0.6), caption, white)

# %% [markdown]
# ## Video, and the flaw in the reversal trick
#
# eSL-Net is trained for one instant, the exposure's start. To get any other instant $t_r$, the paper plays the events
# before $t_r$ backwards with their polarities swapped, and counts them into the same bins as those after it
# ([lesson 6](06_unrolling.py)). It makes 21 frames of each exposure that way.

# %%
at, zoom = np.linspace(0, 1, 3 if quick else 21), (0.35, 0.3, 0.6)
video_methods = {"EDI + RCAN": "edi", "eSL-Net": "esl", "fast (ours)": "fast"}
videos = {
    name: relume.recover(traffic, at, method=each, scale=4, weights=weights_x4 if each == "esl" else None)
    for name, each in video_methods.items()
}
blurry = resize(traffic.frame, 4 * height, 4 * width)
crops = {name: [plots.crop(picture, zoom) for picture in video] for name, video in videos.items()}

figure = plt.figure(figsize=(13, 7.2))
whole, *strips = figure.subfigures(4, 1, height_ratios=[1.6, 1, 1, 1])
for axes, (name, video) in zip(whole.subplots(1, 4), {"frame": [blurry], **videos}.items(), strict=True):
    plots.show(axes, video[0], name)
    plots.outline(axes, video[0], zoom)
for strip, (name, pictures) in zip(strips, crops.items(), strict=True):
    plots.show(strip.subplots(), np.hstack(pictures[::2]), f"{name}: every other frame of one exposure")
figure.suptitle(street.source.title)
caption = "One exposure becomes a video. Follow eSL-Net's strip: towards its middle, dark patches grow beside the car."
gallery.figure("events/fig8", figure, street.source, caption)

panels = {"frame": [plots.crop(blurry, zoom)] * len(at), **crops}
gallery.animation("events/one_exposure", panels, street.source, 10, 180, "The same strips, played as video.")

# %% [markdown]
# Those patches are no accident. Let the exposure run from 0 to 1. Write $g_+(u)$ for the change in log brightness from
# $t_r$ to a time $u$ later, and $g_-(u)$ for the change to a time $u$ earlier. Split the double integral of lesson 3 at
# $t_r$:
#
# $$E(t_r) = \int_0^{t_r} e^{g_-(u)}\,du + \int_0^{1 - t_r} e^{g_+(u)}\,du .$$
#
# Playing the earlier events backwards, swapped, does give $g_-$, so that half of the trick is right. But counts in the
# same bin add, so the network is shown a pixel whose change is $g_-(u) + g_+(u)$, each held at its last value once its
# side of the exposure has run out. Being trained for the start, it takes that for one whole exposure, and estimates
#
# $$E_\text{folded} = \int_0^1 e^{g_-(u) + g_+(u)}\,du .$$
#
# The sum has moved inside the exponential. At $t_r = 0$ there is no $g_-$, and at $t_r = 1$ no $g_+$, so there
# $E_\text{folded} = E$. Elsewhere they differ. Take a pixel that is twice as bright before mid-exposure as at it, and
# twice as bright after it, as when a thin dark line passes. Then $E = 2$, but $E_\text{folded} = 4$, and the line comes
# out half as bright as it should. No network is needed to see the harm: we can divide the frame by each of the two.

# %%
threshold, instants = 0.35, np.linspace(0, 1, 3 if quick else 11)
cases = event_sets.moving_photos(2 if quick else 8, threshold)


def folded_integral(exposure: relume.Exposure, at: float) -> np.ndarray:
    counts = folded_counts(exposure, at, bins=100)  # ON and OFF alternate
    return np.exp(threshold * np.cumsum(counts[::2] - counts[1::2], 0)).mean(0)


ways = {
    "blurry frame": "frame",
    "Y / exact E": lambda exposure, at: exposure.frame / double_integral(exposure, threshold, at),
    "Y / folded E": lambda exposure, at: exposure.frame / folded_integral(exposure, at),
    "eSL-Net": {"method": "esl", "weights": weights},
}
across = relume.evaluate(Listed(cases, event_sets.MOVING_PHOTOS), ways, at=instants)
loss = {each: across.mean("Y / exact E", at=each) - across.mean("Y / folded E", at=each) for each in (0, 0.5, 1)}
assert abs(loss[0]) < 0.2 and abs(loss[1]) < 0.2 and loss[0.5] > 3
assert changed or across.mean("eSL-Net", at=0.5) < across.mean("eSL-Net", at=0) - 2

figure, axes = plt.subplots(figsize=(7.5, 3.4))
for name in ways:
    axes.plot(instants, [across.mean(name, at=each) for each in instants], ".-", label=name)
axes.set(xlabel="instant in the exposure", ylabel="PSNR (dB)", title=across.source.title)
figure.legend(loc="outside right center")
caption = f"Folding is exact at the ends, and costs {loss[0.5]:.1f} dB in the middle. eSL-Net sags in the same way."
gallery.figure("events/reversal", figure, caption=caption)

# %% [markdown]
# The middle ought to be the easiest instant, as the frame and the exact division show, because no event is far from it.
# eSL-Net recovers towards the end of the exposure, but only in part: it was trained for the start alone.
#
# ## The paper's claims
#
# Each claim is a lead in dB, with its paired 95% interval. It holds if the whole interval lies above its bar, which is
# zero unless the claim names a number. "Does not hold" means that our experiment did not show it, which is weaker than
# showing the opposite: read the interval. The published figures come from other motion, another simulator and other
# training, so they have a column of their own.


# %%
def lead(scores: Scores | None, first: str, *others: str, at: float | None = None) -> Interval | None:
    """Over the best of the `others`, if that experiment was run on real test data."""
    if not scores or scores.source.stand_in or first not in scores.methods:
        return None
    return scores.interval(first, at=at, over=max(others, key=lambda name: scores.mean(name, at=at)))


apart = Listed([street.case(index) for index in range(len(street))], street.source)  # each as a video of its own
on_street = relume.evaluate(apart, {name: methods[1][name] for name in ("EDI", "eSL-Net")}, at=0)
claims = [
    ("eSL-Net beats every baseline", "+7.81", lead(table1, "eSL-Net", *baselines), 0),
    ("so does the authors' own checkpoint", "+7.81", lead(table1, AUTHORS, *baselines), 0),
    ("eSL-Net leads them by 7 dB or more", "+7.81", lead(table1, "eSL-Net", *baselines), 7),
    ("EDI beats CF", "+2.67", lead(table1, "EDI", "CF"), 0),
    ("CF beats MR", "+5.99", lead(table1, "CF", "MR"), 0),
    ("at ×4 it beats every baseline with RCAN", "+12.52", lead(table2, "eSL-Net", *enlarged_baselines), 0),
    ("the same on real clips", "no figure", lead(on_clips.get(4), "eSL-Net", *enlarged_baselines), 0),
    ("at ×4 it leads them by 12 dB or more", "+12.52", lead(table2, "eSL-Net", *enlarged_baselines), 12),
    ("on real events it beats EDI, at an exposure's start", "pictures only", lead(on_street, "eSL-Net", "EDI"), 0),
    (
        "by reversal, it beats plain division at mid-exposure",
        "pictures only",
        lead(across, "eSL-Net", "Y / exact E", at=0.5),
        0,
    ),
]


def verdict(found: Interval | None, bar: float) -> str:
    if found is None or np.isnan(found.low):
        return "not tested"
    return "holds" if found.low > bar else "does not hold"


rows = [
    {
        "claim": claim,
        "published (dB)": published,
        "ours (dB)": f"{found:+.2f}" if found else "",
        "verdict": verdict(found, bar),
    }
    for claim, published, found, bar in claims
]
caption = (
    f"Data: {table1.source.title}. The real events are street's, with an interval over its exposures. The last row has "
    "moving photos."
)
gallery.table("events/claims", Table(rows, caption), table1.source)
assert changed or [rows[each]["verdict"] for each in (0, 5, 6, 7)] == 2 * ["holds"] + 2 * ["does not hold"]

# %% [markdown]
# One row deserves a second look. The published table 2 gives the three baselines 12.88, 12.89 and 12.89 dB, though in
# its table 1 their inputs lie almost 9 dB apart. An enlarger cannot make a good picture and a bad one equally bad to a
# hundredth of a decibel. It looks like a fault in that experiment, and the lead of 12 dB rests on it. A floor, such as
# the blurry frame's row, would have shown the fault at once.
#
# ## Exercises
#
# **1. Warm-up.** The tables average each picture's PSNR. Some papers average the squared error over all pictures first,
# and take one PSNR of that. Compute their figure from a list of PSNRs of equally large pictures. Can it ever be the
# higher of the two?


# %% tags=["exercise"]
def pooled_psnr(each: np.ndarray) -> float:
    # BEGIN SOLUTION
    # Never: the logarithm is concave, so the worst pictures weigh more here.
    return -10 * np.log10(np.mean(10 ** (-each / 10)))
    # END SOLUTION


# %% tags=["check"]
frames, truths = np.stack([case.exposure.frame for case in cases]), np.stack([case.truth[0] for case in cases])
trials = {
    "two pictures of 30 dB": Trial((np.array([30.0, 30.0]),), 30),
    "the blurry frames above": Trial(
        (np.array(list(map(psnr, frames, truths, strict=True))),), psnr(frames, truths), 1e-3
    ),
}
check(pooled_psnr, trials)

# %% tags=["test"]
assert check(pooled_psnr, trials)
assert not check(np.mean, trials)
assert not check(lambda each: -20 * np.log10(np.mean(10 ** (-each / 20))), trials)  # averages the root

# %% [markdown]
# **2. A paired bootstrap over videos.** `first` and `second` are two methods' scores on the same pictures, and `videos`
# gives the number, from 0, of each picture's video. Return the two ends of a 95% interval for the mean lead of `first`.
# Draw as many whole videos as there are, with replacement, and take the mean lead over all their pictures. Repeat that
# a few thousand times.


# %% tags=["exercise"]
def lead_interval(first: np.ndarray, second: np.ndarray, videos: np.ndarray) -> tuple[float, float]:
    # BEGIN SOLUTION
    sums, counts = np.bincount(videos, first - second), np.bincount(videos)
    chosen = np.random.default_rng(0).integers(len(sums), size=(5000, len(sums)))
    return tuple(np.quantile(sums[chosen].sum(1) / counts[chosen].sum(1), [0.025, 0.975]))
    # END SOLUTION


# %% tags=["check"]
difficulty, leads = np.random.default_rng(0).standard_normal((2, 100)) * [[5], [1]]
# A mean of 100 independent numbers is nearly Gaussian, with a tenth of their standard deviation.
expected = leads.mean() + np.array([-1.96, 1.96]) * leads.std() / 10
trials = {
    "a lead of exactly 1 on every picture": Trial((difficulty + 1, difficulty, np.arange(100)), [1, 1]),
    "100 videos of one picture each": Trial((difficulty + leads, difficulty, np.arange(100)), expected, 0.025),
    "the same videos, each picture repeated nine times": Trial(
        tuple(np.repeat(each, 9) for each in (difficulty + leads, difficulty, np.arange(100))), expected, 0.025
    ),
}
check(lead_interval, trials)

# %% tags=["test"]
assert check(lead_interval, trials)
assert not check(lambda first, second, _: lead_interval(first, second, np.arange(len(first))), trials)  # by picture
assert not check(lambda first, second, videos: lead_interval(first, second[::-1], videos), trials)  # not paired
assert not check(lambda first, second, _: np.quantile(first - second, [0.025, 0.975]), trials)  # not of the mean

# %% [markdown]
# **3. Mend the reversal trick.** The exposure runs from 0 to 1. Cut it at the instant $t_r$, which is `at`. `before`
# and `after` are the double integrals, from that instant, of the two parts, each taken as an exposure of its own.
# Combine them into $E(t_r)$.


# %% tags=["exercise"]
def from_both_sides(before: np.ndarray, after: np.ndarray, at: float) -> np.ndarray:
    # BEGIN SOLUTION
    # Each is a mean over its own part, so they add outside the exponential, weighted by their lengths.
    return at * before + (1 - at) * after
    # END SOLUTION


# %% tags=["check"]
whole, trials = cases[0].exposure, {}
for name, share in (("a cut in the middle", 0.5), ("a cut after a quarter", 0.25)):
    cut = round(whole.begin + share * (whole.end - whole.begin))
    early = replace(whole, events=whole.events.between(whole.begin, cut), end=cut)
    late = replace(whole, events=whole.events.between(cut + 1, whole.end), begin=cut)
    sides = double_integral(early, 0.2, 1), double_integral(late, 0.2, 0)
    share = (cut - whole.begin) / (whole.end - whole.begin)
    trials[name] = Trial((*sides, share), double_integral(whole, 0.2, share), 1e-3)
check(from_both_sides, trials)

# %% tags=["test"]
assert check(from_both_sides, trials)
assert not check(lambda before, after, at: (before + after) / 2, trials)
assert not check(lambda before, after, at: before * after, trials)  # the sum inside the exponential

# %% [markdown]
# **4. An open question.** The network never gives us $E$, only a picture. Could you still use exercise 3, and get
# mid-exposure right by running it twice, once on each side's events? What frame would you have to give it each time?
#
# ## What we learned
#
# PSNR measures the size of an error and SSIM its pattern. A lead means little without an interval, and the interval
# should be paired and drawn over whole videos. On the paper's scenes its central claim holds: one learned network,
# shaped by the model, beats the hand-made methods at both sizes. Against tuned baselines its lead at ×4 is far smaller
# than published, and on the real clips that lead is gone. And its video sags in the middle of every exposure, which is
# where the next lesson begins.
#
# Further reading: section 7 of Wang and others, *Event Enhanced High-Quality Image Recovery* (2020), to compare with
# this lesson; and [scikit-image's example on
# SSIM](https://scikit-image.org/docs/stable/auto_examples/transform/plot_ssim.html).
