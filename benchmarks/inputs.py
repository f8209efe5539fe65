"""The benchmarks' data. A measurement's own process loads it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.datasets import make_classification, make_friedman1

import lae
from lae.layers.distortion import distorted
from lae.steps.maps import blurred

Parts = tuple[np.ndarray, ...]  # X_train, y_train, X_test, y_test


class Data(NamedTuple):
    name: str
    load: Callable[[], Parts]


MNIST = Data("MNIST", partial(lae.load_dataset, "mnist"))
FASHION = Data("Fashion-MNIST", partial(lae.load_dataset, "fashion-mnist"))
DIGITS = Data("8 × 8 digits", partial(lae.load_dataset, "digits"))


def _in_floats() -> Parts:
    """Not on any grid of 256 levels."""
    X, y, X_test, y_test = MNIST.load()
    return np.sqrt(X, dtype=np.float32), y, np.sqrt(X_test, dtype=np.float32), y_test


def _enlarged() -> Parts:
    X, y, X_test, y_test = (part[: len(part) // 4] for part in MNIST.load())
    X, X_test = (
        blurred(part[..., None].astype(np.float32), (64, 64), 0.4)[..., 0].astype(np.uint8)
        for part in (X, X_test)
    )
    return X, y, X_test, y_test


def _in_poses() -> Parts:
    """Each digit in five poses, less three of the fifty."""

    def posed(X: np.ndarray, y: np.ndarray) -> Parts:
        poses = [X, X[:, ::-1], X.transpose(0, 2, 1), np.roll(X, 5, 1), np.roll(X, 5, 2)]
        pose = np.arange(len(X)) % 5
        kept = 10 * pose + y < 47
        return np.stack(poses)[pose, np.arange(len(X))][kept], (10 * pose + y)[kept]

    X, y, X_test, y_test = MNIST.load()
    return *posed(X, y), *posed(X_test, y_test)


def _with_copies() -> Parts:
    (X, y, *test), rng = MNIST.load(), np.random.default_rng(0)
    copies = (distorted((28, 28, 1), 0.05, rng, X) for _ in range(9))
    return np.concatenate([X, *copies]), np.tile(y, 10), *test


FLOATS = Data("MNIST in floats", _in_floats)
ENLARGED = Data("64 × 64 digits", _enlarged)
POSES = Data("47 classes", _in_poses)
TENFOLD = Data("600,000 digits", _with_copies)


def _made(make: Callable[..., Parts], n_rows: int) -> Parts:
    X, y = make(n_rows + 2000, random_state=0)
    return X[2000:], y[2000:], X[:2000], y[:2000]


def tables(n_rows: int) -> tuple[Data, Data]:
    classes = partial(make_classification, n_informative=10, n_classes=3)
    return (
        Data(f"{n_rows} rows of 3 classes", partial(_made, classes, n_rows)),
        Data(
            f"{n_rows} rows of a target", partial(_made, partial(make_friedman1, noise=1), n_rows)
        ),
    )


def _stored(path: Path) -> Parts:
    return tuple(np.load(path).values())


def from_source(name: str, source: Path, scratch: Path) -> Data:
    """Read once, with class indices for labels."""
    X, y, X_test, y_test = lae.load_dataset(source)
    y, y_test = (np.searchsorted(np.unique(y), labels) for labels in (y, y_test))
    np.savez(path := scratch / "set.npz", X, y, X_test, y_test)
    return Data(name, partial(_stored, path))
