"""The quickest exact product of small integers that this CPU has."""

import timeit
from functools import cache

import numpy as np

from lae.backends.onnx_runtime import run
from lae.backends.operations import TOP_CODE, TOP_WEIGHT, integer_product
from lae.support.arrays import operation
from lae.support.parallel import borrowed_threads


def _factors(a: int, b: int) -> tuple[np.ndarray, np.ndarray]:
    return np.full((128, 256), a, np.uint8), np.full((256, 128), b, np.int8)


@cache
def kernel_is_exact() -> bool:
    """Whether onnxruntime's integer product is right at the extremes of our ranges."""
    extremes = (TOP_CODE, TOP_CODE), (255, TOP_WEIGHT), (255, -TOP_WEIGHT)
    return all((run(integer_product, *_factors(a, b)) == 256 * a * b).all() for a, b in extremes)


@cache
def has_integer_kernel() -> bool:
    """Whether it is also faster than BLAS in float32, which some CPUs have a matrix unit for."""
    a, b = _factors(1, 1)
    with borrowed_threads():
        kernel = min(timeit.repeat(lambda: run(integer_product, a, b), number=1, repeat=7))
        blas = min(timeit.repeat(lambda: integer_product(a, b), number=1, repeat=7))
    return kernel < blas and kernel_is_exact()


@operation
def quickest_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return run(integer_product, a, b) if has_integer_kernel() else integer_product(a, b)


@operation
def gram_factors(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hᵀ and H, of 7-bit codes, in the types that `quickest_product` takes without converting."""
    if not has_integer_kernel():
        values = codes.astype(np.float32)
        return values.T, values
    codes = np.ascontiguousarray(codes)
    return run(np.transpose, codes), codes.view(np.int8)  # many times faster than NumPy's copy
