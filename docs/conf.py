"""Sphinx's settings, for `make docs`."""

import lae

project, release, copyright = "lae", lae.__version__, "The lae authors"
extensions = [
    "myst_parser",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "sphinxarg.ext",
]
templates_path, html_static_path, html_css_files = ["_templates"], ["_static"], ["manual.css"]
html_theme, html_title, html_copy_source = "furo", f"lae {release}", False
myst_enable_extensions, myst_heading_anchors = ["html_image"], 3
smartquotes_action = "D"  # quotation marks in docstrings are Python's
default_role = "py:obj"
autodoc_typehints, napoleon_use_ivar, napoleon_use_rtype = "none", True, False
autodoc_default_options = {"members": True, "inherited-members": True}
strip_signature_backslash = True  # or else attributes lose their last underscore

# The estimators' other methods are scikit-learn's plumbing, or serve the package itself.
METHODS = {
    *("fit", "fit_layers", "partial_fit", "transform", "inverse_transform", "read"),
    *("predict", "predict_proba", "decision_function", "score"),
}


def is_skipped(app, what, name, member, *_):
    return name not in METHODS or not member.__module__.startswith("lae.")


def setup(app):
    app.connect("autodoc-skip-member", is_skipped)
