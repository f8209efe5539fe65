"""95% intervals, and the verdicts that follow from them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import stats

HOLDS, FAILS, UNDECIDED = "holds", "does not hold", "too close to call"
UNTESTED = "not tested by this sweep"


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def text(self, unit: str = "") -> str:
        bounds = (
            f"{self.low:.2f} to {self.high:.2f}"
            if np.isfinite(self.high)
            else "no interval from one seed"
        )
        return f"{self.value:.2f}{unit} ({bounds})"

    def above(self, threshold: float) -> str:
        return HOLDS if self.low > threshold else FAILS if self.high <= threshold else UNDECIDED

    def below(self, threshold: float) -> str:
        return Interval(-self.value, -self.high, -self.low).above(-threshold)


def all_of(verdicts: Iterable[str]) -> str:
    return max(verdicts, key=[HOLDS, UNDECIDED, FAILS].index)


def any_of(verdicts: Iterable[str]) -> str:
    return min(verdicts, key=[HOLDS, UNDECIDED, FAILS].index)


def _around(mean: float, samples: list[np.ndarray]) -> Interval:
    """Add the samples' squared standard errors, with Welch and Satterthwaite's freedom."""
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    if not variances.any():
        return Interval(mean, mean, mean)
    freedom = variances.sum() ** 2 / (variances**2 / [len(s) - 1 for s in samples]).sum()
    half = float(stats.t.ppf(0.975, freedom) * np.sqrt(variances.sum()))
    return Interval(mean, mean - half, mean + half)


def over_images(scores: np.ndarray) -> Interval:
    """The mean of (seeds, images) scores in percent. A difference of two models' is paired."""
    scores = 100 * scores
    means = [scores.mean(axis=0), scores.mean(axis=1)]
    return _around(float(scores.mean()), [each for each in means if len(each) > 1])


def over_seeds(values: np.ndarray) -> Interval:
    if len(values) == 1:
        return Interval(float(values[0]), -np.inf, np.inf)
    return _around(float(values.mean()), [values])


def ratio(numerators: np.ndarray, denominators: np.ndarray) -> Interval:
    """The geometric mean over seeds."""
    logs = over_seeds(np.log(np.maximum(numerators, 1e-3) / np.maximum(denominators, 1e-3)))
    return Interval(*np.exp(logs).tolist())
