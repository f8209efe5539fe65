"""Errors and times against K. Each function's arguments are its rule's named inputs."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

from lae.catalog import MODELS
from lae.study.claims import CROSSOVER_NODES
from lae.study.intervals import reduction
from lae.study.names import title
from lae.study.plots.lines import GREY, by_preset, curve, each_variant, seeds_note, threads_note
from lae.study.plots.style import log_errors, new_axes, plain_log_ticks, styled
from lae.study.results import wrong_by_size


def _errors(fits: pd.DataFrame, column: str, x_label: str, reference: str | None = None) -> Figure:
    """Below the curves, if there is a reference model, each one's distance from it."""
    others = fits[~fits["model"].isin([reference, "elm"])]  # ELM's would hide the close ones
    has_gaps = reference in set(fits["model"]) and not others.empty
    figure, columns = by_preset(fits, [3.3, 2.3][: 1 + has_gaps], sharex=True, sharey="row")
    sizes = sorted(fits["n_hidden"].unique())
    for runs, panels in columns:
        for own, label, style in each_variant(runs):
            curve(panels[0], own, "n_hidden", column, label, style)
        panels[0].legend(fontsize=9)
        if has_gaps and reference in set(runs["model"]):
            _gaps(panels[1], runs, str(reference))
        panels[-1].set(xscale="log", xlabel=x_label)
        panels[-1].set_xticks(sizes[:: -(-len(sizes) // 8)])
        panels[-1].xaxis.set(
            major_formatter=StrMethodFormatter("{x:g}"), minor_locator=NullLocator()
        )
    top, *lower = columns[0][1]
    top.set_ylabel({"test_error": "Test error (%)", "train_error": "Training error (%)"}[column])
    if fits[column].min() > 0:
        log_errors(top, fits[column])
    for axes in lower:
        axes.set_ylabel(f"Error relative to\n{title(str(reference))}'s (%)")
    return figure


def _gaps(axes: Axes, runs: pd.DataFrame, reference: str) -> None:
    variants = [each for each in each_variant(runs) if each[0]["model"].iloc[0] != "elm"]
    first = next(i for i, (own, *_) in enumerate(variants) if own["model"].iloc[0] == reference)
    base, _, style = variants.pop(first)
    axes.axhline(0, color=style["color"])
    worse = wrong_by_size(base)
    for place, (own, _, style) in enumerate(variants):
        wrong = wrong_by_size(own)
        value, low, high = -np.array([reduction([wrong[k]], [worse[k]]) for k in wrong]).T
        aside = 1.12 ** ((place - (len(variants) - 1) / 2) / len(variants))
        x = np.array(list(wrong)) * aside
        axes.plot(x, value, **style)
        axes.vlines(x, low, high, color=style["color"], linewidth=1)


@styled
def fig2(fits: pd.DataFrame) -> Figure:
    return _errors(fits, "test_error", "Hidden nodes K", "elm-ae")


@styled
def fig3(weights: pd.DataFrame) -> Figure:
    weights = weights[["pooled_block" not in varied for varied in weights["varied"]]]
    # ELM-AE is so slow that on its scale the other lines would be one.
    others = weights[weights["model"] != "elm-ae"]
    has_detail = 0 < len(others) < len(weights)
    figure, columns = by_preset(weights, [2.0, 3.4] if has_detail else [4], sharex=True)
    for runs, panels in columns:
        for own, label, style in each_variant(runs):
            curve(panels[0], own, "n_hidden", "seconds", label, style)
            if has_detail and own["model"].iloc[0] != "elm-ae":
                curve(panels[1], own, "n_hidden", "seconds", label, style)
        for axes in panels:
            axes.set_ylim(bottom=0)
            if weights["n_hidden"].max() > CROSSOVER_NODES / 2:
                axes.axvline(
                    CROSSOVER_NODES, color=GREY, linestyle=":", label="the claimed crossover"
                )
        panels[-1].set(xlabel="Hidden nodes K", xlim=(0, None))
        if has_detail:
            panels[1].set_title("The same, without ELM-AE", loc="left", color=GREY)
        lines, labels = panels[0].get_legend_handles_labels()
        below: Any = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.17), "handlelength": 4}
        panels[-1].legend(lines, labels, fontsize=9, **below)
    for axes in columns[0][1]:
        axes.set_ylabel(f"Time ({threads_note(weights)})")
    figure.set_figheight(figure.get_figheight() + 1.3)
    return figure


def _last_layer(fits: pd.DataFrame) -> str:
    first = fits["layers"].iloc[0][0]
    return f"Hidden nodes K in {first['inputs']}-{first['nodes']}-K-{fits['n_classes'].iloc[0]}"


@styled
def fig4(fits: pd.DataFrame) -> Figure:
    return _errors(fits, "test_error", _last_layer(fits), "ml-elm")


@styled
def fig5(fits: pd.DataFrame) -> Figure:
    return _errors(fits, "train_error", _last_layer(fits))


@styled
def error_vs_time(fits: pd.DataFrame, whole: pd.DataFrame) -> Figure:
    figure, axes = new_axes(f"Training time ({threads_note(whole)})", "Test error (%)")
    figure.set_size_inches(7.6, 4.4)
    errors = fits.groupby(["variant", "n_hidden"])["test_error"].agg(["mean", "min", "max"])
    for own, label, style in each_variant(whole):
        points = own.join(errors, on=["variant", "n_hidden"])
        ours = " (our extension)" * MODELS[own["model"].iloc[0]].extension
        axes.plot(points["seconds"], points["mean"], label=label + ours, **style)
        axes.vlines(points["seconds"], points["min"], points["max"], color=style["color"])
    axes.set(xscale="log", yscale="log" if errors["min"].min() > 0 else "linear")
    plain_log_ticks(axes.xaxis, *[axes.yaxis] * (axes.get_yscale() == "log"))
    sizes = ", ".join(map(str, sorted(whole["n_hidden"].unique())))
    axes.set_title(f"K = {sizes}; {seeds_note(fits)}", loc="right", color=GREY)
    figure.legend(loc="outside right center")
    return figure
