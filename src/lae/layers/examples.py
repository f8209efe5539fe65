"""The rows that a layer learns from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lae.steps.scaled import Scaled
from lae.support.images import Shape, pixel_positions, required_shape

MAX_LEARNING_ROWS = 60_000  # layers learn from a sample of at most about this size
PROBE_ROWS = 1024  # enough to measure a mean or a spread to 3%


@dataclass(frozen=True)
class Examples:
    X: Scaled
    classes: np.ndarray | None = None  # each row's class index
    weights: np.ndarray | None = None
    image_shape: Shape | None = None
    positions: np.ndarray | None = None  # of the columns, if they are not pixels
    are_maps: bool = False  # from a convolutional layer, and not pictures

    def sample(self, most: int, rng: np.random.Generator) -> Self:
        """About `most` rows, in file order, with every class in proportion and none left out."""
        n_rows = len(self.X)
        if n_rows <= most:
            return self
        classes = np.zeros(n_rows, np.uint8) if self.classes is None else self.classes
        chosen = [
            rng.choice(rows, -(-len(rows) * most // n_rows), replace=False)
            for rows in rows_by_class(classes).values()
        ]
        return self[np.sort(np.concatenate(chosen))]

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            X=self.X[rows],
            classes=None if self.classes is None else self.classes[rows],
            weights=None if self.weights is None else self.weights[rows],
        )

    def column_positions(self) -> np.ndarray:
        if self.positions is not None:
            return self.positions
        return pixel_positions(required_shape(self.image_shape, self.X.width))


def rows_by_class(classes: np.ndarray) -> dict[int, np.ndarray]:
    order = np.argsort(classes, kind="stable")
    present, starts = np.unique(classes[order], return_index=True)
    return dict(zip(present.tolist(), np.split(order, starts[1:]), strict=True))
