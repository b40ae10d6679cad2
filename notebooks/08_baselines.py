# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What is eSL-Net compared with?
#
# A score means little alone, so a paper measures its method against *baselines*: the best that could be done before.
# Ours has three. You know EDI. The other two, CF and MR, do not treat each exposure by itself, but carry a picture
# along and update it at every event. Both are repairs of one simple idea that fails, and each repair is a tool that you
# will meet again far from event cameras.
#
# After this lesson you will be able to
#
# - explain why adding up events drifts, and derive the complementary filter that stops it;
# - denoise a picture by total variation, and explain what MR's time surface adds to that;
# - describe RCAN, the network that enlarges the baselines' pictures.

# %% tags=["parameters"]
out = "../build/figures"  # `make figures` writes into figures/ instead
quick = False  # a small setting, for tests

# %%
from collections.abc import Callable
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import relume
import torch
from relume import Events
from relume.course import plots, widgets
from relume.course.checks import Trial, check
from relume.course.gallery import Gallery
from relume.evaluation import event_sets
from relume.evaluation.metrics import psnr
from relume.events import cf, filters, mr, rcan
from relume.events.simulation import synthesis
from relume.events.simulation.sensor import Sensor
from relume.networks import storage
from skimage.restoration import denoise_tv_chambolle
from skimage.transform import rescale
from torch import Tensor

gallery = Gallery(out)
threshold = 0.35  # try 0.25 or 0.5
length = 24
scene = event_sets.lesson_scene()
swaying = 0.5 + 0.85 * np.sin(np.arange(length + 2) * np.pi / 8)  # the scene moves up and down
samples = list(synthesis.samples(scene.render(swaying, scale=4), Sensor(threshold)))
recording = synthesis.as_recording(samples)  # all the frames, and one unbroken stream of events
truths = [sample.truth for sample in samples]
starts = recording.exposures[:, 0].tolist()  # the instants that we have a truth for, in microseconds

videos = {  # `filters.run` carries a filter through the recording, and gives its picture at each instant
    "EDI": [relume.recover(sample.exposure, 0, method="edi") for sample in samples],
    "CF": list(filters.run(cf.Filter, recording, starts)),
    "MR, from a frame": list(filters.run(mr.Filter, recording, starts)),
    "MR, from grey": list(filters.run(partial(mr.Filter, from_grey=True), recording, starts)),
}
panels = {f"{name}, {psnr(video[-1], truths[-1]):.1f} dB": video[-1] for name, video in videos.items()}
caption = f"The baselines at the end of a video of {length} frames, made by the last lesson's recipe."
gallery.figure("events/baselines", plots.compare(panels), caption=caption)

# %% [markdown]
# ## Just add up the events
#
# In lesson 2, a pixel's level $\ell = \ln I$ changed by $c$ times its net count of events. So take one picture, and add
# $\pm c$ at every event from then on. This is *direct integration*. Let us be generous, and start it from the truth.
#
# A false event is never taken back. Each adds $+c$ or $-c$ with equal chance, so their sum has a mean of zero, and
# their variances add. After $n$ of them the error of the level has the standard deviation $c\sqrt n$. It is a *random
# walk*, and it grows without limit. Such a slowly growing error is called *drift*.


# %%
def net_count(events: Events, weights: np.ndarray | float = 1) -> np.ndarray:
    net = np.zeros(scene.shape)
    np.add.at(net, (events.y, events.x), weights * (2.0 * events.p - 1))
    return net


videos["integration"] = [truths[0] * np.exp(threshold * net_count(recording.events_between(0, t))) for t in starts]
shown = {number: videos["integration"][number] for number in (1, 4, length - 1)}
scores = {number: psnr(picture, truths[number]) for number, picture in shown.items()}
assert list(scores.values()) == sorted(scores.values(), reverse=True)

