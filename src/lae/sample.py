"""A sample of a stream's distinct rows, and how many observations the stream amounts to."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from lae.gram import Rows
from lae.keys import row_keys
from lae.repeats import are_codes, independent_repeats, share_among_twins, sketch

SAMPLE_ROWS = 8192  # shared equally among the classes
_FEWEST_A_CLASS = 4
_HEAVIEST = 10  # this many rows count as equally heavy, however their weights differ


class Part(NamedTuple):
    rows: Rows
    keys: np.ndarray  # of the inputs with their target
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
        kept = _places(self.classes) < quota
        stands_for = self.stands_for * np.maximum(sizes / quota, 1)[self.classes]
        return type(self)(
            self.rows[kept], self.classes[kept], self.independent[kept], stands_for[kept]
        )


def _places(classes: np.ndarray) -> np.ndarray:
    """Each row's place within its class, for rows that are sorted by class."""
    return np.arange(len(classes)) - np.searchsorted(classes, classes)


class RowSample:
    """Keeps each class's rows of lowest key: the same for any order, batching or repetition."""

    def __init__(self, keeps_hidden: bool) -> None:
        self.keeps_hidden = keeps_hidden
        self.parts: list[Part] = []
        self._is_merged = self._are_codes = True
        self.n_seen = np.zeros(1, np.int64)  # of each class, or of all rows in a regression
        self.highest_keys = np.full(1, np.iinfo(np.uint64).max, np.uint64)

    def add(self, rows: Rows, inputs: np.ndarray) -> None:
        """Replaces its attributes and changes none, so a shallow copy is a snapshot."""
        input_keys, self._are_codes = row_keys(inputs), self._are_codes and are_codes(inputs)
        keys = row_keys(np.column_stack([input_keys, row_keys(rows.T)]))
        if rows.T.dtype == np.int8 and not self.n_seen.any():  # one-hot labels
            self.n_seen = np.zeros(rows.T.shape[1], np.int64)
            self.highest_keys = self.highest_keys[:1].repeat(rows.T.shape[1])
        classes = rows.T.argmax(axis=1) if len(self.n_seen) > 1 else np.zeros(len(rows), int)
        self.n_seen = self.n_seen + np.bincount(classes, minlength=len(self.n_seen))
        if not self.keeps_hidden:
            rows = replace(rows, H=replace(rows.H, codes=sketch(rows.H.codes)))
        part = Part(rows, keys, input_keys, classes, np.ones(len(rows), np.int64))
        if not (wanted := keys <= self.highest_keys[classes]).all():
            part = Part(rows[wanted], *(array[wanted] for array in part[1:]))
        if wanted.any():
            self.parts, self._is_merged = [*self.parts, part], False
        if len(self.parts) > 64 or sum(len(p.keys) for p in self.parts) > 1.5 * SAMPLE_ROWS:
            self.merge_parts()

    def merge_parts(self) -> None:
        if self._is_merged:
            return
        self.parts, self._is_merged = [merged := self._merged()], True
        last = _places(merged.classes) == self._quota - 1
        self.highest_keys = self.highest_keys.copy()
        self.highest_keys[merged.classes[last]] = merged.keys[last]

    @property
    def _quota(self) -> int:
        return max(SAMPLE_ROWS // len(self.n_seen), _FEWEST_A_CLASS)

    def _merged(self) -> Part:
        """One part, without repeats or surplus rows, sorted by class and key."""
        pieces, *columns = zip(*self.parts, strict=True)
        keys, input_keys, classes, counts = map(np.concatenate, columns)
        _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
        chosen = np.argsort(classes[first], kind="stable")
        chosen = chosen[_places(classes[first[chosen]]) < self._quota]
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
        self.merge_parts()
        ((rows, _, input_keys, classes, counts),) = self.parts
        stands_for = self.n_seen[classes] / np.bincount(classes, counts)[classes]
        independent = independent_repeats(
            input_keys, rows.T, counts, rows.weights_or_ones(), self._are_codes
        )
        if stands_for.max() == 1:  # a sample of a larger set seldom holds both twins
            independent *= share_among_twins(sketch(rows.H.codes), rows.T)
        return Observations(rows, classes, independent, stands_for)


def _gathered(arrays: list[np.ndarray], indices: np.ndarray) -> np.ndarray:
    """`np.concatenate(arrays)[indices]`, without the whole in between."""
    result = np.empty((len(indices), *arrays[0].shape[1:]), arrays[0].dtype)
    start = 0
    for array in arrays:
        inside = (start <= indices) & (indices < start + len(array))
        result[inside] = array[indices[inside] - start]
        start += len(array)
    return result
