"""Activation functions, and the range that their 7-bit codes span."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


def sigmoid(z: np.ndarray) -> np.ndarray:
    """The logistic function, in place. Several times faster than SciPy's `expit`."""
    with np.errstate(over="ignore"):
        np.exp(np.negative(z, out=z), out=z)
    z += 1
    return np.reciprocal(z, out=z)


class Activation(NamedTuple):
    in_place: Callable[[np.ndarray], np.ndarray]
    bounds: tuple[float, float] | None  # None: it runs in floats


ACTIVATIONS = {
    "sigmoid": Activation(sigmoid, (0, 1)),
    "tanh": Activation(lambda z: np.tanh(z, out=z), (-1, 1)),
    "relu": Activation(lambda z: np.maximum(z, 0, out=z), None),
    "relu6": Activation(lambda z: np.clip(z, 0, 6, out=z), (0, 6)),
    "sine": Activation(lambda z: np.sin(z, out=z), None),
}
