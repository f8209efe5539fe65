"""The text of the kernels. `python -m lae.kernels.sources` compiles it to the .onnx files."""

from pathlib import Path

# Steps that the kernels below chain. Each reads the names that the one before it wrote.
# Standardising a row of bytes q gives row_scale · q + row_shift. The sums are exact in doubles.
_ROW_TERMS = """
    along_row = Constant<value = int64[1] {1}>()  zero = Constant<value = double {0}>()
    q = Cast<to = 11>(pixels)  q_squared = Mul(q, q)
    total = ReduceSum(q, along_row)  squares = ReduceSum(q_squared, along_row)
    scaled_squares = Mul(squares, width)  total_squared = Mul(total, total)
    variance = Sub(scaled_squares, total_squared)  varies = Greater(variance, zero)
    spread = Sqrt(variance)  reciprocal = Reciprocal(spread)
    inverse = Where(varies, reciprocal, zero)  negated = Neg(total)
    row_scale = Mul(width, inverse)  row_shift = Mul(negated, inverse)"""
_AFFINE = """
    column_sum, column_scale, bias = Split(column_terms)
    r = Cast<to = 1>(row_scale)  s = Cast<to = 1>(row_shift)  sums_as_float = Cast<to = 1>(sums)
    by_row = Mul(sums_as_float, r)  correction = Mul(s, column_sum)
    corrected = Add(by_row, correction)  by_column = Mul(corrected, column_scale)
    z = Add(by_column, bias)"""
_ACTIVATIONS = {
    "sigmoid": "h = Sigmoid(z)",
    # (tanh z + 1) / 2 = sigmoid(2z), which keeps the codes unsigned.
    "tanh": "twice = Add(z, z)  h = Sigmoid(twice)",
    "relu6": "six = Constant<value = float {6}>()  capped = Min(z, six)  h = Div(capped, six)",
}
_ROUND = f"step = Constant<value = float {{{1 / 127}}}>()  codes = QuantizeLinear(h, step)"
_SCORES = """
    digit_sums_as_double = Cast<to = 11>(digit_sums)  parts = Mul(digit_sums_as_double, units)
    high, middle, low = Split<axis = 1>(parts)
    upper = Add(high, middle)  products = Add(upper, low)  scores = Add(products, intercept)"""

_PIXELS = "uint8[n, d] pixels, double width"
_COLUMNS = "float[3, k] column_terms"
_READOUT = "double[p] units, double[m] intercept"

SOURCES = {
    "product": "(uint8[] a, int8[] b) => (int32[] y) { y = MatMulInteger(a, b) }",
    "transpose": "(uint8[n, k] a) => (uint8[k, n] y) { y = Transpose(a) }",
    "resample": """(float[n, c, h, w] images, float[n, i, j, 2] grid) => (float[n, c, i, j] y) {
        y = GridSample<padding_mode = "border", align_corners = 0>(images, grid) }""",
    "row_terms": f"""({_PIXELS}) => (double[n, 2] row_terms) {{
        {_ROW_TERMS}  row_terms = Concat<axis = 1>(row_scale, row_shift) }}""",
    "scores": f"(int32[n, p] digit_sums, {_READOUT}) => (double[n, m] scores) {{ {_SCORES} }}",
}
for _name, _activation in _ACTIVATIONS.items():
    SOURCES[_name] = f"(float[n, k] z) => (uint8[n, k] codes) {{ {_activation}  {_ROUND} }}"
    SOURCES[f"affine_{_name}"] = f"""
        (int32[n, k] sums, double[n, 2] row_terms, {_COLUMNS}) => (uint8[n, k] codes) {{
        row_scale, row_shift = Split<axis = 1>(row_terms)  {_AFFINE}  {_activation}  {_ROUND} }}"""
    # From pixels to scores in one call: for a single image, the calls cost more than the work.
    SOURCES[f"predict_{_name}"] = f"""
        ({_PIXELS}, int8[d, k] weights, {_COLUMNS}, int8[k, p] digits, {_READOUT})
        => (double[n, m] scores) {{
        {_ROW_TERMS}  sums = MatMulInteger(pixels, weights)  {_AFFINE}  {_activation}  {_ROUND}
        digit_sums = MatMulInteger(codes, digits)  {_SCORES} }}"""


def compile_kernel(name: str) -> bytes:
    import onnx.parser

    text = f'<ir_version: 8, opset_import: ["": 17]> {name} {SOURCES[name]}'
    return onnx.parser.parse_model(text).SerializeToString()


if __name__ == "__main__":
    for kernel in SOURCES:
        Path(__file__).with_name(f"{kernel}.onnx").write_bytes(compile_kernel(kernel))
