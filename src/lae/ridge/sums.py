"""All that a readout knows of its training rows, as a value: adding rows gives a new one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from lae.ridge.gram import Gram, RowStream
from lae.ridge.rows import Classes, Rows
from lae.ridge.sample import RowSample
from lae.storage.encoding import stored
from lae.support.arrays import CPU
from lae.support.parallel import started

# Rows of positive weight, and their inputs. Distorted copies have none, and are not sampled.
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
            if rows.weights is not None and (rows.weights == 1).all():
                rows = replace(rows, weights=None)
            n_rows += len(rows)
            sampled = started(partial(sample.add, rows, inputs))
            stream.add(self._summed(rows))
            sample = sampled()
        if settle and n_rows:
            merged = started(sample.merged)
            if isinstance(few := stream.contents(), Rows) and few.in_integers:
                stream.held = [few[np.argsort(few.keys())]]  # the same bits from any order
            sample = merged()
        return replace(self, sample=sample, gram=stream.gram, held=(*stream.held,), n_rows=n_rows)

    def merge(self, *others: Self) -> Self:
        """The sums of all their rows. They must come from the same layers and classes."""
        unit = self._shared_unit(others)
        first, *rest = (each.on(CPU).in_unit(unit) for each in (self, *others))
        stream = RowStream(first.gram, first.held)
        for other in rest:
            if other.gram:
                stream.absorb(other.gram)
            for rows in other.held:
                stream.add(rows)
        return replace(
            first,
            sample=first.sample.merge(*(other.sample for other in rest)),
            gram=stream.gram,
            held=(*stream.held,),
            n_rows=first.n_rows + sum(other.n_rows for other in rest),
        )

    def _shared_unit(self, others: Iterable[Self]) -> float | None:
        return max(each.weight_unit or 0 for each in (self, *others)) or None

    def in_unit(self, unit: float | None) -> Self:
        if not (unit and self.weight_unit) or (factor := self.weight_unit / unit) == 1:
            return replace(self, weight_unit=unit)
        sums = self._with_rows(lambda rows: rows.times(factor))
        return replace(sums, gram=self.gram and self.gram.times(factor), weight_unit=unit)

    def among(self, classes: Classes) -> Self:
        """The same rows, as some of more classes."""
        sums = self.on(CPU)._with_rows(lambda rows: rows.among(classes))
        gram = sums.gram and sums.gram.among(classes)
        return replace(sums, sample=sums.sample.among(classes), gram=gram)

    def _with_rows(self, change: Callable[[Rows], Rows]) -> Self:
        sample = self.sample.with_rows(change)
        return replace(self, sample=sample, held=tuple(map(change, self.held)))

    def on(self, device: Any) -> Self:
        sums = self._with_rows(lambda rows: rows.on(device))
        return replace(sums, gram=self.gram and self.gram.on(device))

    def emptied(self) -> Self:
        """Sums of the same kind, of no rows."""
        sums = replace(self, sample=RowSample(self.sample.keeps_hidden), gram=None, held=())
        return replace(sums, n_rows=0, weight_unit=None)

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
