"""Ink as a model takes it: at one height and weight of stroke, and centred on a small canvas."""

import numpy as np
from PIL import Image
from scipy import ndimage

from lae.data.pictures import resampled
from lae.paper.marks import EDGE, stroke_width
from lae.paper.windows import highest

SHAPE, BOX = (28, 28), 20  # MNIST's canvas, and the square that its ink fits
_PEN = 0.11  # thinner strokes are widened to this share of the characters' height, as MNIST's are
_SQUEEZE = 0.5  # wide ink keeps this power of its aspect
_FAINT = 0.2  # this much ink becomes none


def at_height(ink: np.ndarray, height: float, wanted: float) -> np.ndarray:
    """Scaled so that characters of this height get the one that is `wanted`."""
    if (shrink := min(1, 4 * wanted / height)) < 1:  # first, since widening takes time
        ink, height = _scaled(highest(ink, int(1 / shrink)), shrink), 4 * wanted
    elif height < 2 * wanted:
        ink, height = _scaled(ink, 2 * wanted / height), 2 * wanted
    if (lacking := round(_PEN * height - stroke_width(ink > 0.5))) > 0:
        ink = ndimage.grey_dilation(ink, footprint=_disc(lacking + 1))
    return ((_scaled(ink, wanted / height) - _FAINT) / (0.9 - _FAINT)).clip(0, 1)


def _disc(diameter: int) -> np.ndarray:
    offsets = np.arange(diameter) - (diameter - 1) / 2
    return np.hypot(offsets, offsets[:, None]) <= diameter / 2


def _scaled(ink: np.ndarray, factor: float) -> np.ndarray:
    shape = tuple(max(1, round(side * factor)) for side in ink.shape)
    return resampled(ink, shape, Image.Resampling.BICUBIC)


def sampling_points(
    sizes: np.ndarray, centres: np.ndarray, shape: tuple[int, ...], box: int, least: float = 0
) -> np.ndarray:
    """The (y, x) in the ink of each canvas's pixels, as (2, n, height, width).

    `sizes` and the `centres` of mass are (n, 2). Ink smaller than `least` stays small.
    """
    longest = np.maximum(sizes.max(axis=1), least)
    tall = longest * np.minimum(np.maximum(sizes[:, 0], least) / longest, 1) ** _SQUEEZE
    steps = np.stack([tall, longest]) / (box - 1.2)  # the soft edges fill the rest
    offsets = np.indices(shape[:2]) - np.array(shape[:2])[:, None, None] / 2
    return centres.T[..., None, None] + steps[..., None, None] * offsets[:, None]


def on_canvas(ink: np.ndarray, size: float, shape: tuple[int, ...], box: int) -> np.ndarray:
    """All the ink as one character, whose longer side is `size`."""
    ink = at_height(ink, size, 1.4 * box)
    if not (strokes := ink > EDGE).any():
        return np.zeros(shape[:2], np.uint8)
    sizes = np.ptp(np.nonzero(strokes), axis=1) + 1
    points = sampling_points(sizes[None], np.array([ndimage.center_of_mass(ink)]), shape, box)
    return in_bytes(ndimage.map_coordinates(ink, points, order=1, mode="grid-constant")[0])


def in_bytes(ink: np.ndarray) -> np.ndarray:
    return np.rint(255 * ink).astype(np.uint8)
