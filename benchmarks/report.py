"""The suites' measurements as tables, and a plot of error against time."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lae.study.plots.style import MODEL_STYLES, log_errors, plain_log_ticks, styled

_TIMES = {"seconds": "fit", "predict_seconds": "predict", "one_seconds": "predict one"}


def as_measured(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    yield rows


def _means(rows: pd.DataFrame) -> pd.DataFrame:
    """Over the seeds."""
    columns = {
        name: (name, "mean") for name in [*_TIMES, "added_memory_mb", "error"] if name in rows
    }
    by_size = rows.groupby(["data", "who", "size", "ours"], sort=False)
    return by_size.agg(**columns, lowest=("error", "min"), highest=("error", "max")).reset_index()


def over_seeds(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    yield _means(rows).drop(columns="ours")


def beside_peers(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Each of lae's models against the fastest peer of the same size, and then all of them."""
    lines, means = [], _means(rows)
    for column in [name for name in _TIMES if name in means]:
        for (data, size), group in means.dropna(subset=column).groupby(
            ["data", "size"], sort=False
        ):
            if (peers := group[~group["ours"]]).empty:
                continue
            peer = peers.loc[peers[column].idxmin()]
            lines += [
                {
                    "work": f"{ours['who']}: {_TIMES[column]}, {data}, {size}",
                    "seconds": ours[column],
                    "error": ours["error"],
                    "fastest peer": peer["who"],
                    "its seconds": peer[column],
                    "its error": peer["error"],
                    "times as fast": peer[column] / ours[column],
                }
                for _, ours in group[group["ours"]].iterrows()
            ]
    yield pd.DataFrame(lines)
    yield from over_seeds(rows)


def _curves(axes: Axes, rows: pd.DataFrame) -> None:
    means, markers = _means(rows).sort_values("seconds"), iter("osD^v")
    for (ours, who), curve in reversed(list(means.groupby(["ours", "who"]))):
        style = MODEL_STYLES.get(who) or {"color": "#6699CC", "marker": next(markers)}
        style = style if ours else style | {"markerfacecolor": "white", "linestyle": "--"}
        axes.plot(curve["seconds"], curve["error"], label=f"lae: {who}" if ours else who, **style)
        for _, point in curve[curve["size"] == "default"].iterrows():
            place, offset = point[["seconds", "error"]], {"textcoords": "offset points"}
            axes.annotate("default", place, (5, 5), color=style["color"], **offset)
    axes.set(xscale="log", xlabel=f"Training time (s, {rows['threads'].max()} cores)")
    plain_log_ticks(axes.xaxis)
    log_errors(axes, means["error"])
    axes.grid()
    axes.legend(fontsize=9)


@styled
def plot(panels: dict[str, pd.DataFrame]) -> Figure:
    """A panel for each title."""
    figure = Figure(figsize=(0.4 + 4.8 * len(panels), 4.2))
    (row,) = figure.subplots(1, len(panels), squeeze=False)
    for axes, (title, rows) in zip(row, panels.items(), strict=True):
        _curves(axes, rows)
        axes.set_title(title, weight="bold")
    row[0].set_ylabel("MNIST test error (%)")
    return figure
