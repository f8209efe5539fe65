"""The files that jobs pass on: a part of the data, or a job's metrics with its arrays."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from lae.support.atomic import write_arrays

Part = tuple[np.ndarray, np.ndarray]  # images and labels


def read_part(path: str | Path) -> Part:
    with np.load(path) as part:
        return part["X"], part["y"]


def some_of_each(y: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Random rows, with at least one of each class."""
    order = rng.permutation(len(y))
    first_of_each = np.unique(y[order], return_index=True)[1]
    chosen = np.r_[order[first_of_each], np.delete(order, first_of_each)]
    return chosen[: max(count, len(first_of_each))]


def fewer_rows(part: Part, count: int) -> Part:
    """Always the same random rows, in file order. A larger count adds to a smaller one's."""
    rows = np.sort(some_of_each(part[1], count, np.random.default_rng(0)))
    return part[0][rows], part[1][rows]


def write_record(path: str | Path, metrics: dict[str, Any], **arrays: np.ndarray) -> None:
    write_arrays(path, metrics=json.dumps(metrics), **arrays)


def read_record(path: str | Path) -> dict[str, Any]:
    with np.load(path) as record:
        arrays = {name: record[name] for name in record.files if name != "metrics"}
        return {**json.loads(str(record["metrics"])), **arrays}
