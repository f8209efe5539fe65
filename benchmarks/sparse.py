"""The lab report's auto-encoder, against PyTorch's L-BFGS: the time to reach one cost."""

import time
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

import lae
from benchmarks import inputs
from benchmarks.measuring import Row, alone
from lae.study.self_taught import make_task

TARGET_COST = 11.66
HIDDEN, RHO, DECAY, BETA, MAX_ITER = 200, 0.1, 3e-3, 3.0, 600


def _start(d: int) -> np.ndarray:
    weights = np.random.default_rng(0).uniform(-1, 1, 2 * d * HIDDEN) * np.sqrt(
        6 / (d + HIDDEN + 1)
    )
    return np.r_[weights, np.zeros(HIDDEN + d)]


def _split(theta, d):
    size = d * HIDDEN
    return (
        theta[:size].reshape(d, HIDDEN),
        theta[size : 2 * size].reshape(HIDDEN, d),
        theta[2 * size : -d],
        theta[-d:],
    )


def _unlabelled() -> np.ndarray:
    return make_task(*inputs.MNIST.load()[:2], in_file_order=True).unlabelled.reshape(-1, 784)


def with_lae() -> Row:
    seconds, rows, costs = lae.SparseAutoencoder(random_state=0).fit(X := _unlabelled()).history_.T
    first = np.flatnonzero((rows == len(X)) & (costs <= TARGET_COST))[0]
    return {"who": "SparseAutoencoder", "seconds": seconds[first], "cost": costs[first]}


def with_torch() -> Row:
    """float32 PyTorch, with its L-BFGS and a strong Wolfe line search."""
    import torch

    torch.optim.LBFGS([torch.zeros(1)])  # the first optimiser imports much
    X, started = _unlabelled(), time.perf_counter()
    images, (n, d) = torch.tensor(X, dtype=torch.float32), X.shape
    theta = torch.tensor(_start(d), dtype=torch.float32, requires_grad=True)
    optimiser = torch.optim.LBFGS([theta], max_iter=MAX_ITER, line_search_fn="strong_wolfe")
    costs = []

    def cost() -> torch.Tensor:
        optimiser.zero_grad()
        W1, W2, b1, b2 = _split(theta, d)
        H = torch.addmm(b1, images, W1).sigmoid_()
        output, mean = torch.addmm(b2, H, W2).sigmoid_(), H.mean(0)
        divergence = RHO * (RHO / mean).log() + (1 - RHO) * ((1 - RHO) / (1 - mean)).log()
        value = torch.nn.functional.mse_loss(output, images, reduction="sum") / (2 * n)
        value = (
            value + DECAY / 2 * (W1.square().sum() + W2.square().sum()) + BETA * divergence.sum()
        )
        costs.append(value.item())
        if costs[-1] <= TARGET_COST:
            raise StopIteration
        value.backward()
        return value

    with suppress(StopIteration):
        optimiser.step(cost)
    return {"who": "PyTorch", "seconds": time.perf_counter() - started, "cost": min(costs)}


def sparse() -> Iterator[Row]:
    return map(alone, (with_lae, with_torch))
