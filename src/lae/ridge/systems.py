"""The one ridge solver, in both forms: K × K from sums when N ≥ K, and N × N from rows."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lae.backends.devices import beside, memory_of
from lae.backends.linalg import (
    cholesky,
    least_squares,
    row_products,
    solve_factored,
    whitened_norms,
)
from lae.ridge.gram import Gram
from lae.ridge.rows import Rows
from lae.ridge.sample import Observations
from lae.steps.dense import Score
from lae.steps.kernel import Similarity
from lae.steps.program import Program
from lae.steps.scaled import Scaled, in_tiles
from lae.support.arrays import CPU, device_of, on_host
from lae.support.checks import check_memory
from lae.support.parallel import borrowed_threads, parallel_map, slices

FLOAT32_RIDGE = 1e-5  # the smallest relative ridge that a float32 factor is trusted with
FLOAT64_RIDGE = 1e-12  # and a float64 one: a smaller ridge may be lost in the rounding of the sums
_SMALL = 1500  # below this order, BLAS threads save less than their spinning costs the next step


@dataclass(frozen=True)
class Linear:
    beta: np.ndarray
    intercept: np.ndarray
    similarity: Similarity | None = field(default=None, kw_only=True)  # of a kernel readout

    def scores(self, H: Scaled) -> np.ndarray:
        """On the host."""
        if self.similarity is not None:
            return on_host(in_tiles(self.program, H).codes)
        return on_host((self.program(H) if H.in_seven_bits else self.program.apply(H)).codes)

    @cached_property
    def program(self) -> Program:
        score = Score(self.beta, self.intercept)
        if self.similarity is None:
            return Program((score,), "int8")
        return Program((self.similarity, score), self.similarity.precision)


@dataclass(frozen=True)
class Solution(Linear):
    ridge: float  # absolute: 1 / C
    ease: float  # the direct columns' ridge is this many times smaller
    factor: np.ndarray | None  # lower Cholesky factor; None after a least-squares solve
    misfit: np.ndarray  # of each target: squared residuals plus the penalty


class System(ABC):
    """Normal equations, centred if there is an intercept, to be solved for any ridge.

    The last `n_direct` columns of H are a table's own, and may have a smaller ridge than the nodes.
    """

    fit_intercept: bool
    n_direct: int
    dtype: type[np.floating]
    weight: float
    h_mean: np.ndarray
    t_mean: np.ndarray
    diagonal: np.ndarray  # of HᵀH
    right_side: np.ndarray
    t_squares: np.ndarray  # of each target
    device: str
    similarity: Similarity | None = None
    _least_slack = 1e-9
    n_judged = 2000  # rows, if each needs a leverage of its own

    @cached_property
    def mean_diagonal(self) -> float:
        """What relative ridges are relative to."""
        return float(self.diagonal.mean()) or 1.0

    @property
    def _float32_ridge(self) -> float:
        """The smallest relative ridge for a float32 factor."""
        return FLOAT32_RIDGE

    def _eased(self, ease: float) -> np.ndarray:
        """By how much each column's ridge is smaller than the nodes'."""
        return np.repeat([1, ease], [len(self.diagonal) - self.n_direct, self.n_direct])

    @abstractmethod
    def _matrix(self, dtype: type[np.floating], ease: float) -> np.ndarray:
        """A new matrix in Fortran order, without its ridge; only its lower triangle counts."""

    @abstractmethod
    def _penalties(self, ridge: float | np.ndarray, ease: float) -> float | np.ndarray:
        """What that matrix's diagonal gains."""

    @abstractmethod
    def _beta_and_misfit(
        self, x: np.ndarray, ridge: float, ease: float
    ) -> tuple[np.ndarray, np.ndarray]: ...

    def _spread(self, solution: Solution, factor: np.ndarray, centred: np.ndarray) -> np.ndarray:
        """hᵀ(HᵀH + λI)⁻¹h for each row h."""
        return whitened_norms(factor, centred.T)

    def _is_blown_up(self, x: np.ndarray, ridge: float) -> bool:
        """Whether rounding has cancelled a tiny ridge, and left a matrix that barely factors."""
        return False

    def threads(self) -> AbstractContextManager[object]:
        """Small systems are solved on one thread."""
        return borrowed_threads() if len(self.right_side) < _SMALL else nullcontext()

    def solve(
        self, ridge: float | np.ndarray, ease: float = 1, coupled: np.ndarray | None = None
    ) -> Solution:
        """Solve with an absolute ridge.

        From sums, `coupled` (K × K, boolean) splits the nodes into independent regressions, and
        the ridge may then be given for each node.
        """
        least, mean_ridge = np.min(ridge) / ease / self.mean_diagonal, float(np.mean(ridge))

        def regularised(dtype: type[np.floating]) -> np.ndarray:
            order = len(self.right_side)
            size = np.dtype(dtype).itemsize * order**2
            check_memory(size, f"solving {order:,} equations", memory_of(self.device))
            matrix = self._matrix(dtype, ease)
            if coupled is not None:
                matrix *= coupled
            np.einsum("kk->k", matrix)[:] += self._penalties(ridge, ease)
            return matrix

        dtypes: list[type[np.floating]] = [np.float64] * bool(least > 0)
        if self.dtype is np.float32 and 0.999 * self._float32_ridge < least < 1e20:
            dtypes.insert(0, np.float32)
        with self.threads():
            factor: np.ndarray | None
            for dtype in dtypes:
                if cholesky(factor := regularised(dtype)):
                    x = solve_factored(factor, self.right_side)
                    if not (least < FLOAT64_RIDGE and self._is_blown_up(x, mean_ridge)):
                        break
                del factor  # before the next one is made
            else:
                x, factor = least_squares(regularised(np.float64), self.right_side), None
            beta, misfit = self._beta_and_misfit(x, mean_ridge, ease)
            intercept = self.t_mean - on_host(np.einsum("k,km->m", self.h_mean, beta))
        return Solution(
            beta, intercept, mean_ridge, ease, factor, on_host(misfit), similarity=self.similarity
        )

    def log_determinant(self, solution: Solution) -> float:
        """Of I + HΛ⁻¹Hᵀ, where Λ holds each column's ridge."""
        if solution.factor is None:
            return np.inf
        pivots = np.square(on_host(solution.factor.diagonal()), dtype=np.float64)
        return float(np.log(pivots / self._penalties(solution.ridge, solution.ease)).sum())

    def has_even_leverages(self, seen: Observations) -> bool:
        """Whether they are small and alike, for rows of even weights and classes."""
        return seen.effective_size >= 4 * seen.rows.H.width

    def leverages(self, solution: Solution, H: Scaled) -> np.ndarray:
        """How far each row's own target moves its fitted value, for a unit weight."""
        if solution.factor is None:
            return np.full(len(H), (H.width + self.fit_intercept) / self.weight)
        spreads = []
        with self.threads():
            for part in slices(len(H), 1024 if self.device == CPU else 8192):
                centred = H[part].values(solution.factor.dtype.type)
                centred -= self.h_mean.astype(centred.dtype)
                spreads.append(on_host(self._spread(solution, solution.factor, centred)))
        return np.concatenate(spreads) + self.fit_intercept / self.weight

    def left_out(
        self, solution: Solution, rows: Rows, taken: np.ndarray, leverages: Any = None
    ) -> np.ndarray:
        """The scores that each row would get if the weight `taken` of it were left out."""
        leverages = self.leverages(solution, rows.H) if leverages is None else leverages
        return self._without(rows.T, rows.T - solution.scores(rows.H), 1 - taken * leverages)

    def _without(self, T: np.ndarray, residuals: np.ndarray, slack: np.ndarray) -> np.ndarray:
        """A row that is fitted exactly leaves no residual to learn from, and is unforeseen."""
        least = self._least_slack
        guessed = T - residuals / np.maximum(slack, least)[:, None]
        return np.where(slack[:, None] > least, guessed, self.t_mean)


