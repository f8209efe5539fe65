"""What the layers of the form H = g(S(X) W + b) share."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lae.layers.base import Layer
from lae.layers.examples import PROBE_ROWS, Examples
from lae.steps.dense import ACTIVATIONS, Affine, Scaling, dense_steps
from lae.steps.program import Step
from lae.steps.scaled import Precision, float_type
from lae.support.arrays import on_host
from lae.support.checks import check_choice, check_count, check_number
from lae.support.parallel import parallel_map, slices, tile_rows


class DenseLayer(Layer):
    """H = g(S(X) W_ + b_). Subclasses say only how the directions of W are chosen."""

    def __init__(
        self,
        n_hidden: int = 1000,
        *,
        activation: str = "sigmoid",
        gain: float = 2.0,
        bias: float = 1.0,
        scaling: str = "image",
        literal: bool = False,
        precision: Precision = "int8",
        random_state: Any = None,
        device: str = "cpu",
    ) -> None:
        self.n_hidden = n_hidden
        self.activation = activation
        self.gain = gain
        self.bias = bias
        self.scaling = scaling
        self.literal = literal
        self.precision = precision
        self.random_state = random_state
        self.device = device

    def directions(
        self, examples: Examples, scaling: Scaling, rng: np.random.Generator
    ) -> np.ndarray:
        """W, of shape (inputs, n_hidden). Unless `literal`, its columns are then scaled."""
        raise NotImplementedError

    def output_width(self, input_width: int) -> int:
        return self.n_hidden

    def memory_needed(self, n_rows: int, input_width: int) -> float:
        return 3.0 * np.dtype(float_type(self.precision)).itemsize * input_width * self.n_hidden

    def check_settings(self) -> None:
        super().check_settings()
        check_count("n_hidden", self.n_hidden)
        check_choice("activation", self.activation, ACTIVATIONS)
        check_choice(
            "scaling", self.scaling, ("image", "centred-image", "centre", "columns", "none")
        )
        check_number("gain", self.gain)
        check_number("bias", self.bias, zero=True)

    def learn_steps(self, examples: Examples, rng: np.random.Generator) -> Iterable[Step]:
        examples, dtype = examples.sample(self.learning_rows, rng), float_type(self.precision)
        scaling = self._learn_scaling(examples, rng)
        W = self.directions(examples, scaling, rng).astype(dtype, copy=False)
        W *= self.gain * (1 if self.literal else self._unit_factors(W, examples, scaling, rng))
        b = rng.uniform(-self.bias, self.bias, self.n_hidden).astype(dtype)
        return dense_steps(scaling, W, b, self.activation, self.precision)

    def _learn_scaling(self, examples: Examples, rng: np.random.Generator) -> Scaling:
        per_row = self.scaling.endswith("image")
        if self.scaling in ("image", "none"):
            return Scaling(per_row)
        if self.scaling != "columns":
            examples = examples.sample(PROBE_ROWS, rng)
        values = Scaling(per_row).values(examples.X)
        mean = np.average(values, axis=0, weights=examples.weights)
        if self.scaling != "columns":
            return Scaling(per_row, mean)
        values -= mean
        spread = np.sqrt(
            np.average(np.square(values, out=values), axis=0, weights=examples.weights)
        )
        constant = spread <= 1e-13 * np.abs(mean)  # such a column is given no effect
        return Scaling(False, mean, np.where(constant, np.inf, spread))

    def _unit_factors(
        self, W: np.ndarray, examples: Examples, scaling: Scaling, rng: np.random.Generator
    ) -> np.ndarray | float:
        """What gives each node's pre-activation a standard deviation of 1 on training rows."""
        probe = scaling.values(examples.sample(PROBE_ROWS, rng).X, W.dtype.type)
        size = np.abs(probe).max()
        probe -= probe.mean(axis=0)

        def factors(part: slice) -> np.ndarray:
            z = probe @ W[:, part]
            spread = np.sqrt(np.einsum("nk,nk->k", z, z) / len(z))
            # A node on a blank border has no spread, and rounding noise must not be amplified.
            floor = 1e-3 * size * np.linalg.norm(W[:, part], axis=0)
            spread = on_host(np.maximum(spread, floor))
            return np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-30)

        return np.concatenate(parallel_map(factors, slices(W.shape[1], tile_rows(W))))

    @property
    def W_(self) -> np.ndarray:
        return self._steps_of(Affine)[0].W

    @property
    def b_(self) -> np.ndarray:
        return self._steps_of(Affine)[0].bias

    @property
    def mean_(self) -> np.ndarray | None:
        return self._steps_of(Scaling)[0].mean

    @property
    def scale_(self) -> np.ndarray | None:
        return self._steps_of(Scaling)[0].scale
