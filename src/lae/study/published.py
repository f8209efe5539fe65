"""Error rates that others published on MNIST, and our models at the same sizes."""

from typing import Any, NamedTuple

PUBLISHED_NODES, PUBLISHED_LOWER_NODES = 15_000, 700


class Entry(NamedTuple):
    model: str
    n_lower_layers: int
    settings: dict[str, Any]  # arguments of `make_model`
    error: str = ""  # in percent
    source: str = ""


# The settings that differ from the tuned ones were chosen on held-out rows: see docs/methods.md.
_NEARLY_A_ROTATION = {"ae_ridge": 1e-3, "gain": 0.3, "scaling": "centre"}
_LIKE_THE_FIRST = {"ae_ridge": 0.1, "gain": 0.7, "bias": 0.5}
ENTRIES = {
    "ml-elm": Entry(
        "ml-elm",
        2,
        {"layer_params": [{"ae_ridge": 30.0}, _NEARLY_A_ROTATION, {}], "ridge": 1e-4},
        "0.97",
        "Kasun et al. (2013)",
    ),
    "rf-elm": Entry("rf-elm", 0, {}, "below 1", "McDonnell et al. (2015)"),
    "rf-c2elm": Entry("rf-c2elm", 0, {}),
    "ml-rf-c2elm": Entry("ml-rf-c2elm", 2, {"layer_params": [{}, _LIKE_THE_FIRST, {}]}),
    "ml-rf-c2elm-two-layers": Entry("ml-rf-c2elm", 1, {}),
}


def arguments(name: str, lower_nodes: int, nodes: int) -> dict[str, Any]:
    """Of `make_model`, but for the seed."""
    entry = ENTRIES[name]
    return {"n_hidden": [*[lower_nodes] * entry.n_lower_layers, nodes], **entry.settings}
