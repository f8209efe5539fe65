"""Bring what release 0.1.0 stored to today's state: files of format version 1, and pickles.

Those pickles name modules that are gone. `lae/__init__.py` sends their imports here.
"""

from collections import namedtuple
from dataclasses import fields, replace
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

import lae
from lae.estimators.network import Network
from lae.layers.dense import DenseLayer
from lae.ridge.gram import Gram
from lae.ridge.readout import Readout
from lae.ridge.rows import Rows
from lae.ridge.sample import RowSample
from lae.ridge.sums import Sums
from lae.steps import columns, maps
from lae.steps.dense import Multiply, Scaling, dense_steps
from lae.steps.program import Program, Step
from lae.steps.scaled import Scaled
from lae.support.images import with_channels

# The automatic ridge's factors, which that release read from its own files. The others were 0.05.
_NOISE = {"elm-ae": 0.01, "rf-elm": 0.01, "rf-elm-ae": 0.01, "c2elm": 0.02, "rf-c2elm": 0.02}
_NOISE |= dict.fromkeys(["ml-elm", "ml-c2elm", "ml-rf-c2elm"], 0.005)
_GONE = ("coded", "gram", "models", "network", "projection", "readout", "stacked", "tabular")


class _Old:
    """Takes the attributes of an object whose class is gone."""


class _OldModule(Loader):
    def exec_module(self, module: ModuleType) -> None:
        parts = "Coded Gram Output Projection Readout Rows RowSample RowStream Scaling _Training"
        vars(module).update(dict.fromkeys(parts.split(), _Old))
        for name in "ELMClassifier", "ELMRegressor", "ImageClassifier", "StackedClassifier":
            setattr(module, name, getattr(lae, name))
        vars(module)["_IntegerForm"] = namedtuple("_IntegerForm", "weights column_terms")


def old_module(name: str) -> ModuleSpec | None:
    return ModuleSpec(name, _OldModule()) if name.removeprefix("lae.") in _GONE else None


def from_file(estimator: Any, state: dict[str, Any]) -> dict[str, Any]:
    settings, fitted = state["params"], state["fitted"]
    if steps := _steps(estimator, settings, fitted):
        fitted["program_"] = Program((*steps,), settings["precision"])
    if isinstance(estimator, Network) and "layers_" in fitted:
        fitted.setdefault("noise_", _NOISE.get(settings.get("model"), 0.05))
        if state["readout"]:
            fitted["readout"] = Readout(**state["readout"])
    return state


def from_pickle(estimator: Any, attributes: dict[str, Any]) -> dict[str, Any]:
    """Its parameters and its other attributes stand together, which `_restore` allows."""
    fitted, readout = dict(attributes), None
    if projection := fitted.pop("_projection", None):  # the parameters may have changed since
        scaling = "image" if projection.scaling.per_row else "none"
        attributes = attributes | vars(projection) | {"scaling": scaling}
    fitted.pop("_bends_", None)  # an image's distortions now follow from the image
    if isinstance(fitted.get("_training"), _Old):
        training = fitted.pop("_training")
        fitted["sums"] = training.readout and _sums(training.readout)
        if old := training.output:
            known = vars(old) | {
                "temperature": getattr(old, "calibration", None) or old.temperature
            }
            readout = {
                field.name: known[field.name] for field in fields(Readout) if not field.kw_only
            }
    state = from_file(estimator, {"params": attributes, "fitted": fitted, "readout": readout})
    return {**state, "params": {}}


def _steps(layer: Any, settings: dict[str, Any], fitted: dict[str, Any]) -> list[Step]:
    """Takes the weights out of `fitted`."""
    take, precision = fitted.pop, settings.get("precision", "int8")
    if isinstance(layer, DenseLayer) and "W_" in fitted:
        scaling = Scaling(settings["scaling"].endswith("image"), take("mean_"), take("scale_"))
        return [*dense_steps(scaling, take("W_"), take("b_"), settings["activation"], precision)]
    if "evening_" in fitted:
        views = columns.Evening(*take("evening_")), columns.Standard(*take("standard_"))
        nodes = columns.node_branches(
            views, take("W_"), take("b_"), settings["activation"], precision
        )
        direct = columns.direct_branches(views, take("also_evened_"), take("direct_size_"))
        return [columns.Beside((*nodes, *direct * bool(fitted["n_direct_"])))]
    if "filters_" not in fitted:
        return []
    shape, stages = with_channels(fitted["image_shape_"]), len(fitted["filters_"])
    steps = maps.picture_steps(shape, settings["canvas"], settings["deskew"], precision)
    weights = zip(take("filters_"), take("thresholds_"), take("scales_"), strict=True)
    for stage, (filters, thresholds, scales) in enumerate(weights):
        filters = filters.astype(np.int8) if precision == "int8" else filters
        steps += [
            maps.Convolve(filters, settings["filter_size"][stage]),
            maps.Pool(thresholds, scales, settings["grid"][stage], settings["pool_width"]),
            *maps.rounding_steps(127 if stage == stages - 1 else 255, precision),
        ]
    return [*steps, Multiply(1 / 127)]


def _rows(old: Any) -> Rows:
    return Rows(Scaled(old.H.codes, old.H.step, old.H.offset, top=127), old.T, old.weights)


def _sums(old: Any) -> Sums:
    n_rows = old._weight_sum
    if not old._weights_are_counts:
        n_rows = n_rows**2 / old._weight_squares
    sample = RowSample(keeps_hidden=bool(old.sample))
    for part, _ in old.sample.parts if old.sample else ():
        # The inputs are gone, but equal ones had equal activations.
        sample = sample.add(_rows(part), part.H.codes)
    n_seen = sample.n_seen * old.sample.n_seen / old.sample.n_kept if sample.parts else [n_rows]
    sample = replace(sample, n_seen=np.rint(n_seen).astype(np.int64))
    if gram := old.stream.gram:
        same = {k: v for k, v in vars(gram).items() if k not in ("step", "dtype", "columns")}
        gram = Gram(gram.step, **same)
    held = tuple(map(_rows, old.stream.held))
    return Sums(sample, gram, held, round(n_rows), 1.0 if n_rows else None)
