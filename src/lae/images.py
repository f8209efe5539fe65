"""How arrays of images become rows, and where each column lies in the picture."""

from math import isqrt, prod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from lae.looks import looks_planar

Shape = tuple[int, ...]

_SHORTEST_IMAGE = 64  # flat rows shorter than this may be a single line of pixels


def training_rows(X: Any, stated: Any = None) -> tuple[Any, Shape | None]:
    """X as rows, with channels last. Also the shape of one image, if X or `stated` gives it."""
    X = as_images(X, stated)
    shape: Shape = getattr(X, "shape", ())
    if len(shape) > 2:
        return X.reshape(shape[0], prod(shape[1:])), shape[1:]
    if stated is None or len(shape) < 2:
        return X, None
    if looks_planar(X, tuple(stated)):
        height, width, channels = stated
        raise ValueError(
            "these rows hold one whole colour plane after another: reshape them to "
            f"(n, {channels}, {height}, {width})"
        )
    return X, tuple(int(side) for side in stated)


def as_images(X: Any, stated: Any) -> Any:
    """X with any channels last. Flat rows stay flat, unless `stated` has its channels first."""
    if isinstance(X, (list, tuple)):
        X = np.asarray(X)
    shape: Shape = tuple(getattr(X, "shape", ()))
    if len(shape) > 4:
        raise ValueError(f"X must be (n, values) or (n, height, width[, channels]), not {shape}")
    if len(shape) < 2:
        return X
    if stated is not None:
        check_stated_shape(stated, prod(shape[1:]))
        stated = tuple(stated)
        if len(shape) == 2 and upright(stated) != stated:
            shape = (shape[0], *stated)
    if len(shape) == 2:
        return X
    X = np.asarray(X).reshape(shape)
    expected = stated and upright(stated)
    if _has_channels_first(shape[1:], expected):
        X = np.moveaxis(X, 1, 3)
    check_same_shape(X.shape[1:], expected)
    return X


def _channel_axes(shape: Shape) -> tuple[bool, bool]:
    """Whether the first axis could be the channels, and whether the last could."""
    if len(shape) < 3:
        return False, False
    first, middle, last = shape
    could_be_first = first in (1, 3) or first < min(middle, last)
    could_be_last = last in (1, 3) or last <= min(first, middle) or (first > 4 and middle != last)
    return could_be_first, could_be_last


def upright(stated: Shape) -> Shape:
    """A stated shape with its channels last."""
    return (*stated[1:], stated[0]) if _channel_axes(stated) == (True, False) else stated


def _has_channels_first(shape: Shape, expected: Shape | None) -> bool:
    first, last = _channel_axes(shape)
    if expected and len(shape) == 3:
        return with_channels(expected) == (*shape[1:], shape[0]) != shape
    if first and last:
        raise ValueError(
            f"images of shape {shape} could have their channels first or last: "
            "state image_shape=(height, width, channels)"
        )
    return first


def fitted_rows(estimator: BaseEstimator, X: Any) -> np.ndarray:
    """Validate X against the data that `estimator` was fitted on."""
    X = rows_like_training(estimator, X)
    # scikit-learn's validation takes longer than predicting one image, and bytes need none.
    plain_bytes = type(X) is np.ndarray and X.dtype == np.uint8 and len(X) > 0
    unnamed = not hasattr(estimator, "feature_names_in_")
    if plain_bytes and unnamed and X.shape[1:] == (estimator.n_features_in_,):
        return X
    return validate_data(estimator, X, reset=False)


def rows_like_training(estimator: BaseEstimator, X: Any) -> Any:
    """X as rows in the layout that `estimator` was fitted on."""
    X = np.asarray(X) if isinstance(X, (list, tuple)) else X
    expected, stated = (getattr(estimator, name, None) for name in ("image_shape_", "image_shape"))
    shape: Shape = tuple(getattr(X, "shape", ()))
    if not expected:
        return training_rows(X)[0]
    if len(shape) > 2:
        X = np.asarray(X)
        if _has_channels_first(shape[1:], expected):
            X = np.moveaxis(X, 1, 3)
        check_same_shape(X.shape[1:], expected)
        return X.reshape(shape[0], prod(expected))
    if shape[1:] != (prod(expected),) or upright(expected) != expected:
        return X
    return training_rows(X, expected if stated is None else stated)[0]


def check_same_shape(found: Shape, expected: Shape | None) -> None:
    if expected and (len(found) > 3 or with_channels(found) != with_channels(expected)):
        raise ValueError(f"X holds images of shape {found}, but {tuple(expected)} is expected")


def check_stated_shape(stated: Any, width: int) -> None:
    if np.shape(stated) not in ((2,), (3,)) or min(stated) < 1 or prod(stated) != width:
        raise ValueError(
            f"image_shape must be (height, width[, channels]) with {width} values; got {stated!r}"
        )


def with_channels(shape: Shape) -> Shape:
    return (*shape, 1)[:3]


def square_shape(width: int) -> Shape | None:
    side = isqrt(width)
    return (side, side) if side**2 == width else None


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
