"""H = g(S(X) W + b), in integers where they can carry it and in floats elsewhere."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lae import kernels
from lae.activations import ACTIVATIONS
from lae.coded import Coded, Precision, float_type
from lae.integer import MAX_TERMS, TOP_CODE, integer_product, round_weights

TILE_ROWS = 256  # enough to amortise packing W, few enough to stay in cache
_WIDE = 400  # nodes; from here on, dropping blank pixels saves more than it costs
_NARROW = 64  # columns; below this a float64 product costs little, and rounds alike in any batch


@dataclass(frozen=True)
class Scaling:
    """S(X): standardise each row if `per_row`, then subtract `mean` and divide by `scale`."""

    per_row: bool
    mean: np.ndarray | None = None
    scale: np.ndarray | None = None

    def __call__(self, X: Coded, dtype: type[np.floating]) -> np.ndarray:
        if self.per_row and X.is_bytes:
            row_scale, row_shift = self.row_terms(X, dtype)
            values = np.multiply(X.codes, row_scale, dtype=dtype)
            values += row_shift
        else:
            # Offsets go in float64: float32 would lose a small signal on a large one.
            values = X.values(dtype if X.is_bytes else np.float64)
            if self.per_row:
                values -= values[:, :1].copy()  # so that a constant row becomes exactly zero
                values -= values.mean(axis=1, keepdims=True)
                values *= _inverse(np.sqrt(np.vecdot(values, values) / X.width))[:, None]
        if self.mean is not None:
            values -= self.mean
        if self.scale is not None:
            values /= self.scale
        return values.astype(dtype, copy=False)

    def row_terms(self, X: Coded, dtype: type[np.floating]) -> tuple[np.ndarray, np.ndarray]:
        """Columns r and s such that the row step of S takes bytes q to r·q + s."""
        if not self.per_row:
            return np.full((len(X), 1), X.step, dtype), np.full((len(X), 1), X.offset, dtype)
        # Both sums are exact: the first is of whole numbers, and 255² fits in 16 bits.
        wide = np.uint32 if X.width < 2**16 else np.uint64
        total = X.codes.sum(axis=1, dtype=wide).astype(np.float64)
        squares = np.square(X.codes, dtype=np.uint16).sum(axis=1, dtype=wide)
        inverse = _inverse(np.sqrt(np.maximum(X.width * squares.astype(np.float64) - total**2, 0)))
        return (X.width * inverse).astype(dtype)[:, None], (-total * inverse).astype(dtype)[:, None]


def _inverse(spread: np.ndarray) -> np.ndarray:
    return np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)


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
        activation = ACTIVATIONS[self.activation]
        dtype = float_type(self.precision)
        if self.precision != "int8" or activation.bounds is None:
            return Coded(activation.in_place(self._float_sums(X, dtype)))
        if self.scaling.scale is None and X.width <= MAX_TERMS and (X := X.as_bytes()).is_bytes:
            codes = self._integer_codes(X)
        else:
            codes = kernels.run(self.activation, z=self._float_sums(X, dtype))
        low, high = activation.bounds
        return Coded(codes, step=(high - low) / TOP_CODE, offset=low)

    def _float_sums(self, X: Coded, dtype: type[np.floating]) -> np.ndarray:
        z = self.scaling(X, np.float64 if X.width < _NARROW else dtype) @ self.W
        z += self.b
        return z.astype(dtype, copy=False)

    def _integer_codes(self, X: Coded) -> np.ndarray:
        """S(X)W is a rank-one correction of the raw bytes' product."""
        weight_codes, column_terms = self._rounded
        row_scale, row_shift = self.scaling.row_terms(X, np.float32)
        pixels = X.codes
        # Pixels that are blank in the whole tile add nothing: on MNIST, a fifth of them.
        if (
            self.W.shape[1] >= _WIDE
            and 0 < len(used := pixels.max(axis=0).nonzero()[0]) < 0.9 * X.width
        ):
            pixels, weight_codes = pixels.take(used, axis=1), weight_codes.take(used, axis=0)
        return kernels.run(
            f"affine_{self.activation}",
            sums=integer_product(pixels, weight_codes),
            row_scale=row_scale,
            row_shift=row_shift,
            **column_terms,
        )

    @cached_property
    def _rounded(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        codes, steps = round_weights(self.W)
        bias = self.b
        if self.scaling.mean is not None:
            bias = bias - steps * np.einsum("d,dk->k", self.scaling.mean, codes)
        terms = {
            "column_sum": codes.sum(axis=0, dtype=np.int32),
            "column_scale": steps,
            "bias": bias,
        }
        return codes, {name: term.astype(np.float32) for name, term in terms.items()}
