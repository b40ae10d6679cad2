# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # How much of a picture comes back from its bits?
#
# The gradient paper says that one bit a pixel is enough to tell who stood before the camera. It supports this with
# pictures alone: it has no table and no score. In this lesson we remake those pictures with the autoencoder of
# [lesson 16](16_autoencoder.py), and then turn the paper's sentences into measurements that could prove them wrong.
#
# After this lesson you will be able to
#
# - score a method against a floor that ignores the measurement, and say why that matters here;
# - read training curves, to judge whether a recipe was given a fair chance;
# - design and write a test of whether a person can be identified.

# %% tags=["parameters"]
out = "../build/figures"  # `make figures` writes into figures/ instead
quick = False  # a small setting, for tests
method = None  # your own, as "module:function" or "/path/to/file.py:function"

# %%
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import relume
import torch
from relume import gradient
from relume.course import plots
from relume.course.checks import Trial, check
from relume.course.gallery import Gallery
from relume.evaluation import picture_sets, recognition, sources
from relume.evaluation.cases import BitsCase
from relume.evaluation.naming import method_named
from relume.evaluation.scores import Interval
from relume.evaluation.sources import Source
from relume.evaluation.tables import Table
from relume.gradient import power
from relume.gradient.floor import MeanPictures
from relume.gradient.priors import THRESHOLDS, place
from relume.gradient.sensor import contrast
from relume.media import downloads
from relume.media.pictures import read_grey, resize
from relume.networks import storage
from relume.recipes.curves import curve
from scipy import stats
from skimage.transform import SimilarityTransform, warp

gallery, most = Gallery(out), 2 if quick else None
methods = {"autoencoder": "autoencoder", "fast (ours)": "fast"}
if method:
    methods[Path(method).name] = method_named(method)


def grid(columns: dict[str, dict[str, np.ndarray]], title: str) -> plt.Figure:
    names, side = list(next(iter(columns.values()))), min(13 / len(columns), 2.2)
    size = side * len(columns) + 0.3, side * len(names) + 0.8
    figure, cells = plt.subplots(len(names), len(columns), figsize=size, squeeze=False)
    for (heading, pictures), column in zip(columns.items(), cells.T, strict=True):
        for (name, picture), axes in zip(pictures.items(), column, strict=True):
            top, left = (np.array(picture.shape) - min(picture.shape)) // 2
            square = picture[top:, left:][: min(picture.shape), : min(picture.shape)]
            plots.show(axes, square, heading if name == names[0] else "")
    for name, axes in zip(names, cells[:, 0], strict=True):
        axes.text(-0.03, 0.5, name, transform=axes.transAxes, rotation=90, ha="right", va="center")
    figure.suptitle(title)
    return figure


def recovered(truth: np.ndarray, bits: np.ndarray, prior: str) -> dict[str, np.ndarray]:
    found = {name: gradient.recover(bits, prior, method=each) for name, each in methods.items()}
    return {"truth": truth, "bits": bits} | found


def ranked_figure(name: str, prior: str, caption: str) -> np.ndarray:
    """Eight pictures, evenly spread from the autoencoder's best SSIM to its worst. Returns the SSIM of all."""
    pictures, source = picture_sets.for_showing(prior)
    cases = picture_sets.sensed(pictures[:most], source, prior)
    likeness = relume.evaluate(cases, ["autoencoder"]).values("autoencoder", "ssim")
    ranked = np.argsort(-likeness)[np.unique(np.linspace(0, len(cases) - 1, 8).astype(int))]
    columns = {
        f"({letter}) {likeness[number]:.2f}": recovered(pictures[number], cases.case(number).bits[0], prior)
        for letter, number in zip("abcdefgh", ranked, strict=False)
    }
    caption += f" The threshold is {THRESHOLDS[prior]}, and the numbers are the autoencoder's SSIM."
    gallery.figure(f"gradient/{name}", grid(columns, source.title), source, caption=caption)
    return likeness