class Primal(System):
    """β = (λI + HᵀH)⁻¹HᵀT."""

    def __init__(self, gram: Gram, fit_intercept: bool, n_direct: int) -> None:
        self.gram, self.fit_intercept, self.n_direct = gram, fit_intercept, n_direct
        self.dtype, self.weight = gram.dtype, gram.weight
        n, scale = gram.weight, gram.scale
        self._code_sum, self.device = on_host(gram.h_sum), device_of(gram.cross)
        h_mean = gram.offset + scale * (gram.h_origin + self._code_sum / n)
        t_mean = gram.t_origin + gram.t_sum / n
        squares = np.concatenate([panel[-panel.shape[1] :].diagonal() for panel in gram.panels])
        self.diagonal = scale**2 * np.maximum(on_host(squares) - self._code_sum**2 / n, 0)
        self.right_side = scale * (gram.cross - np.outer(gram.h_sum, gram.t_sum / n))
        self.t_squares = gram.t_squares - gram.t_sum**2 / n
        self._true_h_mean = h_mean
        self.h_mean, self.t_mean = h_mean * fit_intercept, t_mean * fit_intercept
        if not fit_intercept:
            self.diagonal += n * h_mean**2
            self.right_side += n * np.outer(h_mean, t_mean)
            self.t_squares += n * t_mean**2

    def _matrix(self, dtype: type[np.floating], ease: float) -> np.ndarray:
        gram, sums = self.gram, self.gram.h_sum
        mean, upper = beside(self._true_h_mean, sums), np.zeros((len(sums),) * 2, dtype, like=sums)

        def fill(index: int) -> None:
            part = gram.columns[index]
            block = np.outer(sums[: part.stop], sums[part] / -gram.weight)
            block += gram.panels[index]
            block *= gram.scale**2
            if not self.fit_intercept:
                block += np.outer(mean[: part.stop], gram.weight * mean[part])
            upper[: part.stop, part] = block

        parallel_map(fill, reversed(range(len(gram.panels))))
        return upper.T

    def _penalties(self, ridge: float | np.ndarray, ease: float) -> float | np.ndarray:
        return ridge if ease == 1 else ridge / self._eased(ease)

    def _beta_and_misfit(
        self, x: np.ndarray, ridge: float, ease: float
    ) -> tuple[np.ndarray, np.ndarray]:
        return x, self.t_squares - np.einsum("km,km->m", x, self.right_side)

    def _is_blown_up(self, x: np.ndarray, ridge: float) -> bool:
        """So small a ridge's penalty is otherwise a sliver of what β explains."""
        explained = on_host(np.einsum("km,km->m", x, self.right_side))
        return bool((ridge * on_host(np.einsum("km,km->m", x, x)) > 0.2 * explained).any())


