"""A model as one standard ONNX file: the graph of its own steps, with its labels."""

import json
import os
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from lae.backends.onnx_format import onnx_model
from lae.backends.onnx_graph import Graph, Node, Symbol, node
from lae.estimators.image import ImageClassifier
from lae.estimators.network import Network
from lae.layers.base import Layer
from lae.layers.conv import ConvAutoencoderLayer
from lae.steps.scaled import Scaled
from lae.support.atomic import atomic_path
from lae.support.images import with_channels
from lae.support.snapshots import snapshot


def to_onnx(model: Any, path: str | os.PathLike[str]) -> Any:
    """Write a fitted ELM model as one ONNX file, atomically.

    The input is `images` in float32, or a table's `rows` in float64. A classifier gives `labels`,
    then `probabilities`. A regressor gives `predictions`.

    Parameters
    ----------
    model : estimator
        Any ELM model that stacks only lae's own layers.
    path : str or path

    Returns
    -------
    onnx.ModelProto
        What was written.

    Examples
    --------
    >>> import lae
    >>> X, y, X_test, y_test = lae.load_dataset("digits")
    >>> model = lae.make_model("elm", random_state=0).fit(X, y)
    >>> [port.name for port in lae.to_onnx(model, "digits.onnx").graph.output]
    ['labels', 'probabilities']
    """
    if not isinstance(model, Network):
        raise ValueError(f"only ELM models can be exported, not a {type(model).__name__}")
    model, graph = snapshot(model), Graph()
    notes: dict[str, Any] = {}
    readout = model._readout
    if foreign := [type(each).__name__ for each in model.layers_ if not isinstance(each, Layer)]:
        raise ValueError(f"only lae's own layers can be exported, not a {foreign[0]}")
    rows = _images(model, graph) if _reads_images(model) else _table(model, graph, notes)
    X = Scaled(rows)
    for layer in model.layers_:
        X = layer.program_.apply(X)
    scores = readout.program.apply(X).codes
    # Rounding to bytes would turn a missing value into a plausible answer.
    scores = scores + np.sum(0 * rows, axis=1, keepdims=True)
    if is_classifier(model):
        notes["classes"] = model.classes_.tolist()
        outputs = _answers(scores / readout.temperature, np.array(notes["classes"]))
    else:
        outputs = {"predictions": scores.reshape(-1, *model.target_shape_)}
    exported = _with_weights(graph, outputs)
    for key, note in notes.items():
        exported.metadata_props.add(key=key, value=json.dumps(note))
    with atomic_path(path) as scratch:
        scratch.write_bytes(exported.SerializeToString())
    return exported


def _reads_images(model: Any) -> bool:
    """A table with a square number of columns has an `image_shape_` too."""
    shape = getattr(model, "image_shape_", None) or ()
    is_local = any(
        first.positions_ is not None or isinstance(first, ConvAutoencoderLayer)
        for first in model.layers_[:1]
    )
    return len(shape) == 3 or (bool(shape) and (is_local or isinstance(model, ImageClassifier)))


def _images(model: Any, graph: Graph) -> Any:
    """In the layout that the model was trained on."""
    like = np.zeros((0, *model.image_shape_), np.float32)
    if getattr(model, "channels_first_", False):
        like = like.reshape(0, *with_channels(model.image_shape_)).transpose(0, 3, 1, 2)
        return np.transpose(graph.input("images", like), (0, 2, 3, 1)).reshape(
            -1, model.n_features_in_
        )
    return graph.input("images", like).reshape(-1, model.n_features_in_)


def _table(model: Any, graph: Graph, notes: dict[str, Any]) -> Any:
    """The numbers, then 0 or 1 for each category, as `lae train` read them."""
    columns = getattr(model, "training_set_", {}).get("columns") or {}
    texts = {name: levels for name, levels in columns.items() if levels}
    names = [name for name, levels in columns.items() if levels is None]
    if names := names or list(getattr(model, "feature_names_in_", ())):
        notes["columns"] = names
    n_numbers, blocks = model.n_features_in_ - sum(map(len, texts.values())), []
    if n_numbers:
        blocks.append(graph.input("rows", np.zeros((0, n_numbers))))
    if texts:
        notes["categories"], levels = texts, np.concatenate(list(texts.values()))
        places = np.repeat(range(len(texts)), list(map(len, texts.values())))
        cells = np.take(
            graph.input("categories", np.zeros((0, len(texts)), object)), places, axis=1
        )
        blocks.append(node("Equal", np.zeros(cells.shape, bool), cells, levels.astype(object)))
    return np.concatenate([block.astype(np.float64) for block in blocks], axis=1)


def _answers(logits: Any, classes: np.ndarray) -> dict[str, Symbol]:
    classes = classes.astype(object) if classes.dtype.kind == "U" else classes
    if classes.dtype.kind not in "Obif":
        raise ValueError(f"only numbers and text can be exported as labels, not {classes.dtype}")
    best = node("ArgMax", np.zeros(0, np.int64), logits, axis=1, keepdims=0)
    return {
        "labels": node("Gather", classes[:0], classes, best),
        "probabilities": node("Softmax", logits.like, logits).astype(np.float32),
    }


def _with_weights(graph: Graph, outputs: dict[str, Any]) -> Any:
    """Weights are written as they are stored, and the runtime widens them when it loads."""
    constants: list[Any] = list(graph.literals.items())
    nodes = []
    for name, (array, dtype) in graph.arrays.items():
        if array.dtype != dtype:
            nodes.append(Node("Cast", (f"stored_{name}",), name, (("to", dtype),)))
            name = f"stored_{name}"
        constants.append(((array.dtype, array), name))
    nodes += graph.nodes + [Node("Identity", (y.name,), name) for name, y in outputs.items()]
    return onnx_model(
        nodes,
        [(x.name, x.dtype, ("n", *x.shape[1:])) for x in graph.inputs],
        [(name, y.dtype, ("n", *y.shape[1:])) for name, y in outputs.items()],
        constants,
    )
