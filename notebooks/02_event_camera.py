# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # What does an event camera measure?
#
# Each pixel watches the logarithm of its own brightness $I$, and keeps a reference level. When the two differ by a
# threshold $c$, it fires an *event* $(x, y, t, p)$ and moves its reference. The polarity $p$ is $+1$ for brighter and
# $-1$ for darker. That is the paper's equation 1:
#
# $$\ln I(t) - \ln I(t - \Delta t) = p\,c$$

# %% tags=["parameters"]
out = "../build/figures"  # `make figures` writes into figures/ instead
quick = False  # a small setting, for tests

# %%
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
from relume import Events
from relume.course import plots, widgets
from relume.course.gallery import Gallery
from relume.evaluation import event_sets
from relume.events.simulation.sensor import Sensor, simulate

gallery = Gallery(out)

# %% [markdown]
# ## One pixel
#
# Show a noiseless pixel a light that swells and fades. Adding up its events gives a staircase that follows the light.

# %%
time = np.linspace(0, 1, 400)
light = 0.1 + 0.7 * np.exp(-(((time - 0.4) / 0.18) ** 2)) + 0.15 * time
pixel = simulate(light[:, None, None], Sensor.ideal(threshold=0.25))
signs = 2.0 * pixel.events.p - 1
level = np.log(light[0]) + 0.25 * np.cumsum(signs)

figure, axes = plt.subplots()
axes.plot(time, np.log(light), "k", label="the light")
axes.step([0, *pixel.phases, 1], [np.log(light[0]), *level, level[-1]], "0.6", where="post", label="the reference")
for sign, marker, colour, name in ((1, "^", plots.ON, "ON events"), (-1, "v", plots.OFF, "OFF events")):
    axes.plot(pixel.phases[signs == sign], level[signs == sign], marker, color=colour, label=name)
axes.set(xlabel="time", ylabel="ln I", title="A simulated pixel, c = 0.25")
axes.legend()
gallery.figure("events/one_pixel", figure)

# %% [markdown]
# Events crowd where the light changes quickly. The staircase always trails the light, by less than one threshold, and
# it knows nothing of where it started: events give ratios of brightness, never brightness itself.
#
# ## A whole sensor
#
# The same chip also takes frames. A frame $Y$ is the mean of the sharp pictures over an exposure of length $T$
# (equation 3), plus noise:
#
# $$Y = \frac1T \int_0^T I(t)\,dt + \varepsilon$$
#
# Our scenes are photos that move in layers, so the truth is known at every instant. A lower threshold sees fainter
# edges, and costs more events.

# %%
scene = event_sets.scene(1)
sub_frames = scene.render(np.linspace(0, 1, 17))


def camera(threshold: float = 0.2, noise: float = 0.3) -> dict[str, np.ndarray]:
    exposure = simulate(sub_frames, Sensor(threshold, noise_events=noise))
    events = plots.event_picture(exposure.events, scene.shape)
    return {
        "the scene at the start": sub_frames[0],
        "the frame": exposure.frame,
        f"{len(exposure.events):,} events": events,
    }


widgets.explore(camera, threshold=(0.05, 0.8, 0.05), noise=(0, 2, 0.1))

# %% [markdown]
# ## What goes wrong in a real one
#
# The paper's camera has frame noise of 4 grey levels, and 30 random events for every 100 true ones. Real sensors have
# more faults, and each is an option of `Sensor`. Here they are one at a time, exaggerated, over a quarter of the
# exposure.

# %%
faults = {
    "none": {},
    "random events": {"noise_events": 1},
    "hot pixels": {"hot_pixels": 0.005, "hot_rate": 2000},
    "unequal pixels": {"mismatch": 0.6},
    "OFF threshold doubled": {"skew": 2},
    "slow pixels": {"latency": 3000},
}
pictures = []
for name, fault in faults.items():
    exposure = simulate(sub_frames, replace(Sensor.ideal(0.15), **fault))
    pictures.append((name, plots.event_picture(exposure.events.between(0, exposure.end // 4), scene.shape, most=2)))
gallery.figure("events/faults", plots.compare(dict(pictures[:3]), dict(pictures[3:]), title="Simulated faults"))

# %% [markdown]
# ## A real one
#
# This camera stands still, so only the traffic fires. That is why event cameras need so little bandwidth.

# %%
recording, source = event_sets.real_recording("street.aedat4")
begin, end = recording.exposures[1, 0], recording.exposures[3, 0]
events = recording.events_between(begin, end)
panels = {
    "a frame": recording[1].frame,
    f"the next {(end - begin) / 1000:.0f} ms: {len(events):,} events": plots.event_picture(events, recording.shape),
}
gallery.figure("events/real_events", plots.compare(panels, title=source.title), source)

# %% [markdown]
# ## Exercises
#
# **1.** A noiseless pixel's light rises steadily from `start` to `end`. How many events does it fire?


# %% tags=["exercise"]
def events_fired(start: float, end: float, threshold: float) -> int:
    # BEGIN SOLUTION
    # Only whole steps of the logarithm count; what is left over waits for more light.
    return int(np.log(end / start) / threshold)
    # END SOLUTION


# %% tags=["check"]
for start, end in ((0.1, 0.9), (0.4, 0.45), (0.2, 0.75)):
    fired = simulate(np.linspace(start, end, 50)[:, None, None], Sensor.ideal(0.25)).events
    assert events_fired(start, end, 0.25) == len(fired)

# %% [markdown]
# **2.** Estimate the last sharp picture from the first and the events. The error in $\ln I$ should stay below one
# threshold.


# %% tags=["exercise"]
def last_picture(first: np.ndarray, events: Events, threshold: float) -> np.ndarray:
    # BEGIN SOLUTION
    net = np.zeros(first.shape)
    np.add.at(net, (events.y, events.x), 2.0 * events.p - 1)  # `net[y, x] +=` would count each pixel only once
    return first * np.exp(threshold * net)
    # END SOLUTION


# %% tags=["check"]
bright = 0.2 + 0.8 * sub_frames
estimate = last_picture(bright[0], simulate(bright, Sensor.ideal(0.2)).events, 0.2)
assert np.abs(np.log(estimate / bright[-1])).max() < 0.21

# %% [markdown]
# ## What we learned
#
# The frame knows brightness but not time. The events know time but only ratios of brightness, in steps of $c$, with
# noise. Each holds what the other lacks.
