"""The kernel readout: candidates in, some of them kept, α out."""

from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from lae.ridge.candidates import Candidates
from lae.ridge.kernel import FLOAT32_RIDGE_A_ROW, Kernelised, spread_of
from lae.ridge.kernel_search import searched
from lae.ridge.readout import Readout, Rule, readout_of
from lae.support.checks import check_count, check_number

_SEARCH_ROWS = 1200
_LEFT_OUT_ROWS = 2500  # kept rows; leaving them out in turn costs the cube of their number


class KernelRule(NamedTuple):
    """What a kernel readout needs beside a `Rule`. The last two are searched for if None."""

    n_kept: Any
    gamma: float | None
    automatic_ridge: float | None

    @classmethod
    def of(cls, n_hidden: Any, gamma: float | None, automatic_ridge: float | None) -> Self:
        return cls(n_hidden[0] if np.shape(n_hidden) == (1,) else n_hidden, gamma, automatic_ridge)

    def check(self) -> None:
        if self.n_kept is not None:
            check_count("n_hidden, the number of rows that a kernel keeps,", self.n_kept)
        if self.gamma is not None:
            check_number("gamma", self.gamma)


def solve_kernel(candidates: Candidates, rule: Rule, kernel: KernelRule) -> Readout:
    candidates = candidates.settled()
    seen, (_, gamma, automatic) = candidates.sample.observations(), kernel
    rows = candidates.draw(seen).kept(*candidates.parts)
    few = np.argsort(seen.rows.keys())[:_SEARCH_ROWS]
    some, taken = seen.rows[few], seen.weight_of_one[few]
    if not (gamma and automatic):
        ridge = automatic or _given(rule)
        _, gamma, automatic = searched(some, taken, gamma, ridge, rule.fit_intercept)
        if rows.H.codes.dtype != np.float64:
            automatic = max(automatic, FLOAT32_RIDGE_A_ROW * len(rows))
    n_judged = int(_LEFT_OUT_ROWS * max(seen.stands_for.sum() / len(rows), 1))
    is_judged = np.isin(rows.keys(), seen.thinned(n_judged).rows.keys())
    rows = rows[np.argsort(is_judged, kind="stable")]
    kernel_on = partial(Kernelised, gamma=gamma / spread_of(some), fit_intercept=rule.fit_intercept)
    # A row is not left out while its distorted copies stay in, and of a small set they all do.
    has_copies = candidates.n_rows > candidates.sample.n_seen.sum()
    is_small = seen.stands_for.max() == 1 and len(seen.rows) <= len(rows)
    originals = kernel_on(seen.rows, n_judged=n_judged) if has_copies and is_small else None
    system = kernel_on(rows, n_judged=n_judged)
    return readout_of(system, candidates, seen, rule, automatic, len(rows), originals)


def _given(rule: Rule) -> float | None:
    if rule.C is not None:
        return 1 / rule.C
    return float(rule.ridge) if isinstance(rule.ridge, int | float) else None
