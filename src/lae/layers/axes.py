"""Many features reduced to their principal axes, partly whitened."""

import numpy as np

from lae.backends.linalg import orthonormal
from lae.backends.operations import TOP_CODE
from lae.steps.dense import Affine, Quantise, Scaling, round_weights
from lae.steps.program import Step
from lae.steps.scaled import Precision, Scaled, float_type
from lae.support.arrays import on_host
from lae.support.parallel import borrowed_threads, map_tiles

# Each axis is divided by this power of its variance, where 0.5 would whiten fully. With many
# classes, more of the variance lies between them, and less of it should be damped.
_WHITENING, _WHITENING_FOR_MANY, _MANY_CLASSES = 0.28, 0.14, 100
_SPARE_AXES = 16
_REACH = 4  # standard deviations of the first axis, either way, that 7-bit codes cover


def reducing_steps(X: Scaled, n_axes: int, n_classes: int, precision: Precision) -> list[Step]:
    """The results have a mean squared length of 1. X must be in random order."""
    rows = X.values(float_type(precision))
    rows -= (mean := rows.mean(axis=0))
    variances, axes = _principal(rows, n_axes)
    power = _WHITENING if n_classes <= _MANY_CLASSES else _WHITENING_FOR_MANY
    factors = np.power(variances, -power, out=np.zeros(n_axes), where=variances > 0)
    factors /= np.sqrt(variances @ factors**2) or 1
    W, bias = (axes * factors).astype(rows.dtype), np.zeros(n_axes, rows.dtype)
    if precision != "int8":
        return [Scaling(False, mean), Affine(W, bias)]
    reach = _REACH * float(factors[0] * np.sqrt(variances[0])) or 1.0
    weights, units = round_weights(W)
    codes = Quantise(2 * reach / TOP_CODE, -reach, TOP_CODE)
    return [Scaling(False, mean), Affine(weights, bias, units), codes]


def _principal(rows: np.ndarray, n_axes: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest variances and their axes, by one round of subspace iteration from some rows.

    scikit-learn's randomised SVD would give other bits on another number of threads.
    """

    def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.concatenate(map_tiles(lambda tile: tile @ right, left))

    guesses = product(rows.T, product(rows, rows[: n_axes + _SPARE_AXES].T))
    with borrowed_threads():
        basis = orthonormal(guesses)
    projected = product(rows, basis)
    with borrowed_threads():
        found, turns = np.linalg.eigh(projected.T @ projected / len(rows))
    found, variances = on_host(found), np.zeros(n_axes)
    axes = np.zeros((rows.shape[1], n_axes), like=rows)
    n_found = min(n_axes, np.count_nonzero(found > 1e-6 * found[-1]))  # the rest is rounding
    variances[:n_found] = found[::-1][:n_found]
    axes[:, :n_found] = product(basis, turns[:, ::-1][:, :n_found].copy())
    return variances, axes
