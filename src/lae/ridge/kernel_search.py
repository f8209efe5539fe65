"""Choose a kernel's width and ridge by leave-one-out error, on a few rows."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lae.ridge.climbing import Point, climb
from lae.ridge.kernel import USUAL_GAMMA, Kernelised, spread_of
from lae.ridge.rows import Rows

_FIRST_RIDGE = 0.1
_FACTORS = 2.5, 5.0  # of a step in gamma and in the ridge
_MOST_STEPS = 12
_NARROW = 6, -2  # a wiggly target looks like noise at every width but one like this
_LEAST_GAIN = 1  # in the loss


class Found(NamedTuple):
    loss: float  # rows × the logarithm of the mean squared error, like −2 log likelihood
    gamma: float  # both relative
    ridge: float


def searched(
    rows: Rows,
    taken: np.ndarray,
    gamma: float | None = None,
    ridge: float | None = None,
    fit_intercept: bool = True,
) -> Found:
    """`taken` is the weight of one observation of each row. A given gamma or ridge stays."""
    spread = spread_of(rows)

    @cache
    def tried(gamma: float, ridge: float) -> Found:
        system = Kernelised(rows, gamma / spread, fit_intercept)
        scores = system.left_out(system.solve(ridge * system.mean_diagonal), rows, taken)
        return Found(_loss(scores, rows), gamma, ridge)

    def at(point: Point) -> Found:
        wider, stiffer = (factor**steps for factor, steps in zip(_FACTORS, point, strict=True))
        return tried(gamma or USUAL_GAMMA * wider, ridge or _FIRST_RIDGE * stiffer)

    here = min((0, 0), _NARROW, key=at)

    def moves_by(move: Point) -> bool:
        nonlocal here
        there = here[0] + move[0], here[1] + move[1]
        if max(map(abs, there)) > _MOST_STEPS or not at(there).loss < at(here).loss - _LEAST_GAIN:
            return False
        here = there
        return True

    climb([(1, 0), (0, -1), (-1, -1), (-1, 0), (0, 1)], moves_by)
    return at(here)


def _loss(scores: np.ndarray, rows: Rows) -> float:
    if rows.T.dtype == np.int8:  # a score beyond 0 or 1 is no error, and the classes share one loss
        squares = np.square(scores.clip(0, 1) - rows.T).sum(axis=1, keepdims=True)
    else:
        squares = np.square(scores - rows.T)
    means = np.average(squares, axis=0, weights=rows.weights)
    return len(rows) * float(np.log(means.clip(1e-300)).mean())
