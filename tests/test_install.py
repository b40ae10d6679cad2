import os
import subprocess
import sys
from pathlib import Path

import imageio.v3 as iio
import pytest
import relume
from relume import datasets
from relume.metrics import psnr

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
    iio.imwrite(tmp_path / "bits.png", bits := relume.gradient.sense(datasets.photo("coins")))
    away(site / "bin/relume", "recover", npz, "sharp", "--frames", "1")
    away(site / "bin/relume", "gradient", "bits.png", "grey.png")
    for name, expected in (
        ("sharp/000000.png", relume.recover(recording[0])),
        ("grey.png", relume.gradient.recover(bits)),
    ):
        # git installs the last commit, whose weights may be older than the checkout's.
        assert psnr(iio.imread(tmp_path / name) / 255, expected) > (50 if kind == "wheel" else 18)


def test_each_shipped_network_is_small():
    sizes = [path.stat().st_size for path in ROOT.glob("lib/relume/weights/*")]
    assert max(sizes) < 5e6
    assert sum(sizes) < 30e6
