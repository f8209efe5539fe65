"""The kernel readout: candidates in, some of them kept, α out."""

import numpy as np

from lae.ridge.candidates import Candidates, keys_of
from lae.ridge.kernel import FLOAT32_RIDGE_A_ROW, Kernelised, spread_of
from lae.ridge.kernel_search import searched
from lae.ridge.readout import Readout, Rule, readout_of

_SEARCH_ROWS = 1200
_LEFT_OUT_ROWS = 2500  # kept rows; leaving them out in turn costs the cube of their number


def solve_kernel(candidates: Candidates, rule: Rule, gamma: float | None) -> Readout:
    """`rule.noise` is the automatic ridge itself. It is searched for if it is 0, as is no gamma."""
    candidates = candidates.settled()
    rows, seen = candidates.chosen(candidates.n_kept), candidates.sample.observations()
    some, automatic = seen.rows[np.argsort(keys_of(seen.rows))[:_SEARCH_ROWS]], rule.noise
    if not (gamma and automatic):
        _, gamma, automatic = searched(some, gamma, automatic or _given(rule), rule.fit_intercept)
        if rows.H.codes.dtype != np.float64:
            automatic = max(automatic, FLOAT32_RIDGE_A_ROW * len(rows))
    n_judged = int(_LEFT_OUT_ROWS * max(seen.stands_for.sum() / len(rows), 1))
    is_judged = np.isin(keys_of(rows), keys_of(seen.thinned(n_judged).rows))
    rows = rows[np.argsort(is_judged, kind="stable")]
    system = Kernelised(rows, gamma / spread_of(some), rule.fit_intercept, n_judged)
    return readout_of(system, candidates, seen, rule, automatic, len(rows))


def _given(rule: Rule) -> float | None:
    if rule.C is not None:
        return 1 / rule.C
    return float(rule.ridge) if isinstance(rule.ridge, int | float) else None
