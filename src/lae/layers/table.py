"""The layer for tables: random nodes on evened columns, beside the columns themselves."""

from dataclasses import replace
from typing import Any

import numpy as np

from lae.activations import ACTIVATIONS
from lae.checks import check_choice, check_count, check_number
from lae.coded import Coded, Precision, float_type
from lae.keys import row_keys
from lae.layers.base import Layer, Lesson, generator
from lae.layers.columns import Evening, Standard
from lae.projection import Projection, Scaling

_NODES = (500, 1000)  # by default a fifth of the distinct rows, within these
_SCALING_CELLS = 2_000_000  # the scales are learned from about this many, and 2000 rows at least
_GAIN_SPREAD = 1.5  # the nodes' gains lie within this factor of `gain`
_NARROW_SHARE = 0.3  # of the nodes see one to three columns, at twice the gain
_PLAIN_EVERY = 4  # one node in this many sees the columns merely standardised
_HUGE = 1e140  # its square is finite
_DIRECT_SHARE = 0.25  # the direct columns' total variance, relative to the nodes'
_LIKENESS = 0.97  # an evened column that correlates less with its original is passed on too
MAX_DIRECT = 4096  # a table with more columns and more rows than this has no direct columns


class TableLayer(Layer):
    """Random nodes for a table's columns, followed by the columns themselves.

    Most nodes see each column with its skew removed and its outliers drawn in. The direct columns
    let the readout be a linear model where that fits best. The layer is the same for any order of
    the rows and columns, any units, and any repeats.

    Parameters
    ----------
    n_hidden : int or None
        The number of nodes. None gives a fifth of the distinct rows, from 500 to 1000.
    activation : {"sine", "sigmoid", "tanh", "relu", "relu6"}
    gain : float
        The typical standard deviation of a node's pre-activation.
    precision : {"float32", "float64", "int8"}
        "int8" rounds "sigmoid", "tanh" and "relu6" to 7 bits, and then has no direct columns.
    random_state : int, RandomState, Generator or None

    Attributes
    ----------
    W_, b_ : ndarrays of shape (n_features, nodes) and (nodes,)
        They apply to the evened columns and, in the last quarter, to the standardised ones.
    n_direct_ : int
        The number of outputs after the nodes'.
    """

    def __init__(
        self,
        n_hidden: int | None = None,
        *,
        activation: str = "sine",
        gain: float = 0.8,
        precision: Precision = "float32",
        random_state: Any = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.activation = activation
        self.gain = gain
        self.precision = precision
        self.random_state = random_state

    def check_settings(self) -> None:
        super().check_settings()
        if self.n_hidden is not None:
            check_count("n_hidden", self.n_hidden)
        check_choice("activation", self.activation, ACTIVATIONS)
        check_number("gain", self.gain)

    def output_width(self, input_width: int) -> int:
        return (self.n_hidden or _NODES[0]) + min(input_width, MAX_DIRECT)

    def memory_needed(self, n_rows: int, input_width: int) -> float:
        return 32.0 * input_width * (self.n_hidden or _NODES[0])

    def learn(self, lesson: Lesson) -> None:
        rng, width = generator(self.random_state), lesson.X.width
        distinct = np.unique(row_keys(lesson.X.codes), return_index=True)[1]
        X = lesson.X[distinct[: max(_SCALING_CELLS // width, 2000)]].values().clip(-_HUGE, _HUGE)
        evening, standard = Evening.learn(X), Standard.learn(X)
        evened, plain = evening(X), standard(X)
        self.evening_, self.standard_ = np.array(evening), np.array(standard)
        self._draw_nodes(evened, self.n_hidden or int(np.clip(len(distinct) // 5, *_NODES)), rng)
        self.prepare()
        # Measured on ideal columns, so that it owes nothing to a sample or to their order.
        ideal = rng.standard_normal((128, 1)) * np.linalg.norm(self.W_, axis=0) + self.b_
        activation = ACTIVATIONS[self.activation]
        variance = float(activation.in_place(ideal.astype(np.float32)).var(axis=0).sum())
        varying = np.isfinite(evening.scale)
        self.also_evened_ = np.flatnonzero(varying & ((evened * plain).mean(axis=0) < _LIKENESS))
        too_many = min(width, len(distinct)) > MAX_DIRECT
        in_integers = self.precision == "int8" and activation.bounds
        self.n_direct_ = 0 if in_integers or too_many else width + len(self.also_evened_)
        self.direct_size_ = (_DIRECT_SHARE * variance / max(varying.sum(), 1)) ** 0.5
        self.n_features_in_, self.n_features_out_ = width, len(self.b_) + self.n_direct_
        self.positions_ = None

    def _draw_nodes(self, evened: np.ndarray, n_nodes: int, rng: np.random.Generator) -> None:
        columns = _in_own_order(evened)
        W = rng.standard_normal((len(columns), n_nodes))
        gains = self.gain * _GAIN_SPREAD ** rng.uniform(-1, 1, n_nodes)
        n_narrow = int(_NARROW_SHARE * n_nodes)
        if len(columns):
            seen = np.zeros((len(columns), n_narrow), bool)
            for first in range(3):
                nodes = np.arange(first * n_narrow // 3, n_narrow)
                seen[rng.integers(len(columns), size=len(nodes)), nodes] = True
            W[:, :n_narrow] *= seen
            gains[:n_narrow] *= 2
            W *= gains / np.linalg.norm(W, axis=0)
        self.W_ = np.zeros((evened.shape[1], n_nodes), float_type(self.precision))
        self.W_[columns] = W
        reach = np.pi if self.activation == "sine" else 1.5 * gains
        self.b_ = (reach * rng.uniform(-1, 1, n_nodes)).astype(self.W_.dtype)

    def prepare(self) -> None:
        # A scale of 1 keeps the columns out of the arithmetic for pixels.
        scaling, n_plain = Scaling(False, scale=np.ones(len(self.W_))), len(self.b_) // _PLAIN_EVERY
        self._projections = [
            Projection(
                scaling, self.W_[:, nodes].copy(), self.b_[nodes], self.activation, self.precision
            )
            for nodes in (slice(len(self.b_) - n_plain), slice(len(self.b_) - n_plain, None))
            if len(self.b_[nodes])
        ]

    def encode_tile(self, X: Coded) -> Coded:
        values, standard = X.values().clip(-_HUGE, _HUGE), Standard(*self.standard_)
        views = Evening(*self.evening_)(values), standard(values)
        parts = [
            project(Coded(view)) for project, view in zip(self._projections, views, strict=False)
        ]
        columns = [part.codes for part in parts]
        if self.n_direct_:
            direct = standard.with_new_changes(values), views[0][:, self.also_evened_]
            columns += [self.direct_size_ * each for each in direct]
        return replace(parts[0], codes=np.hstack(columns, dtype=columns[0].dtype))


def _in_own_order(evened: np.ndarray) -> np.ndarray:
    """The columns that vary, in an order that follows from their values and not their places."""
    varying = np.flatnonzero(evened.any(axis=0))
    row_marks = np.sin(1 + evened.sum(axis=1) / max(len(varying), 1) ** 0.5)
    return varying[np.argsort((row_marks @ evened)[varying], kind="stable")]
