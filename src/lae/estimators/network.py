"""Layers followed by the readout: the training and prediction that all ELM models share."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from lae.backends.devices import as_given, check_device, memory_of, rows_at_once, working_on
from lae.estimators import size
from lae.estimators.in_memory import InMemory
from lae.layers.base import Layer
from lae.layers.examples import MAX_LEARNING_ROWS, Examples
from lae.layers.stack import activations, learn_stack
from lae.ridge.candidates import Candidates
from lae.ridge.kernel_readout import KernelRule, solve_kernel
from lae.ridge.readout import Readout, Ridge, Rule, solve
from lae.ridge.sample import RowSample
from lae.ridge.sums import Sums
from lae.steps.kernel import Similarity
from lae.steps.scaled import Scaled, in_tiles
from lae.storage.state import Stored
from lae.support.arrays import CPU
from lae.support.checks import check_choice, check_memory, check_number
from lae.support.images import Shape, fitted_rows
from lae.support.lazy import is_lazy
from lae.support.parallel import TILE_ROWS, map_tiles
from lae.support.progress import showing_progress
from lae.support.seeds import generator
from lae.support.snapshots import all_or_nothing, from_snapshot, snapshot


class _Training:
    """The sums, and their solution once someone needs it. A frozen model has only the solution."""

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
    ridge: Ridge
    C: float | None
    fit_intercept: bool
    random_state: Any
    verbose: bool
    device: str = CPU  # for a subclass whose constructor has none
    image_shape_: Shape | None

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the layers and the readout afresh.

        Dask arrays and data frames are summed block by block, where they lie. If the fit fails, the
        model stays as it was.

        Parameters
        ----------
        X : array of shape (n, features) or (n, height, width[, channels])
            Rows or images, of any numeric type. Channels may also come first.
        y : array of shape (n,) or (n, targets)
            The labels, or the real targets.
        sample_weight : array of shape (n,) or None
            Only their ratios count, unless `C` is given.

        Returns
        -------
        self
        """
        self._add_rows(self._start(X, y, sample_weight), last=True)
        return self

    @all_or_nothing
    def fit_layers(self, X: Any, y: Any) -> Self:
        """Learn only the layers, so that `partial_fit` can then add rows in any order.

        Parameters
        ----------
        X : array of shape (n, features) or (n, height, width[, channels])
            A sample that is like the whole, with every class.
        y : array of shape (n,) or (n, targets)
            The labels, or the real targets.

        Returns
        -------
        self
        """
        self._start(X, y, None)
        return self

    def _start(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> Any:
        """Learn the layers, start empty sums, and return the rows as `_given` does."""
        self._forget()
        given = self._given(X, y, sample_weight, reset=True)
        n_targets, layers = self._learn_targets(given, classes), self.checked_layers(given.n_rows)
        self.check_size(layers, given.n_rows, self.n_features_in_, n_targets)
        with working_on(self.device):
            examples = learn_stack(layers, given.sample, generator(self.random_state))
            self.layers_, self.noise_ = layers, 0.05
            self._learn_from(examples)
            self._go_on_with(self._empty_sums(examples))
        return given

    def _given(self, X: Any, y: Any, sample_weight: Any, reset: bool = False) -> Any:
        if not is_lazy(X):
            return InMemory(self, X, y, sample_weight, reset)
        from lae.estimators.on_dask import OnDask

        return OnDask(self, X, y, sample_weight, reset)

    def _validated(self, X: Any, y: Any, reset: bool) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def _learn_targets(self, given: Any, classes: Any) -> int:
        """Note the classes or the targets' shape, and return their number."""
        raise NotImplementedError

    def _examples(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Examples:
        raise NotImplementedError

    def _learn_from(self, examples: Examples) -> None:
        """Whatever else follows from the layers and the rows that they learned from."""

    def _new_layers(self, n_rows: int) -> list[Any]:
        raise NotImplementedError

    def _targets(self, examples: Examples) -> np.ndarray:
        """A batch of rows of T."""
        raise NotImplementedError

    def _rule(self, sums: Sums) -> Rule:
        n_direct = getattr(self.layers_[-1], "n_direct_", 0) if self.layers_ else 0
        return Rule(
            self.ridge, self.C, self.fit_intercept, self.noise_, is_classifier(self), n_direct
        )

    def _solve(self, sums: Sums) -> Readout:
        with showing_progress(self.verbose), working_on(self.device):
            sums = sums.on(self.device)
            if isinstance(sums, Candidates) and self._kernel:
                return solve_kernel(sums, self._rule(sums), self._kernel)
            return solve(sums, self._rule(sums))

    @property
    def _kernel(self) -> KernelRule | None:
        """None for a linear readout."""
        return None

    def _empty_sums(self, examples: Examples) -> Sums:
        if self._kernel:
            return Candidates(RowSample(True), n_kept=self._kernel.n_kept)
        return Sums(RowSample(is_classifier(self) or self._lists_ridges))

    def checked_layers(self, n_rows: int = MAX_LEARNING_ROWS) -> list[Any]:
        """New, unfitted layers, once every setting is known to be valid."""
        self._check_ridge()
        check_device(self.device)
        if self._kernel:
            self._kernel.check()
        layers = self._new_layers(n_rows)
        for layer in layers:
            if isinstance(layer, Layer):
                layer.check_settings()
                if str(layer.device) not in (CPU, str(self.device)):
                    raise ValueError(
                        f"a layer runs where its model does: give the model device={layer.device!r}"
                    )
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

    def check_size(self, layers: list[Any], n_rows: int, width: int, n_targets: int) -> None:
        """Raise MemoryError if a fit of this size cannot succeed."""
        size.check_size(
            layers, self.ridge, self._kernel, n_rows, width, n_targets, memory_of(self.device)
        )

    @property
    def _width(self) -> int:
        """Of H, or 0 if the last layer does not tell."""
        if not self.layers_:
            return self.n_features_in_
        return getattr(self.layers_[-1], "n_features_out_", 0)

    @property
    def can_learn(self) -> bool:
        """Whether `partial_fit` and `lae.merge` can add to it: False if it was saved frozen."""
        return not hasattr(self, "_training") or self._training.sums is not None

    @property
    def _sums(self) -> Sums:
        if (sums := self._training.sums) is None:
            raise ValueError(
                "this model was saved frozen, or by lae 0.1.0, and holds no training sums to add "
                "to: train it again on all the data"
            )
        return sums

    def _go_on_with(self, sums: Sums) -> None:
        self._training = _Training(sums)

    def _add_rows(self, given: Any, last: bool = False) -> None:
        """Unless they are the `last`, solving waits: a run of `partial_fit` calls pays for one."""
        sums = self._sums
        self._check_ridge()
        if self._lists_ridges:
            sums.check_can_choose()
        if not (sums.gram or self._kernel) and sums.n_rows + given.n_rows >= (width := self._width):
            check_memory(8.0 * width**2, f"a readout of {width:,} nodes", memory_of(self.device))
        with showing_progress(self.verbose), working_on(self.device):
            self._go_on_with(given.added_to(sums, settle=last))
        if last:
            self._training.solved(self._solve)

    def _passes(self) -> list[Callable[[np.ndarray], np.ndarray] | None]:
        """For each pass over the training rows, what alters them first."""
        return [None]

    def _check_rows(self, X: np.ndarray) -> None:
        if self.layers_ and isinstance(self.layers_[0], Layer):
            self.layers_[0].check_rows(X)

    def _hidden(self, X: np.ndarray) -> Scaled:
        return in_tiles(partial(activations, self.layers_), Scaled(X).on(self.device))

    @from_snapshot
    def _scores(self, X: Any) -> np.ndarray:
        readout, rows = self._readout, Scaled(fitted_rows(self, as_given(X, self.device)))
        self._check_rows(rows.codes)

        def scores(tile: Scaled) -> np.ndarray:
            return readout.scores(activations(self.layers_, tile.on(self.device)))

        with working_on(self.device):
            at_once = rows_at_once(self.device, max(len(readout.beta), 2 * rows.width), TILE_ROWS)
            return np.concatenate(map_tiles(scores, rows, at_once))

    @property
    def _readout(self) -> Readout:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)  # raises scikit-learn's own error
        return self._training.solved(self._solve)

    def __sklearn_is_fitted__(self) -> bool:
        training = getattr(self, "_training", None)
        return training is not None and (training.sums is None or training.sums.n_rows > 0)

    def _frozen(self) -> Self:
        model = snapshot(self)
        model._training = _Training(None, model._readout)
        return model

    def _check_can_be_saved(self) -> None:
        if not hasattr(self, "_training"):  # layers alone can be
            check_is_fitted(self)

    def _state(self, whole: bool) -> dict[str, Any]:
        model = snapshot(self)
        if not whole and model.__sklearn_is_fitted__():
            model._training.solved(model._solve)  # so that no reader of the file has to
        training = model.__dict__.pop("_training", None)
        state = super(Network, model)._state(whole)
        if training:
            state["fitted"] |= {
                "sums": training.sums and training.sums.on(CPU),
                "readout": training.readout,
            }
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
        if self._kernel:
            raise AttributeError("a kernel model has no input weights: see centres_")
        if not self.layers_:
            raise AttributeError("a model with no layers has no input weights")
        return self.layers_[-1]
