"""How arrays of images become rows, and where each column lies in the picture."""

from math import isqrt, prod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from lae.support.arrays import CPU, device_of, on_host
from lae.support.looks import looks_planar

Shape = tuple[int, ...]

_SHORTEST_IMAGE = 64  # flat rows shorter than this may be a single line of pixels


def training_rows(estimator: Any, X: Any) -> Any:
    """X as rows with channels last. Sets the estimator's `image_shape_` and `channels_first_`."""
    X, stated = _array(X), getattr(estimator, "image_shape", None)
    shape: Shape = tuple(getattr(X, "shape", ()))[1:]
    estimator.image_shape_, estimator.channels_first_ = None, False
    if not shape:
        return X
    if stated is not None:
        check_stated_shape(stated, prod(shape))
        stated = tuple(int(side) for side in stated)
    layout = shape if len(shape) > 1 else stated or square_shape(shape[0])
    first = bool(layout and has_channels_first(layout, stated and upright(stated)))
    found = (*layout[1:], layout[0]) if layout and first else layout
    estimator.image_shape_ = upright(stated) if stated else found
    estimator.channels_first_ = first
    return rows_like_training(estimator, X)


def _array(X: Any) -> Any:
    X = np.asarray(X) if isinstance(X, (list, tuple)) else X
    if len(shape := getattr(X, "shape", ())) > 4:
        raise ValueError(f"X must be (n, values) or (n, height, width[, channels]), not {shape}")
    return X


def channels_last(X: np.ndarray, expected: Shape | None) -> np.ndarray:
    if has_channels_first(X.shape[1:], expected):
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


def has_channels_first(shape: Shape, expected: Shape | None) -> bool:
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
    return validated(estimator, rows_like_training(estimator, X), reset=False)


def validated(estimator: BaseEstimator, X: Any, *y: Any, **options: Any) -> Any:
    """scikit-learn's `validate_data`. Rows on a device stay there."""
    if device_of(X) == CPU:
        return validate_data(estimator, X, *map(on_host, y), **options)
    stand_in = np.broadcast_to(np.uint8(0), X.shape)
    checked = validate_data(estimator, stand_in, *map(on_host, y), **options)
    if X.dtype.kind == "f" and not (np.isfinite(X.min()) and np.isfinite(X.max())):
        raise ValueError("Input X contains NaN or infinity")
    return (X, checked[1]) if y else X


def _dense(X: Any) -> Any:
    return np.asarray(X) if device_of(X) == CPU else X


def rows_like_training(estimator: BaseEstimator, X: Any) -> Any:
    """X as rows with channels last. Flat rows are in the order of the training array's values."""
    X, expected = _array(X), getattr(estimator, "image_shape_", None)
    shape: Shape = tuple(getattr(X, "shape", ()))
    if len(shape) > 2:
        return channels_last(_dense(X), expected).reshape(shape[0], prod(shape[1:]))
    if not expected or shape[1:] != (prod(expected),):
        return X
    if getattr(estimator, "channels_first_", False):
        return interleaved(_dense(X), with_channels(expected)[2])
    if looks_planar(X, expected):
        raise ValueError(
            "these rows hold one whole colour plane after another: reshape them to "
            f"(n, 3, {expected[0]}, {expected[1]})"
        )
    return X


def interleaved(rows: np.ndarray, n_channels: int) -> np.ndarray:
    """Rows that hold plane after plane, as rows that hold pixel after pixel."""
    return rows.reshape(len(rows), n_channels, -1).transpose(0, 2, 1).reshape(rows.shape)


def stretched(rows: np.ndarray) -> np.ndarray:
    """Each row in floats from 0 to 255, or all 0 if it is constant."""
    values: np.ndarray = rows.astype(np.float32 if rows.dtype == np.uint8 else np.float64)
    values -= np.min(values, axis=1, keepdims=True)
    top = np.max(values, axis=1, keepdims=True)
    values *= 255 / np.where(top > 0, top, np.inf)
    return values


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
