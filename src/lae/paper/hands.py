"""Shapes of digits that are common in Europe and Latin America, and rare in MNIST."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw
from scipy.interpolate import CubicSpline

from lae.paper.canvas import BOX, SHAPE

# The pen passes through points xy, from 00 at the top left to 99. It turns a corner at a point
# that is given twice, and is lifted at a bar.
SHAPES = {
    "0": [
        "50 12 07 49 87 92 50 22",
        "30 04 29 79 94 60",
        "70 12 08 59 95 60 31 52 91",
        "50 03 19 79 93 50 33",
        "40 05 49 95 40",
    ],
    "1": [
        "15 70 70 69",
        "08 60 60 69",
        "33 60 60 59",
        "23 50 50 59|29 89",
        "09 50 50 79",
        "06 43 60 60 55 69",
        "09 44 70 70 66 89",
    ],
    "2": [
        "12 40 81 55 09 09 99",
        "10 80 80 09 09 99",
        "12 40 81 67 19 07 36 99",
        "43 12 30 70 74 09 09 38 99",
        "10 60 63 08 39 99",
    ],
    "3": ["10 80 80 34 34 85 88 19", "11 50 72 34 34 85 78 19", "20 70 33 76 09"],
    "4": [
        "40 06 06 86|64 59",
        "30 06 06 75 75 69",
        "60 05 05 85 85 59",
        "69 60 60 06 06 96",
        "20 04 26 75|70 69",
        "40 17 17 56 73 73 79",
        "50 07 07 97|65 69",
    ],
    "5": [
        "80 20 13 74 87 49 08",
        "30 14 14 64 87 49 08|30 90",
        "20 24 75 78 19|41 90",
        "40 44 57 29 08|40 90",
        "90 40 34 67 39 08",
    ],
    "6": ["70 23 08 49 87 65 17", "60 15 19 69 86 46 28", "20 17 39 88 75 26", "80 14 29 88 65 49"],
    "7": [
        "10 80 80 39|25 85",
        "12 10 10 80 80 49|15 95",
        "01 30 61 70 70 49|15 94",
        "10 50 50 59|15 95",
        "01 50 64 49|25 95",
        "10 80 80 49",
    ],
    "8": ["81 40 11 45 87 49 17 55 81", "70 20 13 77 49 17 90", "44 12 40 72 44 07 49 87 44"],
    "9": [
        "81 40 02 24 63 81 81 86 59 08",
        "81 40 02 24 63 80 80 49",
        "71 30 02 34 71 71 69",
        "71 30 02 34 74 77 39 08",
        "53 13 10 60 73 29",
    ],
}
# Letters and signs that no digit resembles, so that a reader of digits doubts them.
OTHER = "other"
SHAPES[OTHER] = [
    "09 50 50 99|26 76",
    "91 50 04 49 98",
    "90 00 00 09 09 99|04 74",
    "90 00 00 09|04 74",
    "00 09|90 99|04 94",
    "00 09|90 05 05 99",
    "09 00 00 57 57 90 90 99",
    "09 00 00 99 99 90",
    "09 00 00 70 92 75 05",
    "09 00 00 70 82 64 04 04 99",
    "00 90|50 59",
    "00 06 49 96 90",
    "00 59 59 90",
    "00 29 29 52 52 79 79 90",
    "00 99|90 09",
    "00 55 55 90|55 59",
    "05 95|50 59",
    "30 29|70 69|03 93|06 96",
    "11 50 82 55 57|59 69",
    "05 95 95 50 04 49 98",
    "00 09 09 02 30 52 52 59|52 70 92 99",
    "11 50 83 89|84 25 07 39 86",
    "99 23 40 63 07 39 95",
]
_FINE = 2  # times MNIST's resolution, to draw at


@cache
def _spline(n_points: int) -> np.ndarray:
    """What takes that many points to a smooth curve through them."""
    places = np.arange(n_points)
    return CubicSpline(places, np.eye(n_points), bc_type="natural")(
        np.linspace(0, n_points - 1, 5 * n_points)
    )


def drawn(name: str, rng: np.random.Generator) -> np.ndarray:
    """One of its shapes with every point nudged, like an image of MNIST."""
    curves = []
    for stroke in SHAPES[name][rng.integers(len(SHAPES[name]))].split("|"):
        points = np.array([[int(point[0]), int(point[1])] for point in stroke.split()])
        is_new = np.r_[True, np.diff(points, axis=0).any(axis=1)]
        points = (points[is_new] + rng.normal(0, 0.55, (is_new.sum(), 2)))[is_new.cumsum() - 1]
        curves += [_spline(len(part)) @ part for part in np.split(points, np.flatnonzero(~is_new))]
    low, high = (end(np.concatenate(curves), axis=0) for end in (np.min, np.max))
    scale = np.array([rng.uniform(0.55, 0.9), 1]) * (BOX - 2) / (high - low).max()
    canvas = Image.new("L", (_FINE * SHAPE[1], _FINE * SHAPE[0]))
    for curve in curves:
        places = _FINE * ((curve - (low + high) / 2) * scale + SHAPE[0] / 2)
        ImageDraw.Draw(canvas).line(places.ravel().tolist(), 255, 2 * _FINE)
    return np.asarray(canvas.reduce(_FINE))
