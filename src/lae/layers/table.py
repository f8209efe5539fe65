"""The layer for tables: random nodes on evened columns, beside the columns themselves."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lae.layers.base import Layer
from lae.layers.examples import Examples
from lae.steps.columns import Beside, Evening, Standard, direct_branches, node_branches
from lae.steps.dense import ACTIVATIONS, Affine
from lae.steps.program import Step
from lae.steps.scaled import Precision, Scaled, float_type
from lae.support.checks import check_choice, check_count, check_number

_NODES = (500, 1000)  # by default a fifth of the distinct rows, within these
_GAIN_SPREAD = 1.5  # the nodes' gains lie within this factor of `gain`
_NARROW_SHARE = 0.3  # of the nodes see one to three columns, at twice the gain
_DIRECT_SHARE = 0.25  # the direct columns' total variance, relative to the nodes'
_LIKENESS = 0.97  # an evened column that correlates less with its original is passed on too
MAX_DIRECT = 4096  # a table with more columns and more rows than this has no direct columns


class TableLayer(Layer):
    """Random nodes for a table's columns, followed by the columns themselves.

    Most nodes see each column with its skew removed and its outliers drawn in. The direct columns
    let the readout be a linear model where that fits best. The layer is the same for any order of
    the rows and columns, any units, and any repeats.

    Parameters
    ----------
    n_hidden : int or None, default=None
        The number of nodes. None gives a fifth of the distinct rows, from 500 to 1000.
    activation : {"sigmoid", "tanh", "relu", "relu6", "sine"}, default="sine"
        Of the nodes.
    gain : float, default=0.8
        The typical standard deviation of a node's input. A larger one gives a more wiggly fit.
    precision : {"float32", "float64", "int8"}, default="float32"
        "int8" rounds "sigmoid", "tanh" and "relu6" to 7 bits, and then passes no columns on
        directly.
    random_state : int, RandomState, Generator or None, default=None
        An int makes the fit repeatable.
    device : {"cpu", "cuda", "cuda:N", "torch:cpu"}, default="cpu"
        Where to compute. All but "cpu" need the extra `lae[gpu]`. In a classifier, a layer runs on
        the classifier's device.

    Attributes
    ----------
    W_ : ndarray of shape (features, nodes)
        They apply to the evened columns and, in the last quarter, to the standardised ones.
    b_ : ndarray of shape (nodes,)
        The biases.
    n_direct_ : int
        The number of outputs after the nodes'.

    Examples
    --------
    >>> import lae
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> layer = lae.TableLayer(100).fit(X)
    >>> layer.transform(X).shape == (178, 100 + layer.n_direct_)
    True
    """

    def __init__(
        self,
        n_hidden: int | None = None,
        *,
        activation: str = "sine",
        gain: float = 0.8,
        precision: Precision = "float32",
        random_state: Any = None,
        device: str = "cpu",
    ) -> None:
        self.n_hidden = n_hidden
        self.activation = activation
        self.gain = gain
        self.precision = precision
        self.random_state = random_state
        self.device = device

    def check_settings(self) -> None:
        super().check_settings()
        if self.n_hidden is not None:
            check_count("n_hidden", self.n_hidden)
        check_choice("activation", self.activation, ACTIVATIONS)
        check_number("gain", self.gain)

    def output_width(self, input_width: int) -> int:
        return (self.n_hidden or _NODES[0]) + min(input_width, MAX_DIRECT)

    def memory_needed(self, n_rows: int, input_width: int) -> float:
        return 32.0 * input_width * (self.n_hidden or _NODES[0])

    def learn_steps(self, examples: Examples, rng: np.random.Generator) -> Iterable[Step]:
        width, distinct = examples.X.width, examples.distinct()
        X = examples.for_scales(distinct)
        views = Evening.learn(X), Standard.learn(X)
        evened, plain = (view(Scaled(X), np.float64).codes for view in views)
        n_nodes = self.n_hidden or int(np.clip(len(distinct) // 5, *_NODES))
        W, b = self._drawn_nodes(evened, n_nodes, rng)
        branches = node_branches(views, W, b, self.activation, self.precision)
        activation, self.n_direct_ = ACTIVATIONS[self.activation], 0
        in_integers = self.precision == "int8" and activation.bounds
        if not in_integers and min(width, len(distinct)) <= MAX_DIRECT:
            # Measured on ideal columns, so that it owes nothing to a sample or to their order.
            ideal = rng.standard_normal((128, 1)) * np.linalg.norm(W, axis=0) + b
            variance = float(activation.function(ideal.astype(np.float32)).var(axis=0).sum())
            varying = np.isfinite(views[0].scale)
            unlike = np.flatnonzero(varying & ((evened * plain).mean(axis=0) < _LIKENESS))
            size = float(_DIRECT_SHARE * variance / max(varying.sum(), 1)) ** 0.5
            branches += direct_branches(views, unlike, size)
            self.n_direct_ = width + len(unlike)
        self.n_features_out_ = n_nodes + self.n_direct_
        return [Beside((*branches,))]

    def _drawn_nodes(
        self, evened: np.ndarray, n_nodes: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        columns = _in_own_order(evened)
        W = rng.standard_normal((len(columns), n_nodes))
        gains = self.gain * _GAIN_SPREAD ** rng.uniform(-1, 1, n_nodes)
        n_narrow = int(_NARROW_SHARE * n_nodes)
        if len(columns):
            seen = np.zeros((len(columns), n_narrow), bool)
            for first in range(3):
                nodes = np.arange(first * n_narrow // 3, n_narrow)
                seen[rng.integers(len(columns), size=len(nodes)), nodes] = True
            W[:, :n_narrow] *= seen
            gains[:n_narrow] *= 2
            W *= gains / np.linalg.norm(W, axis=0)
        weights = np.zeros((evened.shape[1], n_nodes), float_type(self.precision))
        weights[columns] = W
        reach = np.pi if self.activation == "sine" else 1.5 * gains
        return weights, (reach * rng.uniform(-1, 1, n_nodes)).astype(weights.dtype)

    @property
    def _nodes(self) -> list[Affine]:
        (beside,) = self._steps_of(Beside)
        return [step for steps in beside.branches for step in steps if isinstance(step, Affine)]

    @property
    def W_(self) -> np.ndarray:
        return np.hstack([each.weights for each in self._nodes])

    @property
    def b_(self) -> np.ndarray:
        return np.concatenate([each.bias for each in self._nodes])


def _in_own_order(evened: np.ndarray) -> np.ndarray:
    """The columns that vary, in an order that follows from their values and not their places."""
    varying = np.flatnonzero(evened.any(axis=0))
    row_marks = np.sin(1 + evened.sum(axis=1) / max(len(varying), 1) ** 0.5)
    return varying[np.argsort((row_marks @ evened)[varying], kind="stable")]
