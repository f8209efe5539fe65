"""The linear readout of every model: sums in, a ridge chosen, β out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from lae.ridge.calibration import Calibration
from lae.ridge.evidence import most_evident
from lae.ridge.left_out import calibrated, class_traits, left_out_scores
from lae.ridge.sample import Observations
from lae.ridge.sums import Sums
from lae.ridge.systems import Linear, Solution, System, system_of
from lae.storage.encoding import stored
from lae.support.arrays import on_host, with_arrays

Ridge = float | Sequence[float] | Literal["auto", "evidence"]

_LINEAR = 1e4  # the nodes' ridge times this leaves the direct columns alone


class Rule(NamedTuple):
    """How to solve. The first three are the estimators' parameters."""

    ridge: Ridge
    C: float | None
    fit_intercept: bool
    noise: float  # the automatic ridge is noise × (K / N)^1.5; see docs/methods.md
    classify: bool
    n_direct: int = 0  # as in `System`


@stored
@dataclass(frozen=True)
class Readout(Linear):
    """The ridges are arrays if each target has its own."""

    relative_ridge: float | np.ndarray
    absolute_ridge: float | np.ndarray
    temperature: float


def solve(sums: Sums, rule: Rule) -> Readout:
    sums = sums.settled()
    system = system_of(sums.gram or sums.held[0], rule.fit_intercept, rule.n_direct)
    seen = sums.sample.observations() if sums.sample.parts else None
    n_rows = sums.n_rows * (seen.effective_size / sums.sample.n_seen.sum() if seen else 1)
    automatic = max(rule.noise * (len(system.diagonal) / n_rows) ** 1.5, 1e-9)
    return readout_of(system, sums, seen, rule, automatic, n_rows)


def readout_of(
    system: System,
    sums: Sums,
    seen: Observations | None,
    rule: Rule,
    automatic: float,
    n_rows: float,
    stand_in: System | None = None,
) -> Readout:
    """Choose the ridge, solve and calibrate. `automatic` is a relative ridge.

    A `stand_in` is calibrated in the system's place.
    """
    ridge, C, fit_intercept, _, classify, n_direct = rule
    unit, n_targets, n_seen = sums.weight_unit or 1, len(system.t_squares), sums.sample.n_seen.sum()
    automatic *= system.mean_diagonal
    each_target = not classify and n_targets > 1
    if C is not None:
        solutions = [system.solve(1 / C / unit)]
    elif isinstance(ridge, str) and ridge == "auto":
        solutions = [system.solve(automatic)]
    elif isinstance(ridge, str):
        solutions = most_evident(system, automatic, n_rows, each_target)
    elif len(ridges := np.ravel(ridge) * system.mean_diagonal) == 1:
        solutions = [system.solve(ridges[0])]
    else:
        sums.check_can_choose()
        if seen is None or n_seen < 5:
            raise ValueError(f"choosing a ridge needs 5 rows, not {n_seen} sample(s)")
        solutions = _best_left_out(system, ridges, seen, classify, each_target)
    calibration = Calibration(1.0, np.zeros(n_targets), 0)
    if classify:
        assert seen is not None
        to_the_letter = C is not None or not fit_intercept
        traits = class_traits(seen)[:, : 0 if to_the_letter else None]
        with system.threads():
            if traits.size and n_direct and isinstance(ridge, str):
                # Squared errors say little of a rare class, which a line may find better.
                first = solutions[0]
                solutions.append(system.solve(first.ridge * _LINEAR, first.ease * _LINEAR))
            judge = stand_in or system
            judged = [stand_in.solve(each.ridge) if stand_in else each for each in solutions]
            tried = [calibrated(judge, each, seen, traits) for each in judged]
        best = int(np.argmin([each.loss for each in tried]))
        calibration, solutions = tried[best], [solutions[best]]
    beta, intercept, absolute = _combined(solutions)
    intercept, temperature = intercept + calibration.offsets, calibration.temperature
    beta = np.ascontiguousarray(on_host(beta), np.float64)
    relative, similarity = absolute / system.mean_diagonal, with_arrays(system.similarity, on_host)
    return Readout(beta, intercept, relative, absolute * unit, temperature, similarity=similarity)


def _best_left_out(
    system: System, ridges: np.ndarray, seen: Observations, classify: bool, each_target: bool
) -> list[Solution]:
    """The ridge with the fewest wrong labels, then the least squared error."""

    def losses(ridge: float) -> np.ndarray:
        some, scores = left_out_scores(system, system.solve(ridge), seen)
        weights = some.weight_in_stream
        wrong = weights @ (scores.argmax(axis=1) != some.classes) if classify else 0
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
