"""The steps of H = g(S(X) W + b), and of the scores H β + intercept."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lae.backends.operations import (
    MAX_TERMS,
    TOP_CODE,
    TOP_WEIGHT,
    integer_product,
    rounded_bytes,
    sigmoid,
)
from lae.steps.program import Step
from lae.steps.scaled import FloatType, Precision, Scaled, in_tiles

_NARROW = 64  # columns; below this a float64 product costs little, and rounds alike in any batch
_PLACES = 254.0 ** np.array([[2], [1], [0]])  # three digits within ±127 carry 23 bits, as float32


class Activation(NamedTuple):
    function: Callable[[np.ndarray], np.ndarray]
    bounds: tuple[float, float] | None  # of its 7-bit codes. None: it stays in floats


ACTIVATIONS = {
    "sigmoid": Activation(sigmoid, (0, 1)),
    "tanh": Activation(np.tanh, (-1, 1)),
    "relu": Activation(lambda z: np.maximum(z, 0), None),
    "relu6": Activation(lambda z: np.clip(z, 0, 6), (0, 6)),
    "sine": Activation(np.sin, None),
}


class Scaling(Step):
    """S(X): standardise each row if `per_row`, then subtract `mean` and divide by `scale`."""

    per_row: bool
    mean: np.ndarray | None = None
    scale: np.ndarray | None = None

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        X = replace(_standardised(X, dtype) if self.per_row else X, centre=self.mean)
        return X if self.scale is None else Scaled(X.values() / self.scale)

    def values(self, X: Scaled, dtype: FloatType = np.float64) -> np.ndarray:
        """S(X) as a new array."""
        return in_tiles(lambda tile: Scaled(self(tile, dtype).values(dtype)), X).codes


def _standardised(X: Scaled, dtype: FloatType) -> Scaled:
    if X.is_bytes:  # these sums are exact, in float32 too while they stay within 2²⁴
        values: np.ndarray = X.codes.astype(np.float32 if X.width * 128**2 <= 2**24 else np.float64)
        values -= 128
        total = np.sum(values, axis=1, keepdims=True).astype(np.float64)
        squares = np.vecdot(values, values).reshape(-1, 1).astype(np.float64)
        root = _root(X.width * squares - total * total)
        offset = (-128 * X.width - total) / root
        return Scaled(X.codes, (X.width / root).astype(dtype), offset.astype(dtype))
    values = X.codes.astype(np.float64)
    values -= np.min(values, axis=1, keepdims=True)  # so that a constant row becomes exactly zero
    values -= np.sum(values, axis=1, keepdims=True) / X.width
    values *= 1 / _root(np.vecdot(values, values).reshape(-1, 1) / X.width)
    return Scaled(values)


def _root(squares: np.ndarray) -> np.ndarray:
    """Dividing by it silences a row that does not vary."""
    return np.where(squares > 0, np.sqrt(squares), np.inf)


def product_type(X: Scaled, dtype: FloatType) -> FloatType:
    return np.float64 if X.width < _NARROW else dtype


class Affine(Step):
    """X W + bias. With `units`, `weights` are int8 and W is `weights × units`."""

    weights: np.ndarray
    bias: np.ndarray
    units: np.ndarray | None = None

    takes_row_terms = True

    @property
    def W(self) -> np.ndarray:
        return self.weights if self.units is None else self.weights * self.units

    @property
    def multiplies_bytes(self) -> bool:
        return self.units is not None and len(self.weights) <= MAX_TERMS

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        weights, bias, units = self.weights, self.bias, self.units
        if units is None or not (X.is_bytes and self.multiplies_bytes):
            z = X.values(product_type(X, dtype), copy=False) @ weights
        else:  # the product of the codes, and corrections of rank one
            z, totals = integer_product(X.codes, weights).astype(dtype), weights.sum(0, np.int32)
            if X.centre is not None:
                bias = bias - units * np.einsum("d,dk->k", X.centre, weights)
            if isinstance(X.scale, float | int):
                units, bias = units * X.scale, bias + units * totals * X.offset
            else:
                z *= X.scale
                z += X.offset * totals.astype(dtype)
        if units is not None:
            z *= units
        z += bias
        return Scaled(z.astype(dtype, copy=False))


def round_weights(W: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return int8 codes within ±TOP_WEIGHT and each column's unit: W ≈ codes × units."""
    units = np.maximum(W.max(axis=0), -W.min(axis=0)) / TOP_WEIGHT
    units[units == 0] = 1
    codes = W / units
    return np.rint(codes, out=codes).astype(np.int8, order="C"), units


class Activate(Step):
    name: str

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        return Scaled(ACTIVATIONS[self.name].function(X.values(dtype, copy=False)))


class Quantise(Step):
    """Round to `scale × code + offset`, with codes from 0 to `top`."""

    scale: float
    offset: float
    top: int

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        values = X.values(dtype, copy=False)
        codes = rounded_bytes(values - self.offset if self.offset else values, self.scale)
        return Scaled(np.clip(codes, 0, self.top), self.scale, self.offset, top=self.top)


class Multiply(Step):
    factor: float

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        return replace(X, scale=X.scale * self.factor, offset=X.offset * self.factor)


def activation_steps(activation: str, precision: Precision) -> tuple[Step, ...]:
    if precision != "int8" or (bounds := ACTIVATIONS[activation].bounds) is None:
        return (Activate(activation),)
    return Activate(activation), Quantise((bounds[1] - bounds[0]) / TOP_CODE, bounds[0], TOP_CODE)


def dense_steps(
    scaling: Scaling, W: np.ndarray, b: np.ndarray, activation: str, precision: Precision
) -> tuple[Step, ...]:
    """With "int8", W is rounded unless the columns have scales of their own."""
    weights, units = (
        round_weights(W) if precision == "int8" and scaling.scale is None else (W, None)
    )
    return scaling, Affine(weights, b, units), *activation_steps(activation, precision)


class Score(Step):
    """H β + intercept in float64. For codes it is in integers, and so the same in any batch."""

    beta: np.ndarray
    intercept: np.ndarray

    def __call__(self, X: Scaled, dtype: FloatType) -> Scaled:
        beta = self.beta.astype(np.float64, copy=False)
        if X.in_seven_bits and X.width <= MAX_TERMS:
            unit = np.abs(beta).max(axis=0) / (127 * _PLACES[0])
            unit[unit == 0] = 1
            rest, digits = beta / unit, []
            for place in _PLACES:
                digits.append(np.rint(rest / place))
                rest -= digits[-1] * place
            sums = integer_product(
                X.codes, np.stack(digits, 2).reshape(len(beta), -1).astype(np.int8)
            )
            products = (sums.reshape(-1, len(_PLACES)) @ _PLACES).reshape(-1, len(unit)) * unit
        else:
            products = X.codes.astype(np.float64, copy=False) @ beta
        shift = X.offset * beta.sum(axis=0) if X.offset else 0
        return Scaled(X.scale * products + (self.intercept + shift))
