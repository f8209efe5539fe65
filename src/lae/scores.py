"""scores = H β + intercept."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lae import kernels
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
            digits, units, intercept = self.in_digits(H.step, H.offset)
            sums = integer_product(H.codes, digits)
            return kernels.run("scores", digit_sums=sums, units=units, intercept=intercept)
        products = H.codes @ self.beta.astype(np.float64, copy=False)
        return H.step * products + self._intercept_from(H.offset)

    def in_digits(self, step: float, offset: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For codes of H: β as int8 digits side by side, each column's unit, and the intercept."""
        if (found := self._by_code_range.get((step, offset))) is None:
            unit = np.abs(self.beta).max(axis=0).astype(np.float64) / 127
            unit[unit == 0] = 1
            rest, digits = self.beta / unit, []
            for _ in range(_DIGITS):
                digits.append(np.rint(rest))
                rest = (rest - digits[-1]) * _BASE
            found = self._by_code_range[step, offset] = (
                np.hstack(digits).astype(np.int8, order="C"),
                np.concatenate([step * unit / _BASE**place for place in range(_DIGITS)]),
                self._intercept_from(offset).astype(np.float64),
            )
        return found

    @cached_property
    def _by_code_range(
        self,
    ) -> dict[tuple[float, float], tuple[np.ndarray, np.ndarray, np.ndarray]]:
        return {}

    def _intercept_from(self, offset: float) -> np.ndarray:
        return self.intercept + offset * self.beta.sum(axis=0) if offset else self.intercept
