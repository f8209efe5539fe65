"""Rows of numbers that may be held as bytes."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

Precision = Literal["int8", "float32", "float64"]
PRECISIONS = ("int8", "float32", "float64")


def float_type(precision: Precision) -> type[np.floating]:
    return np.float64 if precision == "float64" else np.float32


@dataclass(frozen=True)
class Coded:
    """The values `offset + step × codes`. Plain numbers are their own codes."""

    codes: np.ndarray
    step: float = 1.0
    offset: float = 0.0

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, codes=self.codes[rows])

    @property
    def width(self) -> int:
        return self.codes.shape[1]

    @property
    def is_bytes(self) -> bool:
        return self.codes.dtype == np.uint8

    def values(self, dtype: type[np.floating] = np.float64) -> np.ndarray:
        """A new array of the values."""
        values = self.codes.astype(dtype)
        if (self.step, self.offset) != (1, 0):
            values *= self.step
            values += self.offset
        return values

    def as_bytes(self) -> Self:
        """The same values in bytes if they are 8-bit pixels (0–255, or those over 255)."""
        if self.is_bytes or not (self.codes.min() >= 0 and (top := self.codes.max()) <= 255):
            return self
        scale = 255 if top <= 1 else 1
        scaled = np.multiply(self.codes, scale, dtype=np.result_type(self.codes, np.float32))
        whole = np.rint(scaled)
        scaled -= whole
        # The tolerance is float32's rounding of k / 255, relative to the brightest pixel.
        if max(scaled.max(), -scaled.min()) > 2e-7 * scale * float(top):
            return self
        return replace(self, codes=whole.astype(np.uint8), step=self.step / scale)


def stack(parts: list[Coded]) -> Coded:
    if len(parts) == 1:
        return parts[0]
    return replace(parts[0], codes=np.concatenate([part.codes for part in parts]))
