"""Refuse a fit that cannot succeed, before any work."""

from typing import Any

import numpy as np

from lae.layers.base import Layer
from lae.ridge.candidates import most_held
from lae.ridge.gram import BATCH_ROWS
from lae.ridge.kernel import FLOAT32_RIDGE_A_ROW
from lae.ridge.kernel_readout import KernelRule
from lae.ridge.readout import Ridge
from lae.ridge.sample import SAMPLE_ROWS
from lae.ridge.systems import FLOAT32_RIDGE
from lae.steps.scaled import float_type
from lae.support.checks import check_memory


def check_size(
    layers: list[Any],
    ridge: Ridge,
    kernel: KernelRule | None,
    n_rows: int,
    width: int,
    n_targets: int,
    on_device: int | None,
) -> None:
    learning, code_size, float_size = 0.0, 8, 8
    for layer in layers:
        if not isinstance(layer, Layer):
            return  # its width is not known before it is fitted
        learning += layer.memory_needed(n_rows, width)
        width = layer.output_width(width)
        float_size = np.dtype(float_type(layer.precision)).itemsize
        code_size = 1 if layer.precision == "int8" else float_size
    n_kept = min(n_rows, kernel.n_kept or 0) if kernel else 0
    least = max(FLOAT32_RIDGE, FLOAT32_RIDGE_A_ROW * n_kept)
    if not isinstance(ridge, str) and np.min(ridge) < least:
        float_size = 8
    if kernel:  # by default it keeps no more rows than fit
        held = 3.0 * min(n_rows, most_held(n_kept)) * (code_size * width + 4 * n_targets)
        check_memory(
            learning + held + float_size * n_kept**2, f"a kernel on {n_rows:,} rows", on_device
        )
        return
    if n_rows >= width:  # a float64 triangle of sums, and the factor
        solving = (4.0 + float_size) * width**2
    else:
        solving = float(float_size) * n_rows * (width + 2 * n_rows)
    in_flight = min(n_rows, SAMPLE_ROWS + BATCH_ROWS) * (2.0 * code_size * width + 24 * n_targets)
    check_memory(
        learning + solving + in_flight + 24.0 * width * n_targets,
        f"a readout of {width:,} nodes and {n_targets:,} outputs on {n_rows:,} rows",
        on_device,
    )
