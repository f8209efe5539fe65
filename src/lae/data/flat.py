"""Tell whether flat rows of numbers are images or a table, and give images their shape."""

from collections.abc import Callable

import numpy as np

from lae.support.images import Shape, interleaved, square_shape, upright
from lae.support.looks import looks_planar, some_rows

_WIDE = 256  # this many unnamed columns of varied bytes are pixels, whatever they show
_FEW_ROWS = 10  # fewer show no correlations
_NEARNESS = 0.15  # how much better neighbouring pixels correlate than distant ones, at least


def square_image(width: int) -> Shape | None:
    """A square grey or colour image with this many values."""
    if width % 3 == 0 and (plane := square_shape(width // 3)):
        return (*plane, 3)
    return square_shape(width)


def are_pixels(rows: np.ndarray, are_named: bool = False) -> bool:
    """Whether the columns correlate with their neighbours both across and down."""
    width, shape = rows.shape[1], square_image(rows.shape[1])
    sample = some_rows(rows, 200)
    bytes_only = ((sample % 1 == 0) & (sample >= 0) & (sample <= 255)).all()
    if bytes_only and width >= _WIDE and not are_named and len(np.unique(sample)) > 64:
        return True
    if shape is None or shape[0] < 4:
        return False
    if len(rows) < _FEW_ROWS:
        return bool(bytes_only and shape[0] >= 8)
    images = as_images(sample, shape, note=lambda _: None)
    images = images.reshape(len(sample), *shape[:2], -1).mean(axis=3)
    spreads, half = images.std(axis=0), shape[0] // 2
    varies = spreads > 0
    images = (images - images.mean(axis=0)) / np.where(varies, spreads, 1)

    def correlation(down: int, across: int) -> float:
        products = (images * np.roll(images, (down, across), (1, 2))).mean(axis=0)
        return products.sum() / max((varies & np.roll(varies, (down, across), (0, 1))).sum(), 1)

    # In a series, the value half a line further on is nearer than the one a line further on.
    distant = max(correlation(half, half) + _NEARNESS, correlation(0, half))
    return min(correlation(0, 1), correlation(1, 0)) > distant


def as_images(rows: np.ndarray, stated: Shape, note: Callable[[str], None]) -> np.ndarray:
    """Colour rows may hold pixel after pixel or, as CIFAR's do, plane after plane."""
    shape = upright(stated)
    if shape[2:] == (1,) or (shape == stated and not looks_planar(rows, shape)):
        return rows.reshape(len(rows), *shape)
    note("took each row as one whole colour plane after another")
    return interleaved(rows, shape[2]).reshape(len(rows), *shape)
