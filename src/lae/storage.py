"""Saved models: one .npz file, with a JSON description and no pickle. See docs/library.md."""

import json
import os
import zipfile
import zlib
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

import lae
from lae import catalog
from lae.atomic import write_arrays
from lae.layers.base import Layer
from lae.network import Network
from lae.readout import Output

FORMAT_VERSION = 1
_READOUT = ("beta", "intercept", "relative_ridge", "absolute_ridge", "temperature")


def save(model: BaseEstimator, path: str | os.PathLike[str]) -> None:
    """Write a fitted lae estimator to exactly `path`, atomically."""
    arrays: dict[str, np.ndarray] = {}
    description = _encode(model, arrays)
    check_is_fitted(model)
    write_arrays(path, lae_format=FORMAT_VERSION, model=json.dumps(description), **arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that `save` wrote. Nothing in the file is executed."""
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                version = int(arrays["lae_format"])
                if version <= FORMAT_VERSION:
                    return _decode(json.loads(str(arrays["model"])), arrays)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
            raise ValueError(f"{path} is truncated, damaged or not a saved lae model") from error
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise ValueError(f"{path} is not a model saved by lae") from error
    raise ValueError(
        f"{path} has format version {version}, and this lae reads up to {FORMAT_VERSION}: "
        "upgrade to a newer lae"
    )


def _estimator_class(name: str) -> type[BaseEstimator] | None:
    kinds = (kind for model in catalog.MODELS.values() for kind, _ in model.layers)
    if kind := next((kind for kind in kinds if kind.endswith(f".{name}")), None):
        return catalog.layer_class(kind)
    found = getattr(lae, name) if name in lae.__all__ else None
    return found if isinstance(found, type) else None


def _encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """JSON for `value`. Anything but a scalar becomes {kind: content}."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # a seed that has been used; predictions do not depend on it
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": [_encode(item, arrays) for item in value]}
    if isinstance(value, np.ndarray):
        arrays[key := f"array_{len(arrays)}"] = value
        return {"array": key}
    if isinstance(value, list | tuple):
        return {"list" if isinstance(value, list) else "tuple": [_encode(v, arrays) for v in value]}
    if isinstance(value, dict):
        return {"dict": [[_encode(k, arrays), _encode(v, arrays)] for k, v in value.items()]}
    if _estimator_class(type(value).__name__) is not type(value):
        raise TypeError(f"only lae's own estimators can be saved, not a {type(value).__name__}")
    state = {
        "class": type(value).__name__,
        "params": value.get_params(deep=False),
        "fitted": {k: v for k, v in vars(value).items() if k.endswith("_") and k[0] != "_"},
    }
    if isinstance(value, Network):
        state["readout"] = {name: getattr(value._output, name) for name in _READOUT}
    return {"estimator": _encode(state, arrays)}


def _decode(node: Any, arrays: Any) -> Any:
    if not isinstance(node, dict):
        return node
    ((kind, content),) = node.items()
    if kind == "array":
        return arrays[content]
    if kind == "dict":
        return {_decode(key, arrays): _decode(value, arrays) for key, value in content}
    if kind == "estimator":
        return _estimator(_decode(content, arrays))
    items = [_decode(item, arrays) for item in content]
    return (
        np.array(items, object)
        if kind == "objects"
        else {"list": list, "tuple": tuple}[kind](items)
    )


def _estimator(state: dict[str, Any]) -> BaseEstimator:
    if (estimator_class := _estimator_class(state["class"])) is None:
        raise ValueError(f"unknown estimator {state['class']!r}")
    estimator = estimator_class(**state["params"])
    vars(estimator).update(state["fitted"])
    if isinstance(estimator, Network):
        estimator.restore(Output(*(state["readout"][name] for name in _READOUT)))
    if isinstance(estimator, Layer) and state["fitted"]:
        estimator.prepare()
    return estimator
