"""Read the jobs' records back."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

import lae
from lae.catalog import MODELS
from lae.study.names import FIXED_RECTANGLES
from lae.study.records import read_part, read_record


def read_records(paths: Iterable[str | Path]) -> pd.DataFrame:
    """A row a job, with its metrics and its arrays."""
    rows = [read_record(path) for path in paths]
    if "model" in rows[0]:
        order = [*MODELS, FIXED_RECTANGLES]
        rows.sort(key=lambda row: (order.index(row["model"]), row["n_hidden"], row["seed"]))
    return pd.DataFrame(rows)


def read_inputs(inputs: Any) -> dict[str, Any]:
    """Read a rule's named inputs: the model, a part of the data, or else jobs' records."""
    readers = {"model": lae.load, "train": read_part, "test": read_part}
    return {
        name: readers[name](str(paths)) if name in readers else read_records(paths)
        for name, paths in inputs.items()
        if name != "stamp"
    }


def self_taught_runs(records: pd.DataFrame) -> pd.DataFrame:
    """A row for each (features, labelled images, seed). Only runs on all labels are timed."""
    runs = pd.DataFrame([run for runs in records["runs"] for run in runs])
    return runs.assign(seconds=runs["learn_seconds"] + runs["classify_seconds"])


def at_largest(fits: pd.DataFrame) -> pd.DataFrame:
    return fits[fits["n_hidden"] == fits["n_hidden"].max()]
