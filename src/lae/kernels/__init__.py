"""Small ONNX graphs, run by onnxruntime for its integer and vectorised kernels.

They are stored compiled, because importing the `onnx` package takes longer than a small fit.
`sources.py` holds their text.
"""

import os
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

# onnxruntime reports usage to its maker unless this is set before it loads (its Privacy.md).
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

onnxruntime.disable_telemetry_events()


@cache
def _session(name: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # `lae.parallel` owns the threads
    graph = (files(__name__) / f"{name}.onnx").read_bytes()
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def run(name: str, **inputs: np.ndarray) -> np.ndarray:
    return _session(name).run(None, inputs)[0]
