"""Estimators and their parts as JSON, with the arrays set aside. docs/library.md has the format."""

from dataclasses import fields
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

import lae
from lae import catalog

FORMAT_VERSION = 2

Kind = TypeVar("Kind", bound=type)
_PARTS: dict[str, type] = {}


def stored(kind: Kind) -> Kind:
    """Let a dataclass or named tuple be stored. Its name and fields become part of the format."""
    _PARTS.setdefault(kind.__name__, kind)
    return kind


def estimator_class(name: str) -> Any:
    kinds = (kind for model in catalog.MODELS.values() for kind, _ in model.layers)
    if kind := next((kind for kind in kinds if kind.endswith(f".{name}")), None):
        return catalog.layer_class(kind)
    found = getattr(lae, name) if name in lae.__all__ else None
    return found if isinstance(found, type) else None


def encode(value: Any, aside: dict[str, Any], whole: bool) -> Any:
    """JSON for `value`. Anything but a scalar becomes {kind: content}.

    Only a `whole` state, which is for pickle, can set aside objects that are not arrays.
    """

    def inner(item: Any) -> Any:
        return encode(item, aside, whole)

    value, kind = value.item() if isinstance(value, np.generic) else value, type(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if _PARTS.get(kind.__name__) is kind:
        names = getattr(value, "_fields", None)
        names = [field.name for field in fields(value)] if names is None else names
        return {kind.__name__: {name: inner(getattr(value, name)) for name in names}}
    if isinstance(value, np.ndarray) and value.dtype == object and not whole:
        return {"objects": list(map(inner, value))}
    if kind in (list, tuple) or (
        isinstance(value, list | tuple) and not (whole or callable(value))
    ):
        return {"list" if isinstance(value, list) else "tuple": list(map(inner, value))}
    if isinstance(value, dict) and (kind is dict or not whole):
        return {"dict": [[inner(key), inner(item)] for key, item in value.items()]}
    if estimator_class(kind.__name__) is kind:
        return {"estimator": inner({"class": kind.__name__, **value._state(whole)})}
    if isinstance(value, np.ndarray) or whole:
        aside[key := f"array_{len(aside)}"] = value
        return {"array": key}
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # a seed that has been used; predictions do not depend on it
    raise TypeError(f"only lae's own estimators and steps can be saved, not a {kind.__name__}")


def decode(node: Any, aside: Any, version: int) -> Any:
    def inner(item: Any) -> Any:
        return decode(item, aside, version)

    if not isinstance(node, dict):
        return node
    ((kind, content),) = node.items()
    if kind == "array":
        return aside[content]
    if kind == "dict":
        return {inner(key): inner(item) for key, item in content}
    if kind in ("list", "tuple", "objects"):
        items = list(map(inner, content))
        return (
            items if kind == "list" else (*items,) if kind == "tuple" else np.array(items, object)
        )
    if kind != "estimator":
        return _PARTS[kind](**{name: inner(item) for name, item in content.items()})
    # The class comes first, since importing it declares its parts.
    estimator = object.__new__(estimator_class(dict(content["dict"])["class"]))
    state = inner(content)
    estimator._restore(migrations().from_file(estimator, state) if version == 1 else state)
    return estimator


def migrations() -> Any:
    """It builds today's parts from old ones, so it stands above them all and loads on demand."""
    return import_module("lae.migrations")
