"""Classification on top of a network: labels, class weights, streams and probabilities."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from lae.estimators.network import Network
from lae.layers.examples import MAX_LEARNING_ROWS, Examples
from lae.steps.scaled import Scaled
from lae.support.images import rows_like_training, training_rows
from lae.support.labels import decision_values, row_weights
from lae.support.snapshots import all_or_nothing, from_snapshot


class NetworkClassifier(ClassifierMixin, Network):
    class_weight: dict[Any, float] | str | None
    training_set_: dict[str, Any]

    @all_or_nothing
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add rows to the readout, which then equals that of one `fit` with the same layers.

        Unless `fit` or `fit_layers` came first, the layers learn from the first batch, and
        `classes` lists every class of the stream.
        """
        if self.class_weight == "balanced":
            raise ValueError(
                "class_weight='balanced' needs all the labels at once: give partial_fit a dict"
            )
        if not hasattr(self, "_training"):
            if classes is None:
                raise ValueError("the first call to partial_fit needs classes=")
            self._add_rows(*self._start(X, y, sample_weight, np.unique(classes)))
            return self
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes={classes!r} differs from the first call's {self.classes_!r}")
        X, y = validate_data(self, rows_like_training(self, X), y, reset=False)
        indices = self._class_indices(y)
        self._add_rows(
            X, indices, row_weights(self.classes_, indices, self.class_weight, sample_weight)
        )
        return self

    def _start(
        self, X: Any, y: Any, sample_weight: Any, declared: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        self._forget()
        X, y = validate_data(self, training_rows(self, X), y)
        check_classification_targets(y)
        self.classes_ = np.unique(y) if declared is None else declared
        if len(self.classes_) < 2:
            raise ValueError(
                f"y holds one class only ({self.classes_.tolist()[0]!r}); two are needed"
            )
        indices = self._class_indices(y)
        if declared is not None:
            self._check_first_batch(indices)
        weights = row_weights(self.classes_, indices, self.class_weight, sample_weight)
        examples = Examples(Scaled(X), indices, weights, self.image_shape_)
        self._learn_layers(examples, len(self.classes_))
        return X, indices, weights

    def _check_first_batch(self, indices: np.ndarray) -> None:
        layers = self._new_layers(MAX_LEARNING_ROWS)
        if not any(getattr(layer, "learns_from_data", True) for layer in layers):
            return
        if len(missing := np.delete(self.classes_, indices)):
            raise ValueError(
                "the layers learn from the first batch, which lacks the classes "
                f"{missing.tolist()}: shuffle the stream, or first call fit_layers on a sample "
                "of all classes"
            )
        warn_if_few(len(indices))

    def _class_indices(self, y: np.ndarray) -> np.ndarray:
        labels, inverse = np.unique(y, return_inverse=True)
        known = {label: index for index, label in enumerate(self.classes_.tolist())}
        if unknown := [label for label in labels.tolist() if label not in known]:
            raise ValueError(f"y holds the classes {unknown}, which were not declared")
        return np.array([known[label] for label in labels.tolist()], np.int32)[inverse]

    def _targets(self, y: np.ndarray) -> np.ndarray:
        return (y[:, None] == np.arange(len(self.classes_))).view(np.int8)

    def decision_function(self, X: Any) -> np.ndarray:
        """Scores of shape (n, classes). For two classes, the second's lead, of shape (n,)."""
        return decision_values(self._scores(X))

    @from_snapshot
    def predict(self, X: Any) -> np.ndarray:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    @from_snapshot
    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities of shape (n, classes), calibrated on leave-one-out scores."""
        return softmax(self._scores(X) / self.temperature_, axis=1)

    @property
    def temperature_(self) -> float:
        return self._readout.temperature


def warn_if_few(n_rows: int) -> None:
    if n_rows < 100:
        warnings.warn(
            f"the layers learn from the first batch, which has only {n_rows} rows: "
            "call fit_layers on a larger sample first",
            stacklevel=5,
        )