_ = ranked_figure("fig5", "faces", "Faces of people whom training never saw, their bits, and what comes back.")
# %% [markdown]
# Nothing in this lesson is picked by eye: the columns run from the best result to the worst. Beside the autoencoder we
# show our own `fast`, which is the subject of [lesson 18](18_gradient_fast.py). Notice that eyes, noses and smiles
# return, while the shade of the skin is only a guess. The bits never held it.
#
# Two things differ from the paper. Smaller public sets replace its BIWI (portraits), WIDER (faces) and LSUN (bedrooms
# and churches), so we train on hundreds or thousands of pictures where it had 15,000 or more. And we
# have no prototype camera, so its figures come from a model of one.
#
# ## Rooms and churches
#
# Every face has two eyes in about the same place. Rooms have less in common, and buildings less still. The paper trains
# one network for each kind of picture, and so do we. The library calls each kind a prior, and adds one that the paper
# lacks: `general`, for photos of anything.

# %%
rooms = ranked_figure("fig6", "bedrooms", "Bedrooms. The furniture is in place, but large areas get a middling grey.")
churches = ranked_figure("fig7", "buildings", "Churches and like buildings. Where every bit is on, detail is lost.")

# %% [markdown]
# Look at the bits of the walls. A region with no bit set and a region with every bit set are equally silent: the
# first may have any smooth shade, and the second any rough texture.
#
# ## A table, and its floor
#
# A PSNR means little by itself. Portraits before a pale wall are so alike that one fixed picture is close to all of
# them. So we also score the *mean picture*, the average of a prior's training pictures, which never looks at the bits.
# It is the floor: only what a method gains over it can have come from the camera.
#
# Each method sees the same pictures, so we take the gain picture by picture, and put a 95% interval around its mean, as
# in [lesson 10](10_results.py). For faces, bedrooms and buildings, the tables use larger test sets than the figures do.
# Their terms of use let us score those pictures, but not show them.

# %%
means, rows = storage.load(MeanPictures, storage.shipped("means"), "cpu"), []
test_sets, results = {}, {}
for prior in THRESHOLDS:
    pictures, source = picture_sets.for_scoring(prior)
    test_sets[prior] = cases = picture_sets.sensed(pictures[:most], source, prior)
    floor = {"mean picture": lambda bits, prior=prior: means(torch.tensor(bits), torch.tensor([place(prior)]))[0, 0]}
    results[prior] = relume.evaluate(cases, floor | methods)
    active = np.mean([case.bits.mean() for case in cases.cases()])
    about = {"set": prior, "pictures": len(cases), "threshold": THRESHOLDS[prior], "active": f"{active:.1%}"}
    rows += [about | row for row in results[prior].summary(timed=False).rows]
shown = [picture_sets.for_showing(prior)[1] for prior in THRESHOLDS]
every_source = Source(
    "; ".join(cases.source.title for cases in test_sets.values()),
    stand_in=any(each.stand_in for each in [*shown, *(cases.source for cases in test_sets.values())]),
)
is_real = not quick and not every_source.stand_in
caption = f"Each set with its own prior. Data: {every_source.title}. Brackets are 95% intervals over pictures."
gallery.table("gradient/scores", Table(rows, caption), every_source)

gains = {prior: scores.interval("autoencoder", over="mean picture") for prior, scores in results.items()}
if is_real:
    assert gains["portraits"].mean > gains["faces"].mean > max(gains["bedrooms"].mean, gains["buildings"].mean)
    assert gains["general"].low < 0

# %% [markdown]
# The narrower the prior, the further the autoencoder rises above the floor: most for portraits, then for faces, and
# little for rooms and buildings. On photos of anything it cannot be shown to rise at all.
#
# How much, then, is the prior, and how much the bits? Give each network the wrong kind of picture, and see.

