"""scores = H β + intercept."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lae.coded import Coded
from lae.integer import MAX_TERMS, integer_product

_BASE, _DIGITS = 254.0, 3  # digits within ±127 carry β to 23 bits, as float32 does


@dataclass(frozen=True)
class Linear:
    beta: np.ndarray
    intercept: np.ndarray

    def scores(self, H: Coded) -> np.ndarray:
        """For codes the product is in integers, so a row scores the same in any batch."""
        if H.is_bytes and H.width <= MAX_TERMS:
            digits, units = self._digits
            sums = integer_product(H.codes, digits) * units
            products = sums.reshape(len(H), _DIGITS, -1).sum(axis=1)
        else:
            products = H.codes @ self.beta.astype(np.float64, copy=False)
        products *= H.step
        products += (
            self.intercept + H.offset * self.beta.sum(axis=0) if H.offset else self.intercept
        )
        return products

    @cached_property
    def _digits(self) -> tuple[np.ndarray, np.ndarray]:
        """β as int8 digits side by side, and what one unit of each column is worth."""
        unit = np.abs(self.beta).max(axis=0).astype(np.float64) / 127
        unit[unit == 0] = 1
        rest, digits = self.beta / unit, []
        for _ in range(_DIGITS):
            digits.append(np.rint(rest))
            rest = (rest - digits[-1]) * _BASE
        units = np.concatenate([unit / _BASE**place for place in range(_DIGITS)])
        return np.hstack(digits).astype(np.int8, order="C"), units
