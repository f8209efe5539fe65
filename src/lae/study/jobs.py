"""The ELM jobs of the sweep. Each returns a record: its metrics, and arrays to keep."""

import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import psutil
from joblib import cpu_count
from threadpoolctl import threadpool_limits

import lae
from lae.study.machine import machine
from lae.study.records import Part
from lae.support.parallel import thread_count

_WEIGHTS_KEPT = 12
_MOST_REPEATS, _REPEAT_SECONDS = 3, 4  # a timing is repeated until it reaches either


@contextmanager
def measured(threads: int, metrics: dict[str, Any], key: str) -> Iterator[None]:
    """Record the block's seconds under `key`, with the threads and the memory that it used."""
    with threadpool_limits(min(threads, cpu_count())):
        before, started = psutil.Process().memory_info().rss, time.perf_counter()
        yield
        metrics[key], metrics["threads"] = time.perf_counter() - started, thread_count()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    metrics["peak_memory_mb"] = peak / 1e6
    metrics.setdefault("added_memory_mb", max(peak - before, 0) / 1e6)


def hardware(device: str) -> dict[str, Any]:
    described = machine(device)
    return {"device": described["device"], "machine": described}


def _warm_up(name: str, train: Part, settings: dict[str, Any]) -> None:
    """A tiny fit loads the libraries and kernels, so that the timed one does not."""
    X, y = train
    first_of_each = np.unique(y, return_index=True)[1]
    rows = np.r_[first_of_each, : min(len(X), 128)]
    lae.make_model(name, **{**settings, "n_hidden": 32}).fit(X[rows], y[rows])


def fit(
    name: str, settings: dict[str, Any], seed: int, threads: int, train: Part, test: Part
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Train one model, and score it on both parts."""
    model = lae.make_model(name, **settings, random_state=seed)
    metrics: dict[str, Any] = {"n_hidden": settings["n_hidden"][-1], "seed": seed}
    with measured(threads, metrics, "fit_seconds"):
        model.fit(*train)
    with measured(threads, metrics, "predict_seconds"):
        predictions, refit = model.predict(test[0]), model.predict(train[0])
    metrics["train_error"] = 100 * float(np.mean(refit != train[1]))
    metrics["test_error"] = 100 * float(np.mean(predictions != test[1]))
    metrics["readout_ridge"], metrics["n_classes"] = 1 / model.C_, len(model.classes_)
    metrics["layers"] = [_described(layer) for layer in model.layers_]
    return {**metrics, **hardware(model.device)}, {
        "predictions": predictions,
        "wrong": predictions != test[1],
        "weights": _some_weights(model),
    }


def _described(layer: Any) -> dict[str, Any]:
    """What Tables 1 and 2 show, read off the fitted layer."""
    return {
        "inputs": layer.n_features_in_,
        "nodes": layer.n_features_out_,
        "orthogonal": getattr(layer, "orthogonal", False),
        "bias": bool(np.any(getattr(layer, "b_", 0))),
        "by_class": layer.needs_classes,
        "local": hasattr(layer, "rectangles_"),
        "ridge": getattr(layer, "ae_ridge_", None),
    }


def _some_weights(model: Any) -> np.ndarray:
    """A few nodes of the first layer, spread over its blocks, as images."""
    first = model.layers_[0]
    if hasattr(first, "filters_"):
        W, shape = first.filters_[0], (first.filter_size[0], first.filter_size[0], -1)
    elif hasattr(first, "W_"):
        W, shape = first.W_, model.image_shape_
    else:  # a layer of another kind is shown blank
        W, shape = np.zeros((1, 1)), (1, 1, 1)
    nodes = np.linspace(0, W.shape[1] - 1, _WEIGHTS_KEPT).astype(int)
    return W[:, nodes].T.reshape(len(nodes), *shape)


def timed(
    name: str, settings: dict[str, Any], seed: int, threads: int, train: Part, layers_only: bool
) -> dict[str, Any]:
    """Time a whole fit, or only the input weights, after a warm-up. The quickest run counts."""
    _warm_up(name, train, settings)
    runs: list[dict[str, Any]] = []
    while len(runs) < _MOST_REPEATS and sum(run["seconds"] for run in runs) < _REPEAT_SECONDS:
        model = lae.make_model(name, **settings, random_state=seed)
        runs.append({"n_hidden": settings["n_hidden"][-1], "seed": seed})
        with measured(threads, runs[-1], "seconds"):
            (model.fit_layers if layers_only else model.fit)(*train)
    # Only the first run shows the memory: later ones reuse what it freed.
    return {**runs[0], "seconds": min(run["seconds"] for run in runs), **hardware(model.device)}
