"""An estimator's attributes change all at once or not at all, whatever other threads do."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

Estimator = TypeVar("Estimator")
Method = TypeVar("Method", bound=Callable[..., Any])

# A lock for each estimator that is being fitted. One of its own would hinder copying it.
_writers: WeakValueDictionary[int, threading.Lock] = WeakValueDictionary()
_listing = threading.Lock()


def snapshot(estimator: Estimator) -> Estimator:
    """A shallow copy, which a later fit of either leaves alone."""
    twin = object.__new__(type(estimator))
    twin.__dict__ = vars(estimator).copy()
    return twin


def all_or_nothing(fit: Method) -> Method:
    """Fit a snapshot, and take its attributes on success. `fit` replaces them, and changes none."""

    @wraps(fit)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        with _listing:
            writer = _writers.setdefault(id(self), threading.Lock())
        with writer:
            fit(trial := snapshot(self), *args, **kwargs)
            self.__dict__ = vars(trial)
        return self

    return cast(Method, guarded)


def from_snapshot(method: Method) -> Method:
    """Answer from one state, even if another thread fits the estimator meanwhile."""

    @wraps(method)
    def steady(self: Any, *args: Any, **kwargs: Any) -> Any:
        return method(snapshot(self), *args, **kwargs)

    return cast(Method, steady)
