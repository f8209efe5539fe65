"""Tasks made from MNIST's images on which a fixed preparation, or a sample of hard rows, fails."""

from collections.abc import Callable, Iterator

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

import lae
from benchmarks.measuring import Row
from lae.layers.distortion import distorted

Task = tuple[np.ndarray, np.ndarray]


def _every_other(X: np.ndarray, one: Callable, other: Callable = np.copy) -> Task:
    y = np.arange(len(X := X[:3000])) % 2
    return np.stack([(other, one)[k](image) for image, k in zip(X, y, strict=True)]), y


def italic(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Task:
    """Digits that are first set upright, since half of MNIST's writers slant theirs."""

    def sheared(image: np.ndarray, slant: float) -> np.ndarray:
        rows, columns = np.indices(image.shape).reshape(2, -1)
        spread = np.cov(rows, columns, aweights=image.ravel())
        shear = spread[0, 1] / spread[0, 0] + slant
        return ndimage.affine_transform(image, [[1, 0], [shear, 1]], (0, -14 * shear), order=1)

    return _every_other(X, lambda image: sheared(image, 0.35), lambda image: sheared(image, 0))


def left(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Task:
    return _every_other(X, lambda image: np.roll(image, -3, 1), lambda image: np.roll(image, 3, 1))


def dim(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Task:
    return _every_other(X, lambda image: (image * rng.uniform(0.4, 0.7)).astype(np.uint8))


def blurred(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Task:
    """Four by four digits on 128 pixels, and a blur of one pixel."""
    sheets = np.pad(X, ((0, 0), (2, 2), (2, 2)))[rng.integers(len(X), size=(1500, 4, 4))]
    sheets = sheets.swapaxes(2, 3).reshape(-1, 128, 128)
    blur = ImageFilter.GaussianBlur(1)
    return _every_other(sheets, lambda image: np.asarray(Image.fromarray(image).filter(blur)))


def numbers(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Task:
    """600 classes: the numbers from 000 to 599, on 28 × 84 pixels."""
    labels, by_digit = np.tile(np.arange(600), 20), [X[y == digit] for digit in range(10)]
    digits = labels[:, None] // [100, 10, 1] % 10
    rows = [[by_digit[k][rng.integers(len(by_digit[k]))] for k in row] for row in digits]
    return np.stack([np.hstack(row) for row in rows]), labels


TASKS = {
    "italic or upright": italic,
    "left or right": left,
    "dim or bright": dim,
    "blurred or sharp": blurred,
    "600 numbers": numbers,
}


def shapes(X: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """600 classes, each two crossed digits: ten distorted copies to train, and eight to test."""
    pairs = X[rng.permutation(len(X))[:1200]]
    originals = np.maximum(pairs[:600], pairs[600:].swapaxes(1, 2))
    images = distorted((28, 28, 1), 0.25, rng, originals[labels := np.arange(18 * 600) % 600])
    return images[:6000], labels[:6000], images[6000:], labels[6000:]


def few(X: np.ndarray, y: np.ndarray, rng: np.random.Generator, each: int) -> Task:
    rows = np.concatenate([rng.permutation(np.flatnonzero(y == k))[:each] for k in np.unique(y)])
    return X[rows], y[rows]


def with_wrong_labels(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.where(rng.random(len(y)) < 0.1, (y + rng.integers(1, 10, len(y))) % 10, y)


def odd_tasks() -> Iterator[Row]:
    """The default model's errors. Nothing is timed, so these share a process."""
    (X, y, X_test, y_test), rng = lae.load_dataset("mnist"), np.random.default_rng(0)
    tasks = {f"{n} examples a class": (*few(X, y, rng, n), X_test, y_test) for n in (5, 100)}
    tasks["10% wrong labels"] = X, with_wrong_labels(y, rng), X_test, y_test
    tasks["600 shapes"] = shapes(X, rng)
    tasks |= {name: (*make(X, y, rng), *make(X_test, y_test, rng)) for name, make in TASKS.items()}
    for name, (rows, labels, *test) in tasks.items():
        model = lae.ImageClassifier(random_state=0).fit(rows, labels)
        yield {"task": name, "error": 100 - 100 * model.score(*test)}
