"""Rows that lie in the blocks of a Dask array or data frame, with their labels and weights."""

import uuid
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from lae.support.labels import checked_weights, drawn_places
from lae.support.parallel import slices

_FAN_IN = 4  # of a reduction's tree: a worker holds this many partial results at once


class Tally(NamedTuple):
    labels: np.ndarray
    totals: np.ndarray  # of each label's weights
    counts: np.ndarray  # of its rows of positive weight


def shared(value: Any) -> Any:
    """As one task, which each worker fetches once. Unlike scattered data, it survives a worker."""
    return dask.delayed(value, name=f"shared-{uuid.uuid4().hex}", traverse=False)


def computed(*tasks: Any) -> tuple[Any, ...]:
    # The weights of the layers travel in the graph on purpose.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"}):
        return dask.compute(*tasks)


def reduced(combine: Callable[..., Any], tasks: list[Any], *first: Any) -> Any:
    """A task that combines these as a tree, by `combine(*first, *some)`."""
    while len(tasks) > 1:
        groups = slices(len(tasks), _FAN_IN)
        tasks = [dask.delayed(combine)(*first, *tasks[group]) for group in groups]
    return tasks[0]


class Blocks:
    """With `by_class`, y holds labels."""

    def __init__(self, X: Any, y: Any = None, weights: Any = None, by_class: bool = False) -> None:
        self.columns, self.by_class = getattr(X, "columns", None), by_class
        X = _array(X)
        if X.ndim < 2 or not X.shape[0]:
            raise ValueError(f"X must hold rows or images, but has the shape {X.shape}")
        self.X = _in_blocks(X, tuple(filter(None, X.chunks[0])))
        if np.isscalar(weights):
            weights = da.full(len(X), weights)
        self.y, self.weights = self._beside("y", y), self._beside("sample_weight", weights)

    def _beside(self, name: str, values: Any) -> Any:
        if values is None:
            return None
        if (values := _array(values)).shape[:1] != self.X.shape[:1]:
            raise ValueError(f"{name} has shape {values.shape}, but X has {len(self.X)} rows")
        return _in_blocks(values, self.X.chunks[0])

    def stand_in(self) -> Any:
        """A row of zeros, for whatever follows from the shape and the columns' names."""
        return _named(np.zeros((1, *self.X.shape[1:]), self.X.dtype), self.columns)

    @cached_property
    def _triples(self) -> list[tuple[Any, ...]]:
        parts = [
            [None] * self.X.numblocks[0] if each is None else each.to_delayed().ravel()
            for each in (self.X, self.y, self.weights)
        ]
        return list(zip(*parts, strict=True))

    def tasks(self, function: Callable[..., Any], *first: Any) -> list[Any]:
        """`function(*first, X, y, weights)` for each block."""
        return [
            dask.delayed(_called)(function, first, self.columns, *each) for each in self._triples
        ]

    @cached_property
    def tally(self) -> Tally:
        """With a row of `counts` for each block. It reads no rows of X."""
        sizes = self.X.chunks[0]
        tallies = computed(
            *(
                dask.delayed(_tally)(y if self.by_class else None, weights, size)
                for (_, y, weights), size in zip(self._triples, sizes, strict=True)
            )
        )
        labels = np.unique(np.concatenate([each.labels for each in tallies]))
        totals, counts = np.zeros(len(labels)), np.zeros((len(sizes), len(labels)), int)
        for row, each in zip(counts, tallies, strict=True):
            totals[places := np.searchsorted(labels, each.labels)] += each.totals
            row[places] = each.counts
        return Tally(labels, totals, counts)

    def sample(self, most: int, rng: np.random.Generator, is_used: Any = True) -> list[Any]:
        """X, y and the weights of the rows that `Examples.sample` would draw from the whole.

        `is_used` tells the labels to draw from.
        """
        counts = self.tally.counts
        ends, firsts = counts.cumsum(axis=0), counts.cumsum(axis=1) - counts
        owners, offsets = [], []
        for label, places in enumerate(drawn_places(ends[-1] * is_used, most, rng)):
            owners.append(blocks := np.searchsorted(ends[:, label], places, side="right"))
            offsets.append(places + (firsts[:, label] + counts[:, label] - ends[:, label])[blocks])
        wanted = pd.Series(np.concatenate(offsets)).groupby(np.concatenate(owners))
        pieces = computed(
            *(
                dask.delayed(_taken)(self._triples[block], self.by_class, places.to_numpy())
                for block, places in wanted
            )
        )
        X, *others = (
            None if part[0] is None else np.concatenate(part) for part in zip(*pieces, strict=True)
        )
        return [_named(X, self.columns), *others]

    def answers(self, model: Any, method: str) -> Any:
        like = np.asarray(getattr(model, method)(self.stand_in()))
        return da.blockwise(
            _answer,
            "rk"[: like.ndim],
            *(self.X, "rhwc"[: self.X.ndim], shared((model, method, self.columns)), None),
            new_axes={"k": like.shape[1]} if like.ndim > 1 else {},
            concatenate=True,
            meta=like[:0],
        )


def _array(values: Any) -> Any:
    if hasattr(values, "to_dask_array"):
        return values.to_dask_array(lengths=True)
    if not isinstance(values, da.Array):
        return da.from_array(np.asarray(values), chunks=-1)
    return values.copy().compute_chunk_sizes() if np.isnan(values.shape).any() else values


def _in_blocks(values: Any, sizes: tuple[int, ...]) -> Any:
    return values.rechunk((sizes, *values.shape[1:]))


def _named(rows: Any, columns: Any) -> Any:
    return rows if columns is None else pd.DataFrame(rows, columns=columns)


def _called(function: Callable[..., Any], first: Any, columns: Any, X: Any, *rest: Any) -> Any:
    return function(*first, _named(X, columns), *rest)


def _answer(X: np.ndarray, job: tuple[Any, str, Any]) -> np.ndarray:
    model, method, columns = job
    return np.asarray(getattr(model, method)(_named(X, columns)))


def _tally(y: np.ndarray | None, weights: np.ndarray | None, size: int) -> Tally:
    y = np.zeros(size, int) if y is None else column_or_1d(y)
    labels, indices = np.unique(y, return_inverse=True)
    check_classification_targets(labels.repeat(2))  # once each, they would look like quantities
    weights = checked_weights(weights, size)
    usable = indices if weights is None else indices[weights > 0]
    return Tally(labels, np.bincount(indices, weights), np.bincount(usable, minlength=len(labels)))


def _taken(triple: tuple[Any, ...], by_class: bool, places: np.ndarray) -> list[Any]:
    """`places` count the rows of positive weight, class after class."""
    X, y, weights = triple
    rows = np.arange(len(X)) if weights is None else np.flatnonzero(weights)
    if by_class:
        rows = rows[np.argsort(column_or_1d(y)[rows], kind="stable")]
    return [None if each is None else each[np.sort(rows[places])] for each in triple]
