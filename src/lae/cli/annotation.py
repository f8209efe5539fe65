"""Copies of pictures that show what `lae read` found."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from lae.cli import outputs
from lae.data.pictures import ANNOTATION, in_grey_bytes
from lae.paper.reader import Line
from lae.support.atomic import atomic_path

_SURE, _DOUBTFUL = "#0072B2", "#D55E00"
_LEGIBLE = 48  # pixels; a picture of lower characters is enlarged
_SUFFIXES = ".jpg", ".jpeg", ".png"


def paths(files: list[Path], target: str | None) -> list[Path] | list[None]:
    """`target` is a file, a folder, or "" for each picture's own folder."""
    if target is None:
        return [None] * len(files)
    if Path(target).suffix.lower() in _SUFFIXES:
        copies = [Path(target)] * len(files)
    elif Path(target).suffix and not Path(target).is_dir():
        raise ValueError(f"--annotate takes a .jpg, a .png or a folder, not {target}")
    else:
        copies = [Path(target or file.parent, f"{file.stem}.read.jpg") for file in files]
    if len(set(copies)) < len(set(files)):
        raise ValueError("--annotate would give two pictures one name: read them one at a time")
    if target and copies[0] != Path(target):
        Path(target).mkdir(parents=True, exist_ok=True)
    for copy, file in zip(copies, files, strict=True):
        outputs.check(str(copy), "an annotated picture", [str(file)])
    return copies


def write(picture: Image.Image, lines: list[Line], path: Path) -> None:
    characters = [each for line in lines for each in line.characters]
    height = np.median([each.box[3] - each.box[1] for each in characters] or [_LEGIBLE])
    zoom = max(1, min(round(_LEGIBLE / height), 4000 // max(picture.size)))
    size = max(12, round(0.45 * zoom * height))
    shown = (in_grey_bytes(picture) if picture.mode == "F" else picture).convert("RGB")
    page = Image.new("RGB", (zoom * picture.width, zoom * picture.height + size), "white")
    page.paste(shown.resize((page.width, page.height - size)), (0, size))  # room for the top line
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(size)
    for text, probability, box in characters:
        left, top, right, bottom = (zoom * np.array(box) + [0, size, 0, size]).tolist()
        colour = _SURE if probability >= 0.9 else _DOUBTFUL
        draw.rectangle((left, top, right, bottom), outline=colour, width=1 + size // 20)
        label = text if probability >= 0.9 else f"{text}?"
        halo: dict[str, Any] = {"stroke_width": 1 + size // 16, "stroke_fill": "white"}
        draw.text(((left + right) / 2, top - size // 8), label, colour, font, "ms", **halo)
    (notes := PngInfo()).add_text("comment", ANNOTATION)
    with atomic_path(path) as scratch:
        page.save(scratch, comment=ANNOTATION, pnginfo=notes, quality=90)
