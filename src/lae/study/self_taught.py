"""The lab report's experiment, with the two that it calls for and did not run."""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import numpy as np

import lae
from lae.study.jobs import measured
from lae.study.machine import machine
from lae.study.records import Part


class Task(NamedTuple):
    unlabelled: np.ndarray
    train: Part
    test: Part


def make_task(X: np.ndarray, y: np.ndarray, in_file_order: bool) -> Task:
    """The upper half of the classes is unlabelled. The other rows are halved, to train and test."""
    if not in_file_order:  # other sets may be sorted by class
        order = np.random.default_rng(0).permutation(len(X))
        X, y = X[order], y[order]
    low, high = float(X.min()), float(X.max())
    X = ((X.astype(np.float32) - low) / ((high - low) or 1)).clip(0, 1)
    classes = np.unique(y)
    # With only two classes both must be labelled, so half of the rows are unlabelled instead.
    upper = (
        np.isin(y, classes[(len(classes) + 1) // 2 :])
        if len(classes) > 2
        else np.arange(len(y)) % 2 == 0
    )
    labelled = np.flatnonzero(~upper)
    train, test = np.split(labelled, [len(labelled) // 2])
    return Task(X[upper], (X[train], y[train]), (X[test], y[test]))


def _wrong(train: Part, test: Part) -> np.ndarray:
    return lae.SoftmaxRegression().fit(*train).predict(test[0]) != test[1]


def _tuned_elm_autoencoder(task: Task, nodes: int, seed: int) -> lae.AutoencoderLayer:
    """The back-propagation side has the report's tuned settings, so this side is tuned too."""
    X, y = (array[:6000] for array in task.train)
    half = len(X) // 2

    def held_out_error(layer: lae.AutoencoderLayer) -> float:
        H = layer.fit(task.unlabelled[:10_000]).transform(X)
        return float(_wrong((H[:half], y[:half]), (H[half:], y[half:])).mean())

    candidates = [
        lae.AutoencoderLayer(nodes, ae_ridge=ridge, gain=gain, random_state=seed)
        for ridge, gain in product((0.1, 1.0, 10.0), (1.0, 2.0, 4.0))
    ]
    return min(candidates, key=held_out_error)


def _few_labels(y: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Random rows, with at least one of each class."""
    order = rng.permutation(len(y))
    first_of_each = np.unique(y[order], return_index=True)[1]
    return np.r_[order[first_of_each], np.delete(order, first_of_each)][
        : max(count, len(first_of_each))
    ]


def run(
    task: Task, seed: int, threads: int, nodes: int, max_iter: int, labelled: list[int]
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    sparse = lae.SparseAutoencoder(nodes, max_iter=max_iter, random_state=seed)
    lae.SparseAutoencoder(2, max_iter=1).fit(task.unlabelled[:64])  # a warm-up
    learners: dict[str, Any] = {
        "sparse": sparse,
        "elm": _tuned_elm_autoencoder(task, nodes, seed),
        "raw": None,
    }
    (X, y), (X_test, y_test) = task.train, task.test
    rng = np.random.default_rng(seed)
    subsets = {count: _few_labels(y, count, rng) for count in sorted(labelled) if count < len(y)}
    runs, arrays = [], {}
    for name, learner in learners.items():
        row: dict[str, Any] = {"features": name, "seed": seed}
        with measured(threads, row, "learn_seconds"):
            features: Callable[[np.ndarray], np.ndarray] = (
                learner.fit(task.unlabelled).transform
                if learner
                else lambda X: X.reshape(len(X), -1)
            )
        with measured(threads, row, "classify_seconds"):
            F, F_test = features(X), features(X_test)
            wrong = arrays[f"wrong_{name}"] = _wrong((F, y), (F_test, y_test))
        runs.append({**row, "labelled": len(y), "accuracy": 100 * (1 - wrong.mean())})
        for count, rows in subsets.items():
            accuracy = 100 * (1 - _wrong((F[rows], y[rows]), (F_test, y_test)).mean())
            runs.append({"features": name, "seed": seed, "labelled": count, "accuracy": accuracy})
    arrays |= {"filters": sparse.W_.T.reshape(nodes, *X.shape[1:]), "history": sparse.history_}
    return {"seed": seed, "cost": sparse.cost_, "runs": runs, "machine": machine()}, arrays
