"""The lab report's figures with axes. Each function's arguments are its rule's named inputs."""

import pandas as pd
from matplotlib.figure import Figure

from lae.study.names import FEATURES
from lae.study.plots.lines import GREY, curve, seeds_note, threads_note
from lae.study.plots.style import FEATURE_STYLES, new_axes, plain_log_ticks, styled
from lae.study.results import self_taught_runs


@styled
def stl_convergence(self_taught: pd.DataFrame) -> Figure:
    figure, axes = new_axes(f"Time ({threads_note(self_taught_runs(self_taught))})", "Cost")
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
        color=GREY,
    )
    axes.legend()
    return figure


@styled
def stl_labels(self_taught: pd.DataFrame) -> Figure:
    figure, axes = new_axes("Labelled training images", "Test accuracy (%)")
    runs = self_taught_runs(self_taught)
    for name, label in FEATURES.items():
        curve(
            axes,
            runs[runs["features"] == name],
            "labelled",
            "accuracy",
            label,
            FEATURE_STYLES[name],
        )
    axes.set_xscale("log")
    plain_log_ticks(axes.xaxis)
    axes.set_title(seeds_note(runs), loc="right", color=GREY)
    axes.legend(loc="lower right")
    return figure


@styled
def stl_backprop(self_taught: pd.DataFrame) -> Figure:
    runs = self_taught_runs(self_taught).dropna(subset="seconds").set_index("features")
    figure, axes = new_axes(
        f"Time to train the auto-encoder ({threads_note(runs)})", "Test accuracy (%)"
    )
    for name, label in FEATURES.items():
        if name == "raw":
            continue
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
    figure.legend(loc="outside upper center", ncols=3, fontsize=8)
    return figure
