"""One measurement, in a process of its own: `python -m benchmarks.worker TASK JSON`."""

import json
import sys
import tempfile
import time
import timeit
import tracemalloc
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, ParameterGrid, PredefinedSplit

import lae
from benchmarks import inputs
from benchmarks.peers import ACTIVATIONS, Peer
from lae.backends import integer
from lae.study.jobs import measured
from lae.study.machine import machine
from lae.study.self_taught import make_task
from lae.support.parallel import parallel_map, slices, thread_count

RIDGES = np.logspace(-6, 1, 8)
TARGET_COST = 11.66


def _inputs(who: str, data: str) -> tuple[np.ndarray, ...]:
    X, y, X_test, y_test = inputs.load(data)
    if who in ACTIVATIONS:
        X, X_test = inputs.for_peers(X, X_test)
    return X, y, X_test, y_test


def _model(who: str, data: str, nodes: int, **settings: Any) -> Any:
    settings, regression = {"random_state": 0, **settings}, data.startswith("targets")
    if who in ACTIVATIONS:
        return Peer(who, nodes, regression=regression, **settings)
    if data.startswith(("classes", "targets")):
        return (lae.ELMRegressor if regression else lae.ELMClassifier)(nodes, **settings)
    return lae.make_model(who.removeprefix("tuned "), n_hidden=nodes, **settings)


def _error(predicted: np.ndarray, y: np.ndarray) -> float:
    """In percent, or the root mean square for real targets."""
    return float(
        np.sqrt(np.mean((predicted - y) ** 2))
        if y.dtype.kind == "f"
        else 100 * np.mean(predicted != y)
    )


def _timed(work: Any, budget: float = 1.5) -> dict[str, float]:
    """The median of as many calls as fit in `budget` seconds, and the first call's memory."""
    result: dict[str, float] = {}
    with measured(thread_count(), result, "seconds"):
        work()
    repeats = min(200, int(budget / result["seconds"]))
    result["seconds"] = float(
        np.median([result["seconds"], *timeit.repeat(work, number=1, repeat=repeats)])
    )
    return result


