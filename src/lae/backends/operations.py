"""The NumPy back end: the few operations that steps need beyond NumPy's own.

These are the reference. Another back end overrides them as it does NumPy's functions, through
`__array_function__`.

Without VNNI, the x86 uint8 × int8 instruction adds pairs of products in 16 bits and saturates
silently. 2 × 127 × 127 and 2 × 255 × 63 both fit, so those are the only ranges that we multiply.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from lae.support.arrays import operation
from lae.support.parallel import slices

TOP_CODE = 127  # of an activation
TOP_WEIGHT = 63  # of a weight that multiplies a whole byte
MAX_TERMS = (2**31 - 1) // TOP_CODE**2  # in one int32 sum
_MAX_FLOAT32_TERMS = 2**24 // TOP_CODE**2


@operation
def sigmoid(z: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """The logistic function. Several times faster than SciPy's `expit`."""
    h = np.negative(z, out=out)
    with np.errstate(over="ignore"):
        np.exp(h, out=h)
    h += 1
    return np.reciprocal(h, out=h)


@operation
def rounded_bytes(values: np.ndarray, unit: float) -> np.ndarray:
    """The nearest multiple of `unit` from 0 to 255, with halves rounded to even."""
    return np.rint(values / unit).clip(0, 255).astype(np.uint8)


@operation
def integer_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """uint8 @ int8 → int32, exactly, for the ranges above and at most MAX_TERMS terms a sum."""
    first, *rest = (
        np.matmul(a[:, part], b[part], dtype=np.float32).astype(np.int32)
        for part in slices(a.shape[1], _MAX_FLOAT32_TERMS)
    )
    return sum(rest, first)


@operation
def patches(maps: np.ndarray, size: int) -> np.ndarray:
    """Every size × size window of (n, height, width, channels), a row each."""
    windows = sliding_window_view(maps, (size, size), axis=(1, 2))
    return windows.transpose(0, 1, 2, 4, 5, 3).reshape(-1, size * size * maps.shape[3])


@operation
def convolve(maps: np.ndarray, filters: np.ndarray, size: int) -> np.ndarray:
    """Each patch times `filters`, as maps of floats. Bytes take int8 filters."""
    _, height, width, _ = maps.shape
    responses = np.matmul(patches(maps, size), filters, dtype=np.result_type(maps, np.float32))
    return responses.reshape(-1, height - size + 1, width - size + 1, filters.shape[1])


@operation
def resample(images: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Interpolate float32 images at their grids' (x, y), from −1 to 1. Edges extend outwards."""
    points = np.moveaxis(((grid[..., ::-1] + 1) * images.shape[1:3] - 1) / 2, 3, 1)
    result = np.empty((*grid.shape[:3], images.shape[3]), images.dtype)
    for index, channel in np.ndindex(len(images), images.shape[3]):
        plane, sampled = images[index, :, :, channel], result[index, :, :, channel]
        ndimage.map_coordinates(plane, points[index], sampled, order=1, mode="nearest")
    return result


@operation
def uniform(like: np.ndarray, rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """float32 from 0 to 1, where `like` is. A device draws its own: the host would take longer."""
    return rng.random(shape, np.float32)
