"""The ONNX back end's array: it computes nothing, and records what is done to it as a graph."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from lae.backends import operations

_FEW_CHANNELS = 8  # below this, gathering patches takes longer than a convolution in floats


class Node(NamedTuple):
    operator: str
    inputs: tuple[str, ...]
    output: str
    attributes: tuple[tuple[str, Hashable], ...] = ()


class Graph:
    """Nodes and constants. Arrays stand apart, so that graphs with other weights compare equal."""

    def __init__(self) -> None:
        self.inputs: list[Symbol] = []
        self.nodes: list[Node] = []
        self.literals: dict[tuple[np.dtype, Hashable], str] = {}
        self.arrays: dict[str, tuple[np.ndarray, np.dtype]] = {}  # as stored, and the type in use

    def input(self, name: str, like: np.ndarray) -> Any:
        self.inputs.append(Symbol(self, name, like))
        return self.inputs[-1]

    def name_of(self, value: Any, dtype: np.dtype | None) -> str:
        if isinstance(value, Symbol):
            return value.astype(dtype or value.dtype).name
        if isinstance(value, np.ndarray):
            self.arrays[name := f"array{len(self.arrays)}"] = value, dtype or value.dtype
            return name
        key = dtype or np.asarray(value).dtype, value
        return self.literals.setdefault(key, f"literal{len(self.literals)}")


class Symbol(NDArrayOperatorsMixin):
    """Stands for an array with any number of rows. `like` has its type and shape, and no rows."""

    def __init__(self, graph: Graph, name: str, like: np.ndarray) -> None:
        self.graph, self.name, self.like = graph, name, like
        self.dtype, self.shape = like.dtype, like.shape

    def __bool__(self) -> bool:
        raise TypeError("a step cannot branch on its input's values: use np.where")

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options.keys() - {"out"}:
            return NotImplemented
        if "out" not in options:
            return _recorded(ufunc, inputs, {})
        (target,) = options["out"]
        target.name = _recorded(ufunc, inputs, {}, target.like).name
        return target

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return _recorded(function, args, kwargs)

    def astype(self, dtype: Any, copy: bool = True) -> "Symbol":
        if dtype == self.dtype:
            return Symbol(self.graph, self.name, self.like)
        like = self.like.astype(dtype)
        return node("Cast", like, self, to=like.dtype)

    def reshape(self, *shape: int) -> "Symbol":
        like = self.like.reshape(shape)
        return self if like.shape == self.shape else node("Reshape", like, self, shape)


def node(operator: str, like: np.ndarray, *inputs: Any, cast: Any = None, **attributes: Any) -> Any:
    """Apply an ONNX operator, to inputs that are first `cast` to one type if that is given."""
    graph = next(each.graph for each in inputs if isinstance(each, Symbol))
    names = tuple(graph.name_of(each, cast) for each in inputs)
    graph.nodes.append(Node(operator, names, f"value{len(graph.nodes)}", (*attributes.items(),)))
    return Symbol(graph, graph.nodes[-1].output, like)


def _recorded(function: Any, args: Any, kwargs: Any, like: np.ndarray | None = None) -> Symbol:
    if function not in TRANSLATIONS:
        raise TypeError(f"the ONNX back end has no translation of {function.__name__}")
    if like is None:  # NumPy gives the result's type and shape
        like = function(*_likes(args), **kwargs)
    return TRANSLATIONS[function](like, *args, **kwargs)


def _likes(values: Any) -> list[Any]:
    return [_likes(v) if isinstance(v, list | tuple) else getattr(v, "like", v) for v in values]


def _arithmetic(operator: str) -> Callable[..., Symbol]:
    return lambda like, *inputs: node(operator, like, *inputs, cast=like.dtype)


def _reduction(operator: str) -> Callable[..., Symbol]:
    def reduce(like: np.ndarray, x: Symbol, axis: int, keepdims: bool = False) -> Symbol:
        return node(operator, like, x.astype(like.dtype), (axis,), keepdims=int(keepdims))

    return reduce


def _where(like: np.ndarray, condition: Any, yes: Symbol, no: Any) -> Symbol:
    no = no if isinstance(no, Symbol) else like.dtype.type(no)
    return node("Where", like, condition, yes, no)


def _arcsinh(like: np.ndarray, x: Any) -> Any:
    """onnxruntime's own has no float64. This form cannot overflow."""
    size = np.abs(x)
    large, small = np.maximum(size, 1), np.minimum(size, 1)
    root = np.sqrt(small * small + 1 / large / large)
    return np.sign(x) * (np.log(large) + np.log(small + root))