# %%
ways = {prior: {"method": "autoencoder", "prior": prior} for prior in ("faces", "bedrooms", "general")}
crossed = {name: relume.evaluate(test_sets[name], ways) for name in ("faces", "bedrooms")}
rows = [
    {"the autoencoder for": way}
    | {f"on {name}": f"{each.mean(way):.1f} / {each.mean(way, 'ssim'):.2f}" for name, each in crossed.items()}
    for way in ways
]
caption = "PSNR (dB) / SSIM on the test sets above. On each kind of picture, its own network is the best."
assert not is_real or all(max(ways, key=each.mean) == name for name, each in crossed.items())
gallery.table("gradient/priors", Table(rows, caption), every_source)

# %% [markdown]
# ## Was the paper's recipe given a fair chance?
#
# The paper minimises the L1 loss with Adam, at a constant learning rate of 0.00001, and does not say for how long. The
# shipped autoencoders have its architecture, but not its recipe. One network first learned from every prior's pictures.
# Its optimiser was Muon, a relative of [lesson 9's](09_training.py) Adam that evens out the step of a whole matrix of
# weights. Its learning rate began a hundred times higher and fell to zero, and its loss was made of the two scores
# themselves, PSNR and SSIM. A copy for each prior was then fine-tuned, which means trained a little further on that
# prior's pictures, with L1.
#
# To see what that choice did, both recipes were run from scratch on the same faces, for the same time on one processor
# core. Their validation curves are stored; [the manual](../docs/gradient.md#stored-curves) has the commands that remake
# them.

