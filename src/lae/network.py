"""Layers followed by the readout: the training and prediction that all ELM models share."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from lae.checks import check_choice, check_memory, check_number
from lae.coded import Coded, float_type, stack
from lae.gram import BATCH_ROWS, Rows
from lae.images import Shape, check_stated_shape, fitted_rows, upright
from lae.layers.base import MAX_LEARNING_ROWS, Layer, Lesson, generator
from lae.parallel import map_tiles, slices
from lae.readout import Output, Readout, Ridge
from lae.ridge import FLOAT32_RIDGE
from lae.sample import SAMPLE_ROWS
from lae.state import from_snapshot

_NARROW = 2048  # nodes


class _Training:
    """The readout's sums, which never change, and their solution once someone needs it."""

    def __init__(self, readout: Readout | None, output: Output | None = None) -> None:
        self.readout = readout
        self.output = output
        self._solving = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return {"readout": self.readout, "output": self.output}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _solving=threading.Lock())

    def solved(self, solve: Callable[[Readout], Output]) -> Output:
        if self.output is not None:
            return self.output
        with self._solving:
            if self.output is None:
                assert self.readout is not None
                settled = self.readout.branch()
                settled.settle()
                self.readout = settled
                self.output = solve(settled)
            return self.output


class Network(BaseEstimator):
    ridge: Ridge
    C: float | None
    fit_intercept: bool
    random_state: Any
    verbose: bool
    image_shape_: Shape | None

    def _new_layers(self) -> list[Any]:
        raise NotImplementedError

    def _targets(self, y: np.ndarray) -> np.ndarray:
        """A batch of rows of T."""
        raise NotImplementedError

    @property
    def _noise(self) -> float:
        """The automatic ridge is noise × (K / N)^1.5."""
        return 0.05

    def _solve(self, readout: Readout) -> Output:
        return readout.solve(self.ridge, self.C, self._noise, self.fit_intercept)

    def checked_layers(self) -> list[Any]:
        """New, unfitted layers, once every setting is known to be valid."""
        self._check_ridge()
        layers = self._new_layers()
        for layer in layers:
            if isinstance(layer, Layer):
                layer.check_settings()
        return layers

    @property
    def _lists_ridges(self) -> bool:
        return self.C is None and np.size(self.ridge) > 1

    def _check_ridge(self) -> None:
        if isinstance(self.ridge, str):
            check_choice("ridge, if not a number or a list,", self.ridge, ("auto", "evidence"))
        else:
            for ridge in np.ravel(self.ridge).tolist() or [self.ridge]:
                check_number("ridge", ridge, zero=True)
        if self.C is not None:
            check_number("C", self.C)

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_") or name == "_training"]:
            delattr(self, name)

    def _learn_layers(self, lesson: Lesson, n_targets: int, classify: bool) -> None:
        """Fit the layers one above the other, and start an empty readout."""
        layers, rng = self.checked_layers(), generator(self.random_state)
        for layer in layers:
            _seed(layer, int(rng.integers(2**31)))
        self.check_size(layers, len(lesson.X), lesson.X.width, n_targets)
        if lesson.weights is not None and not lesson.weights.all():
            if not lesson.weights.any():
                raise ValueError("every sample weight is zero")
            usable = np.flatnonzero(lesson.weights)
            lesson = lesson[np.sort(rng.permutation(usable)[:MAX_LEARNING_ROWS])]
        for depth, layer in enumerate(layers):
            wanted = [
                getattr(later, "learning_rows", MAX_LEARNING_ROWS) for later in layers[depth:]
            ]
            lesson = lesson.sample(max(wanted), rng)
            if depth:
                lesson = _passed_through(layers[depth - 1], lesson)
            if isinstance(layer, Layer):
                if stated := getattr(layer, "image_shape", None):
                    check_stated_shape(stated, lesson.X.width)
                    if upright(shape := tuple(stated)) != shape:
                        raise ValueError(
                            f"a stacked layer's image_shape has its channels last, not {shape}: "
                            "give this one to the classifier"
                        )
                    lesson = replace(lesson, image_shape=shape, positions=None)
                layer.image_shape_ = lesson.image_shape
                layer.learn(lesson)
            else:
                layer.fit(lesson.X.values(), lesson.classes)
        self.layers_ = layers
        readout = Readout(
            classify=classify,
            lists_ridges=self._lists_ridges,
            n_direct=getattr(layers[-1], "n_direct_", 0) if layers else 0,
        )
        self._training = _Training(readout)

    def check_size(self, layers: list[Any], n_rows: int, width: int, n_targets: int) -> None:
        """Raise MemoryError if a fit of this size cannot succeed."""
        learning, code_size, float_size = 0.0, 8, 8
        for layer in layers:
            if not isinstance(layer, Layer):
                return  # its width is not known before it is fitted
            learning += layer.memory_needed(n_rows, width)
            width = layer.output_width(width)
            float_size = np.dtype(float_type(layer.precision)).itemsize
            code_size = 1 if layer.precision == "int8" else float_size
        if not isinstance(self.ridge, str) and np.min(self.ridge) < FLOAT32_RIDGE:
            float_size = 8
        if n_rows >= width:  # a float64 triangle of sums, and the factor
            solving = (4.0 + float_size) * width**2
        else:
            solving = float(float_size) * n_rows * (width + 2 * n_rows)
        rows_in_flight = min(n_rows, SAMPLE_ROWS + BATCH_ROWS) * (
            2.0 * code_size * width + 24 * n_targets
        )
        check_memory(
            learning + solving + rows_in_flight + 24.0 * width * n_targets,
            f"a readout of {width:,} nodes and {n_targets:,} outputs on {n_rows:,} rows",
        )

    @property
    def _width(self) -> int:
        """Of H, or 0 if the last layer does not tell."""
        if not self.layers_:
            return self.n_features_in_
        return getattr(self.layers_[-1], "n_features_out_", 0)

    def _add_rows(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> None:
        if self._training.readout is None:
            raise ValueError("a saved model holds no training sums: call fit, not partial_fit")
        self._check_ridge()
        readout, width = self._training.readout.branch(), self._width
        if self._lists_ridges:
            readout.check_can_choose()
        if readout.stream.gram is None and readout.n_rows + len(X) >= width:
            check_memory(8.0 * width**2, f"a readout of {width:,} nodes")
        self._stream_all(readout, X, y, readout.relative_weights(weights, len(X)))
        self._training = _Training(readout)

    def _stream_all(
        self, readout: Readout, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None
    ) -> None:
        self._stream(readout, X, y, weights)

    def _stream(
        self,
        readout: Readout,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray | None,
        alter: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        """Pass the rows, or altered copies of them, through the layers into the readout."""
        # Threads wait for each other after a batch, which counts when the batch is narrow.
        batches = slices(len(X), BATCH_ROWS * (2 if 0 < self._width <= _NARROW else 1))
        for batch in (
            tqdm(batches, "training", leave=False, disable=None) if self.verbose else batches
        ):
            H = self._hidden(alter(X[batch]) if alter else X[batch])
            rows = Rows(H, self._targets(y[batch]), None if weights is None else weights[batch])
            readout.add(rows, None if alter else X[batch])

    def _hidden(self, X: np.ndarray) -> Coded:
        return _through(self.layers_, Coded(X if self.layers_ else X.astype(np.float64)))

    @from_snapshot
    def _scores(self, X: Any) -> np.ndarray:
        output, layers = self._output, self.layers_

        def tile_scores(tile: np.ndarray) -> np.ndarray:
            if layers and isinstance(layers[-1], Layer):
                return layers[-1].score_tile(_encoded(layers[:-1], Coded(tile)), output)
            return output.scores(self._hidden(tile))

        tiles = map_tiles(tile_scores, fitted_rows(self, X))
        return tiles[0] if len(tiles) == 1 else np.concatenate(tiles)

    @property
    def _output(self) -> Output:
        """Solved on demand, so that a run of `partial_fit` calls pays for one solve."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._training.solved(self._solve)

    def _fit_readout(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> None:
        self._add_rows(X, y, weights)
        assert self._training.readout is not None
        self._training.readout.settle()  # while the sums are ours alone: no copy is made
        _ = self._output

    def __sklearn_is_fitted__(self) -> bool:
        training = getattr(self, "_training", None)
        return training is not None and (training.readout is None or training.readout.n_rows > 0)

    def restore(self, output: Output) -> None:
        """Take the solved readout that `lae.load` read."""
        self._training = _Training(None, output)

    @property
    def beta_(self) -> np.ndarray:
        """Output weights, of shape (nodes of the last layer, outputs)."""
        return self._output.beta

    @property
    def intercept_(self) -> np.ndarray:
        return self._output.intercept

    @property
    def ridge_(self) -> float | np.ndarray:
        """The ridge in use, relative to the mean diagonal of HᵀH: an array if targets differ."""
        return self._output.relative_ridge

    @property
    def C_(self) -> float | np.ndarray:
        """The same ridge as the literature's C: β = (I/C + HᵀH)⁻¹HᵀT."""
        with np.errstate(divide="ignore"):
            return np.reciprocal(self._output.absolute_ridge)

    @property
    def W_(self) -> np.ndarray:
        """Input weights of the last layer. `layers_` holds every layer's."""
        return self._last_layer.W_

    @property
    def b_(self) -> np.ndarray:
        return self._last_layer.b_

    @property
    def _last_layer(self) -> Any:
        if not self.layers_:
            raise AttributeError("a model with no layers has no input weights")
        return self.layers_[-1]


def _seed(layer: Any, seed: int) -> None:
    """Seed whatever has no seed in a layer, such as the steps of a pipeline."""
    unseeded = [
        name
        for name, value in layer.get_params().items()
        if value is None and name.rpartition("__")[2] == "random_state"
    ]
    layer.set_params(**{name: seed + index for index, name in enumerate(unseeded)})


def _encoded(layers: list[Any], X: Coded) -> Coded:
    """One tile of rows, after each layer in turn."""
    for layer in layers:
        if isinstance(layer, Layer):
            X = layer.encode_tile(X)
        else:
            X = Coded(check_array(layer.transform(X.values()), dtype=np.float64, copy=True))
    return X


def _through(layers: list[Any], X: Coded) -> Coded:
    return stack(map_tiles(partial(_encoded, layers), X))


def _passed_through(layer: Any, lesson: Lesson) -> Lesson:
    X = _through([layer], lesson.X)
    same_columns = not isinstance(layer, Layer) and X.width == lesson.X.width  # such as a scaler
    if same_columns:
        return replace(lesson, X=X)
    return replace(lesson, X=X, image_shape=None, positions=getattr(layer, "positions_", None))
