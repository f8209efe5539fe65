"""Tell rows that are observations of their own from rows that are copies of others."""

import numpy as np

from lae.support.arrays import on_host
from lae.support.keys import row_keys

_FEW = 20  # a target with fewer values is often equal by chance
_SKETCH_COLUMNS = 32
_MOST_TWINS = 32
# Twins are this many times nearer than the next row. Classes agree by chance more often.
_GAP, _GAP_FOR_CLASSES = 2, 3
_NEAR = 0.2  # and their inputs and targets within this share of the usual distance
_DISTANCES = 512**2  # at most about this many are computed


def are_codes(inputs: np.ndarray) -> bool:
    """Whether these few columns hold only small whole numbers, as categories are coded."""
    return inputs.shape[1] <= 50 and bool(np.isin(on_host(inputs), np.arange(-1, _FEW)).all())


def independent_repeats(
    input_keys: np.ndarray, T: np.ndarray, counts: np.ndarray, weights: np.ndarray, coded: bool
) -> np.ndarray:
    """How many observations each distinct row is, given how often it came and its total weight.

    Separate observations coincide only if both the inputs and the target are categories. That
    shows by equal inputs with different targets, or by a few `coded` rows that each come often.
    """
    _, cells, sizes = np.unique(input_keys, return_inverse=True, return_counts=True)
    disagree = weights @ (sizes[cells] > 1) > weights.sum() / 4
    disagree = disagree and (T.dtype == np.int8 or len(np.unique(row_keys(T))) < _FEW)
    if not (disagree or (coded and len(counts) <= 50 and np.median(counts) >= 10)):
        return np.ones(len(counts))
    counts = counts / np.gcd.reduce(counts)
    steps = np.diff(np.unique(weights), prepend=0)
    steps = steps[steps > 1e-7 * weights.max()]
    if counts.max() == 1 and len(steps) > 3:  # a table of frequencies, with each row listed once
        multiples = weights / steps.min()
        for times in range(1, 101):
            if np.abs(multiples * times - np.rint(multiples * times)).max() < 1e-6:
                return np.rint(multiples * times).clip(1)
    return counts


def sketch(H: np.ndarray) -> np.ndarray:
    """Enough columns to judge distances by."""
    return H[:, :: -(-H.shape[1] // _SKETCH_COLUMNS)].copy()


def share_among_twins(points: np.ndarray, T: np.ndarray) -> np.ndarray:
    """1 / n for each of n near copies: rows with nearly the same inputs, and target.

    Of many rows only some are looked at, and the others get their mean.
    """
    n_rows, most = len(T), min(_MOST_TWINS, len(T) // _FEW)
    if most < 2:
        return np.ones(n_rows)
    probes = np.arange(0, n_rows, max(1, min(n_rows**2 // _DISTANCES, n_rows // 64)))
    points = points - np.median(points[probes], axis=0).astype(np.float64)
    norms = np.vecdot(points, points)
    squares = norms[probes, None] - 2 * points[probes] @ points.T + norms
    usual = 2 * np.median(norms)
    nearest = np.argpartition(squares, most, axis=1)[:, : most + 1]
    distances = np.take_along_axis(squares, nearest, axis=1).clip(1e-10 * usual)
    ordered = np.sort(distances, axis=1)
    inner, outer = ordered[:, :-1], ordered[:, 1:]
    gap = _GAP_FOR_CLASSES if T.dtype == np.int8 else _GAP
    reach = np.where((outer > gap**2 * inner) & (inner < _NEAR**2 * usual), inner, 0).max(axis=1)
    probe, place = np.nonzero(distances <= reach[:, None])
    agree = np.abs(T[probes[probe]] - T[nearest[probe, place]]) <= _NEAR * T.std(axis=0)
    # One real target that the twins share is enough to mislead its ridge.
    twins = agree.all(axis=1) if T.dtype == np.int8 else agree[:, T.std(axis=0) > 0].any(axis=1)
    shares = 1 / np.bincount(probe, twins, len(probes)).clip(1)
    if shares.mean() > 0.98:
        return np.ones(n_rows)
    return shares if len(probes) == n_rows else np.full(n_rows, shares.mean())
