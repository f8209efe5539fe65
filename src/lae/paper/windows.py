"""The highest and lowest value in a window around each pixel.

They equal SciPy's `grey_dilation` and `grey_erosion`, which would take most of a photo's time.
"""

import numpy as np

Size = int | tuple[int, int]


def highest(values: np.ndarray, size: Size) -> np.ndarray:
    """A window of even size reaches further down and to the right."""
    return _over_windows(np.maximum, values, size, lead=1)


def lowest(values: np.ndarray, size: Size) -> np.ndarray:
    """One of even size reaches further up and to the left, so that it undoes `highest`."""
    return _over_windows(np.minimum, values, size, lead=0)


def span(values: np.ndarray, size: Size) -> np.ndarray:
    return highest(values, size) - lowest(values, size)


def _over_windows(combine: np.ufunc, values: np.ndarray, size: Size, lead: int) -> np.ndarray:
    """Each pass doubles the windows' length."""
    for length in np.broadcast_to(size, 2).tolist():
        before, reached = (length - lead) // 2, 1
        if length > 1:
            values = np.pad(values, ((before, length - 1 - before), (0, 0)), "edge")
        while step := min(reached, length - reached):
            values, reached = combine(values[:-step], values[step:]), reached + step
        values = values.T
    return values
