"""A list of steps, and the choice of the back end that runs it."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from math import prod
from typing import Any, ClassVar, dataclass_transform

import numpy as np

from lae.backends.devices import placed, rows_at_once
from lae.backends.integer import kernel_is_exact
from lae.backends.onnx_graph import Graph
from lae.backends.onnx_runtime import Kernel
from lae.steps.scaled import FloatType, Precision, Scaled, float_type
from lae.storage.encoding import stored
from lae.support.arrays import CPU, with_arrays
from lae.support.parallel import slices

_MAP_ROWS = 32
_MAP_DEPTH = 48  # about the most numbers that a step makes of one pixel
_compiling = threading.Lock()  # or else every thread would compile the same program


@dataclass_transform(eq_default=False)
class Step:
    """A subclass is a frozen dataclass of weights, and can be stored."""

    takes_row_terms: ClassVar[bool] = False  # a scale and an offset for each row, and a centre
    makes_maps: ClassVar[bool] = False  # which fill the cache, so that few rows go at a time

    def __init_subclass__(cls) -> None:
        stored(dataclass(frozen=True, eq=False)(cls))

    @property
    def n_pixels(self) -> int:
        """Of the images that it makes, if it sets their size."""
        return 0

    @property
    def multiplies_bytes(self) -> bool:
        """Whether 8-bit pixels that come as floats are worth turning into bytes."""
        return False

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        """Compute in this type of float, with the operations in `onnx_graph.TRANSLATIONS`.

        A step may branch on types and shapes, and must not change its input.
        """
        raise NotImplementedError


def through(steps: Iterable[Step], X: Scaled, dtype: FloatType) -> Scaled:
    for step in steps:
        X = step(X if step.takes_row_terms else X.uniform(dtype), dtype)
    return X.uniform(dtype)


def in_chunks(function: Callable[[Scaled], Scaled], images: Scaled, size: int = 0) -> Scaled:
    """By default a few images at a time, so that their maps stay in cache."""
    size = size or rows_at_once(
        images.lae_device, _MAP_DEPTH * prod(images.codes.shape[1:]), _MAP_ROWS
    )
    first, *rest = (function(images[rows]) for rows in slices(len(images), size))
    return (
        replace(first, codes=np.concatenate([each.codes for each in (first, *rest)]))
        if rest
        else first
    )


@stored
@dataclass(frozen=True, eq=False)
class Program:
    """Runs "int8" as one ONNX graph, and floats in NumPy, whose BLAS is as quick for them.

    Rows that are on a device are worked on there.
    """

    steps: tuple[Step, ...]
    precision: Precision

    def apply(self, X: Scaled) -> Scaled:
        """On the arrays of any back end. The result has flat rows."""
        Y = through(self.steps, X, float_type(self.precision))
        return replace(Y, codes=Y.codes.reshape(-1, prod(Y.codes.shape[1:])))

    def __call__(self, X: Scaled) -> Scaled:
        """One tile of rows."""
        has_maps = any(step.makes_maps for step in self.steps)
        if (device := X.lae_device) != CPU:
            program, widest = self._on(device)
            widest = max(widest, X.width) * (_MAP_DEPTH if has_maps else 1)
            return in_chunks(program.apply, self._in_bytes(X), rows_at_once(device, widest, 0))
        return in_chunks(self._run, X) if has_maps else self._run(X)

    def _run(self, X: Scaled) -> Scaled:
        if self.precision != "int8" or not kernel_is_exact():
            return self.apply(X)
        X = self._in_bytes(X)
        if X.codes.dtype not in (np.uint8, np.float32, np.float64):
            X = replace(X, codes=X.codes.astype(np.float64))
        if (kind := (X.codes.dtype, X.width, X.scale, X.offset, X.top)) not in self._kernels:
            with _compiling:
                self._kernels[kind] = self._kernels.get(kind) or self._compiled(X)
        kernel, Y = self._kernels[kind]
        return replace(Y, codes=kernel(X.codes))

    def _in_bytes(self, X: Scaled) -> Scaled:
        on_rows = takewhile(lambda step: not step.makes_maps, self.steps)
        return X.as_bytes() if any(step.multiplies_bytes for step in on_rows) else X

    def _on(self, device: str) -> tuple["Program", int]:
        """With its matrices there, and the most numbers that it makes of a row, or pixels."""
        if device not in self._copies:
            widths = [step.n_pixels for step in self.steps]

            def moved(array: Any) -> Any:
                if array.ndim < 2:
                    return array
                widths.append(array.shape[1])
                return placed(array, device)

            self._copies[device] = with_arrays(self, moved), max(widths, default=0)
        return self._copies[device]

    @cached_property
    def _copies(self) -> dict[str, tuple["Program", int]]:
        return {}

    def _compiled(self, X: Scaled) -> tuple[Kernel, Scaled]:
        graph = Graph()
        Y = self.apply(replace(X, codes=graph.input("rows", X.codes[:0].copy())))
        return Kernel(graph, Y.codes, skip_blanks=True), replace(Y, codes=np.empty(0))

    @cached_property
    def _kernels(self) -> dict[Any, tuple[Kernel, Scaled]]:
        return {}

    def __reduce__(self) -> Any:
        return Program, (self.steps, self.precision)
