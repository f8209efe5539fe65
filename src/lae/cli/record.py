"""What `lae train` records of its data in the model, as `training_set_`, and how it is used."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lae.cli.orientation import usual_ground
from lae.data import loader
from lae.data.samples import Contents, Samples, Wanted
from lae.paper.character import NOTHING
from lae.support.images import stretched
from lae.support.keys import row_keys
from lae.support.parallel import map_tiles


def _steps(X: np.ndarray) -> np.ndarray:
    """For each of a table's columns, a step that keeps the rows apart with room to spare.

    Rounded to it, a row is still known after it is saved again with fewer digits.
    """
    X = X[:: max(1, len(X) // 50_000)].astype(np.float64)
    spreads, n_distinct = X.clip(-1e100, 1e100).std(axis=0), len(np.unique(row_keys(X)))
    spreads[np.ptp(X, axis=0) == 0] = 1
    for bits in range(4, 48, 4):
        if len(np.unique(keys(X, spreads / 2**bits))) >= 0.999 * n_distinct:
            break
    return spreads / 2 ** (bits + 4)


def keys(X: np.ndarray, steps: np.ndarray | None = None) -> np.ndarray:
    """Of a table's rows with `steps`, or else of images at any brightness and contrast."""

    def of_tile(tile: np.ndarray) -> np.ndarray:
        if steps is not None:
            return row_keys(np.floor(tile / steps + 0.501))
        values = stretched(tile)
        values += 0.501  # so that exact halves round alike in every type
        return row_keys(values.astype(np.uint8))

    return np.concatenate(map_tiles(of_tile, X.reshape(len(X), -1)))


def describe(contents: Contents, training: Samples, held_out: Samples | None) -> dict[str, Any]:
    steps = _steps(training.X) if contents.is_table else None
    trained = np.unique(keys(training.X, steps))
    return {
        "trained": trained,
        "kept_back": keys(held_out.X, steps) if held_out else trained[:0],
        "steps": steps,
        "repeats": len(trained) < 0.9 * len(training.X),
        "columns": contents.columns,
        "label": contents.label,
        "ground": usual_ground(training.X),
        "usual_faults": usual_faults(contents, training),
        "on_paper": 2 * sum(each.was_on_paper for each in contents.found.values())
        > len(training.X),
    }


def usual_faults(contents: Contents, training: Samples) -> list[str]:
    """Those that a class of its own has, as empty cells do, so that they forbid no answer."""
    if contents.found and training.files is not None:
        faults = np.array([contents.found[str(file)].fault for file in training.files])
    else:
        is_blank = ~training.X.reshape(len(training.X), -1).any(axis=1)
        faults = np.where(is_blank, NOTHING, "")
    shares = pd.crosstab(training.y, faults, normalize="index").max()
    return [fault for fault in shares.index[shares > 0.4] if fault]


def of(model: Any, source: str, wanted: Wanted) -> dict[str, Any]:
    """The model's record. Release 0.1.0 knew a set only by a checksum of the whole."""
    noted = getattr(model, "training_set_", {})
    if "checksum" not in noted:
        return noted
    contents = loader.read(source, replace(wanted, prepare=None))
    whole = next(iter(contents.parts.values()))
    X = whole.X
    if whole.files is not None and X.dtype.kind == "f":  # it took deep pictures to bytes
        tops = X.max(axis=tuple(range(1, X.ndim)), keepdims=True).clip(1e-30)
        X = np.rint(X.clip(0) * (255 / tops)).astype(np.uint8)
    transposed = X.swapaxes(1, 2) if X.ndim > 2 else X  # as it left EMNIST's CSV files
    for then in X, transposed:
        if Samples(then, None).checksum() == noted["checksum"]:
            whole = whole if then is X else whole._replace(X=then)
            parts = loader.split(whole, source) if noted["held_out"] else (whole, None)
            # It resized its own pictures, even where it prepared others.
            return describe(contents, *parts) | {"resized": len(contents.parts) == 1}
    return {}


def balance(model: Any, y: np.ndarray) -> None:
    """Weigh these rows as a balanced fit would, given how many of their class have now come."""
    sizes, total = model.training_set_["class_sizes"], model.training_set_["class_total"]
    labels, counts = np.unique(y, return_counts=True)
    for label, count in zip(labels.astype(str).tolist(), counts.tolist(), strict=True):
        sizes[label] = sizes.get(label, 0) + count
    model.class_weight = {label: total / sizes[str(label)] for label in labels.tolist()}
