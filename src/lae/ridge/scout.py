"""What a cheap linear readout says of each row: how hard it is, and whether its label is wrong."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from lae.ridge.kernel import similarity_to, spread_of
from lae.ridge.rows import Rows
from lae.ridge.sample import Observations
from lae.ridge.sums import Sums
from lae.ridge.systems import system_of
from lae.steps.program import Program
from lae.steps.scaled import Scaled, in_tiles
from lae.support.arrays import on_host
from lae.support.parallel import borrowed_threads, map_tiles

_RIDGE = 1e-3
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


def label_noise(
    scores: np.ndarray, classes: np.ndarray, weights: np.ndarray
) -> tuple[float, float]:
    """The likeliest share of random labels, and the temperature of the others' softmax."""
    weights, by_class = weights / weights.mean(), np.ascontiguousarray(scores.T)
    leads = by_class - by_class.max(axis=0)
    own_lead, guess = leads[classes, np.arange(len(classes))], 1 / len(leads)

    def surprise(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        share, sharpness = expit(parameters[0]), np.exp(-parameters[1])
        totals = (odds := np.exp(sharpness * leads)).sum(axis=0)
        own = np.exp(sharpness * own_lead) / totals
        likelihoods = (1 - share) * own + share * guess
        by_temperature = sharpness * own * (np.einsum("cn,cn->n", odds, leads) / totals - own_lead)
        slopes = (1 - share) * np.array([share * (guess - own), by_temperature])
        return -weights @ np.log(likelihoods), -slopes @ (weights / likelihoods)

    with borrowed_threads():
        found = minimize(
            surprise, [-3, -2.5], jac=True, method="L-BFGS-B", bounds=[(-9, 2), (-6, 2)], tol=1e-5
        )
    return float(expit(found.x[0])), float(np.exp(found.x[1]))


def _own_probabilities(scores: np.ndarray, classes: np.ndarray, temperature: float) -> np.ndarray:
    return softmax(scores / temperature, axis=1)[np.arange(len(classes)), classes]


class LabelJudge:
    """Tells whether a label is more likely random than true, from the scores of a sample.

    The nearest of the sample must disagree with it too, since the scout may miss a whole cluster.
    """

    def __init__(self, sample: Rows, scores: np.ndarray, stands_for: np.ndarray) -> None:
        classes, n_classes = sample.classes, scores.shape[1]
        self.sample, self.may_lose = sample, np.zeros(n_classes, bool)
        if len(sample) < _FEWEST_ROWS:
            return
        some = slice(None, None, max(1, len(sample) // max(1000, _SCORES_JUDGED // n_classes)))
        self.share, self.temperature = label_noise(
            scores[some].astype(np.float64), classes[some], stands_for[some]
        )
        if _NOISE[0] < self.share < _NOISE[1]:
            odd = self._odd(scores, classes)
            # Nor is it noise if it falls on one class: the scout overlooks rare ones.
            most = 3 * np.average(odd, weights=stands_for) * np.bincount(classes, None, n_classes)
            self.may_lose = np.bincount(classes, odd, n_classes) <= most

    def _odd(self, scores: np.ndarray, classes: np.ndarray) -> np.ndarray:
        own = _own_probabilities(scores, classes, self.temperature)
        return (1 - self.share) * own < self.share / scores.shape[1]

    def mislabelled(self, rows: Rows, scores: np.ndarray) -> np.ndarray:
        if not (wrong := self.may_lose[classes := rows.classes]).any():
            return wrong
        wrong &= self._odd(scores, classes)
        if len(suspects := np.flatnonzero(wrong)):
            similarity = similarity_to(self.sample.H, 1e-1 / spread_of(self.sample))
            program = Program((similarity,), similarity.precision)

            def nearest(tile: Scaled) -> Scaled:
                likeness = program(tile).codes
                return Scaled(np.where(likeness < 1 - 1e-5, likeness, 0).argmax(axis=1)[:, None])

            neighbours = on_host(in_tiles(nearest, rows.H[suspects]).codes)[:, 0]
            wrong[suspects] = self.sample.T[neighbours, classes[suspects]] == 0
        return wrong


class Scout:
    """A linear readout on settled sums, of the rows as they are `lifted`."""

    def __init__(
        self, sums: Sums, seen: Observations, lifted: Callable[[Rows], Rows], n_distinct: int
    ) -> None:
        self.lifted, n_seen = lifted, sums.sample.n_seen
        self.system = system = system_of(sums.gram or sums.held[0], True)
        ridge = max(_RIDGE, 0.1 * len(system.diagonal) / n_distinct)
        self.solution = system.solve(ridge * system.mean_diagonal)
        self.knows_by_heart = n_distinct < 20 * len(system.diagonal)
        self.usual_repeats = sums.n_rows / n_distinct
        self.rarity = (n_seen.mean() / n_seen.clip(1)).clip(1)
        sample = replace(seen.rows, repeats=sums.sample.parts[0].counts)
        self.judge = LabelJudge(sample, scores := self._scores(sample), seen.stands_for)
        self.needed = float(self._need(sample, scores) @ seen.stands_for)  # of the rows seen

    def need(self, rows: Rows) -> np.ndarray:
        """How much a kernel needs each row: at most 1, and 0 if its label is wrong."""
        scores = self._scores(rows)
        return self._need(rows, scores) * ~self.judge.mislabelled(rows, scores)

    def _need(self, rows: Rows, scores: np.ndarray) -> np.ndarray:
        classes = rows.classes
        return (self.rarity[classes] ** 2 * hardness(scores, classes)).clip(1e-12, 1)

    def _scores(self, rows: Rows) -> np.ndarray:
        def scores(tile: Rows) -> np.ndarray:
            if not self.knows_by_heart:
                return self.solution.scores(self.lifted(tile).H)
            taken = self.usual_repeats * tile.weights_or_ones() / tile.repeats_or_ones()
            return self.system.left_out(self.solution, self.lifted(tile), taken)

        return np.concatenate(map_tiles(scores, rows), dtype=np.float32)
