"""The figures with axes. Each function's arguments are its rule's named inputs."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lae.catalog import MODELS
from lae.plots.style import FEATURE_STYLES, MODEL_STYLES, new_axes, plain_log_ticks, styled
from lae.study.names import FEATURES, FIXED_RECTANGLES, title
from lae.study.results import self_taught_runs

_STYLES = {
    **MODEL_STYLES,
    FIXED_RECTANGLES: {**MODEL_STYLES["rf-c2elm"], "linestyle": "--", "markerfacecolor": "white"},
}


def _curve(
    axes: Axes, runs: pd.DataFrame, x: str, y: str, label: str, style: dict[str, Any]
) -> None:
    by_x = runs.groupby(x)[y].agg(["mean", "min", "max"])
    axes.fill_between(
        by_x.index, by_x["min"], by_x["max"], color=style["color"], alpha=0.2, linewidth=0
    )
    axes.plot(by_x.index, by_x["mean"], label=label, **style)


def _against_nodes(
    runs: pd.DataFrame, column: str, x_label: str, y_label: str, log: bool = False
) -> Figure:
    figure, axes = new_axes(x_label, y_label)
    for model in runs["model"].unique():
        _curve(axes, runs[runs["model"] == model], "n_hidden", column, title(model), _STYLES[model])
    if log:
        axes.set_yscale("log")
        plain_log_ticks(axes.yaxis)
    else:
        axes.set_ylim(bottom=0)
    axes.set_xlim(left=0)
    axes.set_title(_seeds(runs), loc="right", color="#555555")
    axes.legend()
    return figure


def _seeds(runs: pd.DataFrame) -> str:
    count = runs["seed"].nunique()
    return f"mean and range of {count} seeds" if count > 1 else "one seed"


def _threads(timings: pd.DataFrame) -> str:
    counts = [f"{count:.0f}" for count in sorted(timings["threads"].dropna().unique())]
    return f"s, on {' or '.join(counts)} thread{'s' * (counts != ['1'])}"


@styled
def fig2(fits: pd.DataFrame) -> Figure:
    return _against_nodes(fits, "test_error", "Hidden nodes K", "Test error (%)")


@styled
def fig3(weights: pd.DataFrame) -> Figure:
    label = f"Time to train the input weights ({_threads(weights)})"
    return _against_nodes(weights, "seconds", "Hidden nodes K", label, log=True)


def _second_layer(fits: pd.DataFrame) -> str:
    first = fits["layers"].iloc[0][0]
    return f"Hidden nodes K in {first['inputs']}-{first['nodes']}-K-{fits['n_classes'].iloc[0]}"


@styled
def fig4(fits: pd.DataFrame) -> Figure:
    return _against_nodes(fits, "test_error", _second_layer(fits), "Test error (%)")


@styled
def fig5(fits: pd.DataFrame) -> Figure:
    return _against_nodes(fits, "train_error", _second_layer(fits), "Training error (%)")


@styled
def error_vs_time(fits: pd.DataFrame, whole: pd.DataFrame) -> Figure:
    figure, axes = new_axes(f"Training time ({_threads(whole)})", "Test error (%)")
    figure.set_size_inches(7.6, 4.4)
    errors = fits.groupby(["model", "n_hidden"])["test_error"].agg(["mean", "min", "max"])
    for model in whole["model"].unique():
        points = whole[whole["model"] == model].join(errors, on=["model", "n_hidden"])
        label = title(model) + (" (our extension)" if MODELS[model].extension else "")
        axes.plot(points["seconds"], points["mean"], label=label, **_STYLES[model])
        axes.vlines(points["seconds"], points["min"], points["max"], color=_STYLES[model]["color"])
    axes.set(xscale="log", yscale="log" if errors["min"].min() > 0 else "linear")
    plain_log_ticks(axes.xaxis, *[axes.yaxis] * (axes.get_yscale() == "log"))
    sizes = ", ".join(map(str, sorted(whole["n_hidden"].unique())))
    axes.set_title(f"K = {sizes}; {_seeds(fits)}", loc="right", color="#555555")
    figure.legend(loc="outside right center")
    return figure


@styled
def stl_convergence(self_taught: pd.DataFrame) -> Figure:
    figure, axes = new_axes(f"Time ({_threads(self_taught_runs(self_taught))})", "Cost")
    colour, last = FEATURE_STYLES["sparse"]["color"], self_taught["cost"].min()
    for index, history in enumerate(self_taught["history"]):
        seconds, rows, cost = history.T
        on_all = rows == rows.max()
        for part, line, label in (
            (~on_all, ":", "on a sample of the rows"),
            (on_all, "-", "on all rows"),
        ):
            if part.any():
                axes.plot(
                    seconds[part], cost[part], line, color=colour, label=None if index else label
                )
    axes.set(xlim=(0, None), ylim=(0.93 * last, 1.5 * last))
    axes.set_title(
        f"final cost {self_taught['cost'].mean():.2f}; one line a seed",
        loc="right",
        color="#555555",
    )
    axes.legend()
    return figure


@styled
def stl_labels(self_taught: pd.DataFrame) -> Figure:
    figure, axes = new_axes("Labelled training images", "Test accuracy (%)")
    runs = self_taught_runs(self_taught)
    for name, label in FEATURES.items():
        _curve(
            axes,
            runs[runs["features"] == name],
            "labelled",
            "accuracy",
            label,
            FEATURE_STYLES[name],
        )
    axes.set_xscale("log")
    plain_log_ticks(axes.xaxis)
    axes.set_title(_seeds(runs), loc="right", color="#555555")
    axes.legend(loc="lower right")
    return figure


@styled
def stl_backprop(self_taught: pd.DataFrame) -> Figure:
    runs = self_taught_runs(self_taught).dropna(subset="seconds").set_index("features")
    figure, axes = new_axes(
        f"Time to train the auto-encoder ({_threads(runs)})", "Test accuracy (%)"
    )
    for name, label in (
        ("sparse", "Back-propagation (sparse auto-encoder)"),
        ("elm", FEATURES["elm"]),
    ):
        points = runs.loc[[name]]
        axes.plot(
            points["learn_seconds"],
            points["accuracy"],
            linestyle="",
            label=label,
            **FEATURE_STYLES[name],
        )
    raw = runs.loc[["raw"], "accuracy"].mean()
    axes.axhline(raw, color=FEATURE_STYLES["raw"]["color"], linestyle="--", label=FEATURES["raw"])
    axes.set_xscale("log")
    axes.margins(0.12)
    plain_log_ticks(axes.xaxis)
    figure.legend(loc="outside upper center", ncols=3, fontsize=9)
    return figure
