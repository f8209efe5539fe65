"""Bring a table's columns to one size, whatever their units, tails and outliers."""

from typing import NamedTuple, Self

import numpy as np

_LOPSIDED = 2  # a column is skewed if one tail is this many times as long as the other
_KNEE = 3  # values further than this many spreads from the centre grow as their logarithm


def _spreads(values: np.ndarray) -> np.ndarray:
    """Standard deviations, and infinity where there is none: dividing by it silences a column."""
    spreads = values.std(axis=0)
    return np.where(spreads > 1e-13 * np.abs(values.mean(axis=0)), spreads, np.inf)


class Evening(NamedTuple):
    """A smooth, rising map for each column that removes its skew and draws in its outliers."""

    origin: np.ndarray
    gap: np.ndarray  # 0 unless the column is skewed: then it becomes asinh((x − origin) / gap)
    centre: np.ndarray
    spread: np.ndarray
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def learn(cls, X: np.ndarray) -> Self:
        low, median, high = np.quantile(X, [0.05, 0.5, 0.95], axis=0)
        short, long = np.sort([median - low, high - median], axis=0)
        skewed = (long > _LOPSIDED * short) & (short > 1e-9 * long)
        # Measured from this origin, the three quantiles' logarithms are evenly spaced.
        gap = np.divide(short**2, long - short, out=np.zeros(len(low)), where=skewed)
        origin = np.where(high - median > median - low, low - gap, high + gap)
        values = _unskewed(X, origin, gap)
        bulk = values.clip(*np.quantile(values, [0.02, 0.98], axis=0))
        centre, spread = bulk.mean(axis=0), _spreads(bulk)
        spread = np.where(np.isinf(spread), _spreads(values), spread)  # such as a rare category
        values = _drawn_in(values, centre, spread)
        return cls(origin, gap, centre, spread, values.mean(axis=0), _spreads(values))

    def __call__(self, X: np.ndarray) -> np.ndarray:
        values = _drawn_in(_unskewed(X, self.origin, self.gap), self.centre, self.spread)
        values -= self.mean
        values /= self.scale
        return values


def _unskewed(X: np.ndarray, origin: np.ndarray, gap: np.ndarray) -> np.ndarray:
    values = X.copy()
    values[:, gap > 0] = np.arcsinh((X[:, gap > 0] - origin[gap > 0]) / gap[gap > 0])
    return values


def _drawn_in(values: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    return np.arcsinh((values - centre) / (_KNEE * spread))


class Standard(NamedTuple):
    """Each column standardised, and held within bounds so that a wild cell does bounded harm."""

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def learn(cls, X: np.ndarray) -> Self:
        low, high, mean, scale = X.min(axis=0), X.max(axis=0), X.mean(axis=0), _spreads(X)
        # A constant column is exactly 0, so it gets no weight unless later rows vary it.
        constant = np.isinf(scale)
        mean[constant], scale[constant] = low[constant], np.abs(low[constant]).clip(1)
        margin = np.where(constant, 1e6 * scale, high - low)
        return cls(low - margin, high + margin, mean, scale)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return (X.clip(self.low, self.high) - self.mean) / self.scale
