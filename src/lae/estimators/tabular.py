"""ELMs for ordinary tables, whose columns may have any units."""

from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import validate_data

from lae.estimators.classifier import NetworkClassifier, warn_if_few
from lae.estimators.network import Network
from lae.layers import TableLayer
from lae.layers.examples import Examples
from lae.ridge.readout import Ridge
from lae.steps.scaled import Precision, Scaled
from lae.support.labels import checked_weights
from lae.support.snapshots import all_or_nothing, from_snapshot


class _TableNetwork(Network):
    n_hidden: int | None
    activation: str
    gain: float
    precision: Precision

    def _new_layers(self, n_rows: int) -> list[Any]:
        return [
            TableLayer(
                self.n_hidden, activation=self.activation, gain=self.gain, precision=self.precision
            )
        ]


class ELMClassifier(_TableNetwork, NetworkClassifier):
    """A `TableLayer` and a ridge readout. Columns need no scaling.

    Parameters
    ----------
    n_hidden, activation, gain, precision, random_state
        As in `TableLayer`.
    ridge : "evidence", "auto", float or list of floats
        The default picks the ridge under which the targets are most likely. See `ImageClassifier`.
    C, fit_intercept, class_weight, verbose
        As in `ImageClassifier`, which also lists the fitted attributes.
    """

    def __init__(
        self,
        n_hidden: int | None = None,
        *,
        activation: str = "sine",
        gain: float = 0.8,
        ridge: Ridge = "evidence",
        C: float | None = None,
        fit_intercept: bool = True,
        precision: Precision = "float32",
        class_weight: dict[Any, float] | str | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_hidden = n_hidden
        self.activation = activation
        self.gain = gain
        self.ridge = ridge
        self.C = C
        self.fit_intercept = fit_intercept
        self.precision = precision
        self.class_weight = class_weight
        self.random_state = random_state
        self.verbose = verbose


class ELMRegressor(MultiOutputMixin, RegressorMixin, _TableNetwork):
    """`ELMClassifier` for one or several real targets, each with its own ridge.

    Its defaults are float64 and the sigmoid, which together follow a curve of any shape closely.
    """

    def __init__(
        self,
        n_hidden: int | None = None,
        *,
        activation: str = "sigmoid",
        gain: float = 1.4,
        ridge: Ridge = "evidence",
        C: float | None = None,
        fit_intercept: bool = True,
        precision: Precision = "float64",
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_hidden = n_hidden
        self.activation = activation
        self.gain = gain
        self.ridge = ridge
        self.C = C
        self.fit_intercept = fit_intercept
        self.precision = precision
        self.random_state = random_state
        self.verbose = verbose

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
        self._learn_layers(Examples(Scaled(X), weights=weights), y[0].size)
        return X, y, weights

    def _targets(self, y: np.ndarray) -> np.ndarray:
        return y.astype(np.float64).reshape(len(y), -1)

    @from_snapshot
    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X).reshape(-1, *self.target_shape_)
