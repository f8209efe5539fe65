"""Classification on top of a network: labels, class weights, streams and probabilities."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from lae.estimators.network import Network
from lae.layers.examples import MAX_LEARNING_ROWS, Examples
from lae.ridge.rows import Classes
from lae.steps.scaled import Scaled
from lae.support.arrays import on_host
from lae.support.images import rows_like_training, training_rows, validated
from lae.support.labels import decision_values, row_weights
from lae.support.lazy import over_blocks
from lae.support.snapshots import all_or_nothing, from_snapshot


class NetworkClassifier(ClassifierMixin, Network):
    class_weight: dict[Any, float] | str | None
    classes_: np.ndarray
    training_set_: dict[str, Any]

    @all_or_nothing
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add rows to the readout, which then equals that of one `fit` with the same layers.

        Unless `fit` or `fit_layers` came first, the layers learn from the first batch.

        Parameters
        ----------
        X : array of shape (n, features) or (n, height, width[, channels])
            Rows or images, of any numeric type. Channels may also come first.
        y : array of shape (n,)
            The labels.
        classes : array or None
            With the first batch, every class of the stream. Later, any new ones.
        sample_weight : array of shape (n,) or None
            Only their ratios count, unless `C` is given.

        Returns
        -------
        self
        """
        if self.class_weight == "balanced":
            raise ValueError(
                "class_weight='balanced' needs all the labels at once: give partial_fit a dict"
            )
        if not hasattr(self, "_training"):
            if classes is None:
                raise ValueError("the first call to partial_fit needs classes=")
            self._add_rows(self._start(X, y, sample_weight, np.unique(on_host(classes))))
            return self
        if classes is not None:
            self._add_classes(np.unique(on_host(classes)))
        self._add_rows(self._given(X, y, sample_weight))
        return self

    def _add_classes(self, named: np.ndarray) -> None:
        known = self.classes_.tolist()
        if {isinstance(label, str) for label in (known[0], *named.tolist())} == {True, False}:
            raise ValueError(
                f"the classes {named.tolist()} and the model's {known} mix text and numbers"
            )
        if set(named.tolist()) <= set(known) and known == sorted(known):
            return
        check_classification_targets(named.repeat(2))
        classes = np.union1d(self.classes_, named)
        places = np.searchsorted(classes, self.classes_)
        self._go_on_with(self._sums.among(Classes(places, len(classes))))
        self.classes_ = classes

    def _validated(self, X: Any, y: Any, reset: bool) -> tuple[np.ndarray, np.ndarray]:
        if not reset:
            return validated(self, rows_like_training(self, X), y, reset=False)
        X, y = validated(self, training_rows(self, X), y)
        check_classification_targets(y)
        return X, y

    def _learn_targets(self, given: Any, classes: Any) -> int:
        self.classes_ = given.labels if classes is None else classes
        if len(self.classes_) < 2:
            raise ValueError(
                f"y holds one class only ({self.classes_.tolist()[0]!r}); two are needed"
            )
        if classes is not None:
            self._check_first_batch(self._class_indices(given.labels), given.n_rows)
        return len(self.classes_)

    def _check_first_batch(self, present: np.ndarray, n_rows: int) -> None:
        layers = self._new_layers(MAX_LEARNING_ROWS)
        if not any(getattr(layer, "learns_from_data", True) for layer in layers):
            return
        if len(missing := np.delete(self.classes_, present)):
            raise ValueError(
                "the layers learn from the first batch, which lacks the classes "
                f"{missing.tolist()}: shuffle the stream, or first call fit_layers on a sample "
                "of all classes"
            )
        warn_if_few(n_rows, stacklevel=7)

    def _examples(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Examples:
        indices = self._class_indices(y)
        weights = row_weights(self.classes_, indices, self.class_weight, weights)
        return Examples(Scaled(X), indices, weights, self.image_shape_)

    def _class_indices(self, y: np.ndarray) -> np.ndarray:
        labels, inverse = np.unique(y, return_inverse=True)
        known = {label: index for index, label in enumerate(self.classes_.tolist())}
        if unknown := [label for label in labels.tolist() if label not in known]:
            raise ValueError(
                f"y holds the classes {unknown}, which were not declared: name them in classes="
            )
        return np.array([known[label] for label in labels.tolist()], np.int32)[inverse]

    def _targets(self, examples: Examples) -> np.ndarray:
        return np.equal.outer(np.asarray(examples.classes), range(len(self.classes_))).view(np.int8)

    @over_blocks
    def decision_function(self, X: Any) -> np.ndarray:
        """Give each class's score.

        Parameters
        ----------
        X : array of shape (n, features) or (n, height, width[, channels])
            Rows or images, shaped like the training ones. A Dask array gives a Dask array.

        Returns
        -------
        ndarray of shape (n, classes)
            For two classes, the second's lead, of shape (n,).
        """
        return decision_values(self._scores(X))

    @over_blocks
    @from_snapshot
    def predict(self, X: Any) -> np.ndarray:
        """Give each row's likeliest label.

        Parameters
        ----------
        X : array of shape (n, features) or (n, height, width[, channels])
            Rows or images, shaped like the training ones. A Dask array gives a Dask array.

        Returns
        -------
        ndarray of shape (n,)
            Each is one of `classes_`.
        """
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    @over_blocks
    @from_snapshot
    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each class's probability, calibrated on leave-one-out scores.

        Parameters
        ----------
        X : array of shape (n, features) or (n, height, width[, channels])
            Rows or images, shaped like the training ones. A Dask array gives a Dask array.

        Returns
        -------
        ndarray of shape (n, classes)
            In the order of `classes_`. Each row sums to 1.
        """
        return softmax(self._scores(X) / self.temperature_, axis=1)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the share of right labels.

        Parameters
        ----------
        X : array of shape (n, features) or (n, height, width[, channels])
            Rows or images, shaped like the training ones.
        y : array of shape (n,)
            The labels.
        sample_weight : array of shape (n,) or None
            How much each row counts.

        Returns
        -------
        float
        """
        return super().score(X, on_host(y), on_host(sample_weight))

    @property
    def temperature_(self) -> float:
        return self._readout.temperature


def warn_if_few(n_rows: int, stacklevel: int) -> None:
    if n_rows < 100:
        warnings.warn(
            f"the layers learn from the first batch, which has only {n_rows} rows: "
            "call fit_layers on a larger sample first",
            stacklevel=stacklevel,
        )
