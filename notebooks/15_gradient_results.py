# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # How much of a picture comes back from its bits?
#
# This notebook makes the gradient paper's figures 1, 2 and 4 to 8 with the shipped autoencoders, which are the paper's
# size, and adds the table that it lacks. Our `fast`, the subject of the next notebook, is shown beside them.
#
# Two things differ from the paper. Smaller public sets replace BIWI, WIDER and LSUN. And we have no prototype camera,
# so its figures come from a model of it. Every result is made from crops of the bundled photos, and again, into
# `figures/downloaded/`, from the real test sets where those are within reach.

# %% tags=["parameters"]
out = "../figures"
quick = False  # a small setting, for tests

# %%
import time
from dataclasses import replace
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import torch
from relume import gradient
from relume.course import plots
from relume.course.gallery import Gallery
from relume.evaluation import picture_sets, sources
from relume.evaluation.metrics import psnr, ssim
from relume.evaluation.sources import Source
from relume.gradient.floor import MeanPictures
from relume.gradient.priors import THRESHOLDS, place
from relume.media import downloads
from relume.media.pictures import read_grey, resize
from relume.networks import storage
from skimage.transform import SimilarityTransform, warp

gallery = Gallery(out)
editions = [{prior: picture_sets.bundled(prior) for prior in THRESHOLDS}]
if not quick and (real := picture_sets.downloaded()):
    editions.append(editions[0] | real)
if quick:
    editions = [{prior: (pictures[:2], source) for prior, (pictures, source) in editions[0].items()}]

means = storage.load(MeanPictures, storage.shipped("means"), "cpu")
methods = {
    "mean picture": lambda bits, prior: means(torch.tensor(bits), [place(prior)])[0, 0].numpy(),
    "autoencoder": partial(gradient.recover, method="autoencoder"),
    "fast (ours)": gradient.recover,
}

# %% [markdown]
# ## The table
#
# Each set is sensed at the paper's threshold, and recovered with its own prior. The mean of the training pictures is
# the floor: it scores that well without looking at the bits.


# %%
def measure(pictures: list[np.ndarray], threshold: float, method: str, prior: str) -> dict[str, np.ndarray]:
    rows = []
    for picture in pictures:
        bits, started = gradient.sense(picture, threshold), time.perf_counter()
        grey = methods[method](bits, prior)
        rows.append((1000 * (time.perf_counter() - started), psnr(grey, picture), ssim(grey, picture), bits.mean()))
    return dict(zip(("ms", "psnr", "ssim", "active"), np.transpose(rows), strict=True))


def source_of(sets: dict[str, picture_sets.PictureSet]) -> Source:
    sources = [source for _, source in sets.values()]
    if any(source.restricted for source in sources):
        return Source("; ".join(source.title for source in sources), restricted=True)
    title = "the bundled photos for general, and a few crops of them as stand-ins for the other sets"
    return Source(title, stand_in=any(source.stand_in for source in sources))


scores = [
    {
        (name, method, prior): measure(pictures, THRESHOLDS[name], method, prior)
        for name, (pictures, _) in sets.items()
        for method in methods
        for prior in THRESHOLDS
    }
    for sets in editions
]

# %%
for sets, found in zip(editions, scores, strict=True):
    own = {(name, method): each for (name, method, prior), each in found.items() if name == prior}
    rows = [
        {
            "set": name,
            "pictures": str(len(each["psnr"])),
            "threshold": str(THRESHOLDS[name]),
            "active pixels (%)": f"{100 * each['active'].mean():.1f}",
            "method": method,
            "PSNR (dB)": f"{each['psnr'].mean():.2f}",
            "SSIM": f"{each['ssim'].mean():.3f}",
        }
        for (name, method), each in own.items()
    ]
    # Times differ from run to run, so the table is kept without them as well.
    gallery.table("gradient/table1", rows, source_of(sets), show=False)
    timed = [row | {"time (ms)": f"{np.median(each['ms']):.1f}"} for row, each in zip(rows, own.values(), strict=True)]
    gallery.table("gradient/table1_timed", timed, source_of(sets), "The time is the median for one picture.")

