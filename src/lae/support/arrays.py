"""What code that may be given another back end's arrays needs, whichever that is."""

import sys
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
CPU = "cpu"


def operation(reference: Function) -> Function:
    """Another back end overrides it as it does NumPy's functions, if its array comes first."""

    @wraps(reference)
    def dispatch(first: Any, *rest: Any) -> Any:
        if isinstance(first, np.ndarray):
            return reference(first, *rest)
        return first.__array_function__(dispatch, (type(first),), (first, *rest), {})

    return cast(Function, dispatch)


def device_of(array: Any) -> str:
    return getattr(array, "lae_device", CPU)


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def on_host(value: Any) -> Any:
    """A device's array or a tensor as NumPy's, and anything else as it is."""
    if is_tensor(value):
        value = value.detach().cpu()
        return (
            value.float() if value.is_floating_point() and value.itemsize < 4 else value
        ).numpy()
    return value if device_of(value) == CPU else on_host(value.tensor)


def with_arrays(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of nested dataclasses and tuples, with each array changed."""
    if is_dataclass(value) and not isinstance(value, type):
        parts = {each.name: getattr(value, each.name) for each in fields(value)}
        return replace(value, **{name: with_arrays(part, change) for name, part in parts.items()})
    if type(value) is tuple:
        return tuple(with_arrays(item, change) for item in value)
    return change(value) if hasattr(value, "ndim") else value
