"""How arrays of images become rows, and where each column lies in the picture."""

from math import isqrt, prod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

Shape = tuple[int, ...]

_SHORTEST_IMAGE = 64  # flat rows shorter than this may be a single line of pixels


def as_rows(X: Any) -> tuple[Any, Shape | None]:
    """Flatten (n, height, width[, channels]) to rows. Also returns the shape of one image."""
    if isinstance(X, (list, tuple)):
        X = np.asarray(X)
    shape: Shape = getattr(X, "shape", ())
    if len(shape) <= 2:
        return X, None
    if len(shape) > 4:
        raise ValueError(f"X must be (n, values) or (n, height, width[, channels]), not {shape}")
    return np.asarray(X).reshape(shape[0], prod(shape[1:])), tuple(shape[1:])


def fitted_rows(estimator: BaseEstimator, X: Any) -> np.ndarray:
    """Validate X against the data that `estimator` was fitted on."""
    X, shape = as_rows(X)
    check_same_shape(shape, getattr(estimator, "image_shape_", None))
    # scikit-learn's validation takes longer than predicting one image, and bytes need none.
    plain_bytes = type(X) is np.ndarray and X.dtype == np.uint8 and len(X) > 0
    unnamed = not hasattr(estimator, "feature_names_in_")
    if plain_bytes and unnamed and X.shape[1:] == (estimator.n_features_in_,):
        return X
    return validate_data(estimator, X, reset=False)


def check_same_shape(found: Shape | None, expected: Shape | None) -> None:
    if found and expected and found != expected and with_channels(found) != with_channels(expected):
        raise ValueError(f"X holds images of shape {found}, but {tuple(expected)} is expected")


def with_channels(shape: Shape) -> Shape:
    return (*shape, 1)[:3]


def resolve_shape(stated: Any, found: Shape | None, width: int) -> Shape | None:
    """The image shape that the user stated, or else the array's own, or else a square."""
    if stated is None:
        side = isqrt(width)
        return found or ((side, side) if side**2 == width else None)
    if np.shape(stated) not in ((2,), (3,)) or min(stated) < 1 or prod(stated) != width:
        raise ValueError(
            f"image_shape must be (height, width[, channels]) with {width} values; got {stated!r}"
        )
    shape = tuple(int(side) for side in stated)
    check_same_shape(found, shape)
    return shape


def required_shape(shape: Shape | None, width: int) -> Shape:
    """(height, width, channels), for the layers that cannot work without it."""
    if shape is None and width >= _SHORTEST_IMAGE:
        raise ValueError(
            f"rows of {width} values are not square images: pass image_shape=(height, width) "
            "or (height, width, channels)"
        )
    return with_channels(shape or (1, width))


def pixel_positions(shape: Shape) -> np.ndarray:
    """The (y, x) centre of each column's pixel, as fractions of the image. Channels share it."""
    height, width, _ = shape
    y, x, _ = np.indices(shape).reshape(3, -1)
    return np.column_stack([(y + 0.5) / height, (x + 0.5) / width])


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
