"""Bring a table's columns to one size, whatever their units, tails and outliers."""

from typing import NamedTuple, Self

import numpy as np

_LOPSIDED = 2  # a column is skewed if one tail is this many times as long as the other
_WILD = 50  # interquartile ranges from the median
_CAP = 8  # standard deviations
_KNEE = 3  # values further than this many spreads from the centre grow as their logarithm


def _without_wild_cells(X: np.ndarray) -> np.ndarray:
    """With the median in place of typing errors and of codes such as 999999."""
    low, first, median, third, high = np.quantile(X, [0.1, 0.25, 0.5, 0.75, 0.9], axis=0)
    usual = np.where(third > first, third - first, high - low)
    return np.where((np.abs(X - median) > _WILD * usual) & (usual > 0), median, X)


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
        X = _without_wild_cells(X)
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
        return values.clip(-_CAP, _CAP, out=values)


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
        # The heavier its tails, the further a true value may lie beyond those seen so far.
        quartiles, span = np.ptp(np.quantile(X, [0.25, 0.75], axis=0), axis=0), high - low
        tails = np.divide(span, 5 * quartiles, out=np.ones(len(span)), where=quartiles > 0)
        margin = span * tails.clip(1, 100)
        return cls(low - margin, high + margin, np.where(np.isinf(scale), low, mean), scale)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return (X.clip(self.low, self.high) - self.mean) / self.scale

    def with_new_changes(self, X: np.ndarray) -> np.ndarray:
        """A constant column is exactly 0, and so gets no weight, unless later rows vary it."""
        values, constant = self(X), np.isinf(self.scale)
        usual = self.mean[constant]
        values[:, constant] = np.arcsinh((X[:, constant] - usual) / np.abs(usual).clip(1))
        return values
