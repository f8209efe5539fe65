"""The groups of models that the figures and tables compare, and their titles."""

from typing import Any

from lae.catalog import MODELS, PAPER_MODELS

IN_CURVES = [name for name, model in MODELS.items() if model.in_curves]
SINGLE_LAYER = [name for name in IN_CURVES if MODELS[name].n_dense == 1]
MULTILAYER = [name for name in IN_CURVES if MODELS[name].n_dense > 1]
IN_CLAIMS = PAPER_MODELS
CONTESTED = ["elm-ae", "c2elm", "rf-c2elm"]  # Figure 3's models, whose errors lie close together
# Which rows each auto-encoder sees, and which pixels.
ABLATION = {
    "elm": ("none: random weights", "whole image"),
    "rf-elm": ("none: image content", "local"),
    "elm-ae": ("pooled", "whole image"),
    "c2elm": ("by class", "whole image"),
    "rf-elm-ae": ("pooled", "local"),
    "rf-c2elm": ("by class", "local"),
}
READINGS = {"paper": "to the letter", "tuned": "tuned"}  # by preset
FEATURES = {
    "sparse": "Sparse auto-encoder",
    "ordinary": "Ordinary auto-encoder",
    "elm-paper": "ELM auto-encoder, to the letter",
    "elm-tuned": "ELM auto-encoder, tuned",
    "raw": "Raw pixels",
}


def title(model: str, varied: dict[str, Any] | None = None) -> str:
    return ", ".join([model.upper(), *(_setting(*each) for each in (varied or {}).items())])


def _setting(key: str, value: Any) -> str:
    if key == "n_fields" and value:
        return f"{value} rectangles a class"
    return f"{key} = {value:g}" if isinstance(value, float) else f"{key} = {value}"
