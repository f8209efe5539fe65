"""The classic ELM layer."""

import numpy as np

from lae.backends.operations import uniform
from lae.layers.dense import DenseLayer
from lae.layers.examples import MAX_LEARNING_ROWS, PROBE_ROWS, Examples
from lae.steps.dense import Scaling
from lae.steps.scaled import Precision, Scaled, float_type


def random_weights(
    rng: np.random.Generator, X: Scaled, n_nodes: int, precision: Precision, literal: bool
) -> np.ndarray:
    """Uniform weights, with the same draws in every precision.

    They give unit inputs a unit spread or, if `literal`, lie within ±1.
    """
    W = uniform(X.codes, rng, (X.width, n_nodes)).astype(float_type(precision), copy=False)
    W -= 0.5
    W *= 2 if literal else (12 / X.width) ** 0.5
    return W


class RandomLayer(DenseLayer):
    """Nodes with random input weights: the layer of the classic ELM.

    Its output is g(S(X) W + b).

    Parameters
    ----------
    n_hidden : int, default=1000
        The number of nodes.
    activation : {"sigmoid", "tanh", "relu", "relu6", "sine"}, default="sigmoid"
        "relu" and "sine" run in floats. "relu6" is capped at 6, and can run in integers.
    gain : float, default=2.0
        The standard deviation of a node's input.
    bias : float, default=1.0
        Biases are drawn from U(−bias, bias).
    scaling : {"image", "centred-image", "centre", "columns", "none"}, default="image"
        The input scaling S. "image" standardises each row, "centre" subtracts the training mean,
        "centred-image" does both, and "columns" standardises each column.
    literal : bool, default=False
        As in the paper: weights are drawn from U(−gain, gain), and not scaled to the input.
    precision : {"int8", "float32", "float64"}, default="int8"
        "int8" rounds weights and activations to 7 bits, and multiplies them exactly.
    random_state : int, RandomState, Generator or None, default=None
        An int makes the fit repeatable.
    device : {"cpu", "cuda", "cuda:N", "torch:cpu"}, default="cpu"
        Where to compute. All but "cpu" need the extra `lae[gpu]`. In a classifier, a layer runs on
        the classifier's device.

    Attributes
    ----------
    W_ : ndarray of shape (features, nodes)
        The input weights.
    b_ : ndarray of shape (nodes,)
        The biases.
    mean_ : ndarray of shape (features,) or None
        What S subtracts from each column.
    scale_ : ndarray of shape (features,) or None
        What S divides each column by.

    Examples
    --------
    >>> import lae
    >>> X, y, X_test, y_test = lae.load_dataset("digits")
    >>> lae.RandomLayer(100).fit(X).transform(X_test).shape
    (359, 100)
    """

    @property
    def learning_rows(self) -> int:
        # A rare category's column needs many rows to show its spread.
        return MAX_LEARNING_ROWS if self.scaling == "columns" else PROBE_ROWS

    @property
    def learns_from_data(self) -> bool:
        return self.scaling != "image"

    def directions(
        self, examples: Examples, scaling: Scaling, rng: np.random.Generator
    ) -> np.ndarray:
        return random_weights(rng, examples.X, self.n_hidden, self.precision, self.literal)

    def _unit_factors(
        self, W: np.ndarray, examples: Examples, scaling: Scaling, rng: np.random.Generator
    ) -> np.ndarray | float:
        if self.scaling in ("image", "columns"):  # inputs of unit size, by construction
            return 1.0
        return super()._unit_factors(W, examples, scaling, rng)
