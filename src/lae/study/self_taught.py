"""The lab report's experiment, with the two that it calls for and did not run."""

from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.preprocessing import FunctionTransformer

import lae
from lae.study.jobs import hardware, measured
from lae.study.records import Part, some_of_each

CONVERGED = 1e-5  # the ordinary auto-encoder's `tol`
_DECAYS = 1e-2, 3e-3, 1e-3  # around the report's
_RIDGES_A_ROW = 0.03, 0.1, 0.3, 1, 3
_TRIAL_ROWS, _TRIAL_ITERATIONS = 10_000, 100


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


def _predictions(train: Part, X_test: np.ndarray) -> np.ndarray:
    return lae.SoftmaxRegression().fit(*train).predict(X_test)


def _best(candidates: list[Any], task: Task, **in_trials: Any) -> Any:
    """The sparse auto-encoder has the report's tuned settings, so the others are tuned too."""
    X, y = (array[:16_000] for array in task.train)
    half = len(X) // 2

    def held_out_error(learner: Any) -> float:
        # An absolute ridge must be tried on the rows that it is for.
        rows = None if getattr(learner, "literal", False) else _TRIAL_ROWS
        H = clone(learner).set_params(**in_trials).fit(task.unlabelled[:rows]).transform(X)
        return float(np.mean(_predictions((H[:half], y[:half]), H[half:]) != y[half:]))

    return min(candidates, key=held_out_error)


def _learners(
    task: Task, seed: int, nodes: int, max_iter: int, ordinary_max_iter: int, device: str
) -> dict[str, Any]:
    by_gradient = partial(lae.SparseAutoencoder, nodes, random_state=seed, device=device)
    ordinary = partial(by_gradient, sparsity_weight=0, max_iter=ordinary_max_iter, tol=CONVERGED)
    elm = partial(lae.AutoencoderLayer, nodes, random_state=seed, device=device)
    literal = partial(elm, literal=True, gain=1.0, precision="float64")
    return {
        "sparse": by_gradient(max_iter=max_iter),
        "ordinary": _best(
            [ordinary(weight_decay=decay) for decay in _DECAYS],
            task,
            max_iter=min(ordinary_max_iter, _TRIAL_ITERATIONS),
        ),
        "elm-paper": _best(
            [literal(ae_ridge=len(task.unlabelled) * ridge) for ridge in _RIDGES_A_ROW], task
        ),
        "elm-tuned": _best(
            [elm(ae_ridge=r, gain=g) for r, g in product((0.1, 1.0, 10.0), (1.0, 2.0, 4.0))], task
        ),
        "raw": FunctionTransformer(lambda X: X.reshape(len(X), -1)),
    }


def run(
    task: Task, seed: int, threads: int, labelled: list[int], device: str = "cpu", **sizes: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Choosing the learners' settings also warms them up, and is not timed."""
    learners = _learners(task, seed, device=device, **sizes)
    (X, y), (X_test, y_test) = task.train, task.test
    rng = np.random.default_rng(seed)
    subsets = {count: some_of_each(y, count, rng) for count in sorted(labelled) if count < len(y)}
    runs, arrays = [], {"labels": y_test}
    for name, learner in learners.items():
        row: dict[str, Any] = {"features": name, "seed": seed}
        with measured(threads, row, "learn_seconds"):
            learner.fit(task.unlabelled)
        with measured(threads, row, "classify_seconds"):
            F, F_test = learner.transform(X), learner.transform(X_test)
            predicted = arrays[f"predictions_{name}"] = _predictions((F, y), F_test)
        if isinstance(learner, lae.SparseAutoencoder):
            row |= {"cost": learner.cost_, "iterations": learner.n_iter_}
            row |= {"converged": learner.n_iter_ < learner.max_iter, "decay": learner.weight_decay}
        runs.append({**row, "labelled": len(y), "accuracy": 100 * np.mean(predicted == y_test)})
        for count, rows in subsets.items():
            accuracy = 100 * np.mean(_predictions((F[rows], y[rows]), F_test) == y_test)
            runs.append({"features": name, "seed": seed, "labelled": count, "accuracy": accuracy})
    sparse = learners["sparse"]
    arrays |= {"filters": sparse.W_.T.reshape(-1, *X.shape[1:]), "history": sparse.history_}
    return {"seed": seed, "cost": sparse.cost_, "runs": runs, **hardware(device)}, arrays
