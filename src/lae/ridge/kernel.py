"""The equations of a kernel ELM (Huang et al. 2012)."""

from dataclasses import replace
from typing import Any

import numpy as np

from lae.backends.devices import rows_at_once
from lae.backends.linalg import inverse_diagonal
from lae.ridge.rows import Rows
from lae.ridge.sample import Observations
from lae.ridge.systems import Solution, System
from lae.steps.kernel import Similarity
from lae.steps.program import Program
from lae.steps.scaled import Scaled
from lae.support.arrays import on_host
from lae.support.parallel import parallel_map, slices, tile_rows

_BLOCK = 1024  # centres; a tile's similarities to them stay in cache
USUAL_GAMMA = 0.3
FLOAT32_RIDGE_A_ROW = 3e-7  # with less than this for each kept row, the factor needs float64


def similarity_to(H: Scaled, gamma: float) -> Similarity:
    centres = H.codes.T.astype(H.codes.dtype, order="C", copy=False)
    return Similarity(centres.view(np.int8) if H.is_bytes else centres, gamma)


def spread_of(rows: Rows) -> float:
    """The mean squared distance from the mean, in codes: what `gamma` is relative to."""
    some = rows.H.codes[:: max(1, len(rows) // 1024)]
    return float(some.var(axis=0, dtype=np.float64).sum()) or 1.0


class Kernelised(System):
    """α = (G + λ / weights)⁻¹(T − mean), where G holds the similarities of distinct rows.

    Leaving out the last rows costs least.
    """

    similarity: Similarity
    _least_slack = 1e-300  # its residuals are not differences, and so stay accurate

    def __init__(self, rows: Rows, gamma: float, fit_intercept: bool, n_judged: int = 0) -> None:
        self.fit_intercept, self.n_direct, self.n_judged = fit_intercept, 0, n_judged
        self.dtype = np.float64 if rows.H.codes.dtype == np.float64 else np.float32
        self._rows, self.similarity, self.device = (
            rows,
            similarity_to(rows.H, gamma),
            rows.lae_device,
        )
        self.diagonal = weights = rows.weights_or_ones()
        self.weight, self.h_mean = float(weights.sum()), np.zeros(len(rows))
        self.t_mean = np.einsum("n,nm->m", weights * fit_intercept / self.weight, rows.T)
        self.right_side = rows.T - self.t_mean
        self.t_squares = np.einsum("n,nm,nm->m", weights, self.right_side, self.right_side)

    @property
    def _float32_ridge(self) -> float:
        return FLOAT32_RIDGE_A_ROW * len(self._rows)

    def _matrix(self, dtype: type[np.floating], ease: float) -> np.ndarray:
        whole = self.similarity
        upper = np.zeros((len(self._rows), len(self._rows)), dtype, like=whole.centres)

        def fill(block: slice) -> None:
            part = replace(whole, centres=whole.centres[:, block].copy())
            program = Program((part,), "float64" if dtype is np.float64 else whole.precision)
            for tile in slices(block.stop, tile_rows(self._rows)):
                upper[tile, block] = program(self._rows.H[tile]).codes

        parallel_map(
            fill, reversed(slices(len(upper), rows_at_once(self.device, 8 * len(upper), _BLOCK)))
        )
        return upper.T

    def _penalties(self, ridge: float | np.ndarray, ease: float) -> np.ndarray:
        return ridge / self.diagonal

    def _beta_and_misfit(
        self, x: np.ndarray, ridge: float, ease: float
    ) -> tuple[np.ndarray, np.ndarray]:
        return x, ridge * np.einsum("nm,nm->m", x, self.right_side)

    def has_even_leverages(self, seen: Observations) -> bool:
        return False

    def left_out(
        self, solution: Solution, rows: Rows, taken: np.ndarray, leverages: Any = None
    ) -> np.ndarray:
        """A row that was not kept is left out already."""
        place_of = {key: place for place, key in enumerate(self._rows.keys().tolist())}
        places = np.array([place_of.get(key, -1) for key in rows.keys().tolist()])
        scores, is_kept = np.tile(self.t_mean, (len(rows), 1)), places >= 0
        if not is_kept.all():
            scores[~is_kept] = solution.scores(rows.H[~is_kept])
        if is_kept.any() and solution.factor is not None:
            kept, share = places[is_kept], (taken / rows.weights_or_ones())[is_kept]
            first, penalties = kept.min(), solution.ridge / self.diagonal[kept]
            with self.threads():
                inverse = on_host(inverse_diagonal(solution.factor[first:, first:]))
            alone = penalties * inverse[kept - first]
            slack = alone + (1 - share) * (1 - alone)
            # A share above 1 stands for a row's twins, and a mean over rows says nothing of one.
            slack = np.where((share > 1) & ((share < 1.9) | (slack <= 0)), alone, slack)
            residuals = penalties[:, None] * on_host(solution.beta)[kept]
            scores[is_kept] = self._without(rows.T[is_kept], residuals, slack)
        return scores
