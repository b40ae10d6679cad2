# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Can it be quicker, need no threshold, and hold still?
#
# The gradient paper ends with open questions. Each of its networks knows one threshold; it guesses that a threshold for
# each picture would be better; and it recovers video frame by frame. Our `fast` takes them up.

# %% tags=["parameters"]
out = "../figures"
quick = False  # a small setting, for tests

# %%
import timeit
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from relume import gradient
from relume.course import plots, widgets
from relume.course.gallery import Gallery, markdown
from relume.evaluation import picture_sets
from relume.evaluation.metrics import psnr, ssim
from relume.evaluation.sources import Source
from relume.gradient import steadying
from relume.gradient.fast_net import GradientNet
from relume.gradient.priors import THRESHOLDS
from relume.gradient.sensor import contrast
from relume.media import flow

gallery = Gallery(out)
photos, photos_source = picture_sets.bundled("general")
editions = [{"general": (photos[:2] if quick else photos, photos_source)}]
if not quick and (real := picture_sets.downloaded()):
    editions.append(real)

# %% [markdown]
# ## Spend the work where the problem is
#
# The autoencoder does most of its arithmetic at full and half size, where there is little to decide. `fast` is narrow
# there, and wide where one feature covers a whole region. One network holds all five priors, and its loss is the two
# scores themselves.

# %%
widgets.source(GradientNet)

# %%
rows = []
for side in (96,) if quick else (96, 256, 512):
    bits = gradient.sense(np.tile(photos[0], (3, 3))[:side, :side])
    slow, fast = (
        1000 * min(timeit.repeat(partial(gradient.recover, bits, method=method), number=1, repeat=5))
        for method in ("autoencoder", "fast")
    )
    rows.append(
        {"side": side, "autoencoder (ms)": f"{slow:.1f}", "fast (ms)": f"{fast:.1f}", "ratio": f"{slow / fast:.0f}"}
    )
markdown(rows)

# %% [markdown]
# ## Any threshold
#
# `fast` was trained on thresholds from 0.03 to 0.15, and is never told which one it is given.


# %%
def any_threshold(threshold: float = 0.04) -> dict[str, np.ndarray]:
    grey = gradient.recover(bits := gradient.sense(photos[0], threshold))
    return {"truth": photos[0], "bits": bits, f"fast, SSIM {ssim(grey, photos[0]):.2f}": grey}


widgets.explore(any_threshold, threshold=(0.01, 0.25, 0.01))

# %%
thresholds = [0.03, 0.15] if quick else [0.03, 0.05, 0.07, 0.09, 0.12, 0.15]


def score(picture: np.ndarray, threshold: float, prior: str, method: str = "fast") -> tuple[float, float]:
    grey = gradient.recover(gradient.sense(picture, threshold), prior, method=method)
    return psnr(grey, picture), ssim(grey, picture)


def sweep(pictures: list[np.ndarray], prior: str, method: str) -> np.ndarray:
    """Pictures × thresholds × (PSNR, SSIM)."""
    return np.array([[score(picture, each, prior, method) for each in thresholds] for picture in pictures])


def source_of(sets: dict[str, picture_sets.PictureSet]) -> Source:
    return photos_source if "general" in sets else Source("the downloaded test sets", restricted=True)


sweeps = {}
for sets in editions:
    figure, pair = plt.subplots(1, 2, figsize=(10, 3.4))
    for colour, (prior, (pictures, _)) in zip(plots.COLOURS, sets.items(), strict=False):
        for method, style in (("fast", ".-"), ("autoencoder", "x--")):
            sweeps[prior, method] = sweep(pictures, prior, method)
            for axes, curve in zip(pair, sweeps[prior, method].mean(0).T, strict=True):
                axes.plot(thresholds, curve, style, color=colour, label=f"{prior}, {method}")
    for axes, name in zip(pair, ("PSNR (dB)", "SSIM"), strict=True):
        axes.set(xlabel="the sensor's threshold", ylabel=name)
    figure.legend(handles=pair[0].lines, loc="outside right center")
    figure.suptitle(f"Data: {source_of(sets).title}")
    gallery.figure("gradient/thresholds", figure, source_of(sets))

# %% [markdown]
# ## A threshold for each picture?
#
# A camera could set its own threshold, much as it sets its exposure: until a chosen share of its pixels is active. We
# try that at the share which the paper's threshold gives the whole set on average, so that both cost the same power.
# The last two choices look at the truth, so they are bounds, not methods.


# %%
def for_share(picture: np.ndarray, share: float) -> float:
    return np.quantile(contrast(picture), 1 - share).clip(0.03, 0.15)


