"""An interval against a rule's threshold, and the verdict that follows from several."""

from math import inf
from typing import NamedTuple

from lae.study.intervals import Interval

HOLDS, FAILS, UNDECIDED = "holds", "does not hold", "too close to call"
UNTESTED = "not tested by this sweep"
_BEST_FIRST = [HOLDS, UNDECIDED, FAILS]

# The units.
LOWER, ACCURACY = "error lower by (%)", "accuracy (%)"
TIMES, OF_RIVAL = "times", "times the quicker rival's"


class Check(NamedTuple):
    label: str
    unit: str
    interval: Interval
    above: float = -inf
    below: float = inf
    decides: bool = True  # otherwise it is only shown
    option: str = ""  # a claim needs the checks of any one option
    remark: str = ""  # for the summary of a claim that was tested
    size: int = 0  # K, if the check is a deciding one again at a single size

    @property
    def verdict(self) -> str:
        _, low, high = self.interval
        if (low > self.above or self.above == -inf) and (high < self.below or self.below == inf):
            return HOLDS
        return FAILS if high <= self.above or low >= self.below else UNDECIDED


def verdict_of(checks: list[Check]) -> str:
    options: dict[str, list[str]] = {}
    for check in checks:
        if check.decides:
            options.setdefault(check.option, []).append(check.verdict)
    worst_of_each = (max(verdicts, key=_BEST_FIRST.index) for verdicts in options.values())
    return min(worst_of_each, key=_BEST_FIRST.index)


def size_by_size(checks: list[Check]) -> str:
    """A mean over sizes can hide that a claim depends on K."""
    sizes: dict[str, list[str]] = {}
    for size in sorted({check.size for check in checks} - {0}):
        own = [check._replace(decides=True) for check in checks if check.size == size]
        sizes.setdefault(verdict_of(own), []).append(str(size))
    parts = [f"{verdict} at K = {', '.join(each)}" for verdict, each in sizes.items()]
    return f" Size by size: {'; '.join(parts)}." if parts else ""
