"""The PyTorch back end's array: a tensor that behaves as NumPy's arrays do.

Host arrays that meet one are copied to its device. Nothing comes back unless `on_host` asks.
"""

from collections.abc import Callable, Iterator
from functools import cache, partialmethod
from typing import Any

import numpy as np
import torch
from numpy.lib.mixins import NDArrayOperatorsMixin

from lae.support.arrays import on_host

FUNCTIONS: dict[Any, Callable[..., Any]] = {}  # NumPy's and ours, on tensors

_NAMES = "bool", "uint8", "int8", "int32", "int64", "float32", "float64"
TORCH_TYPES = {np.dtype(name): getattr(torch, name) for name in _NAMES}
_NUMPY_TYPES = {kind: name for name, kind in TORCH_TYPES.items()}

_SAME_NAME = """add subtract multiply divide matmul maximum minimum negative absolute sign sqrt exp
log sin tanh arcsinh square reciprocal greater greater_equal less less_equal not_equal
bitwise_and bitwise_or"""
_UFUNCS: dict[Any, Any] = {
    getattr(np, name): getattr(torch, name) for name in _SAME_NAME.split()
} | {
    np.equal: torch.eq,
    np.isfinite: lambda x, out: torch.isfinite(x),
    np.power: torch.pow,
    np.rint: torch.round,
    np.invert: torch.bitwise_not,
    np.vecdot: torch.linalg.vecdot,
}
_PRODUCTS = np.matmul, np.vecdot  # these do not widen their inputs by themselves


def tensor_of(value: Any, device: torch.device) -> torch.Tensor:
    """A type that PyTorch hardly supports becomes a float."""
    if isinstance(value, DeviceArray):
        value = value.tensor
    if isinstance(value, torch.Tensor):
        return value.to(device, None if value.dtype in _NUMPY_TYPES else torch.float32)
    array = np.asarray(value)
    if array.ndim == 2 and array.flags.fnc:  # the host would take long to transpose it
        return tensor_of(array.T, device).T
    kind = array.dtype if array.dtype in TORCH_TYPES else np.float64
    shared = torch.from_numpy(np.require(array, kind, ["C", "W"]))
    return shared.to(device, non_blocking=True, copy=True)


@cache
def _loop_type(ufunc: np.ufunc, *kinds: Any) -> torch.dtype:
    return TORCH_TYPES[ufunc.resolve_dtypes((*kinds, None))[0]]


def _kind(value: Any) -> Any:
    return (
        type(value)
        if type(value) in (int, float)
        else np.result_type(getattr(value, "dtype", value))
    )


