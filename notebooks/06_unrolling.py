# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # How does ISTA become eSL-Net?
#
# Expand one step for $A = ED$ (the second line of the paper's equation 9):
#
# $$\alpha \leftarrow \Gamma_{\lambda/L}\Big(\alpha - \tfrac1L D^\top E^2 D\,\alpha + \tfrac1L D^\top E\,Y\Big)$$
#
# 1. Keep the code non-negative. Nothing is lost if every atom also comes negated, and $\Gamma$ becomes a ReLU.
# 2. Call $D$ a convolution $S_1$, and $D^\top/L$ another, $S_2$.
# 3. The last term never changes, so compute it once: the *drive* $z$.
# 4. Stop after a fixed number of *phases*, and learn the convolutions.

# %% tags=["parameters"]
out = "../build/figures"  # `make figures` writes into figures/ instead
quick = False  # a small setting, for tests

# %%
import time
from collections.abc import Iterator
from itertools import islice

import matplotlib.pyplot as plt
import numpy as np
import torch
from relume.course import plots, widgets
from relume.course.gallery import Gallery
from relume.evaluation import event_sets
from relume.evaluation.metrics import psnr
from relume.evaluation.sources import Source
from relume.evaluation.tables import Table
from relume.events.counts import folded_counts
from relume.events.esl import ESLNet, unrolled
from relume.events.physics import double_integral
from relume.events.sparse import Dictionary, lipschitz
from relume.media import downloads
from relume.networks import storage
from torch import Tensor

gallery = Gallery(out)
widgets.source(unrolled)

# %% [markdown]
# ## With analytic weights, it is ISTA
#
# Give the block the last notebook's atoms and their negatives. Its code's two halves then hold the positive and the
# negative entries of an ordinary code, and after enough phases it nears the picture that ISTA does.

# %%
dictionary = storage.load(Dictionary, storage.shipped("ista"), "cpu")
threshold = 0.35
case = event_sets.moving_photos(2, threshold)[1]
exposure, truth = case.exposure, case.truth[0]
frame = torch.tensor(exposure.frame)[None, None]
e = torch.tensor(double_integral(exposure, threshold, 0), dtype=torch.float32)[None, None]
steps, weight = 10 if quick else 150, dictionary.log_weight.exp().item()


def s1(code: Tensor) -> Tensor:
    return dictionary.synthesise(torch.sub(*code.chunk(2, 1)))


def transposed(picture: Tensor) -> Tensor:
    return torch.cat([found := dictionary.analyse(picture), -found], 1)


def block(weight: float = weight, rectify: bool = False, shrink: float = 1) -> np.ndarray:
    smooth, _ = dictionary.codes(frame, e)
    rest, capped = (frame / e).clamp(0, 1) - smooth, e.clamp(max=1.5)  # the last notebook's two practical steps
    small, weight = capped / shrink, weight / shrink**2
    bound = 1.1 * lipschitz(lambda code: small * s1(code), lambda r: transposed(small * r), transposed(rest)).item()
    drive = transposed(small * small * rest) / bound
    *_, code = unrolled(
        small, drive.relu() if rectify else drive, weight / bound, s1, lambda r: transposed(r) / bound, steps
    )
    return (smooth + s1(code))[0, 0].numpy()


smooth, solver = dictionary.codes(frame, e, momentum=False)
*_, code = islice(solver, steps)
difference = np.abs(block() - dictionary.picture(smooth, code)[0, 0].numpy()).mean()
print(f"mean difference from ISTA: {255 * difference:.2f} grey levels")

# %% [markdown]
# ## Three ways in which the published network is not
#
# Here is eSL-Net as its authors built it. It has no bias, so **its threshold is zero**. **Its drive is rectified.** And
# its $E$ comes from two 1×1 convolutions that end in a sigmoid, so **it cannot exceed 1**, as the true one does.

# %%
widgets.source(ESLNet.codes, ESLNet.forward)

