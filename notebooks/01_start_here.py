# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Start here: can a blurry frame become sharp video?
#
# An event camera takes ordinary frames, which blur when things move. It also reports, to the microsecond, each time a
# pixel grows brighter or darker. Those reports say what happened *inside* the blur.

# %% tags=["parameters"]
out = "../figures"
quick = False  # a small setting, for tests

# %%
import numpy as np
import relume
from relume import plots, testsets, video
from relume.gallery import Gallery

recording, source = testsets.real_recording("cups")
exposures = recording[:1] if quick else recording[:]
sharp = [frame for exposure in exposures for frame in relume.recover(exposure, at=np.linspace(0, 1, 21))]
blurry = [exposure.frame for exposure in exposures for _ in range(21)]

gallery = Gallery(out)
panels = {"the camera's frame": blurry[:42], "recovered, 21 frames an exposure": sharp[:42]}
gallery.animation("events/recovered", panels, source)

# %% [markdown]
# The whole recording goes into a video file beside that animation.

# %%
side_by_side = (np.hstack(pair) for pair in zip(blurry, sharp, strict=True))
video.write(gallery.path("events/recovered.mp4", source), enumerate(side_by_side))
recording

# %% [markdown]
# ## What went in, and what came out
#
# A recording is a sequence of *exposures*: one frame each, with the events that fired while the shutter was open.
# Orange pixels grew brighter and blue ones darker. `at` picks an instant, from 0 to 1 across the exposure.

# %%
exposure = recording[3]
given = {
    f"frame, {(exposure.end - exposure.begin) / 1000:.0f} ms": exposure.frame,
    f"{len(exposure.events):,} events": plots.event_picture(exposure.events, exposure.frame.shape),
}
found = {f"recovered at {at}": relume.recover(exposure, at) for at in (0, 1)}
gallery.figure("events/start", plots.compare(given, found, title=source.title), source)

# %% [markdown]
# ## The way through
#
# One idea runs through the course: **a sensor is a forward model, and recovery is its inverse, helped by a prior.**
# It follows *Event Enhanced High-Quality Image Recovery* (Wang, He, Yu, Xia and Yang, ECCV 2020), called "the paper"
# throughout. You need some linear algebra and NumPy; from notebook 4 on, a little PyTorch.
#
# | notebook | question | from the paper |
# |---|---|---|
# | 02 event camera | What does the sensor measure? | section 3.1 |
# | 03 double integral | How do events undo blur? | equations 4 to 6 |
# | 04 sparse coding | What are ISTA and its learned form? | equation 9 |
# | 05 ISTA on images | Does a sparse prior clean the picture? | equations 8 to 10 |
# | 06 unrolling | How does ISTA become eSL-Net? | section 4.2, figures 2 and 3 |
# | 07 dataset and baselines | What is it trained on, and compared with? | section 6 |
# | 08 training | Can I train one now? | section 4.3 |
# | 09 results | Do the paper's claims hold? | tables 1 and 2, figures 1 and 4 to 8 |
# | 10 fast | Can it be sharper and far quicker? | |
# | 11 continuous video | What about the time between frames? | |
# | 12 your own recording | How do I run it on my file? | |
#
# ## What we learned
#
# One blurry frame and its events hold a whole stretch of sharp video, and `relume.recover` draws any instant of it.