for sets in editions:
    rows = []
    for prior, (pictures, _) in sets.items():
        swept, share = (
            sweeps[prior, "fast"],
            np.mean([gradient.sense(each, THRESHOLDS[prior]).mean() for each in pictures]),
        )
        choices = {
            "the paper's": [score(each, THRESHOLDS[prior], prior) for each in pictures],
            "the same active share for each": [score(each, for_share(each, share), prior) for each in pictures],
            "the best one for the set": swept[:, swept[..., 1].mean(0).argmax()],
            "the best for each picture": swept[range(len(swept)), swept[..., 1].argmax(1)],
        }
        rows.append(
            {"set": prior} | {name: "{:.2f} / {:.3f}".format(*np.mean(each, 0)) for name, each in choices.items()}
        )
    gallery.table("gradient/own_threshold", rows, source_of(sets), "PSNR (dB) / SSIM of fast; best is by SSIM.")

# %% [markdown]
# The last column shows that pictures do differ in their best threshold. But a rule that a camera could follow gains
# little or nothing. Two things may work against it: the count of bits is itself a clue to a picture's contrast, and the
# narrow priors saw the paper's threshold in about half of their training.
#
# ## Video
#
# Frame by frame, a few changed bits can turn a whole region from light to dark. So `fast` follows the edges from each
# frame into its neighbours, and averages its guesses along that motion wherever the edges agree.

# %%
widgets.source(steadying.Frame)

# %% [markdown]
# To measure flicker, follow each point along the *true* video's motion $W$, and see how its recovered grey changes. We
# count only the points that truly stay the same. A blank video would not flicker either, so PSNR and SSIM go with it.
#
# $$\text{flicker} = \operatorname{mean}\big\lvert \hat I_{n+1} - W \hat I_n\big\rvert$$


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
    "autoencoder": partial(gradient.recover, method="autoencoder"),
    "fast, frame by frame": lambda bits: np.stack([gradient.recover(frame) for frame in bits]),
    "fast, as video": gradient.recover,
}
for videos, source in filter(
    None, [picture_sets.photo_videos(3 if quick else 16), not quick and picture_sets.clips(32)]
):
    found = {name: [way(gradient.sense(truth, 0.07)) for truth in videos] for name, way in ways.items()}
    rows = [
        {
            "method": name,
            "flicker (grey levels)": f"{np.mean(list(map(flicker, greys, videos))):.2f}",
            "PSNR (dB)": f"{np.mean(list(map(psnr, np.concatenate(greys), np.concatenate(videos)))):.2f}",
            "SSIM": f"{np.mean(list(map(ssim, np.concatenate(greys), np.concatenate(videos)))):.3f}",
        }
        for name, greys in found.items()
    ]
    gallery.table("gradient/flicker", rows, source, "The general prior, at a threshold of 0.07.")
    panels = {name: greys[1] for name, greys in found.items()} | {"truth": videos[1]}
    gallery.animation("gradient/video", panels, source, rate=12, width=160)

# %% [markdown]
# For your own bits, run `relume gradient bits.png grey.png`, or give it a folder or a video.

# %% [markdown]
# ## Exercises
#
# **1.** A camera cannot sort its pixels, but it can count the active ones. Find the threshold for a given `share` by
# bisection, calling only `gradient.sense`.


# %% tags=["exercise"]
def by_counting(picture: np.ndarray, share: float) -> float:
    # BEGIN SOLUTION
    low, high = 0.0, 1.0
    for _ in range(14):
        middle = (low + high) / 2
        low, high = (middle, high) if gradient.sense(picture, middle).mean() > share else (low, middle)
    return middle
    # END SOLUTION


# %% tags=["check"]
assert abs(by_counting(photos[0], 0.3) - np.quantile(contrast(photos[0]), 0.7)) < 1e-3

# %% [markdown]
# **2.** On a still scene, the frame $k$ steps away has the weight $m^{\lvert k\rvert}$. By what factor does that mean
# shrink the standard deviation of independent errors?


# %% tags=["exercise"]
def steadier_by(memory: float) -> float:
    # BEGIN SOLUTION
    # The factor is √Σw² / Σw, and both sums are geometric.
    return np.sqrt((1 + memory**2) / (1 - memory**2)) * (1 - memory) / (1 + memory)
    # END SOLUTION


# %% tags=["check"]
weights = steadying.MEMORY ** np.abs(np.arange(-100, 101))
averaged = np.convolve(np.random.default_rng(0).standard_normal(200_000), weights / weights.sum(), "valid")
np.testing.assert_allclose(steadier_by(steadying.MEMORY), averaged.std(), rtol=0.05)

# %% [markdown]
# ## What we learned
#
# A network shaped for the problem is both quicker and better, and can read the threshold from the bits. Neighbouring
# frames cure much of the flicker, because their errors differ.
