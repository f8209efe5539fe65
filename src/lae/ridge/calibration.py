"""Turn a readout's scores into probabilities: softmax((scores + offsets) / temperature)."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

_SHARPNESS = np.exp([-3, 7])  # the least and most 1 / temperature
_OFFSET_SPREAD = 10  # of a weak prior on the offsets, in log odds


class Calibration(NamedTuple):
    temperature: float
    offsets: np.ndarray
    loss: float  # the cross-entropy of all rows


def calibrate(
    scores: np.ndarray, classes: np.ndarray, weights: np.ndarray, n_rows: float, traits: np.ndarray
) -> Calibration:
    """The temperature and offsets that best predict rows which the scores have not seen.

    Offsets are a linear function of `traits`, of shape (classes, any). So a class with few rows
    has no parameter of its own to fit to them.
    """
    by_class = np.ascontiguousarray(scores.T)
    share, n_classes = weights / weights.sum(), len(by_class)
    # Platt's smoothing: without it, rows that are all right would claim certainty.
    doubt = 1 / (n_rows + 2)
    wanted = np.full(by_class.shape, doubt / n_classes)
    wanted[classes, np.arange(len(classes))] += 1 - doubt
    wanted *= share
    wanted_score, wanted_share = np.vdot(wanted, by_class), wanted.sum(axis=1)
    prior = 1 / (n_rows * _OFFSET_SPREAD**2 * n_classes)

    def cross_entropy(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        sharpness, shifts = np.exp(parameters[0]), traits @ parameters[1:]
        odds = sharpness * by_class + shifts[:, None]
        odds -= (top := odds.max(axis=0))
        totals = np.exp(odds, out=odds).sum(axis=0)
        odds *= share / totals
        value = share @ (np.log(totals) + top) - sharpness * wanted_score - shifts @ wanted_share
        by_shift = odds.sum(axis=1) - wanted_share + prior * shifts
        gradient = [sharpness * (np.vdot(odds, by_class) - wanted_score), *by_shift @ traits]
        return n_rows * (value + prior / 2 * shifts @ shifts), n_rows * np.array(gradient)

    best = minimize(
        cross_entropy,
        [2, *[0] * traits.shape[1]],
        jac=True,
        method="L-BFGS-B",
        bounds=[np.log(_SHARPNESS), *[(None, None)] * traits.shape[1]],
        options={"ftol": 1e-7, "gtol": 1e-3},
    )
    temperature = float(np.exp(-best.x[0]))
    return Calibration(temperature, temperature * traits @ best.x[1:], best.fun)
