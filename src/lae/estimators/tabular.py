"""ELMs for ordinary tables, whose columns may have any units."""

from typing import Any

from lae.estimators.classifier import NetworkClassifier
from lae.estimators.network import Network
from lae.estimators.regressor import NetworkRegressor
from lae.layers import TableLayer
from lae.ridge.readout import Ridge
from lae.steps.scaled import Precision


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
    C, fit_intercept, class_weight, verbose, device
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
        device: str = "cpu",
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
        self.device = device


class ELMRegressor(_TableNetwork, NetworkRegressor):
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
        device: str = "cpu",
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
        self.device = device
