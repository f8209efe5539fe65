"""Tell rows that are observations of their own from rows that are copies of others."""

import numpy as np
from scipy.spatial.distance import cdist

from lae.keys import row_keys

_SKETCH_COLUMNS = 32
_FEWEST_LEVELS = 20  # a target with fewer values is too often equal by chance
_TWIN_DISTANCE = 0.5  # relative to the usual distance to the nearest row with another target


def independent_repeats(
    input_keys: np.ndarray, counts: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """How many observations each distinct row is, given how often it came and its total weight.

    Only in a table of categories do separate observations coincide. It shows by equal inputs with
    different targets, or by a handful of rows that each come many times.
    """
    _, cells, sizes = np.unique(input_keys, return_inverse=True, return_counts=True)
    disagree = weights @ (sizes[cells] > 1) > weights.sum() / 4
    if not (disagree or (len(counts) <= 50 and np.median(counts) >= 10)):
        return np.ones(len(counts))
    steps = np.diff(np.unique(weights), prepend=0)
    multiples = weights / steps[steps > 1e-7 * weights.max()].min()
    if np.abs(multiples - np.rint(multiples)).max() < 1e-6:  # the weights are frequencies
        return np.rint(multiples).clip(1)
    return counts / np.gcd.reduce(counts)


def sketch(H: np.ndarray) -> np.ndarray:
    """Enough columns to judge distances by."""
    return H[:, :: -(-H.shape[1] // _SKETCH_COLUMNS)].copy()


def share_among_twins(points: np.ndarray, T: np.ndarray) -> np.ndarray:
    """1 / n for each of n rows that have one real target and nearly the same inputs."""
    distinct, targets = np.unique(row_keys(T), return_inverse=True)
    if not _FEWEST_LEVELS <= len(distinct) < 0.9 * len(T):
        return np.ones(len(T))
    points, probes = points.astype(np.float64), slice(None, None, max(1, len(T) // 32))
    distances = cdist(points[probes], points)
    distances[targets[probes, None] == targets] = np.inf
    reach = _TWIN_DISTANCE * np.median(distances.min(axis=1))
    shares = np.ones(len(T))
    for rows in np.split(np.argsort(targets), np.cumsum(np.bincount(targets))[:-1]):
        if 1 < len(rows) <= 256:  # more share a target by its nature, such as a count of 0
            shares[rows] = 1 / (cdist(points[rows], points[rows]) <= reach).sum(axis=1)
    return shares
