"""Read the jobs' records back."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import lae
from lae.study.records import read_part, read_record


def read_records(paths: Iterable[str | Path]) -> pd.DataFrame:
    """A row a job, with its metrics and its arrays."""
    return pd.DataFrame(map(read_record, paths))


def read_inputs(inputs: Any) -> dict[str, Any]:
    """Read a rule's named inputs. Those that are not listed here are jobs' records."""
    readers: dict[str, Callable[[str], Any]] = {
        "model": lambda path: lae.load(path),  # which would import scikit-learn at once
        "train": read_part,
        "test": read_part,
        "data": lambda path: json.loads(Path(path).read_text("utf-8")),
        "claims": pd.read_csv,
        "intervals": pd.read_csv,
    }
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


def wrong_by_size(fits: pd.DataFrame) -> dict[int, np.ndarray]:
    """For each K of one variant, a (seeds, images) array that marks the misread images."""
    by_size = fits.sort_values("seed").groupby("n_hidden")["wrong"]
    return {int(str(size)): np.stack(list(wrong)) for size, wrong in by_size}