def _channels_first(operator: str, like: np.ndarray, maps: Any, other: Any, **options: Any) -> Any:
    planes = np.transpose(maps, (0, 3, 1, 2)).astype(like.dtype)
    result = node(operator, like.transpose(0, 3, 1, 2), planes, other, cast=like.dtype, **options)
    return np.transpose(result, (0, 2, 3, 1))


def _convolve(like: np.ndarray, maps: Any, filters: np.ndarray, size: int) -> Any:
    _, height, width, channels = maps.shape
    if maps.dtype == np.uint8 and channels < _FEW_CHANNELS:
        kernels = filters.reshape(size, size, channels, -1).transpose(3, 2, 0, 1)
        return _channels_first("Conv", like, maps, kernels)
    places = operations.patches(np.arange(height * width).reshape(1, height, width, 1), size)
    patches = np.take(maps.reshape(-1, height * width, channels), places.ravel(), axis=1)
    multiply: Any = operations.integer_product if maps.dtype == np.uint8 else np.matmul
    responses = multiply(patches.reshape(-1, len(filters)), filters)
    return responses.astype(like.dtype).reshape(-1, *like.shape[1:])


# Every operation that a step may use. Each takes the result's `like`, then its own arguments.
TRANSLATIONS: dict[Any, Callable[..., Symbol]] = {
    np.add: _arithmetic("Add"),
    np.subtract: _arithmetic("Sub"),
    np.multiply: _arithmetic("Mul"),
    np.divide: _arithmetic("Div"),
    np.matmul: _arithmetic("MatMul"),
    np.maximum: _arithmetic("Max"),
    np.minimum: _arithmetic("Min"),
    np.clip: _arithmetic("Clip"),  # between two numbers
    np.negative: _arithmetic("Neg"),
    np.absolute: _arithmetic("Abs"),
    np.sign: _arithmetic("Sign"),
    np.sqrt: _arithmetic("Sqrt"),
    np.exp: _arithmetic("Exp"),
    np.log: _arithmetic("Log"),
    np.sin: _arithmetic("Sin"),
    np.tanh: _arithmetic("Tanh"),
    np.arcsinh: _arcsinh,
    np.greater: lambda like, x, y: node("Greater", like, x, y, cast=x.dtype),
    np.where: _where,
    np.sum: _reduction("ReduceSum"),
    np.min: _reduction("ReduceMin"),
    np.max: _reduction("ReduceMax"),
    np.vecdot: lambda like, x, y: np.sum(x * y, axis=-1),
    np.take: lambda like, x, indices, axis: node("Gather", like, x, indices, axis=axis),
    np.transpose: lambda like, x, axes=(1, 0): node("Transpose", like, x, perm=axes),
    np.concatenate: lambda like, xs, axis: node("Concat", like, *xs, cast=like.dtype, axis=axis),
    operations.sigmoid: _arithmetic("Sigmoid"),
    operations.rounded_bytes: lambda like, x, unit: node(
        "QuantizeLinear", like, x, unit, cast=np.dtype(np.float32)
    ),
    operations.integer_product: lambda like, a, b: node("MatMulInteger", like, a, b),
    operations.convolve: _convolve,
    operations.resample: lambda like, images, grid: _channels_first(
        "GridSample", like, images, grid, padding_mode="border"
    ),
}
