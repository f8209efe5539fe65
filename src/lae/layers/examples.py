"""The rows that a layer learns from."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lae.steps.columns import bounded
from lae.steps.scaled import Scaled
from lae.support.arrays import CPU
from lae.support.images import Shape, pixel_positions, required_shape
from lae.support.keys import row_keys
from lae.support.labels import drawn_places, places_in_class

MAX_LEARNING_ROWS = 60_000  # layers learn from a sample of at most about this size
PROBE_ROWS = 1024  # enough to measure a mean or a spread to 3%
_SCALING_CELLS = 2_000_000


@dataclass(frozen=True)
class Examples:
    X: Scaled
    classes: np.ndarray | None = None  # each row's class index
    weights: np.ndarray | None = None
    image_shape: Shape | None = None
    positions: np.ndarray | None = None  # of the columns, if they are not pixels
    are_maps: bool = False  # from a convolutional layer, and not pictures
    targets: np.ndarray | None = None  # of a regression, with a row for each

    def sample(self, most: int, rng: np.random.Generator) -> Self:
        """About `most` rows of positive weight, in file order, with every class in proportion."""
        usable = np.arange(len(self.X)) if self.weights is None else np.flatnonzero(self.weights)
        if len(usable) == len(self.X) <= most:
            return self
        classes = np.zeros(len(usable), np.uint8) if self.classes is None else self.classes[usable]
        groups = list(rows_by_class(classes).values()) if len(usable) else []
        places = drawn_places([len(rows) for rows in groups], most, rng)
        return self[usable[np.sort(np.concatenate(list(map(np.take, groups, places))))]]

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return replace(
            self,
            X=self.X[rows],
            classes=None if self.classes is None else self.classes[rows],
            weights=None if self.weights is None else self.weights[rows],
            targets=None if self.targets is None else self.targets[rows],
        )

    def on(self, device: Any) -> Self:
        return replace(self, X=self.X.on(device))

    def distinct(self, rng: np.random.Generator | None = None) -> np.ndarray:
        """Indices in random order. Without `rng`, it follows from the rows' values alone."""
        rows = np.unique(row_keys(self.X.codes), return_index=True)[1]
        return rows if rng is None else rng.permutation(np.sort(rows))

    def for_scales(self, distinct: np.ndarray) -> np.ndarray:
        """Enough of these rows to learn each column's scale from, on the host."""
        return bounded(self.X[distinct[: max(_SCALING_CELLS // self.X.width, 2000)]].on(CPU))

    def for_trials(self, rows: np.ndarray, most: int) -> tuple[Self, np.ndarray] | None:
        """The first of these rows, evenly from the classes, with their T. None without labels.

        Many classes get up to four times `most`, so that each has ten rows.
        """
        if self.classes is None:
            if self.targets is None:
                return None
            T = self.targets[rows := rows[:most]].reshape(len(rows), -1).astype(np.float64)
            return self[rows], (T - T.mean(axis=0)) / np.where(np.ptp(T, 0), T.std(0), 1)
        most = np.clip(10 * self.classes.max(), most, 4 * most)
        turns = places_in_class(self.classes[rows])
        classes = self.classes[rows := rows[np.sort(np.argsort(turns, kind="stable")[:most])]]
        return self[rows], np.equal.outer(classes, np.unique(classes)).view(np.int8)

    def column_positions(self) -> np.ndarray:
        if self.positions is not None:
            return self.positions
        return pixel_positions(required_shape(self.image_shape, self.X.width))


def rows_by_class(classes: np.ndarray) -> dict[int, np.ndarray]:
    order = np.argsort(classes, kind="stable")
    present, starts = np.unique(classes[order], return_index=True)
    return dict(zip(present.tolist(), np.split(order, starts[1:]), strict=True))
