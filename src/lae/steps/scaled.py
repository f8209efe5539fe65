"""What passes from step to step: rows of numbers that may be held as bytes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from lae.backends.devices import placed
from lae.backends.operations import TOP_CODE
from lae.storage.encoding import stored
from lae.support.arrays import device_of
from lae.support.parallel import TILE_ROWS, parallel_map, slices, tile_rows

Precision = Literal["int8", "float32", "float64"]
PRECISIONS = ("int8", "float32", "float64")
FloatType = type[np.floating]


def float_type(precision: Precision) -> FloatType:
    return np.float64 if precision == "float64" else np.float32


@stored
@dataclass(frozen=True)
class Scaled:
    """The values `scale × codes + offset − centre`. Plain numbers are their own codes.

    Between `Scaling` and `Affine` there may be a scale and an offset for each row, and a centre for
    each column. So the bytes of an image reach the integer product as they are.
    """

    codes: np.ndarray
    scale: Any = 1.0
    offset: Any = 0.0
    centre: np.ndarray | None = None
    top: int = 255  # the highest code, if they are bytes

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, codes=self.codes[rows])

    @property
    def lae_device(self) -> str:
        return device_of(self.codes)

    def on(self, device: Any) -> Self:
        return replace(self, codes=placed(self.codes, device))

    @property
    def width(self) -> int:
        return self.codes.shape[1]

    @property
    def is_bytes(self) -> bool:
        return self.codes.dtype == np.uint8

    @property
    def in_seven_bits(self) -> bool:
        """Such codes can be multiplied by each other, or by any int8."""
        return self.is_bytes and self.top <= TOP_CODE

    def uniform(self, dtype: FloatType) -> "Scaled":
        """The same values, with one scale and offset for all."""
        is_uniform = np.isscalar(self.scale) and self.centre is None
        return self if is_uniform else Scaled(self.values(dtype))

    def values(self, dtype: FloatType = np.float64, copy: bool = True) -> np.ndarray:
        unscaled = np.isscalar(self.scale) and (self.scale, self.offset) == (1, 0)
        if unscaled and self.centre is None:
            return self.codes.astype(dtype, copy=copy)
        # float32 would lose a small signal that lies on a large centre.
        values = self.codes.astype(dtype if self.is_bytes or self.centre is None else np.float64)
        if not unscaled:
            values *= self.scale
            values += self.offset
        if self.centre is not None:
            values -= self.centre
        return values.astype(dtype, copy=False)

    def as_bytes(self) -> Self:
        """The same values in bytes if they are 8-bit pixels (0–255, or those over 255)."""
        if self.is_bytes or not (self.codes.min() >= 0 and (top := self.codes.max()) <= 255):
            return self
        factor = 255 if top <= 1 else 1
        scaled = np.multiply(self.codes, factor, dtype=np.result_type(self.codes.dtype, np.float32))
        whole = np.rint(scaled)
        scaled -= whole
        # The tolerance is float32's rounding of k / 255, relative to the brightest pixel.
        if max(scaled.max(), -scaled.min()) > 2e-7 * factor * float(top):
            return self
        return replace(self, codes=whole.astype(np.uint8), scale=self.scale / factor)


def in_tiles(function: Callable[[Scaled], Scaled], X: Scaled) -> Scaled:
    """Apply `function` to tiles of rows side by side. The result is never held twice."""
    if len(X) <= tile_rows(X):
        return function(X)
    first = function(X[:1])
    codes = np.empty((len(X), first.width), first.codes.dtype)

    def fill(tile: slice) -> None:
        codes[tile] = function(X[tile]).codes

    parallel_map(fill, slices(len(X), TILE_ROWS))
    return replace(first, codes=codes)
