"""A recorded graph as an ONNX model."""

from collections.abc import Iterable
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

import numpy as np

from lae.backends.onnx_graph import Node

Port = tuple[str, np.dtype, tuple[int | str, ...] | None]  # name, type and shape

_ONNX_NAMES = {"float32": "float", "float64": "double", "object": "string"}


def _schema() -> Any:
    """The onnx package's message classes alone. All of it takes longer to import than a fit."""
    package: Any = find_spec("onnx")
    spec: Any = PathFinder.find_spec("onnx_ml_pb2", package.submodule_search_locations)
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


schema = _schema()


def onnx_model(
    nodes: Iterable[Node],
    inputs: Iterable[Port],
    outputs: Iterable[Port],
    constants: Iterable[tuple[tuple[np.dtype, Any], str]],
) -> Any:
    model = schema.ModelProto(ir_version=9, producer_name="lae", opset_import=[{"version": 19}])
    graph = model.graph
    graph.name = "lae"
    for operator, names, output, attributes in nodes:
        options = [_attribute(*each) for each in attributes]
        graph.node.add(op_type=operator, input=names, output=[output], attribute=options)
    for declared, ports in (graph.input, inputs), (graph.output, outputs):
        for name, dtype, shape in ports:
            tensor = declared.add(name=name).type.tensor_type
            tensor.elem_type = _type(dtype)
            for side in shape or ():
                tensor.shape.dim.add(**{"dim_param" if side == "n" else "dim_value": side})
    for (dtype, value), name in constants:
        array = np.asarray(value, dtype.newbyteorder("<"))
        tensor = graph.initializer.add(name=name, dims=array.shape, data_type=_type(dtype))
        if dtype.kind == "O":
            tensor.string_data.extend(text.encode() for text in array)
        else:
            tensor.raw_data = array.tobytes()
    return model


def _type(dtype: np.dtype) -> int:
    return schema.TensorProto.DataType.Value(_ONNX_NAMES.get(dtype.name, dtype.name).upper())


def type_name(code: int) -> str:
    """NumPy's name for an ONNX type, or "text"."""
    name = schema.TensorProto.DataType.Name(code).lower()
    return "text" if name == "string" else {v: k for k, v in _ONNX_NAMES.items()}.get(name, name)


def _attribute(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        return {"name": name, "type": "STRING", "s": value.encode()}
    if isinstance(value, tuple):
        return {"name": name, "type": "INTS", "ints": value}
    return {"name": name, "type": "INT", "i": value if isinstance(value, int) else _type(value)}
