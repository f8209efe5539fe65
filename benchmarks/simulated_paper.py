"""MNIST's test digits as a camera would see them on paper: alone, in rows and on whole pages."""

import io
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage

import lae
from lae.paper.made_up import centre_lines

PAPERS = "plain", "ruled", "squared", "boxes", "comb", "tilted", "shadow", "desk", "chalk"


def _glyph(image: np.ndarray, side: int, pen: float) -> Image.Image:
    """`pen` is the stroke's width as a share of the side, or 0 for the image's own."""
    glyph = Image.fromarray(image).resize((side, side), Image.Resampling.BICUBIC)
    if not pen:
        return glyph
    distances = ndimage.distance_transform_edt(~centre_lines(np.asarray(glyph) / 255, side / 28))
    return Image.fromarray((255 * (pen * side / 2 + 0.5 - distances).clip(0, 1)).astype(np.uint8))


def photo(
    images: np.ndarray, paper: str, rng: np.random.Generator, side: int = 120, margin: float = 0.6
) -> Image.Image:
    """`images` is (lines, digits, 28, 28). `side` is that of a digit's cell, in pixels."""
    (n_lines, n_digits), side = images.shape[:2], int(side)
    pitch, edge = round(1.5 * side), round(margin * side)
    step = round(
        side * (1.15 if paper == "boxes" else 1 if paper == "comb" else rng.uniform(0.7, 1))
    )
    size = 2 * edge + (n_digits - 1) * step + side, 2 * edge + (n_lines - 1) * pitch + side
    ink, printed = Image.new("L", size), Image.new("L", size)
    draw, weight = ImageDraw.Draw(printed), max(1, round(side * rng.uniform(0.01, 0.03)))
    pen, tone = rng.choice([0, 0.03, 0.05]), int(rng.uniform(70, 255))
    for line, place in np.ndindex(n_lines, n_digits):
        x, y = edge + place * step, edge + line * pitch
        nudge = np.rint(rng.normal(0, side / 30, 2)).astype(int)
        glyph = _glyph(images[line, place], side, pen)
        ink.paste(255, (x + nudge[0], y + nudge[1]), glyph)
        if paper in ("boxes", "comb"):
            draw.rectangle(
                (x, y - side // 12, x + side + weight - 1, y + 1.1 * side), None, tone, weight
            )
    if paper in ("ruled", "squared"):
        spacing, first = round(side * rng.uniform(0.45, 1)), rng.integers(side // 3)
        for y in range(first, size[1], spacing):
            draw.line((0, y, size[0], y), tone * 2 // 3, weight)
        for x in range(first, size[0], spacing) if paper == "squared" else ():
            draw.line((x, 0, x, size[1]), tone * 2 // 3, weight)
    strength = rng.uniform(0.5, 0.9)
    light = (1 - strength * np.asarray(ink) / 255) * (1 - 0.8 * np.asarray(printed) / 255)
    page = Image.fromarray((230 * light).astype(np.uint8))
    if paper == "desk":
        page = Image.fromarray(np.pad(page, rng.integers(side, size=(2, 2)), constant_values=70))
    angle = rng.choice([-5, 5]) if paper == "tilted" else rng.normal(0, 1.5)
    ground = 70 if paper == "desk" else 230
    page = page.rotate(angle, Image.Resampling.BICUBIC, paper == "tilted", fillcolor=ground)
    tones = np.asarray(page.filter(ImageFilter.GaussianBlur(side / 150)), np.float32)
    y, x = np.ogrid[: len(tones), : tones.shape[1]]
    tones = tones * (1 - 0.25 * np.square(x / x.size - rng.random()))
    if paper == "shadow":
        across = (x - x.size / 2) * rng.normal() + (y - y.size / 2) * rng.normal()
        tones *= 0.78 + 0.22 * np.tanh(across / (side * rng.uniform(0.02, 0.5)))
    tones = (270 - tones if paper == "chalk" else tones) + rng.normal(0, 3, tones.shape)
    Image.fromarray(tones.clip(0, 255).astype(np.uint8)).save(file := io.BytesIO(), "JPEG")
    return Image.open(file)


def write_photos(folder: Path, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Path:
    """One digit each, in a subfolder for each class."""
    for index, (image, label) in enumerate(zip(X, y, strict=True)):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        paper, side = PAPERS[index % len(PAPERS)], rng.integers(80, 260)
        picture = photo(image[None, None], paper, rng, side, rng.uniform(0.15, 1.2))
        picture.save(folder / str(label) / f"{index}.jpg")
    return folder


if __name__ == "__main__":  # the manual's example, at the path that is given
    digits = lae.load_dataset("mnist").X_test[:30].reshape(3, 10, 28, 28)
    photo(digits, "ruled", np.random.default_rng(0), side=110, margin=0.5).save(sys.argv[1])
