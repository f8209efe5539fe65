"""From how much darker than the paper each pixel is, to how much ink it has."""

from itertools import count
from math import gcd

import numpy as np
from skimage.filters import threshold_otsu

from lae.paper.marks import EDGE, Marks
from lae.paper.rules import printed_lines
from lae.paper.windows import highest

_SAMPLE = 30_000  # pixels, which tell the levels
_FAINTEST = 0.05  # ink darkens the paper by at least this share
_GRAIN = 3  # and by this many times as much as the paper varies
_FAINT_EDGE = 0.28  # at the usual edge, a faint line would fall apart
_TRACE = 0.11  # from here on, a faint grid is in one piece, and so cannot pass for writing


def levelled(darkness: np.ndarray) -> np.ndarray:
    """0 on paper, and 1 on most of the strokes."""
    if (darkest := darkness.max()) > _FAINTEST:
        some = darkness.ravel()[:: _stride(darkness)]
        # Of very little ink, Otsu's threshold takes no notice, and splits the paper's grain.
        threshold = max(threshold_otsu(np.append(some, darkest)), darkest / 5)
        ink, paper = darkness[darkness > threshold], some[some <= threshold]
        floor, full = np.median(paper), np.quantile(ink, 0.7)
        if full - floor > max(_FAINTEST, _GRAIN * np.median(np.abs(paper - floor))):
            return ((darkness - floor) / (full - floor)).clip(0, 1).astype(np.float32, copy=False)
    return np.zeros_like(darkness)


def _stride(darkness: np.ndarray) -> int:
    """Of a sample of the pixels that visits every column."""
    strides = count(1 + darkness.size // _SAMPLE)
    return next(stride for stride in strides if gcd(stride, darkness.shape[1]) == 1)


def without_lines(darkness: np.ndarray, edge: float = _FAINT_EDGE) -> np.ndarray:
    """Black boxes can hide pencil, so the levels are taken again after lines are erased."""
    for _ in range(3):
        strokes = levelled(darkness) > edge
        if not (printed := printed_lines(strokes, darkness)).any():
            break
        with_halo = highest(printed, 5) & ~(strokes & ~printed)
        darkness = np.where(with_halo, _floor(darkness), darkness)
    return darkness


def on_a_page(darkness: np.ndarray) -> np.ndarray:
    """The ink, where there is room for more than writing."""
    darkness = without_lines(without_lines(darkness, _TRACE))
    return levelled(_with_faint_writing(_without_solids(darkness)))


def _without_solids(darkness: np.ndarray) -> np.ndarray:
    """Such as punched holes and pens beside writing, and the hairs that a rule may leave."""
    marks = Marks.of(levelled(darkness) > EDGE)
    widths, sizes = marks.stroke_widths(), marks.longer_side
    is_round = widths > 0.42 * sizes
    height = marks.character_height(~is_round)
    is_solid = is_round & (sizes > 0.4 * height) & (height > max(0.4 * sizes.max(initial=0), 8))
    is_writing = np.minimum(marks.height, marks.width) > np.maximum(3 * widths, 0.3 * height)
    if np.count_nonzero(is_writing) > 1:
        pen, is_straight = np.median(widths[is_writing]), marks.area < 1.5 * widths * sizes
        is_solid |= (widths > 4 * pen) | (is_straight & (widths < 0.4 * pen))
    return _scaled(darkness, marks, 1.0 - is_solid)


def _with_faint_writing(darkness: np.ndarray) -> np.ndarray:
    """Pencil beside pen becomes as dark."""
    ink = levelled(darkness)
    height, marks = Marks.of(ink > EDGE).character_height(), Marks.of(ink > _TRACE)
    peaks, inked = np.zeros(len(marks.area), np.float32), marks.labels > 0
    np.maximum.at(peaks, marks.labels[inked] - 1, ink[inked])
    is_sized = (marks.height > height / 2) & (marks.longer_side < 2 * height)
    is_faint = is_sized & (peaks > _FAINT_EDGE) & (peaks < 0.65)
    if not (is_faint & (marks.width > 0.3 * marks.height)).any():  # or only what a rule has left
        return darkness
    return without_lines(_scaled(darkness, marks, np.where(is_faint, 1 / peaks, 1)))


def _scaled(darkness: np.ndarray, marks: Marks, gains: np.ndarray) -> np.ndarray:
    if (gains == 1).all():
        return darkness
    floor, owners = _floor(darkness), highest(marks.labels, 5)
    return floor + (darkness - floor) * np.r_[1, gains].astype(np.float32)[owners]


def _floor(darkness: np.ndarray) -> float:
    return float(np.median(darkness[::3, ::3]))