class DeviceArray(NDArrayOperatorsMixin):
    def __init__(self, tensor: torch.Tensor) -> None:
        self.tensor = tensor

    @property
    def lae_device(self) -> str:
        return "torch:cpu" if self.tensor.is_cpu else str(self.tensor.device)

    dtype = property(lambda self: _NUMPY_TYPES[self.tensor.dtype])
    shape = property(lambda self: tuple(self.tensor.shape))
    ndim = property(lambda self: self.tensor.ndim)
    size = property(lambda self: self.tensor.numel())
    itemsize = property(lambda self: self.tensor.itemsize)
    nbytes = property(lambda self: self.tensor.nbytes)
    T = property(lambda self: DeviceArray(self.tensor.t()))

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("an array on a device comes to the host only through on_host")

    def __array_ufunc__(
        self, ufunc: Any, method: Any, *inputs: Any, out: Any = None, dtype: Any = None, **_: Any
    ) -> Any:
        if method != "__call__" or ufunc not in _UFUNCS:
            return NotImplemented
        kind = TORCH_TYPES[np.dtype(dtype)] if dtype else _loop_type(ufunc, *map(_kind, inputs))
        target = out[0].tensor if out and isinstance(out[0], DeviceArray) else None
        if target is not None and target.is_floating_point():
            kind = target.dtype
        tensors = [
            torch.tensor(each, dtype=kind) if np.isscalar(each) else self.beside(each)
            for each in inputs
        ]
        # Beside an array of that type a narrower one is widened as it is read, which saves a pass.
        leads = ufunc not in _PRODUCTS and any(t.ndim and t.dtype == kind for t in tensors)
        tensors = [
            t if leads and torch.promote_types(t.dtype, kind) == kind else t.to(kind)
            for t in tensors
        ]
        result = DeviceArray(_UFUNCS[ufunc](*tensors, out=target))
        if out and target is None:
            out[0][...] = on_host(result)
        return out[0] if out else result

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function not in FUNCTIONS:
            raise TypeError(f"the PyTorch back end has no {function.__name__}")
        return self._wrapped(FUNCTIONS[function](self.beside, *args, **kwargs))

    def _wrapped(self, result: Any) -> Any:
        if isinstance(result, tuple | list):
            return [self._wrapped(each) for each in result]
        return DeviceArray(result) if isinstance(result, torch.Tensor) else result

    def beside(self, value: Any) -> torch.Tensor:
        return (
            value.tensor if isinstance(value, DeviceArray) else tensor_of(value, self.tensor.device)
        )

    def _index(self, index: Any) -> tuple[Any, ...]:
        def part(axis: int, each: Any) -> Any:
            if isinstance(each, slice) and (each.step or 1) < 0:
                each = np.arange(self.shape[axis])[each]
            if isinstance(each, np.ndarray) and each.dtype == bool:  # its size is known here
                (each,) = each.nonzero()
            return self.beside(each) if getattr(each, "ndim", 0) else each

        return tuple(part(*each) for each in enumerate(index if type(index) is tuple else (index,)))

    def __getitem__(self, index: Any) -> "DeviceArray":
        return DeviceArray(self.tensor[self._index(index)])

    def __setitem__(self, index: Any, value: Any) -> None:
        self.tensor[self._index(index)] = (
            value if type(value) in (int, float) else self.beside(value)
        )

    def __len__(self) -> int:
        return len(self.tensor)

    def __iter__(self) -> Iterator["DeviceArray"]:
        return map(DeviceArray, self.tensor)

    def __bool__(self) -> bool:
        return bool(self.tensor)

    def __float__(self) -> float:
        return float(self.tensor)

    def __deepcopy__(self, memo: Any) -> "DeviceArray":
        return self.copy()

    def __reduce__(self) -> Any:
        return np.asarray, (on_host(self),)

    def astype(self, dtype: Any, order: str = "K", copy: bool = True) -> "DeviceArray":
        return DeviceArray(self.tensor.to(TORCH_TYPES[np.dtype(dtype)], copy=copy))

    def view(self, dtype: Any) -> "DeviceArray":
        return DeviceArray(self.tensor.view(TORCH_TYPES[np.dtype(dtype)]))

    def copy(self) -> "DeviceArray":
        return DeviceArray(self.tensor.clone())

    def reshape(self, *shape: Any) -> "DeviceArray":
        return DeviceArray(self.tensor.reshape(*shape))

    def transpose(self, *axes: int) -> "DeviceArray":
        return DeviceArray(self.tensor.permute(axes))

    def _through(self, function: Any, *args: Any, **kwargs: Any) -> Any:
        return self.__array_function__(function, (), (self, *args), kwargs)

    all = partialmethod(_through, np.all)
    any = partialmethod(_through, np.any)
    argmax = partialmethod(_through, np.argmax)
    clip = partialmethod(_through, np.clip)
    diagonal = partialmethod(_through, np.diagonal)
    max = partialmethod(_through, np.max)
    mean = partialmethod(_through, np.mean)
    min = partialmethod(_through, np.min)
    std = partialmethod(_through, np.std)
    sum = partialmethod(_through, np.sum)
    var = partialmethod(_through, np.var)
