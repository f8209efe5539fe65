"""Training rows that this process holds. `on_dask.py` has the same methods for those elsewhere."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from lae.backends.devices import as_given, placed, rows_at_once
from lae.layers.examples import Examples
from lae.ridge.candidates import Candidates
from lae.ridge.gram import BATCH_ROWS
from lae.ridge.rows import Rows
from lae.ridge.sums import Batch, Sums
from lae.support.labels import checked_weights
from lae.support.parallel import slices
from lae.support.progress import shown


class InMemory:
    """With `reset`, the model takes their shape. Otherwise they must have the model's."""

    def __init__(self, model: Any, X: Any, y: Any, sample_weight: Any, reset: bool = False) -> None:
        self.model, (self.X, self.y) = model, model._validated(as_given(X, model.device), y, reset)
        self.n_rows, self.target_shape = len(self.X), self.y.shape[1:]
        self.weights = checked_weights(sample_weight, self.n_rows)

    @property
    def labels(self) -> np.ndarray:
        return np.unique(self.y)

    @cached_property
    def examples(self) -> Examples:
        return self.model._examples(self.X, self.y, self.weights)

    def sample(self, most: int, rng: np.random.Generator) -> Examples:
        return self.examples.sample(most, rng).on(self.model.device)

    def added_to(self, sums: Sums, settle: bool = False) -> Sums:
        self.model._check_rows(self.X)
        sums, weights = sums.on(self.model.device).in_units(self.examples.weights, self.n_rows)
        return sums.add(self._batches(weights, isinstance(sums, Candidates)), settle)

    def _batches(self, weights: np.ndarray | None, mixed: bool) -> Iterator[Batch]:
        device, widest = self.model.device, max(self.model._width, 2 * self.X.shape[1])
        parts = slices(self.n_rows, rows_at_once(device, widest, BATCH_ROWS))
        if mixed:  # a kernel may let easy rows go, so it must not meet one class after another
            parts = [slice(first, None, len(parts)) for first in range(len(parts))]
        for alter, batch in shown(list(product(self.model._passes(), parts)), "training"):
            X, T = placed(self.X[batch], device), self.model._targets(self.examples[batch])
            rows = Rows(self.model._hidden(alter(X) if alter else X), T)
            if weights is not None:
                if not (kept := weights[batch] > 0).any():
                    continue
                rows = Rows(rows.H, T, weights[batch])
                rows, X = (rows, X) if kept.all() else (rows[kept], X[kept])
            yield rows, None if alter else X
