"""The linear readout of every model: rows in, a ridge chosen, β out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from lae.calibration import fit_temperature
from lae.evidence import most_evident
from lae.gram import Gram, Rows, RowStream, join
from lae.ridge import Solution, System, system_of
from lae.scores import Linear

Ridge = float | Sequence[float] | Literal["auto", "evidence"]

SAMPLE_ROWS = 8192  # at most this many rows are kept, to calibrate and to choose a ridge
_GOLDEN = (5**0.5 - 1) / 2
_HELD_OUT_SHARE = 0.2


@dataclass(frozen=True)
class Output(Linear):
    """A solved readout."""

    relative_ridge: float
    absolute_ridge: float
    calibration: float | Callable[[], float]  # the temperature, or how to find it

    @cached_property
    def temperature(self) -> float:
        found = self.calibration() if callable(self.calibration) else self.calibration
        vars(self)["calibration"] = found  # lets go of the factor
        return found

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the temperature, and not the matrices that it comes from."""
        temperature = self.temperature
        return {**vars(self), "calibration": temperature}


def row_ranks(start: int, stop: int) -> np.ndarray:
    """frac(i·φ) for each row i: spread evenly, and out of step with sorted or repeating labels."""
    return np.arange(start, stop) * _GOLDEN % 1


class RowSample:
    """An even sample of a stream of unknown length, the same however the stream is batched.

    Rows whose rank is below a threshold are kept, and it halves when they are too many.
    """

    def __init__(self) -> None:
        self.parts: list[tuple[Rows, np.ndarray]] = []
        self.threshold = 1.0
        self.n_seen = self.n_kept = 0

    def add(self, rows: Rows) -> None:
        ranks = row_ranks(self.n_seen, self.n_seen + len(rows))
        self.n_seen += len(rows)
        self._keep(rows, ranks)
        while self.n_kept > SAMPLE_ROWS:
            self.threshold /= 2
            parts, self.parts, self.n_kept = self.parts, [], 0
            while parts:
                self._keep(*parts.pop(0))

    def _keep(self, rows: Rows, ranks: np.ndarray) -> None:
        if (kept := ranks < self.threshold).any():
            self.parts.append((rows, ranks) if kept.all() else (rows[kept], ranks[kept]))
            self.n_kept += int(kept.sum())

    def rows(self, low: float = 0, high: float = 1) -> Rows:
        if low <= 0 and high >= self.threshold:
            return join([rows for rows, _ in self.parts])
        return join([rows[(low <= ranks) & (ranks < high)] for rows, ranks in self.parts])


class Readout:
    """Accumulates rows, and solves for β at any point of the stream."""

    def __init__(self, *, classify: bool, keep_sample: bool) -> None:
        self.classify = classify
        self.stream = RowStream()
        self.sample = RowSample() if classify or keep_sample else None
        self._weight_sum = self._weight_squares = 0.0
        self._weights_are_counts = True

    def add(self, rows: Rows, is_copy: bool = False) -> None:
        """Distorted copies train the readout, but do not stand for the data in the sample."""
        if rows.weights is not None:
            rows = rows[rows.weights > 0]
        if not len(rows):
            return
        weights = rows.weights_or_ones()
        self._weight_sum += weights.sum()
        self._weight_squares += np.square(weights).sum()
        self._weights_are_counts &= bool((weights % 1 == 0).all())
        self.stream.add(rows)
        if self.sample is not None and not is_copy:
            self.sample.add(rows)

    @property
    def effective_rows(self) -> float:
        """Whole weights count repeated rows. Other weights give Kish's effective sample size."""
        if self._weights_are_counts:
            return self._weight_sum
        return self._weight_sum**2 / self._weight_squares

    def solve(self, ridge: Ridge, C: float | None, noise: float, fit_intercept: bool) -> Output:
        """`ridge="auto"` is the relative ridge noise × (K / N)^1.5; see docs/methods.md."""
        if C is None and not isinstance(ridge, str) and np.ndim(ridge):
            ridge = self._best_on_held_out(np.ravel(ridge), fit_intercept)
        system = system_of(self.stream.contents(), fit_intercept)
        nodes_per_row = len(system.diagonal) / self.effective_rows
        automatic = max(noise * nodes_per_row**1.5, 1e-9) * system.mean_diagonal
        if C is not None:
            solution = system.solve(1 / C)
        elif not isinstance(ridge, str):
            solution = system.solve(np.multiply(ridge, system.mean_diagonal))
        elif ridge == "auto":
            solution = system.solve(automatic)
        else:
            with system.threads():  # once for all its solves
                solution = most_evident(system, automatic, self.effective_rows)
        calibration: float | Callable[[], float] = 1.0
        if self.classify:
            # It can wait until probabilities are wanted, if the factor is small enough to keep.
            calibrate = partial(self._temperature, system, solution)
            calibration = calibrate if system.is_cheap_to_keep else calibrate()
        return Output(
            np.ascontiguousarray(solution.beta, np.float64),
            solution.intercept,
            solution.ridge / system.mean_diagonal,
            solution.ridge,
            calibration,
        )

    def _best_on_held_out(self, ridges: np.ndarray, fit_intercept: bool) -> float:
        assert self.sample is not None
        if self.sample.n_seen < 5:
            raise ValueError(f"choosing a ridge needs 5 rows, not {self.sample.n_seen} sample(s)")
        held_out = self.sample.rows(high=_HELD_OUT_SHARE)

        def best(rest: Gram | Rows) -> float:
            system = system_of(rest, fit_intercept)
            return min(
                ridges, key=lambda r: self._loss(system.solve(r * system.mean_diagonal), held_out)
            )

        if self.sample.threshold == 1 and self.sample.n_seen < held_out.H.width:
            return best(self.sample.rows(low=_HELD_OUT_SHARE))
        gram = self.stream.flush()
        gram.add(held_out, remove=True)
        try:
            return best(gram)
        finally:
            gram.add(held_out)

    def _loss(self, solution: Solution, rows: Rows) -> tuple[float, float]:
        """Wrong labels first, then squared error."""
        scores, weights = solution.scores(rows.H), rows.weights_or_ones()
        wrong = weights @ (scores.argmax(axis=1) != rows.T.argmax(axis=1)) if self.classify else 0
        return wrong, weights @ np.square(scores - rows.T).sum(axis=1)

    def _temperature(self, system: System, solution: Solution) -> float:
        """Calibrate on leave-one-out scores, which follow from the fit and its leverages."""
        assert self.sample is not None
        rows = self.sample.rows()
        if self.sample.n_seen >= 4 * rows.H.width:
            # Leverages are small here, so the mean of a few serves for all.
            few = rows.H[:: max(1, len(rows) // 64)]
            leverages = system.leverages(solution, few).mean()
        else:
            rows = self.sample.rows(high=self.sample.threshold * 2000 / len(rows))
            leverages = system.leverages(solution, rows.H)
        weights = rows.weights_or_ones()
        residuals = rows.T - solution.scores(rows.H)
        left_out = rows.T - residuals / np.maximum(1 - weights * leverages, 1e-6)[:, None]
        if solution.factor is None and rows.H.width >= self.sample.n_seen - 1:
            return 1.0  # an exact fit leaves no residual to learn from
        return fit_temperature(left_out, rows.T, weights)
