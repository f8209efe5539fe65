"""The lab report's sparse auto-encoder cost, in variables that suit L-BFGS.

The encoder sees x − mean and the decoder sees h − ρ. Both shifts fold into the biases, which are
not penalised, so the cost is the report's own.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import logit
from sklearn.utils.extmath import randomized_svd

from lae.backends.devices import placed, rows_at_once
from lae.backends.operations import sigmoid
from lae.steps.scaled import Scaled
from lae.support.arrays import device_of, on_host
from lae.support.parallel import parallel_map, slices

_TILE_ROWS = 256
_MAX_SHARDS = 8  # each sums its own gradient; a fixed number keeps the sum free of the thread count


@dataclass(frozen=True)
class SparseCost:
    mean: np.ndarray  # of the pixels; its type sets the arithmetic
    n_hidden: int
    sparsity: float
    weight_decay: float
    sparsity_weight: float

    def split(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Views of W₁ (d, K), W₂ (K, d), and the biases in the shifted variables."""
        d, k = len(self.mean), self.n_hidden
        W1, W2, c1, c2 = np.split(theta, np.cumsum([d * k, d * k, k]))
        return W1.reshape(d, k), W2.reshape(k, d), c1, c2

    def weights(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """W₁, W₂, b₁ and b₂ as the report has them."""
        W1, W2, c1, c2 = self.split(theta)
        return W1, W2, c1 - self.mean @ W1, c2 - self.sparsity * W2.sum(axis=0)

    def start(self, rng: np.random.Generator) -> np.ndarray:
        """The report's random weights, with biases that give the target sparsity and mean image."""
        d, k = len(self.mean), self.n_hidden
        weights = rng.uniform(-1, 1, 2 * d * k) * np.sqrt(6 / (d + k + 1))
        biases = logit(np.r_[np.full(k, self.sparsity), np.clip(self.mean, 1e-3, 1 - 1e-3)])
        return np.r_[weights, biases].astype(self.mean.dtype)

    def __call__(self, X: Scaled, theta: np.ndarray) -> tuple[float, np.ndarray]:
        """The cost and its gradient. Only the activations are held for all rows."""
        W1, W2, b1, b2 = self.weights(theta)
        n, rho, dtype = len(X), self.sparsity, theta.dtype.type
        device = device_of(theta)
        tiles = slices(n, rows_at_once(device, 4 * X.width, _TILE_ROWS))
        H = np.empty((n, self.n_hidden), dtype, like=theta)

        def encode(tile: slice) -> np.ndarray:
            z = np.matmul(X[tile].on(device).values(dtype), W1, out=H[tile])
            z += b1
            return on_host(sigmoid(z, z).sum(axis=0, dtype=np.float64))

        rho_hat = np.clip(np.sum(parallel_map(encode, tiles), axis=0) / n, 1e-12, 1 - 1e-12)
        divergence = rho * np.log(rho / rho_hat) + (1 - rho) * np.log((1 - rho) / (1 - rho_hat))
        push = (self.sparsity_weight * ((1 - rho) / (1 - rho_hat) - rho / rho_hat)).astype(dtype)

        def backward(shard: list[slice]) -> tuple[float, np.ndarray]:
            squares, gradient = 0.0, np.zeros_like(theta)
            dW1, dW2, db1, db2 = self.split(gradient)
            for tile in shard:
                x, h = X[tile].on(device).values(dtype), H[tile]
                output = h @ W2
                output += b2
                delta2 = sigmoid(output, output) - x
                squares += np.vecdot(delta2, delta2).sum(dtype=np.float64)
                delta2 *= output
                delta2 *= np.subtract(1, output, out=output)
                delta1 = (delta2 @ W2.T + push) * h * (1 - h)
                dW1 += x.T @ delta1
                dW2 += h.T @ delta2
                db1 += delta1.sum(axis=0)
                db2 += delta2.sum(axis=0)
            return squares, gradient

        n_shards = min(_MAX_SHARDS, len(tiles))
        shards = parallel_map(backward, [tiles[first::n_shards] for first in range(n_shards)])
        gradient = sum((part for _, part in shards[1:]), shards[0][1]) / n
        dW1, dW2, db1, db2 = self.split(gradient)
        dW1 += self.weight_decay * W1 - np.outer(self.mean, db1)
        dW2 += self.weight_decay * W2 - rho * db2
        norms = sum(np.vecdot(W, W).sum(dtype=np.float64) for W in (W1, W2))
        squares = sum(part for part, _ in shards)
        cost = (
            squares / (2 * n)
            + self.weight_decay / 2 * norms
            + self.sparsity_weight * divergence.sum()
        )
        return float(cost), gradient

    def preconditioner(
        self, sample: np.ndarray, device: str = "cpu"
    ) -> Callable[[np.ndarray], np.ndarray]:
        """A rough inverse Hessian: the pixels' covariance for W₁, and a diagonal for the rest.

        The factors are typical squared slopes of the sigmoids. They affect speed, not the optimum.
        """
        centred = sample - self.mean
        _, singular, axes = randomized_svd(
            centred, min(100, *centred.shape), n_iter=2, random_state=0
        )
        decay = max(self.weight_decay, 1e-4)
        along_axes = decay + 0.02 * singular**2 / len(sample)
        elsewhere = along_axes[-1]
        correction = (1 / along_axes - 1 / elsewhere)[:, None]
        output_curvature = 0.15 * centred.var(axis=0)
        axes, correction = placed(axes, device), placed(correction, device)

        def precondition(gradient: np.ndarray) -> np.ndarray:
            result = np.empty_like(gradient)
            (dW1, dW2, db1, db2), (W1, W2, c1, c2) = self.split(gradient), self.split(result)
            W1[:] = dW1 / elsewhere + axes.T @ (correction * (axes @ dW1))
            W2[:] = dW2 / (decay + 0.1 * output_curvature)
            c1[:] = db1 / (0.02 + 0.05 * self.sparsity_weight)
            c2[:] = db2 / (1e-3 + output_curvature)
            return result

        return precondition
