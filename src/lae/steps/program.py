"""A list of steps, and the choice of the back end that runs it."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from math import prod
from typing import Any, ClassVar, dataclass_transform

import numpy as np

from lae.backends.integer import kernel_is_exact
from lae.backends.onnx_graph import Graph
from lae.backends.onnx_runtime import Kernel
from lae.steps.scaled import FloatType, Precision, Scaled, float_type
from lae.storage.encoding import stored
from lae.support.parallel import slices

_MAP_ROWS = 32
_compiling = threading.Lock()  # or else every thread would compile the same program


@dataclass_transform(eq_default=False)
class Step:
    """A subclass is a frozen dataclass of weights, and can be stored."""

    takes_row_terms: ClassVar[bool] = False  # a scale and an offset for each row, and a centre
    makes_maps: ClassVar[bool] = False  # which fill the cache, so that few rows go at a time

    def __init_subclass__(cls) -> None:
        stored(dataclass(frozen=True, eq=False)(cls))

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


def in_chunks(function: Callable[[Scaled], Scaled], images: Scaled) -> Scaled:
    """A few images at a time, so that their maps stay in cache."""
    parts = [function(images[rows]) for rows in slices(len(images), _MAP_ROWS)]
    return replace(parts[0], codes=np.concatenate([part.codes for part in parts]))


@stored
@dataclass(frozen=True, eq=False)
class Program:
    """Runs "int8" as one ONNX graph, and floats in NumPy, whose BLAS is as quick for them."""

    steps: tuple[Step, ...]
    precision: Precision

    def apply(self, X: Scaled) -> Scaled:
        """On the arrays of any back end. The result has flat rows."""
        Y = through(self.steps, X, float_type(self.precision))
        return replace(Y, codes=Y.codes.reshape(-1, prod(Y.codes.shape[1:])))

    def __call__(self, X: Scaled) -> Scaled:
        """One tile of rows."""
        has_maps = any(step.makes_maps for step in self.steps)
        return in_chunks(self._run, X) if has_maps else self._run(X)

    def _run(self, X: Scaled) -> Scaled:
        if self.precision != "int8" or not kernel_is_exact():
            return self.apply(X)
        on_rows = takewhile(lambda step: not step.makes_maps, self.steps)
        if not X.is_bytes and any(step.multiplies_bytes for step in on_rows):
            X = X.as_bytes()
        if X.codes.dtype not in (np.uint8, np.float32, np.float64):
            X = replace(X, codes=X.codes.astype(np.float64))
        if (kind := (X.codes.dtype, X.width, X.scale, X.offset, X.top)) not in self._kernels:
            with _compiling:
                self._kernels[kind] = self._kernels.get(kind) or self._compiled(X)
        kernel, Y = self._kernels[kind]
        return replace(Y, codes=kernel(X.codes))

    def _compiled(self, X: Scaled) -> tuple[Kernel, Scaled]:
        graph = Graph()
        Y = self.apply(replace(X, codes=graph.input("rows", X.codes[:0].copy())))
        return Kernel(graph, Y.codes, skip_blanks=True), replace(Y, codes=np.empty(0))

    @cached_property
    def _kernels(self) -> dict[Any, tuple[Kernel, Scaled]]:
        return {}

    def __reduce__(self) -> Any:
        return Program, (self.steps, self.precision)
