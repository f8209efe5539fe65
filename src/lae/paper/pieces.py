"""Cut a line's ink into narrow pieces. Each run of neighbouring pieces may be a character."""

import numpy as np
from scipy import ndimage

from lae.paper.canvas import BOX, SHAPE, at_height, in_bytes, sampling_points
from lae.paper.marks import EDGE, Marks

HEIGHT = 32  # of a line's characters, in the pixels of which the next four are given
_STEP = 6
_WHOLE = 13  # a narrower mark is not cut
_WIDEST = 56
_SPECK = 10  # in area
_MOST_PIECES = 10
_SLANTS = np.linspace(-0.3, 0.9, 13)
_CONTEXT = 0.25  # the brightness of the ink around a candidate


class Pieces:
    """`marks` are the pieces, from left to right. A candidate is a range of them."""

    def __init__(self, ink: np.ndarray, height: float) -> None:
        self.ink = at_height(ink, height, HEIGHT)
        labels = Marks.of(self.ink > EDGE).labels
        y, x = np.nonzero((labels > 0) & (np.bincount(labels.ravel()) >= _SPECK)[labels])
        self.slant = max(_SLANTS, key=lambda slant: _sharpness(x + slant * y))
        upright = x + self.slant * y
        pieces = _cut(wholes := np.unique(labels[y, x], return_inverse=True)[1], upright)
        labels = np.zeros_like(labels)
        labels[y, x] = 1 + pieces
        self.marks = marks = Marks.labelled(labels)
        self._owners = np.where(labels, labels, ndimage.maximum_filter(labels, 3))  # soft edges too
        count = len(marks.area)
        self._wholes = wholes[np.unique(pieces, return_index=True)[1]]
        self._sums = [np.bincount(pieces, each, count) for each in (y, x)]
        first, size = np.indices((count, _MOST_PIECES)).reshape(2, -1)
        self.starts, self.stops = first[fits := first + size < count], (first + size + 1)[fits]
        ends = (each(upright, pieces, range(count)) for each in (ndimage.minimum, ndimage.maximum))
        left, right = map(np.array, ends) if count else (x, x)
        fits = self._over(np.maximum, right) - self._over(np.minimum, left) <= _WIDEST
        self.starts, self.stops = self.starts[fits], self.stops[fits]

    def _over(self, combine: np.ufunc, values: np.ndarray) -> np.ndarray:
        """Of each candidate's pieces."""
        bounds = np.column_stack([self.starts, self.stops]).ravel()
        return combine.reduceat(np.concatenate([values, values[:1]]), bounds)[::2]

    def totals(self, values: np.ndarray) -> np.ndarray:
        return self._over(np.add, values)

    @property
    def are_cut(self) -> np.ndarray:
        """Whether each candidate leaves some of a mark behind."""
        first = np.unique(self._wholes, return_index=True)[1]
        last = len(self._wholes) - 1 - np.unique(self._wholes[::-1], return_index=True)[1]
        before = self._over(np.minimum, first[self._wholes]) < self.starts
        return before | (self._over(np.maximum, last[self._wholes]) >= self.stops)

    @property
    def boxes(self) -> np.ndarray:
        """(left, top, right, bottom) of each candidate."""
        low, high = (self.marks.left, self.marks.top), (self.marks.right, self.marks.bottom)
        sides = [self._over(np.minimum, each) for each in low]
        return np.column_stack(sides + [self._over(np.maximum, each) for each in high])

    def canvases(self, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Each candidate, with the ink around it drawn faintly: that shows where it was cut."""
        boxes, areas = self.boxes[chosen], self.totals(self.marks.area)
        centres = np.column_stack([self.totals(each) / areas for each in self._sums])[chosen]
        sizes = (boxes[:, 2:] - boxes[:, :2])[:, ::-1]
        points = sampling_points(sizes, centres, SHAPE, BOX, least=0.6 * HEIGHT)
        ink = ndimage.map_coordinates(self.ink, points, order=1)
        owners = ndimage.map_coordinates(self._owners, points, order=0)
        is_own = (self.starts[chosen, None, None] < owners) & (
            owners <= self.stops[chosen, None, None]
        )
        return in_bytes(ink * np.where(is_own, 1, _CONTEXT))


def _sharpness(places: np.ndarray) -> float:
    return np.square(np.bincount((places - places.min(initial=0)).astype(int) // 2)).sum()


def _cut(marks: np.ndarray, upright: np.ndarray) -> np.ndarray:
    """Each pixel's piece, from its mark and its place along the line."""
    left, right = np.full(len(marks), np.inf), np.full(len(marks), -np.inf)
    np.minimum.at(left, marks, upright)
    np.maximum.at(right, marks, upright + 1)
    left, width = left[marks], right[marks] - left[marks]
    count = np.where(width > _WHOLE, np.rint(width / _STEP), 1)
    along = (np.floor((upright - left) / width * count) + 0.5) / count - 0.5
    # The pieces of a mark that may be one character stay together where it overlaps the next.
    places = left + width / 2 + along * width * np.where(width < 1.2 * HEIGHT, 0.4, 1)
    return np.unique(places + 1e-6 * marks, return_inverse=True)[1]
