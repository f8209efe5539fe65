"""`lae export`."""

import json
from argparse import Namespace

import lae
from lae.backends.onnx_format import type_name
from lae.cli import outputs
from lae.data.samples import some


def run(arguments: Namespace) -> int:
    outputs.check(arguments.output, "an exported model", [arguments.model])
    exported = lae.to_onnx(lae.load(arguments.model), arguments.output)
    print(f"exported {arguments.model} as {arguments.output}")
    for side, ports in ("input", exported.graph.input), ("output", exported.graph.output):
        for port in ports:
            tensor = port.type.tensor_type
            shape = " x ".join(each.dim_param or str(each.dim_value) for each in tensor.shape.dim)
            print(f"  {side} {port.name}: {type_name(tensor.elem_type)}, {shape}")
    for note in exported.metadata_props:
        print(f"  {note.key}: {some(json.loads(note.value), 30)}")
    return 0
