"""Prepare a photo or scan of one character as MNIST was prepared."""

import numpy as np
from PIL import Image
from scipy import ndimage

from lae.data.pictures import in_grey_bytes, resized
from lae.support.looks import ink_box

_WORKING_SIDE = 512
_EDGE = 0.2  # the share of full ink at which a stroke begins


def like_mnist(picture: Image.Image, shape: tuple[int, ...], box: int) -> np.ndarray:
    """Light ink on black, scaled to fit a square of side `box`, and centred by its mass."""
    grey = in_grey_bytes(picture)
    if grey.size == (shape[1], shape[0]) and ink_box(np.asarray(grey)[None]) in range(
        box - 1, box + 2
    ):
        return resized(grey, shape)  # it is prepared already
    grey.thumbnail((_WORKING_SIDE, _WORKING_SIDE), Image.Resampling.BOX)
    ink = _character(_ink(np.asarray(grey, np.float32)))
    height, width = (max(1, round(side * box / max(ink.shape))) for side in ink.shape)
    small = np.asarray(Image.fromarray(ink).resize((width, height), Image.Resampling.LANCZOS)).clip(
        0
    )
    top, left = (
        round(side / 2 - centre)
        for side, centre in zip(shape, ndimage.center_of_mass(small), strict=False)
    )
    canvas = Image.new("L", (shape[1], shape[0]))
    small = (small * (255 / np.quantile(small[small > _EDGE * small.max()], 0.8))).clip(0, 255)
    canvas.paste(Image.fromarray(np.rint(small).astype(np.uint8)), (left, top))
    return resized(canvas, shape)


def _ink(grey: np.ndarray) -> np.ndarray:
    """How far each pixel stands out from the paper, dark on light or the reverse."""
    if np.ptp(grey) < 16:
        raise ValueError("the picture is blank")
    smooth = ndimage.uniform_filter(grey, max(1, max(grey.shape) // 170))
    border = np.ones(grey.shape, bool)
    border[1:-1, 1:-1] = False
    tones = (smooth - smooth.min()) / (np.ptp(smooth) or 1)
    if min(np.mean(tones[border] > 0.8), np.mean(tones[border] < 0.2)) > 0.25:
        # Cropped so tightly that ink fills much of the border. It also cuts the paper in pieces.
        return tones if _widest_piece(tones > 0.5) > _widest_piece(tones < 0.5) else 1 - tones
    if not _ink_is_light(smooth, border):
        smooth = -smooth
    # Strokes are narrower than this window and the paper is wider, so it flattens the lighting.
    ink = smooth - ndimage.grey_opening(smooth, max(3, max(grey.shape) // 3), mode="nearest")
    ink -= min(2 * np.median(ink), ink.max() / 2)  # the grain of the paper
    if ink.max() <= 0:
        raise ValueError("no character stands out in the picture")
    return (ink / ink.max()).clip(0)


def _ink_is_light(grey: np.ndarray, border: np.ndarray) -> bool:
    """The border is mostly paper, and ink is whatever departs furthest from its slope and tone."""
    places = np.stack([*np.indices(grey.shape), np.ones(grey.shape)], axis=2)
    departures = grey - places @ np.linalg.lstsq(places[border], grey[border])[0]
    departures -= np.median(departures[border])
    return bool(departures.max() > -departures.min())


def _widest_piece(mask: np.ndarray) -> int:
    return max(mask[box].size for box in ndimage.find_objects(ndimage.label(mask)[0]))


def _character(ink: np.ndarray) -> np.ndarray:
    """Crop to the strokes, leaving out specks."""
    strokes, count = ndimage.label(ink > _EDGE, np.ones((3, 3)))
    masses = ndimage.sum_labels(ink, strokes, range(1, count + 1))
    kept = np.isin(strokes, 1 + np.flatnonzero(masses >= 0.05 * masses.max()))
    (crop,) = ndimage.find_objects(kept.astype(np.uint8))
    return np.where((strokes > 0) & ~kept, np.float32(0), ink)[crop]
