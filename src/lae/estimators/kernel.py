"""Kernel ELMs for any features."""

from dataclasses import replace
from typing import Any

from sklearn.base import is_classifier

from lae.estimators.classifier import NetworkClassifier
from lae.estimators.network import Network
from lae.estimators.regressor import NetworkRegressor
from lae.layers import RandomLayer, ScalingLayer
from lae.layers.examples import PROBE_ROWS, Examples
from lae.ridge.candidates import Candidates
from lae.ridge.kernel_readout import KernelRule
from lae.ridge.readout import Ridge
from lae.ridge.sample import RowSample
from lae.steps.scaled import Precision

_SCOUT_NODES = 400


class _KernelNetwork(Network):
    n_hidden: int | None
    gamma: float | None
    scaling: str
    precision: Precision

    @property
    def _kernel(self) -> KernelRule:
        return KernelRule.of(self.n_hidden, self.gamma, None)

    def _new_layers(self, n_rows: int) -> list[Any]:
        return [ScalingLayer(self.scaling, precision=self.precision)]

    def _empty_sums(self, examples: Examples) -> Candidates:
        """A line through any features may say little, so the scout gets random nodes."""
        sums = Candidates(RowSample(True), n_kept=self._kernel.n_kept)
        if not is_classifier(self):
            return sums
        some = Examples(self._hidden(examples.X.codes[examples.distinct()[:PROBE_ROWS]]))
        nodes = RandomLayer(_SCOUT_NODES, scaling="centre", bias=3.0, random_state=0)
        nodes.learn(some)
        return replace(sums, lift=nodes.program_)


class KernelELMClassifier(_KernelNetwork, NetworkClassifier):
    """Classify any features with a Gaussian kernel on the rows that matter most.

    The features need no scaling. It keeps every distinct row up to 6000. Of more, it keeps those
    that a cheap model finds hard, and at most 20,000. Labels that are plainly random are left out.

    Parameters
    ----------
    n_hidden : int or None, default=None
        The number of rows to keep, in place of that rule.
    gamma : float or None, default=None
        The kernel is exp(−gamma ‖x − x′‖² / s), where s is the scaled rows' mean squared distance
        from their mean. None chooses it by leave-one-out error on 1200 rows.
    scaling : {"auto", "evened", "columns", "centre"}, default="auto"
        "evened" removes each column's skew and draws in its outliers, "columns" standardises it,
        and "centre" keeps the columns' relative sizes, as pixels and embeddings want. "auto" takes
        the one with which a kernel best predicts held-out rows.
    ridge : "auto", "evidence", float or list of floats, default="auto"
        It is added to the kernel's diagonal of ones. "auto" is chosen together with `gamma`.
        "evidence" maximises the marginal likelihood, and a list is chosen from by leave-one-out
        error: both solve the whole kernel for each ridge that they try.
    C : float or None, default=None
        The reciprocal of the ridge. It replaces `ridge`.
    fit_intercept : bool, default=True
        Whether the readout has an intercept.
    precision : {"float32", "float64"}, default="float32"
        "float64" takes twice the time and memory.
    class_weight : dict, "balanced" or None, default=None
        A weight for each label. "balanced" makes all classes count equally.
    random_state : int, RandomState, Generator or None, default=None
        It matters only beyond 60,000 rows, where the scales are learned from a sample.
    verbose : bool, default=False
        Show progress on a terminal.
    device : {"cpu", "cuda", "cuda:N", "torch:cpu"}, default="cpu"
        Where to compute. All but "cpu" need the extra `lae[gpu]`.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, in the order of the probabilities.
    centres_ : ndarray of shape (kept rows, features)
        The kept rows, as they were scaled.
    gamma_ : float
        The factor of ‖x − x′‖² in the kernel.
    beta_ : ndarray of shape (kept rows, classes)
        The output weights.
    intercept_ : ndarray of shape (classes,)
    ridge_ : float
        The relative ridge in use.
    C_ : float
        The same, as the literature's C.
    temperature_ : float
        The probabilities are softmax(scores / temperature).
    can_learn : bool
        Whether rows can be added. False if it was saved frozen.

    Examples
    --------
    >>> import lae
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> lae.KernelELMClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.93
    True
    """

    def __init__(
        self,
        n_hidden: int | None = None,
        *,
        gamma: float | None = None,
        scaling: str = "auto",
        ridge: Ridge = "auto",
        C: float | None = None,
        fit_intercept: bool = True,
        precision: Precision = "float32",
        class_weight: dict[Any, float] | str | None = None,
        random_state: Any = None,
        verbose: bool = False,
        device: str = "cpu",
    ) -> None:
        self.n_hidden = n_hidden
        self.gamma = gamma
        self.scaling = scaling
        self.ridge = ridge
        self.C = C
        self.fit_intercept = fit_intercept
        self.precision = precision
        self.class_weight = class_weight
        self.random_state = random_state
        self.verbose = verbose
        self.device = device


