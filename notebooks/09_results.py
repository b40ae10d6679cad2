# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Do the paper's claims hold?
#
# This notebook makes the paper's tables 1 and 2 and its figures 1 and 4 to 8, on our data. The shipped eSL-Net (6
# phases of 32 atoms, for the paper's 25 of 128) and RCAN (8 blocks, for 200) are reduced. Two rows are added: the
# blurry frame as a floor, and our `fast`. To score your own data or networks, set the last three parameters.

# %% tags=["parameters"]
out = "../figures"
quick = False  # a small setting, for tests
dataset = None  # a folder from `relume simulate`; its test/ videos are scored
weights = None  # eSL-Net ×1
weights_x4 = None

# %%
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import relume
from relume.course import plots
from relume.course.gallery import Gallery, markdown
from relume.evaluation import event_sets
from relume.evaluation.metrics import psnr, ssim
from relume.evaluation.sources import Source
from relume.events import cf, filters, mr, rcan
from relume.events.counts import folded_counts
from relume.events.physics import double_integral
from relume.events.simulation.sample import Sample
from relume.events.simulation.synthesis import WARM_UP, as_recording
from relume.media import downloads
from skimage.transform import rescale

gallery = Gallery(out)
warm_up, length = (1, 2) if quick else (WARM_UP, WARM_UP + 5)
authors = None if quick else downloads.download("esl-net-authors.pt")
BASELINES = ["EDI", "CF", "MR"]
SIZES = "RCAN is reduced to 8 blocks" + ("." if weights or weights_x4 else ", and eSL-Net to 6 phases of 32 atoms.")

# %% [markdown]
# Every method draws the start of each exposure. CF and MR run through the video, and are scored after a warm-up.


# %%
def all_methods(exposure: relume.Exposure, carried: dict[str, np.ndarray], at: float = 0) -> tuple[dict, dict]:
    """Each method's picture at the sensor's size, and at four times that."""
    small = {"blurry frame": exposure.frame, "EDI": relume.recover(exposure, at, method="edi"), **carried}
    large = {"blurry frame, bicubic": rescale(exposure.frame, 4, order=3)}
    large |= {f"{name} + RCAN": rcan.enlarge(small[name]) for name in BASELINES}
    for pictures, scale, own in ((small, 1, weights), (large, 4, weights_x4)):
        pictures["eSL-Net"] = relume.recover(exposure, at, method="esl", scale=scale, weights=own)
        pictures["fast (ours)"] = relume.recover(exposure, at, scale=scale)
    return small, large


def carried(recording: relume.Recording, times: list[int], first: int = 0) -> Iterator[dict[str, np.ndarray]]:
    runs = (filters.run(module.Filter, recording, times, first) for module in (cf, mr))
    return ({"CF": one, "MR": other} for one, other in zip(*runs, strict=True))


def evaluate(
    videos: Iterable[list[Sample]], source: Source, shown: int, zoom: plots.Box
) -> dict[int, dict[str, float]]:
    """Tables 1 and 2, and figures 4 and 6 from video number `shown`. Returns the mean PSNRs."""
    scores = {1: defaultdict(list), 4: defaultdict(list)}
    for number, samples in enumerate(videos):
        recording, scored = (
            as_recording(sample.exposure for sample in samples),
            samples[min(warm_up, len(samples) - 1) :],
        )
        for sample, states in zip(scored, carried(recording, [each.exposure.begin for each in scored]), strict=True):
            small, large = all_methods(sample.exposure, states)
            if authors and source.restricted:
                small["eSL-Net, authors' checkpoint"] = relume.recover(
                    sample.exposure, 0, method="esl", weights=authors
                )
            results = {1: (small, sample.truth), 4: (large, sample.large)}
            for scale, (pictures, truth) in results.items():
                for name, picture in pictures.items():
                    scores[scale][name].append((psnr(picture, truth), ssim(picture, truth)))
        if number <= shown:
            example = results
    for scale, table, figure in ((1, "table1", "fig4"), (4, "table2", "fig6")):
        means = {name: np.mean(values, 0) for name, values in scores[scale].items()}
        rows = [{"method": name, "PSNR (dB)": f"{db:.2f}", "SSIM": f"{like:.4f}"} for name, (db, like) in means.items()]
        gallery.table(
            f"events/{table}", rows, source, f"Scale {scale}, {len(scores[scale]['eSL-Net'])} samples. {SIZES}"
        )
        pictures, truth = example[scale]
        draw(
            figure,
            {f"{name}, {psnr(each, truth):.1f} dB": each for name, each in pictures.items()} | {"truth": truth},
            source,
            zoom,
        )
    return {scale: {name: np.mean(values, 0)[0] for name, values in each.items()} for scale, each in scores.items()}


