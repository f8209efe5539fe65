"""Every table of the results. Each function's arguments are its rule's named inputs."""

import numpy as np
import pandas as pd

from lae.study.claims import REPORTED_ACCURACY, Evidence, judge
from lae.study.names import ABLATION, FEATURES, title
from lae.study.results import at_largest, self_taught_runs


def spread(values: pd.Series) -> str:
    """The mean, and the standard deviation over seeds if there are several."""
    return f"{values.mean():.2f}" + (f" ± {values.std():.2f}" if len(values) > 1 else "")


def metrics(fits: pd.DataFrame) -> pd.DataFrame:
    return fits[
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
        ]
    ]


def timings(weights: pd.DataFrame, whole: pd.DataFrame) -> pd.DataFrame:
    both = pd.concat([weights.assign(timed="input weights"), whole.assign(timed="whole fit")])
    return both[
        [
            "timed",
            "model",
            "n_hidden",
            "seed",
            "seconds",
            "peak_memory_mb",
            "added_memory_mb",
            "threads",
        ]
    ]


def errors(fits: pd.DataFrame) -> pd.DataFrame:
    cells = fits.groupby(["model", "n_hidden"])["test_error"].agg(spread).unstack()
    cells = cells.loc[fits["model"].unique()].rename(index=title, columns="K = {}".format)
    return cells.rename_axis(index="model", columns=None).reset_index()


def table1(fits: pd.DataFrame) -> pd.DataFrame:
    answer = {True: "yes", False: "no"}
    return pd.DataFrame(
        {
            "model": title(model),
            "orthogonal random weights and biases": answer[first["orthogonal"]],
            "first layer adds a bias": answer[first["bias"]],
            "trained by class": answer[first["by_class"]],
            "local": answer[first["local"]],
        }
        for model, (first, *_) in fits.drop_duplicates("model")[["model", "layers"]].to_numpy()
    )


def table2(fits: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for model, runs in at_largest(fits).groupby("model", sort=False):
        layers = runs["layers"].iloc[0]
        ridges = [
            *np.mean([[each["ridge"] for each in run] for run in runs["layers"]], axis=0),
            runs["readout_ridge"].mean(),
        ]
        sizes = [
            layers[0]["inputs"],
            *(layer["nodes"] for layer in layers),
            runs["n_classes"].iloc[0],
        ]
        rows.append(
            {
                "model": title(str(model)),
                "structure": "-".join(map(str, sizes)),
                **{
                    f"R{depth}": float(f"{ridge:.3g}")
                    for depth, ridge in enumerate(ridges, start=1)
                },
                "test error (%)": spread(runs["test_error"]),
            }
        )
    return pd.DataFrame(rows)


def ablation(fits: pd.DataFrame) -> pd.DataFrame:
    table = errors(fits).set_index("model").loc[[title(model) for model in ABLATION]].reset_index()
    table.insert(1, "auto-encoders", [rows for rows, _ in ABLATION.values()])
    table.insert(2, "field", [field for _, field in ABLATION.values()])
    return table


def stl_table(self_taught: pd.DataFrame, dataset: str) -> pd.DataFrame:
    runs = self_taught_runs(self_taught).dropna(subset="seconds")
    cpu = self_taught["machine"].iloc[0]["CPU"]
    rows = [
        {
            "features": FEATURES[str(features)],
            "accuracy (%)": spread(group["accuracy"]),
            "learning features (s)": spread(group["learn_seconds"]),
            "total time (s)": spread(group["seconds"]),
            "final cost": spread(self_taught["cost"]) if features == "sparse" else None,
            "hardware": f"{cpu}, {group['threads'].iloc[0]:.0f} threads",
        }
        for features, group in runs.groupby("features", sort=False)
    ]
    if dataset == "mnist":
        rows.append(
            {
                "features": "Sparse auto-encoder, as reported",
                "accuracy (%)": str(REPORTED_ACCURACY),
                "total time (s)": "2955.6",
                "hardware": "AMD A6-3420M, MATLAB R2012b",
            }
        )
    return pd.DataFrame(rows)


def claims(
    fits: pd.DataFrame, weights: pd.DataFrame, self_taught: pd.DataFrame, dataset: str
) -> pd.DataFrame:
    return judge(Evidence(fits, weights, self_taught, is_mnist=dataset == "mnist"))