# %% [markdown]
# The first two each harm the analytic block. The third costs nothing: divide $E$ by its largest value, and $\lambda$ by
# the square of that, and the iteration is the same. The trained network's free weights make up for the first two, so it
# is a network shaped like ISTA, and no longer a solver of equation 8.

# %%
departures = {
    "ISTA": block(),
    "threshold 0": block(weight=0),
    "drive rectified": block(rectify=True),
    "E scaled to at most 1": block(shrink=1.5),
}
np.testing.assert_allclose(departures["E scaled to at most 1"], departures["ISTA"], atol=1e-3)
titled = {f"{name}, {psnr(picture, truth):.1f} dB": picture for name, picture in departures.items()}
gallery.figure("events/departures", plots.compare(titled))
print(f"The true E is above 1 at {(e > 1.001).float().mean():.0%} of the pixels, and reaches {e.max():.1f}.")

# %% [markdown]
# ## What the network reads (figure 3)
#
# Events are counted in 20 bins of time for each polarity. The network is trained for the exposure's start only. For a
# later instant $t_r$, the paper plays the earlier events backwards, with their polarity swapped, and counts both sides
# by their distance from $t_r$.

# %%
events = exposure.events
y, x = np.unravel_index(folded_counts(exposure, 0).sum(0).argmax(), truth.shape)
here = (events.x == x) & (events.y == y)

figure, grid = plt.subplots(3, 2, figsize=(9, 5.4), sharey="row")
for (above, middle, below), at, title in zip(
    grid.T, (0, 0.4), ("(a) for training, t_r = 0", "(b) at t_r = 0.4"), strict=True
):
    counts = folded_counts(exposure, at)[:, y, x]
    for polarity, sign, colour in ((1, 1, plots.ON), (0, -1, plots.OFF)):
        times = exposure.phases[here & (events.p == polarity)]
        above.vlines(times, 0, sign, colour)
        # Those before t_r are played backwards: mirrored about it, with the other polarity.
        middle.vlines(times[times >= at] - at, 0, sign, colour)
        middle.vlines(at - times[times < at], 0, -sign, plots.OFF if polarity else plots.ON, linestyles="dashed")
        below.bar(range(20), sign * counts[1 - polarity :: 2], color=colour)
    above.axvline(at, color="k", linestyle=":")
    above.set(title=title, xlabel="time", xlim=(-0.02, 1), yticks=[-1, 1], yticklabels=["OFF", "ON"])
    middle.set(xlabel="distance from t_r; reversed events dashed", xlim=(-0.02, 1))
    middle.set(yticks=[-1, 1], yticklabels=["OFF", "ON"])
    below.set(xlabel="bin: distance from t_r", ylabel="count", xticks=range(0, 20, 4))
figure.suptitle("One simulated pixel's events, and the network's input for it")
gallery.figure("events/fig3", figure)

# %% [markdown]
# ## The whole network (figure 2)
#
# The shipped eSL-Net has the paper's size. A small one, `esl-small`, comes with it for lessons that must run live.

# %%
network = storage.load(ESLNet, storage.shipped("esl-x1"), "cpu")
counts = torch.tensor(folded_counts(exposure, 0))[None]
Table(
    [
        {
            "network": name,
            **{key: each.config[key] for key in ("width", "atoms", "phases")},
            "parameters": f"{sum(map(torch.numel, each.parameters())):,}",
        }
        for name, each in (("shipped", network), ("small", storage.load(ESLNet, storage.shipped("esl-small"), "cpu")))
    ]
)