# %% [markdown]
# The narrower the prior, the further it rises above the floor. On the general set it may not rise at all: several of
# the bundled photos are light things on a dark ground, which the networks take for the opposite.
#
# ## How much is the prior?
#
# Now recover each set with each prior. A narrow prior gains on its own kind, and pays for it on every other.

# %%
for sets, found in zip(editions, scores, strict=True):
    rows = [
        {"method": method, "prior": prior}
        | {
            name: "{:.1f} / {:.2f}".format(*(found[name, method, prior][key].mean() for key in ("psnr", "ssim")))
            for name in sets
        }
        for method in list(methods)[1:]
        for prior in THRESHOLDS
    ]
    gallery.table("gradient/priors", rows, source_of(sets), "PSNR (dB) / SSIM of each prior on each set.")

# %% [markdown]
# ## Figures 5, 6 and 7: faces, bedrooms and buildings
#
# Nothing is picked by eye. The pictures are ranked by the autoencoder's SSIM; the columns run evenly from its best
# downwards, and end with its worst.


# %%
def grid(columns: dict[str, dict[str, np.ndarray]], title: str) -> plt.Figure:
    names, side = list(next(iter(columns.values()))), min(13 / len(columns), 2.2)
    size = side * len(columns) + 0.3, side * len(names) + 0.8
    figure, cells = plt.subplots(len(names), len(columns), figsize=size, squeeze=False)
    for (heading, pictures), column in zip(columns.items(), cells.T, strict=True):
        for (name, picture), axes in zip(pictures.items(), column, strict=True):
            square = plots.crop(picture, ((1 - len(picture) / picture.shape[1]) / 2, 0, 1))
            plots.show(axes, square, heading if name == names[0] else "")
    for name, axes in zip(names, cells[:, 0], strict=True):
        axes.text(-0.03, 0.5, name, transform=axes.transAxes, rotation=90, ha="right", va="center")
    figure.suptitle(title)
    return figure


def recovered(truth: np.ndarray, bits: np.ndarray, prior: str) -> dict[str, np.ndarray]:
    return {"truth": truth, "bits": bits} | {name: methods[name](bits, prior) for name in list(methods)[1:]}


for name, prior in (("fig5", "faces"), ("fig6", "bedrooms"), ("fig7", "buildings")):
    for sets, found in zip(editions, scores, strict=True):
        (pictures, source), likeness = sets[prior], found[prior, "autoencoder", prior]["ssim"]
        ranked, failures = np.argsort(-likeness), 2 if len(pictures) >= 10 else 1
        usual = ranked[np.unique(np.linspace(0, len(ranked) - failures - 1, 8).astype(int))]
        columns = {
            f"({letter}) {'' if number in usual else 'failure, '}{likeness[number]:.2f}": recovered(
                pictures[number], gradient.sense(pictures[number], THRESHOLDS[prior]), prior
            )
            for letter, number in zip("abcdefghij", [*usual, *ranked[-failures:]], strict=False)
        }
        title = f"{source.title}\nThreshold {THRESHOLDS[prior]}; the numbers are the autoencoder's SSIM"
        gallery.figure(f"gradient/{name}", grid(columns, title), source)

# %% [markdown]
# ## Figure 4: a person whom training never saw
#
# BIWI is video, and our portraits are stills, so we sway them. The autoencoder takes each frame alone, as in the paper.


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


def film(name: str, panels: dict[str, np.ndarray], source: Source, width: int) -> None:
    gallery.animation(f"gradient/{name}", panels, source, rate=10, width=width)
    still = plots.compare({title: video[0] for title, video in panels.items()}, title=source.title)
    gallery.figure(f"gradient/{name}", still, source)


# Each sitter: a square picture, its source, and the face's middle and height.
sitters = [(sources.photo("astronaut")[:290, 80:370], editions[0]["portraits"][1], (0.5, 0.41), 0.37)]
if len(editions) > 1:
    path = downloads.download("portraits") / "030-smiling.jpg"
    sitters.append((read_grey(path), editions[1]["portraits"][1], (0.5, 0.53), 0.38))

