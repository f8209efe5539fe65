"""Turn the suites' measurements into tables of ratios, and a plot of error against time."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from benchmarks import race, real_tables
from benchmarks.suites import PEERS, TUNED_ELM
from lae.study.plots.style import MODEL_STYLES, new_axes, plain_log_ticks, save_figure, styled
from lae.study.table_text import as_markdown
from lae.support.atomic import write_text

Line = tuple[str, str, str, str, str, str]
AS_MEASURED = ["new_class", "other_hands", "update_command", "dask_fits", "dask_peer", "dask_rows"]
AS_MEASURED += ["predicting", "reading", "real_digits", "gpu"]
COLUMNS = ["work", "lae", "compared with", "ratio", "target", "met"]


def _time(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"


def _describe(row: pd.Series, column: str) -> str:
    error = (
        f", error {row['error']:.2f}" if column == "seconds" and pd.notna(row.get("error")) else ""
    )
    return _time(row[column]) + error


def _faster(
    work: str, ours: pd.Series, others: pd.DataFrame, least: float | None, column: str = "seconds"
) -> Line:
    best = others.loc[others[column].idxmin()]
    ratio = best[column] / ours[column]
    target = (f"≥ {least:g}×", "yes" if ratio >= least else "no") if least else ("", "")
    return (
        work,
        _describe(ours, column),
        f"{best['who']}: {_describe(best, column)}",
        f"{ratio:.2f}× as fast",
        *target,
    )


def _within(work: str, seconds: float, name: str, reference: float, most: float) -> Line:
    met = "yes" if seconds <= most * reference else "no"
    return (
        work,
        _time(seconds),
        f"{name}: {_time(reference)}",
        f"{seconds / reference:.2f}× the time",
        f"≤ {most:g}×",
        met,
    )


def _memory(work: str, row: pd.Series, most: float) -> Line:
    peak = row["peak_memory_mb"] / 1000
    return work, f"{peak:.2f} GB", "", "", f"< {most:g} GB", "yes" if peak < most else "no"


def _plain_fits(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each contender and size, with the mean of its seeds' errors."""
    fits = rows[(rows["task"] == "fit") & (rows["data"] == "mnist") & rows["kernel"].isna()]
    by_size = fits.groupby(["who", "nodes"])
    return by_size.median(numeric_only=True).assign(error=by_size["error"].mean()).reset_index()


def _faster_at_same_error(work: str, ours: pd.Series, others: pd.DataFrame, least: float) -> Line:
    *line, target, met = _faster(work, ours, others, least)
    same_error = ours["error"] <= others.loc[others["seconds"].idxmin(), "error"] + 0.2
    return *line, f"{target}, error within 0.2", met if same_error else "no"


def mnist(rows: pd.DataFrame) -> Iterator[Line]:
    fits = _plain_fits(rows)
    peers, ours = fits[fits["who"].isin(PEERS)], fits.set_index(["who", "nodes"])
    for nodes, others in peers.groupby("nodes"):
        for who in "elm", TUNED_ELM:
            work, least = f"{who} fit, K = {nodes:.0f}", 3 if nodes >= 4000 else 2
            yield _faster_at_same_error(work, ours.loc[who, nodes], others, least)
    yield _faster(
        "elm fit, K = 6000, against hpelm",
        ours.loc["elm", 6000],
        peers.query("who == 'hpelm' and nodes == 6000"),
        2,
    )
    yield _memory("its peak memory", ours.loc["elm", 6000], 1)
    best = peers.loc[[peers["error"].idxmin()]]
    local = (
        fits[(fits["who"] == "rf-c2elm") & (fits["error"] <= best["error"].iloc[0])]
        .nsmallest(1, "seconds")
        .iloc[0]
    )
    yield _faster(
        f"the peers' best error, with rf-c2elm at K = {local['nodes']:.0f}", local, best, 12
    )
    for who in "rf-c2elm", "c2elm":
        yield _within(
            f"{who} fit, K = 6000",
            ours.loc[(who, 6000), "seconds"],
            "our elm",
            ours.loc[("elm", 6000), "seconds"],
            1.25,
        )
    for column, images, least in (
        ("predict_seconds", "10,000 images", 2),
        ("predict_one_seconds", "one image", None),
    ):
        for nodes, others in peers.groupby("nodes"):
            yield _faster(
                f"predict {images}, K = {nodes:.0f}", ours.loc["elm", nodes], others, least, column
            )
    streamed = rows.query("task == 'stream'").iloc[0]
    yield _within(
        "partial_fit by 1000 rows, K = 4000",
        streamed["seconds"],
        "one fit",
        ours.loc[("elm", 4000), "seconds"],
        1.5,
    )
    choices = rows.query("task == 'choose_ridge'")
    yield _faster("choosing among 8 ridges, K = 4000", choices.iloc[0], choices.iloc[1:], 6)
    many, usual = rows.query("data == '600k'").iloc[0], ours.loc["elm", 1000]
    added, usually = many["added_memory_mb"], usual["added_memory_mb"]
    work = f"600,000 rows, K = 1000 ({added:.0f} MB beyond the data, against {usually:.0f})"
    yield _within(work, many["seconds"], "60,000 rows", usual["seconds"], 11)
    yield _faster(
        "elm fit, K = 4000, HᵀH without the integer kernel",
        rows[rows["kernel"].notna()].iloc[0],
        peers.query("nodes == 4000"),
        1,
    )


