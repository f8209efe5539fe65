"""Layers one above the other: lae's own, or any transformers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_array

from lae.layers.base import Layer
from lae.layers.examples import MAX_LEARNING_ROWS, Examples
from lae.steps.scaled import Scaled, in_tiles
from lae.support.arrays import CPU
from lae.support.images import check_stated_shape, upright

Sampler = Callable[[int, np.random.Generator], Examples]  # as `Examples.sample`


def learn_stack(layers: list[Any], sample: Sampler, rng: np.random.Generator) -> Examples:
    """Fit the layers one above the other, and return the rows that the first one was given."""
    for layer in layers:
        _seed(layer, int(rng.integers(2**31)))
    wanted = [getattr(layer, "learning_rows", MAX_LEARNING_ROWS) for layer in layers]
    first = examples = sample(max(wanted, default=1), rng)
    for depth, layer in enumerate(layers):
        if depth:
            examples = _passed_through(layers[depth - 1], examples.sample(max(wanted[depth:]), rng))
        if not isinstance(layer, Layer):
            layer.fit(examples.X.on(CPU).values(), examples.classes)
            continue
        if stated := getattr(layer, "image_shape", None):
            check_stated_shape(stated, examples.X.width)
            if upright(shape := tuple(stated)) != shape:
                raise ValueError(
                    f"a stacked layer's image_shape has its channels last, not {shape}: "
                    "give this one to the classifier"
                )
            examples = replace(examples, image_shape=shape, positions=None)
        layer.learn(examples)
    return first


def activations(layers: list[Any], X: Scaled) -> Scaled:
    """One tile of rows, after each layer in turn."""
    for layer in layers:
        if isinstance(layer, Layer):
            X = layer.program_(X)
        else:
            H = check_array(layer.transform(X.on(CPU).values()), dtype=np.float64, copy=True)
            X = Scaled(H).on(X.lae_device)
    return X if layers else Scaled(X.values())


def _seed(layer: Any, seed: int) -> None:
    """Seed whatever has no seed in a layer, such as the steps of a pipeline."""
    unseeded = [
        name
        for name, value in layer.get_params().items()
        if value is None and name.rpartition("__")[2] == "random_state"
    ]
    layer.set_params(**{name: seed + index for index, name in enumerate(unseeded)})


def _passed_through(layer: Any, examples: Examples) -> Examples:
    X = in_tiles(partial(activations, [layer]), examples.X)
    if not isinstance(layer, Layer) and X.width == examples.X.width:  # such as a scaler
        return replace(examples, X=X)
    shape, positions = getattr(layer, "output_shape_", None), getattr(layer, "positions_", None)
    return replace(examples, X=X, image_shape=shape, positions=positions, are_maps=bool(shape))
