"""Dense linear algebra for the solver: in place, and safe at any order.

Matrices are symmetric and in Fortran order, and only their lower triangles count.
"""

import ctypes
from contextlib import nullcontext
from typing import Any

import numpy as np
from scipy import linalg
from scipy.linalg import cython_blas, cython_lapack

from lae.support.arrays import operation
from lae.support.parallel import borrowed_threads, slices
from lae.support.progress import shown

# OpenBLAS's threaded syrk, which its Cholesky calls too, overruns a buffer at orders in the tens
# of thousands (its issues 1413 and 2562). Larger matrices are therefore taken in blocks.
SAFE_ORDER = 8192

_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _blocks(order: int) -> list[slice]:
    return slices(order, order if order <= SAFE_ORDER else SAFE_ORDER // 4)


@operation
def row_products(H: np.ndarray) -> np.ndarray:
    """HHᵀ."""
    upper = np.zeros((len(H), len(H)), H.dtype)
    for part in _blocks(len(H)):
        np.matmul(H[part], H[part.start :].T, out=upper[part, part.start :])
    return upper.T


def _in_place(routine: str, *arguments: Any) -> None:
    """Call BLAS or LAPACK through SciPy's C interface. A block also passes its stride.

    The Python interface would copy the blocks, and hold up other threads.
    """
    pointers: list[Any] = []
    kind = next(each.dtype.char for each in arguments if isinstance(each, np.ndarray))
    real, prefix = {"f": (ctypes.c_float, "s"), "d": (ctypes.c_double, "d")}[kind]
    for each in arguments:
        if isinstance(each, np.ndarray):
            assert each.strides[0] == each.itemsize or len(each) == 1
            stride = max(each.strides[1] // each.itemsize, len(each))
            pointers += [each.ctypes.data, ctypes.pointer(ctypes.c_int64(stride))]
        elif isinstance(each, int | float):
            number: Any = real if isinstance(each, float) else ctypes.c_int64
            pointers.append(ctypes.pointer(number(each)))
        else:
            pointers.append(each)
    routines = vars(cython_blas)["__pyx_capi__"] | vars(cython_lapack)["__pyx_capi__"]
    capsule = routines[prefix + routine]
    ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(pointers))(_address(capsule, _name(capsule)))(
        *pointers
    )


@operation
def cholesky(matrix: np.ndarray) -> bool:
    """Overwrite the matrix with its lower factor. False if it is not positive definite."""
    blocks, failed = _blocks(len(matrix)), ctypes.pointer(ctypes.c_int64())
    for part in shown(blocks, "solving") if len(blocks) > 1 else blocks:
        corner, below = matrix[part, part], matrix[part.stop :, part]
        beside, rest = matrix[part, : part.start], matrix[part.stop :, : part.start]
        if part.start:
            _in_place("syrk", b"L", b"N", *beside.shape, -1.0, beside, 1.0, corner)
        if rest.size:
            _in_place("gemm", b"N", b"T", *below.shape, part.start, -1.0, rest, beside, 1.0, below)
        _in_place("potrf", b"L", len(corner), corner, failed)
        if failed[0]:
            return False
        if below.size:
            _in_place("trsm", b"R", b"L", b"T", b"N", *below.shape, 1.0, corner, below)
    return True


@operation
def solve_factored(factor: np.ndarray, right_side: np.ndarray) -> np.ndarray:
    return linalg.get_lapack_funcs("potrs", (factor,))(factor, right_side, lower=True)[0]


@operation
def whitened_norms(factor: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """cᵀ(LLᵀ)⁻¹c for each column c."""
    whitened = linalg.solve_triangular(factor, columns, lower=True, check_finite=False)
    return np.einsum("kn,kn->n", whitened, whitened)


@operation
def inverse_diagonal(factor: np.ndarray) -> np.ndarray:
    """The diagonal of (LLᵀ)⁻¹. For a last corner of L, it is the end of the whole one's."""
    inverse = np.triu(linalg.get_lapack_funcs("trtri", (factor,))(factor, lower=True)[0].T)
    return np.vecdot(inverse, inverse).astype(np.float64)


@operation
def least_squares(matrix: np.ndarray, right_side: np.ndarray) -> np.ndarray:
    """The pseudo-inverse of a float64 matrix times `right_side`, in the matrix's own memory.

    Pivoting gives the matrix as LLᵀ with L of full column rank. With L = QR, the pseudo-inverse
    is QR⁻ᵀR⁻¹Qᵀ.
    """
    lapack, x = linalg.lapack, np.zeros(right_side.shape)
    with borrowed_threads() if len(matrix) > SAFE_ORDER else nullcontext():
        matrix, pivots, rank, _ = lapack.dpstrf(matrix, lower=True, overwrite_a=True)
    if not rank:
        return x
    for column in range(1, rank):
        matrix[:column, column] = 0
    workspace = 64 * max(right_side.shape) + 4160
    QR, reflectors, *_ = lapack.dgeqrf(matrix[:, :rank], lwork=workspace, overwrite_a=True)
    rotated = lapack.dormqr("L", "T", QR, reflectors, right_side[pivots - 1], workspace)[0]
    inner = lapack.dtrtrs(QR, rotated[:rank])[0]
    rotated[:rank], rotated[rank:] = lapack.dtrtrs(QR, inner, trans=1)[0], 0
    x[pivots - 1] = lapack.dormqr("L", "N", QR, reflectors, rotated, workspace)[0]
    return x


@operation
def orthonormal(columns: np.ndarray) -> np.ndarray:
    """A basis of them, which may overwrite them."""
    return linalg.qr(columns, mode="economic", overwrite_a=True, check_finite=False)[0]
