"""The convolutional models against a CNN, and on data that is harder than MNIST."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import lae
from benchmarks import traits
from benchmarks.measuring import Row, measure
from lae.layers.distortion import distorted

SEEDS = range(5)
# (width, epochs, learning rate, shift), from trials on held-out training rows
CNNS = {
    "mnist": [
        (16, 1, 0.02, 0),
        (16, 2, 0.02, 1),
        (16, 4, 0.02, 1),
        (24, 4, 0.02, 1),
        (32, 6, 0.02, 1),
    ],
    "fashion-mnist": [(16, 3, 0.01, 0), (24, 5, 0.01, 0)],
    "cifar10": [(24, 3, 0.01, 1)],
}
SIZES: dict[tuple[str, str], dict[str, Any]] = {
    ("conv-kelm", "tiny"): {"nodes": 3000, "n_filters": (12, 64), "n_axes": 256, "rows": 15_000},
    ("conv-kelm", "small"): {"nodes": 4000, "n_filters": (12, 64), "n_axes": 256, "rows": 20_000},
    ("conv-kelm", "default"): {"nodes": None},
    ("conv-kelm", "large"): {"nodes": 14_000, "n_filters": (24, 128), "n_copies": 1},
    ("conv-lae", "small"): {"nodes": 2000, "n_filters": (8, 48), "rows": 15_000},
    ("conv-lae", "default"): {"nodes": None},
}


def _against_cnns(name: str, data: str, sizes: list[tuple[str, str]]) -> Iterator[Row]:
    for seed in SEEDS:
        for who, size in sizes:
            options = {**SIZES[who, size], "predict": not seed and size == "default"}
            row = measure("fit", who=who, data=data, random_state=seed, **options)
            yield {**row, "data": name, "size": size}
        # Where the CNN is slow and its error large, three seeds tell enough.
        for width, epochs, rate, shift in CNNS[name] if name == "mnist" or seed < 3 else ():
            row = measure("cnn", data=data, settings=[width, epochs, seed, rate, shift])
            size = f"w = {width}, {epochs} epoch{'s' * (epochs > 1)}"
            yield {**row, "data": name, "who": "CNN", "size": size}


def race() -> Iterator[Row]:
    return _against_cnns("mnist", "mnist", list(SIZES))


def fashion() -> Iterator[Row]:
    return _against_cnns("fashion-mnist", "fashion-mnist", [("conv-kelm", "default")])


def cifar10(folder: Path) -> Iterator[Row]:
    """Alex Krizhevsky's CIFAR-10, in any form that `lae.load_dataset` reads."""
    X, y, X_test, y_test = lae.load_dataset(folder)
    y, y_test = (np.searchsorted(np.unique(y), labels) for labels in (y, y_test))
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(path := f"{scratch}/set.npz", X_train=X, y_train=y, X_test=X_test, y_test=y_test)
        yield from _against_cnns("cifar10", path, [("conv-kelm", "default")])


def odd_tasks() -> Iterator[Row]:
    """Errors alone, so these share a process."""
    X, y, X_test, y_test = lae.load_dataset("mnist")
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        tasks = {
            f"{n} examples a class": (*traits.few(X, y, rng, n), X_test, y_test) for n in (5, 100)
        }
        tasks["10% wrong labels"] = X, traits.with_wrong_labels(y, rng), X_test, y_test
        tasks["600 shapes"] = traits.shapes(X, rng)
        for name, make in traits.TASKS.items() if not seed else ():
            tasks[name] = *make(X, y, rng), *make(X_test, y_test, rng)
        for name, (rows, labels, *test) in tasks.items():
            models = {
                who: lae.make_model(who, random_state=seed) for who in ("conv-kelm", "conv-lae")
            }
            for model in models.values():
                model.fit(rows, labels)
            if name == "10% wrong labels":
                n_kept = len(models["conv-kelm"].beta_)
                some = rng.permutation(len(rows))[:n_kept]
                on_random = lae.make_model("conv-kelm", n_hidden=n_kept, random_state=seed)
                models["conv-kelm on random rows"] = on_random.fit(rows[some], labels[some])
            for who, model in models.items():
                yield {"task": name, "who": who, "error": 100 - 100 * model.score(*test)}


def many_rows() -> Iterator[Row]:
    """MNIST, and then with nine distorted copies, which are distinct rows."""
    X, y, X_test, y_test = lae.load_dataset("mnist")
    rng = np.random.default_rng(0)
    more = np.concatenate([X, *(distorted((28, 28, 1), 0.05, rng, X) for _ in range(9))])
    with tempfile.TemporaryDirectory() as scratch:
        path = f"{scratch}/set.npz"
        np.savez(path, X_train=more, y_train=np.tile(y, 10), X_test=X_test, y_test=y_test)
        for data, n_rows in ("mnist", len(X)), (path, len(more)):
            yield {**measure("fit", who="conv-kelm", data=data, nodes=None), "data": n_rows}


def means(rows: pd.DataFrame) -> pd.DataFrame:
    """Over the seeds."""
    by_size = rows.groupby(["data", "who", "size"], sort=False)
    table = by_size.agg(
        seconds=("seconds", "mean"),
        error=("error", "mean"),
        lowest=("error", "min"),
        highest=("error", "max"),
    )
    return table.reset_index().sort_values(["who", "seconds"])


def summaries(suites: dict[str, pd.DataFrame]) -> Iterator[pd.DataFrame]:
    for name in sorted({"race", "fashion", "cifar10"} & set(suites), reverse=True):
        yield means(rows := suites[name]).round(
            {"seconds": 1, "error": 3, "lowest": 2, "highest": 2}
        )
        if "predict_seconds" in rows:
            used = ["data", "who", "predict_seconds", "predict_one_seconds", "file_mb"]
            yield rows[used].dropna().round(4)
    if "odd_tasks" in suites:
        errors = suites["odd_tasks"].pivot_table("error", "task", "who", sort=False)
        yield errors.round(2).reset_index()
    if "many_rows" in suites:
        yield suites["many_rows"][["data", "seconds", "peak_memory_mb", "error"]].round(2)
