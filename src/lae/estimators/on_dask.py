"""Training rows in Dask's blocks. Each block is summed where it lies, and the sums are merged."""

from dataclasses import replace
from typing import Any

import dask
import numpy as np
from dask.sizeof import sizeof
from sklearn.base import is_classifier

from lae.backends.devices import working_on
from lae.estimators.in_memory import InMemory
from lae.layers.examples import Examples
from lae.ridge.candidates import HELD_BYTES, Candidates
from lae.ridge.draw import Draw
from lae.ridge.rows import Rows, join
from lae.ridge.sums import Sums
from lae.storage.encoding import encode
from lae.support.arrays import CPU
from lae.support.blocks import Blocks, computed, reduced, shared
from lae.support.labels import class_weights
from lae.support.snapshots import snapshot


class OnDask:
    def __init__(self, model: Any, X: Any, y: Any, sample_weight: Any, reset: bool = False) -> None:
        if y is None:
            raise ValueError(f"{type(model).__name__} requires y to be passed")
        self.model, self.blocks = model, Blocks(X, y, sample_weight, is_classifier(model))
        self.n_rows, self.target_shape = len(self.blocks.X), self.blocks.y.shape[1:]
        shape = () if is_classifier(model) else self.target_shape
        model._validated(self.blocks.stand_in(), np.zeros((1, *shape)), reset)

    @property
    def labels(self) -> np.ndarray:
        return self.blocks.tally.labels

    def _for_blocks(self) -> Any:
        """The model without its sums, and with class weights that no block has to work out."""
        model = snapshot(self.model)
        vars(model).pop("_training", None)
        if getattr(model, "class_weight", None) == "balanced":
            weights = class_weights(self.labels, self.blocks.tally.totals, "balanced")
            model.class_weight = dict(zip(self.labels.tolist(), weights, strict=True))
        return model

    def sample(self, most: int, rng: np.random.Generator) -> Examples:
        model, tally, is_used = self._for_blocks(), self.blocks.tally, np.array(True)
        if given := getattr(model, "class_weight", None):
            weights = class_weights(model.classes_, tally.totals, given)
            is_used = weights[model._class_indices(tally.labels)] > 0
        return InMemory(model, *self.blocks.sample(most, rng, is_used)).examples.on(model.device)

    def added_to(self, sums: Sums, settle: bool = False) -> Sums:
        model = shared(self._for_blocks())
        if isinstance(sums, Candidates):
            return self._with_kept_rows(model, sums)
        tasks = self.blocks.tasks(_summed, model, shared(sums.emptied()))
        return sums.merge(*computed(reduced(Sums.merge, tasks)))

    def _with_kept_rows(self, model: Any, earlier: Candidates) -> Candidates:
        """The scout's sums come first, and then only the rows that it would keep."""
        empty = replace(earlier.emptied(), holds_all=True)
        tasks = self.blocks.tasks(_summed, model, shared(empty))
        one_row = self.model._hidden(np.zeros((1, self.model.n_features_in_))).codes.nbytes
        # Few features wait on the workers. Many are computed twice, so that memory stays flat.
        if one_row * self.n_rows * len(self.model._passes()) <= HELD_BYTES:
            tasks = list(dask.persist(*tasks))
        scouts = [dask.delayed(_without_rows)(task) for task in tasks]
        sums = earlier.merge(*computed(reduced(Candidates.merge, scouts))).settled()
        if not sums.n_rows:
            return sums
        draw = shared(sums.draw())
        lists = [dask.delayed(_listed)(draw, task, sums.weight_unit) for task in tasks]
        (kept,) = computed(reduced(_shortened, lists, draw))
        return replace(sums, parts=(*sums.parts, *kept))


def _summed(model: Any, empty: Sums, X: Any, y: Any, weights: Any) -> Sums:
    with working_on(model.device):
        return InMemory(model, X, y, weights).added_to(empty, settle=True).on(CPU)


def _without_rows(block: Candidates) -> Candidates:
    return replace(block, parts=())


def _listed(draw: Draw, block: Candidates, unit: float) -> tuple[Rows, ...]:
    return _shortened(draw, block.in_unit(unit).parts)


def _shortened(draw: Draw, *lists: tuple[Rows, ...]) -> tuple[Rows, ...]:
    parts = [rows for each in lists for rows in each if len(rows)]
    return (draw.shortlist(join(parts)),) if parts else ()


@sizeof.register(Sums)
@sizeof.register(Rows)
def _bytes(value: Sums | Rows) -> int:
    """By this Dask decides what to move, and when memory is short."""
    encode(value, arrays := dict[str, Any](), whole=True)
    return sum(map(sizeof, arrays.values()))