# %%
figure, axes = plt.subplots(figsize=(11, 3.6), subplot_kw={"xlim": (0, 22), "ylim": (0, 7.2), "aspect": 1})
places = {
    "1×1": (4.8, 5.4), "1×1, σ\n1×1, σ": (4.8, 1.6), "× E": (7, 5.4), "W1\nReLU": (9, 5.4), "+": (11.4, 5.4),
    "ReLU": (15.6, 5.4), "S1": (15.6, 3.2), "× E²": (13.5, 3.2), "−S2": (11.4, 3.2), "D_X": (17.7, 5.4),
    "frame Y": (1.6, 5.4), "events": (1.6, 1.6), "picture": (20.4, 5.4),
}  # fmt: skip
shown = {
    "frame Y": exposure.frame,
    "events": plots.event_picture(events, truth.shape),
    "picture": network(frame, counts)[0, 0],
}
boxes = {}
for name, (left, top) in places.items():
    if name in shown:
        boxes[name] = axes.imshow(shown[name], vmin=0, vmax=1, extent=(left - 1.5, left + 1.5, top - 1.1, top + 1.1))
        axes.text(left, top + 1.25, name, ha="center")
    else:
        boxes[name] = axes.text(
            left, top, name, ha="center", va="center", bbox={"boxstyle": "round,pad=0.5", "fc": "w"}
        )
paths = [["frame Y", "1×1", "× E", "W1\nReLU", "+", "ReLU", "D_X", "picture"], ["ReLU", "S1", "× E²", "−S2", "+"]]
axes.annotate("", (11.4, 5.7), (15.6, 5.8), arrowprops={"arrowstyle": "->", "connectionstyle": "bar,fraction=0.1"})
axes.text(13.5, 6.35, "α", ha="center")
axes.text(17.7, 4.5, "×1: two 3×3\n×4: twice (3×3,\npixel shuffle), 3×3", ha="center", va="top", size=8)
paths += [["events", "1×1, σ\n1×1, σ"], ["1×1, σ\n1×1, σ", "× E"], ["1×1, σ\n1×1, σ", "× E²"]]
for start, end in (step for path in paths for step in zip(path, path[1:], strict=False)):
    bend = "angle,angleA=0,angleB=90" if places[start][1] < 2 < places[end][1] else "arc3"
    gaps = {side: 56 if name in shown else 18 for side, name in (("shrinkA", start), ("shrinkB", end))}
    axes.annotate(
        "", places[end], places[start], arrowprops={"arrowstyle": "->", "connectionstyle": bend, **gaps}, zorder=1
    )
axes.add_patch(plt.Rectangle((10.4, 2.3), 6.2, 4.45, fc="C2", alpha=0.2, zorder=0))
axes.text(
    13.5,
    6.9,
    f"one phase, {network.phases} times",
    ha="center",
)
axes.axis("off")
gallery.figure("events/fig2", figure)

# %% [markdown]
# ## Against iterations, and against time
#
# Decode the code after every step. The network was trained only on its last phase, and its earlier ones show it.


# %%
def classical(momentum: bool) -> Iterator[Tensor]:
    smooth, codes = dictionary.codes(frame, e, momentum)
    return (dictionary.picture(smooth, code) for code in islice(codes, 10 if quick else 200))


def learned() -> Iterator[Tensor]:
    return map(network.dictionary, network.codes(frame, counts))


figure, (by_step, by_time) = plt.subplots(1, 2, figsize=(9, 3.2), sharey=True)
runs = {"ISTA": lambda: classical(False), "FISTA": lambda: classical(True), "eSL-Net": learned}
for name, run in runs.items():
    list(run())  # the first run pays for setting up
    started = time.perf_counter()
    pictures, seconds = zip(*((picture, time.perf_counter() - started) for picture in run()), strict=True)
    scores = [psnr(picture[0, 0].numpy(), truth) for picture in pictures]
    by_step.semilogx(range(1, len(scores) + 1), scores, ".-", markersize=3, label=name)
    by_time.semilogx(1000 * np.array(seconds), scores, ".-", markersize=3)
by_step.set(xlabel="iterations", ylabel="PSNR (dB)")
by_time.set(xlabel="milliseconds")
by_step.legend()
gallery.figure("events/unrolled_against_ista", figure)

# %%
decoded = [picture[0, 0].numpy() for picture in learned()]


