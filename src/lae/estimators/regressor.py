"""Regression on top of a network."""

from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import validate_data

from lae.estimators.classifier import warn_if_few
from lae.estimators.network import Network
from lae.layers.examples import Examples
from lae.steps.scaled import Scaled
from lae.support.labels import checked_weights
from lae.support.snapshots import all_or_nothing, from_snapshot


class NetworkRegressor(MultiOutputMixin, RegressorMixin, Network):
    @all_or_nothing
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add rows. Unless `fit` or `fit_layers` came first, the first batch sets the scales."""
        if not hasattr(self, "_training"):
            X, y, weights = self._start(X, y, sample_weight)
            warn_if_few(len(X))
            self._add_rows(X, y, weights)
            return self
        X, y = validate_data(self, X, y, reset=False, multi_output=True, y_numeric=True)
        if y[0].size != np.prod(self.target_shape_):
            raise ValueError(f"y has rows of shape {y.shape[1:]}, not {self.target_shape_}")
        self._add_rows(X, y, checked_weights(sample_weight, len(X)))
        return self

    def _start(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        self._forget()
        X, y = validate_data(self, X, y, multi_output=True, y_numeric=True)
        weights = checked_weights(sample_weight, len(X))
        self.target_shape_ = y.shape[1:]
        self._learn_layers(Examples(Scaled(X), weights=weights, targets=y), y[0].size)
        return X, y, weights

    def _targets(self, y: np.ndarray) -> np.ndarray:
        return y.astype(np.float64).reshape(len(y), -1)

    @from_snapshot
    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X).reshape(-1, *self.target_shape_)
