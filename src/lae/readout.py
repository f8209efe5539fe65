"""The linear readout of every model: rows in, a ridge chosen, β out."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from scipy.special import chdtrc

from lae import migrations
from lae.calibration import Calibration, calibrate
from lae.evidence import most_evident
from lae.gram import Rows, RowStream
from lae.ridge import Solution, System, system_of
from lae.sample import Observations, RowSample
from lae.scores import Linear

Ridge = float | Sequence[float] | Literal["auto", "evidence"]

_WEIGHT_RANGE = 1e20  # either way from the first weights' largest; float32 sums hold no more
_UNEVEN = 2  # classes are uneven if one has over this many times another's rows, or weight
_LEVERAGE_ROWS = 2000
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

    def __init__(self, n_classes: int | None, *, lists_ridges: bool, n_direct: int = 0) -> None:
        """`n_classes` is None in a regression. `n_direct` is as in `System`."""
        self.classify, self.n_direct = n_classes is not None, n_direct
        self.stream = RowStream()
        self.sample = RowSample(n_classes or 1, keeps_hidden=self.classify or lists_ridges)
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
            traits = _class_traits(seen)[:, : 0 if to_the_letter else None]
            with system.threads():
                if traits.size and self.n_direct and isinstance(ridge, str):
                    # Squared errors say little of a rare class, which a line may find better.
                    first = solutions[0]
                    solutions.append(system.solve(first.ridge * _LINEAR, first.ease * _LINEAR))
                tried = [(_calibrated(system, each, seen, traits), [each]) for each in solutions]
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
            some, scores = _left_out(system, system.solve(ridge), seen)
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


def _class_traits(seen: Observations) -> np.ndarray:
    """Logarithms of the classes' sizes, and of their rows' mean weights, where they are uneven."""
    n_classes = seen.rows.T.shape[1]
    sizes = np.bincount(seen.classes, seen.independent * seen.stands_for, n_classes)
    totals, present = np.bincount(seen.classes, seen.weight_in_stream, n_classes), sizes > 0
    traits = np.zeros((n_classes, 2))
    traits[present] = np.log([sizes[present], totals[present] / sizes[present]]).T
    traits[present] -= traits[present].mean(axis=0)
    spans = np.ptp(traits, axis=0)
    uneven = spans > np.log(_UNEVEN) + 1e-9
    # A small sample of even classes is often uneven by chance: Pearson's test tells.
    uneven[0] &= (
        chdtrc(present.sum() - 1, sizes[present].var() / sizes[present].mean() * present.sum())
        < 1e-3
    )
    return traits[:, uneven] / spans[uneven]


def _left_out(
    system: System, solution: Solution, seen: Observations
) -> tuple[Observations, np.ndarray]:
    """Some rows, and the scores that each would get from a fit without it."""
    alike = np.ptp(seen.weight_of_one) < 1e-9 and not _class_traits(seen).size
    if alike and seen.effective_size >= max(4 * seen.rows.H.width, _LEVERAGE_ROWS):
        # Leverages are small and alike here, so the mean of a few serves for all.
        few = seen.rows.H[:: max(1, len(seen.rows) // 64)]
        leverages = system.leverages(solution, few).mean()
    else:
        seen = seen.thinned(_LEVERAGE_ROWS)
        leverages = system.leverages(solution, seen.rows.H)
    residuals = seen.rows.T - solution.scores(seen.rows.H)
    slack = (1 - seen.weight_of_one * leverages)[:, None]
    # A row that is fitted exactly leaves no residual to learn from, and counts as unforeseen.
    guessed = seen.rows.T - residuals / np.maximum(slack, 1e-9)
    return seen, np.where(slack > 1e-9, guessed, system.t_mean)


def _calibrated(
    system: System, solution: Solution, seen: Observations, traits: np.ndarray
) -> Calibration:
    if solution.factor is None and seen.rows.H.width >= len(seen.rows) - 1:
        return Calibration(1.0, np.zeros(len(traits)), np.inf)  # an exact fit
    some, scores = _left_out(system, solution, seen)
    return calibrate(scores, some.classes, some.weight_in_stream, seen.effective_size, traits)
