"""Bring what release 0.1.0 pickled to today's form."""

from typing import Any

import numpy as np

from lae.gram import Rows
from lae.sample import RowSample


def output_state(state: dict[str, Any]) -> dict[str, Any]:
    if "calibration" not in state:
        return state
    state = dict(state)
    state["temperature"] = state.pop("calibration")
    return state


def readout_state(state: dict[str, Any]) -> dict[str, Any]:
    if "_weight_sum" not in state:
        return state
    stream, old, classify = state["stream"], state["sample"], state["classify"]
    n_rows = state["_weight_sum"]
    if not state["_weights_are_counts"]:
        n_rows = n_rows**2 / state["_weight_squares"]
    parts: list[Rows] = [rows for rows, _ in old.parts] if old else []
    sample = RowSample(keeps_hidden=bool(old))
    for rows in parts:
        sample.add(rows, rows.H.codes)  # the inputs are gone, but equal ones had equal activations
    if parts:
        sample.n_seen = np.rint(sample.n_seen * old.n_seen / old.n_kept).astype(np.int64)
    else:
        sample.n_seen += round(n_rows)
    return {
        "classify": classify,
        "n_direct": 0,
        "stream": stream,
        "sample": sample,
        "n_rows": round(n_rows),
        "weight_unit": 1.0 if n_rows else None,
    }
