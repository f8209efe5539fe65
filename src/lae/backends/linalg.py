"""Dense linear algebra for the solver: in place, and safe at any order.

Matrices are symmetric and in Fortran order, and only their lower triangles count.
"""

import ctypes
from contextlib import nullcontext

import numpy as np
from scipy import linalg
from scipy.linalg import cython_lapack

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
    return slices(order, order if order <= SAFE_ORDER else SAFE_ORDER // 8)


def row_products(H: np.ndarray) -> np.ndarray:
    """HHᵀ."""
    upper = np.zeros((len(H), len(H)), H.dtype)
    for part in _blocks(len(H)):
        np.matmul(H[part], H[part.start :].T, out=upper[part, part.start :])
    return upper.T


def _factored(block: np.ndarray) -> bool:
    """LAPACK's potrf in place, through SciPy's C interface: the Python one blocks other threads."""
    assert block.strides[0] == block.itemsize or len(block) == 1
    capsule = vars(cython_lapack)["__pyx_capi__"][{"f": "spotrf", "d": "dpotrf"}[block.dtype.char]]
    potrf = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5)(_address(capsule, _name(capsule)))
    sizes = len(block), max(block.strides[1] // block.itemsize, 1), 0
    order, stride, failed = (ctypes.pointer(ctypes.c_int64(size)) for size in sizes)
    potrf(b"L", order, block.ctypes.data, stride, failed)
    return not failed[0]


def cholesky(matrix: np.ndarray) -> bool:
    """Overwrite the matrix with its lower factor. False if it is not positive definite."""
    blocks = _blocks(len(matrix))
    for part in shown(blocks, "solving") if len(blocks) > 1 else blocks:
        done, below = slice(part.start), slice(part.stop, None)
        if part.start:
            matrix[part.start :, part] -= (matrix[part, done] @ matrix[part.start :, done].T).T
        if not _factored(corner := matrix[part, part]):
            return False
        if part.stop < len(matrix):
            trsm = linalg.get_blas_funcs("trsm", (matrix,))
            matrix[below, part] = trsm(1, corner, matrix[below, part], side=1, lower=1, trans_a=1)
    return True


def solve_factored(factor: np.ndarray, right_side: np.ndarray) -> np.ndarray:
    return linalg.get_lapack_funcs("potrs", (factor,))(factor, right_side, lower=True)[0]


def whitened_norms(factor: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """cᵀ(LLᵀ)⁻¹c for each column c."""
    whitened = linalg.solve_triangular(factor, columns, lower=True, check_finite=False)
    return np.einsum("kn,kn->n", whitened, whitened)


def inverse_diagonal(factor: np.ndarray) -> np.ndarray:
    """The diagonal of (LLᵀ)⁻¹. For a last corner of L, it is the end of the whole one's."""
    inverse = np.triu(linalg.get_lapack_funcs("trtri", (factor,))(factor, lower=True)[0].T)
    return np.vecdot(inverse, inverse).astype(np.float64)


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
