"""Which rows a kernel readout keeps."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lae.backends.devices import memory_of
from lae.ridge.rows import Rows, join
from lae.ridge.sample import Observations
from lae.ridge.scout import Scout
from lae.ridge.sums import Sums
from lae.support.keys import row_keys
from lae.support.labels import places_in_class
from lae.support.memory import available_memory

FEWEST_KEPT = 6000  # by default, as is the next
MOST_KEPT = 20_000  # half as many in float64, which takes twice the time and memory for each
_EVEN_SHARE = 0.1  # of the kept rows are random ones, in equal numbers from each class
_EVEN_ROWS = 40  # or this many of each, without which hard rows alone mislead


class Draw:
    """Some rows evenly from the classes, and the others in proportion to need times weight.

    It follows from settled sums alone, and a row's key serves as its random number. So the rows
    may lie anywhere: the shortlists of the parts hold all that would be kept of the whole.
    """

    def __init__(
        self, sums: Sums, seen: Observations, lifted: Callable[[Rows], Rows], count: int | None
    ) -> None:
        with_copies = sums.n_rows / sums.sample.n_seen.sum()
        self.sizes = np.bincount(seen.classes, seen.stands_for) * with_copies
        self.usual_weight = seen.weight_in_stream.sum() / sums.sample.n_seen.sum()
        n_distinct = round(self.sizes.sum())
        has_scout = seen.rows.T.dtype == np.int8 and not (count and n_distinct <= count)
        self.scout = Scout(sums, seen, lifted, n_distinct) if has_scout else None
        if not count:
            needed = self.scout.needed * with_copies if self.scout else n_distinct
            count = _affordable(max(int(needed), FEWEST_KEPT), n_distinct, seen.rows)
        n_classes = int(np.count_nonzero(self.sizes))
        self.count = max(count, n_classes)
        fair = self.count / n_classes
        self.quota = max(1, _EVEN_SHARE * fair, min(fair, _EVEN_ROWS))

    def shortlist(self, *parts: Rows) -> Rows:
        rows, _, waits = self._queued(join(list(parts)))
        is_listed = places_in_class(rows.classes) < self.quota
        is_listed[np.argsort(waits, kind="stable")[: self.count + 1]] = True
        return rows[is_listed]

    def kept(self, *parts: Rows) -> Rows:
        rows, need, waits = self._queued(join(list(parts)))
        if len(rows) <= self.count:
            return rows
        places = places_in_class(classes := rows.classes)
        waits = np.where(places < self.quota, -1 / (places + 1), waits)
        order, even = np.argsort(waits, kind="stable"), self.quota / self.sizes[classes]

        def chances(weights: np.ndarray | float) -> np.ndarray:
            return np.maximum(waits[order[self.count]] * need * weights, even).clip(max=1)

        # A weight that has raised a row's chance must not count again.
        lowered = chances(self.usual_weight) / chances(_each_weight(rows))
        rows = replace(rows, weights=rows.weights_or_ones() * lowered)
        return rows[np.sort(order[: self.count])]

    def _queued(self, rows: Rows) -> tuple[Rows, np.ndarray, np.ndarray]:
        """The distinct, trusted rows in the order of their keys, with their needs and waits."""
        rows = rows.distinct()
        need = self.scout.need(rows) if self.scout and len(rows) else np.ones(len(rows))
        if not need.all():
            rows, need = rows[need > 0], need[need > 0]
        return rows, need, row_keys(rows.H.codes) / 2.0**64 / (need * _each_weight(rows))


def _each_weight(rows: Rows) -> np.ndarray:
    """Repeats do not raise a row's chance, since no part could tell how many the others hold."""
    return rows.weights_or_ones() / rows.repeats_or_ones()


def _affordable(wanted: int, n_distinct: int, like: Rows) -> int:
    size = 8 if like.H.codes.dtype == np.float64 else 4
    wanted = min(wanted, MOST_KEPT * 4 // size)
    room = max(1000, int((0.7 * (memory_of(like.lae_device) or available_memory()) / size) ** 0.5))
    if (needed := min(wanted, n_distinct)) <= room:
        return wanted
    warnings.warn(f"memory is short: the kernel keeps {room:,} rows, not {needed:,}", stacklevel=2)
    return room
