"""The lab report's softmax regression, on scikit-learn's L-BFGS."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from lae.storage.state import Stored
from lae.support.checks import check_count, check_number
from lae.support.images import fitted_rows, training_rows
from lae.support.labels import decision_values, row_weights
from lae.support.parallel import borrowed_threads
from lae.support.snapshots import all_or_nothing, from_snapshot


class SoftmaxRegression(ClassifierMixin, Stored):
    """The lab report's classifier: softmax regression with no intercept.

    It minimises the mean cross-entropy + (λ/2)‖θ‖². The defaults are the report's.

    Parameters
    ----------
    weight_decay : float, default=0.0001
        λ.
    max_iter : int, default=100
        The cap on L-BFGS iterations. It is part of the method, so reaching it gives no warning.
    tol : float, default=1e-06
        Stop once no element of the gradient is larger.
    class_weight : dict, "balanced" or None, default=None
        A weight for each label. "balanced" makes all classes count equally.
    verbose : bool, default=False
        Show progress on a terminal.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, in the order of the probabilities.
    coef_ : ndarray of shape (classes, features)
        θ.
    cost_ : float
        The cost on all rows.
    n_iter_ : int

    Examples
    --------
    >>> import lae
    >>> X, y, X_test, y_test = lae.load_dataset("digits")
    >>> lae.SoftmaxRegression().fit(X / 16, y).score(X_test / 16, y_test) > 0.95
    True
    """

    def __init__(
        self,
        *,
        weight_decay: float = 1e-4,
        max_iter: int = 100,
        tol: float = 1e-6,
        class_weight: dict[Any, float] | str | None = None,
        verbose: bool = False,
    ) -> None:
        self.weight_decay = weight_decay
        self.max_iter = max_iter
        self.tol = tol
        self.class_weight = class_weight
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn θ.

        Parameters
        ----------
        X : array of shape (n, features) or (n, height, width[, channels])
        y : array of shape (n,)
            The labels.
        sample_weight : array of shape (n,) or None
            How much each row counts.

        Returns
        -------
        self
        """
        check_number("weight_decay", self.weight_decay, zero=True)
        check_count("max_iter", self.max_iter)
        X = training_rows(self, X)
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        self.classes_, indices = np.unique(y, return_inverse=True)
        weights = row_weights(self.classes_, indices, self.class_weight, sample_weight)
        if weights is not None:
            if not weights.any():
                raise ValueError("every sample weight is zero")
            weights = weights / weights.max()  # they may be rounded to float32
        total = len(X) if weights is None else weights.sum()
        # With two classes scikit-learn fits one vector w. Then θ = ∓w/2, of half its squared norm.
        binary = len(self.classes_) == 2
        alpha = self.weight_decay * total / (2 if binary else 1)
        solver = LogisticRegression(
            fit_intercept=False, max_iter=self.max_iter, tol=self.tol, verbose=self.verbose
        )
        if "alpha" in solver.get_params():  # 1 / C, from scikit-learn 1.10 on
            solver.set_params(alpha=alpha)
        else:
            solver.set_params(C=1 / alpha if alpha else np.inf)
        # BLAS threads only slow these thin products down, and would change their rounding.
        with (
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
            borrowed_threads(),
        ):
            solver.fit(X, indices, sample_weight=weights)
        self.coef_ = np.vstack([-solver.coef_, solver.coef_]) / 2 if binary else solver.coef_
        self.n_iter_ = int(solver.n_iter_[0])
        losses = -log_softmax(X @ self.coef_.T, axis=1)[np.arange(len(X)), indices]
        penalty = self.weight_decay / 2 * np.square(self.coef_, dtype=np.float64).sum()
        self.cost_ = float(np.average(losses.astype(np.float64), weights=weights) + penalty)
        return self

    @from_snapshot
    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "coef_")
        return fitted_rows(self, X) @ self.coef_.T

    def decision_function(self, X: Any) -> np.ndarray:
        """Give each class's score.

        Parameters
        ----------
        X : array of shape (n, features) or (n, height, width[, channels])
            Rows or images, shaped like the training ones.

        Returns
        -------
        ndarray of shape (n, classes)
            For two classes, the second's lead, of shape (n,).
        """
        return decision_values(self._scores(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each class's probability.

        Parameters
        ----------
        X : array of shape (n, features) or (n, height, width[, channels])
            Rows or images, shaped like the training ones.

        Returns
        -------
        ndarray of shape (n, classes)
            In the order of `classes_`. Each row sums to 1.
        """
        return softmax(self._scores(X), axis=1)

    @from_snapshot
    def predict(self, X: Any) -> np.ndarray:
        """Give each row's likeliest label.

        Parameters
        ----------
        X : array of shape (n, features) or (n, height, width[, channels])
            Rows or images, shaped like the training ones.

        Returns
        -------
        ndarray of shape (n,)
            Each is one of `classes_`.
        """
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]
