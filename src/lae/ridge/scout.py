"""What a cheap linear readout says of each row: how hard it is, and whether its label is wrong."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from lae.ridge.gram import Rows
from lae.ridge.kernel import similarity_to, spread_of
from lae.steps.program import Program
from lae.steps.scaled import Scaled, in_tiles
from lae.support.parallel import borrowed_threads

_HARD_MARGIN, _SHARPNESS = 0.435, 6
_SCORES_JUDGED = 80_000  # the share of wrong labels is estimated from about this many
_NOISE = (0.01, 0.5)  # less does no harm, and more means that the scout has learned nothing
_FEWEST_ROWS = 200


def hardness(scores: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """From 1 on a boundary between classes, down towards 0 on either side of it.

    Rows that the scout gets wrong count no more than their neighbours that it gets right. A sample
    that favoured them would teach the opposite of the truth.
    """
    own = np.take_along_axis(scores, classes[:, None], axis=1)[:, 0]
    others = np.where(classes[:, None] == np.arange(scores.shape[1]), -np.inf, scores).max(axis=1)
    return 1 / (1 + (np.abs(own - others) / _HARD_MARGIN) ** _SHARPNESS)


def label_noise(scores: np.ndarray, classes: np.ndarray) -> tuple[float, float]:
    """The likeliest share of random labels, and the temperature of the others' softmax."""

    def surprise(parameters: np.ndarray) -> float:
        share, temperature = expit(parameters[0]), np.exp(parameters[1])
        own = _own_probabilities(scores, classes, temperature)
        return -np.log((1 - share) * own + share / scores.shape[1]).sum()

    with borrowed_threads():
        found = minimize(
            surprise, [-3, -2.5], method="L-BFGS-B", bounds=[(-9, 2), (-6, 2)], tol=1e-5
        )
    return float(expit(found.x[0])), float(np.exp(found.x[1]))


def _own_probabilities(scores: np.ndarray, classes: np.ndarray, temperature: float) -> np.ndarray:
    return softmax(scores / temperature, axis=1)[np.arange(len(classes)), classes]


def mislabelled(rows: Rows, scores: np.ndarray, classes: np.ndarray, others: Rows) -> np.ndarray:
    """Whether each label is more likely random than true. The rows must be in random order.

    The nearest of the `others` must disagree with it too, since the scout may miss a whole cluster.
    """
    if len(rows) < _FEWEST_ROWS:
        return np.zeros(len(rows), bool)
    some = slice(max(1000, _SCORES_JUDGED // scores.shape[1]))
    share, temperature = label_noise(scores[some].astype(np.float64), classes[some])
    if not _NOISE[0] < share < _NOISE[1]:
        return np.zeros(len(rows), bool)
    wrong = (1 - share) * _own_probabilities(scores, classes, temperature) < share / scores.shape[1]
    # Nor is it noise if it falls on one class: the scout overlooks rare ones.
    wrong &= (np.bincount(classes, wrong) <= 3 * wrong.mean() * np.bincount(classes))[classes]
    if len(suspects := np.flatnonzero(wrong)):
        similarity = similarity_to(others.H, 1e-1 / spread_of(others))
        program = Program((similarity,), similarity.precision)

        def nearest(tile: Scaled) -> Scaled:
            likeness = program(tile).codes
            return Scaled(np.where(likeness < 1 - 1e-5, likeness, 0).argmax(axis=1)[:, None])

        neighbours = in_tiles(nearest, rows.H[suspects]).codes[:, 0]
        wrong[suspects] = others.T[neighbours, classes[suspects]] == 0
    return wrong