panels = {f"at frame {number}, {scores[number]:.1f} dB": picture for number, picture in shown.items()}
caption = "Direct integration from a perfect start. It has no blur, but it keeps every false event for ever."
gallery.figure("events/drift", plots.compare(panels), caption=caption)

# %% [markdown]
# There are two ways out. We can forget old errors with the help of the frames, or we can remove errors with the help
# of the neighbouring pixels. The first is CF, and the second is MR.
#
# ## CF: forget towards the frames
#
# The frames are late and blurry, but they do not drift. The *complementary filter* of Scheerlinck and others (2018)
# therefore lets each pixel's level follow the events, and also pulls it gently towards the level $F$ of the latest
# frame, at a rate $g$ that is called the *gain*. With lesson 3's train of spikes $e(t)$,
#
# $$\frac{d\ell}{dt} = c\,e(t) - g\,(\ell - F) .$$
#
# At an event, $\ell$ jumps by $\pm c$. Between events, the gap $\ell - F$ shrinks in proportion to itself, so it decays
# as $e^{-gt}$. The equation is linear, which means that the first gap and each jump decay on their own, and simply add.
# While one frame is the latest, for events of polarity $p_k$ at the times $t_k$,
#
# $$\ell(t) = F + \big(\ell(0) - F\big)\,e^{-gt} + c\sum_k p_k\,e^{-g(t - t_k)} .$$
#
# A false event now fades within a time of about $1/g$, and the drift is gone. The authors' program takes the level to
# be $\ln(1 + I)$, which is gentler in the dark, and so needs a step that is smaller than the camera's $c$.


# %%
def complementary(level: np.ndarray, frame: np.ndarray, events: Events, t: int, gain: float, step: float) -> np.ndarray:
    target = np.log(1 + frame)
    return target + (level - target) * np.exp(-gain * t) + step * net_count(events, np.exp(-gain * (t - events.t)))


frame, events = recording.frames[0].clip(0.05, 0.95), recording.events_between(0, 8000)
theirs = cf.Filter(frame, time=0, period=1, gain=2e-4, step=0.08)  # which lowers its gain near black and white
theirs.advance(events, 8000)
ours = complementary(np.log(1 + frame), frame, events, 8000, gain=2e-4, step=0.08)
np.testing.assert_allclose(np.expm1(ours).clip(0, 1), theirs.picture(), atol=1e-5)  # the library agrees

# %% [markdown]
# Why "complementary"? Suppose that the true level is a wave $e^{i\omega t}$, and that the events report its derivative,
# $i\omega\,e^{i\omega t}$. Put $\ell = H e^{i\omega t}$ into the equation, and solve for $H$:
#
# $$H = \underbrace{\frac{i\omega}{i\omega + g}}_\text{from the events} +
# \underbrace{\frac{g}{i\omega + g}}_\text{from the frames} = 1 .$$
#
# The first term passes quick changes, with $\omega \gg g$, and the second passes slow ones. Each sensor is used where
# it is good, and the two shares add up to exactly one. Try the gain, which is given for each interval between frames.


# %%
def with_gain(log2_gain: float = 0.5) -> dict[str, np.ndarray]:
    (picture,) = filters.run(partial(cf.Filter, gain=2**log2_gain), recording, starts[-1:])
    return {f"gain {2**log2_gain:.2f}: {psnr(picture, truths[-1]):.1f} dB": picture, "the truth": truths[-1]}


widgets.explore(with_gain, log2_gain=(-6, 6, 0.5))

