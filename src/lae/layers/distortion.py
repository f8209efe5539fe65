"""Distorted copies of training images."""

import numpy as np

from lae.backends.onnx_runtime import run
from lae.backends.operations import resample
from lae.steps.maps import blurred, plain_grid
from lae.support.images import Shape
from lae.support.parallel import map_tiles


def distorted(shape: Shape, strength: float, rng: np.random.Generator, X: np.ndarray) -> np.ndarray:
    """Bend each row's image by a smooth random field, drawn on a 4 × 4 grid."""
    n, height, width, _ = (images := X.reshape(-1, *shape)).shape
    knots = strength * rng.standard_normal((n, 4, 4, 2), np.float32)[..., ::-1]

    def bend(rows: np.ndarray) -> np.ndarray:
        grid = blurred(knots[rows], (height, width), 0.6) + plain_grid(height, width)
        bent = run(resample, images[rows].astype(np.float32), grid.astype(np.float32, copy=False))
        return np.rint(bent).astype(np.uint8) if images.dtype == np.uint8 else bent

    return np.concatenate(map_tiles(bend, np.arange(n))).reshape(X.shape)
