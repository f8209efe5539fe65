"""The kernel readout: candidates in, some of them kept, α out."""

import numpy as np

from lae.ridge.candidates import Candidates
from lae.ridge.kernel import FLOAT32_RIDGE_A_ROW, Kernelised, spread_of
from lae.ridge.kernel_search import searched
from lae.ridge.readout import Readout, Rule, readout_of

_SEARCH_ROWS = 1200
_LEFT_OUT_ROWS = 2500  # kept rows; leaving them out in turn costs the cube of their number


def solve_kernel(candidates: Candidates, rule: Rule, gamma: float | None) -> Readout:
    """`rule.noise` is the automatic ridge itself. It is searched for if it is 0, as is no gamma."""
    candidates = candidates.settled()
    rows, seen = candidates.chosen(candidates.n_kept), candidates.sample.observations()
    few = np.argsort(seen.rows.keys())[:_SEARCH_ROWS]
    some, taken, automatic = seen.rows[few], seen.weight_of_one[few], rule.noise
    if not (gamma and automatic):
        ridge = automatic or _given(rule)
        _, gamma, automatic = searched(some, taken, gamma, ridge, rule.fit_intercept)
        if rows.H.codes.dtype != np.float64:
            automatic = max(automatic, FLOAT32_RIDGE_A_ROW * len(rows))
    n_judged = int(_LEFT_OUT_ROWS * max(seen.stands_for.sum() / len(rows), 1))
    is_judged = np.isin(rows.keys(), seen.thinned(n_judged).rows.keys())
    rows = rows[np.argsort(is_judged, kind="stable")]
    system = Kernelised(rows, gamma / spread_of(some), rule.fit_intercept, n_judged)
    return readout_of(system, candidates, seen, rule, automatic, len(rows))


def _given(rule: Rule) -> float | None:
    if rule.C is not None:
        return 1 / rule.C
    return float(rule.ridge) if isinstance(rule.ridge, int | float) else None
