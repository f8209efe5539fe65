"""What the benchmarks need of anything that they time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

Predict = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Contender:
    """A subclass's fields are its settings."""

    is_ours: ClassVar[bool] = False
    trials: ClassVar[dict[str, tuple[Any, ...]]] = {}  # the settings to choose among

    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def size(self) -> str:
        raise NotImplementedError

    def prepared(self, X: np.ndarray, X_test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows as it likes them. This is not timed."""
        return X, X_test

    def fit(self, X: np.ndarray, y: np.ndarray, seed: int) -> Predict:
        """y holds class indices, or real targets."""
        raise NotImplementedError
