"""A sample of a stream's distinct rows, and how many observations the stream amounts to."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import NamedTuple, Self

import numpy as np

from lae.ridge.repeats import are_codes, independent_repeats, share_among_twins, sketch
from lae.ridge.rows import Classes, Rows
from lae.storage.encoding import stored
from lae.support.arrays import on_host
from lae.support.keys import grouped, row_keys
from lae.support.labels import places_in_class
from lae.support.parallel import slices, tile_rows

SAMPLE_ROWS = 8192  # shared equally among the classes
_FEWEST_A_CLASS = 4
_HEAVIEST = 10  # this many rows count as equally heavy, however their weights differ


@stored
class Part(NamedTuple):
    rows: Rows
    keys: np.ndarray  # of the inputs, with the target if it is no class
    input_keys: np.ndarray
    classes: np.ndarray  # all 0 in a regression
    counts: np.ndarray  # how often each row came


@dataclass(frozen=True)
class Observations:
    """Distinct rows, sorted by class, each with the total weight of its repeats."""

    rows: Rows
    classes: np.ndarray
    independent: np.ndarray  # how many observations each row is
    stands_for: np.ndarray  # how many distinct rows of the stream

    @property
    def weight_of_one(self) -> np.ndarray:
        """What leaving out one observation of each row takes from the sums."""
        return self.rows.weights_or_ones() / self.independent

    @property
    def weight_in_stream(self) -> np.ndarray:
        return self.rows.weights_or_ones() * self.stands_for

    @property
    def effective_size(self) -> float:
        """Kish's effective sample size, which a few very heavy rows cannot bring down."""
        weights, number = self.weight_of_one, self.independent * self.stands_for
        weights = np.minimum(weights / float(np.sort(weights)[-_HEAVIEST:].min()), 1)
        return float((number @ weights) ** 2 / (number @ np.square(weights)))

    def thinned(self, most: int) -> Self:
        """About `most` rows, in equal numbers from each class that has enough."""
        sizes = np.bincount(self.classes)
        if sizes.sum() <= most:
            return self
        quota = max(most // int(np.count_nonzero(sizes)), _FEWEST_A_CLASS)
        kept = places_in_class(self.classes) < quota
        stands_for = self.stands_for * np.maximum(sizes / quota, 1)[self.classes]
        return type(self)(
            self.rows[kept], self.classes[kept], self.independent[kept], stands_for[kept]
        )


@stored
@dataclass(frozen=True, eq=False)
class RowSample:
    """Keeps each class's rows of lowest key: the same for any order, batching or repetition."""

    keeps_hidden: bool
    parts: tuple[Part, ...] = ()
    # Of each class, or of all rows in a regression.
    n_seen: np.ndarray = field(default_factory=lambda: np.zeros(1, np.int64))
    highest_keys: np.ndarray = field(default_factory=lambda: ~np.zeros(1, np.uint64))
    inputs_are_codes: bool = True
    is_merged: bool = True

    def add(self, rows: Rows, inputs: np.ndarray | None) -> Self:
        if inputs is None:
            return self
        keys = input_keys = row_keys(inputs)  # which stay as they are when classes are added
        classes, n_classes = rows.classes, rows.T.shape[1]
        if rows.T.dtype != np.int8:
            keys, n_classes = row_keys(np.column_stack([input_keys, row_keys(rows.T)])), 1
        highest_keys = np.resize(self.highest_keys, n_classes)
        rows = rows if self.keeps_hidden else _sketched(rows)
        part = Part(rows, keys, input_keys, classes, np.ones(len(rows), np.int64))
        if not (wanted := keys <= highest_keys[classes]).all():
            part = Part(rows[wanted], *(array[wanted] for array in part[1:]))
        parts = (*self.parts, part) if wanted.any() else self.parts
        sample = replace(
            self,
            parts=parts,
            n_seen=self.n_seen + np.bincount(classes, minlength=n_classes),
            highest_keys=highest_keys,
            inputs_are_codes=self.inputs_are_codes and are_codes(inputs),
            is_merged=self.is_merged and not wanted.any(),
        )
        crowded = len(parts) > 64 or sum(len(p.keys) for p in parts) > 1.5 * SAMPLE_ROWS
        return sample.merged() if crowded else sample

    def merge(self, *others: Self) -> Self:
        samples = [self, *others]
        if not (keeps_hidden := all(each.keeps_hidden for each in samples)):
            samples = [each.with_rows(_sketched) if each.keeps_hidden else each for each in samples]
        parts = tuple(part for each in samples for part in each.parts)
        return type(self)(
            keeps_hidden,
            parts,
            reduce(np.add, [each.n_seen for each in samples]),
            reduce(np.minimum, [each.highest_keys for each in samples]),
            all(each.inputs_are_codes for each in samples),
            is_merged=len(parts) <= 1 and all(each.is_merged for each in samples),
        ).merged()

    def with_rows(self, change: Callable[[Rows], Rows]) -> Self:
        return replace(self, parts=tuple(p._replace(rows=change(p.rows)) for p in self.parts))

    def among(self, classes: Classes) -> Self:
        """`with_rows` widens the targets, and this the rest. Each class's share then shrinks."""
        if not self.parts:
            return self
        return replace(
            self,
            parts=tuple(p._replace(classes=classes.places[p.classes]) for p in self.parts),
            n_seen=classes.spread(self.n_seen),
            highest_keys=classes.spread(self.highest_keys, 2**64 - 1),
            is_merged=False,
        )

    def merged(self) -> Self:
        if self.is_merged:
            return self
        part, highest_keys = self._one_part(), self.highest_keys.copy()
        last = places_in_class(part.classes) == self._quota - 1
        highest_keys[part.classes[last]] = part.keys[last]
        return replace(self, parts=(part,), highest_keys=highest_keys, is_merged=True)

    @property
    def _quota(self) -> int:
        return max(SAMPLE_ROWS // len(self.n_seen), _FEWEST_A_CLASS)

    def _one_part(self) -> Part:
        """One part, without repeats or surplus rows, sorted by class and key."""
        pieces, *columns = zip(*self.parts, strict=True)
        keys, input_keys, classes, counts = map(np.concatenate, columns)
        first, groups = grouped(classes, keys)
        chosen = places_in_class(classes[first]) < self._quota
        weights = np.concatenate([rows.weights_or_ones() for rows in pieces])
        taken = first[chosen]
        rows = Rows(
            replace(pieces[0].H, codes=_gathered([rows.H.codes for rows in pieces], taken)),
            _gathered([rows.T for rows in pieces], taken),
            np.bincount(groups, weights)[chosen],
        )
        counts = np.bincount(groups, counts)[chosen].astype(np.int64)
        return Part(rows, keys[taken], input_keys[taken], classes[taken], counts)

    def observations(self) -> Observations:
        ((rows, _, input_keys, classes, counts),) = self.merged().parts
        stands_for = self.n_seen[classes] / np.bincount(classes, counts)[classes]
        independent = independent_repeats(
            input_keys, rows.T, counts, rows.weights_or_ones(), self.inputs_are_codes
        )
        if stands_for.max() == 1:  # a sample of a larger set seldom holds both twins
            independent *= share_among_twins(on_host(sketch(rows.H.codes)), rows.T)
        return Observations(rows, classes, independent, stands_for)


def _sketched(rows: Rows) -> Rows:
    return replace(rows, H=replace(rows.H, codes=sketch(rows.H.codes)))


def _gathered(arrays: list[np.ndarray], indices: np.ndarray) -> np.ndarray:
    """`np.concatenate(arrays)[indices]`, without the whole in between."""
    result = np.empty((len(indices), *arrays[0].shape[1:]), arrays[0].dtype, like=arrays[0])
    start = 0
    for array in arrays:
        places = np.flatnonzero((start <= indices) & (indices < start + len(array)))
        for tile in slices(len(places), tile_rows(array)):
            result[places[tile]] = array[indices[places[tile]] - start]
        start += len(array)
    return result
