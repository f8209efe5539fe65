"""Exact products of small integers.

Without VNNI, the x86 uint8 × int8 instruction adds pairs of products in 16 bits and saturates
silently. 2 × 127 × 127 and 2 × 255 × 63 both fit, so those are the only ranges that we multiply.
"""

import timeit
from functools import cache

import numpy as np

from lae import kernels
from lae.parallel import borrowed_threads, slices

TOP_CODE = 127  # of an activation
TOP_WEIGHT = 63  # of a weight that multiplies a whole byte
MAX_TERMS = (2**31 - 1) // TOP_CODE**2  # in one int32 sum
_MAX_FLOAT32_TERMS = 2**24 // TOP_CODE**2


def _kernel_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return kernels.run("product", a=a, b=b)


def _blas_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The same sums from float32, which is exact up to 2²⁴."""
    first, *rest = (
        np.matmul(a[..., part], b[..., part, :], dtype=np.float32).astype(np.int32)
        for part in slices(a.shape[-1], _MAX_FLOAT32_TERMS)
    )
    return sum(rest, first)


@cache
def has_integer_kernel() -> bool:
    """Whether this CPU's integer product is exact at the extremes, and faster than BLAS."""
    for top_a, top_b in (TOP_CODE, TOP_CODE), (255, TOP_WEIGHT), (255, -TOP_WEIGHT):
        a, b = np.full((128, 256), top_a, np.uint8), np.full((256, 128), top_b, np.int8)
        if (_kernel_product(a, b) != 256 * top_a * top_b).any():
            return False
    with borrowed_threads():
        kernel = min(timeit.repeat(lambda: _kernel_product(a, b), number=1, repeat=7))
        blas = min(timeit.repeat(lambda: _blas_product(a, b), number=1, repeat=7))
    return kernel < blas


def integer_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """uint8 @ int8 → int32, for the ranges above and at most MAX_TERMS terms a sum."""
    if a.shape[-1] > MAX_TERMS:
        raise OverflowError(f"an int32 sum holds {MAX_TERMS} terms, not {a.shape[-1]}")
    return (_kernel_product if has_integer_kernel() else _blas_product)(a, b)


def gram_factors(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hᵀ and H, of 7-bit codes, in the types that `integer_product` takes without converting."""
    if not has_integer_kernel():
        values = codes.astype(np.float32)
        return values.T, values
    codes = np.ascontiguousarray(codes)
    return transposed(codes), codes.view(np.int8)


def transposed(a: np.ndarray) -> np.ndarray:
    """A contiguous transpose of bytes, many times faster than NumPy's."""
    return kernels.run("transpose", a=a)


def round_weights(W: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return int8 codes within ±TOP_WEIGHT and each column's step: W ≈ codes × steps."""
    steps = np.maximum(W.max(axis=0), -W.min(axis=0)) / TOP_WEIGHT
    steps[steps == 0] = 1
    codes = W / steps
    return np.rint(codes, out=codes).astype(np.int8, order="C"), steps
