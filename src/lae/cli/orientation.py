"""Bring images that are stored inverted or transposed to the form that a model learned."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lae.cli.reading import probabilities
from lae.data.samples import Contents, Samples
from lae.support.looks import some_rows

_GROUND = 0.2  # a ground lies within this share of the image's range from one end
_FEWEST_TO_JUDGE = 20


def as_trained(
    part: Samples, model: Any, contents: Contents, familiar: Any = slice(None)
) -> Iterator[np.ndarray]:
    """The rows as they are, and then after each change that they need.

    Only the rows of `familiar` classes can tell whether the images are transposed.
    """
    yield (X := part.X)
    if (on_ground := _on_usual_ground(X, model, contents)) is not X:
        yield (X := on_ground)
    if part.files is None and _is_transposed(X[familiar], model):
        contents.note("swapped the images' rows and columns: the model is far surer of them so")
        yield np.ascontiguousarray(X.swapaxes(1, 2))


def _is_transposed(X: np.ndarray, model: Any) -> bool:
    """EMNIST and MATLAB store images by column, and nothing in a file says so."""
    if X.ndim < 3 or X.shape[1] != X.shape[2] or len(X) < _FEWEST_TO_JUDGE:
        return False
    some = X[:: max(1, len(X) // 100)]
    answers = [probabilities(model, images) for images in (some, some.swapaxes(1, 2))]
    doubt, turned = (1 - each.max(axis=1) for each in answers)
    # Hard images of one class can all resemble another class when they are turned.
    is_mixed = np.bincount(answers[1].argmax(axis=1)).max() < 3 / answers[1].shape[1] * len(some)
    gains = doubt - turned
    is_clear = gains.mean() > max(0.05, 4 * gains.std() / len(gains) ** 0.5)
    return bool(is_clear and turned.mean() < 0.7 * doubt.mean() and is_mixed)


def inverted(images: np.ndarray) -> np.ndarray:
    images, axes = images + 0, tuple(range(1, images.ndim))  # booleans become numbers
    return images.max(axes, keepdims=True) - images + images.min(axes, keepdims=True)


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


def usual_ground(X: np.ndarray) -> str | None:
    grounds = _grounds(some_rows(X, 500))
    dark, light = np.mean(grounds == "dark"), np.mean(grounds == "light")
    if max(dark, light) < 0.6 or min(dark, light) > 0:
        return None
    return "dark" if dark else "light"


def _on_usual_ground(X: np.ndarray, model: Any, contents: Contents) -> np.ndarray:
    """Invert images with a light ground if the training images' was dark, or the reverse."""
    is_like_mnist = bool(getattr(model, "ink_box_", None))
    usual = "dark" if is_like_mnist else getattr(model, "training_set_", {}).get("ground")
    if not usual:
        return X
    grounds = _grounds(X)
    rows = grounds == ("light" if usual == "dark" else "dark")
    # Beside MNIST's kind, a few such images are more likely odd ones than inverted.
    if rows.mean() <= (0 if is_like_mnist else 0.3):
        return X
    if not is_like_mnist and rows.mean() >= 0.6:
        rows = grounds != usual
    X = X.copy()
    X[rows] = inverted(X[rows])
    contents.note(f"inverted {rows.sum():,} of the images: the model learned on a {usual} ground")
    return X
