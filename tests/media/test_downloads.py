"""A first download, from a server on the loopback."""

from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from PIL import Image
from relume.media import downloads

FILES = {"set/a.txt": b"first", "set/b.txt": b"second", "other.txt": b"third"}


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The server's folder. The cache is `tmp_path / "cache"`."""
    (folder := tmp_path / "served").joinpath("set").mkdir(parents=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        with (tmp_path / "registry.txt").open("w") as registry:
            for name, content in FILES.items():
                (folder / name).write_bytes(content)
                print(name, sha256(content).hexdigest(), f"http://127.0.0.1:{server.server_port}/{name}", file=registry)
        monkeypatch.setattr(downloads, "REGISTRY", tmp_path / "registry.txt")
        monkeypatch.setenv("RELUME_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        downloads.download.cache_clear()
        yield folder
        downloads.download.cache_clear()
        server.shutdown()


def test_a_folder_is_fetched_whole_and_once(served, tmp_path):
    assert downloads.download("set") == tmp_path / "cache/set"
    assert {path.name: path.read_bytes() for path in tmp_path.glob("cache/**/*.txt")} == {
        "a.txt": b"first",
        "b.txt": b"second",
    }
    (served / "set/a.txt").unlink()
    downloads.download.cache_clear()
    assert downloads.download("set") == tmp_path / "cache/set"


def test_a_changed_file_is_refused_and_not_kept(served, tmp_path):
    (served / "other.txt").write_bytes(b"tampered")
    with pytest.raises(ValueError, match="SHA256"):
        downloads.download("other.txt")
    assert not list(tmp_path.glob("cache/*"))


def test_what_is_out_of_reach_is_left_out(served):
    (served / "set/b.txt").unlink()
    assert downloads.fetch_all() == ["other.txt"]


def test_the_training_photos_come_grey_and_reduced(served, tmp_path, run):
    (served / "training-photos").mkdir()
    Image.new("RGB", (1200, 900), "white").save(served / "training-photos/a.png")
    registry, digest = tmp_path / "registry.txt", sha256((served / "training-photos/a.png").read_bytes()).hexdigest()
    address = registry.read_text().split()[-1].removesuffix("other.txt")
    registry.write_text(f"{registry.read_text()}training-photos/a.png {digest} {address}training-photos/a.png\n")
    assert downloads.fetch_all() == ["other.txt", "set"]
    assert "1 photos" in run("photos", tmp_path / "photos")
    with Image.open(tmp_path / "photos/a.png") as photo:
        assert (photo.size, photo.mode) == ((960, 720), "L")
