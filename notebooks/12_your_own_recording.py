# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # How do I run it on my own recording?
#
# Set `path` and run the notebook. `docs/formats.md` lists what can be read. From a terminal, the same job is
#
# ```
# relume recover my.aedat4 sharp.mp4
# ```

# %% tags=["parameters"]
out = "../figures"
quick = False  # a small setting, for tests
path = None  # your file or folder; without one, an example is shown
options = {}  # only if a message asks for one, such as {"exposure_ms": 10}
save_as = None  # by default, the recording's name with "-sharp.mp4", beside it
start, stop = 0, None  # seconds

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import relume
from IPython.display import Video
from relume import plots, testsets, video
from relume.files import check_output
from relume.gallery import Gallery
from relume.summary import describe
from tqdm.auto import tqdm

if path:
    given = Path(path).expanduser().resolve()
    recording, title = relume.read(given, **options), given.name
    target = Path(save_as or given.with_name(f"{given.stem}-sharp.mp4")).expanduser()
    check_output(target, False, given)
else:
    recording, source = testsets.real_recording("cradle.aedat4")
    title, target = source.title, Gallery(out).path("events/example.mp4", source)

# %% [markdown]
# ## What is in the file
#
# The threshold, the hot pixels and the offset between the two clocks are estimated. There is nothing to tune.

# %%
print(describe(recording))

# %%
picked = np.unique(np.linspace(0, len(recording) - 1, 200).astype(int))
figure, axes = plt.subplots(figsize=(8, 2.4))
axes.plot(
    (recording.exposures[picked, 0] - recording.exposures[0, 0]) / 1e6,
    [len(recording[index].events) for index in picked],
    ".-",
)
axes.set(xlabel="seconds", ylabel="events in an exposure", ylim=(0, None))
axes.set_title(title, parse_math=False)
plt.show()

# %% [markdown]
# ## One exposure
#
# The events should lie along the frame's blurred edges. If they do not, the clocks or the axes disagree.

# %%
exposure = recording[len(recording) // 2]
events = plots.event_picture(exposure.events, recording.shape)
plots.compare({"frame": exposure.frame, "events": events, "recovered": relume.recover(exposure)}, title=title)
plt.show()

# %% [markdown]
# ## The video
#
# Ten frames for each of the camera's, evenly spaced. Add `scale=4` for a larger picture.

# %%
video.write(target, tqdm(relume.stream(recording, start=start, stop=0.02 if quick else stop), unit=" frames"))
print(f"Wrote {target.name}")
Video(target, embed=True) if target.is_file() and target.stat().st_size < 2e7 else None

# %% [markdown]
# ## What we learned
#
# `relume.read` settles a file's conventions, `relume.stream` recovers it piece by piece, and `video.write` saves it.
