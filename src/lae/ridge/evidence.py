"""Choose a ridge by the marginal likelihood of the targets."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from lae.ridge.climbing import Point, climb
from lae.ridge.systems import FLOAT32_RIDGE, FLOAT64_RIDGE, Solution, System

_LEAST_GAIN = 0.5  # in −2 log likelihood; a smaller one is no evidence

Trial = tuple[np.ndarray, Solution]


def surprises(system: System, solution: Solution, n_rows: float) -> np.ndarray:
    """Each target's −2 log likelihood, up to a constant, with its noise at the likeliest level."""
    rounding = np.maximum(10 * np.finfo(system.dtype).eps * system.t_squares, 1e-300)
    misfit = np.maximum(solution.misfit, rounding)
    return (n_rows - system.fit_intercept) * np.log(misfit) + system.log_determinant(solution)


def most_evident(system: System, start: float, n_rows: float, each: bool) -> list[Solution]:
    """The likeliest solution for `each` target on its own, or one for them all.

    The absolute ridge steps by powers of ten from `start`, while the likelihood rises.
    """
    # Rounding H to 7 bits is itself a relative ridge of about 1e-4, and float32 sums are too
    # coarse for far smaller ones.
    floor = FLOAT64_RIDGE if system.dtype is np.float64 else FLOAT32_RIDGE
    start = max(start, floor * system.mean_diagonal)
    lowest, highest = np.log10(np.array([floor, 1e6]) * system.mean_diagonal / start)

    def tried(point: Point) -> Trial:
        solution = system.solve(start * 10.0 ** point[0], ease=10.0 ** (point[0] - point[1]))
        return surprises(system, solution, n_rows), solution

    @cache
    def shared(point: Point) -> Trial:
        surprise, solution = tried(point)
        return surprise, replace(solution, factor=None)

    def likeliest(trial: Callable[[Point], Trial], targets: list[int] | np.ndarray) -> Solution:
        return _likeliest(trial, targets, int(lowest - 1e-9), highest, bool(system.n_direct))

    with system.threads():  # once for all the solves
        if each:
            return [likeliest(shared, [target]) for target in range(len(system.t_squares))]
        return [likeliest(tried, np.flatnonzero(system.t_squares >= 1e-9 * system.t_squares.max()))]


def _likeliest(
    trial: Callable[[Point], Trial],
    targets: list[int] | np.ndarray,
    lowest: int,
    highest: float,
    has_direct: bool,
) -> Solution:
    """A point is the nodes' ridge and the direct columns', in powers of ten from the start."""
    here = (0, 0)
    surprise, best = trial(here)
    least, visited = surprise[targets].mean(), {here}

    def moves_by(step: Point) -> bool:
        nonlocal here, least, best
        there = here[0] + step[0], here[1] + step[1]
        if there in visited or not lowest <= there[1] <= there[0] < highest:
            return False
        visited.add(there)
        surprise, solution = trial(there)
        if better := surprise[targets].mean() < least - _LEAST_GAIN:
            here, least, best = there, surprise[targets].mean(), solution
        return better

    # The last two steps lead towards a linear model.
    steps = [(-1, -1), (1, 1), *([(1, 0), (1, -1)] if has_direct else [])]
    tiny = max(-6, lowest)
    while True:
        climb(steps, moves_by)
        # A wiggly target can look like noise at every ridge but a tiny one: look there too.
        if not moves_by((tiny - here[0], tiny - here[1])):
            return best
