"""The one ridge solver, in both forms: K × K from sums when N ≥ K, and N × N from rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from lae.coded import Coded
from lae.gram import Gram, Rows
from lae.parallel import borrowed_threads, parallel_map
from lae.scores import Linear

FLOAT32_RIDGE = 1e-5  # the smallest relative ridge that a float32 factor is trusted with
_SMALL = 1500  # below this order, BLAS threads save less than their spinning costs the next step

# Once glibc has freed a block, it recycles smaller ones, up to 32 MB (M_MMAP_THRESHOLD in
# mallopt(3)). Until then each matrix faults in new pages: up to two fifths of a small fit.
np.empty(31 * 2**20, np.uint8)


@dataclass(frozen=True)
class Solution(Linear):
    ridge: float  # absolute: 1 / C
    factor: np.ndarray | None  # lower Cholesky factor; None after a least-squares solve
    misfit: np.ndarray  # of each target: squared residuals plus the penalty


class System(ABC):
    """Normal equations, centred if there is an intercept, to be solved for any ridge."""

    fit_intercept: bool
    dtype: type[np.floating]
    is_rounded: bool  # whether H is in 7-bit codes
    weight: float
    h_mean: np.ndarray
    t_mean: np.ndarray
    diagonal: np.ndarray  # of HᵀH
    right_side: np.ndarray

    @cached_property
    def mean_diagonal(self) -> float:
        """What relative ridges are relative to."""
        return float(self.diagonal.mean()) or 1.0

    @abstractmethod
    def _matrix(self, dtype: type[np.floating]) -> np.ndarray:
        """A new matrix in Fortran order; only its lower triangle counts."""

    @abstractmethod
    def _beta_and_misfit(self, x: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]: ...

    @abstractmethod
    def _spread(self, solution: Solution, factor: np.ndarray, centred: np.ndarray) -> np.ndarray:
        """hᵀ(HᵀH + λI)⁻¹h for each row h."""

    def threads(self) -> AbstractContextManager[object]:
        """Small systems are solved on one thread."""
        return borrowed_threads() if len(self.right_side) < _SMALL else nullcontext()

    @property
    def is_cheap_to_keep(self) -> bool:
        return len(self.diagonal) < _SMALL

    def solve(self, ridge: float | np.ndarray, coupled: np.ndarray | None = None) -> Solution:
        """Solve with an absolute ridge.

        From sums, `coupled` (K × K, boolean) splits the nodes into independent regressions, and
        the ridge may then be given for each node.
        """
        ridges = np.asarray(ridge)
        least, mean_ridge = ridges.min(), float(ridges.mean())

        def regularised(dtype: type[np.floating]) -> np.ndarray:
            matrix = self._matrix(dtype)
            if coupled is not None:
                matrix *= coupled
            np.einsum("kk->k", matrix)[:] += ridge
            return matrix

        with self.threads():
            dtype = np.float64 if least < FLOAT32_RIDGE * self.mean_diagonal else self.dtype
            x, factor = _solve(regularised, self.right_side, dtype, definite=bool(least > 0))
            beta, misfit = self._beta_and_misfit(x, mean_ridge)
            intercept = self.t_mean - np.einsum("k,km->m", self.h_mean, beta)
        return Solution(beta, intercept, mean_ridge, factor, misfit)

    def leverages(self, solution: Solution, H: Coded) -> np.ndarray:
        """How far each row's own target moves its fitted value, for a unit weight."""
        if solution.factor is None:
            return np.full(len(H), min(1.0, H.width / self.weight))
        centred = H.values(solution.factor.dtype.type)
        centred -= self.h_mean.astype(centred.dtype)
        with self.threads():
            spread = self._spread(solution, solution.factor, centred)
        return spread + self.fit_intercept / self.weight


def _solve(
    matrix: Callable[[type[np.floating]], np.ndarray],
    right_side: np.ndarray,
    dtype: type[np.floating],
    definite: bool,
) -> tuple[np.ndarray, np.ndarray | None]:
    if definite:
        # LAPACK directly: at 200 rows, SciPy's wrappers add a sixth to each solve.
        potrf, potrs = linalg.get_lapack_funcs(("potrf", "potrs"), dtype=dtype)
        factor, failed = potrf(matrix(dtype), lower=True, overwrite_a=True, clean=False)
        if not failed:
            return potrs(factor, right_side, lower=True)[0], factor
        del factor
    return linalg.pinvh(matrix(np.float64), lower=True, check_finite=False) @ right_side, None


