"""95% intervals. Scores are (seeds, images) arrays, whose rows go by seed."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtrit

_LEAST_REDUCTION = -100.0  # as a share; an interval that reaches it has no lower end


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def _freedom(variances: list[float], freedoms: list[float]) -> float:
    """Of a sum of variances, after Welch and Satterthwaite."""
    return 1 / float(np.sum(np.square(np.divide(variances, sum(variances))) / freedoms))


def _around(mean: float, variances: list[float], freedoms: list[float]) -> Interval:
    """Add squared standard errors."""
    if not variances:
        return Interval(mean, -np.inf, np.inf)
    if not (total := sum(variances)):
        return Interval(mean, mean, mean)
    half = float(stdtrit(_freedom(variances, freedoms), 0.975) * np.sqrt(total))
    return Interval(mean, mean - half, mean + half)


def over_images(*terms: tuple[float, np.ndarray]) -> Interval:
    """A weighted sum of mean scores, in percent. The terms are paired by image and by seed.

    A term may have more seeds than another, after those that they share.
    """
    by_image = np.sum([100 * weight * scores.mean(axis=0) for weight, scores in terms], axis=0)
    variances: list[float] = []
    freedoms: list[float] = []
    if len(by_image) > 1:
        variances.append(by_image.var(ddof=1) / len(by_image))
        freedoms.append(len(by_image) - 1)
    counts = [len(scores) for _, scores in terms]
    if min(counts) > 1:
        # Each seed's pull on the mean, kept apart by the number of seeds that it was one of.
        pulls = {count: np.zeros(max(counts)) for count in counts}
        for (weight, scores), count in zip(terms, counts, strict=True):
            means = 100 * weight * scores.mean(axis=1)
            pulls[count][:count] += (means - means.mean()) / np.sqrt(count * (count - 1))
        apart = [float(pull @ pull) for pull in pulls.values()]
        if sum(apart):
            variances.append(np.square(np.sum(list(pulls.values()), axis=0)).sum())
            freedoms.append(_freedom(apart, [count - 1 for count in pulls]))
    return _around(float(by_image.mean()), variances, freedoms)


def mean_error(wrong: Collection[np.ndarray]) -> float:
    """In percent, over several sizes."""
    return 100 * float(np.mean([each.mean() for each in wrong]))


def reduction(better: Collection[np.ndarray], worse: Collection[np.ndarray]) -> Interval:
    """By how many percent one mean error is below another, each over the same sizes.

    Fieller's interval: the margins m at which (1 − m) × worse − better could be zero.
    """
    if not mean_error(worse):
        return Interval(np.nan, -np.inf, np.inf)

    def lead(margin: float) -> Interval:
        return over_images(
            *((1 - margin, wrong) for wrong in worse), *((-1.0, wrong) for wrong in better)
        )

    value = 1 - mean_error(better) / mean_error(worse)

    def end(side: str, limit: float, if_none: float) -> float:
        near, far = (getattr(lead(margin), side) for margin in (value, limit))
        if abs(near) < 1e-9:
            return value
        if near * far >= 0:
            return if_none
        return brentq(lambda margin: getattr(lead(margin), side), value, limit, xtol=1e-7)

    ends = value, end("low", _LEAST_REDUCTION, -np.inf), end("high", 1, 1)
    return Interval(*(100 * each for each in ends))


def over_seeds(values: np.ndarray) -> Interval:
    if len(values) == 1:
        return _around(float(values[0]), [], [])
    return _around(float(values.mean()), [values.var(ddof=1) / len(values)], [len(values) - 1])


def ratio(numerators: np.ndarray, denominators: np.ndarray) -> Interval:
    """The geometric mean over seeds."""
    logs = over_seeds(np.log(np.maximum(numerators, 1e-3) / np.maximum(denominators, 1e-3)))
    return Interval(*np.exp(logs).tolist())