class Dual(System):
    """β = Hᵀ(λI + HHᵀ)⁻¹T."""

    def __init__(self, rows: Rows, fit_intercept: bool, n_direct: int) -> None:
        self.fit_intercept, self.n_direct, self.device = fit_intercept, n_direct, rows.lae_device
        self.dtype = np.float64 if rows.H.codes.dtype == np.float64 else np.float32
        weights = rows.weights_or_ones()
        self.weight = float(weights.sum())
        share, root = weights * fit_intercept / self.weight, np.sqrt(weights)[:, None]
        self._H = rows.H.values(self.dtype)
        self.h_mean = on_host(np.einsum("n,nk->k", share, self._H))
        self.t_mean = on_host(np.einsum("n,nm->m", share, rows.T))
        self._H -= self.h_mean.astype(self.dtype)
        self._H *= root.astype(self.dtype)
        self.right_side = root * (rows.T - self.t_mean)
        self.t_squares = on_host(np.einsum("nm,nm->m", self.right_side, self.right_side))
        self.diagonal = on_host(np.einsum("nk,nk->k", self._H, self._H))
        self._kernel: np.ndarray | None = None

    @property
    def _float32_ridge(self) -> float:
        """Leverages are close to 1 here, and their distance from it must stay accurate."""
        return 3e-3 * self._H.shape[1] / len(self._H)

    def _matrix(self, dtype: type[np.floating], ease: float) -> np.ndarray:
        if self._kernel is None or self._kernel.itemsize < np.dtype(dtype).itemsize:
            self._kernel = None
            self._H = self._H.astype(dtype, copy=False)
            self._kernel = row_products(self._H)
        if ease == 1:
            return self._kernel.astype(dtype, order="F")
        matrix = row_products(self._H[:, -self.n_direct :] * (ease - 1) ** 0.5)
        matrix += self._kernel
        return matrix.astype(dtype, copy=False)

    def _penalties(self, ridge: float | np.ndarray, ease: float) -> float | np.ndarray:
        return ridge

    def _beta_and_misfit(
        self, x: np.ndarray, ridge: float, ease: float
    ) -> tuple[np.ndarray, np.ndarray]:
        beta = self._eased(ease)[:, None] * (self._H.T @ x)
        return beta, ridge * np.einsum("nm,nm->m", x, self.right_side)

    def _spread(self, solution: Solution, factor: np.ndarray, centred: np.ndarray) -> np.ndarray:
        eased = centred * self._eased(solution.ease).astype(centred.dtype)
        explained = whitened_norms(factor, (eased @ self._H.T).T)
        return (np.vecdot(centred, eased) - explained) / solution.ridge


def system_of(contents: Gram | Rows, fit_intercept: bool, n_direct: int = 0) -> System:
    if isinstance(contents, Gram):
        return Primal(contents, fit_intercept, n_direct)
    return Dual(contents, fit_intercept, n_direct)
