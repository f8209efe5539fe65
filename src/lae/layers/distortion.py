"""Distorted copies of training images."""

from math import prod

import numpy as np
from scipy.special import ndtri

from lae.backends.devices import beside
from lae.backends.onnx_runtime import quick_resample
from lae.steps.maps import blurred, plain_grid
from lae.support.images import Shape
from lae.support.keys import row_keys, uniform_draws
from lae.support.parallel import parallel_map, slices, tile_rows

_KNOTS = 4, 4, 2


def distorted(shape: Shape, strength: float, rng: np.random.Generator, X: np.ndarray) -> np.ndarray:
    """Bend each row's image by a smooth random field, drawn on a 4 × 4 grid."""
    return _bent(shape, strength * rng.standard_normal((len(X), *_KNOTS), np.float32), X)


def copy_of(shape: Shape, strength: float, number: int, X: np.ndarray) -> np.ndarray:
    """The same, by a field that follows from the image and `number`, and so not from its batch."""
    draws = ndtri(uniform_draws(row_keys(X), number, prod(_KNOTS))).astype(np.float32)
    return _bent(shape, strength * draws.reshape(-1, *_KNOTS), X)


def _bent(shape: Shape, knots: np.ndarray, X: np.ndarray) -> np.ndarray:
    n, height, width, _ = (images := X.reshape(-1, *shape)).shape
    knots = beside(knots[..., ::-1], X)

    def bend(rows: slice) -> np.ndarray:
        grid = blurred(knots[rows], (height, width), 0.6) + plain_grid(height, width)
        bent = quick_resample(images[rows].astype(np.float32), grid.astype(np.float32, copy=False))
        return np.rint(bent).astype(np.uint8) if images.dtype == np.uint8 else bent

    return np.concatenate(parallel_map(bend, slices(n, tile_rows(X)))).reshape(X.shape)
