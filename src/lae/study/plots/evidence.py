"""Each interval behind the verdicts, against its rule's threshold."""

from textwrap import wrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from lae.study.checks import FAILS, HOLDS, TIMES, UNDECIDED, UNTESTED
from lae.study.names import READINGS
from lae.study.plots.lines import GREY
from lae.study.plots.style import plain_log_ticks, styled

_COLOURS = {HOLDS: "#0072B2", FAILS: "#D55E00", UNDECIDED: "#000000", UNTESTED: "#999999"}
_ZONE = "#e3f0e1"
_ROW_INCHES, _MARGIN_ROWS = 0.21, 4.4  # a panel's title and axis take as much as so many rows


@styled
def intervals(claims: pd.DataFrame, intervals: pd.DataFrame) -> Figure:
    panels = [rows for _, rows in intervals.groupby(["claim", "unit"], sort=False)]
    if not panels:
        figure = Figure(figsize=(6, 0.6))
        figure.text(0.5, 0.5, "This sweep has no evidence on any claim.", ha="center")
        return figure
    heights = np.array([rows["comparison"].nunique() for rows in panels])
    ends = np.cumsum(heights + _MARGIN_ROWS)
    split = int(np.abs(ends - ends[-1] / 2).argmin()) + 1
    tallest = max(ends[split - 1], ends[-1] - ends[split - 1])
    figure = Figure(figsize=(12.6, _ROW_INCHES * tallest + 0.7))
    by_number = claims.set_index("claim")
    halves = figure.subfigures(1, 2, squeeze=False, wspace=0.03)[0]
    for half, part in zip(halves, (slice(split), slice(split, None)), strict=True):
        if panels[part]:
            grid = half.subplots(len(panels[part]), squeeze=False, height_ratios=heights[part])
            for axes, rows in zip(grid[:, 0], panels[part], strict=True):
                _panel(axes, rows)
                if rows.index[0] in intervals.drop_duplicates("claim").index:
                    _heading(axes, by_number.loc[rows["claim"].iloc[0]])
    figure.legend(handles=_key(intervals), loc="outside upper center", ncols=6, fontsize=9)
    return figure


def _key(intervals: pd.DataFrame) -> list[Line2D | Patch]:
    meanings = {HOLDS: "meets the rule", FAILS: "contradicts it", UNDECIDED: "undecided"}
    return [
        Line2D([], [], color=GREY, marker="o", label=READINGS["paper"]),
        Line2D([], [], color=GREY, marker="o", mfc="white", lw=0.8, label=READINGS["tuned"]),
        Patch(color=_ZONE, label="what the rule asks"),
        *(
            Patch(color=colour, label=meanings.get(verdict, verdict))
            for verdict, colour in _COLOURS.items()
            if verdict in set(intervals["verdict"])
        ),
    ]


def _limits(rows: pd.DataFrame, log: bool) -> tuple[float, float]:
    """Wide enough for every value and threshold, but not for an interval that says nothing."""

    def span(columns: list[str]) -> np.ndarray:
        values = rows[columns].to_numpy(float)
        values = np.log(values) if log else values
        known = values[np.isfinite(values)]
        return np.array([known.min(), known.max()] if known.size else [0.0, 0.0])

    core = span(["value", "must be above", "must be below"])
    reach = 2.5 if log else 60
    low, high = span(["value", "low", "high", "must be above", "must be below"])
    low, high = max(low, core[0] - reach), min(high, core[1] + reach)
    pad = 0.1 * (high - low) or 1
    return (np.exp(low - pad), np.exp(high + pad)) if log else (low - pad, high + pad)


def _steps(span: float) -> tuple[float, ...]:
    return (1, 1.2, 1.5, 2, 3, 5, 8) if span < 6 else (1, 2, 5) if span < 300 else (1,)


def _panel(axes: Axes, rows: pd.DataFrame) -> None:
    unit, labels = rows["unit"].iloc[0], list(rows["comparison"].unique())
    left, right = _limits(rows, log=unit == TIMES)
    for label, same in rows.groupby("comparison"):
        y, (above, below) = labels.index(label), same[["must be above", "must be below"]].iloc[0]
        zone = np.nan_to_num(above, nan=left), np.nan_to_num(below, nan=right)
        axes.fill_between(zone, y - 0.5, y + 0.5, color=_ZONE, linewidth=0)
        axes.vlines([above, below], y - 0.5, y + 0.5, color="#117733", linewidth=1)
        for _, row in same.iterrows():
            tuned, colour = row["reading"] == READINGS["tuned"], _COLOURS[row["verdict"]]
            at = y + (0.2 if tuned else -0.2) * (len(same) > 1)
            ends = np.nan_to_num(row["low"], nan=left), np.nan_to_num(row["high"], nan=right)
            axes.hlines(at, *ends, color=colour, linewidth=0.8 if tuned else 1.6)
            axes.plot(row["value"], at, "o", ms=4.5, color=colour, mfc="white" if tuned else colour)
    if unit == TIMES:
        axes.set_xscale("log")
        plain_log_ticks(axes.xaxis, steps=_steps(right / left))
    axes.set(xlim=(left, right), ylim=(len(labels) - 0.5, -0.5))
    axes.set_yticks(range(len(labels)), labels, fontsize=8)
    for tick, decides in zip(
        axes.get_yticklabels(), rows.drop_duplicates("comparison")["decides"], strict=True
    ):
        tick.set(color="black" if decides else "#777777", style="normal" if decides else "italic")
    axes.tick_params(labelsize=8, left=False)
    axes.set_xlabel(unit, fontsize=8, labelpad=1)


def _heading(axes: Axes, claim: pd.Series) -> None:
    """From the left edge of the labels, in lines that an empty title keeps free."""
    lines = wrap(claim["statement"], 104)
    for text, above, style in (
        (f"Claim {claim.name}: {claim['verdict']}", len(lines), {"weight": "bold"}),
        ("\n".join(lines), 0, {}),
    ):
        axes.annotate(
            text,
            (0.01, 1),
            (0, 5 + 10 * above),
            xycoords=("subfigure fraction", "axes fraction"),
            textcoords="offset points",
            fontproperties={"size": 8, **style},
        ).set_in_layout(False)
    axes.set_title(" \n" * len(lines) + " ", fontsize=8)
