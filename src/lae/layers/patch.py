"""The receptive-field layer of McDonnell et al. (2015), the paper's reference 10."""

from typing import Any

import numpy as np

from lae.layers import fields
from lae.layers.dense import DenseLayer
from lae.layers.examples import Examples
from lae.steps.dense import Scaling
from lae.steps.scaled import Precision, float_type


class PatchLayer(DenseLayer):
    """Nodes whose weights are one training image inside one random rectangle: RF-ELM.

    Its output is g(S(X) W + b).

    Parameters
    ----------
    n_hidden : int, default=1000
        The number of nodes.
    field_area : (float, float), default=(0.05, 0.3)
        The least and most area of a rectangle, as shares of the image. It covers all channels.
    activation : {"sigmoid", "tanh", "relu", "relu6", "sine"}, default="sigmoid"
        "relu" and "sine" run in floats. "relu6" is capped at 6, and can run in integers.
    gain : float, default=1.5
        The standard deviation of a node's input.
    bias : float, default=1.0
        Biases are drawn from U(−bias, bias).
    scaling : {"image", "centred-image", "centre", "columns", "none"}, default="image"
        The input scaling S. "image" standardises each row, "centre" subtracts the training mean,
        "centred-image" does both, and "columns" standardises each column.
    literal : bool, default=False
        As in the paper: W is that content times `gain`, with no other scaling.
    image_shape : (height, width[, channels]) or None, default=None
        The shape of flat rows, if they are not square.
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
    rectangles_ : ndarray of shape (nodes, 4)
        Each node's (top, left, bottom, right), as fractions of the image.
    positions_ : ndarray of shape (nodes, 2)
        Their centres, from which a local layer above this one takes its fields.

    Examples
    --------
    >>> import lae
    >>> X, y, X_test, y_test = lae.load_dataset("digits")
    >>> lae.PatchLayer(100).fit(X).transform(X_test).shape
    (359, 100)
    """

    def __init__(
        self,
        n_hidden: int = 1000,
        *,
        field_area: tuple[float, float] = (0.05, 0.3),
        activation: str = "sigmoid",
        gain: float = 1.5,
        bias: float = 1.0,
        scaling: str = "image",
        literal: bool = False,
        image_shape: tuple[int, ...] | None = None,
        precision: Precision = "int8",
        random_state: Any = None,
        device: str = "cpu",
    ) -> None:
        self.n_hidden = n_hidden
        self.field_area = field_area
        self.activation = activation
        self.gain = gain
        self.bias = bias
        self.scaling = scaling
        self.literal = literal
        self.image_shape = image_shape
        self.precision = precision
        self.random_state = random_state
        self.device = device

    def check_settings(self) -> None:
        super().check_settings()
        fields.check_area(self.field_area)

    def directions(
        self, examples: Examples, scaling: Scaling, rng: np.random.Generator
    ) -> np.ndarray:
        self.rectangles_ = fields.draw_rectangles(rng, self.n_hidden, self.field_area)
        self.positions_ = fields.centres(self.rectangles_)
        images = examples.X[rng.integers(len(examples.X), size=self.n_hidden)]
        inside = fields.columns_inside(self.rectangles_, examples.column_positions())
        return np.multiply(scaling.values(images, float_type(self.precision)).T, inside, order="C")
