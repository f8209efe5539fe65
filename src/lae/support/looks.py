"""What a few rows reveal about the pictures that they hold."""

from typing import Any

import numpy as np

from lae.support.arrays import on_host


def some_rows(X: Any, most: int) -> np.ndarray:
    """About `most` rows from all over X, as floats."""
    return np.asarray(on_host(X[:: max(1, len(X) // most)]), np.float64)


def looks_planar(rows: Any, shape: tuple[int, ...]) -> bool:
    """Whether flat colour images plainly hold whole planes, and not whole pixels, in turn."""
    if shape[2:] != (3,) or min(shape[:2]) < 8 or len(rows) < 4 or hasattr(rows, "tocsr"):
        return False
    rows, width = some_rows(rows, 16), shape[1]

    def steps(lag: int) -> np.ndarray:
        return np.abs(rows[:, lag:] - rows[:, :-lag]).mean(axis=0)

    across = steps(1)
    by_channel = [across[first::3].mean() for first in range(3)]
    return bool(
        across.mean() < 0.8 * steps(3).mean()
        and steps(width).mean() < 0.8 * steps(3 * width).mean()
        and max(by_channel) < 1.3 * min(by_channel)
    )


def ink_box(images: np.ndarray) -> int | None:
    """If (n, height, width) images are prepared like MNIST's, the side of the box their ink fits.

    That is: sparse light ink on a blank ground, of one size, with its mass near the centre.
    """
    images = images - images.min(axis=(1, 2), keepdims=True).astype(np.float64)
    ink = images > 0.05 * images.max(axis=(1, 2), keepdims=True)
    inked = ink.any(axis=(1, 2))
    if not inked.any() or ink.mean() > 0.35:
        return None
    images, ink = images[inked], ink[inked]
    extents, offsets = [], []
    for other_axis in 2, 1:
        covered, mass = ink.any(axis=other_axis), images.sum(axis=other_axis)
        length = covered.shape[1]
        extents.append(length - covered.argmax(axis=1) - covered[:, ::-1].argmax(axis=1))
        offsets.append(np.abs(mass @ np.arange(length) / mass.sum(axis=1) / length - 0.5))
    low, side, high = np.quantile(np.maximum(*extents), [0.25, 0.5, 0.75])
    centred = np.median(np.maximum(*offsets)) < 0.06
    return (
        int(side)
        if centred and high - low <= 0.1 * side and side <= min(images.shape[1:]) - 2
        else None
    )
