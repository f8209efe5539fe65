"""The one character that a picture should hold."""

from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

from lae.data.pictures import as_picture, in_grey_bytes
from lae.data.samples import Found
from lae.paper.canvas import BOX, SHAPE, on_canvas
from lae.paper.ink import find_ink
from lae.paper.marks import EDGE, Marks, stroke_width

NOTHING, SEVERAL = "it holds no character", "it holds several characters"
TANGLE = "it holds a texture or a scene, and no character"
_LONGEST = 9  # a character's strokes, in times its size
_MOST_PARTS = 7
_PIXELS = 100_000
_SHORTEST, _LEGIBLE = 8, 24  # pixels; a smaller character is sought again, in a closer look


def find_character(picture: Any) -> Found:
    """Prepare a picture of one character as `lae train` and `lae predict` do.

    Parameters
    ----------
    picture : path, Pillow image or array of shape (height, width[, channels])

    Returns
    -------
    Found
        Its `pixels` are 28 × 28 bytes like MNIST's. Its `fault` is "", or says why the picture may
        not hold one character.

    Examples
    --------
    >>> import lae, numpy as np
    >>> page = np.full((200, 200), 230, np.uint8)
    >>> lae.find_character(page).fault
    'it holds no character'
    >>> page[40:160, 95:105] = 30
    >>> lae.find_character(page).pixels.shape
    (28, 28)
    """
    return Finder(SHAPE, BOX).find(as_picture(picture))


class Finder:
    """Prepares a picture as light ink on black, fitted to a `box` and centred by its mass."""

    def __init__(self, shape: tuple[int, ...], box: int) -> None:
        self.shape, self.box = shape, box

    def find(self, picture: Image.Image) -> Found:
        if (ready := as_a_canvas(picture, self.shape, self.box)) is not None:
            return Found(ready.reshape(self.shape), "" if ready.any() else NOTHING, 0, False)
        found = _on_paper(picture, self.shape, self.box)
        return found._replace(pixels=found.pixels.reshape(self.shape))


def _on_paper(picture: Image.Image, shape: tuple[int, ...], box: int) -> Found:
    ink = find_ink(picture, _PIXELS)
    marks = Marks.of(ink > EDGE)
    zoom = picture.width / ink.shape[1]
    shortest = min(_SHORTEST / min(zoom, 2), max(ink.shape) / 2)
    if marks.longer_side.max(initial=0) < shortest:
        return Found(np.zeros(shape[:2], np.uint8), NOTHING)
    own, others = _marks_of_one(marks)
    chosen = own | others
    height = marks.bottom[chosen].max() - marks.top[chosen].min()
    width = marks.right[chosen].max() - marks.left[chosen].min()
    cut_out, size = marks.cut_out(ink, chosen)[0], max(height, width)
    if size < _LEGIBLE and zoom > 2 and not others.any():
        middle = np.array([marks.left[own].min() + width / 2, marks.top[own].min() + height / 2])
        corners = zoom * np.r_[middle - 2 * _LEGIBLE, middle + 2 * _LEGIBLE]
        return _on_paper(picture.crop((*corners.clip(0, picture.size * 2).round(),)), shape, box)
    fault = SEVERAL if others.any() or width > 2.5 * height else ""
    length = marks.area[own].sum() / stroke_width(cut_out > EDGE)
    if not fault and (length > _LONGEST * size or own.sum() > _MOST_PARTS):
        fault = TANGLE
    pixels = on_canvas(cut_out, max(height, (height * width) ** 0.5), shape, box)
    stray, too_wide = 1 - marks.area[chosen].sum() / marks.area.sum(), 2 * (width / height - 1.15)
    return Found(pixels, fault, float(np.clip(too_wide, stray, 1)))


def as_a_canvas(picture: Image.Image, shape: tuple[int, ...], box: int) -> np.ndarray | None:
    """A picture that is a canvas already keeps its ink's size and place, which may matter."""
    if picture.size != (shape[1], shape[0]):
        return None
    pixels = np.asarray(in_grey_bytes(picture))
    if 2 * np.count_nonzero(pixels > 127) > pixels.size:
        pixels = 255 - pixels
    brightest = int(pixels.max())
    if 2 * np.count_nonzero(pixels > brightest // 50) > pixels.size:
        return None
    strokes = Image.fromarray(pixels > EDGE * brightest).getbbox() or (0, 0, 0, 0)
    return pixels if max(strokes[2] - strokes[0], strokes[3] - strokes[1]) <= box + 2 else None


def _marks_of_one(marks: Marks) -> tuple[np.ndarray, np.ndarray]:
    """Those of the most prominent character, and those of other whole ones."""
    n_rows, n_columns = marks.labels.shape
    off_centre = np.hypot(
        (marks.top + marks.bottom) / n_rows - 1, (marks.left + marks.right) / n_columns - 1
    )
    main = np.argmax(np.sqrt(marks.area * marks.height) * np.exp(-2 * off_centre**2))
    sizes, is_ring = marks.longer_side, np.zeros(len(marks.area), bool)
    if len(within := _encircled(marks, main)):
        is_ring[main], main = True, within[marks.area[within].argmax()]
    is_cut = (marks.left == 0) | (marks.right == n_columns)
    own = np.arange(len(sizes)) == main
    while True:
        left, right = marks.left[own].min(), marks.right[own].max()
        top, bottom = marks.top[own].min(), marks.bottom[own].max()
        size = max(bottom - top, right - left)
        beside = np.maximum(marks.left - right, left - marks.right)
        apart = np.maximum(marks.top - bottom, top - marks.bottom)
        is_small = (sizes < 0.7 * size) & ~is_cut & (sizes > 0.25 * size)
        is_near = (beside < -0.4 * np.minimum(marks.width, right - left)) | (
            is_small & (beside < 0.1 * size)
        )
        is_near &= ~is_ring & (apart < 0.2 * size) & (marks.area > 0.04 * marks.area[main])
        is_near &= (marks.width < 1.5 * size) | (apart < 0)  # an underline is none of it
        if not (is_near & ~own).any():
            break
        own |= is_near
    is_tall = (marks.height > 0.6 * (bottom - top)) & (marks.area > 0.2 * marks.area[own].sum())
    is_cut |= (marks.top == 0) | (marks.bottom == n_rows)
    is_whole = ~is_cut | (n_columns > 1.3 * n_rows) & (marks.width > 0.6 * (right - left))
    return own, is_tall & is_whole & ~own & ~is_ring


def _encircled(marks: Marks, ring: np.intp) -> np.ndarray:
    """The tall marks that it encloses."""
    labels = marks.labels[
        marks.top[ring] : marks.bottom[ring], marks.left[ring] : marks.right[ring]
    ]
    within = np.setdiff1d(labels[ndimage.binary_fill_holes(labels == ring + 1)], [0, ring + 1]) - 1
    return within[marks.height[within] > 0.35 * marks.height[ring]]
