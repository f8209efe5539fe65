"""Every table of the results. Each function's arguments are its rule's named inputs."""

from typing import Any

import numpy as np
import pandas as pd

from lae.study import verdicts
from lae.study.claims import REPORTED_ACCURACY
from lae.study.crossover import crossover as crossover_of
from lae.study.names import ABLATION, FEATURES, READINGS, title
from lae.study.published import ENTRIES, PUBLISHED_LOWER_NODES, PUBLISHED_NODES
from lae.study.results import at_largest, self_taught_runs

claims, intervals = verdicts.claims, verdicts.intervals

_TRAITS = {
    "orthogonal": "orthogonal random weights and biases",
    "bias": "first layer adds a bias",
    "by_class": "trained by class",
    "local": "local",
}
# What the text says. The paper's own Table 1 is lost from our copy.
_GIVEN = {
    "ml-elm": {"orthogonal": True, "bias": False, "by_class": False, "local": False},
    "ml-c2elm": {"by_class": True, "local": False},
    "ml-rf-c2elm": {"by_class": True, "local": True},
}


def spread(values: pd.Series) -> str:
    """The mean, and the standard deviation over seeds if there are several."""
    return f"{values.mean():.2f}" + (f" ± {values.std():.2f}" if len(values) > 1 else "")


def _range(counts: pd.Series) -> str:
    return " to ".join(f"{count:.0f}" for count in counts.agg(["min", "max"]).dropna().unique())


def metrics(fits: pd.DataFrame) -> pd.DataFrame:
    return fits.assign(model=fits["variant"])[
        [
            "model",
            "n_hidden",
            "seed",
            "train_error",
            "test_error",
            "fit_seconds",
            "predict_seconds",
            "peak_memory_mb",
            "added_memory_mb",
            "threads",
            "readout_ridge",
            "preset",
            "device",
        ]
    ]


def timings(weights: pd.DataFrame, whole: pd.DataFrame) -> pd.DataFrame:
    parts = weights.assign(timed="input weights"), whole.assign(timed="whole fit")
    both = pd.concat(part for part in parts if not part.empty)
    return both.assign(model=both["variant"])[
        [
            "timed",
            "model",
            "n_hidden",
            "seed",
            "seconds",
            "peak_memory_mb",
            "added_memory_mb",
            "threads",
            "preset",
            "device",
        ]
    ]


def _errors_by_size(runs: pd.DataFrame, sizes: list[int]) -> dict[str, str | None]:
    cells = runs.groupby("n_hidden")["test_error"].agg(spread)
    return {f"K = {size}": cells.get(size) for size in sizes}


def errors(fits: pd.DataFrame) -> pd.DataFrame:
    sizes = sorted(fits["n_hidden"].unique())
    return pd.DataFrame(
        {
            "model": title(*runs[["model", "varied"]].iloc[0]),
            "reading": READINGS[runs["preset"].iloc[0]],
            **_errors_by_size(runs, sizes),
        }
        for _, runs in fits.groupby("variant", sort=False)
    )


def table1(fits: pd.DataFrame) -> pd.DataFrame:
    def cell(model: str, trait: str, value: bool) -> str:
        source = "given" if _GIVEN[model].get(trait) == value else "our reading"
        return f"{'yes' if value else 'no'} ({source})"

    return pd.DataFrame(
        {"model": title(model), **{text: cell(model, t, first[t]) for t, text in _TRAITS.items()}}
        for model, (first, *_) in fits.drop_duplicates("model")[["model", "layers"]].to_numpy()
    )


def _structure(run: pd.Series) -> str:
    layers = run["layers"]
    sizes = layers[0]["inputs"], *(layer["nodes"] for layer in layers), run["n_classes"]
    return "-".join(map(str, sizes))


