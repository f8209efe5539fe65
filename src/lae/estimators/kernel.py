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
    """A Gaussian kernel ELM on the rows that matter most. The features need no scaling.

    It keeps every distinct row up to 6000. Of more, it keeps those that a cheap model finds hard,
    and at most 20,000. Labels that are plainly random are left out.

    Parameters
    ----------
    n_hidden : int or None
        The number of rows to keep, in place of that rule.
    gamma : float or None
        The kernel is exp(−gamma ‖x − x′‖² / s), where s is the scaled rows' mean squared distance
        from their mean. None chooses it by leave-one-out error on a sample of 1200 rows.
    scaling, precision
        As in `ScalingLayer`.
    ridge : "auto", "evidence", float or list of floats
        It is added to the kernel's diagonal of ones. "auto" is chosen together with `gamma`. The
        others are as in `ImageClassifier`, and solve the whole kernel for each ridge that they try.
    C, fit_intercept, class_weight, verbose, device
        As in `ImageClassifier`.
    random_state : int, RandomState, Generator or None
        It matters only beyond 60,000 rows, where the scales are learned from a sample.

    Attributes
    ----------
    centres_ : ndarray of shape (kept rows, features)
        The kept rows, as the layer scaled them.
    beta_ : ndarray of shape (kept rows, classes)
    gamma_ : float
        The factor of ‖x − x′‖² between scaled rows.
    intercept_, ridge_, C_, classes_, temperature_
        As in `ImageClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> X, y = load_digits(return_X_y=True)
    >>> KernelELMClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.98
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
    """`KernelELMClassifier` for one or several real targets, in float64 by default.

    Of more than 10,000 distinct rows it keeps a random 10,000: `ELMRegressor` learns from them all.
    Far from every kept row it predicts the mean.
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
