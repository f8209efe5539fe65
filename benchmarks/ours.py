"""lae's models as contenders."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

import lae
from benchmarks.contender import Contender, Predict


@dataclass(frozen=True)
class ImageModel(Contender):
    model: str
    nodes: int | None = None
    label: str = ""
    rows: int | None = None  # the first so many
    settings: dict[str, Any] = field(default_factory=dict)

    is_ours = True

    @property
    def name(self) -> str:
        return self.model

    @property
    def size(self) -> str:
        return self.label or (f"K = {self.nodes}" if self.nodes else "default")

    def fit(self, X: np.ndarray, y: np.ndarray, seed: int) -> Predict:
        model = lae.make_model(self.model, n_hidden=self.nodes, random_state=seed, **self.settings)
        return model.fit(X[: self.rows], y[: self.rows]).predict


@dataclass(frozen=True)
class TableModel(Contender):
    nodes: int

    name, is_ours = "table", True

    @property
    def size(self) -> str:
        return f"K = {self.nodes}"

    def fit(self, X: np.ndarray, y: np.ndarray, seed: int) -> Predict:
        kind = lae.ELMRegressor if y.dtype.kind == "f" else lae.ELMClassifier
        return kind(self.nodes, random_state=seed).fit(X, y).predict
