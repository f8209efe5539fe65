"""The one Gram accumulator: everything that a ridge regression needs to know of its rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from lae.coded import Coded, stack
from lae.integer import MAX_TERMS, gram_factors, integer_product
from lae.parallel import parallel_map, slices

BATCH_ROWS = 4096


@dataclass(frozen=True)
class Rows:
    """Hidden activations H with their targets T and optional weights.

    H in bytes must be 7-bit codes. T in int8 (one-hot labels) joins their integer product.
    """

    H: Coded
    T: np.ndarray
    weights: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.H)

    def __getitem__(self, index: slice | np.ndarray) -> Self:
        weights = None if self.weights is None else self.weights[index]
        return type(self)(self.H[index], self.T[index], weights)

    def weights_or_ones(self) -> np.ndarray:
        return np.ones(len(self)) if self.weights is None else self.weights


def join(parts: list[Rows]) -> Rows:
    weighted = any(part.weights is not None for part in parts)
    return Rows(
        stack([part.H for part in parts]),
        np.concatenate([part.T for part in parts]),
        np.concatenate([part.weights_or_ones() for part in parts]) if weighted else None,
    )


class Gram:
    """Running sums of HᵀH, HᵀT, H, T and T².

    Only the upper triangle is kept, as column panels. They are int32 until that could overflow,
    and then float64, which holds integer sums exactly too.
    With unweighted 7-bit codes they are the same bits for any batching, row order or thread count.
    """

    def __init__(self, first: Rows) -> None:
        n_hidden, n_targets = first.H.width, first.T.shape[1]
        self.step, self.offset, self.is_rounded = first.H.step, first.H.offset, first.H.is_bytes
        self.dtype = np.float64 if first.H.codes.dtype == np.float64 else np.float32
        # Floats are summed about a point near their mean, so that centring cancels few digits.
        self.h_origin = _origin(first.H.codes, (np.float32, np.float64))
        self.t_origin = _origin(first.T, (np.float64,))  # float32 targets come standardised
        self.columns = slices(n_hidden, 128 if n_hidden <= 2560 else 256)
        self.panels: list[np.ndarray] = [
            np.zeros((part.stop, part.stop - part.start), np.int32) for part in self.columns
        ]
        self.cross = np.zeros((n_hidden, n_targets))
        self.h_sum = np.zeros(n_hidden)
        self.t_sum = np.zeros(n_targets)
        self.t_squares = np.zeros(n_targets)
        self.weight = 0.0

    def add(self, rows: Rows, remove: bool = False) -> None:
        for batch in slices(len(rows), 2 * BATCH_ROWS):
            self._add_batch(rows[batch], np.subtract if remove else np.add)

    def _add_batch(self, rows: Rows, update: np.ufunc) -> None:
        H, weights = rows.H.codes, rows.weights_or_ones()
        T = rows.T - self.t_origin if self.t_origin.any() else rows.T
        in_integers = rows.H.is_bytes and rows.weights is None
        if not in_integers or self.weight + len(rows) > MAX_TERMS:
            for index, panel in enumerate(self.panels):  # one by one, to hold no second copy
                self.panels[index] = panel.astype(np.float64, copy=False)
        targets = T.astype(self.dtype, copy=False)
        # A column of ones beside T gives the sums of H from the same product.
        beside = T if in_integers and T.dtype == np.int8 else targets
        beside = np.column_stack([beside, np.ones(len(T), beside.dtype)])
        multiply = integer_product if in_integers else np.matmul

        def factors(part: slice) -> tuple[np.ndarray, np.ndarray]:
            if in_integers:
                return gram_factors(H[:, part])
            right = np.subtract(H[:, part], self.h_origin[part], dtype=self.dtype)
            weighted = right if rows.weights is None else right * weights.astype(self.dtype)[:, None]
            return weighted.T, right

        lefts, rights = zip(*parallel_map(factors, self.columns), strict=True)

        def add_panel(index: int) -> None:
            # Block by block, so that each product's sums stay in cache.
            for part, left in zip(self.columns[: index + 1], lefts, strict=False):
                block = self.panels[index][part]
                update(block, multiply(left, rights[index]), out=block)
            exact = beside.dtype == np.int8
            sums = multiply(left, beside) if exact else left.astype(self.dtype, copy=False) @ beside
            update(self.cross[part], sums[:, :-1], out=self.cross[part])
            update(self.h_sum[part], sums[:, -1], out=self.h_sum[part])

        def add_targets() -> None:
            share = weights.astype(self.dtype)[None]
            update(self.t_sum, (share @ targets)[0], out=self.t_sum)
            update(self.t_squares, (share @ np.square(targets))[0], out=self.t_squares)

        largest_first: list[Callable[[], None]] = [
            partial(add_panel, index) for index in reversed(range(len(self.panels)))
        ]
        parallel_map(lambda task: task(), [*largest_first, add_targets])
        self.weight = update(self.weight, weights.sum())


def _origin(values: np.ndarray, float_types: tuple[type, ...]) -> np.ndarray:
    if values.dtype in float_types:
        return values[:256].mean(axis=0)
    return np.zeros(values.shape[1], values.dtype)


class RowStream:
    """Takes rows in batches of any size. Holds them while N < K, and only their sums after."""

    def __init__(self) -> None:
        self.gram: Gram | None = None
        self.held: list[Rows] = []
        self._n_held = 0

    def add(self, rows: Rows) -> None:
        self.held.append(rows)
        self._n_held += len(rows)
        # Each addition walks the whole K × K sum, so small batches are gathered first.
        if self._n_held >= max(BATCH_ROWS, rows.H.width if self.gram is None else 0):
            self.flush()

    def flush(self) -> Gram:
        if self.gram is None:
            self.gram = Gram(self.held[0])
        while self.held:
            group = [self.held.pop()]
            n_rows = len(group[0])
            while self.held and n_rows < BATCH_ROWS:
                group.append(self.held.pop())
                n_rows += len(group[-1])
            self.gram.add(group[0] if len(group) == 1 else join(group))
        self._n_held = 0
        return self.gram

    def contents(self) -> Gram | Rows:
        """The rows themselves if they are fewer than the nodes, and otherwise their sums."""
        if self.gram is None and self._n_held < self.held[0].H.width:
            return join(self.held)
        return self.flush()
