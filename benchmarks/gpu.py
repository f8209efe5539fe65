"""On a GPU, from NumPy arrays on the host: lae, a plain PyTorch ELM, and a CNN in a CUDA graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks import inputs
from benchmarks.contender import Contender, Predict
from benchmarks.measuring import Row, alone, seconds_of
from benchmarks.ours import ImageModel

_SEEDS = range(5)


@dataclass(frozen=True)
class PlainElm(Contender):
    """HᵀH and a Cholesky factor, with lae's scaling and about its ridge."""

    nodes: int
    tf32: bool

    @property
    def name(self) -> str:
        return "plain TF32" if self.tf32 else "plain float32"

    @property
    def size(self) -> str:
        return f"K = {self.nodes}"

    def fit(self, X: np.ndarray, y: np.ndarray, seed: int) -> Predict:
        import torch

        torch.set_float32_matmul_precision("high" if self.tf32 else "highest")
        torch.manual_seed(seed)
        W = torch.randn(X[0].size, self.nodes, device="cuda") / X[0].size ** 0.5
        b = 4 * torch.rand(self.nodes, device="cuda") - 2

        def hidden(X: np.ndarray) -> Any:
            rows = torch.tensor(X, device="cuda").flatten(1).float()
            rows = (rows - rows.mean(1, keepdim=True)) / rows.std(1, keepdim=True)
            return torch.addmm(b, rows, W).sigmoid_()

        H, T = hidden(X), torch.eye(10, device="cuda")[torch.tensor(y, device="cuda").long()]
        H -= (mean := H.mean(0))
        gram = H.T @ H
        gram.diagonal().add_(0.05 * (self.nodes / len(X)) ** 1.5 * gram.diagonal().mean())
        beta = torch.cholesky_solve(H.T @ T, torch.linalg.cholesky(gram))
        return lambda X: ((hidden(X) - mean) @ beta + T.mean(0)).argmax(1).cpu().numpy()


def _fits(contender: Contender, data: inputs.Data) -> Row:
    """The first call, which starts the device. Then several seeds' median time and mean error."""
    import torch

    (X, y, X_test, y_test), fitted, seconds, errors = data.load(), [], [], []

    def fit(seed: int) -> None:
        fitted.append(contender.fit(X, y, seed))
        torch.cuda.synchronize()

    for seed in 0, *_SEEDS:
        seconds.append(seconds_of(fit, seed))
        errors.append(100 * np.mean(fitted.pop()(X_test) != y_test))
    row = {"data": data.name, "who": contender.name, "size": contender.size}
    row |= {"seconds": np.median(seconds[1:]), "first call": seconds[0]}
    return row | {"error": np.mean(errors[1:]), "device": torch.cuda.get_device_name()}


def _ours(model: str, nodes: int | None = None) -> Contender:
    return ImageModel(model, nodes, settings={"device": "cuda"})


def gpu() -> Iterator[Row]:
    from benchmarks.cnn import CnnInAGraph

    on_mnist: list[Contender] = []
    for nodes in 6000, 15_000:
        on_mnist += [_ours("elm", nodes), PlainElm(nodes, False), PlainElm(nodes, True)]
    on_mnist += [_ours("rf-c2elm", 15_000), _ours("rf-c2elm", 50_000), _ours("conv-kelm")]
    # The rates and shifts are those that the CPU's race chose.
    on_mnist += [CnnInAGraph(*size, 0.02, 1) for size in ((32, 2), (32, 4), (64, 8))]
    for each in on_mnist:
        yield alone(_fits, each, inputs.MNIST)
    for each in _ours("conv-kelm"), CnnInAGraph(64, 8, 0.01, 0):
        yield alone(_fits, each, inputs.FASHION)