# %% [markdown]
# A low gain is direct integration again. A high one shows the frame, with its blur. CF cannot do better than a
# compromise, because it takes a blurry frame for a sharp one.
#
# ## Total variation
#
# MR uses no frames, so it needs a prior. Lesson 5 said that a picture is sparse in learned atoms. A simpler claim is
# that its *gradient* is sparse: pictures are mostly flat, with a few edges. Let $\nabla u$ hold each pixel's
# differences to its right and its lower neighbour. The sum of their lengths is the *total variation*,
#
# $$\operatorname{TV}(u) = \sum_\text{pixels} \lvert\nabla u\rvert .$$
#
# A rise of height 1 costs the same whether it is sudden or gradual, so TV has nothing against edges. A lone speck goes
# up and comes down again, in both directions, and so pays several times its height for one pixel.
#
# To denoise a picture $f$, we add a term for the data, again from a likelihood. MR supposes that noise grows with the
# brightness, as when photons are counted. A count $f$ whose mean is $u$ has the Poisson probability $u^f e^{-u}/f!$,
# and the negative logarithm of that is $u - f\ln u$, plus a constant. So, with a weight $\mu$ for the data, we solve
#
# $$\min_u\ \sum \lvert\nabla u\rvert + \mu\,(u - f\ln u) .$$
#
# ISTA will not do, because the corner now ties neighbours together, and has no simple threshold. The trick is to write
# a length as a maximum: $\lvert a\rvert$ is the largest $q \cdot a$ over all vectors $q$ no longer than 1. With one
# such $q$ at every pixel, the problem becomes a game, in which $u$ goes down and $q$ goes up:
#
# $$\min_u \max_{\lvert q\rvert \le 1}\ \langle q, \nabla u\rangle + \mu\sum (u - f\ln u) .$$
#
# The *primal-dual method* lets them take turns, with steps of size $\tau$.
#
# 1. The slope for $q$ is $\nabla u$. Step up along it, and shorten any $q$ that has become too long.
# 2. The slope of the first term for $u$ is $\nabla^\top q$, with the adjoint of $\nabla$. Step down it, to a point $v$.
# 3. Apply the data term's proximal operator: minimise $\tfrac12(u - v)^2 + \beta\,(u - f\ln u)$, with
#    $\beta = \tau\mu$. Its derivative is $u - v + \beta - \beta f/u$. Set that to zero and multiply by $u$. The
#    quadratic's positive root is $u = h + \sqrt{h^2 + \beta f}$, with $h = (v - \beta)/2$.
# 4. Show $q$ not the new $u$, but one that is a whole step further on. Without this, the two may circle each other.
#
# It converges if $\tau^2$ times the largest eigenvalue of $\nabla^\top\nabla$, which is under 8, is at most 1. MR keeps
# $u$ between 1 and 2, so that the logarithm is safe, and the picture is $u - 1$. Ignore `tilt` and `area` for now.

# %%
Proximal = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def gradient(u: np.ndarray) -> np.ndarray:
    """2×H×W: across and down, with zeros in the last column and row."""
    return np.stack([np.diff(u, axis=1, append=u[:, -1:]), np.diff(u, axis=0, append=u[-1:])])


def gradient_adjoint(q: np.ndarray) -> np.ndarray:
    return -np.diff(q[0, :, :-1], axis=1, prepend=0, append=0) - np.diff(q[1, :-1], axis=0, prepend=0, append=0)


def poisson(v: np.ndarray, f: np.ndarray, beta: np.ndarray) -> np.ndarray:
    h = (v - beta) / 2
    return (h + np.sqrt(h**2 + beta * f)).clip(1, 2)


def primal_dual(f: np.ndarray, mu: float, surface: np.ndarray, proximal: Proximal, steps: int = 50) -> np.ndarray:
    slope = gradient(surface)
    area = np.sqrt(1 + (slope**2).sum(0))  # 1 on a flat surface

    def tilt(a: np.ndarray) -> np.ndarray:  # changes nothing on a flat surface
        return a - slope * (slope * a).sum(0) / (area * (1 + area))

    u, ahead, q, tau = f, f, np.zeros_like(slope), 1 / np.sqrt(8)
    for _ in range(steps):
        q = q + tau * tilt(gradient(ahead))
        q = q / np.maximum(np.hypot(*q) / area, 1)
        new = proximal(u - tau * gradient_adjoint(tilt(q)), f, tau * mu * area)
        u, ahead = new, 2 * new - u
    return u


