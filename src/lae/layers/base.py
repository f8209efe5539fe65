"""What all layers share: the scikit-learn interface, and the dense step g(S(X)W + b)."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from lae.activations import ACTIVATIONS
from lae.checks import check_choice, check_count, check_memory, check_number
from lae.coded import PRECISIONS, Coded, Precision, float_type
from lae.images import (
    Shape,
    fitted_rows,
    pixel_positions,
    required_shape,
    training_rows,
)
from lae.integer import round_weights
from lae.parallel import filled, parallel_map, slices
from lae.projection import Projection, Scaling
from lae.scores import Linear
from lae.state import all_or_nothing, from_snapshot

MAX_LEARNING_ROWS = 60_000  # layers learn from a sample of at most about this size
PROBE_ROWS = 1024  # enough to measure a mean or a spread to 3%


@dataclass(frozen=True)
class Lesson:
    """The rows that a layer learns from, and what is known of them."""

    X: Coded
    classes: np.ndarray | None = None  # each row's class index
    weights: np.ndarray | None = None
    image_shape: Shape | None = None
    positions: np.ndarray | None = None  # of the columns, if they are not pixels

    def sample(self, most: int, rng: np.random.Generator) -> Self:
        """About `most` rows, in file order, with every class in proportion and none left out."""
        n_rows = len(self.X)
        if n_rows <= most:
            return self
        classes = np.zeros(n_rows, np.uint8) if self.classes is None else self.classes
        chosen = [
            rng.choice(rows, -(-len(rows) * most // n_rows), replace=False)
            for rows in rows_by_class(classes).values()
        ]
        return self[np.sort(np.concatenate(chosen))]

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            X=self.X[rows],
            classes=None if self.classes is None else self.classes[rows],
            weights=None if self.weights is None else self.weights[rows],
        )

    def column_positions(self) -> np.ndarray:
        if self.positions is not None:
            return self.positions
        return pixel_positions(required_shape(self.image_shape, self.X.width))


def rows_by_class(classes: np.ndarray) -> dict[int, np.ndarray]:
    order = np.argsort(classes, kind="stable")
    present, starts = np.unique(classes[order], return_index=True)
    return dict(zip(present.tolist(), np.split(order, starts[1:]), strict=True))


def generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, int | np.integer | np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_random_state(random_state).randint(2**31))


class Layer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A transformer that a network can also drive tile by tile, without leaving integers."""

    precision: Precision
    random_state: Any
    image_shape_: Shape | None
    n_features_out_: int
    positions_: np.ndarray | None  # (y, x) of each output column, if it has a place in the image

    @property
    def learning_rows(self) -> int:
        """How many rows this layer can use."""
        return MAX_LEARNING_ROWS

    @property
    def needs_classes(self) -> bool:
        return False

    @property
    def learns_from_data(self) -> bool:
        return True

    def learn(self, lesson: Lesson) -> None:
        raise NotImplementedError

    def prepare(self) -> None:
        """Derive what `encode_tile` needs from the fitted attributes."""

    def encode_tile(self, X: Coded) -> Coded:
        raise NotImplementedError

    def score_tile(self, X: Coded, readout: Linear) -> np.ndarray:
        return readout.scores(self.encode_tile(X))

    def output_width(self, input_width: int) -> int:
        raise NotImplementedError

    def memory_needed(self, n_rows: int, input_width: int) -> float:
        """Bytes at the peak of learning, beyond the data."""
        return 0

    def check_settings(self) -> None:
        check_choice("precision", self.precision, PRECISIONS)

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the layer from rows or images X. Only layers that work by class use y."""
        self.check_settings()
        X = training_rows(self, X)
        classes = None
        if self.needs_classes:
            X, y = validate_data(self, X, y)
            check_classification_targets(y)
            classes = np.unique(y, return_inverse=True)[1]
        else:
            X = validate_data(self, X)
        check_memory(self.memory_needed(*X.shape), type(self).__name__)
        self.learn(Lesson(Coded(X), classes, image_shape=self.image_shape_))
        return self

    @from_snapshot
    def transform(self, X: Any) -> np.ndarray:
        """The activations, of shape (n, n_features_out_)."""
        check_is_fitted(self, "n_features_out_")
        rows, dtype = Coded(fitted_rows(self, X)), float_type(self.precision)
        check_memory(len(rows) * self.n_features_out_ * np.dtype(dtype).itemsize, "the result")
        return filled(lambda tile: self.encode_tile(tile).values(dtype), rows)

    @property
    def _n_features_out(self) -> int:
        return self.n_features_out_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.needs_classes
        tags.transformer_tags.preserves_dtype = [np.dtype(float_type(self.precision)).name]
        return tags


class DenseLayer(Layer):
    """H = g(S(X) W_ + b_). Subclasses say only how the directions of W are chosen."""

    literal = False  # for pickles from before it was a parameter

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
    ) -> None:
        self.n_hidden = n_hidden
        self.activation = activation
        self.gain = gain
        self.bias = bias
        self.scaling = scaling
        self.literal = literal
        self.precision = precision
        self.random_state = random_state

    def directions(self, lesson: Lesson, scaling: Scaling, rng: np.random.Generator) -> np.ndarray:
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

    def learn(self, lesson: Lesson) -> None:
        rng, dtype = generator(self.random_state), float_type(self.precision)
        self.n_features_in_, self.n_features_out_ = lesson.X.width, self.n_hidden
        self.positions_ = None
        lesson = lesson.sample(self.learning_rows, rng)
        scaling = self._learn_scaling(lesson, rng)
        W = self.directions(lesson, scaling, rng).astype(dtype, copy=False)
        W *= self.gain * (1 if self.literal else self._unit_factors(W, lesson, scaling, rng))
        if self.precision == "int8" and scaling.scale is None:
            codes, steps = round_weights(W)
            np.multiply(codes, steps, out=W)
        self.mean_, self.scale_, self.W_ = scaling.mean, scaling.scale, W
        self.b_ = rng.uniform(-self.bias, self.bias, self.n_hidden).astype(dtype)
        self.prepare()

    def _learn_scaling(self, lesson: Lesson, rng: np.random.Generator) -> Scaling:
        if self.scaling in ("image", "none"):
            return Scaling(self._per_row)
        if self.scaling != "columns":
            lesson = lesson.sample(PROBE_ROWS, rng)
        values = Scaling(self._per_row)(lesson.X, np.float64)
        mean = np.average(values, axis=0, weights=lesson.weights)
        if self.scaling != "columns":
            return Scaling(self._per_row, mean)
        values -= mean
        spread = np.sqrt(np.average(np.square(values, out=values), axis=0, weights=lesson.weights))
        constant = spread <= 1e-13 * np.abs(mean)  # such a column is given no effect
        return Scaling(False, mean, np.where(constant, np.inf, spread))

    def _unit_factors(
        self, W: np.ndarray, lesson: Lesson, scaling: Scaling, rng: np.random.Generator
    ) -> np.ndarray | float:
        """What gives each node's pre-activation a standard deviation of 1 on training rows."""
        probe = scaling(lesson.sample(PROBE_ROWS, rng).X, W.dtype.type)
        size = np.abs(probe).max()
        probe -= probe.mean(axis=0)

        def factors(part: slice) -> np.ndarray:
            z = probe @ W[:, part]
            spread = np.sqrt(np.einsum("nk,nk->k", z, z) / len(z))
            # A node on a blank border has no spread, and rounding noise must not be amplified.
            floor = 1e-3 * size * np.linalg.norm(W[:, part], axis=0)
            spread = np.maximum(spread, floor)
            return np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-30)

        return np.concatenate(parallel_map(factors, slices(W.shape[1], 256)))

    @property
    def _per_row(self) -> bool:
        return self.scaling.endswith("image")

    def prepare(self) -> None:
        scaling = Scaling(self._per_row, self.mean_, self.scale_)
        self._projection = Projection(scaling, self.W_, self.b_, self.activation, self.precision)

    def encode_tile(self, X: Coded) -> Coded:
        return self._projection(X)

    def score_tile(self, X: Coded, readout: Linear) -> np.ndarray:
        return self._projection.scores(X, readout)
