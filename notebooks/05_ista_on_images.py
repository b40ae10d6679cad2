# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Does a sparse prior clean the picture?
#
# Suppose that a picture is a sum of a few small patterns, or *atoms*: $I = D_I\alpha$, where $D_I$ lays each atom down
# with the weight that the code $\alpha$ gives it. The camera's model $Y = E \odot I + \varepsilon$ then becomes the
# LASSO of the last notebook, with $A = E D_I$ (the paper's equation 8):
#
# $$\min_\alpha\ \tfrac12\lVert Y - E D_I\alpha\rVert^2 + \lambda\lVert\alpha\rVert_1$$
#
# Reducing a picture is linear, so a second dictionary with the same atoms at four times the size can share the code,
# and $X = D_X\alpha$ is the large picture (equation 10).

# %% tags=["parameters"]
out = "../build/figures"  # `make figures` writes into figures/ instead
quick = False  # a small setting, for tests

# %%
from copy import deepcopy
from itertools import islice

import matplotlib.pyplot as plt
import numpy as np
import relume
import torch
from relume.course import plots, widgets
from relume.course.gallery import Gallery
from relume.evaluation import event_sets
from relume.evaluation.cases import Listed
from relume.evaluation.metrics import psnr
from relume.events import edi
from relume.events.physics import double_integral
from relume.events.sparse import Dictionary
from relume.networks import storage

gallery = Gallery(out)
dictionary = storage.load(Dictionary, storage.shipped("ista"), "cpu")

# %% [markdown]
# ## The two dictionaries
#
# They began as noise, and were learned on training photos by descending through the solver's own steps.

# %%
pair = {
    "D_I: 8×8 atoms": plots.mosaic(dictionary.small[:, 0]),
    "D_X: the same, 32×32": plots.mosaic(dictionary.large[:, 0]),
}
gallery.figure("events/dictionaries", plots.compare(pair))

# %% [markdown]
# ## Solving it
#
# The solver is the one from the toy problem, with convolutions in place of the matrix. Two practical steps come first:
# the picture's smooth part is set aside, and pixels with a huge $E$ are given less weight.

# %%
widgets.source(Dictionary.synthesise, Dictionary.analyse, Dictionary.codes)

# %%
torch.manual_seed(0)
cases = event_sets.moving_photos(2 if quick else 16)
case = cases[1]
exposure, truth = case.exposure, case.truth[0]
frame = torch.tensor(exposure.frame)[None, None]
e = torch.tensor(double_integral(exposure, edi.choose_threshold(exposure), 0), dtype=torch.float32)[None, None]

figure, (quality, sparsity) = plt.subplots(1, 2, figsize=(9, 3.2))
for name, momentum in (("ISTA", False), ("FISTA", True)):
    smooth, solver = dictionary.codes(frame, e, momentum)
    codes = list(islice(solver, 30 if quick else 300))
    steps = range(1, len(codes) + 1)
    quality.semilogx(steps, [psnr(dictionary.picture(smooth, code)[0, 0].numpy(), truth) for code in codes], label=name)
    sparsity.semilogx(steps, [100 * (code != 0).float().mean() for code in codes])
quality.axhline(psnr(relume.recover(exposure, 0, method="edi"), truth), color="0.6", label="EDI")
quality.set(xlabel="iterations", ylabel="PSNR (dB)")
sparsity.set(xlabel="iterations", ylabel="entries of α in use (%)")
quality.legend()
gallery.figure("events/ista_convergence", figure)

# %% [markdown]
# Step through FISTA's iterates. The picture starts as its smooth part, and gains the strongest edges first.


# %%
def iterate(step: int = 3) -> dict[str, np.ndarray]:
    picture = dictionary.picture(smooth, codes[step - 1])[0, 0].numpy()
    return {f"step {step}: {psnr(picture, truth):.1f} dB": picture, "truth": truth}


widgets.explore(iterate, step=(1, 30, 1))

# %% [markdown]
# `method="ista"` stops after 20 FISTA steps, which is what the atoms were trained for. The weight $\lambda$ trades
# noise against detail: at zero we approach EDI again, and when it is large only the smooth part is left.


# %%
def solve(log_λ: float = dictionary.log_weight.item()) -> dict[str, np.ndarray]:
    changed = deepcopy(dictionary)  # the cells above keep the shipped λ
    changed.log_weight.fill_(log_λ)
    picture = changed(frame, e)[0][0, 0].numpy()
    return {f"λ = {np.exp(log_λ):.3f}: {psnr(picture, truth):.1f} dB": picture, "truth": truth}


widgets.explore(solve, log_λ=(-7, 1, 0.25))

# %% [markdown]
# ## Against EDI

# %%
rows = []
for scale in (1, 4):
    true = case.scene.render(0, scale)[0]
    found = {method: relume.recover(exposure, 0, method=method, scale=scale) for method in ("edi", "ista")}
    rows.append({f"{name} ×{scale}, {psnr(each, true):.1f} dB": each for name, each in found.items()} | {"truth": true})
gallery.figure("events/ista", plots.compare(*rows, title="Simulated events; a small RCAN enlarges EDI"))

relume.evaluate(Listed(cases, event_sets.MOVING_PHOTOS), ["edi", "ista"], at=0).summary(timed=False)

# %% [markdown]
# ## Exercises
#
# **1.** The solver needs the adjoint of $A = E D_I$. Write it with `dictionary.analyse`, which is $D_I^\top$.


# %% tags=["exercise"]
def adjoint(residual: torch.Tensor) -> torch.Tensor:
    # BEGIN SOLUTION
    # A transpose reverses the order, and E is diagonal.
    return dictionary.analyse(e * residual)
    # END SOLUTION


# %% tags=["check"]
code, residual = torch.rand_like(codes[0]), torch.rand_like(frame)
one_way, other_way = (e * dictionary.synthesise(code) * residual).sum(), (code * adjoint(residual)).sum()
torch.testing.assert_close(one_way, other_way, rtol=1e-3, atol=0.05)

# %% [markdown]
# **2.** Why does equation 8 keep $E$ beside $D_I$, and not divide by it first? Find the standard deviation of each
# pixel of $Y/E$, if that of $Y$ is `sigma`.


# %% tags=["exercise"]
def noise_after_division(sigma: float) -> torch.Tensor:
    # BEGIN SOLUTION
    # Where E is small, division blows the noise up. Equation 8 gives just those pixels little weight.
    return sigma / e
    # END SOLUTION


# %% tags=["check"]
divided = (frame + 0.02 * torch.randn(500, *frame.shape[1:])) / e
assert (divided.std(0) / noise_after_division(0.02) - 1).abs().mean() < 0.05

# %% [markdown]
# ## What we learned
#
# A sparse prior removes lone specks and much of the noise, and one code serves two sizes. But equation 8 trusts $E$,
# and most of the error is *in* $E$: random events, steps of $c$, a guessed threshold. To do better, learn $E$ too.
