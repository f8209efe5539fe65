"""Choose a ridge by the marginal likelihood of the targets."""

import numpy as np

from lae.ridge import FLOAT32_RIDGE, Solution, System

_LEAST_GAIN = 0.5  # in −2 log likelihood; a smaller one is no evidence


def most_evident(system: System, start: float, n_rows: float) -> Solution:
    """Step the absolute ridge by powers of ten from `start`, while the likelihood rises."""

    def tried(ridge: float) -> tuple[float, Solution]:
        """−2 log likelihood, up to a constant."""
        solution = system.solve(ridge)
        if solution.factor is None or not len(misfit := solution.misfit[solution.misfit > 0]):
            return np.inf, solution
        log_det = np.log(solution.factor.diagonal() ** 2 / ridge).sum(dtype=np.float64)
        return (n_rows - system.fit_intercept) * np.log(misfit).mean() + log_det, solution

    # Rounding H to 7 bits is itself a relative ridge of about 1e-4: far smaller ones add nothing.
    floor = (FLOAT32_RIDGE if system.is_rounded else 1e-12) * system.mean_diagonal
    surprise, best = tried(start)
    # A wiggly target can look like noise at every ridge but a tiny one, so look there too.
    if start > floor and (tiny := tried(max(1e-6 * start, floor)))[0] < surprise - _LEAST_GAIN:
        surprise, best = tiny
    first = best
    for factor in 0.1, 10:
        while min(floor, start) <= (ridge := best.ridge * factor) < 1e6 * system.mean_diagonal:
            if not (candidate := tried(ridge))[0] < surprise - _LEAST_GAIN:
                break
            surprise, best = candidate
        if best is not first:
            break
    return best