# %%
recipes = {"the paper's recipe": curve("timed/autoencoder-faces-paper"), "ours": curve("timed/trial-autoencoder")}
figure, (axes, long) = plt.subplots(1, 2, figsize=(10, 3.4))
shipped = curve("shipped/pretrained")
long.plot(shipped["step"], shipped["psnr"], ".-", color="C1")
long.set(xlabel="steps", title="Most of the shipped pretraining, on every prior")
assert shipped["psnr"][-1] > shipped["psnr"][len(shipped) // 2] + 0.2
for name, run in recipes.items():
    axes.plot(run["seconds"], run["psnr"], ".-", label=f"{name}: {run['step'][-1]:,.0f} steps")
axes.set(xlabel="seconds of training", ylabel="validation PSNR (dB)", title="The autoencoder from scratch, on faces")
axes.legend()
behind = recipes["ours"]["psnr"][-1] - recipes["the paper's recipe"]["psnr"][-1]
assert behind > 0
caption = f"Stored curves, of one run each. In equal time the paper's recipe ends {behind:.1f} dB behind ours."
gallery.figure("gradient/recipes", figure, caption=caption)

# %% [markdown]
# Read this for no more than it shows. With Adam, each weight moves by about the learning rate in a step. At 0.00001, a
# weight of a typical size here, 0.05, needs some five thousand steps to be remade, and these runs have a few hundred.
# So the curves say why we did not use the paper's recipe on a small budget. They do not say where it would end on the
# authors' GPUs. The shipped autoencoders saw about 150,000 examples each, which is little too. On the right, their
# score was still rising late in the run, as the learning rate fell. They show what the architecture can do at least.
#
# ## Can a person be identified?
#
# This is the paper's central claim, and PSNR cannot test it: the mean face scores well, and is nobody. We need a
# *line-up*. A judge holds one photo of each of $N$ people, is shown a recovered face, and must pick the right one.
# Guessing succeeds once in $N$ times, which is called *chance*.
#
# Our judge is DINOv2, a network that was trained on many ordinary photos, and has had no part in training ours. It
# turns a picture into a vector of *features*, so that pictures of like things get like vectors. All faces share most of
# their vector, so we first subtract the mean $\bar k$ of the known photos' features $k_j$. What is left says how each
# face differs from the usual one. For a recovered face with the features $p$, the judge picks the photo that differs in
# the most similar direction, by the cosine of the angle between them, or *cosine similarity*:
#
# $$\hat\jmath = \arg\max_j \frac{(p - \bar k)^\top (k_j - \bar k)}
# {\lVert p - \bar k\rVert\,\lVert k_j - \bar k\rVert} .$$
#
# An angle suits us better than a distance, because it forgives a face whose peculiarities come back only faintly.


# %%
def pick(probe: np.ndarray, known: np.ndarray) -> int:
    usual = known.mean(0)
    probe, known = probe - usual, known - usual
    return int(np.argmax([probe @ each / np.linalg.norm(probe) / np.linalg.norm(each) for each in known]))


features, judge = recognition.judge(download=not quick)


def line_up(photos: list[np.ndarray], known: list[np.ndarray]) -> dict[str, np.ndarray]:
    """For each way of showing the `photos` to the judge, whether each is matched to its own place among the `known`."""
    bits = [gradient.sense(photo, THRESHOLDS["faces"]) for photo in photos]
    shown = {"the photo itself": photos, "the bits alone": bits}
    shown |= {name: [gradient.recover(each, "faces", method=way) for each in bits] for name, way in methods.items()}
    theirs, hits = features(known), {}
    for name, pictures in shown.items():
        probes = features(pictures)
        picked = np.array([pick(probe, theirs) for probe in probes])
        assert (picked == recognition.nearest(probes, theirs)).all()
        hits[name] = picked == np.arange(len(known))
    return hits


# %% [markdown]
# Two controls keep the test honest. The photo itself shows the most that this judge can do. The bits alone show what it
# can do with no network at all; if that is as much, recovery has added nothing.
#
# Our test set of faces has only one photo of each person, so the judge holds its mirror image, whose pixels do not line
# up with the original's. That is still an easy task, because light and expression are the same. The London Set, which
# figure 5 shows, has two photos of each person, so there the judge holds the neutral face and is shown the smiling one,
# and the other way round. That is the real task, but with only four people. Each is tried twice, so the eight tries are
# not independent, and their interval is only a rough one.
#
# A rate of $h$ hits in $n$ tries needs its own interval, since eight hits in eight do not prove that the judge never
# fails. We keep every true rate under which $h$ hits or more, and also $h$ hits or fewer, have a probability of at
# least 2.5%. For $n$ hits in $n$, the lowest such rate $r$ has $r^n = 0.025$, which for eight tries is 0.63.


# %%
def rate(hits: np.ndarray) -> Interval:
    return Interval(hits.mean(), *stats.binomtest(int(hits.sum()), len(hits)).proportion_ci())


assert np.isclose(rate(np.ones(8, bool)).low, 0.025 ** (1 / 8))

wild = [case.truth[0] for case in test_sets["faces"].cases()]
mirrored = line_up(wild, [photo[:, ::-1] for photo in wild])
studio = picture_sets.for_showing("faces")[0]
neutral, smiling = studio[::2][:most], studio[1::2][:most]
there, back = line_up(smiling, neutral), line_up(neutral, smiling)
other_photo = {name: np.concatenate([there[name], back[name]]) for name in there}

tests = {f"the mirrored photo, among {len(wild)}": mirrored, f"another photo, among {len(neutral)}": other_photo}
rows = [
    {"the judge is shown": "nothing (chance)"}
    | dict(zip(tests, (f"{1 / len(each):.2f}" for each in (wild, neutral)), strict=True))
]
rows += [
    {"the judge is shown": name} | {test: f"{rate(hits[name]):.2f}" for test, hits in tests.items()} for name in there
]
judged = replace(every_source, stand_in=every_source.stand_in or judge.stand_in)
caption = (
    f"The share of faces that are identified, with 95% intervals. Judge: {judge.title}. "
    f"Data: {test_sets['faces'].source.title}; {picture_sets.for_showing('faces')[1].title}."
)
gallery.table("gradient/identity", Table(rows, caption), judged)
if not judged.stand_in:
    assert max(mirrored["the bits alone"].mean(), 5 / len(wild)) < mirrored["autoencoder"].mean() < 0.5
    assert not mirrored["the photo itself"].all()

# %% [markdown]
# Recovery does help: the judge picks the right face far more often than chance, and more often than from the bits. But
# it still fails on most of the larger line-up. Some of that is the judge's doing, since it is no specialist in faces
# and misses even some true photos. "Can be identified" holds as "better than chance", not as evidence against a person.
#
# ## Video, and the prototype
#
# The paper's BIWI is video, and our portraits are stills, so we sway them. The autoencoder takes each frame alone, as
# in the paper.


# %%
def swaying(picture: np.ndarray, middle: tuple[float, float], height: float, shape: tuple[int, int]) -> np.ndarray:
    """A looping video of `shape`, which shows `height` of the picture around `middle`; both in shares of its side."""
    picture = resize(picture, *[round(2 * shape[0] / height)] * 2)
    frames = []
    for phase in np.linspace(0, 2 * np.pi, 3 if quick else 16, endpoint=False):
        about = np.array(middle) * len(picture) + 0.05 * shape[0] * np.array([np.sin(phase), np.sin(2 * phase) / 3])
        move = SimilarityTransform(translation=-np.array(shape[::-1])) + SimilarityTransform(
            rotation=0.07 * np.cos(phase), translation=about
        )
        frames.append(resize(warp(picture, move, output_shape=2 * np.array(shape), order=3, mode="edge"), *shape))
    return np.stack(frames)


# The sitter: a square picture, and the face's middle and height.
sitter, middle, height = sources.photo("astronaut")[:290, 80:370], (0.5, 0.41), 0.37
if folder := downloads.download("portraits"):
    sitter, middle, height = read_grey(folder / "030-smiling.jpg"), (0.5, 0.53), 0.38
source = picture_sets.for_showing("portraits")[1]

truth = swaying(sitter, (0.5, 0.5), 0.9, (160, 160))
panels = recovered(truth, gradient.sense(truth, THRESHOLDS["portraits"]), "portraits")
panels["truth"] = panels.pop("truth")  # last, as in the paper
caption = "A swaying portrait of a person whom training never saw, sensed at a threshold of 0.05."
gallery.animation("gradient/fig4", panels, source, rate=10, width=160, caption=caption)

# %% [markdown]
# The paper's camera has 128×64 pixels. Our model of it adds noise to every frame, and gives each pixel a slightly
# different threshold. Those faults are plausible, not measured, so what follows cannot confirm the paper's result on
# real data. As in the paper, the network for faces recovers a crop of 64×64 pixels, a size that it met in training.

# %%
prototype = gradient.Prototype()


def modelled(source: Source) -> Source:
    return replace(source, title=f"Sensor model, not a real prototype: {source.title}")


scene = resize(sources.photo("camera")[40:296], *prototype.shape)
panels = {"a picture": scene, "ideal bits": gradient.sense(scene), "with noise and mismatch": prototype.capture(scene)}
caption = "What the model of the prototype sees. Its faults change the bits whose contrast is near the threshold."
gallery.figure("gradient/fig2", plots.compare(panels, title=modelled(Source("a bundled photo")).title), caption=caption)

scene = swaying(sitter, middle, height, prototype.shape)
bits = prototype.capture(scene)
faces = {name: gradient.recover(bits[..., 32:96], "faces", method=each) for name, each in methods.items()}
caption = "Video from the model of the prototype. Where the paper shows its camera, we show the scene."
gallery.animation(
    "gradient/fig1", {"bits": bits, **faces, "the scene": scene}, modelled(source), 10, 256, caption=caption
)

pictures, source = picture_sets.for_showing("faces")
small = np.stack([resize(picture, 64, 64) for picture in pictures[:most]])
bits = prototype.capture(np.pad(small, [(0, 0), (0, 0), (32, 32)], "edge"))[..., 32:96]
columns = {f"({letter})": recovered(*pair, "faces") for letter, *pair in zip("abcdefgh", small, bits, strict=False)}
caption = "The faces of figure 5 again, at 64×64 pixels and through the model of the prototype."
gallery.figure("gradient/fig8", grid(columns, modelled(source).title.replace(": ", "\n")), source, caption=caption)

# %% [markdown]
# ## The paper's claims
#
# Two claims about the threshold remain. One is that quality falls when it is far from the right value; we double it.
# The other is a guess, that a threshold for each picture "would only improve the results". A camera could set its own,
# much as it sets its exposure, until a chosen share of its pixels is active. We choose the share that the paper's
# threshold gives on average, so that both ways cost the same power.


# %%
def psnr_at(thresholds: list[float]) -> np.ndarray:
    """Of the autoencoder on the faces, with one threshold for each."""
    pairs = zip(wild, thresholds, strict=True)
    cases = [BitsCase(gradient.sense(photo[None], threshold), photo[None], "faces") for photo, threshold in pairs]
    return relume.evaluate(cases, ["autoencoder"]).values("autoencoder")


usual = results["faces"].values("autoencoder")
shares = np.array([gradient.sense(photo, THRESHOLDS["faces"]).mean() for photo in wild])
doubled = psnr_at([2 * THRESHOLDS["faces"]] * len(wild))
own = psnr_at([np.quantile(contrast(photo), 1 - shares.mean()) for photo in wild])

# %% [markdown]
# Each claim now has a number with a 95% interval, and a bar, which is chance for a line-up and otherwise zero. It holds
# if the whole interval lies above the bar. Otherwise it does not hold in our test, and the interval tells you whether
# it was refuted or only not shown. The paper gives almost no figures, so its column mostly says how the claim was
# supported.
#
# For paired differences $d_1, \dots, d_n$ that no library call has scored for us, there is a short cut to the
# bootstrap. A mean of many values is nearly Gaussian, with the standard deviation $s/\sqrt n$, where $s$ is that of one
# value. Call the mean $\bar d$. This gives *Student's interval*, $\bar d \pm t\,s/\sqrt n$. The factor $t$ is 1.96 for
# very many values, and a little more for a few, because $s$ is itself estimated.


# %%
def student(differences: np.ndarray) -> Interval:
    count, mean = len(differences), np.mean(differences)
    reach = stats.t.ppf(0.975, count - 1) * np.std(differences, ddof=1) / np.sqrt(count)
    return Interval(mean, mean - reach, mean + reach)


np.testing.assert_allclose(student(own - usual)[1:], stats.ttest_rel(own, usual).confidence_interval())

easier = stats.ttest_ind(rooms, churches, equal_var=False).confidence_interval()
picojoules = 1e12 * power.joules(0.25)
versus_bits = student(mirrored["autoencoder"].astype(float) - mirrored["the bits alone"])
claims = [
    *(
        (f"{prior} come back from one frame", "pictures", gains[prior], "dB over the mean picture", 0)
        for prior in list(gains)[1:]
    ),
    (
        "a face can be matched to its photo",
        "pictures",
        rate(mirrored["autoencoder"]),
        f"among {len(wild)}",
        1 / len(wild),
    ),
    (
        "and to another photo of that person",
        "pictures",
        rate(other_photo["autoencoder"]),
        f"among {len(neutral)}",
        1 / len(neutral),
    ),
    ("more often than from the bits alone", "words", versus_bits, "more of them matched", 0),
    (
        "churches are harder than bedrooms",
        "pictures",
        Interval(rooms.mean() - churches.mean(), *easier),
        "SSIM lower",
        0,
    ),
    ("a threshold far from the right one harms", "words", student(usual - doubled), "dB lost", 0),
    ("a threshold for each picture would help", "a guess", student(own - usual), "dB gained", 0),
]
rows = [
    {
        "claim": claim,
        "published": published,
        "ours": f"{found:.2f} {unit}",
        "verdict": "not tested" if judged.stand_in else "holds" if found.low > bar else "does not hold",
    }
    for claim, published, found, unit, bar in claims
]
others = [
    (
        "a pixel takes 7.3 pJ a frame",
        "7.3 pJ",
        f"{picojoules:.0f} pJ, by its own formula",
        "holds" if picojoules < 7.35 else "does not hold",
    ),
    ("L2 is no better than L1", "words", "only on the cartoons of lesson 16", "not tested"),
    ("skip connections cure blur", "words", "only on the cartoons of lesson 16", "not tested"),
    ("it works on a real camera", "pictures", "we have no camera", "not tested"),
]
rows += [dict(zip(rows[0], row, strict=True)) for row in others]
caption = "The gradient paper's claims, tested with its autoencoder on smaller public sets. Brackets are 95% intervals."
gallery.table("gradient/claims", Table(rows, caption), judged)

# %% [markdown]
# ## Exercises
#
# **1. Warm-up.** The bits do not hold the overall brightness, yet PSNR charges for it. Return `grey` shifted by the one
# constant that gives it the least squared error against `truth`, and do not clip it.


# %% tags=["exercise"]
def levelled(grey: np.ndarray, truth: np.ndarray) -> np.ndarray:
    # BEGIN SOLUTION
    # The derivative of the squared error is zero when the errors average to zero.
    return grey + (truth - grey).mean()
    # END SOLUTION


# %% tags=["check"]
trials = {
    "a picture that is 0.1 too dark": Trial((wild[0] - 0.1, wild[0]), wild[0], 1e-5),
    "a black row, whose truth has one bright pixel": Trial((np.zeros((1, 3)), np.array([[0, 0, 0.9]])), [[0.3] * 3]),
}
check(levelled, trials)

# %% tags=["test"]
assert check(levelled, trials)
assert not check(lambda grey, truth: grey + np.median(truth - grey), trials)  # the best for L1
assert not check(lambda grey, truth: grey + (grey - truth).mean(), trials)

# %% [markdown]
# **2. The line-up.** A guard might accept a short list. Row $i$ of `probes` shows the person in row $i$ of `known`.
# Return the share of probes whose own photo is among the judge's `length` best picks. Use no loop over the pairs.


# %% tags=["exercise"]
def short_listed(probes: np.ndarray, known: np.ndarray, length: int) -> float:
    # BEGIN SOLUTION
    probes, known = probes - known.mean(0), known - known.mean(0)
    likeness = probes @ known.T / np.linalg.norm(known, axis=1)  # a probe's own length changes no order
    rivals = (likeness > likeness.diagonal()[:, None]).sum(1)
    return np.mean(rivals < length)
    # END SOLUTION


# %% tags=["check"]
rng = np.random.default_rng(0)
known = 3 + rng.standard_normal((200, 8)) * rng.uniform(0.2, 2, (200, 1))
probes = known + 0.7 * rng.standard_normal(known.shape)
first_picks = np.mean([pick(probe, known) == person for person, probe in enumerate(probes)])
trials = {
    "200 noisy probes and a list of one": Trial((probes, known, 1), first_picks),
    "a list of everyone": Trial((probes, known, 200), 1),
    "two people who are swapped, and a list of one": Trial((np.eye(2)[::-1], np.eye(2), 1), 0),
    "the same, and a list of two": Trial((np.eye(2)[::-1], np.eye(2), 2), 1),
}
check(short_listed, trials)

# %% tags=["test"]
assert check(short_listed, trials)
assert not check(lambda probes, known, length: short_listed(probes, known, length + 1), trials)
assert not check(lambda probes, known, length: np.mean((probes @ known.T).argmax(1) == range(len(known))), trials)

# %% [markdown]
# **3. An open question.** A camera that records only edges is sometimes offered as one that protects privacy. What does
# the line-up say to that? Give the judge the bits of the known photos too, in place of the photos. Does an observer
# need to recover a picture at all?
#
# ## What we learned
#
# One bit a pixel is enough for a face that can be matched to its photo far more often than by chance, if the prior is
# narrow. What comes back is plausible, not measured: shapes are right, while the shade of skin, hair or a wall is the
# training set's guess. A claim becomes a test once it has a floor, a control and an interval.
#
# Further reading: section 4 of Jayasuriya and others, *Reconstructing Intensity Images from Binary Spatial Gradient
# Cameras* (2017); and [DINOv2](https://github.com/facebookresearch/dinov2), by Oquab and others (2023).
