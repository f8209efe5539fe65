"""What `lae train` records of its data in the model, as `training_set_`, and how it is used."""

from typing import Any

import numpy as np

from lae.data.samples import Contents, Samples
from lae.keys import row_keys
from lae.looks import some_rows
from lae.parallel import map_tiles

_GROUND = 0.2  # a ground lies within this share of the image's range from one end


def keys(X: np.ndarray, is_table: bool) -> np.ndarray:
    """The same for a row in any number type, and for an image at any brightness and contrast."""

    def of_tile(tile: np.ndarray) -> np.ndarray:
        if is_table:
            return row_keys(tile.astype(np.float32))
        values: np.ndarray = tile.astype(np.float32 if tile.dtype == np.uint8 else np.float64)
        values -= values.min(axis=1, keepdims=True)
        top = values.max(axis=1, keepdims=True)
        values *= np.divide(255, top, out=top, where=top > 0)
        values += 0.501  # so that exact halves round alike in every type
        return row_keys(values.astype(np.uint8))

    return np.concatenate(map_tiles(of_tile, X.reshape(len(X), -1)))


def describe(contents: Contents, training: Samples, held_out: Samples | None) -> dict[str, Any]:
    def distinct(part: Samples | None) -> np.ndarray:
        return np.unique(keys(part.X, contents.is_table)) if part else np.empty(0, np.uint64)

    trained = distinct(training)
    return {
        "trained": trained,
        "kept_back": distinct(held_out),
        "repeats": len(trained) < 0.9 * len(training.X),
        "columns": contents.columns,
        "label": contents.label,
        "ground": _usual_ground(training.X),
    }


def _grounds(X: np.ndarray) -> np.ndarray:
    """For each grey image: "dark" or "light" if nearly all its border is, and otherwise ""."""
    if X.ndim < 3 or X.shape[3:] not in ((), (1,)) or min(X.shape[1:3]) < 8:
        return np.full(len(X), "")
    X = X.reshape(X.shape[:3])
    low, high = (end(X, axis=(1, 2))[:, None].astype(float) for end in (np.min, np.max))
    border = np.hstack([X[:, 0], X[:, -1], X[:, :, 0], X[:, :, -1]])
    margin = _GROUND * (high - low)
    dark, light = (
        near.mean(axis=1) > 0.6 for near in (border < low + margin, border > high - margin)
    )
    return np.select([dark, light], ["dark", "light"], "")


def _usual_ground(X: np.ndarray) -> str | None:
    grounds = _grounds(some_rows(X, 500))
    dark, light = np.mean(grounds == "dark"), np.mean(grounds == "light")
    if max(dark, light) < 0.6 or min(dark, light) > 0:
        return None
    return "dark" if dark else "light"


def on_usual_ground(X: np.ndarray, model: Any, contents: Contents) -> np.ndarray:
    """Invert images with a light ground if the training images' was dark, or the reverse."""
    is_like_mnist = bool(getattr(model, "ink_box_", None))
    usual = "dark" if is_like_mnist else getattr(model, "training_set_", {}).get("ground")
    other = "light" if usual == "dark" else "dark"
    # Beside MNIST's kind, a few such images are more likely odd ones than inverted.
    if (
        not usual
        or not (rows := _grounds(X) == other).any()
        or not (is_like_mnist or rows.mean() > 0.3)
    ):
        return X
    rows = rows if is_like_mnist or rows.mean() < 0.6 else _grounds(X) != usual
    images, axes = X[rows].astype(np.uint8 if X.dtype == bool else X.dtype), tuple(range(1, X.ndim))
    X = X.copy()
    X[rows] = images.max(axes, keepdims=True) - images + images.min(axes, keepdims=True)
    contents.note(f"inverted {rows.sum():,} of the images: the model learned on a {usual} ground")
    return X
