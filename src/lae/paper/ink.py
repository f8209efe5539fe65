"""The one way from a picture to its ink. See docs/handwriting.md for the steps."""

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.filters import threshold_otsu

from lae.data.pictures import in_grey_bytes
from lae.paper.marks import EDGE, Marks
from lae.paper.polarity import ink_is_light
from lae.paper.rules import printed_lines

_SNIPPET = 100  # pixels; a picture with a shorter side is cut out of a page
_FAINT_EDGE = 0.28  # at the usual edge, a faint line would fall apart
_FAINTEST = 0.05  # ink darkens the paper by at least this share
_GRAIN = 3  # and by this many times as much as the paper varies


def find_ink(picture: Image.Image, most_pixels: int) -> np.ndarray:
    """From 0 on paper and printed lines to 1 on strokes, in about `most_pixels` at most."""
    grey = in_grey_bytes(picture)
    if (shrink := (most_pixels / (grey.width * grey.height)) ** 0.5) < 1:
        size = max(1, round(grey.width * shrink)), max(1, round(grey.height * shrink))
        grey = grey.resize(size, Image.Resampling.BOX)
    blur = min(0.8, (grey.width * grey.height) ** 0.5 / 50)  # against grain and printed patterns
    tones = ndimage.gaussian_filter(np.asarray(grey, np.float32), blur)
    side, is_page = min(max(tones.shape), 2 * min(tones.shape)), min(tones.shape) > _SNIPPET
    if ink_is_light(tones, side):
        tones = 255 - tones
    if is_page:
        ink = _strokes_alone(_on_a_page(tones, side))
        if not _fills_the_picture(tones, ink):
            return ink
    # Cropped so tightly that what is dark along an edge is a stroke, and no desk or shadow.
    is_row = tones.shape[1] > 1.6 * len(tones)
    return _strokes_alone(_darkness(tones, max(9, len(tones) // 4 if is_row else side * 3 // 5), 0))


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
    paper = ndimage.grey_closing(padded, max(window, 3), mode="nearest")
    paper = paper[margin : margin + tones.shape[0], margin : margin + tones.shape[1]]
    return (paper - tones) / np.maximum(paper, 0.5 * paper.max() + 1)


def _on_a_page(tones: np.ndarray, side: int) -> np.ndarray:
    """A narrow window passes over more shadows, and serves unless the strokes are broad."""
    fine, narrow, wide = (_darkness(tones, side // k, side // k // 2 + 1) for k in (32, 16, 4))
    sharpest = ndimage.morphological_gradient(wide - fine, max(3, side // 32)).max()
    return wide if sharpest > 0.7 * wide.max() else narrow


def _strokes_alone(darkness: np.ndarray) -> np.ndarray:
    """Black boxes can hide pencil, so the levels are taken again after lines are erased."""
    ink = _levelled(darkness)
    for _ in range(3):
        strokes = ink > _FAINT_EDGE
        if not (printed := printed_lines(strokes, darkness)).any():
            break
        with_halo = ndimage.maximum_filter(printed, 5) & ~(strokes & ~printed)
        darkness = np.where(with_halo, np.median(darkness[::3, ::3]), darkness)
        ink = _levelled(darkness)
    return ink


def _levelled(darkness: np.ndarray) -> np.ndarray:
    if darkness.max() > _FAINTEST:
        is_ink = darkness > threshold_otsu(darkness)
        paper = darkness[~is_ink][:: 1 + darkness.size // 50_000]
        floor, full = np.median(paper), np.quantile(darkness[is_ink], 0.7)
        if full - floor > max(_FAINTEST, _GRAIN * np.median(np.abs(paper - floor))):
            return ((darkness - floor) / (full - floor)).clip(0, 1).astype(np.float32)
    return np.zeros_like(darkness)