rng, flat = np.random.default_rng(0), np.zeros(scene.shape)
u, q = rng.normal(size=scene.shape), rng.normal(size=(2, *scene.shape))
np.testing.assert_allclose((gradient(u) * q).sum(), (u * gradient_adjoint(q)).sum())  # lesson 5's dot-product test

noisy = videos["integration"][1].clip(0, 1)
results = {"as it was": noisy} | {f"μ = {mu}": primal_dual(1 + noisy, mu, flat, poisson, 200) - 1 for mu in (80, 20, 3)}
scores = {name: psnr(picture, truths[1]) for name, picture in results.items()}
assert max(scores, key=scores.get) == "μ = 20"

panels = {f"{name}, {scores[name]:.1f} dB": picture for name, picture in results.items()}
caption = "Total variation on an integrated picture. The less the data counts, the flatter the picture gets."
gallery.figure("events/total_variation", plots.compare(panels), caption=caption)

# %% [markdown]
# Notice that the outline of the coat stays sharp even on the right. What TV destroys is whatever is small or faint: it
# cannot tell a speck from an eye.
#
# ## The time surface, and MR
#
# The events can help to tell. Give each pixel the time of its latest event, and the result is a landscape $t(x, y)$,
# the *time surface*. A moving edge leaves a ramp behind it, and has a cliff in front, where pixels that have just fired
# stand beside pixels that have not fired for long. Those two show different things, and should not be smoothed
# together.
#
# *Manifold regularisation*, by Munda and others (2018), therefore measures distances along this landscape, and not in
# the plane. By Pythagoras, a step of one pixel straight up the slope has the length
#
# $$\sqrt G = \sqrt{1 + \lvert\nabla t\rvert^2} ,$$
#
# while a step along a contour still has the length 1. So the part of $\nabla u$ that points up the slope is divided by
# $\sqrt G$, and the rest stays. Call the result $\nabla_t u$; that is what `tilt` computes. Each pixel also covers the
# `area` $\sqrt G$ of the landscape, and is counted in proportion:
#
# $$\min_u\ \sum \sqrt G\,\big(\lvert\nabla_t u\rvert + \mu\,(u - f\ln u)\big) .$$
#
# At a cliff, then, an edge costs what it did before, while the data counts $\sqrt G$ times as much. There is less
# smoothing just where an edge is passing.
#
# Here is the whole method. Take a packet of 1,000 events. Multiply each into its pixel, by a fixed factor, to get $f$.
# Update the surface, which we store as each pixel's age, from 0 for this packet to 1 for ten packets ago. False events
# make spikes in it, so clean it first by TV, with the data term $\lvert u - f\rvert$, whose proximal operator is lesson
# 4's soft threshold about $f$. Then solve for $u$, and go on to the next packet.


# %%
def absolute(v: np.ndarray, f: np.ndarray, beta: np.ndarray) -> np.ndarray:
    return f + np.sign(v - f) * np.maximum(np.abs(v - f) - beta, 0)


def mr_step(u: np.ndarray, age: np.ndarray, packet: Events) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    f = (u * 1.1 ** net_count(packet)).clip(1, 2)
    age = np.minimum(age + 0.1, 1)
    age[packet.y, packet.x] = 0
    surface = primal_dual(age, 1, flat, absolute, steps=10)
    return primal_dual(f, 180, 2 * surface, poisson), age, surface


events = recording.events_between(0, starts[-1])[:12_000]
u, age = 1 + recording.frames[0], np.ones(scene.shape)
for first in range(0, len(events), 1000):
    u, age, surface = mr_step(u, age, events[first : first + 1000])

