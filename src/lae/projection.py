"""H = g(S(X) W + b), in integers where they can carry it and in floats elsewhere."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from lae import integer, kernels
from lae.activations import ACTIVATIONS
from lae.coded import Coded, Precision, float_type
from lae.integer import MAX_TERMS, TOP_CODE, round_weights
from lae.scores import Linear

_WIDE = 400  # nodes; from here on, dropping blank pixels saves more than it costs
_NARROW = 64  # columns; below this a float64 product costs little, and rounds alike in any batch


@cache
def _as_array(width: int) -> np.ndarray:
    return np.array(width, np.float64)


@dataclass(frozen=True)
class Scaling:
    """S(X): standardise each row if `per_row`, then subtract `mean` and divide by `scale`."""

    per_row: bool
    mean: np.ndarray | None = None
    scale: np.ndarray | None = None

    def __call__(self, X: Coded, dtype: type[np.floating]) -> np.ndarray:
        if self.per_row and X.is_bytes:
            terms = self.row_terms(X.codes, X).astype(dtype)
            values = np.multiply(X.codes, terms[:, :1], dtype=dtype)
            values += terms[:, 1:]
        else:
            # Offsets go in float64: float32 would lose a small signal on a large one.
            values = X.values(dtype if X.is_bytes else np.float64)
            if self.per_row:
                values -= values[:, :1].copy()  # so that a constant row becomes exactly zero
                values -= values.mean(axis=1, keepdims=True)
                spread = np.sqrt(np.vecdot(values, values) / X.width)
                values *= np.divide(1, spread, out=spread, where=spread > 0)[:, None]
        if self.mean is not None:
            values -= self.mean
        if self.scale is not None:
            values /= self.scale
        return values.astype(dtype, copy=False)

    def row_terms(self, pixels: np.ndarray, X: Coded) -> np.ndarray:
        """Columns r and s such that the row step of S takes bytes q to r·q + s.

        `pixels` are the codes of X, with or without its blank columns.
        """
        if not self.per_row:
            return np.full((len(X), 2), (X.step, X.offset), np.float64)
        return kernels.run("row_terms", pixels=pixels, width=_as_array(X.width))


class _IntegerForm(NamedTuple):
    weights: np.ndarray  # int8 codes of W
    column_terms: np.ndarray  # three rows: each column's sum of codes, its step and its bias


@dataclass(frozen=True)
class Projection:
    """Weights with their scaling and activation. With "int8", W is rounded to ±63 steps."""

    scaling: Scaling
    W: np.ndarray
    b: np.ndarray
    activation: str
    precision: Precision

    def __call__(self, X: Coded) -> Coded:
        """One tile of rows."""
        return self._hidden(self._in_bytes_if_possible(X))

    def _in_bytes_if_possible(self, X: Coded) -> Coded:
        return X.as_bytes() if self._code_range and self._takes_bytes else X

    def _hidden(self, X: Coded) -> Coded:
        dtype = float_type(self.precision)
        if self._code_range is None:
            return Coded(ACTIVATIONS[self.activation].in_place(self._float_sums(X, dtype)))
        if self._takes_bytes and X.is_bytes:
            # S(X)W is a rank-one correction of the raw bytes' product.
            pixels, weights = self._without_blanks(X.codes)
            codes = kernels.run(
                f"affine_{self.activation}",
                sums=integer.integer_product(pixels, weights),
                row_terms=self.scaling.row_terms(pixels, X),
                column_terms=self._integer_form.column_terms,
            )
        else:
            codes = kernels.run(self.activation, z=self._float_sums(X, dtype))
        return Coded(codes, *self._code_range)

    def scores(self, X: Coded, readout: Linear) -> np.ndarray:
        """`readout.scores(self(X))`, in one kernel where there is one."""
        X = self._in_bytes_if_possible(X)
        one_kernel = self._has_one_kernel and integer.has_integer_kernel()
        if not (one_kernel and self._code_range and X.is_bytes):
            return readout.scores(self._hidden(X))
        pixels, weights = self._without_blanks(X.codes)
        digits, units, intercept = readout.in_digits(*self._code_range)
        return kernels.run(
            f"predict_{self.activation}",
            pixels=pixels,
            width=_as_array(len(self.W)),
            weights=weights,
            column_terms=self._integer_form.column_terms,
            digits=digits,
            units=units,
            intercept=intercept,
        )

    @cached_property
    def _code_range(self) -> tuple[float, float] | None:
        """The step and offset of H's codes, or None if H is in floats."""
        if self.precision != "int8" or (bounds := ACTIVATIONS[self.activation].bounds) is None:
            return None
        return (bounds[1] - bounds[0]) / TOP_CODE, bounds[0]

    @cached_property
    def _takes_bytes(self) -> bool:
        return self.scaling.scale is None and len(self.W) <= MAX_TERMS

    @cached_property
    def _has_one_kernel(self) -> bool:
        return self._takes_bytes and self.scaling.per_row and self.W.shape[1] <= MAX_TERMS

    def _float_sums(self, X: Coded, dtype: type[np.floating]) -> np.ndarray:
        z = self.scaling(X, np.float64 if X.width < _NARROW else dtype) @ self.W
        z += self.b
        return z.astype(dtype, copy=False)

    def _without_blanks(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pixels and W's codes, less those blank in the whole tile: on MNIST, over a quarter."""
        weights = self._integer_form.weights
        if weights.shape[1] >= _WIDE:
            used = (pixels[0] if len(pixels) == 1 else pixels.max(axis=0)).nonzero()[0]
            if 0 < len(used) < 0.9 * len(weights):
                return pixels.take(used, axis=1), weights.take(used, axis=0)
        return pixels, weights

    @cached_property
    def _integer_form(self) -> _IntegerForm:
        codes, steps = round_weights(self.W)
        bias = self.b
        if self.scaling.mean is not None:
            bias = bias - steps * np.einsum("d,dk->k", self.scaling.mean, codes)
        column_terms = np.array([codes.sum(axis=0, dtype=np.int32), steps, bias], np.float32)
        return _IntegerForm(codes, column_terms)
