"""Run recorded graphs in onnxruntime, which has integer kernels and holds no interpreter lock."""

import os
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from lae.backends.onnx_format import onnx_model
from lae.backends.onnx_graph import Graph
from lae.backends.operations import resample
from lae.support.arrays import operation

# onnxruntime reports usage to its maker unless this is set before it loads (its Privacy.md).
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

onnxruntime.disable_telemetry_events()

_WIDE = 400  # nodes; from here on, dropping blank pixels saves more than it costs


@lru_cache(maxsize=32)
def _session(*description: Any) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # `parallel_map` owns the threads
    model = onnx_model(*description).SerializeToString()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class Kernel:
    """A graph that is ready to run. Its arrays are fed as inputs, so they are never copied.

    With `skip_blanks`, an integer product of the first input leaves out its blank columns.
    """

    def __init__(self, graph: Graph, output: Any, skip_blanks: bool = False) -> None:
        self._inputs = [each.name for each in graph.inputs]
        self._arrays = {k: np.ascontiguousarray(*array) for k, array in graph.arrays.items()}
        ports = [(each.name, each.dtype, None) for each in graph.inputs]
        ports += [(name, array.dtype, None) for name, array in self._arrays.items()]
        nodes, self._weights = list(graph.nodes), ""
        for index, (operator, (first, *others), *_) in enumerate(nodes):
            if skip_blanks and (operator, first) == ("MatMulInteger", self._inputs[0]):
                self._weights = others[0]
                nodes[index] = nodes[index]._replace(inputs=("ink", self._weights))
                ports.append(("ink", np.dtype(np.uint8), None))
                break
        outputs = ((output.name, output.dtype, None),)
        self._session = _session((*nodes,), (*ports,), outputs, (*graph.literals.items(),))

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        feeds = self._arrays | dict(zip(self._inputs, inputs, strict=True))
        if self._weights:
            feeds["ink"], feeds[self._weights] = _without_blanks(inputs[0], feeds[self._weights])
        return self._session.run(None, feeds)[0]


def _without_blanks(pixels: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Less the pixels that are blank in the whole tile: on MNIST, over a quarter."""
    if weights.shape[1] >= _WIDE:
        used = pixels.max(axis=0).nonzero()[0]
        if 0 < len(used) < 0.9 * len(weights):
            return pixels.take(used, axis=1), weights.take(used, axis=0)
    return pixels, weights


def run(function: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
    """One of the operations, on arrays of any size."""
    return _kernel(function, *((array.dtype, array.ndim) for array in arrays))(*arrays)


@operation
def quick_resample(images: np.ndarray, grid: np.ndarray) -> np.ndarray:
    return run(resample, images, grid)


@cache
def _kernel(function: Callable[..., np.ndarray], *types: tuple[np.dtype, int]) -> Kernel:
    graph = Graph()
    likes = [np.zeros((1,) * ndim, dtype) for dtype, ndim in types]
    return Kernel(graph, function(*(graph.input(f"input{i}", x) for i, x in enumerate(likes))))
