# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # What is sparse coding, and why unroll it?
#
# Put pictures aside. We measure 40 noisy numbers $y = A\alpha + \varepsilon$ and want the 80 numbers $\alpha$. That is
# hopeless, unless we know that few of them differ from zero. The LASSO asks for just that:
#
# $$\min_\alpha\ \tfrac12\lVert y - A\alpha\rVert^2 + \lambda\lVert\alpha\rVert_1$$

# %% tags=["parameters"]
out = "../build/figures"  # `make figures` writes into figures/ instead
quick = False  # a small setting, for tests

# %%
from itertools import islice

import matplotlib.pyplot as plt
import numpy as np
import torch
from relume.course import widgets
from relume.course.gallery import Gallery
from relume.events.sparse import ista, lipschitz, soft_threshold
from relume.training import Batch, Plan, train
from torch import Tensor, nn

gallery = Gallery(out)
torch.manual_seed(0)
A = nn.functional.normalize(torch.randn(40, 80), dim=0)


def problem(rng: np.random.Generator) -> dict[str, np.ndarray]:
    code = rng.standard_normal(80, np.float32) * (rng.random(80) < 0.08)
    return {"code": code, "y": A.numpy() @ code + 0.01 * rng.standard_normal(40, np.float32)}


test = torch.utils.data.default_collate([problem(np.random.default_rng(seed)) for seed in range(500)])

# %% [markdown]
# ## One unknown: soft thresholding
#
# With $A = 1$ the minimum has a closed form, $\Gamma_\lambda(y)$: move $y$ towards zero by $\lambda$, and stop there.
# A search over all candidates agrees. For a code that may not be negative, $\Gamma$ is a shifted ReLU.

# %%
y, candidates = torch.linspace(-3, 3, 25), torch.linspace(-3, 3, 601)[:, None]
searched = candidates[((y - candidates) ** 2 / 2 + candidates.abs()).argmin(0), 0]

figure, axes = plt.subplots(figsize=(4.5, 3))
axes.plot(y, soft_threshold(y, 1), label="soft threshold, λ = 1")
axes.plot(y, searched, ".", label="found by search")
axes.set(xlabel="y", ylabel="best α")
axes.legend()
gallery.figure("events/soft_threshold", figure)

# %% [markdown]
# ## Many unknowns: ISTA and FISTA
#
# Take a gradient step on the squared error, threshold, and repeat (the paper's equation 9):
#
# $$\alpha_{n+1} = \Gamma_{\lambda/L}\big(\alpha_n + \tfrac1L A^\top(y - A\alpha_n)\big)$$
#
# The step is safe if $L$ is at least the largest eigenvalue of $A^\top A$, which power iteration finds. FISTA takes
# the same step from a point a little further along the way it was already going.

# %%
widgets.source(ista, lipschitz)

# %%
forward, adjoint, weight = (lambda code: code @ A.T), (lambda residual: residual @ A), 0.03
bound = lipschitz(forward, adjoint, torch.randn(1, 80), steps=100).item()
print(f"L = {bound:.3f} by power iteration, {torch.linalg.matrix_norm(A, 2) ** 2:.3f} by SVD")
iterates = {
    name: list(islice(ista(test["y"], forward, adjoint, weight, bound, momentum), 400))
    for name, momentum in (("ISTA", False), ("FISTA", True))
}

figure, axes = plt.subplots()
axes.stem(test["code"][0], basefmt=" ", label="truth")
axes.plot(test["y"][0] @ torch.linalg.pinv(A).T, ".", color="0.6", label="least squares")
axes.plot(iterates["FISTA"][-1][0], "x", color="C1", label="LASSO")
axes.set(xlabel="entry of α", ylabel="value")
axes.legend()
gallery.figure("events/lasso", figure)

# %% [markdown]
# ## LISTA: learn the steps
#
# Regrouped, a step is $\alpha \leftarrow \Gamma_\theta(S\alpha + Wy)$, with $S = 1 - A^\top A/L$ and $W = A^\top/L$:
# two linear layers and a nonlinearity. Gregor and LeCun (2010) stop after a few steps and *train* $S$, $W$ and $\theta$
# on examples. The network starts as ISTA exactly.


# %%
class Lista(nn.Module):
    def __init__(self, steps: int) -> None:
        super().__init__()
        self.w = nn.Parameter(A / bound)
        self.s = nn.Parameter(torch.eye(80) - A.T @ A / bound)
        self.thresholds = nn.Parameter(torch.full((steps,), weight / bound))

    def forward(self, y: Tensor) -> list[Tensor]:
        drive = y @ self.w
        codes = [torch.zeros_like(drive)]
        for threshold in self.thresholds:
            codes.append(soft_threshold(codes[-1] @ self.s + drive, threshold))
        return codes[1:]


def loss(network: nn.Module, batch: Batch) -> Tensor:
    return (network(batch["y"])[-1] - batch["code"]).square().mean().log()


lista = Lista(steps=8)
torch.testing.assert_close(lista(test["y"])[-1], iterates["ISTA"][7])
train(lista, problem, loss, Plan(steps=20 if quick else 1200, batch=64, rate=5e-3))
iterates["LISTA, trained here"] = [code.detach() for code in lista.cpu()(test["y"])]

# %%
figure, axes = plt.subplots()
for name, codes in iterates.items():
    errors = [10 * torch.log10((code - test["code"]).square().sum() / test["code"].square().sum()) for code in codes]
    axes.semilogx(range(1, len(errors) + 1), errors, label=name)
axes.set(xlabel="iterations", ylabel="error of α (dB)", title="500 problems that training did not see")
axes.legend()
gallery.figure("events/lista", figure)

# %% [markdown]
# ## Exercises
#
# **1.** Write the soft threshold with two ReLUs and nothing else. Notebook 6 builds on this.


# %% tags=["exercise"]
def from_relus(y: Tensor, weight: float) -> Tensor:
    # BEGIN SOLUTION
    # One for the positive side, and one for the negative.
    return (y - weight).relu() - (-y - weight).relu()
    # END SOLUTION


# %% tags=["check"]
values = torch.linspace(-3, 3, 61)
torch.testing.assert_close(from_relus(values, 0.7), soft_threshold(values, 0.7))

# %% [markdown]
# **2.** From some $\lambda$ upwards the LASSO's answer is all zero. Find that $\lambda$: when does ISTA's first step go
# nowhere?


# %% tags=["exercise"]
def least_silencing_weight(y: Tensor) -> float:
    # BEGIN SOLUTION
    # From zero the step is Aᵀy / L, and the threshold is λ / L.
    return (y @ A).abs().max().item()
    # END SOLUTION


# %% tags=["check"]
limit = least_silencing_weight(test["y"][0])
above, below = (next(ista(test["y"][:1], forward, adjoint, share * limit, bound, False)) for share in (1.01, 0.99))
assert not above.any()
assert below.any()

# %% [markdown]
# ## What we learned
#
# ISTA is a gradient step and a threshold. It solves every LASSO, slowly. LISTA gives up that promise: it suits only
# problems like those it was trained on, and gets as far in eight steps as ISTA does in hundreds.