for picture, source, *_ in sitters:
    truth = swaying(picture, (0.5, 0.5), 0.9, (160, 160))
    panels = recovered(truth, gradient.sense(truth, THRESHOLDS["portraits"]), "portraits")
    film("fig4", {name: panels[name] for name in (*list(panels)[1:], "truth")}, source, 160)

# %% [markdown]
# ## Figures 1, 2 and 8: the prototype
#
# The paper's camera has 128×64 pixels. Our model of it adds noise to every frame, and gives each pixel a slightly
# different threshold. As in the paper, the face network recovers a 64×64 crop; it was trained on that size too. Where
# the paper's figure 1 shows its camera, ours shows the scene.

# %%
prototype = gradient.Prototype()


def modelled(source: Source) -> Source:
    return replace(source, title=f"Sensor model, not a real prototype: {source.title}")


for picture, source, middle, height in sitters:
    scene = swaying(picture, middle, height, prototype.shape)
    bits = prototype.capture(scene)
    faces = {name: methods[name](bits[..., 32:96], "faces") for name in list(methods)[1:]}
    film("fig1", {"bits": bits, **faces, "the scene": scene}, modelled(source), 256)

# %%
scene = resize(sources.photo("camera")[40:296], *prototype.shape)
panels = {
    "an ordinary picture": scene,
    "ideal bits": gradient.sense(scene),
    "with noise and mismatch": prototype.capture(scene),
}
gallery.figure("gradient/fig2", plots.compare(panels, title=modelled(Source("a bundled photo")).title))

# %%
for sets in editions:
    pictures, source = sets["faces"]
    small = np.stack([resize(picture, 64, 64) for picture in pictures[:: max(len(pictures) // 8, 1)]])
    bits = prototype.capture(np.pad(small, [(0, 0), (0, 0), (32, 32)], "edge"))[..., 32:96]
    columns = {f"({letter})": recovered(*pair, "faces") for letter, *pair in zip("abcdefgh", small, bits, strict=False)}
    gallery.figure("gradient/fig8", grid(columns, modelled(source).title.replace(": ", "\n")), source)

# %% [markdown]
# ## Exercises
#
# **1.** The bits do not hold the overall brightness, yet PSNR charges for it. Shift `grey` by the constant that gives
# the best PSNR, to see how much of the error that is.


# %% tags=["exercise"]
def levelled(grey: np.ndarray, truth: np.ndarray) -> np.ndarray:
    # BEGIN SOLUTION
    # The squared error is least when the errors average to zero.
    return grey + (truth - grey).mean()
    # END SOLUTION


# %% tags=["check"]
truth = editions[0]["general"][0][1]
grey = gradient.recover(gradient.sense(truth, 0.07))
shifted = levelled(grey, truth)
assert np.ptp(shifted - grey) < 1e-5
assert all(np.mean((shifted - truth) ** 2) <= np.mean((shifted + more - truth) ** 2) for more in (-0.002, 0.002))
print(f"{psnr(grey, truth):.1f} dB as recovered, {psnr(shifted, truth):.1f} dB levelled")

# %% [markdown]
# **2.** Noise fires pixels on a blank wall. Estimate their share by simulation: draw three noisy greys many times, and
# apply equation 1.


# %% tags=["exercise"]
def false_bits(noise: float, threshold: float) -> float:
    # BEGIN SOLUTION
    return np.mean(np.ptp(np.random.default_rng(0).normal(0, noise, (3, 100_000)), axis=0) > threshold)
    # END SOLUTION


# %% tags=["check"]
for noise in (0.02, 0.04):
    wall = gradient.Prototype(0.09, noise, mismatch=0).capture(np.full((10, 64, 128), 0.5))
    assert abs(false_bits(noise, 0.09) - wall[:, 1:, 1:].mean()) < 0.01

# %% [markdown]
# ## What we learned
#
# One bit a pixel is enough for a recognisable picture, if the prior is narrow. What comes back is plausible, not
# measured: shapes are right, while the shade of skin, hair or a wall is the training set's guess, and can be quite
# wrong. The failures are the pictures with too few bits, or too many.
