import os
import subprocess
import sys
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest
import relume
from relume.evaluation import event_sets, picture_sets
from relume.evaluation.metrics import psnr, ssim

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_installed_copy_works_away_from_the_checkout(kind, npz, recording, tmp_path):
    def pip(command, *arguments):
        offline = "--quiet", "--no-deps", "--no-index", "--no-build-isolation"
        subprocess.run([sys.executable, "-m", "pip", command, *offline, *arguments], check=True)

    if kind == "wheel":
        pip("wheel", "--wheel-dir", tmp_path, ROOT)
    elif not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    pip("install", "--target", site := tmp_path / "site", next(tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}"))

    def away(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, text=True)

    assert Path(away(sys.executable, "-c", "import relume; print(relume.__file__)").strip()).is_relative_to(site)
    face = picture_sets.bundled("faces")[0][0]
    iio.imwrite(tmp_path / "bits.png", relume.gradient.sense(face))
    away(site / "bin/relume", "recover", npz, "sharp", "--frames", "1")
    away(site / "bin/relume", "gradient", "bits.png", "grey.png", "--prior", "faces")
    # git installs the last commit, whose weights may be older than the checkout's; so the bars are the truth's.
    sharp, grey = (iio.imread(tmp_path / name) / 255 for name in ("sharp/000000.png", "grey.png"))
    truth = event_sets.scene(0, exposures=7).render(1 / 7)[0]
    assert psnr(sharp, truth) > psnr(recording[0].frame, truth) + 3
    assert ssim(grey, face) > ssim(np.full_like(face, face.mean()), face) + 0.3


def test_each_shipped_network_is_small():
    sizes = [path.stat().st_size for path in ROOT.glob("lib/relume/networks/weights/*")]
    assert max(sizes) < 5e6
    assert sum(sizes) < 35e6
