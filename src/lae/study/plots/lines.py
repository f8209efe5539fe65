"""What the figures with curves share."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lae.study.names import title
from lae.study.plots.style import variant_style

GREY = "#555555"
PANEL_TITLES = {"paper": "The paper's steps, to the letter", "tuned": "Our tuned reading"}


def curve(
    axes: Axes, runs: pd.DataFrame, x: str, y: str, label: str, style: dict[str, Any]
) -> None:
    """The mean over seeds, in a band from the lowest to the highest."""
    by_x = runs.groupby(x)[y].agg(["mean", "min", "max"])
    axes.fill_between(
        by_x.index, by_x["min"], by_x["max"], color=style["color"], alpha=0.15, linewidth=0
    )
    axes.plot(by_x.index, by_x["mean"], label=label, **style)


def each_variant(runs: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, str, dict[str, Any]]]:
    """Each variant's runs, with its label and its style."""
    siblings: Counter[str] = Counter()
    for _, own in runs.groupby("variant", sort=False):
        model, varied = own[["model", "varied"]].iloc[0]
        yield own, title(model, varied), variant_style(model, siblings[model])
        siblings[model] += 1


def by_preset(
    runs: pd.DataFrame, heights: list[float], **options: Any
) -> tuple[Figure, list[tuple[pd.DataFrame, list[Axes]]]]:
    """A figure with a column of axes for each preset, and each column's runs."""
    presets = [preset for preset in PANEL_TITLES if preset in set(runs["preset"])]
    figure = Figure(figsize=(1.6 + 4 * len(presets), sum(heights) + 0.9))
    grid = figure.subplots(
        len(heights), len(presets), squeeze=False, height_ratios=heights, **options
    )
    for axes in grid.flat:
        axes.grid()
    for axes, preset in zip(grid[0], presets, strict=True):
        axes.set_title(PANEL_TITLES[preset], weight="bold")
    columns = zip(presets, grid.T, strict=True)
    return figure, [(runs[runs["preset"] == preset], list(column)) for preset, column in columns]


def seeds_note(runs: pd.DataFrame) -> str:
    count = runs["seed"].nunique()
    return f"mean and range of {count} seeds" if count > 1 else "one seed"


def threads_note(timings: pd.DataFrame) -> str:
    counts = [f"{count:.0f}" for count in sorted(timings["threads"].dropna().unique())]
    return f"s, on {' or '.join(counts)} thread{'s' * (counts != ['1'])}"
