"""The rows that a kernel readout may keep, and the choice among them."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lae.ridge import scout
from lae.ridge.gram import Rows, join
from lae.ridge.sums import Batch, Sums
from lae.ridge.systems import system_of
from lae.steps.program import Program
from lae.steps.scaled import in_tiles
from lae.storage.encoding import stored
from lae.support.labels import places_in_class
from lae.support.memory import available_memory
from lae.support.parallel import map_tiles

FEWEST_KEPT = 6000  # by default, as is the next
MOST_KEPT = 20_000  # half as many in float64, which takes twice the time and memory for each
_EVEN_SHARE = 0.1  # of the kept rows are random ones, in equal numbers from each class
_EVEN_ROWS = 40  # or this many of each, without which hard rows alone mislead
_HELD_BYTES = 2**27  # beyond this, the rows that have no chance of being kept are let go
_SCOUT_RIDGE = 1e-3


def most_held(n_kept: int | None) -> int:
    """The rows that are always held, however many bytes they take."""
    return 4 * (n_kept or MOST_KEPT)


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
            parts = (*whole.parts, rows[rows.weights_or_ones() > 0])
            whole = replace(whole, parts=parts if len(parts) <= 64 else (join(list(parts)),))
            row_bytes = rows.H.codes[:1].nbytes + rows.T[:1].nbytes
            if sum(map(len, parts)) > max(most_held(self.n_kept), _HELD_BYTES / row_bytes):
                whole = whole._thinned()
        return Sums.add(whole, (), settle)

    def _thinned(self) -> Self:
        if np.mean(self.sample.n_seen == 0) > 0.05:
            warnings.warn(
                "a kernel readout must let rows go before it has seen all classes, and may lose "
                "those that it needs: shuffle the stream",
                stacklevel=2,
            )
        settled = self.settled()
        return replace(settled, parts=(settled.chosen(most_held(self.n_kept) // 2),))

    def chosen(self, count: int | None) -> Rows:
        """Of settled sums: that many distinct rows, or as many as their margins ask for."""
        rows = join(list(self.parts))
        _, first, groups = np.unique(rows.keys(), return_index=True, return_inverse=True)
        rows = replace(rows[first], weights=np.bincount(groups, rows.weights_or_ones()))
        if count and len(rows) <= count:
            return rows
        classes, need = np.zeros(len(rows), int), np.ones(len(rows))
        if rows.T.dtype == np.int8:
            classes, scores = rows.T.argmax(axis=1), self._scouted(rows)
            rarity = (self.sample.n_seen.mean() / self.sample.n_seen[classes].clip(1)).clip(1)
            need = np.minimum(rarity**2 * scout.hardness(scores, classes), 1)
            trusted = ~scout.mislabelled(rows, scores, classes, self.sample.parts[0].rows)
            rows, classes, need = rows[trusted], classes[trusted], need[trusted].clip(1e-12)
        count = count or _affordable(min(max(int(need.sum()), FEWEST_KEPT), len(rows)), rows)
        return _drawn(rows, classes, need, max(count, len(np.unique(classes))))

    def _scouted(self, rows: Rows) -> np.ndarray:
        system = system_of(self.gram or self.held[0], True)
        ridge = max(_SCOUT_RIDGE, 0.1 * len(system.diagonal) / len(rows))
        solution = system.solve(ridge * system.mean_diagonal)

        is_few = len(rows) < 20 * len(system.diagonal)  # then the scout has learned them by heart

        def scores(tile: Rows) -> np.ndarray:
            tile = self._summed(tile)
            if is_few:
                return system.left_out(solution, tile, tile.weights_or_ones()).astype(np.float32)
            return solution.scores(tile.H).astype(np.float32)

        return np.concatenate(map_tiles(scores, rows))


def _affordable(wanted: int, rows: Rows) -> int:
    size = 8 if rows.H.codes.dtype == np.float64 else 4
    wanted = min(wanted, MOST_KEPT * 4 // size)
    if wanted <= (room := max(1000, int((0.7 * available_memory() / size) ** 0.5))):
        return wanted
    warnings.warn(f"memory is short: the kernel keeps {room:,} rows, not {wanted:,}", stacklevel=2)
    return room


def _drawn(rows: Rows, classes: np.ndarray, need: np.ndarray, count: int) -> Rows:
    """Some rows evenly from the classes, and the others in proportion to need times weight.

    The rows come in the order of their keys, which serve as random numbers in any order or batch.
    """
    if len(rows) <= count:
        return rows
    weights, sizes = rows.weights_or_ones(), np.bincount(classes)
    fair = count / np.count_nonzero(sizes)
    quota = max(1, _EVEN_SHARE * fair, min(fair, _EVEN_ROWS))
    places = places_in_class(classes)
    waits = np.where(places < quota, -1 / (places + 1), rows.keys() / 2.0**64 / (need * weights))
    order = np.argsort(waits, kind="stable")

    def chances(weights: np.ndarray | float) -> np.ndarray:
        return np.maximum(waits[order[count]] * need * weights, quota / sizes[classes]).clip(max=1)

    # A weight that has raised a row's chance must not count again.
    rows = replace(rows, weights=weights * chances(weights.mean()) / chances(weights))
    return rows[np.sort(order[:count])]