theirs = mr.Filter(recording.frames[0], time=0, period=1, on=1.1, skew=1, fidelity=180)
theirs.advance(events, events.t[-1])
np.testing.assert_allclose(u - 1, theirs.picture(), atol=1e-3)  # the library agrees

area = np.sqrt(1 + (gradient(2 * surface) ** 2).sum(0))
panels = {"the time surface": 1 - age, "cleaned": 1 - surface, "√G − 1": area - 1, "MR's picture": u - 1}
caption = f"After 12 packets. In the surface, white pixels have just fired. The area √G is at most {area.max():.1f}."
gallery.figure("events/time_surface", plots.compare(panels), caption=caption)

# %% [markdown]
# Notice that $\sqrt G$ is near 1 almost everywhere, so MR is TV with a modest correction at moving edges. Its $\mu$ of
# 180 smooths very little, but it smooths again after every packet, and that adds up.
#
# ## A fair race
#
# Both filters have constants, and the published ones were chosen for other cameras. Beating a baseline that is badly
# set proves nothing. So the library's were found by trying a grid of values on training photos. Also, a filter needs
# time to forget its start, which is why the paper leaves out the first 15 frames of every video.

# %%
published = {
    "CF": partial(cf.Filter, gain=2 * np.pi * recording.period / 1e6, step=0.1),  # 2π a second
    "MR, from grey": partial(mr.Filter, on=1.15, skew=1.25 / 1.15, fidelity=180, from_grey=True),
}
figure, axes = plt.subplots(figsize=(8, 3.6))
means = {}
for name, video in videos.items():
    curve = list(map(psnr, video, truths, strict=True))
    means[name] = np.mean(curve[15:])
    (line,) = axes.plot(range(1, length), curve[1:], label=name)
    if name in published:
        curve = list(map(psnr, filters.run(published[name], recording, starts), truths, strict=True))
        axes.plot(range(1, length), curve[1:], "--", color=line.get_color(), label="with its published constants")
        assert np.mean(curve[15:]) < means[name]
assert min(means["EDI"], means["CF"]) > means["MR, from a frame"] > means["MR, from grey"]

axes.axvline(15, color="0.6", linestyle=":", label="scoring starts")
axes.set(xlabel="frame of the video", ylabel="PSNR (dB)")
figure.legend(loc="outside right center")
caption = "Mean scores from frame 15 on: " + "; ".join(f"{name}, {mean:.1f} dB" for name, mean in means.items()) + "."
gallery.figure("events/baselines_in_time", figure, caption=caption)

# %% [markdown]
# Notice first how much the constants matter, by comparing each dashed line with the solid one of its colour. EDI and CF
# do not drift, since every frame anchors them anew; their peaks come where the scene turns round and is briefly still.
# MR has no anchor. As published it starts from grey and never sees a frame, so it cannot know the brightness of
# anything that has not changed, and PSNR punishes that hard. Keep in mind, when you read the paper's table 1, that MR
# is solving a harder problem than the others.
#
# ## RCAN: four times as large
#
# None of the three can enlarge. For its table 2, the paper passes their pictures through the *residual channel
# attention network*, RCAN, of Zhang and others (2018). It is not derived from any model of a camera. One convolution
# turns the picture into feature maps, a long chain of blocks refines them, and a head with two pixel shuffles, like
# eSL-Net's, draws the result. Its name tells the two ideas in a block.
#
# A *residual block* returns $x + r(x)$, and not just $r(x)$. Its derivative is the identity plus something small, so
# the gradient survives hundreds of blocks, and each block has only a correction to learn.
#
# *Channel attention* averages each feature map over the whole picture, and passes those means through two tiny layers
# and a sigmoid. That gives a factor between 0 and 1 for each map. So a block can turn a map down, depending on what
# the picture as a whole is like, which no 3×3 kernel can see.

# %%
network = storage.load(rcan.RCAN, storage.shipped("rcan"), "cpu")
lift, body, *_ = network.layers  # we take the trained layers of the first block of the first group
conv_1, _, conv_2, (_, squeeze, _, expand, _) = first_block = body[0][0]


