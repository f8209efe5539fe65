"""The equations of a kernel ELM (Huang et al. 2012)."""

from dataclasses import replace

import numpy as np

from lae.backends.linalg import inverse_diagonal
from lae.ridge.gram import Rows
from lae.ridge.sample import Observations
from lae.ridge.systems import Solution, System
from lae.steps.kernel import Similarity
from lae.steps.program import Program
from lae.steps.scaled import Scaled
from lae.support.keys import row_keys
from lae.support.parallel import TILE_ROWS, parallel_map, slices

_BLOCK = 1024  # centres; a tile's similarities to them stay in cache
USUAL_GAMMA = 0.3
FLOAT32_RIDGE_A_ROW = 3e-7  # with less than this for each kept row, the factor needs float64


def similarity_to(H: Scaled, gamma: float) -> Similarity:
    centres = np.ascontiguousarray(H.codes.T)
    return Similarity(centres.view(np.int8) if H.is_bytes else centres, gamma)


def spread_of(rows: Rows) -> float:
    """The mean squared distance from the mean, in codes: what `gamma` is relative to."""
    some = rows.H.codes[:: max(1, len(rows) // 1024)]
    return float(some.var(axis=0, dtype=np.float64).sum()) or 1.0


class Kernelised(System):
    """α = (G + λ / weights)⁻¹(T − mean), where G holds the similarities of distinct rows.

    Leverages cost least for the last rows.
    """

    similarity: Similarity

    def __init__(self, rows: Rows, gamma: float, fit_intercept: bool, n_judged: int = 0) -> None:
        self.fit_intercept, self.n_direct, self.n_judged = fit_intercept, 0, n_judged
        self.dtype = np.float64 if rows.H.codes.dtype == np.float64 else np.float32
        self._H, self.similarity = rows.H, similarity_to(rows.H, gamma)
        self.diagonal = weights = rows.weights_or_ones()
        self.weight, self.h_mean = float(weights.sum()), np.zeros(len(rows))
        self.t_mean = np.einsum("n,nm->m", weights * fit_intercept / self.weight, rows.T)
        self.right_side = rows.T - self.t_mean
        self.t_squares = np.einsum("n,nm,nm->m", weights, self.right_side, self.right_side)

    @property
    def _float32_ridge(self) -> float:
        return FLOAT32_RIDGE_A_ROW * len(self._H)

    def _matrix(self, dtype: type[np.floating], ease: float) -> np.ndarray:
        whole = self.similarity
        upper = np.zeros((len(self._H), len(self._H)), dtype)

        def fill(block: slice) -> None:
            part = replace(whole, centres=whole.centres[:, block].copy())
            program = Program((part,), "float64" if dtype is np.float64 else whole.precision)
            for tile in slices(block.stop, TILE_ROWS):
                upper[tile, block] = program(self._H[tile]).codes

        parallel_map(fill, reversed(slices(len(upper), _BLOCK)))
        return upper.T

    def _penalties(self, ridge: float | np.ndarray, ease: float) -> np.ndarray:
        return ridge / self.diagonal

    def _beta_and_misfit(
        self, x: np.ndarray, ridge: float, ease: float
    ) -> tuple[np.ndarray, np.ndarray]:
        return x, ridge * np.einsum("nm,nm->m", x, self.right_side)

    def has_even_leverages(self, seen: Observations) -> bool:
        return False

    def leverages(self, solution: Solution, H: Scaled) -> np.ndarray:
        """Zero for a row that is not among those kept."""
        place_of = {key: place for place, key in enumerate(row_keys(self._H.codes).tolist())}
        places = np.array([place_of.get(key, -1) for key in row_keys(H.codes).tolist()])
        leverages = np.zeros(len(H))
        if len(kept := places[places >= 0]):
            weights, inverse = self.diagonal[kept], 0
            if solution.factor is not None:
                first = kept.min()
                inverse = self.inverse_diagonal(solution.factor, first)[kept - first]
            leverages[places >= 0] = (1 - solution.ridge / weights * inverse) / weights
        return leverages

    def inverse_diagonal(self, factor: np.ndarray, first: int) -> np.ndarray:
        with self.threads():
            return inverse_diagonal(factor[first:, first:])
