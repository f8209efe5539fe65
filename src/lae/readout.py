"""The linear readout of every model: rows in, a ridge chosen, β out."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from lae import migrations
from lae.calibration import Calibration
from lae.evidence import most_evident
from lae.gram import Rows, RowStream
from lae.left_out import calibrated, class_traits, left_out_scores
from lae.ridge import Solution, System, system_of
from lae.sample import Observations, RowSample
from lae.scores import Linear

Ridge = float | Sequence[float] | Literal["auto", "evidence"]

_WEIGHT_RANGE = 1e20  # either way from the first weights' largest; float32 sums hold no more
_LINEAR = 1e4  # the nodes' ridge times this leaves the direct columns alone


@dataclass(frozen=True)
class Output(Linear):
    """A solved readout. The ridges are arrays if each target has its own."""

    relative_ridge: float | np.ndarray
    absolute_ridge: float | np.ndarray
    temperature: float

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(migrations.output_state(state))


class Readout:
    """Accumulates rows, and solves for β at any point of the stream."""

    def __init__(self, *, classify: bool, lists_ridges: bool, n_direct: int = 0) -> None:
        """`n_direct` is as in `System`."""
        self.classify, self.n_direct = classify, n_direct
        self.stream = RowStream()
        self.sample = RowSample(keeps_hidden=self.classify or lists_ridges)
        self.n_rows = 0  # distorted copies included
        self.weight_unit: float | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(migrations.readout_state(state))

    def branch(self) -> Self:
        """A readout that goes on from this one and leaves it as it is."""
        twin = copy.copy(self)
        twin.stream, twin.sample = self.stream.branch(), copy.copy(self.sample)
        return twin

    def relative_weights(self, weights: np.ndarray | None, n_rows: int) -> np.ndarray | None:
        """Weights as `add` takes them: in units of the largest of the first ones."""
        if weights is None:
            weights = np.broadcast_to(1.0, n_rows)
        self.weight_unit = self.weight_unit or float(weights.max())
        if weights.min() == weights.max() == self.weight_unit > 0:
            return None
        weights = weights / (self.weight_unit or 1)
        if weights.max() > _WEIGHT_RANGE:
            raise ValueError(f"these weights are over {_WEIGHT_RANGE:g} times the first batch's")
        return np.where(weights < 1 / _WEIGHT_RANGE, 0, weights)

    def add(self, rows: Rows, inputs: np.ndarray | None) -> None:
        """Distorted copies have no `inputs`: they train the readout, but are not sampled."""
        if rows.weights is not None:
            kept = rows.weights > 0
            if not kept.all():
                rows, inputs = rows[kept], None if inputs is None else inputs[kept]
            if (rows.weights_or_ones() == 1).all():
                rows = replace(rows, weights=None)
        if len(rows):
            self.n_rows += len(rows)
            self.stream.add(rows)
            if inputs is not None:
                self.sample.add(rows, inputs)

    def settle(self) -> None:
        """Take in the rows that were waiting for more. After this, solving changes nothing."""
        self.stream.contents()
        self.sample.merge_parts()

    def solve(self, ridge: Ridge, C: float | None, noise: float, fit_intercept: bool) -> Output:
        """`ridge="auto"` is the relative ridge noise × (K / N)^1.5; see docs/methods.md."""
        system = system_of(self.stream.contents(), fit_intercept, self.n_direct)
        unit, n_targets = self.weight_unit or 1, len(system.t_squares)
        seen = self.sample.observations() if self.sample.parts else None
        n_rows = self.n_rows * (seen.effective_size / self.sample.n_seen.sum() if seen else 1)
        nodes_per_row = len(system.diagonal) / n_rows
        automatic = max(noise * nodes_per_row**1.5, 1e-9) * system.mean_diagonal
        each_target = not self.classify and n_targets > 1
        if C is not None:
            solutions = [system.solve(1 / C / unit)]
        elif not isinstance(ridge, str):
            ridges = np.ravel(ridge) * system.mean_diagonal
            solutions = self._best_left_out(system, ridges, seen, each_target)
        elif ridge == "auto":
            solutions = [system.solve(automatic)]
        else:
            solutions = most_evident(system, automatic, n_rows, each_target)
        calibration = Calibration(1.0, np.zeros(n_targets), 0)
        if self.classify:
            assert seen is not None
            to_the_letter = C is not None or not fit_intercept
            traits = class_traits(seen)[:, : 0 if to_the_letter else None]
            with system.threads():
                if traits.size and self.n_direct and isinstance(ridge, str):
                    # Squared errors say little of a rare class, which a line may find better.
                    first = solutions[0]
                    solutions.append(system.solve(first.ridge * _LINEAR, first.ease * _LINEAR))
                tried = [(calibrated(system, each, seen, traits), [each]) for each in solutions]
            calibration, solutions = min(tried, key=lambda pair: pair[0].loss)
        beta, intercept, absolute = _combined(solutions)
        intercept, temperature = intercept + calibration.offsets, calibration.temperature
        beta = np.ascontiguousarray(beta, np.float64)
        return Output(
            beta, intercept, absolute / system.mean_diagonal, absolute * unit, temperature
        )

    def check_can_choose(self) -> None:
        if not self.sample.keeps_hidden:
            raise ValueError(
                "this model kept no rows to choose among ridges with: set the list before the "
                "first batch, or call fit"
            )

    def _best_left_out(
        self, system: System, ridges: np.ndarray, seen: Observations | None, each_target: bool
    ) -> list[Solution]:
        """The ridge with the fewest wrong labels, then the least squared error."""
        if len(ridges) == 1:
            return [system.solve(ridges[0])]
        self.check_can_choose()
        if seen is None or self.sample.n_seen.sum() < 5:
            n_rows = self.sample.n_seen.sum()
            raise ValueError(f"choosing a ridge needs 5 rows, not {n_rows} sample(s)")

        def losses(ridge: float) -> np.ndarray:
            some, scores = left_out_scores(system, system.solve(ridge), seen)
            weights = some.weight_in_stream
            wrong = weights @ (scores.argmax(axis=1) != some.classes) if self.classify else 0
            squares = weights @ np.square(scores - some.rows.T)
            return np.array([[wrong, s] for s in (squares if each_target else [squares.sum()])])

        table = np.stack([losses(ridge) for ridge in ridges], axis=1)
        chosen = [ridges[np.lexsort(target.T[::-1])[0]] for target in table]
        solved = {ridge: system.solve(ridge) for ridge in set(chosen)}
        return [solved[ridge] for ridge in chosen]


def _combined(solutions: list[Solution]) -> tuple[np.ndarray, np.ndarray, float | np.ndarray]:
    """β, the intercept and the absolute ridge, from one solution or from each target's own."""
    if len(solutions) == 1:
        return solutions[0].beta, solutions[0].intercept, solutions[0].ridge
    return (
        np.column_stack([each.beta[:, target] for target, each in enumerate(solutions)]),
        np.array([each.intercept[target] for target, each in enumerate(solutions)]),
        np.array([each.ridge for each in solutions]),
    )
