"""The connected marks of a map of ink."""

from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage

EDGE = 0.4  # the share of full ink at which a stroke begins
TOUCHING = np.ones((3, 3), bool)


class Marks(NamedTuple):
    """Each array but `labels` has an entry a mark. Bottoms and rights are exclusive."""

    labels: np.ndarray  # of the pixels: 0 for paper, and otherwise 1 + the mark's index
    top: np.ndarray
    bottom: np.ndarray
    left: np.ndarray
    right: np.ndarray
    area: np.ndarray

    @classmethod
    def of(cls, strokes: np.ndarray) -> Self:
        return cls.labelled(ndimage.label(strokes, TOUCHING)[0])

    @classmethod
    def labelled(cls, labels: np.ndarray) -> Self:
        sides = [(y.start, y.stop, x.start, x.stop) for y, x in ndimage.find_objects(labels)]
        top, bottom, left, right = np.array(sides, int).reshape(-1, 4).T
        return cls(labels, top, bottom, left, right, np.bincount(labels[labels > 0])[1:])

    @property
    def height(self) -> np.ndarray:
        return self.bottom - self.top

    @property
    def width(self) -> np.ndarray:
        return self.right - self.left

    @property
    def longer_side(self) -> np.ndarray:
        return np.maximum(self.height, self.width)

    def stroke_widths(self) -> np.ndarray:
        """Twice the area over the length of the outline."""
        labels, sides = np.pad(self.labels, 1), np.zeros(len(self.area) + 1)
        for one, other in (labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1]):
            differs = one != other
            sides += np.bincount(one[differs] + other[differs], minlength=len(sides))
        return 2 * self.area / (sides[1:] * np.pi / 4)

    def character_height(self, chosen: np.ndarray | slice = slice(None)) -> float:
        """Of the taller marks, so that specks and dashes count for nothing."""
        heights = self.height[chosen]
        if not len(heights):
            return 0.0
        weights = heights * np.sqrt(self.area[chosen] * np.minimum(1, heights / self.width[chosen]))
        return float(np.quantile(heights, 0.6, weights=weights, method="inverted_cdf"))

    def cut_out(self, ink: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
        """The ink of those marks with its soft edge and a margin, and the (top, left) of that."""
        top, left = max(self.top[chosen].min() - 2, 0), max(self.left[chosen].min() - 2, 0)
        box = np.s_[top : self.bottom[chosen].max() + 2, left : self.right[chosen].max() + 2]
        is_chosen = np.zeros(len(self.area) + 1, bool)
        is_chosen[1:][chosen] = True
        near = ndimage.maximum_filter(is_chosen[self.labels[box]], 3)
        margin = 1 + self.height[chosen].max() // 16
        return np.pad(ink[box] * near, margin), (int(top - margin), int(left - margin))


def stroke_width(strokes: np.ndarray) -> float:
    """Of them all, as one mark."""
    return float(Marks.labelled(strokes.view(np.uint8)).stroke_widths().sum())
