"""The files that jobs pass on: a part of the data, or a job's metrics with its arrays."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from lae.atomic import write_arrays

Part = tuple[np.ndarray, np.ndarray]  # images and labels


def read_part(path: str | Path) -> Part:
    with np.load(path) as part:
        return part["X"], part["y"]


def write_record(path: str | Path, metrics: dict[str, Any], **arrays: np.ndarray) -> None:
    write_arrays(path, metrics=json.dumps(metrics), **arrays)


def read_record(path: str | Path) -> dict[str, Any]:
    with np.load(path) as record:
        arrays = {name: record[name] for name in record.files if name != "metrics"}
        return {**json.loads(str(record["metrics"])), **arrays}
