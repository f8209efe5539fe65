"""Dask collections, recognised and answered without importing Dask for anyone else."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


def is_lazy(X: Any) -> bool:
    return hasattr(X, "__dask_graph__") and X.__dask_graph__() is not None


def over_blocks(method: Method) -> Method:
    """Given a Dask collection, return a Dask array that answers each block where it lies."""

    @wraps(method)
    def mapped(self: Any, X: Any) -> Any:
        if not is_lazy(X):
            return method(self, X)
        from lae.support.blocks import Blocks

        return Blocks(X).answers(self._frozen(), method.__name__)

    return cast(Method, mapped)
