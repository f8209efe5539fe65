"""The data of each benchmark, as (X_train, y_train, X_test, y_test)."""

import numpy as np
from sklearn.datasets import make_classification, make_friedman1

import lae
from lae.steps.maps import blurred


def load(name: str) -> tuple[np.ndarray, ...]:
    if name.startswith(("classes-", "targets-")):
        return _table(name)
    if name in ("mnist", "fashion-mnist", "digits") or name.endswith(".npz"):
        return lae.load_dataset(name)
    X, y, X_test, y_test = lae.load_dataset("mnist")
    if name == "held-out":  # for choosing settings
        return X[:15_000], y[:15_000], X[50_000:], y[50_000:]
    if name == "600k":
        return np.tile(X, (10, 1, 1)), np.tile(y, 10), X_test, y_test
    if name == "float":  # not on any grid of 256 levels
        return np.sqrt(X, dtype=np.float32), y, np.sqrt(X_test, dtype=np.float32), y_test
    if name == "64x64":
        return _enlarged(X[:15_000]), y[:15_000], _enlarged(X_test[:3000]), y_test[:3000]
    if name == "47-classes":
        return *_with_47_classes(X, y), *_with_47_classes(X_test, y_test)
    raise ValueError(name)


def _enlarged(X: np.ndarray) -> np.ndarray:
    return blurred(X[..., None].astype(np.float32), (64, 64), 0.4)[..., 0].astype(np.uint8)


def _with_47_classes(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each digit in five poses, less three of the fifty."""
    poses = [X, X[:, ::-1], X.transpose(0, 2, 1), np.roll(X, 5, 1), np.roll(X, 5, 2)]
    pose = np.arange(len(X)) % 5
    kept = 10 * pose + y < 47
    return np.stack(poses)[pose, np.arange(len(X))][kept], (10 * pose + y)[kept]


def _table(name: str) -> tuple[np.ndarray, ...]:
    kind, rows = name.split("-")
    if kind == "classes":
        X, y = make_classification(int(rows) + 2000, n_informative=10, n_classes=3, random_state=0)
    else:
        X, y = make_friedman1(int(rows) + 2000, noise=1, random_state=0)
    return X[2000:], y[2000:], X[:2000], y[:2000]


def for_peers(X: np.ndarray, X_test: np.ndarray) -> list[np.ndarray]:
    """The scaling that lae does inside its time. The peers get it beforehand, in float32."""
    if X.ndim == 2:
        return [
            ((part - X.mean(axis=0)) / X.std(axis=0)).astype(np.float32) for part in (X, X_test)
        ]
    parts = [part.reshape(len(part), -1).astype(np.float32) for part in (X, X_test)]
    for part in parts:
        part -= part.mean(axis=1, keepdims=True)
        part /= np.sqrt(np.vecdot(part, part) / part.shape[1])[:, None]
    return parts
