"""The kernel readout: candidates in, some of them kept, α out."""

import numpy as np

from lae.ridge.candidates import Candidates, keys_of
from lae.ridge.kernel import FLOAT32_RIDGE_A_ROW, Kernelised, likeliest, spread_of
from lae.ridge.readout import Readout, Rule, readout_of

SEARCH_ROWS = 1200  # gamma and the most evident ridge are chosen on a sample of this size
_LEFT_OUT_ROWS = 2500  # kept rows; leaving them out in turn costs the cube of their number


def solve_kernel(candidates: Candidates, rule: Rule, gamma: float | None) -> Readout:
    """`rule.noise` is the automatic ridge itself. Without a `gamma`, the likeliest is found."""
    candidates = candidates.settled()
    rows, seen = candidates.chosen(candidates.n_kept), candidates.sample.observations()
    by_evidence = rule.C is None and isinstance(rule.ridge, str) and rule.ridge == "evidence"
    in_random_order = seen.rows[np.argsort(keys_of(seen.rows))]
    if by_evidence or gamma is None:
        _, gamma, ridge = likeliest(in_random_order[:SEARCH_ROWS], gamma, rule.fit_intercept)
        least = FLOAT32_RIDGE_A_ROW * len(rows) * (rows.H.codes.dtype != np.float64)
        rule = rule._replace(ridge=max(ridge, least)) if by_evidence else rule
    n_judged = int(_LEFT_OUT_ROWS * max(seen.stands_for.sum() / len(rows), 1))
    is_judged = np.isin(keys_of(rows), keys_of(seen.thinned(n_judged).rows))
    rows = rows[np.argsort(is_judged, kind="stable")]
    spread = spread_of(in_random_order[:SEARCH_ROWS])
    system = Kernelised(rows, gamma / spread, rule.fit_intercept, n_judged)
    return readout_of(system, candidates, seen, rule, rule.noise, len(rows))