def huge(rows: pd.DataFrame) -> Iterator[Line]:
    yield _faster_at_same_error(f"{TUNED_ELM} fit, K = 15,000", rows.iloc[0], rows.iloc[1:], 3)
    yield _memory("its peak memory", rows.iloc[0], 2.5)


def untuned(rows: pd.DataFrame) -> Iterator[Line]:
    for (data, nodes), group in rows.groupby(["data", "nodes"], sort=False):
        yield _faster(f"elm fit, {data}, K = {nodes}", group.iloc[0], group.iloc[1:], 2)


def tables(rows: pd.DataFrame) -> Iterator[Line]:
    for data, group in rows.groupby("data", sort=False):
        kind, n_rows = str(data).split("-")
        work = f"{'ELMClassifier' if kind == 'classes' else 'ELMRegressor'}, {n_rows} rows"
        peers, least = group[group["who"].isin(PEERS)], 1 if int(n_rows) > 200 else None
        yield _faster(f"{work}, defaults", group.iloc[0], peers, least)
        yield _faster(f"{work}, float32 and a given ridge", group.iloc[1], peers, least)


def command_line(rows: pd.DataFrame) -> Iterator[Line]:
    for _, row in rows.iterrows():
        work = f"lae train {row['data']}, {row['who']}"
        yield _within(work, row["seconds"], "fit + plain read", row["library_seconds"], 1.2)


def sparse(rows: pd.DataFrame) -> Iterator[Line]:
    for who, least in ("scipy", 20), ("torch", 4):
        other = rows[rows["who"] == who]
        yield _faster(
            f"sparse auto-encoder to cost 11.66 ({who} ended at {other['cost'].iloc[0]:.3f})",
            rows.iloc[0],
            other,
            least,
        )
    for _, row in rows.query("task == 'sparse_memory'").iterrows():
        work = f"its memory beyond the data, at {row['copies']:.0f}× the rows"
        yield (
            work,
            f"{row['added_memory_mb']:.0f} MB",
            f"rows × nodes: {row['activations_mb']:.0f} MB",
            "",
            "",
            "",
        )


@styled
def plot(points: pd.DataFrame) -> Figure:
    figure, axes = new_axes("Training time (s)", "MNIST test error (%)")
    figure.set_size_inches(7.6, 4.6)
    peer_markers = iter("osD^v")
    curves = points.sort_values("seconds").groupby("who", sort=False)
    for who, curve in sorted(curves, key=lambda item: item[0] not in MODEL_STYLES):  # ours first
        style = MODEL_STYLES.get(str(who)) or {
            "color": "#6699CC" if who == "CNN" else "#888888",
            "marker": next(peer_markers),
            "markerfacecolor": "white",
            "linestyle": "--",
        }
        axes.plot(
            curve["seconds"],
            curve["error"],
            label=f"lae: {who}" if who in MODEL_STYLES else who,
            **style,
        )
    axes.set(xscale="log", yscale="log")
    plain_log_ticks(axes.xaxis, axes.yaxis)
    figure.legend(loc="outside right center")
    return figure


def write(folder: Path) -> str:
    suites = {path.stem: pd.read_json(path, lines=True) for path in folder.glob("*.jsonl")}
    comparisons = (mnist, huge, untuned, tables, command_line, sparse)
    lines = [
        line
        for each in comparisons
        if each.__name__ in suites
        for line in each(suites[each.__name__])
    ]
    text, points = as_markdown(pd.DataFrame(lines, columns=COLUMNS)), []
    if "real_tables" in suites:
        text += "".join(f"\n{as_markdown(t)}" for t in real_tables.summary(suites["real_tables"]))
    text += "".join(f"\n{as_markdown(table)}" for table in race.summaries(suites))
    text += "".join(f"\n{as_markdown(suites[n].round(3))}" for n in AS_MEASURED if n in suites)
    if "race" in suites:
        points.append(race.means(suites["race"]))
    if "mnist" in suites:
        points.append(_plain_fits(suites["mnist"]).query("who != @TUNED_ELM"))
        rates = suites["mnist"].iloc[0]
        described = {**rates["machine"], "threads": int(rates["threads"])}
        text += "\n" + "".join(f"{name}: {value}. " for name, value in described.items())
        text += f"Peak rates in GOP/s: int8 {rates['int8']:.0f}, float32 {rates['float32']:.0f}.\n"
    if points:
        save_figure(plot(pd.concat(points, ignore_index=True)), folder / "error_vs_time.png")
    write_text(folder / "table.md", text)
    return text