def draw(name: str, pictures: dict[str, np.ndarray], source: Source, zoom: plots.Box) -> None:
    items, half = list(pictures.items()), (len(pictures) + 1) // 2
    figure = plots.compare(dict(items[:half]), dict(items[half:]), title=f"{source.title}. {SIZES}", zoom=zoom)
    gallery.figure(f"events/{name}", figure, source)


# %% [markdown]
# ## Tables 1 and 2, figures 4 and 6: simulated events

# %%
if dataset:
    folders = sorted(Path(dataset).glob("test/*/")) or sorted(Path(dataset).glob("train/*/"))
    if not folders:
        raise ValueError(f"{dataset} is not a dataset from `relume simulate`")
    videos = ([Sample.load(file) for file in sorted(folder.glob("*.npz"))] for folder in folders)
    ours = evaluate(
        videos, Source(f"the {folders[0].parent.name} videos of your dataset", restricted=True), 0, (0.3, 0.3, 0.25)
    )
else:
    videos = (event_sets.photo_video(seed, length) for seed in range(1 if quick else 8))
    ours = evaluate(
        videos, replace(event_sets.MOVING_PHOTOS, restricted=bool(weights or weights_x4)), 2, (0.22, 0.68, 0.3)
    )

# %% [markdown]
# The same on real video, where the test clips are downloaded. These go into `figures/downloaded/`.

# %%
if not (quick or dataset) and (clips := event_sets.clip_videos(length)):
    evaluate(clips, event_sets.CLIPS, 1, (0.45, 0.42, 0.3))

# %% [markdown]
# ## Figures 1, 5, 7 and 8: real events
#
# `street` has sharp frames, so we average five into one blurry frame and keep its real events. `cups` is truly blurry.


# %%
def real_figures(recording: relume.Recording, index: int, source: Source, zoom: plots.Box) -> None:
    source, exposure = replace(source, restricted=source.restricted or bool(weights or weights_x4)), recording[index]
    small, large = all_methods(exposure, next(carried(recording, [exposure.begin], max(index - 2, 0))))
    draw("fig5", small, source, zoom)
    draw("fig7", large, source, zoom)
    given = {"frame": exposure.frame, "events": plots.event_picture(exposure.events, exposure.frame.shape)}
    draw("fig1", given | {name: large[name] for name in list(large)[1:5]}, source, zoom)

    at = np.linspace(0, 1, 3 if quick else 21)
    videos = {
        "EDI + RCAN": relume.recover(exposure, at, method="edi", scale=4),
        "eSL-Net": relume.recover(exposure, at, method="esl", scale=4, weights=weights_x4),
        "fast (ours)": relume.recover(exposure, at, scale=4),
    }
    crops = {name: [plots.crop(picture, zoom) for picture in video] for name, video in videos.items()}
    blurry = large["blurry frame, bicubic"]
    gallery.animation(
        "events/fig8", {"frame": [plots.crop(blurry, zoom)] * len(at), **crops}, source, rate=10, width=180
    )

    figure = plt.figure(figsize=(13, 7.6))
    top, *strips = figure.subfigures(4, 1, height_ratios=[2, 1, 1, 1])
    for axes, (name, video) in zip(top.subplots(1, 4), {"frame": [blurry], **videos}.items(), strict=True):
        plots.show(axes, video[0], name, zoom)
    for strip, (name, pictures) in zip(strips, crops.items(), strict=True):
        plots.show(strip.subplots(), np.hstack(pictures[::2]), f"{name}: every other frame of one exposure")
    figure.suptitle(f"{source.title}. {SIZES}")
    gallery.figure("events/fig8", figure, source)


