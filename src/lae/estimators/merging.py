"""One model from several that share their layers."""

import hashlib
import json
import warnings
from collections.abc import Iterable
from typing import Any

import joblib
import numpy as np
from sklearn.base import is_classifier

from lae.estimators.network import Network
from lae.storage.encoding import encode
from lae.support.snapshots import snapshot

_SHAPE = "n_features_in_", "image_shape_", "channels_first_"


def merge(models: Iterable[Any]) -> Any:
    """Combine models that share their layers into a new one, which has learned all their rows.

    Parameters
    ----------
    models : iterable of fitted ELM models
        Start each from the same `fit_layers`, since a row that two of them have learned counts
        twice. They may have seen different classes.

    Returns
    -------
    estimator
        With the first one's settings.

    Examples
    --------
    >>> import copy, lae
    >>> X, y, X_test, y_test = lae.load_dataset("digits")
    >>> layers = lae.make_model("rf-c2elm", random_state=0).fit_layers(X, y)
    >>> shards = [copy.copy(layers).partial_fit(X[k], y[k]) for k in (y < 5, y >= 5)]
    >>> lae.merge(shards).score(X_test, y_test) > 0.97
    True
    """
    if isinstance(models, Network) or not (models := list(models)):
        raise ValueError("merge takes a list of models")
    for number, model in enumerate(models, start=1):
        if not (isinstance(model, Network) and hasattr(model, "_training")):
            raise ValueError(f"model {number} is not an ELM model with fitted layers")
        if not model.can_learn:
            raise ValueError(f"model {number} was saved frozen, and holds no training sums")
        if getattr(model, "class_weight", None) == "balanced":
            raise ValueError(f"model {number} was balanced on its own rows: give class weights")
    merged, *others = models = list(map(snapshot, models))
    expected = _what_rows_become(merged)
    for number, other in enumerate(others, start=2):
        for name, found in _what_rows_become(other).items():
            if found != expected[name]:
                raise ValueError(
                    f"models 1 and {number} have different {name}: start each from one model, "
                    "after its fit_layers"
                )
    if is_classifier(merged):
        for other in others:
            merged._add_classes(other.classes_)
        for other in others:
            other._add_classes(merged.classes_)
    merged._go_on_with(merged._sums.merge(*(other._sums for other in others)))
    if records := [each.training_set_ for each in models if hasattr(each, "training_set_")]:
        trained = np.unique(np.concatenate([record["trained"] for record in records]))
        if len(trained) < 0.9 * sum(len(record["trained"]) for record in records):
            warnings.warn("these models share training rows, which now count twice", stacklevel=2)
        merged.training_set_ = records[0] | {"trained": trained}
    return merged


def _what_rows_become(model: Any) -> dict[str, Any]:
    layers = [getattr(layer, "program_", layer) for layer in model.layers_]
    fitted = vars(model)
    return {
        "kinds of readout": (is_classifier(model), type(model._sums)),
        "shapes of input": [fitted.get(name) for name in _SHAPE],
        "columns": (
            list(fitted.get("feature_names_in_", ())),
            list((fitted.get("training_set_", {}).get("columns") or {}).items()),
        ),
        "shapes of target": fitted.get("target_shape_"),
        "layers": _fingerprint([*layers, getattr(model._sums, "lift", None)]),
    }


def _fingerprint(value: Any) -> str:
    """The same after saving and loading."""
    description = encode(value, aside := dict[str, Any](), whole=True)
    digest = hashlib.sha256(json.dumps(description).encode())
    for each in aside.values():
        is_array = isinstance(each, np.ndarray)
        digest.update(each.tobytes() if is_array else joblib.hash(each).encode())
    return digest.hexdigest()
