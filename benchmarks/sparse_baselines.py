"""The lab report's auto-encoder as one would first write it. Each runs until it reaches a cost."""

from contextlib import suppress

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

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


def with_scipy(X: np.ndarray, target: float) -> float:
    """float64 NumPy, with SciPy's L-BFGS-B."""
    X, (n, d) = X.astype(np.float64), X.shape

    def cost(theta: np.ndarray) -> tuple[float, np.ndarray]:
        W1, W2, b1, b2 = _split(theta, d)
        H = expit(X @ W1 + b1)
        output, mean = expit(H @ W2 + b2), H.mean(axis=0)
        error = output - X
        divergence = RHO * np.log(RHO / mean) + (1 - RHO) * np.log((1 - RHO) / (1 - mean))
        value = np.vdot(error, error) / (2 * n) + DECAY / 2 * (np.sum(W1**2) + np.sum(W2**2))
        delta2 = error * output * (1 - output)
        delta1 = (delta2 @ W2.T + BETA * ((1 - RHO) / (1 - mean) - RHO / mean)) * H * (1 - H)
        parts = (
            X.T @ delta1 / n + DECAY * W1,
            H.T @ delta2 / n + DECAY * W2,
            delta1.mean(0),
            delta2.mean(0),
        )
        return value + BETA * divergence.sum(), np.concatenate([part.ravel() for part in parts])

    def stop(intermediate_result) -> None:
        if intermediate_result.fun <= target:
            raise StopIteration

    return minimize(
        cost, _start(d), jac=True, method="L-BFGS-B", callback=stop, options={"maxiter": MAX_ITER}
    ).fun


def with_torch(X: np.ndarray, target: float) -> float:
    """float32 PyTorch, with its L-BFGS and a strong Wolfe line search."""
    import torch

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
        if costs[-1] <= target:
            raise StopIteration
        value.backward()
        return value

    with suppress(StopIteration):
        optimiser.step(cost)
    return min(costs)
