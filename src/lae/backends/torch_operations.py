"""The project's own operations in PyTorch, in the form of those in `torch_functions.py`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lae.backends import integer, linalg, onnx_runtime, operations
from lae.backends.torch_functions import ToTensor
from lae.support import keys

_LEAST_ROWS = 32  # on CUDA, `_int_mm` wants over 16 rows, and other sides in multiples of 8
_MULTIPLE = 16
_WIDE = 1024


def _padded(matrix: Tensor, n_rows: int) -> Tensor:
    """Row after row in memory, with zeros up to a multiple in both directions."""
    more_rows = max(n_rows, len(matrix) + -len(matrix) % _MULTIPLE) - len(matrix)
    if more_rows or matrix.shape[1] % _MULTIPLE:
        matrix = functional.pad(matrix, (0, -matrix.shape[1] % _MULTIPLE, 0, more_rows))
    if matrix.stride(1) == 1 and not (
        matrix.stride(0) % _MULTIPLE or matrix.data_ptr() % _MULTIPLE
    ):
        return matrix
    return matrix.clone(memory_format=torch.contiguous_format)


def _signed_product(a: Tensor, b: Tensor) -> Tensor:
    """It is quick only if both factors run along the summed axis."""
    return torch._int_mm(_padded(a, _LEAST_ROWS), _padded(b.T, 0).T)[: len(a), : b.shape[1]]


def _integer_product(t: ToTensor, a: Any, b: Any) -> Tensor:
    a, b = t(a), t(b)
    if a.dtype == torch.int8:
        return _signed_product(a, b)
    a = (a ^ 128).view(torch.int8)  # a − 128
    # A wide result is laid out by column, which is how its Gram matrix will want it.
    product = _signed_product(b.T, a.T).T if b.shape[1] >= _WIDE else _signed_product(a, b)
    return product.add_(b.sum(0, dtype=torch.int32), alpha=128)


def _gram_factors(t: ToTensor, codes: Any) -> tuple[Tensor, Tensor]:
    columns = t(codes).T.contiguous().view(torch.int8)
    return columns, columns.T


def _patches(t: ToTensor, maps: Any, size: int) -> Tensor:
    windows = t(maps).unfold(1, size, 1).unfold(2, size, 1)
    return windows.permute(0, 1, 2, 4, 5, 3).reshape(-1, size * size * maps.shape[3])


def _convolve(t: ToTensor, maps: Any, filters: Any, size: int) -> Tensor:
    """As a product, since cuDNN may round."""
    _, height, width, _ = maps.shape
    kind = torch.promote_types(t(maps).dtype, torch.float32)
    responses = _patches(t, maps, size).to(kind) @ t(filters).to(kind)
    return responses.reshape(-1, height - size + 1, width - size + 1, filters.shape[1])


def _resample(t: ToTensor, images: Any, grid: Any) -> Tensor:
    planes = t(images).permute(0, 3, 1, 2)
    sampled = functional.grid_sample(planes, t(grid), padding_mode="border", align_corners=False)
    return sampled.permute(0, 2, 3, 1)


def _uniform(t: Any, like: Any, rng: np.random.Generator, shape: tuple[int, int]) -> Tensor:
    device = t(like).device
    draws = torch.Generator(device).manual_seed(int(rng.integers(2**63)))
    return torch.rand(shape[::-1], generator=draws, device=device, dtype=torch.float32).T


def _word_sums(t: ToTensor, rows: Any, multipliers: np.ndarray) -> np.ndarray:
    """Signed integers wrap around as unsigned ones do."""
    rows = t(rows)
    rows = (rows + 0 if rows.is_floating_point() else rows).contiguous().view(torch.uint8)
    words = functional.pad(rows, (0, -rows.shape[1] % 8)).view(torch.int64)
    words = words ^ ((words >> 32) & 0xFFFFFFFF)
    return words.mul_(t(multipliers.view(np.int64))).sum(1).cpu().numpy().view(np.uint64)


def _cholesky(t: ToTensor, matrix: Any) -> bool:
    failed = t(matrix).new_empty((), dtype=torch.int32)
    torch.linalg.cholesky_ex(t(matrix), out=(t(matrix), failed))
    return not failed


def _whitened(factor: Tensor, columns: Tensor) -> Tensor:
    return torch.linalg.solve_triangular(factor, columns.to(factor.dtype), upper=False)


def _solve_factored(t: ToTensor, factor: Any, right_side: Any) -> Tensor:
    return torch.linalg.solve_triangular(
        t(factor).T, _whitened(t(factor), t(right_side)), upper=True
    )


def _inverse_diagonal(t: ToTensor, factor: Any) -> Tensor:
    identity = torch.eye(len(factor), dtype=t(factor).dtype, device=t(factor).device)
    return _whitened(t(factor), identity).square_().sum(0).double()


def _least_squares(t: ToTensor, matrix: Any, right_side: Any) -> Tensor:
    return torch.linalg.pinv(t(matrix), hermitian=True) @ t(right_side).double()


OPERATIONS: dict[Any, Callable[..., Any]] = {
    operations.sigmoid: lambda t, z, out=None: torch.sigmoid(
        t(z), out=None if out is None else t(out)
    ),
    operations.rounded_bytes: lambda t, x, unit: (t(x) / unit).round_().clamp_(0, 255).byte(),
    operations.integer_product: _integer_product,
    operations.patches: _patches,
    operations.convolve: _convolve,
    operations.resample: _resample,
    operations.uniform: _uniform,
    integer.quickest_product: _integer_product,
    onnx_runtime.quick_resample: _resample,
    integer.gram_factors: _gram_factors,
    keys.word_sums: _word_sums,
    linalg.cholesky: _cholesky,
    linalg.solve_factored: _solve_factored,
    linalg.whitened_norms: lambda t, factor, columns: (
        _whitened(t(factor), t(columns)).square_().sum(0)
    ),
    linalg.inverse_diagonal: _inverse_diagonal,
    linalg.least_squares: _least_squares,
    linalg.row_products: lambda t, H: t(H) @ t(H).T,
    linalg.orthonormal: lambda t, columns: torch.linalg.qr(t(columns))[0],
}