def block(x: Tensor) -> Tensor:
    correction = conv_2(conv_1(x).relu())  # B×C×H×W
    means = correction.mean((2, 3), keepdim=True)  # B×C×1×1
    return x + correction * expand(squeeze(means).relu()).sigmoid()


features = lift(torch.tensor(truths[-1])[None, None] - 0.5)
torch.testing.assert_close(block(features), first_block(features), atol=1e-4, rtol=1e-4)  # the library agrees

large, edi_picture = samples[-1].large, videos["EDI"][-1]
results = {"EDI, bicubic": rescale(edi_picture, 4, order=3), "EDI, RCAN": rcan.enlarge(edi_picture)}
scores = {name: psnr(picture, large) for name, picture in results.items()}
assert scores["EDI, RCAN"] > scores["EDI, bicubic"]

panels = {f"{name}, {scores[name]:.1f} dB": picture for name, picture in results.items()} | {"the truth": large}
size = "{groups} groups of {blocks} blocks, with {width} maps".format(**network.config)
caption = f"Enlarging EDI's picture. Our RCAN has {size}; the published one has 10 groups of 20, with 64."
gallery.figure("events/rcan", plots.compare(panels, zoom=(0.25, 0.08, 0.4)), caption=caption)

# %% [markdown]
# Our RCAN was trained mostly on EDI's pictures, so it has learned to remove specks as it enlarges. One that had seen
# only clean pictures would have no reason to, and that too would make an unfair race.
#
# ## Exercises
#
# **1. Warm-up.** A pixel fires false events at random, `rate` times a second, ON and OFF alike. Under CF, one that is
# $s$ seconds old has left an error of $\pm c\,e^{-gs}$, and variances add. At what standard deviation does the error of
# the level settle?


# %% tags=["exercise"]
def settled_error(c: float, rate: float, gain: float) -> float:
    # BEGIN SOLUTION
    # The variance is the integral of rate · c² exp(−2gs) over all ages s.
    return c * np.sqrt(rate / (2 * gain))
    # END SOLUTION


# %% tags=["check"]
def by_simulation(c: float, rate: float, gain: float) -> float:
    rng, span = np.random.default_rng(0), 5 / gain
    ages = rng.uniform(0, span, (20_000, round(rate * span)))
    return (c * rng.choice([-1, 1], ages.shape) * np.exp(-gain * ages)).sum(1).std()


trials = {
    f"c = {c}, {rate} false events a second and a gain of {gain}": Trial(
        (c, rate, gain), by_simulation(c, rate, gain), 0.01
    )
    for c, rate, gain in ((0.1, 50, 5), (0.3, 10, 10), (0.2, 3, 1))
}
check(settled_error, trials)

# %% tags=["test"]
assert check(settled_error, trials)
assert not check(lambda c, rate, gain: c * np.sqrt(rate / gain), trials)  # a variance decays twice as fast
assert not check(lambda c, rate, gain: c**2 * rate / (2 * gain), trials)  # the variance

# %% [markdown]
# **2. CF, event by event.** A real filter never adds up old events: it keeps one level and one time for each pixel.
# Write that for a single pixel. `news` is a list of `(time, kind, value)` in order of time, where `kind` is `"event"`,
# with a polarity of ±1, or `"frame"`, with a new level $F$. At time 0, both $\ell$ and $F$ are 0. Return $\ell$ at
# the time `end`.


# %% tags=["exercise"]
def my_cf(news: list[tuple[float, str, float]], c: float, gain: float, end: float) -> float:
    # BEGIN SOLUTION
    level = target = now = 0.0
    for time, kind, value in [*news, (end, "event", 0)]:
        level, now = target + (level - target) * np.exp(-gain * (time - now)), time  # first catch up
        if kind == "event":
            level += c * value
        else:
            target = value
    return level
    # END SOLUTION


