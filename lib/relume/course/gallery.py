"""Where notebooks put their figures, tables and animations."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from IPython import display
from matplotlib.figure import Figure
from PIL import Image, ImageDraw
from tabulate import tabulate

from relume.evaluation.event_sets import MOVING_PHOTOS
from relume.evaluation.sources import Source
from relume.media.pictures import to_bytes

_CAPTION = 20  # pixels


@dataclass(frozen=True)
class Gallery:
    """Shows each result and saves it under `folder`: in `downloaded/` if its source may not be passed on."""

    folder: str | Path

    def figure(self, name: str, figure: Figure, source: Source = MOVING_PHOTOS) -> None:
        figure.savefig(drawn := BytesIO())
        Image.open(drawn).convert("RGB").quantize().save(self.path(f"{name}.png", source))  # a palette is smaller
        display.display(figure)
        plt.close(figure)

    def table(
        self,
        name: str,
        rows: Sequence[Mapping[str, Any]],
        source: Source = MOVING_PHOTOS,
        caption: str = "",
        show: bool = True,
    ) -> None:
        """Rows of formatted cells, as CSV, Markdown and LaTeX."""
        caption = f"Data: {source.title}. {caption}".strip()
        with self.path(f"{name}.csv", source).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
        latex = tabulate(rows, "keys", "latex_booktabs", disable_numparse=True).replace("×", r"$\times$")
        self.path(f"{name}.tex", source).write_text(f"% {' '.join(caption.split())}\n{latex}\n", "utf-8")
        self.path(f"{name}.md", source).write_text(text := f"{markdown(rows).data}\n\n{caption}\n", "utf-8")
        if show:
            display.display(display.Markdown(text))

    def animation(
        self,
        name: str,
        panels: Mapping[str, Sequence[np.ndarray]],
        source: Source = MOVING_PHOTOS,
        rate: float = 20,
        width: int = 346,
    ) -> None:
        """Equally long videos side by side, all as high as the first, which is `width` wide, as a looping GIF."""
        aspects = np.array([video[0].shape[1] / video[0].shape[0] for video in panels.values()])
        height = round(width / aspects[0])
        widths, pages = np.rint(height * aspects).astype(int).tolist(), []
        for pictures in zip(*panels.values(), strict=True):
            page = Image.new("L", (sum(widths), height + 2 * _CAPTION), 255)
            draw = ImageDraw.Draw(page)
            draw.text((4, 2), source.title, 0, font_size=14)
            for place, (title, picture) in enumerate(zip(panels, pictures, strict=True)):
                left, shown = sum(widths[:place]), Image.fromarray(to_bytes(picture))
                enlarging = Image.Resampling.NEAREST if picture.dtype == bool else Image.Resampling.BICUBIC
                page.paste(shown.resize((widths[place], height), enlarging), (left, _CAPTION))
                draw.text((left + 4, height + _CAPTION + 2), title, 0, font_size=14)
            pages.append(page.point(lambda grey: round(grey / 5) * 5))  # fewer greys make a far smaller file
        path = self.path(f"{name}.gif", source)
        pages[0].save(path, save_all=True, append_images=pages[1:], duration=1000 / rate, loop=0)
        display.display(display.Image(path.read_bytes()))

    def path(self, name: str, source: Source = MOVING_PHOTOS) -> Path:
        """Where a result goes. A stand-in is noted in `.stand-ins/`, which `make figures` lists when it ends."""
        path = Path(self.folder, "downloaded" if source.restricted else "", name)
        note = Path(self.folder, ".stand-ins", name.replace("/", "-"))
        for folder in (path.parent, note.parent):
            folder.mkdir(parents=True, exist_ok=True)
        note.unlink(missing_ok=True)
        if source.stand_in:
            note.write_text(f"{name}: {source.title}\n", "utf-8")
        return path


def markdown(rows: Sequence[Mapping[str, Any]]) -> display.Markdown:
    """A table to show in a notebook."""
    return display.Markdown(tabulate(rows, "keys", "github", disable_numparse=True))
