"""One look for every figure, and one colour and marker for each model."""

from collections.abc import Callable
from functools import wraps
from itertools import cycle
from pathlib import Path
from typing import Any, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from lae.catalog import MODELS
from lae.support.atomic import atomic_path

Arguments = ParamSpec("Arguments")

# The colour-blind-safe palette of Okabe and Ito, continued from Paul Tol's.
_COLOURS = [
    "#000000",
    "#E69F00",
    "#0072B2",
    "#D55E00",
    "#56B4E9",
    "#009E73",
    "#CC79A7",
    "#888888",
    "#332288",
    "#882255",
    "#117733",
    "#999933",
    "#44AA99",
    "#AA4499",
    "#661100",
    "#6699CC",
    "#CC6677",
]
_MARKERS = "os^Dv<>PX*pdhH81234"  # of another length, so that no pair repeats
MODEL_STYLES: dict[str, dict[str, Any]] = {
    model: {"color": colour, "marker": marker, "markersize": 10 if marker == "*" else 5}
    for model, colour, marker in zip(MODELS, cycle(_COLOURS), cycle(_MARKERS))
}
FEATURE_STYLES: dict[str, dict[str, Any]] = {
    "sparse": {"color": "#117733", "marker": "h"},
    "ordinary": {"color": "#0072B2", "marker": "p"},
    "elm-paper": {**MODEL_STYLES["elm-ae"], "color": "#D55E00"},
    "elm-tuned": {**MODEL_STYLES["elm-ae"], "markerfacecolor": "white"},
    "raw": {"color": "#555555", "marker": "x"},
}
_SETTINGS: Any = {
    "figure.figsize": (6.4, 4.2),
    "figure.constrained_layout.use": True,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a class may be called "$5"
}


def variant_style(model: str, index: int) -> dict[str, Any]:
    """The model's colour and marker. Its later variants have broken lines and hollow markers."""
    if not index:
        return MODEL_STYLES[model]
    dashes = (1, 1.5) if index == 2 else (5, 2, *(1, 2) * max(index - 2, 0))
    return {**MODEL_STYLES[model], "linestyle": (0, dashes), "markerfacecolor": "white"}


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with mpl.rc_context(_SETTINGS):
            return draw(*args, **kwargs)

    return in_style


def save_figure(figure: Figure, *paths: str | Path, title: str | None = None) -> None:
    """`title` goes into the metadata of the formats that have any."""
    for path in paths:
        with mpl.rc_context(_SETTINGS), atomic_path(path) as scratch:
            kind = scratch.suffix[1:].lower() or "png"
            options: dict[str, Any] = {}
            if title and kind in ("png", "pdf", "svg"):
                options["metadata"] = {"Title": title}
            elif title and kind in ("jpg", "jpeg"):
                options["pil_kwargs"] = {"comment": title}
            figure.savefig(scratch, format=kind, **options)


def new_axes(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure()
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    axes.grid()
    return figure, axes


def plain_log_ticks(*each: Axis, steps: tuple[float, ...] = (1, 2, 5)) -> None:
    for axis in each:
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(NullFormatter())


def log_errors(axes: Axes, errors: Any) -> None:
    """A logarithmic y axis, with as many ticks as these errors' range has room for."""
    axes.set_yscale("log")
    is_narrow = errors.max() < 15 * errors.min()
    plain_log_ticks(axes.yaxis, steps=(1, 1.5, 2, 3, 4, 5, 6, 8) if is_narrow else (1, 2, 5))


def show_image(axes: Axes, image: np.ndarray) -> None:
    """Grey images as dark ink on white."""
    image = np.atleast_3d(image).astype(float)
    image = (image - image.min()) / (np.ptp(image) or 1)
    axes.imshow(
        image if image.shape[2] == 3 else image.mean(axis=2), cmap="gray_r", interpolation="nearest"
    )
    _frame(axes)


def show_weights(axes: Axes, weights: np.ndarray) -> None:
    weights = np.atleast_3d(weights).mean(axis=2)
    top = np.abs(weights).max() or 1
    axes.imshow(weights, cmap="RdBu_r", vmin=-top, vmax=top, interpolation="nearest")
    _frame(axes)


def _frame(axes: Axes) -> None:
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color="#cccccc", linewidth=0.6)
