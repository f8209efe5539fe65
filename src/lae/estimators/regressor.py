"""Regression on top of a network."""

from math import prod
from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin

from lae.estimators.classifier import warn_if_few
from lae.estimators.network import Network
from lae.layers.examples import Examples
from lae.steps.scaled import Scaled
from lae.support.arrays import on_host
from lae.support.images import validated
from lae.support.lazy import over_blocks
from lae.support.snapshots import all_or_nothing, from_snapshot


class NetworkRegressor(MultiOutputMixin, RegressorMixin, Network):
    target_shape_: tuple[int, ...]

    @all_or_nothing
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add rows. Unless `fit` or `fit_layers` came first, the first batch sets the scales.

        Parameters
        ----------
        X : array of shape (n, features)
        y : array of shape (n,) or (n, targets)
            The targets.
        sample_weight : array of shape (n,) or None
            Only their ratios count, unless `C` is given.

        Returns
        -------
        self
        """
        if hasattr(self, "_training"):
            given = self._given(X, y, sample_weight)
        else:
            given = self._start(X, y, sample_weight)
            warn_if_few(given.n_rows, stacklevel=4)
        self._add_rows(given)
        return self

    def _validated(self, X: Any, y: Any, reset: bool) -> tuple[np.ndarray, np.ndarray]:
        X, y = validated(self, X, y, reset=reset, multi_output=True, y_numeric=True)
        if not reset and y[0].size != prod(self.target_shape_):
            raise ValueError(f"y has rows of shape {y.shape[1:]}, not {self.target_shape_}")
        return X, y

    def _learn_targets(self, given: Any, classes: Any) -> int:
        self.target_shape_ = given.target_shape
        return prod(self.target_shape_)

    def _examples(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Examples:
        return Examples(Scaled(X), weights=weights, targets=y)

    def _targets(self, examples: Examples) -> np.ndarray:
        return np.array(examples.targets, np.float64).reshape(len(examples.X), -1)

    @over_blocks
    @from_snapshot
    def predict(self, X: Any) -> np.ndarray:
        """Give each row's targets.

        Parameters
        ----------
        X : array of shape (n, features)
            A Dask array gives a Dask array.

        Returns
        -------
        ndarray of shape (n,) or (n, targets)
            Shaped like the training targets.
        """
        return self._scores(X).reshape(-1, *self.target_shape_)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give R², the share of the targets' variance that is explained.

        Parameters
        ----------
        X : array of shape (n, features)
        y : array of shape (n,) or (n, targets)
            The targets.
        sample_weight : array of shape (n,) or None
            How much each row counts.

        Returns
        -------
        float
        """
        return super().score(X, on_host(y), on_host(sample_weight))
