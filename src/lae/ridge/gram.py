"""The one Gram accumulator: everything that a ridge regression needs to know of its rows."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from lae.backends.devices import beside, placed, rows_at_once
from lae.backends.integer import gram_factors, quickest_product
from lae.backends.operations import MAX_TERMS
from lae.ridge.rows import Classes, Rows, join
from lae.steps.scaled import Scaled
from lae.storage.encoding import stored
from lae.support.arrays import CPU, device_of, on_host
from lae.support.parallel import parallel_map, slices

BATCH_ROWS = 4096
_DEVICE_PANEL = 2048


@stored
@dataclass(eq=False)
class Gram:
    """Running sums of HᵀH, HᵀT, H, T and T².

    Only the upper triangle is kept, as column panels. They are int32 until that could overflow,
    and then float64, which holds integer sums exactly too.
    With unweighted 7-bit codes they are the same bits for any batching, row order or thread count.
    With `products_only` the sums of H, T and T² stay zero, which is enough without an intercept.
    """

    scale: float  # of the codes of H, as is the offset
    offset: float
    # Floats are summed about a point near their mean, so that centring cancels few digits.
    h_origin: np.ndarray
    t_origin: np.ndarray
    panels: list[np.ndarray]
    cross: np.ndarray
    h_sum: np.ndarray
    t_sum: np.ndarray
    t_squares: np.ndarray
    weight: float = 0.0
    products_only: bool = False

    @classmethod
    def empty(cls, first: Rows, products_only: bool = False) -> Self:
        """Zeros, for rows like these."""
        H, n_hidden, n_targets = first.H, first.H.width, first.T.shape[1]
        return cls(
            H.scale,
            H.offset,
            _origin(H.codes, () if products_only else (np.float32, np.float64)),
            _origin(first.T, () if products_only else (np.float64,)),  # float32 comes standardised
            _panels(H.codes, n_hidden, H.codes.dtype == np.float64, np.int32),
            cross=np.zeros((n_hidden, n_targets), like=H.codes),
            h_sum=np.zeros(n_hidden, like=H.codes),
            t_sum=np.zeros(n_targets),
            t_squares=np.zeros(n_targets),
            products_only=products_only,
        )

    @property
    def dtype(self) -> type[np.floating]:
        return np.float64 if self.h_origin.dtype == np.float64 else np.float32

    @property
    def columns(self) -> list[slice]:
        return slices(len(self.cross), self.panels[0].shape[1])

    def on(self, device: Any) -> Self:
        """In the panels that suit it."""
        if device_of(cross := placed(self.cross, device)) == device_of(self.cross):
            return self
        panels = _panels(cross, len(cross), self.dtype is np.float64, self.panels[0].dtype)
        for old, panel in zip(self.columns, self.panels, strict=True):
            panel = placed(panel, device)
            for new, target in zip(slices(len(cross), panels[0].shape[1]), panels, strict=True):
                if (first := max(old.start, new.start)) < (last := min(old.stop, new.stop)):
                    shared = panel[:last, first - old.start : last - old.start]
                    target[:last, first - new.start : last - new.start] = shared
        return replace(self, panels=panels, cross=cross, h_sum=placed(self.h_sum, device))

    def add(self, rows: Rows) -> None:
        for batch in slices(len(rows), rows_at_once(rows.lae_device, rows.H.width, 2 * BATCH_ROWS)):
            self._add_batch(rows[batch])

    def _add_batch(self, rows: Rows) -> None:
        weights, in_integers = rows.weights_or_ones(), rows.in_integers
        if not in_integers or self.weight + len(rows) > MAX_TERMS:
            for index, panel in enumerate(self.panels):  # one by one, to hold no second copy
                self.panels[index] = panel.astype(np.float64, copy=False)
        T = rows.T - self.t_origin if self.t_origin.any() else rows.T
        if not (in_integers and T.dtype == np.int8):
            T = T.astype(self.dtype, copy=False)
        columns = self.columns
        with_ones = np.column_stack([T, np.ones(len(T), T.dtype)]) if T.dtype == np.int8 else None
        factor = beside(T if with_ones is None else with_ones, self.cross)
        lefts, rights = zip(*parallel_map(partial(self._factors, rows), columns), strict=True)

        def accumulate(total: np.ndarray, amount: np.ndarray) -> None:
            np.add(total, amount, out=total)

        def add_block(i: int, j: int) -> None:  # small enough for its sums to stay in cache
            multiply = quickest_product if in_integers else np.matmul
            accumulate(self.panels[j][columns[i]], multiply(lefts[i], rights[j]))

        def add_cross(i: int) -> None:
            if with_ones is not None:  # a column of ones sums H
                both = quickest_product(lefts[i], factor)
                sums, totals = both[:, :-1], both[:, -1]
            else:
                left = lefts[i].astype(self.dtype, copy=False)
                sums, totals = left @ factor, left @ np.ones(len(T), self.dtype)
            accumulate(self.cross[columns[i]], sums)
            if not self.products_only:
                accumulate(self.h_sum[columns[i]], totals)

        def add_targets() -> None:
            targets, share = T.astype(self.dtype, copy=False), weights.astype(self.dtype)[None]
            accumulate(self.t_sum[None], np.matmul(share, targets))
            accumulate(self.t_squares[None], np.matmul(share, np.square(targets)))

        indices = range(len(columns))
        blocks = [partial(add_block, i, j) for j in indices for i in range(j + 1)]
        others = [partial(add_cross, i) for i in indices] + [add_targets] * (not self.products_only)
        # The longest first, so that the threads finish together.
        tasks = blocks + others if T.dtype == np.int8 else others + blocks
        parallel_map(lambda task: task(), tasks)
        self.weight += float(weights.sum())

    def absorb(self, other: Self) -> None:
        """Add the sums of other rows, which may have been taken about another origin."""
        h_shift = np.subtract(other.h_origin, self.h_origin, dtype=np.float64)
        t_shift = np.subtract(other.t_origin, self.t_origin, dtype=np.float64)
        h_sum, t_sum = other.h_sum + other.weight * h_shift, other.t_sum + other.weight * t_shift
        self.weight += other.weight

        def add_panel(index: int) -> None:
            part, panel = self.columns[index], other.panels[index]
            if panel.dtype != np.int32 or self.weight > MAX_TERMS:
                self.panels[index] = self.panels[index].astype(np.float64, copy=False)
            self.panels[index] += panel
            if h_shift.any():
                self.panels[index] += np.outer(h_shift[: part.stop], h_sum[part])
                self.panels[index] += np.outer(other.h_sum[: part.stop], h_shift[part])

        parallel_map(add_panel, reversed(range(len(self.panels))))
        self.cross += other.cross + np.outer(h_shift, t_sum) + np.outer(other.h_sum, t_shift)
        self.t_squares += other.t_squares + t_shift * (t_sum + other.t_sum)
        self.h_sum += h_sum
        self.t_sum += t_sum

    def times(self, factor: float) -> Self:
        """As if the weights had been that many times as large."""
        names = "cross", "h_sum", "t_sum", "t_squares", "weight"
        scaled = {name: factor * getattr(self, name) for name in names}
        return replace(self, panels=[factor * panel for panel in self.panels], **scaled)

    def among(self, classes: Classes) -> Self:
        names = "t_origin", "cross", "t_sum", "t_squares"
        wider: dict[str, Any] = {name: classes.spread(getattr(self, name)) for name in names}
        return replace(self, **wider)

    def _factors(self, rows: Rows, columns: slice) -> tuple[np.ndarray, np.ndarray]:
        """Hᵀ with the rows' weights, and H, for some of the nodes."""
        H = rows.H.codes[:, columns]
        if rows.in_integers:
            return gram_factors(H)
        H = np.subtract(H, self.h_origin[columns], dtype=self.dtype)
        return H.T if rows.weights is None else H.T * rows.weights.astype(self.dtype), H


