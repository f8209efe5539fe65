"""Every fit's answer for every test image, in one small file. See docs/reproduce.md."""

from pathlib import Path

import numpy as np
import pandas as pd

from lae.study.names import FEATURES
from lae.study.records import Part
from lae.support.atomic import atomic_path


def write(path: str | Path, fits: pd.DataFrame, test: Part, self_taught: pd.DataFrame) -> None:
    answers = {"labels": [test[1]], "predicted": list(fits["predictions"])}
    arrays = {"model": fits["variant"].to_numpy(str), **fits[["n_hidden", "seed"]]}
    if not self_taught.empty:
        runs = [(name, run) for name in FEATURES for _, run in self_taught.iterrows()]
        answers["lab_labels"] = [self_taught["labels"].iloc[0]]
        answers["lab_predicted"] = [run[f"predictions_{name}"] for name, run in runs]
        arrays["lab_features"] = [name for name, _ in runs]
        arrays["lab_seed"] = [run["seed"] for _, run in runs]
    classes = np.unique(
        np.concatenate([np.unique(row) for rows in answers.values() for row in rows])
    )
    index_type = np.min_scalar_type(len(classes))
    for name, rows in answers.items():
        indices = np.array([np.searchsorted(classes, row).astype(index_type) for row in rows])
        arrays[name] = indices[0] if name.endswith("labels") else indices
    with atomic_path(path) as scratch:
        np.savez_compressed(scratch, allow_pickle=False, classes=classes, **arrays)