# %% tags=["check"]
def each_on_its_own(news: list[tuple[float, str, float]], c: float, gain: float, end: float) -> float:
    frames = np.array([(0, 0), *((time, value) for time, kind, value in news if kind == "frame")])
    from_frames = np.diff(frames[:, 1]) @ (1 - np.exp(-gain * (end - frames[1:, 0])))
    return from_frames + sum(c * value * np.exp(-gain * (end - time)) for time, kind, value in news if kind == "event")


stories = {
    "one ON event": [(0.5, "event", 1)],
    "one frame": [(0.2, "frame", 0.8)],
    "two frames and two events": [(0.1, "frame", 0.5), (0.4, "event", 1), (0.6, "frame", -0.2), (0.9, "event", -1)],
}
trials = {name: Trial((news, 0.3, 2, 1), each_on_its_own(news, 0.3, 2, 1)) for name, news in stories.items()}
check(my_cf, trials)

# %% tags=["test"]
assert check(my_cf, trials)
assert not check(lambda news, c, gain, end: my_cf(news, c, gain, news[-1][0]), trials)  # no decay at the end
assert not check(lambda news, *rest: my_cf([n for n in news if n[1] == "event"], *rest), trials)  # ignores frames

# %% [markdown]
# **3. Total variation.** Denoise `f` for *Gaussian* noise, which has the data term $\tfrac\mu2(u - f)^2$. Derive its
# proximal operator, and write the primal-dual loop yourself, on a flat surface and with no limits on $u$. You may use
# `gradient` and `gradient_adjoint`. The check compares the result with scikit-image's, so take 2,000 steps.


# %% tags=["exercise"]
def my_tv(f: np.ndarray, mu: float) -> np.ndarray:
    # BEGIN SOLUTION
    u, ahead, q, tau = f, f, np.zeros((2, *f.shape)), 1 / np.sqrt(8)
    for _ in range(2000):
        q = q + tau * gradient(ahead)
        q /= np.maximum(np.hypot(*q), 1)
        new = (u - tau * gradient_adjoint(q) + tau * mu * f) / (1 + tau * mu)  # from u − v + β(u − f) = 0
        u, ahead = new, 2 * new - u
    return u
    # END SOLUTION


# %% tags=["check"]
pictures = {"a lone speck": np.pad([[1.0]], 3), "a noisy face": noisy[25:45, 20:44]}
trials = {
    f"{name}, with μ = {mu}": Trial((each, mu), denoise_tv_chambolle(each, 1 / mu, 0, 5000), 0.01)
    for name, each in pictures.items()
    for mu in (8, 30)
}
check(my_tv, trials)

# %% tags=["test"]
assert check(my_tv, trials)
assert not check(lambda f, mu: my_tv(f, 2 * mu), trials)  # drops the half
assert not check(lambda f, mu: primal_dual(1 + f, mu, 0 * f, poisson, 500) - 1, trials)  # the Poisson term

# %% [markdown]
# **4. An open question.** CF takes a blurry frame for a sharp one, and EDI forgets everything between exposures. Pull
# CF towards EDI's pictures instead of the frames. Does that beat both? Is EDI's error independent of the filter's?
#
# ## What we learned
#
# Adding up events drifts, as a random walk. CF stops the drift by forgetting towards the frames, and inherits their
# blur. MR uses no frames, and denoises by total variation, a little less where the time surface shows an edge. RCAN
# enlarges any of them. A comparison is fair only if each baseline is tuned, and if we say what each was given.
#
# Further reading: the authors' programs for [the complementary
# filter](https://github.com/cedric-scheerlinck/dvs_image_reconstruction) and for [manifold
# regularisation](https://github.com/VLOGroup/dvs-reconstruction), which name their papers; and section 7 of Wang and
# others, *Event Enhanced High-Quality Image Recovery* (2020).
