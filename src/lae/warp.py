"""Geometric changes to batches of images, of shape (n, height, width, channels)."""

from functools import cache

import numpy as np

from lae import kernels


def _axis(length: int) -> np.ndarray:
    """Pixel centres, on the scale −1 to 1 that `_resample` uses."""
    return (np.arange(length, dtype=np.float32) + 0.5) * 2 / length - 1


def _resample(images: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Interpolate each image at the points (y, x). Edges extend outwards."""
    grid = np.empty((*images.shape[:3], 2), np.float32)
    grid[..., 0], grid[..., 1] = x, y
    planes = np.ascontiguousarray(images.transpose(0, 3, 1, 2), np.float32)
    return kernels.run("resample", images=planes, grid=grid).transpose(0, 2, 3, 1)


@cache
def blur_matrix(n_out: int, n_in: int, width: float) -> np.ndarray:
    """Gaussian weights that take n_in samples to n_out. `width` is σ, in the coarser spacing."""
    distances = (_axis(n_out)[:, None] - _axis(n_in)) * min(n_in, n_out) / 2
    weights = np.exp(-0.5 * (distances / width) ** 2)
    weights[weights < 1e-6] = 0  # subnormal numbers would slow every product down
    return weights / weights.sum(axis=1, keepdims=True)


def blurred(images: np.ndarray, size: tuple[int, int], width: float) -> np.ndarray:
    """Float images at another size, by Gaussian averaging: this both resizes and pools."""
    n, height, length, channels = images.shape
    rows = blur_matrix(size[0], height, width) @ images.reshape(n, height, -1)
    columns = blur_matrix(size[1], length, width) @ rows.reshape(-1, length, channels)
    return columns.reshape(n, *size, channels)


def deskewed(images: np.ndarray) -> np.ndarray:
    """Centre the non-negative images' mass, and shear it upright."""
    y, x = _axis(images.shape[1]), _axis(images.shape[2])
    mass = np.einsum("nyxc->nyx", images)
    by_row, x_by_row = np.einsum("nyx->ny", mass), np.vecdot(mass, x)
    total = by_row.sum(axis=1) + 1e-12
    mean_y, mean_x = np.vecdot(by_row, y) / total, x_by_row.sum(axis=1) / total
    variance_y = np.vecdot(by_row, y * y) / total - mean_y**2
    slant = (np.vecdot(x_by_row, y) / total - mean_x * mean_y) / (variance_y + 1e-3)
    x_shift = slant[:, None] * y + mean_x[:, None]
    return _resample(images, (y + mean_y[:, None])[:, :, None], x + x_shift[:, :, None])


def distorted(images: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Bend each image by a smooth random field, drawn on a 4 × 4 grid."""
    n, height, width, _ = images.shape
    knots = strength * rng.standard_normal((n, 4, 4, 2), np.float32)
    field = blurred(knots, (height, width), 0.6)
    bent = _resample(images, _axis(height)[:, None] + field[..., 0], _axis(width) + field[..., 1])
    return np.rint(bent).astype(np.uint8) if images.dtype == np.uint8 else bent