def table2(fits: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for _, runs in at_largest(fits).groupby("variant", sort=False):
        first = runs.iloc[0]
        ridges = [
            *np.mean([[each["ridge"] for each in run] for run in runs["layers"]], axis=0),
            runs["readout_ridge"].mean(),
        ]
        rows.append(
            {
                "model": title(first["model"], first["varied"]),
                "reading": READINGS[first["preset"]],
                "structure": _structure(first),
                **{
                    f"R{depth}": float(f"{ridge:.3g}")
                    for depth, ridge in enumerate(ridges, start=1)
                },
                "test error (%)": spread(runs["test_error"]),
            }
        )
    return pd.DataFrame(rows)


def crossover(weights: pd.DataFrame) -> pd.DataFrame:
    """Figure 3's lines, each as a base and a slope."""
    rows, sizes = [], sorted(weights["n_hidden"].unique())
    for preset, timings in weights.groupby("preset", sort=False):
        seconds = timings.pivot_table("seconds", "n_hidden", "variant")
        lines = timings[["pooled_block" not in each for each in timings["varied"]]]
        lines = lines.drop_duplicates("variant")
        rival = seconds[lines.loc[lines["model"] != "rf-c2elm", "variant"]].min(axis=1)
        for name, model, varied in lines[["variant", "model", "varied"]].to_numpy():
            line, can_cross = seconds[name], model == "rf-c2elm" and rival.notna().all()
            slope = np.polyfit(sizes, line, 1)[0] if len(sizes) > 1 else np.nan
            rows.append(
                {
                    "model": title(model, varied),
                    "reading": READINGS[str(preset)],
                    f"seconds at K = {sizes[0]}": round(line.iloc[0], 2),
                    "seconds for 1000 more nodes": round(1000 * slope, 2),
                    "crossover K": crossover_of(line, rival) if can_cross else None,
                }
            )
    return pd.DataFrame(rows)


def ablation(fits: pd.DataFrame) -> pd.DataFrame:
    sizes = sorted(fits["n_hidden"].unique())
    return pd.DataFrame(
        {
            "model": title(model, runs["varied"].iloc[0]),
            "auto-encoders": rows,
            "field": field,
            **_errors_by_size(runs, sizes),
        }
        for model, (rows, field) in ABLATION.items()
        for _, runs in fits[fits["model"] == model].groupby("variant", sort=False)
    )


def published(fits: pd.DataFrame, data: dict[str, Any]) -> pd.DataFrame:
    rows = []
    for name, runs in fits.groupby("variant", sort=False):
        entry, first = ENTRIES[str(name)], runs.iloc[0]
        sizes = [*[PUBLISHED_LOWER_NODES] * entry.n_lower_layers, PUBLISHED_NODES]
        comparable = data["MNIST"] and data["all training rows"]
        comparable &= [each["nodes"] for each in first["layers"]] == sizes
        rows.append(
            {
                "model": title(entry.model),
                "structure": _structure(first),
                "our test error (%)": spread(runs["test_error"]),
                "seeds": len(runs),
                "published error (%)": entry.error if comparable else None,
                "source": entry.source if comparable else None,
                "our fit (s, one thread)": round(runs["fit_seconds"].mean()),
            }
        )
    return pd.DataFrame(rows)


def sensitivity(runs: pd.DataFrame) -> pd.DataFrame:
    """A row a trial."""
    return pd.DataFrame(
        {"model": run.variant, "preset": run.preset, "seed": run.seed, **trial}
        for run in runs.itertuples()
        for trial in run.trials
    )


def stl_table(self_taught: pd.DataFrame, data: dict[str, Any]) -> pd.DataFrame:
    runs = self_taught_runs(self_taught).dropna(subset="seconds")
    machine = self_taught["machine"].iloc[0]
    cpu = machine["CPU"] + ("" if machine["device"] == "cpu" else f" with {machine['device']}")
    rows = [
        {
            "features": FEATURES[str(features)],
            "accuracy (%)": spread(group["accuracy"]),
            "learning features (s)": spread(group["learn_seconds"]),
            "total time (s)": spread(group["seconds"]),
            "final cost": spread(group["cost"]) if group["cost"].notna().all() else None,
            "iterations": _range(group["iterations"]),
            "hardware": f"{cpu}, {group['threads'].iloc[0]:.0f} threads",
        }
        for features, group in runs.groupby("features", sort=False)
    ]
    if data["MNIST"]:
        rows.append(
            {
                "features": "Sparse auto-encoder, as reported",
                "accuracy (%)": str(REPORTED_ACCURACY),
                "total time (s)": "2955.6",
                "hardware": "AMD A6-3420M, MATLAB R2012b",
            }
        )
    return pd.DataFrame(rows)
