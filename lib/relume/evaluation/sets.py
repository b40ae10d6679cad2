"""Test sets, by name or by path."""

from pathlib import Path

from relume.evaluation.cases import CaseSet
from relume.evaluation.simulated import Simulated


def open_set(data: str | Path, split: str = "test", patch: int | None = None) -> CaseSet:
    """One of our test sets by name, or the folder of a simulated dataset or of REBlur or GoPro, as a PyTorch dataset.

    `split` picks a folder's `train/` or `test/`, where it has them. `patch` cuts items to random squares of that side.

    >>> item = open_set("photos", patch=32)[0]
    >>> item["frame"].shape, item["truth"].shape, item["at"]
    (torch.Size([1, 32, 32]), torch.Size([5, 32, 32]), tensor([0.0000, 0.2500, 0.5000, 0.7500, 1.0000]))
    """
    from relume.evaluation import event_sets, picture_sets  # training opens only folders, and needs no downloader

    named = event_sets.NAMED | picture_sets.NAMED
    found = named[data]() if isinstance(data, str) and data in named else in_folder(Path(data).expanduser(), split)
    if found is None and not Path(data).expanduser().exists():
        raise FileNotFoundError(f"{data} is no file or folder, and none of the test sets {', '.join(named)}")
    if found is None:
        raise ValueError(f"{data} holds neither the samples of a simulated dataset nor HDF5 files in EFNet's layout")
    found.patch = patch
    return found


def in_folder(path: Path, split: str) -> CaseSet | None:
    """The set at `path`, if there is one."""
    other = path / ("train" if split == "test" else "test")
    folder = path / split if (path / split).is_dir() else path
    files = [path] if path.is_file() else sorted(folder.glob("[!.]*"))
    if hdf5 := [file for file in files if file.suffix.lower() in (".h5", ".hdf5")]:
        from relume.evaluation.efnet import EFNet

        return EFNet(hdf5)
    if found := Simulated(folder, as_published=split == "test"):
        return found
    # A dataset of under nine videos has none set aside, and may still be scored.
    if split == "test" and other.is_dir() and (path / "settings.json").exists():
        return Simulated(other, as_published=True) or None
    return None