def fit(
    who: str,
    data: str,
    nodes: int,
    rows: int | None = None,
    kernel: bool = True,
    predict: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    if not kernel:
        integer.has_integer_kernel = lambda: False
    model, (X, y, X_test, y_test) = _model(who, data, nodes, **settings), _inputs(who, data)
    some = np.random.default_rng(0).permutation(len(X))[:150]
    model.fit(X[some], y[some])  # a warm-up
    result = _timed(lambda: model.fit(X[:rows], y[:rows]))
    if predict:
        result["predict_seconds"] = _timed(lambda: model.predict(X_test))["seconds"]
        images = cycle(X_test[:200, None])  # our time depends on the amount of ink
        result["predict_one_seconds"] = _timed(lambda: model.predict(next(images)))["seconds"]
    if predict and who in lae.MODELS:
        with tempfile.TemporaryDirectory() as scratch:
            lae.save(model, path := Path(scratch, "model.npz"), frozen=True)
            result["file_mb"] = path.stat().st_size / 1e6
    return {**result, "error": _error(model.predict(X_test), y_test)}


def choose_settings(who: str, data: str, nodes: int) -> dict[str, Any]:
    """On held-out rows: the quickest activation that costs little accuracy, at its best."""
    if who in ACTIVATIONS:  # 18 trials for everyone
        gains = (0.5, 1, 2) if len(ACTIVATIONS[who]) > 1 else (0.35, 0.5, 0.7, 1, 1.4, 2)
        grid = {"activation": ACTIVATIONS[who], "gain": gains, "alpha": (0.1, 10, 300)}
    else:  # our ridge sets itself
        grid = {"activation": ("sigmoid", "relu6"), "gain": (0.5, 1, 2), "bias": (0.3, 1, 3)}
    X, y, X_held, y_held = _inputs(who, data)
    if data != "held-out":
        (X, X_held), (y, y_held) = (np.split(array, [len(X) * 3 // 4]) for array in (X, y))
    trials = []
    for settings in ParameterGrid(grid):
        started = time.perf_counter()
        model = _model(who, data, nodes, **settings).fit(X, y)
        trials.append(
            (_error(model.predict(X_held), y_held), time.perf_counter() - started, settings)
        )
    good = [trial for trial in trials if trial[0] <= 1.03 * min(error for error, *_ in trials)]
    seconds = {
        name: np.median([t for _, t, s in trials if s["activation"] == name])
        for name in grid["activation"]
    }
    return {"settings": min(good, key=lambda trial: (seconds[trial[2]["activation"]], trial[0]))[2]}


def stream(who: str, data: str, nodes: int) -> dict[str, Any]:
    X, y, X_test, _ = _inputs(who, data)

    def work() -> None:
        fresh = _model(who, data, nodes)
        for batch in slices(len(X), 1000):
            fresh.partial_fit(X[batch], y[batch], classes=range(10))
        fresh.predict(X_test[:1])

    _model(who, data, nodes).fit(X[:150], y[:150])  # a warm-up
    return _timed(work)


def choose_ridge(who: str, data: str, nodes: int, **settings: Any) -> dict[str, Any]:
    model, (X, y, X_test, y_test) = _model(who, data, nodes, **settings), _inputs(who, data)
    if who in ACTIVATIONS:
        held_out = np.arange(len(X)) % 8 == 0  # about as many rows as lae judges by
        folds = PredefinedSplit(np.where(held_out, 0, -1))
        model = GridSearchCV(model, {"alpha": RIDGES * len(X) / 3}, cv=folds)
    else:
        model.set_params(ridge=RIDGES.tolist())
    return {**_timed(lambda: model.fit(X, y)), "error": _error(model.predict(X_test), y_test)}


def cnn(data: str, settings: list[Any]) -> dict[str, Any]:
    from benchmarks.cnn import train

    X, y, X_test, y_test = inputs.load(data)
    train(X[:512], y[:512], *settings)  # a warm-up
    started = time.perf_counter()
    predict = train(X, y, *settings)
    return {"seconds": time.perf_counter() - started, "error": _error(predict(X_test), y_test)}


def sparse(who: str) -> dict[str, Any]:
    """The time to bring the cost on all rows down to TARGET_COST."""
    from benchmarks import sparse_baselines

    X = make_task(*inputs.load("mnist")[:2], in_file_order=True).unlabelled.reshape(-1, 784)
    if who == "lae":
        seconds, rows, costs = lae.SparseAutoencoder(random_state=0).fit(X).history_.T
        first = np.flatnonzero((rows == len(X)) & (costs <= TARGET_COST))[0]
        return {"seconds": seconds[first], "cost": costs[first]}
    if who == "torch":
        import torch  # noqa: F401  (before the clock starts)
    started = time.perf_counter()
    cost = getattr(sparse_baselines, f"with_{who}")(X, TARGET_COST)
    return {"seconds": time.perf_counter() - started, "cost": cost}


def sparse_memory(copies: int) -> dict[str, Any]:
    X, y, *_ = inputs.load("mnist")
    X = np.tile(X[y >= 5], (copies, 1, 1))
    tracemalloc.start()
    lae.SparseAutoencoder(max_iter=1).fit(X)
    return {
        "added_memory_mb": tracemalloc.get_traced_memory()[1] / 1e6,
        "activations_mb": len(X) * 800 / 1e6,
    }


def plain_read(path: str) -> dict[str, Any]:
    """The quickest few lines that read the same files."""
    from PIL import Image

    readers = {
        "idx": lambda: [np.fromfile(file, np.uint8) for file in Path(path).iterdir()],
        "digits.csv": lambda: np.loadtxt(path, np.uint8, delimiter=",", skiprows=1),
        "images": lambda: [np.asarray(Image.open(file)) for file in Path(path).glob("*/*.png")],
    }
    return _timed(readers[Path(path).name])


def first_fit(who: str, nodes: int | None, device: str) -> dict[str, Any]:
    """With importing PyTorch and starting the device."""
    X, y, *_ = inputs.load("mnist")
    model, started = lae.make_model(who, n_hidden=nodes, device=device), time.perf_counter()
    model.fit(X, y)
    return {"seconds": time.perf_counter() - started}


def peak_rates() -> dict[str, Any]:
    """Billions of operations a second, in products that fit in cache."""
    rates = {}
    for name, types, multiply in (
        ("int8", "Bb", integer.quickest_product),
        ("float32", "ff", np.matmul),
    ):
        a, b = np.ones((1024, 4096), types[0]), np.ones((4096, 512), types[1])
        seconds = _timed(lambda a=a, b=b, f=multiply: parallel_map(lambda _: f(a, b), range(8)))[
            "seconds"
        ]
        rates[name] = 8 * 2 * a.size * 512 / seconds / 1e9
    return {**rates, "machine": machine(), "threads": thread_count()}


if __name__ == "__main__":
    print("\n" + json.dumps(globals()[sys.argv[1]](**json.loads(sys.argv[2]))))
