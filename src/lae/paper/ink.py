"""The one way from a picture to its ink. See docs/methods.md for the steps."""

import numpy as np
from PIL import Image
from scipy import ndimage

from lae.data.pictures import in_grey_bytes
from lae.paper.ground import ink_is_light, sheet_alone
from lae.paper.levels import levelled, on_a_page, without_lines
from lae.paper.marks import EDGE, Marks
from lae.paper.windows import highest, lowest, span

_SNIPPET = 100  # pixels; a picture with a shorter side is cut out of a page


def find_ink(picture: Image.Image, most_pixels: int) -> np.ndarray:
    """From 0 on paper and printed lines to 1 on strokes, in about `most_pixels` at most."""
    grey = in_grey_bytes(picture)
    if (shrink := (most_pixels / (grey.width * grey.height)) ** 0.5) < 1:
        size = max(1, round(grey.width * shrink)), max(1, round(grey.height * shrink))
        grey = grey.resize(size, Image.Resampling.BOX)
    blur = min(0.8, (grey.width * grey.height) ** 0.5 / 50)  # against grain and printed patterns
    tones = ndimage.gaussian_filter(np.asarray(grey, np.float32), blur)
    side, is_page = min(max(tones.shape), 2 * min(tones.shape)), min(tones.shape) > _SNIPPET
    if is_page and (sheet := sheet_alone(tones, side)) is not None:
        tones = sheet
    elif ink_is_light(tones, side):
        tones = 255 - tones
    if is_page:
        ink = on_a_page(_darkness_of_a_page(tones, side))
        if not _fills_the_picture(tones, ink):
            return ink
    # Cropped so tightly that what is dark along an edge is a stroke, and no desk or shadow.
    is_row = tones.shape[1] > 1.6 * len(tones)
    window = max(9, len(tones) // 4 if is_row else side * 3 // 5)
    return levelled(without_lines(_darkness(tones, window, 0)))


def _fills_the_picture(tones: np.ndarray, ink: np.ndarray) -> bool:
    """Whether most of the ink belongs to one dark mark that runs from the top to the bottom."""
    if not (strokes := ink > EDGE).any():
        return False
    marks = Marks.of(tones < 0.65 * tones[strokes].min() + 0.35 * tones.max())
    is_tall = np.r_[False, marks.height > 0.85 * len(tones)]
    return bool(is_tall[marks.labels[strokes]].mean() > 0.4)


def _darkness(tones: np.ndarray, window: int, margin: int) -> np.ndarray:
    """Against the paper around, of whatever is narrower than the window."""
    padded = np.pad(tones, margin, "edge")
    paper = lowest(highest(padded, max(window, 3)), max(window, 3))
    paper = paper[margin : margin + tones.shape[0], margin : margin + tones.shape[1]]
    return (paper - tones) / np.maximum(paper, 0.5 * paper.max() + 1)


def _darkness_of_a_page(tones: np.ndarray, side: int) -> np.ndarray:
    """A narrow window passes over more shadows, and serves unless the strokes are broad."""
    fine, narrow, wide = (_darkness(tones, side // k, side // k // 2 + 1) for k in (32, 16, 4))
    sharpest = span(wide - fine, max(3, side // 32)).max()
    return wide if sharpest > 0.7 * wide.max() else narrow
