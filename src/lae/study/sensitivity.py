"""How much each setting matters: the error on held-out training rows, one setting at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone

import lae
from lae.study.records import Part
from lae.study.tuning import FIELD_AREAS, RECTANGLE_COUNTS, held_out_and_rest

_RIDGE_FACTORS = 0.01, 0.1, 10, 100
_READOUT_FACTORS = 1e-4, 1e-2, 1e2, 1e4, 1e6
_GAIN_FACTORS = 0.25, 0.5, 2, 4
_ROW_SHARES = 0.05, 0.1, 0.25, 0.5  # of the usual number; all rows are tried too

Change = tuple[str, float, dict[str, Any]]  # a setting, its value, and the model's parameters


def run(
    name: str, arguments: dict[str, Any], seed: int, train: Part, rows: int, held_out: int
) -> list[dict[str, Any]]:
    """A row for each setting and value. Those at the model's own settings are marked `default`."""
    (X, y), model = train, lae.make_model(name, **arguments, random_state=seed)
    held, rest = held_out_and_rest(len(X), held_out)
    rows = min(rows, len(rest))

    def error(model: lae.ImageClassifier, n_rows: int = rows) -> float:
        return 100 * (1 - model.fit(X[rest[:n_rows]], y[rest[:n_rows]]).score(X[held], y[held]))

    usual = error(model)
    trials: list[tuple[str, float, float, bool]] = [("rows", rows, usual, True)]
    for n_rows in sorted({*(int(share * rows) for share in _ROW_SHARES), len(rest)} - {rows}):
        if len(np.unique(y[rest[:n_rows]])) == len(model.classes_):
            trials.append(("rows", n_rows, error(clone(model), n_rows), False))
    for setting, value, params in _changes(model):
        changed = error(clone(model).set_params(**params)) if params else usual
        trials.append((setting, value, changed, not params))
    return [dict(zip(("setting", "value", "error", "default"), t, strict=True)) for t in trials]


def _changes(model: lae.ImageClassifier) -> Iterator[Change]:
    """Around a fitted model's own values, which come with no parameters."""
    (*front, layer), ridge = model.layers_, float(1 / model.C_)
    own = layer.get_params()

    def in_layer(**settings: Any) -> dict[str, Any]:
        return {"layer_params": [*(each.get_params() for each in front), own | settings]}

    yield "readout_ridge", ridge, {}
    for factor in _READOUT_FACTORS if ridge else ():
        yield "readout_ridge", ridge * factor, {"C": 1 / (ridge * factor), "R3": None}
    for setting, factors in ("ae_ridge", _RIDGE_FACTORS), ("gain", _GAIN_FACTORS):
        if own.get(setting):
            yield setting, own[setting], {}
            for value in (own[setting] * factor for factor in factors):
                yield setting, value, in_layer(**{setting: value})
    if "n_fields" in own:
        usual = own["n_fields"] or own["n_hidden"] / len(model.classes_) / own["nodes_per_field"]
        yield "n_fields", usual, {}
        yield from (("n_fields", n, in_layer(n_fields=n)) for n in RECTANGLE_COUNTS if n != usual)
    if "field_area" in own:
        for area in dict.fromkeys([usual_area := tuple(own["field_area"]), *FIELD_AREAS]):
            params = {} if area == usual_area else in_layer(field_area=area)
            yield "field_area", 100 * (area[0] * area[1]) ** 0.5, params
