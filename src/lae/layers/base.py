"""What all layers share: the scikit-learn interface around a list of steps."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from lae.backends.devices import as_given, beside, check_device, memory_of, rows_at_once, working_on
from lae.layers.examples import MAX_LEARNING_ROWS, Examples
from lae.steps.program import Program, Step
from lae.steps.scaled import PRECISIONS, Precision, Scaled, float_type
from lae.storage.state import Stored
from lae.support.arrays import CPU, device_of, on_host, with_arrays
from lae.support.checks import check_choice, check_memory
from lae.support.images import Shape, fitted_rows, training_rows, validated
from lae.support.labels import are_quantities
from lae.support.lazy import is_lazy, over_blocks
from lae.support.parallel import TILE_ROWS, parallel_map, slices
from lae.support.seeds import generator
from lae.support.snapshots import all_or_nothing, from_snapshot


class Layer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Stored):
    """A transformer that learns a list of steps. A network runs its `program_` directly."""

    precision: Precision
    random_state: Any
    device: str = CPU  # for a subclass whose constructor has none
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
    def tries_settings(self) -> bool:
        """Whether it chooses some by the labels or targets, if it is given any."""
        return False

    @property
    def learns_from_data(self) -> bool:
        return True

    def learn_steps(self, examples: Examples, rng: np.random.Generator) -> Iterable[Step]:
        raise NotImplementedError

    def learn(self, examples: Examples) -> None:
        self.image_shape_, self.positions_ = examples.image_shape, None
        self.n_features_in_ = examples.X.width
        self.n_features_out_ = self.output_width(examples.X.width)
        steps = self.learn_steps(examples, generator(self.random_state))
        self.program_ = with_arrays(Program((*steps,), self.precision), on_host)

    def _steps_of(self, kind: type) -> list[Any]:
        return [step for step in self.program_.steps if isinstance(step, kind)]

    def output_width(self, input_width: int) -> int:
        raise NotImplementedError

    def memory_needed(self, n_rows: int, input_width: int) -> float:
        """Bytes at the peak of learning, beyond the data."""
        return 0

    def check_settings(self) -> None:
        check_choice("precision", self.precision, PRECISIONS)
        check_device(self.device)

    def check_rows(self, X: np.ndarray) -> None:
        """Raise ValueError for rows that the fitted layer would misread."""

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the layer's weights.

        Parameters
        ----------
        X : array of shape (n, features) or (n, height, width[, channels])
            Rows or images, of any numeric type. Channels may also come first.
        y : array of shape (n,) or None
            The labels. A layer that works by class needs them, and "auto" settings use them.

        Returns
        -------
        self
        """
        self.check_settings()
        if is_lazy(X):
            from lae.support.blocks import Blocks

            blocks = Blocks(X, y, by_class=self.needs_classes)
            X, y, _ = blocks.sample(MAX_LEARNING_ROWS, generator(self.random_state))
        X = training_rows(self, as_given(X, self.device))
        classes = targets = None
        if self.needs_classes:
            X, y = validated(self, X, y)
            check_classification_targets(y)
            classes = np.unique(y, return_inverse=True)[1]
        elif self.tries_settings and y is not None:
            X, y = validated(self, X, y, multi_output=True)
            if isinstance(y, np.ndarray) and are_quantities(y):
                targets = y
            elif y.ndim == 1:
                classes = np.unique(y, return_inverse=True)[1]
        else:
            X = validated(self, X)
        check_memory(self.memory_needed(*X.shape), type(self).__name__, memory_of(self.device))
        examples = Examples(Scaled(X), classes, image_shape=self.image_shape_, targets=targets)
        with working_on(self.device):
            if str(self.device) != CPU:  # the rest may be more than it can hold
                examples = examples.sample(MAX_LEARNING_ROWS, generator(self.random_state))
            self.learn(examples.on(self.device))
        return self

    @over_blocks
    @from_snapshot
    def transform(self, X: Any) -> np.ndarray:
        """Give the layer's outputs.

        Parameters
        ----------
        X : array of shape (n, features) or (n, height, width[, channels])
            Rows or images, shaped like the training ones. A Dask array gives a Dask array.

        Returns
        -------
        ndarray of shape (n, outputs)
            For a tensor on the layer's device, a tensor.
        """
        check_is_fitted(self, "n_features_out_")
        rows = Scaled(fitted_rows(self, as_given(X, self.device)))
        dtype, width = float_type(self.program_.precision), self.n_features_out_
        self.check_rows(rows.codes)
        size = len(rows) * width * np.dtype(dtype).itemsize
        check_memory(size, "the result", memory_of(rows.lae_device))

        def fill(tile: slice) -> None:
            H[tile] = beside(self.program_(rows[tile].on(self.device)).values(dtype), H)

        with working_on(self.device):
            H: Any = np.empty((len(rows), width), dtype, like=rows.codes)
            at_once = rows_at_once(self.device, max(width, rows.width), TILE_ROWS)
            parallel_map(fill, slices(len(rows), at_once))
        return H if device_of(H) == CPU else H.tensor

    @property
    def _n_features_out(self) -> int:
        return self.n_features_out_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.needs_classes
        tags.transformer_tags.preserves_dtype = [np.dtype(float_type(self.precision)).name]
        return tags