def _panels(like: np.ndarray, n_hidden: int, in_float64: bool, dtype: Any) -> list[np.ndarray]:
    # BLAS packs both factors for each block, which float64 needs wider blocks to repay.
    width = (128 if n_hidden <= 2560 else 256) * (2 if in_float64 and n_hidden > 1500 else 1)
    columns = slices(n_hidden, width if device_of(like) == CPU else _DEVICE_PANEL)
    return [np.zeros((part.stop, part.stop - part.start), dtype, like=like) for part in columns]


def _origin(values: np.ndarray, float_types: tuple[type, ...]) -> np.ndarray:
    if values.dtype in float_types:
        return on_host(values[:256].mean(axis=0))
    return np.zeros(values.shape[1], values.dtype)


class RowStream:
    """Takes rows in batches of any size. Holds them while N < K, and only their sums after.

    It may go on from earlier sums and rows, which it leaves as they are.
    """

    def __init__(
        self, gram: Gram | None = None, held: Iterable[Rows] = (), products_only: bool = False
    ) -> None:
        self.gram, self.held, self.products_only = gram, list(held), products_only
        self._earlier, self._n_held = gram, sum(map(len, self.held))

    def add(self, rows: Rows) -> None:
        self.held.append(rows)
        self._n_held += len(rows)
        # Each addition walks the whole K × K sum, so small batches are gathered first.
        if self._n_held >= max(BATCH_ROWS, rows.H.width if self.gram is None else 0):
            self.flush()

    def absorb(self, gram: Gram) -> None:
        if self.gram is None:
            self.gram = self._earlier = gram
        else:
            self._own(self.gram).absorb(gram)

    def _own(self, gram: Gram) -> Gram:
        self.gram = copy.deepcopy(gram) if gram is self._earlier else gram
        return self.gram

    def flush(self) -> Gram:
        if self.gram is None:
            self.gram = Gram.empty(self.held[0], self.products_only)
        while self.held:
            group = [self.held.pop()]
            n_rows = len(group[0])
            while self.held and n_rows < BATCH_ROWS:
                group.append(self.held.pop())
                n_rows += len(group[-1])
            self._own(self.gram).add(join(group))
        self._n_held = 0
        return self.gram

    def contents(self) -> Gram | Rows:
        """The rows themselves if they are fewer than the nodes, and otherwise their sums."""
        if self.gram is None and self._n_held < _rows_worth_summing(self.held[0].H):
            self.held = [join(self.held)]
            return self.held[0]
        return self.flush()


def _rows_worth_summing(H: Scaled) -> float:
    """As many as the nodes, or for a small float32 system fewer: its rows would need float64."""
    return H.width * (0.6 if H.codes.dtype == np.float32 and H.width < 1000 else 1)
