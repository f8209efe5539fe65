"""The groups of models that the figures and tables compare, and their titles."""

FIXED_RECTANGLES = "rf-c2elm-fixed"  # RF-C2ELM with a fixed number of rectangles, timed in Fig. 3
SINGLE_LAYER = ["elm", "elm-ae", "c2elm", "rf-c2elm"]
MULTILAYER = ["ml-elm", "ml-c2elm", "ml-rf-c2elm"]
# Which rows each auto-encoder sees, and which pixels.
ABLATION = {
    "elm": ("none: random weights", "whole image"),
    "rf-elm": ("none: image content", "local"),
    "elm-ae": ("pooled", "whole image"),
    "c2elm": ("by class", "whole image"),
    "rf-elm-ae": ("pooled", "local"),
    "rf-c2elm": ("by class", "local"),
}
FEATURES = {"sparse": "Sparse auto-encoder", "elm": "ELM auto-encoder", "raw": "Raw pixels"}


def title(model: str) -> str:
    return "RF-C2ELM, fixed rectangles" if model == FIXED_RECTANGLES else model.upper()
