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
    """Classify the rows of a table.

    A ridge readout sees random nodes and the columns themselves. The columns may have any units,
    skew or outliers, but no NaN.

    Parameters
    ----------
    n_hidden : int or None, default=None
        The number of nodes. None gives a fifth of the distinct rows, from 500 to 1000.
    activation : {"sigmoid", "tanh", "relu", "relu6", "sine"}, default="sine"
        Of the nodes.
    gain : float, default=0.8
        The typical standard deviation of a node's input. A larger one gives a more wiggly fit.
    ridge : "auto", "evidence", float or list of floats, default="evidence"
        The readout's ridge, relative to the mean diagonal of HᵀH. "auto" follows the ratio of nodes
        to rows, "evidence" maximises the marginal likelihood, and a list is chosen from by
        leave-one-out error.
    C : float or None, default=None
        The literature's absolute C, in β = (I/C + HᵀH)⁻¹HᵀT. It replaces `ridge`.
    fit_intercept : bool, default=True
        Whether the readout has an intercept.
    precision : {"float32", "float64", "int8"}, default="float32"
        "int8" rounds "sigmoid", "tanh" and "relu6" to 7 bits, and then passes no columns on
        directly.
    class_weight : dict, "balanced" or None, default=None
        A weight for each label. "balanced" makes all classes count equally.
    random_state : int, RandomState, Generator or None, default=None
        An int makes the fit repeatable.
    verbose : bool, default=False
        Show progress on a terminal.
    device : {"cpu", "cuda", "cuda:N", "torch:cpu"}, default="cpu"
        Where to compute. All but "cpu" need the extra `lae[gpu]`.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, in the order of the probabilities.
    layers_ : list
        The fitted layers.
    beta_ : ndarray of shape (nodes + direct columns, classes)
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
    >>> model = lae.ELMClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.93
    True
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
    """Predict one or several real targets from the rows of a table.

    A ridge readout sees random nodes and the columns themselves, and each target has its own ridge.
    The columns may have any units, skew or outliers, but no NaN. The defaults, float64 and the
    sigmoid, follow a curve of any shape closely.

    Parameters
    ----------
    n_hidden : int or None, default=None
        The number of nodes. None gives a fifth of the distinct rows, from 500 to 1000.
    activation : {"sigmoid", "tanh", "relu", "relu6", "sine"}, default="sigmoid"
        Of the nodes.
    gain : float, default=1.4
        The typical standard deviation of a node's input. A larger one gives a more wiggly fit.
    ridge : "auto", "evidence", float or list of floats, default="evidence"
        The readout's ridge, relative to the mean diagonal of HᵀH. "auto" follows the ratio of nodes
        to rows, "evidence" maximises the marginal likelihood, and a list is chosen from by
        leave-one-out error.
    C : float or None, default=None
        The literature's absolute C, in β = (I/C + HᵀH)⁻¹HᵀT. It replaces `ridge`.
    fit_intercept : bool, default=True
        Whether the readout has an intercept.
    precision : {"float32", "float64", "int8"}, default="float64"
        "int8" rounds "sigmoid", "tanh" and "relu6" to 7 bits, and then passes no columns on
        directly.
    random_state : int, RandomState, Generator or None, default=None
        An int makes the fit repeatable.
    verbose : bool, default=False
        Show progress on a terminal.
    device : {"cpu", "cuda", "cuda:N", "torch:cpu"}, default="cpu"
        Where to compute. All but "cpu" need the extra `lae[gpu]`.

    Attributes
    ----------
    layers_ : list
        The fitted layers.
    beta_ : ndarray of shape (nodes + direct columns, targets)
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
    >>> lae.ELMRegressor(random_state=0).fit(x, np.sin(x[:, 0])).predict([[1.5]]).round(2)
    array([1.])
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
