"""The step of a kernel readout."""

import numpy as np

from lae.backends.operations import integer_product
from lae.steps.dense import product_type
from lae.steps.program import Step
from lae.steps.scaled import FloatType, Precision, Scaled

_LEAST_EXPONENT = -30  # subnormal numbers would slow every product down


class Similarity(Step):
    """exp(−gamma ‖x − centre‖²) for each centre, measured on the codes.

    int8 centres are 7-bit codes, and their distances are exact.
    """

    centres: np.ndarray  # (features, centres)
    gamma: float

    @property
    def precision(self) -> Precision:
        kinds: dict[str, Precision] = {"b": "int8", "f": "float32", "d": "float64"}
        return kinds[self.centres.dtype.char]

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        if self.precision == "int8":
            wide = dtype if X.width <= 512 else np.float64  # float32 holds these sums to a half
            rows, z = X.codes.astype(wide), integer_product(X.codes, self.centres).astype(wide)
        else:
            rows = X.codes.astype(wide := product_type(X, dtype), copy=False)
            z = rows @ self.centres
        z -= np.einsum("dm,dm->m", self.centres, self.centres, dtype=wide, casting="unsafe") / 2
        z -= np.vecdot(rows, rows).reshape(-1, 1) / 2
        z *= 2 * self.gamma
        return Scaled(np.exp(np.clip(z, _LEAST_EXPONENT, 0).astype(dtype, copy=False)))