class KernelELMRegressor(_KernelNetwork, NetworkRegressor):
    """Predict one or several real targets with a Gaussian kernel.

    The features need no scaling. Of more than 10,000 distinct rows it keeps a random 10,000, where
    `ELMRegressor` learns from them all. Far from every kept row it predicts the mean.

    Parameters
    ----------
    n_hidden : int or None, default=None
        The number of rows to keep, in place of that rule.
    gamma : float or None, default=None
        The kernel is exp(−gamma ‖x − x′‖² / s), where s is the scaled rows' mean squared distance
        from their mean. None chooses it by leave-one-out error on 1200 rows.
    scaling : {"auto", "evened", "columns", "centre"}, default="auto"
        "evened" removes each column's skew and draws in its outliers, "columns" standardises it,
        and "centre" keeps the columns' relative sizes, as pixels and embeddings want. "auto" takes
        the one with which a kernel best predicts held-out rows.
    ridge : "auto", "evidence", float or list of floats, default="auto"
        It is added to the kernel's diagonal of ones. "auto" is chosen together with `gamma`.
        "evidence" maximises the marginal likelihood, and a list is chosen from by leave-one-out
        error: both solve the whole kernel for each ridge that they try.
    C : float or None, default=None
        The reciprocal of the ridge. It replaces `ridge`.
    fit_intercept : bool, default=True
        Whether the readout has an intercept.
    precision : {"float32", "float64"}, default="float64"
        "float64" takes twice the time and memory.
    random_state : int, RandomState, Generator or None, default=None
        It matters only beyond 60,000 rows, where the scales are learned from a sample.
    verbose : bool, default=False
        Show progress on a terminal.
    device : {"cpu", "cuda", "cuda:N", "torch:cpu"}, default="cpu"
        Where to compute. All but "cpu" need the extra `lae[gpu]`.

    Attributes
    ----------
    centres_ : ndarray of shape (kept rows, features)
        The kept rows, as they were scaled.
    gamma_ : float
        The factor of ‖x − x′‖² in the kernel.
    beta_ : ndarray of shape (kept rows, targets)
        The output weights.
    intercept_ : ndarray of shape (targets,)
    ridge_ : float or ndarray of shape (targets,)
        The relative ridge in use.
    C_ : float or ndarray of shape (targets,)
        The same, as the literature's C.
    can_learn : bool
        Whether rows can be added. False if it was saved frozen.

    Examples
    --------
    >>> import lae, numpy as np
    >>> x = np.linspace(0, 6, 200)[:, None]
    >>> lae.KernelELMRegressor().fit(x, np.sin(x[:, 0])).predict([[1.5]]).round(2)
    array([1.])
    """

    def __init__(
        self,
        n_hidden: int | None = None,
        *,
        gamma: float | None = None,
        scaling: str = "auto",
        ridge: Ridge = "auto",
        C: float | None = None,
        fit_intercept: bool = True,
        precision: Precision = "float64",
        random_state: Any = None,
        verbose: bool = False,
        device: str = "cpu",
    ) -> None:
        self.n_hidden = n_hidden
        self.gamma = gamma
        self.scaling = scaling
        self.ridge = ridge
        self.C = C
        self.fit_intercept = fit_intercept
        self.precision = precision
        self.random_state = random_state
        self.verbose = verbose
        self.device = device
