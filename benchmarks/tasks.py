"""What is measured of a contender. Each is meant for a process of its own."""

from dataclasses import replace
from itertools import cycle

import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterGrid

from benchmarks.contender import Contender, Predict
from benchmarks.inputs import Data
from benchmarks.measuring import Row, median_seconds, seconds_of
from lae.study.jobs import measured
from lae.support.parallel import thread_count

_WARM_UP_ROWS, _TRIAL_ROWS = 512, 15_000
_AS_GOOD = 1.03  # times the least error


def _error(predicted: np.ndarray, y: np.ndarray) -> float:
    """In percent, or the root mean square for real targets."""
    if y.dtype.kind == "f":
        return float(np.sqrt(np.mean((predicted - y) ** 2)))
    return 100 * float(np.mean(predicted != y))


def fit(contender: Contender, data: Data, seed: int = 0, also_predict: bool = False) -> Row:
    X, y, X_test, y_test = data.load()
    X, X_test = contender.prepared(X, X_test)
    some = np.random.default_rng(0).permutation(len(X))[:_WARM_UP_ROWS]
    contender.fit(X[some], y[some], seed)
    row: Row = {"data": data.name, "who": contender.name, "size": contender.size, "seed": seed}
    with measured(thread_count(), row, "seconds"):
        predict = contender.fit(X, y, seed)
    row["seconds"] = median_seconds(lambda: contender.fit(X, y, seed), row["seconds"])
    row |= {"error": _error(predict(X_test), y_test), "ours": contender.is_ours}
    return row | (_predicting(predict, X_test) if also_predict else {})


def _predicting(predict: Predict, X: np.ndarray) -> Row:
    singles = cycle(X[:200, None])  # lae's time depends on the amount of ink
    return {
        "predict_seconds": median_seconds(lambda: predict(X)),
        "one_seconds": median_seconds(lambda: predict(next(singles))),
    }


def tuned(contender: Contender, data: Data) -> Contender:
    """On held-out training rows: the quicker activation if it costs little, at its best."""
    X, y, *_ = data.load()
    n_rows, held = min(len(X) * 3 // 4, _TRIAL_ROWS), slice(-min(len(X) // 4, 10_000), None)
    X, X_held = contender.prepared(X[:n_rows], X[held])

    def trial(settings: Row) -> Row:
        tried, fitted = replace(contender, **settings), []
        seconds = seconds_of(lambda: fitted.append(tried.fit(X, y[:n_rows], 0)))
        error = _error(fitted[0](X_held), y[held])
        return {"tried": tried, "relu": settings.get("relu", 0), "time": seconds, "error": error}

    trials = pd.DataFrame(map(trial, ParameterGrid(contender.trials)))
    trials["time"] = trials.groupby("relu")["time"].transform("median")
    good = trials[trials["error"] <= _AS_GOOD * trials["error"].min()]
    return good.sort_values(["time", "error"])["tried"].iloc[0]
