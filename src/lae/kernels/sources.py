"""The text of the kernels. `python -m lae.kernels.sources` compiles it to the .onnx files."""

from pathlib import Path

_ROUND = "y = QuantizeLinear(h, step)"
_ROUNDED_ACTIVATION = {
    "sigmoid": f"h = Sigmoid(z)  {_ROUND}",
    # (tanh z + 1) / 2 = sigmoid(2z), which keeps the codes unsigned.
    "tanh": f"twice = Add(z, z)  h = Sigmoid(twice)  {_ROUND}",
    "relu6": f"""
        six = Constant<value = float {{6}}>()  capped = Min(z, six)  h = Div(capped, six)
        {_ROUND}""",
}
_STEP = f"<float step = {{{1 / 127}}}>"
_AFFINE = """
    sums_as_float = Cast<to = 1>(sums)
    by_row = Mul(sums_as_float, row_scale)
    correction = Mul(row_shift, column_sum)
    corrected = Add(by_row, correction)
    by_column = Mul(corrected, column_scale)
    z = Add(by_column, bias)"""

SOURCES = {
    "product": "(uint8[] a, int8[] b) => (int32[] y) { y = MatMulInteger(a, b) }",
    "transpose": "(uint8[n, k] a) => (uint8[k, n] y) { y = Transpose(a) }",
    "resample": """(float[n, c, h, w] images, float[n, i, j, 2] grid) => (float[n, c, i, j] y) {
        y = GridSample<padding_mode = "border", align_corners = 0>(images, grid) }""",
    **{
        name: f"(float[n, k] z) => (uint8[n, k] y) {_STEP} {{ {body} }}"
        for name, body in _ROUNDED_ACTIVATION.items()
    },
    **{
        f"affine_{name}": f"""
            (int32[n, k] sums, float[n, 1] row_scale, float[n, 1] row_shift,
             float[k] column_sum, float[k] column_scale, float[k] bias)
            => (uint8[n, k] y) {_STEP} {{ {_AFFINE} {body} }}"""
        for name, body in _ROUNDED_ACTIVATION.items()
    },
}


def compile_kernel(name: str) -> bytes:
    import onnx.parser

    text = f'<ir_version: 8, opset_import: ["": 17]> {name} {SOURCES[name]}'
    return onnx.parser.parse_model(text).SerializeToString()


if __name__ == "__main__":
    for kernel in SOURCES:
        Path(__file__).with_name(f"{kernel}.onnx").write_bytes(compile_kernel(kernel))
