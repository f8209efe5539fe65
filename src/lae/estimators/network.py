"""Layers followed by the readout: the training and prediction that all ELM models share."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from lae.layers.base import Layer
from lae.layers.examples import MAX_LEARNING_ROWS, Examples
from lae.layers.stack import activations, learn_stack
from lae.ridge.candidates import Candidates, most_held
from lae.ridge.gram import BATCH_ROWS, Rows
from lae.ridge.kernel import FLOAT32_RIDGE_A_ROW
from lae.ridge.kernel_readout import solve_kernel
from lae.ridge.readout import Readout, Ridge, Rule, solve
from lae.ridge.sample import SAMPLE_ROWS, RowSample
from lae.ridge.sums import Batch, Sums
from lae.ridge.systems import FLOAT32_RIDGE
from lae.steps.kernel import Similarity
from lae.steps.scaled import Scaled, float_type, in_tiles
from lae.storage.state import Stored
from lae.support.checks import check_choice, check_count, check_memory, check_number
from lae.support.images import Shape, fitted_rows
from lae.support.parallel import map_tiles, slices
from lae.support.progress import showing_progress, shown
from lae.support.seeds import generator
from lae.support.snapshots import all_or_nothing, from_snapshot, snapshot


class _Training:
    """The sums, and their solution once someone needs it. A saved model has only the solution."""

    def __init__(self, sums: Sums | None, readout: Readout | None = None) -> None:
        self.sums, self.readout, self._solving = sums, readout, threading.Lock()

    def __reduce__(self) -> Any:  # for a subclass that pickles its attributes as they are
        return _Training, (self.sums, self.readout)

    def solved(self, solver: Callable[[Sums], Readout]) -> Readout:
        with self._solving:
            if self.readout is None:
                assert self.sums is not None
                self.sums = self.sums.settled()
                self.readout = solver(self.sums)
            return self.readout


class Network(Stored):
    n_hidden: Any
    gamma: float | None
    ridge: Ridge
    C: float | None
    fit_intercept: bool
    random_state: Any
    verbose: bool
    image_shape_: Shape | None

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the layers and the readout afresh. X is (n, values) or (n, height, width[, c])."""
        self._add_rows(*self._start(X, y, sample_weight), last=True)
        return self

    @all_or_nothing
    def fit_layers(self, X: Any, y: Any) -> Self:
        """Learn only the layers, from a sample like the whole. `partial_fit` then adds rows."""
        self._start(X, y, None)
        return self

    def _start(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Any]:
        """Learn the layers, and return the validated rows, targets and weights."""
        raise NotImplementedError

    def _new_layers(self, n_rows: int) -> list[Any]:
        raise NotImplementedError

    def _targets(self, y: np.ndarray) -> np.ndarray:
        """A batch of rows of T."""
        raise NotImplementedError

    def _rule(self, sums: Sums) -> Rule:
        n_direct = getattr(self.layers_[-1], "n_direct_", 0) if self.layers_ else 0
        return Rule(
            self.ridge, self.C, self.fit_intercept, self.noise_, is_classifier(self), n_direct
        )

    def _solve(self, sums: Sums) -> Readout:
        with showing_progress(self.verbose):
            if isinstance(sums, Candidates):
                return solve_kernel(sums, self._rule(sums), self._gamma)
            return solve(sums, self._rule(sums))

    @property
    def _has_kernel(self) -> bool:
        """A model with a kernel readout has the parameters `n_hidden` and `gamma`."""
        return False

    @property
    def _n_kept(self) -> Any:
        return self.n_hidden[0] if np.shape(self.n_hidden) == (1,) else self.n_hidden

    @property
    def _gamma(self) -> float | None:
        return self.gamma

    def _empty_sums(self, examples: Examples) -> Sums:
        if self._has_kernel:
            return Candidates(RowSample(True), n_kept=self._n_kept)
        return Sums(RowSample(is_classifier(self) or self._lists_ridges))

    def checked_layers(self, n_rows: int = MAX_LEARNING_ROWS) -> list[Any]:
        """New, unfitted layers, once every setting is known to be valid."""
        self._check_ridge()
        if self._has_kernel and self._n_kept is not None:
            check_count("n_hidden, the number of rows that a kernel keeps,", self._n_kept)
        if self._has_kernel and self.gamma is not None:
            check_number("gamma", self.gamma)
        layers = self._new_layers(n_rows)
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

    def _learn_layers(self, examples: Examples, n_targets: int) -> None:
        """Fit the layers one above the other, and start empty sums."""
        layers = self.checked_layers(len(examples.X))
        self.check_size(layers, len(examples.X), examples.X.width, n_targets)
        learn_stack(layers, examples, generator(self.random_state))
        self.layers_, self.noise_ = layers, 0.05
        self._training = _Training(self._empty_sums(examples))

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
        n_kept = min(n_rows, self._n_kept or 0) if self._has_kernel else 0
        least = max(FLOAT32_RIDGE, FLOAT32_RIDGE_A_ROW * n_kept)
        if not isinstance(self.ridge, str) and np.min(self.ridge) < least:
            float_size = 8
        if self._has_kernel:  # by default it keeps no more rows than fit
            held = 3.0 * min(n_rows, most_held(n_kept)) * (code_size * width + 4 * n_targets)
            check_memory(learning + held + float_size * n_kept**2, f"a kernel on {n_rows:,} rows")
            return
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

    def _add_rows(
        self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, last: bool = False
    ) -> None:
        """Unless they are the `last`, solving waits: a run of `partial_fit` calls pays for one."""
        if (sums := self._training.sums) is None:
            raise ValueError("a saved model holds no training sums: call fit, not partial_fit")
        self._check_ridge()
        if self._lists_ridges:
            sums.check_can_choose()
        self._check_rows(X)
        if not (sums.gram or self._has_kernel) and sums.n_rows + len(X) >= (width := self._width):
            check_memory(8.0 * width**2, f"a readout of {width:,} nodes")
        sums, weights = sums.in_units(weights, len(X))
        with showing_progress(self.verbose):
            self._training = _Training(sums.add(self._batches(X, y, weights), settle=last))
        if last:
            self._training.solved(self._solve)

    def _passes(self) -> list[Callable[[np.ndarray], np.ndarray] | None]:
        """For each pass over the training rows, what alters them first."""
        return [None]

    def _batches(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Iterator[Batch]:
        parts = slices(len(X), BATCH_ROWS)
        if self._has_kernel:  # it may let easy rows go, so it must not meet one class after another
            parts = [slice(first, None, len(parts)) for first in range(len(parts))]
        for alter, batch in shown(list(product(self._passes(), parts)), "training"):
            H = self._hidden(alter(X[batch]) if alter else X[batch])
            rows = Rows(H, self._targets(y[batch]), None if weights is None else weights[batch])
            yield rows, None if alter else X[batch]

    def _check_rows(self, X: np.ndarray) -> None:
        if self.layers_ and isinstance(self.layers_[0], Layer):
            self.layers_[0].check_rows(X)

    def _hidden(self, X: np.ndarray) -> Scaled:
        return in_tiles(partial(activations, self.layers_), Scaled(X))

    @from_snapshot
    def _scores(self, X: Any) -> np.ndarray:
        readout, rows = self._readout, Scaled(fitted_rows(self, X))
        self._check_rows(rows.codes)
        tiles = map_tiles(lambda tile: readout.scores(activations(self.layers_, tile)), rows)
        return np.concatenate(tiles)

    @property
    def _readout(self) -> Readout:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)  # raises scikit-learn's own error
        return self._training.solved(self._solve)

    def __sklearn_is_fitted__(self) -> bool:
        training = getattr(self, "_training", None)
        return training is not None and (training.sums is None or training.sums.n_rows > 0)

    def _state(self, whole: bool) -> dict[str, Any]:
        model = snapshot(self)
        training = getattr(model, "_training", None)
        readout = training and (training.readout if whole else model._readout)
        model.__dict__.pop("_training", None)
        state = super(Network, model)._state(whole)
        if training:
            state["fitted"] |= {"sums": training.sums if whole else None, "readout": readout}
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        sums, readout = (state["fitted"].pop(name, None) for name in ("sums", "readout"))
        super()._restore(state)
        if sums or readout:
            self._training = _Training(sums, readout)

    @property
    def beta_(self) -> np.ndarray:
        """Output weights, of shape (nodes of the last layer or kept rows, outputs)."""
        return self._readout.beta

    @property
    def intercept_(self) -> np.ndarray:
        return self._readout.intercept

    @property
    def ridge_(self) -> float | np.ndarray:
        """The ridge in use, relative to the mean diagonal of HᵀH: an array if targets differ."""
        return self._readout.relative_ridge

    @property
    def C_(self) -> float | np.ndarray:
        """The same ridge as the literature's C: β = (I/C + HᵀH)⁻¹HᵀT."""
        with np.errstate(divide="ignore"):
            return np.reciprocal(self._readout.absolute_ridge)

    @property
    def centres_(self) -> np.ndarray:
        """The last layer's outputs for the rows that a kernel readout kept."""
        return self._as_outputs(self._similarity.centres.T).values()

    @property
    def gamma_(self) -> float:
        """The kernel is exp(−gamma_ ‖h − centre‖²)."""
        return self._similarity.gamma / self._as_outputs(np.empty(0)).scale ** 2

    @property
    def _similarity(self) -> Similarity:
        if (similarity := self._readout.similarity) is None:
            raise AttributeError("this model has no kernel readout")
        return similarity

    def _as_outputs(self, codes: np.ndarray) -> Scaled:
        return replace(self._hidden(np.zeros((1, self.n_features_in_))), codes=codes)

    @property
    def W_(self) -> np.ndarray:
        """Input weights of the last layer. `layers_` holds every layer's."""
        return self._last_layer.W_

    @property
    def b_(self) -> np.ndarray:
        return self._last_layer.b_

    @property
    def _last_layer(self) -> Any:
        if self._has_kernel:
            raise AttributeError("a kernel model has no input weights: see centres_")
        if not self.layers_:
            raise AttributeError("a model with no layers has no input weights")
        return self.layers_[-1]
