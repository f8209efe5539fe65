"""The steps that bring a table's columns to one size, whatever their units, tails and outliers."""

from dataclasses import astuple, replace
from typing import Self

import numpy as np

from lae.steps.dense import Affine, Multiply, activation_steps
from lae.steps.program import Step, through
from lae.steps.scaled import FloatType, Precision, Scaled

_LOPSIDED = 2  # a column is skewed if one tail is this many times as long as the other
_WILD = 50  # interquartile ranges from the median
_CAP = 8  # standard deviations
_KNEE = 3  # values further than this many spreads from the centre grow as their logarithm
_HUGE = 1e140  # its square is finite
_FAR = 1e12  # and so is this one's in float32
_PLAIN_EVERY = 4  # one node in this many sees the columns merely standardised


def bounded(X: Scaled) -> np.ndarray:
    return np.clip(X.values(copy=False), -_HUGE, _HUGE)


def _without_wild_cells(X: np.ndarray) -> np.ndarray:
    """With the median in place of typing errors and of codes such as 999999."""
    low, first, median, third, high = np.quantile(X, [0.1, 0.25, 0.5, 0.75, 0.9], axis=0)
    usual = np.where(third > first, third - first, high - low)
    return np.where((np.abs(X - median) > _WILD * usual) & (usual > 0), median, X)


def _spreads(values: np.ndarray) -> np.ndarray:
    """Standard deviations, and infinity where there is none: dividing by it silences a column."""
    spreads = values.std(axis=0)
    return np.where(spreads > 1e-13 * np.abs(values.mean(axis=0)), spreads, np.inf)


class Evening(Step):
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

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        values = _drawn_in(_unskewed(bounded(X), self.origin, self.gap), self.centre, self.spread)
        values -= self.mean
        values /= self.scale
        return Scaled(np.clip(values, -_CAP, _CAP))


def _unskewed(X: np.ndarray, origin: np.ndarray, gap: np.ndarray) -> np.ndarray:
    return _with_arcsinh(X, X, gap > 0, origin, gap)


def _with_arcsinh(
    values: np.ndarray, X: np.ndarray, chosen: np.ndarray, origin: np.ndarray, unit: np.ndarray
) -> np.ndarray:
    """`values`, with asinh((X − origin) / unit) in the chosen columns."""
    if not len(columns := np.flatnonzero(chosen)):
        return values
    curved = np.arcsinh((np.take(X, columns, axis=1) - origin[columns]) / unit[columns])
    sources = np.where(chosen, len(chosen) + chosen.cumsum() - 1, np.arange(len(chosen)))
    return np.take(np.concatenate([values, curved], axis=1), sources, axis=1)


def _drawn_in(values: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    return np.arcsinh((values - centre) / (_KNEE * spread))


class Standard(Step):
    """Each column standardised, and held within bounds so that a wild cell does bounded harm."""

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    scale: np.ndarray
    # A constant column is exactly 0, and so gets no weight. With this, later rows may vary it.
    shows_changes: bool = False

    @classmethod
    def learn(cls, X: np.ndarray) -> Self:
        low, high, mean, scale = X.min(axis=0), X.max(axis=0), X.mean(axis=0), _spreads(X)
        # The heavier its tails, the further a true value may lie beyond those seen so far.
        quartiles, span = np.ptp(np.quantile(X, [0.25, 0.75], axis=0), axis=0), high - low
        tails = np.divide(span, 5 * quartiles, out=np.ones(len(span)), where=quartiles > 0)
        margin = span * tails.clip(1, 100)
        return cls(low - margin, high + margin, np.where(np.isinf(scale), low, mean), scale)

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        cells, constant = bounded(X), np.isinf(self.scale) & self.shows_changes
        values = (np.minimum(np.maximum(cells, self.low), self.high) - self.mean) / self.scale
        return Scaled(_with_arcsinh(values, cells, constant, self.mean, np.abs(self.mean).clip(1)))


class Centre(Step):
    """(X − mean) / scale, in the program's own type of float."""

    mean: np.ndarray
    scale: float

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        return Scaled(np.clip((bounded(X) - self.mean) / self.scale, -_FAR, _FAR).astype(dtype))


class Take(Step):
    columns: np.ndarray

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        return replace(X, codes=np.take(X.codes, self.columns, axis=1))


class Beside(Step):
    """The results of several lists of steps, side by side: all in floats, or in the same codes."""

    branches: tuple[tuple[Step, ...], ...]

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        parts = [through(steps, X, dtype) for steps in self.branches]
        if not parts[0].is_bytes:
            parts = [Scaled(part.values(dtype, copy=False)) for part in parts]
        return replace(parts[0], codes=np.concatenate([part.codes for part in parts], axis=1))


def node_branches(
    views: tuple[Evening, Standard],
    W: np.ndarray,
    b: np.ndarray,
    activation: str,
    precision: Precision,
) -> list[tuple[Step, ...]]:
    first_plain = len(b) - len(b) // _PLAIN_EVERY
    shares: list[tuple[Step, slice]] = [
        (views[0], slice(first_plain)),
        (views[1], slice(first_plain, None)),
    ]
    return [
        (view, Affine(W[:, nodes].copy(), b[nodes]), *activation_steps(activation, precision))
        for view, nodes in shares
        if len(b[nodes])
    ]


def direct_branches(
    views: tuple[Evening, Standard], also_evened: np.ndarray, size: float
) -> list[tuple[Step, ...]]:
    """Every column standardised, and some of them evened too."""
    plain = replace(views[1], shows_changes=True), Multiply(size)
    some = Evening(*(each[also_evened] for each in astuple(views[0])))
    evened = Take(also_evened), some, Multiply(size)
    return [plain, evened] if len(also_evened) else [plain]