def after(phase: int = 3) -> dict[str, np.ndarray]:
    return {f"phase {phase}: {psnr(decoded[phase], truth):.1f} dB": decoded[phase], "truth": truth}


widgets.explore(after, phase=(0, len(decoded) - 1, 1))

# %% [markdown]
# ## Open the trained network
#
# Its "E" is a stack of maps, not one. Below are the true $E$, the map that follows it best (at the same contrast), and
# the atoms: what one entry of the code draws through $D_X$. Any weighted count of events resembles $\ln E$, so compare
# that likeness with an untrained network's before you credit it to learning. Where the authors' checkpoint is
# downloaded, we open that too.


# %%
def open_up(network: ESLNet, source: Source) -> None:
    maps, true = network.integral(counts)[0].flatten(1), e.log().flatten()
    likeness = torch.corrcoef(torch.cat([true[None], maps]))[0, 1:].nan_to_num()
    untrained = ESLNet().start_as_ista().requires_grad_(False).integral(counts)[0].flatten(1)
    by_chance = torch.corrcoef(torch.cat([true[None], untrained]))[0, 1:].max()
    print(f"an untrained network's best correlation: {by_chance:.2f}")
    impulses = torch.nn.functional.pad(torch.eye(network.config["atoms"])[..., None, None], (2, 2, 2, 2))
    best = maps[likeness.argmax()].view(truth.shape)
    panels = {
        "true ln E": 0.5 + e[0, 0].log() / 3,
        f"learned map, correlation {likeness.max():.2f}": 0.5 + (best - best.mean()) / best.std() * true.std() / 3,
        "atoms": plots.mosaic(network.dictionary(impulses)[:, 0]),
    }
    gallery.figure("events/inside_esl", plots.compare(panels, title=source.title), source)
    used = [f"{(code > 0).float().mean():.0%}" for code in network.codes(frame, counts)]
    print("share of the code in use, phase by phase:", *used)


torch.manual_seed(0)
open_up(network, Source("the shipped eSL-Net, on simulated events"))
if checkpoint := downloads.download("esl-net-authors.pt"):
    open_up(storage.load(ESLNet, checkpoint, "cpu"), Source("the authors' checkpoint", restricted=True))

# %% [markdown]
# ## Exercises
#
# **1.** Count eSL-Net's weights at ×1. It has no biases. It has three 1×1 convolutions: from the frame to `width`, from
# the 40 event channels to `width`, and from `width` to `width`. Four 3×3 ones join `width` and `atoms`, and a last 3×3
# one draws the picture from `width`.


# %% tags=["exercise"]
def count_weights(width: int, atoms: int) -> int:
    # BEGIN SOLUTION
    # The phases share their weights, so their number does not appear.
    return width * (1 + 40 + width) + 4 * 9 * width * atoms + 9 * width
    # END SOLUTION


# %% tags=["check"]
for width, atoms in ((40, 128), (16, 50)):
    assert count_weights(width, atoms) == sum(map(torch.numel, ESLNet(1, width, atoms).parameters()))

# %% [markdown]
# **2.** At $t_r = 1$ the whole exposure is played backwards. Make that input from the one for $t_r = 0$, whose channel
# $2b$ holds the ON events of bin $b$, and $2b + 1$ its OFF events.


# %% tags=["exercise"]
def played_backwards(counts: np.ndarray) -> np.ndarray:
    # BEGIN SOLUTION
    # Reversing the channels reverses the bins, and swaps ON and OFF within each.
    return counts[::-1]
    # END SOLUTION


# %% tags=["check"]
wrong = np.abs(played_backwards(folded_counts(exposure, 0)) - folded_counts(exposure, 1)).sum()
assert wrong < 0.01 * len(exposure.events)  # a few events lie exactly between two bins

# %% [markdown]
# ## What we learned
#
# Unrolling turns a solver into an architecture. The trained network beats the solver, though nothing here says which
# of its freedoms earns that. The price is the interpretation: the code is far less sparse than the LASSO's, and $E$ is
# a set of features, no longer the double integral.
