"""The steps of a convolutional layer, on maps of shape (n, height, width, channels)."""

from dataclasses import replace
from functools import cache
from math import prod

import numpy as np

from lae.backends.operations import convolve, resample
from lae.steps.dense import Quantise
from lae.steps.program import Step
from lae.steps.scaled import FloatType, Precision, Scaled
from lae.support.images import Shape, stretched


def pixel_centres(length: int) -> np.ndarray:
    """On the scale −1 to 1 that `resample` uses."""
    return (np.arange(length, dtype=np.float32) + 0.5) * 2 / length - 1


def plain_grid(height: int, width: int) -> np.ndarray:
    """Each pixel's own (x, y)."""
    return np.stack(np.meshgrid(pixel_centres(width), pixel_centres(height)), axis=2)


@cache
def blur_matrix(n_out: int, n_in: int, width: float) -> np.ndarray:
    """Gaussian weights that take n_in samples to n_out. `width` is σ, in the coarser spacing."""
    distances = (pixel_centres(n_out)[:, None] - pixel_centres(n_in)) * min(n_in, n_out) / 2
    weights = np.exp(-0.5 * (distances / width) ** 2)
    weights[weights < 1e-6] = 0  # subnormal numbers would slow every product down
    return weights / weights.sum(axis=1, keepdims=True)


def blurred(maps: np.ndarray, size: tuple[int, int], width: float) -> np.ndarray:
    """Float maps at another size, by Gaussian averaging: this both resizes and pools."""
    _, height, length, channels = maps.shape
    rows = blur_matrix(size[0], height, width) @ maps.reshape(-1, height, length * channels)
    columns = blur_matrix(size[1], length, width) @ rows.reshape(-1, length, channels)
    return columns.reshape(-1, *size, channels)


class Stretch(Step):
    """To the range 0 to 255: from each row's own, or from `bounds`."""

    bounds: tuple[float, float] | None = None

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        if self.bounds is None:
            return Scaled(stretched(X.codes).astype(np.float32, copy=False))
        low, high = self.bounds
        return Scaled(np.clip((X.values() - low) * (255 / (high - low)), 0, 255).astype(np.float32))


class AsMaps(Step):
    shape: Shape

    makes_maps = True

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        return replace(X, codes=X.codes.reshape(-1, *self.shape))


class AsRows(Step):
    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        return replace(X, codes=X.codes.reshape(-1, prod(X.codes.shape[1:])))


class Resize(Step):
    size: tuple[int, int]
    width: float

    @property
    def n_pixels(self) -> int:
        return prod(self.size)

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        return Scaled(blurred(X.values(dtype, copy=False), self.size, self.width))


class Deskew(Step):
    """Centre the non-negative images' mass, and shear it upright."""

    shears: bool = True

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        _, height, width, channels = X.codes.shape
        x, y = plain_grid(height, width).reshape(-1, 2).T.astype(np.float64)
        one, zero = np.ones(len(x)), np.zeros(len(x))
        # In float64, so that an image rounds alike in any batch.
        terms = np.column_stack([one, x, y, x * y, y * y]).repeat(channels, axis=0)
        moments = X.values().reshape(-1, len(terms)) @ terms
        total, *sums = (np.take(moments, np.array([k]), axis=1) for k in range(5))
        mean_x, mean_y, mean_xy, mean_yy = (each / (total + 1e-12) for each in sums)
        slant = (mean_xy - mean_x * mean_y) / (mean_yy - mean_y * mean_y + 1e-3)
        moves = (
            np.array([[one, zero], [zero, one], [y * self.shears, zero]])
            .transpose(0, 2, 1)
            .reshape(3, -1)
        )
        grid = np.concatenate([mean_x, mean_y, slant], axis=1) @ moves
        grid = grid.astype(np.float32) + plain_grid(height, width).ravel()
        return Scaled(
            resample(X.values(np.float32, copy=False), grid.reshape(-1, height, width, 2))
        )


class Convolve(Step):
    """int8 filters apply to the codes of quantised maps, and others to the values."""

    filters: np.ndarray  # (size² × input channels, filters)
    size: int

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        maps = X.codes if self.filters.dtype == np.int8 else X.values(dtype, copy=False)
        return Scaled(convolve(maps, self.filters, self.size))


class Pool(Step):
    """Rectify both signs of each channel, average them on a grid, and take the square root."""

    thresholds: np.ndarray  # (2, channels), as are the scales
    scales: np.ndarray
    grid: int
    width: float

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        shape, grid, signs = X.codes.shape[1:], self.grid, []
        # Whole lines, since loops along a few channels would be short and slow.
        responses = X.values(dtype, copy=False).reshape(-1, shape[1] * shape[2])
        clamps = np.maximum, np.minimum
        for clamp, threshold, scale in zip(clamps, self.thresholds, self.scales, strict=True):
            # max(z − t, 0) = max(z, t) − t, so the subtraction waits until the map is small.
            clamped = clamp(responses, np.tile(threshold, shape[1])).reshape(-1, *shape)
            pooled = blurred(clamped, (grid, grid), self.width).reshape(-1, grid**2 * shape[2])
            pooled -= np.tile(threshold, grid**2)
            pooled *= np.tile(scale, grid**2)
            signs.append(pooled.reshape(-1, grid, grid, shape[2]))
        return Scaled(np.sqrt(np.abs(np.concatenate(signs, axis=3))))


def rounding_steps(top: int, precision: Precision) -> list[Step]:
    return [Quantise(1.0, 0.0, top)] if precision == "int8" else []


def picture_steps(
    shape: Shape,
    canvas: tuple[int, int],
    deskew: bool | str,
    precision: Precision,
    bounds: tuple[float, float] | None = None,
) -> list[Step]:
    """From rows of pixels to images on the canvas."""
    steps: list[Step] = [Stretch(bounds), AsMaps(shape)]
    if shape[:2] != tuple(canvas):
        steps.append(Resize((canvas[0], canvas[1]), 0.4))
    return [*steps, *[Deskew(deskew != "centre")] * bool(deskew), *rounding_steps(255, precision)]
