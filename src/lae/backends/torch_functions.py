"""NumPy's functions in PyTorch. Each first takes `t`, which gives any array as a tensor."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lae.backends.torch_array import TORCH_TYPES

ToTensor = Callable[[Any], Tensor]


def _type(dtype: Any) -> torch.dtype:
    return TORCH_TYPES[np.dtype(dtype)]


def _common(tensors: list[Tensor], dtype: Any = None) -> list[Tensor]:
    kind = _type(dtype) if dtype else reduce(torch.promote_types, (x.dtype for x in tensors))
    return [x.to(kind) for x in tensors]


def _reduction(function: Callable[..., Tensor], in_floats: bool = False) -> Callable[..., Tensor]:
    def reduced(
        t: ToTensor, x: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False
    ) -> Tensor:
        x = t(x)
        if dtype or (in_floats and not x.is_floating_point()):
            x = x.to(_type(dtype))
        result = function(x, dim=tuple(range(x.ndim)) if axis is None else axis, keepdim=keepdims)
        return result.to(x.dtype) if dtype else result

    return reduced


def _average(t: ToTensor, x: Any, axis: int, weights: Any) -> Tensor:
    assert axis == 0
    return (
        t(x).mean(0)
        if weights is None
        else torch.matmul(*_common([t(weights), t(x)])) / weights.sum()
    )


def _concatenate(t: ToTensor, parts: Any, axis: int = 0, out: Any = None) -> Tensor:
    joined = torch.cat([t(part) for part in parts], axis)
    return joined if out is None else t(out).copy_(joined)


def _where(t: ToTensor, condition: Any, *choices: Any) -> Tensor:
    yes, no = (each if type(each) in (int, float) else t(each) for each in choices)
    return torch.where(t(condition), yes, no)


def _einsum(
    t: ToTensor, formula: str, *arrays: Any, dtype: Any = None, casting: str = ""
) -> Tensor:
    if formula == "kk->k":
        return t(arrays[0]).diagonal()  # a view, as in NumPy
    tensors, (inputs, output) = _common(list(map(t, arrays)), dtype), formula.split("->")
    if inputs == f"{inputs[:2]},{inputs[:2]}":  # PyTorch would make many tiny products of it
        return torch.linalg.vecdot(*tensors, dim=1 - inputs.index(output))
    return torch.einsum(formula, *tensors)


def _new(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def new(t: Any, shape: Any, dtype: Any = None) -> Tensor:
        return function(shape, dtype=_type(dtype), device=t.__self__.tensor.device)

    return new


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.all: _reduction(torch.all),
    np.any: _reduction(torch.any),
    np.argmax: _reduction(torch.argmax),
    np.max: _reduction(torch.amax),
    np.min: _reduction(torch.amin),
    np.sum: _reduction(torch.sum),
    np.mean: _reduction(torch.mean, in_floats=True),
    np.std: _reduction(partial(torch.std, correction=0), in_floats=True),
    np.var: _reduction(partial(torch.var, correction=0), in_floats=True),
    np.linalg.norm: _reduction(torch.linalg.vector_norm),
    np.average: _average,
    np.concatenate: _concatenate,
    np.where: _where,
    np.einsum: _einsum,
    np.empty: _new(torch.empty),
    np.zeros: _new(torch.zeros),
    np.empty_like: lambda t, x: torch.empty_like(t(x)),
    np.zeros_like: lambda t, x: torch.zeros_like(t(x)),
    np.clip: lambda t, x, low, high: t(x).clamp(low, high),
    np.column_stack: lambda t, parts: torch.column_stack([t(part) for part in parts]),
    np.stack: lambda t, parts, axis: torch.stack([t(part) for part in parts], axis),
    np.split: lambda t, x, places: torch.tensor_split(t(x), places.tolist()),
    np.diagonal: lambda t, x: t(x).diagonal(),
    np.moveaxis: lambda t, x, source, target: t(x).movedim(source, target),
    np.outer: lambda t, a, b: torch.outer(t(a), t(b)),
    np.take: lambda t, x, indices, axis: t(x).index_select(axis, t(indices)),
    np.tile: lambda t, x, count: t(x).repeat(count),
    np.linalg.eigh: lambda t, x: tuple(torch.linalg.eigh(t(x))),
    np.linalg.qr: lambda t, x: tuple(torch.linalg.qr(t(x))),
}
