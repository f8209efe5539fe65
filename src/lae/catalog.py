"""The table of models. The library, the command line and the workflow all read it.

A row names the layers and the settings that define the model. `tuned.json`, which the workflow's
`tune` target writes, adds the settings that were chosen on held-out rows. `paper.json` does so
for the preset that follows the paper to the letter.
This module imports nothing heavy, so that `lae --help` and the Snakefile start at once.
"""

import json
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

FIRST_LAYER_NODES = 700  # of the multilayer models, as in the paper
DATASETS = ("mnist", "fashion-mnist", "kmnist", "digits")
DEFAULT_MODEL = "conv-lae"
PRESETS = ("tuned", "paper")
PAPER_MODELS = ("elm", "elm-ae", "c2elm", "rf-c2elm", "ml-elm", "ml-c2elm", "ml-rf-c2elm")

LayerSpec = tuple[str, dict[str, Any]]


class Model(NamedTuple):
    layers: tuple[LayerSpec, ...]
    n_hidden: int = 1000  # of the last layer, by default
    extension: bool = False  # ours, not the paper's

    @property
    def n_dense(self) -> int:
        """The layers that have a number of nodes. They come last."""
        return sum(kind != "ConvAutoencoderLayer" for kind, _ in self.layers)


def _twice(layer: LayerSpec) -> tuple[LayerSpec, LayerSpec]:
    return layer, layer


MODELS = {
    "elm": Model((("RandomLayer", {}),)),
    "elm-ae": Model((("AutoencoderLayer", {}),)),
    "c2elm": Model((("AutoencoderLayer", {"by_class": True, "pooled_block": True}),)),
    "rf-c2elm": Model((("LocalAutoencoderLayer", {"bias": 1.0}),)),
    "ml-elm": Model(_twice(("AutoencoderLayer", {"orthogonal": True, "bias": 0.0}))),
    "ml-c2elm": Model(_twice(("AutoencoderLayer", {"by_class": True}))),
    "ml-rf-c2elm": Model(_twice(("LocalAutoencoderLayer", {}))),
    "rf-elm": Model((("PatchLayer", {}),)),
    "rf-elm-ae": Model((("LocalAutoencoderLayer", {"by_class": False}),), extension=True),
    "conv-lae": Model(
        (
            ("ConvAutoencoderLayer", {}),
            ("RandomLayer", {"activation": "relu6", "scaling": "centre"}),
        ),
        n_hidden=4000,
        extension=True,
    ),
}


@cache
def tuned(name: str) -> dict[str, Any]:
    """{"noise": the automatic ridge's factor, "layers": a dict of settings for each layer}."""
    untuned = {"noise": 0.05, "layers": [{}] * len(MODELS[name].layers)}
    return json.loads((files("lae") / "tuned.json").read_text("utf-8")).get(name, untuned)


def layer_specs(name: str) -> list[LayerSpec]:
    """Each layer's class name, with its tuned and its defining settings."""
    return [
        (kind, {**chosen, **defining})
        for (kind, defining), chosen in zip(MODELS[name].layers, tuned(name)["layers"], strict=True)
    ]


@cache
def paper(name: str) -> dict[str, Any]:
    """{"R3": the readout's absolute ridge, "layers": what the text leaves open in each layer}."""
    return json.loads((files("lae") / "paper.json").read_text("utf-8"))[name]


def paper_layer_specs(name: str) -> list[LayerSpec]:
    """Each layer as the paper states it: uniform weights and biases, and only X standardised."""
    specs = []
    for depth, (kind, defining) in enumerate(MODELS[name].layers):
        plain = {"literal": True, "gain": 1.0, "bias": 1.0, "scaling": "none" if depth else "image"}
        specs.append((kind, {**plain, **paper(name)["layers"][depth], **defining}))
    return specs
