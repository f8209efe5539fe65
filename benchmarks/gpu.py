"""On a GPU, from NumPy arrays on the host: lae, a plain PyTorch ELM, and a CNN in a CUDA graph."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import lae
from benchmarks.measuring import Row, measure

_REPEATS = 5
# (width, epochs, learning rate, shift), the last two as the CPU's race chose them on held-out rows
_CNNS = {
    "mnist": [(32, 2, 0.02, 1), (32, 4, 0.02, 1), (64, 4, 0.02, 1), (64, 8, 0.02, 1)],
    "fashion-mnist": [(64, 8, 0.01, 0)],
}
Predict = Callable[[np.ndarray], np.ndarray]


def _ours(name: str, nodes: int | None, X: np.ndarray, y: np.ndarray, seed: int) -> Predict:
    return lae.make_model(name, n_hidden=nodes, random_state=seed, device="cuda").fit(X, y).predict


def _plain(precision: str, nodes: int, X: np.ndarray, y: np.ndarray, seed: int) -> Predict:
    """HᵀH and a Cholesky factor, with lae's scaling and about its ridge."""
    import torch

    torch.set_float32_matmul_precision(precision)
    torch.manual_seed(seed)
    W = torch.randn(X[0].size, nodes, device="cuda") / X[0].size ** 0.5
    b = 4 * torch.rand(nodes, device="cuda") - 2

    def hidden(X: np.ndarray) -> Any:
        rows = torch.tensor(X, device="cuda").flatten(1).float()
        rows = (rows - rows.mean(1, keepdim=True)) / rows.std(1, keepdim=True)
        return torch.addmm(b, rows, W).sigmoid_()

    H, T = hidden(X), torch.eye(10, device="cuda")[torch.tensor(y, device="cuda").long()]
    H -= (mean := H.mean(0))
    gram = H.T @ H
    gram.diagonal().add_(0.05 * (nodes / len(X)) ** 1.5 * gram.diagonal().mean())
    beta = torch.cholesky_solve(H.T @ T, torch.linalg.cholesky(gram))
    torch.set_float32_matmul_precision("highest")
    return lambda X: ((hidden(X) - mean) @ beta + T.mean(0)).argmax(1).cpu().numpy()


def _cnn(settings: tuple[Any, ...], X: np.ndarray, y: np.ndarray, seed: int) -> Predict:
    from benchmarks import cnn

    return cnn.train_in_a_graph(X, y, *settings, seed)


def _row(who: str, size: object, data: str, fit: Callable[..., Predict]) -> Row:
    """The median time and mean error of several seeds, after a warm-up."""
    import torch

    X, y, X_test, y_test = lae.load_dataset(data)
    seconds, errors = [], []
    for seed in 0, *range(_REPEATS):
        torch.cuda.synchronize()
        started, predict = time.perf_counter(), fit(X, y, seed)
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - started)
        errors.append(100 * np.mean(predict(X_test) != y_test))
        del predict
    row = {"data": data, "who": who, "size": str(size), "seconds": np.median(seconds[1:])}
    return row | {"error": np.mean(errors[1:]), "device": torch.cuda.get_device_name()}


def gpu() -> Iterator[Row]:
    for nodes in 6000, 15_000:
        yield _row("elm", nodes, "mnist", partial(_ours, "elm", nodes))
        for who, precision in {"plain float32": "highest", "plain TF32": "high"}.items():
            yield _row(who, nodes, "mnist", partial(_plain, precision, nodes))
    for nodes in 15_000, 50_000:
        yield _row("rf-c2elm", nodes, "mnist", partial(_ours, "rf-c2elm", nodes))
    for data, cnns in _CNNS.items():
        yield _row("conv-kelm", "default", data, partial(_ours, "conv-kelm", None))
        for settings in cnns:
            size = f"w = {settings[0]}, {settings[1]} epochs"
            yield _row("CNN", size, data, partial(_cnn, settings))
    for who, nodes in ("elm", 15_000), ("conv-kelm", None):
        cold = measure("first_fit", who=who, nodes=nodes, device="cuda")
        yield {"data": "mnist", "who": f"{who}, first call", "size": str(nodes)} | {
            "seconds": cold["seconds"]
        }