def _whitened_norms(factor: np.ndarray, columns: np.ndarray) -> np.ndarray:
    whitened = linalg.solve_triangular(factor, columns, lower=True, check_finite=False)
    return np.einsum("kn,kn->n", whitened, whitened)


class Primal(System):
    """β = (λI + HᵀH)⁻¹HᵀT."""

    def __init__(self, gram: Gram, fit_intercept: bool) -> None:
        self.gram, self.fit_intercept = gram, fit_intercept
        self.dtype, self.weight, self.is_rounded = gram.dtype, gram.weight, gram.is_rounded
        self._kept: dict[type[np.floating], np.ndarray] = {}
        n, step = gram.weight, gram.step
        self._code_sum = gram.h_sum
        h_mean = gram.offset + step * (gram.h_origin + self._code_sum / n)
        t_mean = gram.t_origin + gram.t_sum / n
        squares = np.concatenate([panel[-panel.shape[1] :].diagonal() for panel in gram.panels])
        self.diagonal = step**2 * np.maximum(squares - self._code_sum**2 / n, 0)
        self.right_side = step * (gram.cross - np.outer(self._code_sum, gram.t_sum / n))
        self._t_squares = gram.t_squares - gram.t_sum**2 / n
        self._true_h_mean = h_mean
        self.h_mean, self.t_mean = h_mean * fit_intercept, t_mean * fit_intercept
        if not fit_intercept:
            self.diagonal += n * h_mean**2
            self.right_side += n * np.outer(h_mean, t_mean)
            self._t_squares += n * t_mean**2

    def _matrix(self, dtype: type[np.floating]) -> np.ndarray:
        if not self.is_cheap_to_keep:  # a kept copy would double the memory
            return self._from_panels(dtype)
        if dtype not in self._kept:
            self._kept[dtype] = self._from_panels(dtype)
        return self._kept[dtype].copy("F")

    def _from_panels(self, dtype: type[np.floating]) -> np.ndarray:
        gram, sums, mean = self.gram, self._code_sum, self._true_h_mean
        upper = np.zeros((len(sums), len(sums)), dtype)

        def fill(index: int) -> None:
            part = gram.columns[index]
            block = np.outer(sums[: part.stop], sums[part] / -gram.weight)
            block += gram.panels[index]
            block *= gram.step**2
            if not self.fit_intercept:
                block += np.outer(mean[: part.stop], gram.weight * mean[part])
            upper[: part.stop, part] = block

        parallel_map(fill, reversed(range(len(gram.panels))))
        return upper.T

    def _beta_and_misfit(self, x: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
        return x, self._t_squares - np.einsum("km,km->m", x, self.right_side)

    def _spread(self, solution: Solution, factor: np.ndarray, centred: np.ndarray) -> np.ndarray:
        return _whitened_norms(factor, centred.T)


class Dual(System):
    """β = Hᵀ(λI + HHᵀ)⁻¹T."""

    def __init__(self, rows: Rows, fit_intercept: bool) -> None:
        self.fit_intercept, self.is_rounded = fit_intercept, rows.H.is_bytes
        self.dtype = np.float64 if rows.H.codes.dtype == np.float64 else np.float32
        weights = rows.weights_or_ones()
        self.weight = float(weights.sum())
        share, root = weights * fit_intercept / self.weight, np.sqrt(weights)[:, None]
        self._H = rows.H.values(self.dtype)
        self.h_mean = np.einsum("n,nk->k", share, self._H)
        self.t_mean = np.einsum("n,nm->m", share, rows.T)
        self._H -= self.h_mean.astype(self.dtype)
        self._H *= root.astype(self.dtype)
        self.right_side = root * (rows.T - self.t_mean)
        self.diagonal = np.einsum("nk,nk->k", self._H, self._H)
        self._kernel: np.ndarray | None = None

    def _matrix(self, dtype: type[np.floating]) -> np.ndarray:
        if self._kernel is None or self._kernel.itemsize < np.dtype(dtype).itemsize:
            H = self._H.astype(dtype, copy=False)
            self._kernel = H @ H.T
        return self._kernel.astype(dtype).T

    def _beta_and_misfit(self, x: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
        return self._H.T @ x, ridge * np.einsum("nm,nm->m", x, self.right_side)

    def _spread(self, solution: Solution, factor: np.ndarray, centred: np.ndarray) -> np.ndarray:
        explained = _whitened_norms(factor, self._H @ centred.T)
        return (np.vecdot(centred, centred) - explained) / solution.ridge


def system_of(contents: Gram | Rows, fit_intercept: bool) -> System:
    if isinstance(contents, Gram):
        return Primal(contents, fit_intercept)
    return Dual(contents, fit_intercept)