street, street_source = event_sets.street(3 if quick else 8)
real_figures(as_recording(case.exposure for case in street), len(street) // 2, street_source, (0.45, 0.64, 0.24))
if not quick and downloads.download("cups"):
    cups, cups_source = event_sets.real_recording("cups")
    real_figures(cups, 3, cups_source, (0.47, 0.24, 0.42))

# %% [markdown]
# ## Beside the published results
#
# The published figures come from other videos, another simulator and full-size networks. Compare the gaps between
# methods, never the levels.

# %%
published = {
    1: {"EDI": 22.42, "CF": 19.75, "MR": 13.76, "eSL-Net": 30.23},
    4: {"EDI + RCAN": 12.88, "CF + RCAN": 12.89, "MR + RCAN": 12.89, "eSL-Net": 25.41},
}
markdown(
    [
        {
            "method": f"{name} ×{scale}",
            "ours, on our data (dB)": f"{ours[scale][name]:.2f}",
            "published, on REDS (dB)": f"{figure:.2f}",
        }
        for scale, figures in published.items()
        for name, figure in figures.items()
    ]
)

# %%
small_baselines, large_baselines = ([ours[scale][name] for name in list(published[scale])[:3]] for scale in (1, 4))
lead = {1: ours[1]["eSL-Net"] - max(small_baselines), 4: ours[4]["eSL-Net"] - max(large_baselines)}
claims = [
    ("eSL-Net beats every baseline at both sizes", min(lead.values()) > 0, f"by {lead[1]:.1f} and {lead[4]:.1f} dB"),
    ("it leads by 7 to 12 dB", min(lead.values()) >= 7, f"by at most {max(lead.values()):.1f} dB"),
    (
        "EDI beats CF, which beats MR",
        small_baselines == sorted(small_baselines)[::-1],
        ", ".join(f"{db:.1f}" for db in small_baselines),
    ),
    (
        "with RCAN the baselines all score alike",
        np.ptp(large_baselines) < 0.1,
        f"they span {np.ptp(large_baselines):.1f} dB",
    ),
]
markdown([{"claim": claim, "holds here": "yes" if holds else "no", "measured": why} for claim, holds, why in claims])

# %% [markdown]
# The published table 2 gives three baselines the same score to 0.01 dB, though their inputs lie almost 9 dB apart. An
# enlarger cannot do that, so it looks like a fault in that experiment, and the "12 dB" rests on it.
#
# ## The reversal trick is exact only at the ends
#
# $E(t_r)$ is the sum of one integral before $t_r$ and one after it. Folding both sides into the same bins (figure 3b)
# adds them *inside* the exponential, and integrates over the whole length $T$. No network is needed to see the harm:
# take the double integral of the folded events, and compare it with the true one.

# %%
cases, instants = event_sets.moving_photos(2 if quick else 8, threshold=0.2), np.linspace(0, 1, 3 if quick else 11)


def folded_integral(exposure: relume.Exposure, at: float) -> np.ndarray:
    counts = folded_counts(exposure, at, bins=100)
    return np.exp(0.2 * np.cumsum(counts[::2] - counts[1::2], 0)).mean(0)


ways = {
    "blurry frame": lambda exposure, at: exposure.frame,
    "Y / exact E": lambda exposure, at: exposure.frame / double_integral(exposure, 0.2, at),
    "Y / folded E": lambda exposure, at: exposure.frame / folded_integral(exposure, at),
    "eSL-Net, shipped size": lambda exposure, at: relume.recover(exposure, at, method="esl"),
}
figure, axes = plt.subplots(figsize=(7.5, 3.4))
for name, way in ways.items():
    curve = [np.mean([psnr(way(case.exposure, at), case.scene.render(at)[0]) for case in cases]) for at in instants]
    axes.plot(instants, curve, ".-", label=name)
axes.set(xlabel="instant in the exposure", ylabel="PSNR (dB)", title=event_sets.MOVING_PHOTOS.title)
figure.legend(loc="outside right center")
gallery.figure("events/reversal", figure)

# %% [markdown]
# ## Exercises
#
# **1.** The tables average each picture's PSNR. Some papers average the squared error first. Compute that figure from a
# list of PSNRs; can it ever be the higher one?


# %% tags=["exercise"]
def pooled_psnr(each: list[float]) -> float:
    # BEGIN SOLUTION
    # Never: the logarithm is concave, so the worst pictures weigh more here.
    return -10 * np.log10(np.mean(10 ** (-np.array(each) / 10)))
    # END SOLUTION


# %% tags=["check"]
frames, truths = [case.exposure.frame for case in cases], [case.truth[0] for case in cases]
assert abs(pooled_psnr(list(map(psnr, frames, truths))) - psnr(np.stack(frames), np.stack(truths))) < 1e-3

# %% [markdown]
# **2.** Mend the reversal trick. `before` and `after` are the double integrals, from $t_r$, of the part of the exposure
# on each side of it. Combine them into $E(t_r)$.


# %% tags=["exercise"]
def from_both_sides(before: np.ndarray, after: np.ndarray, at: float) -> np.ndarray:
    # BEGIN SOLUTION
    # Each is a mean over its own part, so they add outside the exponential, weighted by their lengths.
    return at * before + (1 - at) * after
    # END SOLUTION


# %% tags=["check"]
whole = cases[0].exposure
cut = (3 * whole.begin + whole.end) // 4
early = replace(whole, events=whole.events.between(whole.begin, cut), end=cut)
late = replace(whole, events=whole.events.between(cut + 1, whole.end), begin=cut)
mended = from_both_sides(double_integral(early, 0.2, 1), double_integral(late, 0.2, 0), 0.25)
assert np.abs(mended / double_integral(whole, 0.2, 0.25) - 1).mean() < 1e-3

# %% [markdown]
# ## What we learned
#
# The central claim holds where things move: one learned, model-shaped network beats the hand-made methods at both
# sizes. Against tuned baselines its lead is smaller than published, and at ×4 on the mostly still test clips the
# reduced network has none. And its video is good only near the ends of an
# exposure, which is where the next notebook begins.
