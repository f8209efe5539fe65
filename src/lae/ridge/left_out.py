"""Judge a solution by leave-one-out scores, which follow from the fit and its leverages."""

import numpy as np
from scipy.special import chdtrc

from lae.ridge.calibration import Calibration, calibrate
from lae.ridge.sample import Observations
from lae.ridge.systems import Solution, System
from lae.support.parallel import borrowed_threads

_UNEVEN = 2  # classes are uneven if one has over this many times another's rows, or weight


def class_traits(seen: Observations) -> np.ndarray:
    """Logarithms of the classes' sizes, and of their rows' mean weights, where they are uneven."""
    n_classes = seen.rows.T.shape[1]
    sizes = np.bincount(seen.classes, seen.independent * seen.stands_for, n_classes)
    totals, present = np.bincount(seen.classes, seen.weight_in_stream, n_classes), sizes > 0
    traits = np.zeros((n_classes, 2))
    traits[present] = np.log([sizes[present], totals[present] / sizes[present]]).T
    traits[present] -= traits[present].mean(axis=0)
    spans = np.ptp(traits, axis=0)
    uneven = spans > np.log(_UNEVEN) + 1e-9
    # A small sample of even classes is often uneven by chance: Pearson's test tells.
    counts = sizes[present]
    uneven[0] &= chdtrc(len(counts) - 1, len(counts) * counts.var() / counts.mean()) < 1e-3
    return traits[:, uneven] / spans[uneven]


def left_out_scores(
    system: System, solution: Solution, seen: Observations
) -> tuple[Observations, np.ndarray]:
    """Some rows, and the scores that each would get from a fit without it."""
    alike = np.ptp(seen.weight_of_one) < 1e-9 and not class_traits(seen).size
    if alike and system.has_even_leverages(seen):
        # Their mean serves: that of a few, among many rows.
        few = seen.rows.H[:: len(seen.rows) // 64 if len(seen.rows) > system.n_judged else 1]
        leverages = system.leverages(solution, few).mean()
    else:
        seen = seen.thinned(system.n_judged)
        leverages = None
    return seen, system.left_out(solution, seen.rows, seen.weight_of_one, leverages)


def calibrated(
    system: System, solution: Solution, seen: Observations, traits: np.ndarray
) -> Calibration:
    if solution.factor is None and len(solution.beta) >= len(seen.rows) - 1:
        return Calibration(1.0, np.zeros(len(traits)), np.inf)  # an exact fit
    some, scores = left_out_scores(system, solution, seen)
    with borrowed_threads():  # they only slow these small products down
        return calibrate(scores, some.classes, some.weight_in_stream, seen.effective_size, traits)
