"""All that a readout knows of its training rows, as a value: adding rows gives a new one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from lae.ridge.gram import Gram, Rows, RowStream
from lae.ridge.sample import RowSample
from lae.storage.encoding import stored
from lae.support.parallel import started

# Rows with their inputs. Distorted copies have none: they train the readout, but are not sampled.
Batch = tuple[Rows, np.ndarray | None]

_WEIGHT_RANGE = 1e20  # either way from the first weights' largest; float32 sums hold no more


@stored
@dataclass(frozen=True, eq=False)
class Sums:
    sample: RowSample
    gram: Gram | None = None
    held: tuple[Rows, ...] = ()  # not yet in `gram`: see `RowStream`
    n_rows: int = 0  # distorted copies included
    weight_unit: float | None = None  # the largest of the first weights

    def in_units(self, weights: np.ndarray | None, n_rows: int) -> tuple[Self, np.ndarray | None]:
        """These sums with a unit of weight, and the weights as `add` takes them: in that unit."""
        if weights is None:
            weights = np.broadcast_to(1.0, n_rows)
        sums = replace(self, weight_unit=(unit := self.weight_unit or float(weights.max())))
        if weights.min() == weights.max() == unit > 0:
            return sums, None
        weights = weights / (unit or 1)
        if weights.max() > _WEIGHT_RANGE:
            raise ValueError(f"these weights are over {_WEIGHT_RANGE:g} times the first batch's")
        return sums, np.where(weights < 1 / _WEIGHT_RANGE, 0, weights)

    def add(self, batches: Iterable[Batch], settle: bool = False) -> Self:
        """The K × K sums are copied at most once a call, so `settle` saves `settled` a copy."""
        stream, sample, n_rows = RowStream(self.gram, self.held), self.sample, self.n_rows
        for rows, inputs in batches:
            if rows.weights is not None:
                if not (kept := rows.weights > 0).all():
                    rows, inputs = rows[kept], None if inputs is None else inputs[kept]
                if (rows.weights_or_ones() == 1).all():
                    rows = replace(rows, weights=None)
            if len(rows):
                n_rows += len(rows)
                sampled = started(partial(sample.add, rows, inputs))
                stream.add(self._summed(rows))
                sample = sampled()
        if settle:
            merged = started(sample.merged)
            stream.contents()
            sample = merged()
        return replace(self, sample=sample, gram=stream.gram, held=(*stream.held,), n_rows=n_rows)

    def _summed(self, rows: Rows) -> Rows:
        return rows

    def settled(self) -> Self:
        """With every row in `gram` or, if they are fewer than the nodes, in one batch of `held`."""
        return self.add((), settle=True)

    def check_can_choose(self) -> None:
        if not self.sample.keeps_hidden:
            raise ValueError(
                "this model kept no rows to choose among ridges with: set the list before the "
                "first batch, or call fit"
            )
