"""The rows that a kernel readout may keep, with the sums of the scout that judges them."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from lae.ridge.draw import MOST_KEPT, Draw
from lae.ridge.rows import Rows, join
from lae.ridge.sample import Observations
from lae.ridge.sums import Batch, Sums
from lae.steps.program import Program
from lae.steps.scaled import in_tiles
from lae.storage.encoding import stored
from lae.support.arrays import CPU

HELD_BYTES = 2**27  # beyond this, the rows that have no chance of being kept are let go


def most_held(n_kept: int | None) -> int:
    """The rows that are always held, however many bytes they take."""
    return 4 * (n_kept or MOST_KEPT)


def _lifted(lift: Program | None, rows: Rows) -> Rows:
    if rows.T.dtype != np.int8:  # a regression has no scout, and one column costs least
        return replace(rows, H=replace(rows.H, codes=rows.H.codes[:, :1]))
    return rows if lift is None else replace(rows, H=in_tiles(lift, rows.H))


@stored
@dataclass(frozen=True, eq=False)
class Candidates(Sums):
    """The sums are the scout's, of H or of its `lift`."""

    n_kept: int | None = None
    lift: Program | None = None
    parts: tuple[Rows, ...] = ()
    holds_all: bool = False

    def _summed(self, rows: Rows) -> Rows:
        return _lifted(self.lift, rows)

    def add(self, batches: Iterable[Batch], settle: bool = False) -> Self:
        whole = self
        for batch in batches:
            whole = Sums.add(whole, [batch])._holding(batch[0])
        return Sums.add(whole, (), settle)

    def merge(self, *others: Self) -> Self:
        unit = self._shared_unit(others)
        others = tuple(other.on(CPU).in_unit(unit) for other in others)
        return Sums.merge(self, *others)._holding(*(p for other in others for p in other.parts))

    def _with_rows(self, change: Callable[[Rows], Rows]) -> Self:
        return replace(Sums._with_rows(self, change), parts=tuple(map(change, self.parts)))

    def emptied(self) -> Self:
        return replace(Sums.emptied(self), parts=())

    def draw(self, seen: Observations | None = None, count: int | None = None) -> Draw:
        """Of settled sums: of `n_kept` rows, or as many as their margins ask for."""
        seen = seen or self.sample.observations()
        return Draw(self, seen, partial(_lifted, self.lift), count or self.n_kept)

    def _holding(self, *more: Rows) -> Self:
        if not (parts := (*self.parts, *more)):
            return self
        whole = replace(self, parts=parts if len(parts) <= 64 else (join(list(parts)),))
        row_bytes = parts[0].H.codes[:1].nbytes + parts[0].T[:1].nbytes
        most = max(most_held(self.n_kept), HELD_BYTES / row_bytes)
        return whole if self.holds_all or sum(map(len, parts)) <= most else whole._thinned()

    def _thinned(self) -> Self:
        if np.mean(self.sample.n_seen == 0) > 0.05:
            warnings.warn(
                "a kernel readout must let rows go before it has seen all classes, and may lose "
                "those that it needs: shuffle the stream",
                stacklevel=2,
            )
        settled = self.settled()
        draw = settled.draw(count=most_held(self.n_kept) // 2)
        return replace(settled, parts=(draw.shortlist(*self.parts),))
