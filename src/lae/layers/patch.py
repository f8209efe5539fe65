"""The receptive-field layer of McDonnell et al. (2015), the paper's reference 10."""

from typing import Any

import numpy as np

from lae.layers import fields
from lae.layers.dense import DenseLayer
from lae.layers.examples import Examples
from lae.steps.dense import Scaling
from lae.steps.scaled import Precision, float_type


class PatchLayer(DenseLayer):
    """Each node's weights are one training image inside one random rectangle, and zero outside.

    Parameters and attributes are as in `LocalAutoencoderLayer`. If `literal`, W is that content
    times `gain`, with no other scaling.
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
