"""The table of models. The library, the command line and the workflow all read it.

A row names the layers and the settings that define the model. A layer is a class of `lae.layers`,
or "file.Class" for one in a file of its own in that folder. `tuned.json`, which the workflow's
`tune` target writes, adds the settings that were chosen on held-out rows.
This module imports nothing heavy, so that `lae --help` and the Snakefile start at once.
"""

import json
from functools import cache
from importlib import import_module
from importlib.resources import files
from typing import Any, NamedTuple

FIRST_LAYER_NODES = 700  # of the multilayer models, as in the paper
DATASETS = ("mnist", "fashion-mnist", "kmnist", "digits")
DEFAULT_MODEL = "conv-kelm"
PRESETS = ("tuned", "paper")
PAPER_MODELS = ("elm", "elm-ae", "c2elm", "rf-c2elm", "ml-elm", "ml-c2elm", "ml-rf-c2elm", "rf-elm")

LayerSpec = tuple[str, dict[str, Any]]


class Model(NamedTuple):
    layers: tuple[LayerSpec, ...]
    n_hidden: int | None = 1000  # of the last layer, by default. None with a kernel readout
    extension: bool = False  # ours, not the paper's
    in_curves: bool = True  # in Figure 2 or, with several dense layers, in Figures 4 and 5

    @property
    def n_dense(self) -> int:
        """The layers that have a number of nodes. They come last."""
        return sum(kind != "ConvAutoencoderLayer" for kind, _ in self.layers)


def _twice(layer: LayerSpec) -> tuple[LayerSpec, LayerSpec]:
    return layer, layer


_REDUCED = {
    "n_filters": (16, 64),
    "filter_size": (3, 2),
    "threshold": (0.0, 0.25),
    "whitening_floor": (3.0, 0.3),
    "pool_width": 0.65,
    "n_axes": 384,
}

MODELS = {
    "elm": Model((("RandomLayer", {}),)),
    "elm-ae": Model((("AutoencoderLayer", {}),)),
    "c2elm": Model((("AutoencoderLayer", {"by_class": True, "pooled_block": True}),)),
    "rf-c2elm": Model((("LocalAutoencoderLayer", {"bias": 1.0}),)),
    "ml-elm": Model(_twice(("AutoencoderLayer", {"orthogonal": True, "bias": 0.0}))),
    "ml-c2elm": Model(_twice(("AutoencoderLayer", {"by_class": True}))),
    "ml-rf-c2elm": Model(_twice(("LocalAutoencoderLayer", {}))),
    "rf-elm": Model((("PatchLayer", {}),), in_curves=False),
    "rf-elm-ae": Model(
        (("LocalAutoencoderLayer", {"by_class": False}),), extension=True, in_curves=False
    ),
    "conv-lae": Model(
        (
            ("ConvAutoencoderLayer", {}),
            ("RandomLayer", {"activation": "relu6", "scaling": "centre"}),
        ),
        n_hidden=4000,
        extension=True,
        in_curves=False,
    ),
    "conv-kelm": Model(
        (("ConvAutoencoderLayer", _REDUCED),), None, extension=True, in_curves=False
    ),
}
KERNEL_MODELS = [name for name, model in MODELS.items() if not model.n_dense]
TUNED_MODELS = [name for name in MODELS if name not in KERNEL_MODELS]


def layer_class(kind: str) -> Any:
    module, _, name = f"lae.layers.{kind}".rpartition(".")
    return getattr(import_module(module), name)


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
