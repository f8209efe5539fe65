"""The preset that follows the paper to the letter.

`paper.json`, which the workflow's `tune_paper` target writes, has what the text leaves open.
"""

import json
from functools import cache
from importlib.resources import files
from math import log
from typing import Any

from lae.catalog import MODELS, LayerSpec


@cache
def chosen(name: str) -> dict[str, Any]:
    """{"rows": those that it was tuned on, "by_nodes": the choices at each of several K}."""
    return json.loads((files("lae") / "paper.json").read_text("utf-8"))[name]


def nearest(name: str, n_hidden: int) -> dict[str, Any]:
    """{"R3": the readout's ridge, "layers": what the text leaves open}, from the nearest K."""
    by_nodes = chosen(name)["by_nodes"]
    return by_nodes[min(by_nodes, key=lambda nodes: abs(log(int(nodes) / n_hidden)))]


def layer_specs(name: str, n_hidden: int, n_rows: int) -> list[LayerSpec]:
    """Each layer as the paper states it: uniform weights and biases, and only X standardised."""
    specs = []
    for depth, (kind, defining) in enumerate(MODELS[name].layers):
        plain = {"literal": True, "gain": 1.0, "bias": 1.0, "scaling": "none" if depth else "image"}
        settings = {**plain, **nearest(name, n_hidden)["layers"][depth], **defining}
        if "ae_ridge" in settings:  # it is added to a sum over the rows
            settings["ae_ridge"] *= n_rows / chosen(name)["rows"]
        specs.append((kind, settings))
    return specs
