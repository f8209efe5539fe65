"""The rows that a kernel readout may keep, and the choice among them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lae.ridge import scout
from lae.ridge.gram import Rows, join
from lae.ridge.sample import places_in_class
from lae.ridge.sums import Batch, Sums
from lae.ridge.systems import system_of
from lae.steps.program import Program
from lae.steps.scaled import in_tiles
from lae.storage.encoding import stored
from lae.support.keys import row_keys
from lae.support.memory import available_memory
from lae.support.parallel import map_tiles

FEWEST_KEPT = 6000  # by default, as is the next
MOST_KEPT = 20_000  # half as many in float64, which takes twice the time and memory for each
_EVEN_SHARE = 0.1  # of the kept rows are random ones, in equal numbers from each class
_EVEN_ROWS = 40  # or this many of each, without which hard rows alone mislead
_HELD_BYTES = 2**27  # beyond this, the rows that have no chance of being kept are let go
_SCOUT_RIDGE = 1e-3


def keys_of(rows: Rows) -> np.ndarray:
    return row_keys(np.column_stack([row_keys(rows.H.codes), row_keys(rows.T)]))


@stored
@dataclass(frozen=True, eq=False)
class Candidates(Sums):
    """The sums are the scout's, of H or of its `lift`."""

    n_kept: int | None = None
    lift: Program | None = None
    parts: tuple[Rows, ...] = ()

    def _summed(self, rows: Rows) -> Rows:
        if rows.T.dtype != np.int8:  # a regression has no scout, and one column costs least
            return replace(rows, H=replace(rows.H, codes=rows.H.codes[:, :1]))
        return rows if self.lift is None else replace(rows, H=in_tiles(self.lift, rows.H))

    def add(self, batches: Iterable[Batch], settle: bool = False) -> Self:
        whole = self
        for rows, inputs in batches:
            whole = Sums.add(whole, [(rows, inputs)])
            whole = replace(whole, parts=(*whole.parts, rows[rows.weights_or_ones() > 0]))
            n_held = sum(map(len, whole.parts))
            row_bytes = rows.H.codes[:1].nbytes + rows.T[:1].nbytes
            if n_held > max(4 * (most := self.n_kept or MOST_KEPT), _HELD_BYTES / row_bytes):
                whole = whole.settled()
                whole = replace(whole, parts=(whole.chosen(2 * most),))
        return Sums.add(whole, (), settle)

    def chosen(self, count: int | None) -> Rows:
        """Of settled sums: that many distinct rows, or as many as their margins ask for."""
        rows = join(list(self.parts))
        keys, first, groups = np.unique(keys_of(rows), return_index=True, return_inverse=True)
        rows = replace(rows[first], weights=np.bincount(groups, rows.weights_or_ones()))
        most = count or _most_that_fit(rows)
        if count and len(rows) <= count:
            return rows
        classify = rows.T.dtype == np.int8
        classes = rows.T.argmax(axis=1) if classify else np.zeros(len(rows), int)
        need = np.ones(len(rows))
        if classify:
            scores = self._scouted(rows)
            rarity = (self.sample.n_seen.mean() / self.sample.n_seen[classes].clip(1)).clip(1)
            need = np.minimum(rarity**2 * scout.hardness(scores, classes), 1)
            need[scout.mislabelled(rows, scores, classes, self.sample.parts[0].rows)] = 0
        count = count or int(np.clip(need.sum(), FEWEST_KEPT, None))
        count, usable = min(count, most), np.flatnonzero(need)
        # A key is as good as a random number, and is the same in any order or batch.
        waits = keys[usable] / (need * rows.weights_or_ones())[usable]
        by_class = np.argsort(classes[usable], kind="stable")
        fair = count / (classes.max() + 1)
        quota = max(1, _EVEN_SHARE * fair, min(fair, _EVEN_ROWS))
        waits[by_class[places_in_class(classes[usable][by_class]) < quota]] = 0
        return rows[np.sort(usable[np.argsort(waits, kind="stable")[:count]])]

    def _scouted(self, rows: Rows) -> np.ndarray:
        system = system_of(self.gram or self.held[0], True)
        ridge = max(_SCOUT_RIDGE, 0.1 * len(system.diagonal) / len(rows))
        solution = system.solve(ridge * system.mean_diagonal)

        is_few = len(rows) < 20 * len(system.diagonal)  # then the scout has learned them by heart

        def scores(tile: Rows) -> np.ndarray:
            H = self._summed(tile).H
            fitted = solution.scores(H)
            if is_few:
                slack = 1 - tile.weights_or_ones() * system.leverages(solution, H)
                fitted = tile.T - (tile.T - fitted) / slack.clip(1e-9)[:, None]
            return fitted.astype(np.float32)

        return np.concatenate(map_tiles(scores, rows))


def _most_that_fit(rows: Rows) -> int:
    size = 8 if rows.H.codes.dtype == np.float64 else 4
    return min(MOST_KEPT * 4 // size, max(1000, int((0.7 * available_memory() / size) ** 0.5)))
