# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # How do events undo blur?
#
# Write a pixel's events as a train of signed spikes $e(s)$. They carry its brightness from any chosen instant $t_r$ to
# any other: $I(t) = I(t_r)\exp\big(c\int_{t_r}^t e(s)\,ds\big)$. The frame is the mean of $I(t)$, so that
# (equations 4 and 5)
#
# $$Y = E(t_r)\,I(t_r), \qquad E(t_r) = \frac1T\int_0^T \exp\Big(c\int_{t_r}^t e(s)\,ds\Big)\,dt .$$
#
# Blur is then no convolution at all, but one known factor for each pixel: the *double integral* $E$.

# %% tags=["parameters"]
out = "../build/figures"  # `make figures` writes into figures/ instead
quick = False  # a small setting, for tests

# %%
import matplotlib.pyplot as plt
import numpy as np
from relume import Events, Exposure
from relume.course import plots, widgets
from relume.course.gallery import Gallery
from relume.evaluation import event_sets
from relume.evaluation.metrics import psnr
from relume.events import edi, physics
from relume.events.simulation.sensor import Sensor, simulate

gallery = Gallery(out)
scene = event_sets.scene(1)
sub_frames = scene.render(np.linspace(0, 1, 65))
clean = simulate(sub_frames, Sensor.ideal(0.2))

# %% [markdown]
# ## Computing E exactly
#
# Between two events nothing changes, so the outer integral is a sum of boxes, and one pass over the events does it.

# %%
widgets.source(physics._integrate)

# %% [markdown]
# Sampling the inner integral at many instants and averaging must give the same, and it does as the samples grow.

# %%
exact = physics.double_integral(clean, 0.2, at=0)
for count in (10, 100, 1000):
    sampled = np.exp(physics.log_change(clean, 0.2, (np.arange(count) + 0.5) / count)).mean(0)
    print(f"{count:5} instants: mean relative difference {np.abs(sampled / exact - 1).mean():.1e}")

# %% [markdown]
# ## EDI: just divide
#
# $I(t_r) = Y / E(t_r)$ is the method of Pan and others (2019), the *event-based double integral*. $E$ is above 1 where
# the pixel is about to grow brighter, so the frame overstates it, and below 1 where it is about to darken.

# %%
sharp, truth = edi.deblur(clean, 0.2, at=0), sub_frames[0]
panels = {
    f"frame Y, {psnr(clean.frame, truth):.1f} dB": clean.frame,
    "ln E(0), grey at E = 1": 0.5 + np.log(exact) / 3,
    f"Y / E(0), {psnr(sharp, truth):.1f} dB": sharp,
    "truth": truth,
}
gallery.figure("events/edi", plots.compare(panels, title="A simulated camera without noise"))

# %% [markdown]
# Even without noise the result is not the truth: a change smaller than $c$ fires nothing. Faint texture stays blurred,
# and edges come in steps.
#
# ## Nobody tells us c
#
# Now use the paper's noisy camera, whose threshold is 0.3. Too low a guess leaves blur; too high a one rings.

# %%
noisy = simulate(sub_frames, Sensor(0.3))


def guess(threshold: float = 0.5, at: float = 0) -> dict[str, np.ndarray]:
    picture, true = edi.deblur(noisy, threshold, at), scene.render(at)[0]
    return {f"EDI, c = {threshold:.2f}: {psnr(picture, true):.1f} dB": picture, "truth": true}


widgets.explore(guess, threshold=(0, 0.8, 0.02), at=(0, 1, 0.05))

# %% [markdown]
# So EDI searches for the threshold whose picture is smooth, except where the events say that there is an edge. Pan and
# others subtract an edge correlation from the total variation. Under the paper's 30% of random events that sum drifts
# to the lowest threshold, so we use the events to weigh the total variation instead.

# %%
widgets.source(edi.choose_threshold)

# %%
figure, axes = plt.subplots()
guesses = np.linspace(0, 0.6, 7 if quick else 31)
for true in (0.15, 0.25, 0.4):
    exposure = simulate(sub_frames, Sensor(true))
    (line,) = axes.plot(guesses, [psnr(edi.deblur(exposure, c, 0), truth) for c in guesses], label=f"true c = {true}")
    chosen = edi.choose_threshold(exposure)
    axes.plot(chosen, psnr(edi.deblur(exposure, chosen, 0), truth), "o", color=line.get_color())
axes.set(xlabel="threshold used", ylabel="PSNR (dB)", title="Simulated events; dots mark the automatic choice")
axes.legend()
gallery.figure("events/edi_threshold", figure)

# %% [markdown]
# ## Exercises
#
# **1.** A pixel fires one ON event, at the share `when` of the exposure. Find $E(0)$ in closed form.


# %% tags=["exercise"]
def one_event(when: float, threshold: float) -> float:
    # BEGIN SOLUTION
    # The integrand is 1 before the event, and e^c after it.
    return when + (1 - when) * np.exp(threshold)
    # END SOLUTION


# %% tags=["check"]
for when in (0.1, 0.5, 0.8):
    lone = Exposure(np.ones((1, 1)), Events([round(1000 * when)], [0], [0], [1]), 0, 1000)
    np.testing.assert_allclose(one_event(when, 0.3), physics.double_integral(lone, 0.3, 0).item(), rtol=1e-4)

# %% [markdown]
# **2.** A video needs the double integral only once. Get $E(t_r)$ from $E(0)$ and `change`, which is $\ln I(t_r) - \ln
# I(0)$.


# %% tags=["exercise"]
def moved_reference(at_start: np.ndarray, change: np.ndarray) -> np.ndarray:
    # BEGIN SOLUTION
    # Y = E(0) I(0) = E(t_r) I(t_r), so E falls by the factor by which I rises.
    return at_start * np.exp(-change)
    # END SOLUTION


# %% tags=["check"]
change = physics.log_change(clean, 0.2, [0.6])[0]
np.testing.assert_allclose(moved_reference(exact, change), physics.double_integral(clean, 0.2, 0.6), rtol=1e-4)

# %% [markdown]
# ## What we learned
#
# Events turn deblurring into a division. But the division passes on the frame's noise, prints every random event into
# the picture, and cannot see below the threshold. The paper's full model (equation 6) admits the noise, and a sensor
# smaller than the picture $X$ that we want:
#
# $$Y = E \odot I + \varepsilon, \qquad I = PX .$$
#
# To invert that we need a prior.
