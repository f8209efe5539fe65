"""Dense layers whose weights come from auto-encoders: plain, by class, or local."""

from typing import Any, NamedTuple

import numpy as np

from lae.layers import fields
from lae.layers.autoencode import WHOLE_BYTES, Autoencoder, Fields
from lae.layers.dense import DenseLayer
from lae.layers.examples import MAX_LEARNING_ROWS, PROBE_ROWS, Examples, rows_by_class
from lae.steps.dense import Scaling
from lae.steps.scaled import Precision, Scaled, float_type
from lae.support.checks import check_count, check_number
from lae.support.parallel import parallel_map, slices, thread_count

POOLED = -1  # in `node_classes_`: learned from the rows of all classes
_BLOCK_NODES = 640  # local auto-encoders are solved together in blocks of about this many nodes


class Block(NamedTuple):
    rows: np.ndarray
    n_nodes: int
    fields: Fields | None = None
    inside: np.ndarray | None = None  # the columns that are not set to zero


class _AutoencoderLayer(DenseLayer):
    by_class: bool
    ae_ridge: float
    ae_gain: float

    @property
    def needs_classes(self) -> bool:
        return self.by_class

    def check_settings(self) -> None:
        super().check_settings()
        check_number("ae_ridge", self.ae_ridge, zero=True)
        check_number("ae_gain", self.ae_gain)

    def memory_needed(self, n_rows: int, input_width: int) -> float:
        column = 8.0 * min(n_rows, MAX_LEARNING_ROWS) * self.literal  # of X scaled, and of H
        whole = 2 * column * input_width + min(column * self.n_hidden, WHOLE_BYTES)
        return super().memory_needed(n_rows, input_width) + whole

    def _groups(self, examples: Examples, pooled: bool) -> list[Block]:
        """Share the nodes evenly among the classes, and the pooled block if there is one."""
        groups = {}
        if self.by_class:
            if examples.classes is None:
                raise ValueError(f"{type(self).__name__}(by_class=True) needs class labels")
            groups = rows_by_class(examples.classes)
        if pooled or not self.by_class:
            groups[POOLED] = np.arange(len(examples.X))
        counts = fields.share_out(self.n_hidden, np.ones(len(groups)))
        self.node_classes_ = np.repeat(list(groups), counts)
        return [Block(rows, int(n)) for rows, n in zip(groups.values(), counts, strict=True) if n]

    def _autoencode(
        self,
        blocks: list[Block],
        examples: Examples,
        scaling: Scaling,
        rng: np.random.Generator,
        orthogonal: bool = False,
    ) -> np.ndarray:
        probe = scaling.values(examples.sample(PROBE_ROWS, rng).X)
        size = float(np.sqrt(np.square(probe).mean())) or 1.0
        X, dtype = examples.X, float_type(self.precision)
        if self.literal:  # the paper standardises once, in its first step
            X, scaling = Scaled(scaling.values(X, dtype)), Scaling(per_row=False)
        autoencoder = Autoencoder(
            scaling,
            size,
            self.ae_ridge,
            self.ae_gain,
            orthogonal,
            self.precision,
            literal=self.literal,
        )
        seeds = rng.spawn(len(blocks))

        def solve(index: int) -> tuple[np.ndarray, float]:
            rows, n_nodes, block_fields, inside = blocks[index]
            return autoencoder.weights(X, rows, n_nodes, seeds[index], block_fields, inside)

        # Blocks run side by side. One of all rows is parallel within itself, unless it has peers
        # for every thread. Literal ones are too large to hold several.
        n_beside = sum(len(block.rows) < len(examples.X) for block in blocks)
        if not (n_beside or self.literal):
            n_beside = len(blocks) - len(blocks) % thread_count()
        results = parallel_map(solve, range(n_beside))
        results += map(solve, range(n_beside, len(blocks)))
        self.ae_ridge_ = float(np.mean([ridge for _, ridge in results]))
        W = np.empty((examples.X.width, self.n_hidden), dtype, like=X.codes)
        return np.concatenate([weights for weights, _ in results], axis=1, out=W)


class AutoencoderLayer(_AutoencoderLayer):
    """Nodes from ELM auto-encoders that see whole rows: ELM-AE, C2ELM and ML-ELM.

    Its output is g(S(X) W + b), where W holds the auto-encoders' decoders.

    Parameters
    ----------
    n_hidden : int, default=1000
        The number of nodes.
    by_class : bool, default=False
        Learn from each class's rows apart, which needs y.
    pooled_block : bool, default=False
        With `by_class`, add one auto-encoder for all rows.
    orthogonal : bool, default=False
        Whether an auto-encoder's random weights are orthogonal, and its biases of unit length.
    ae_ridge : float, default=3.0
        The auto-encoders' ridge, relative to the mean diagonal of their Gram matrix.
    ae_gain : float, default=1.0
        The size of the auto-encoders' own random inputs to their nodes.
    activation : {"sigmoid", "tanh", "relu", "relu6", "sine"}, default="sigmoid"
        "relu" and "sine" run in floats. "relu6" is capped at 6, and can run in integers.
    gain : float, default=1.5
        The standard deviation of a node's input.
    bias : float, default=1.0
        Biases are drawn from U(−bias, bias).
    scaling : {"image", "centred-image", "centre", "columns", "none"}, default="image"
        The input scaling S. "image" standardises each row, "centre" subtracts the training mean,
        "centred-image" does both, and "columns" standardises each column.
    literal : bool, default=False
        As in the paper: an auto-encoder draws its weights from U(−ae_gain, ae_gain) and has no
        intercept, `ae_ridge` is absolute, and W is its decoder times `gain`, with no other scaling.
    precision : {"int8", "float32", "float64"}, default="int8"
        "int8" rounds weights and activations to 7 bits, and multiplies them exactly.
    random_state : int, RandomState, Generator or None, default=None
        An int makes the fit repeatable.
    device : {"cpu", "cuda", "cuda:N", "torch:cpu"}, default="cpu"
        Where to compute. All but "cpu" need the extra `lae[gpu]`. In a classifier, a layer runs on
        the classifier's device.

    Attributes
    ----------
    W_ : ndarray of shape (features, nodes)
        The input weights.
    b_ : ndarray of shape (nodes,)
        The biases.
    mean_ : ndarray of shape (features,) or None
        What S subtracts from each column.
    scale_ : ndarray of shape (features,) or None
        What S divides each column by.
    node_classes_ : ndarray of shape (nodes,)
        The index of the class that each node learned from, or −1 for all rows.
    ae_ridge_ : float
        The absolute ridge 1/C, averaged over the auto-encoders.

    Examples
    --------
    >>> import lae
    >>> X, y, X_test, y_test = lae.load_dataset("digits")
    >>> lae.AutoencoderLayer(100, by_class=True).fit(X, y).transform(X_test).shape
    (359, 100)
    """

    def __init__(
        self,
        n_hidden: int = 1000,
        *,
        by_class: bool = False,
        pooled_block: bool = False,
        orthogonal: bool = False,
        ae_ridge: float = 3.0,
        ae_gain: float = 1.0,
        activation: str = "sigmoid",
        gain: float = 1.5,
        bias: float = 1.0,
        scaling: str = "image",
        literal: bool = False,
        precision: Precision = "int8",
        random_state: Any = None,
        device: str = "cpu",
    ) -> None:
        self.n_hidden = n_hidden
        self.by_class = by_class
        self.pooled_block = pooled_block
        self.orthogonal = orthogonal
        self.ae_ridge = ae_ridge
        self.ae_gain = ae_gain
        self.activation = activation
        self.gain = gain
        self.bias = bias
        self.scaling = scaling
        self.literal = literal
        self.precision = precision
        self.random_state = random_state
        self.device = device

    def memory_needed(self, n_rows: int, input_width: int) -> float:
        order = min(self.n_hidden, n_rows, MAX_LEARNING_ROWS)
        gram = (
            0 if self.by_class else 8.0 * order * self.n_hidden
        )  # by class, the readout's is larger
        encoder = 2 * DenseLayer.memory_needed(self, n_rows, input_width)
        return super().memory_needed(n_rows, input_width) + encoder + gram

    def directions(
        self, examples: Examples, scaling: Scaling, rng: np.random.Generator
    ) -> np.ndarray:
        blocks = self._groups(examples, self.pooled_block)
        return self._autoencode(blocks, examples, scaling, rng, self.orthogonal)


class LocalAutoencoderLayer(_AutoencoderLayer):
    """Nodes from many auto-encoders that each see one rectangle: RF-C2ELM.

    Its output is g(S(X) W + b), where W holds the auto-encoders' decoders.

    Parameters
    ----------
    n_hidden : int, default=1000
        The number of nodes.
    by_class : bool, default=True
        Learn from each class's rows apart, which needs y.
    field_area : (float, float), default=(0.05, 0.3)
        The least and most area of a rectangle, as shares of the image. It covers all channels.
    nodes_per_field : int, default=5
        The mean number of nodes in a rectangle. Nodes are shared out in proportion to area.
    n_fields : int or None, default=None
        A fixed number of rectangles for each class, in place of `nodes_per_field`.
    ae_ridge : float, default=1.0
        The auto-encoders' ridge, relative to the mean diagonal of their Gram matrix.
    ae_gain : float, default=1.0
        The size of the auto-encoders' own random inputs to their nodes.
    activation : {"sigmoid", "tanh", "relu", "relu6", "sine"}, default="sigmoid"
        "relu" and "sine" run in floats. "relu6" is capped at 6, and can run in integers.
    gain : float, default=1.5
        The standard deviation of a node's input.
    bias : float, default=1.0
        Biases are drawn from U(−bias, bias).
    scaling : {"image", "centred-image", "centre", "columns", "none"}, default="image"
        The input scaling S. "image" standardises each row, "centre" subtracts the training mean,
        "centred-image" does both, and "columns" standardises each column.
    literal : bool, default=False
        As in the paper: an auto-encoder draws its weights from U(−ae_gain, ae_gain) and has no
        intercept, `ae_ridge` is absolute, and W is its decoder times `gain`, with no other scaling.
        It runs on whole rows that are zero outside its rectangle, which is slower.
    image_shape : (height, width[, channels]) or None, default=None
        The shape of flat rows, if they are not square.
    precision : {"int8", "float32", "float64"}, default="int8"
        "int8" rounds weights and activations to 7 bits, and multiplies them exactly.
    random_state : int, RandomState, Generator or None, default=None
        An int makes the fit repeatable.
    device : {"cpu", "cuda", "cuda:N", "torch:cpu"}, default="cpu"
        Where to compute. All but "cpu" need the extra `lae[gpu]`. In a classifier, a layer runs on
        the classifier's device.

    Attributes
    ----------
    W_ : ndarray of shape (features, nodes)
        The input weights.
    b_ : ndarray of shape (nodes,)
        The biases.
    mean_ : ndarray of shape (features,) or None
        What S subtracts from each column.
    scale_ : ndarray of shape (features,) or None
        What S divides each column by.
    rectangles_ : ndarray of shape (nodes, 4)
        Each node's (top, left, bottom, right), as fractions of the image.
    positions_ : ndarray of shape (nodes, 2)
        Their centres, from which a local layer above this one takes its fields.
    node_classes_ : ndarray of shape (nodes,)
        The index of the class that each node learned from, or −1 for all rows.
    ae_ridge_ : float
        The absolute ridge 1/C, averaged over the auto-encoders.

    Examples
    --------
    >>> import lae
    >>> X, y, X_test, y_test = lae.load_dataset("digits")
    >>> lae.LocalAutoencoderLayer(100).fit(X, y).transform(X_test).shape
    (359, 100)
    """

    def __init__(
        self,
        n_hidden: int = 1000,
        *,
        by_class: bool = True,
        field_area: tuple[float, float] = (0.05, 0.3),
        nodes_per_field: int = 5,
        n_fields: int | None = None,
        ae_ridge: float = 1.0,
        ae_gain: float = 1.0,
        activation: str = "sigmoid",
        gain: float = 1.5,
        bias: float = 1.0,
        scaling: str = "image",
        literal: bool = False,
        image_shape: tuple[int, ...] | None = None,
        precision: Precision = "int8",
        random_state: Any = None,
        device: str = "cpu",
    ) -> None:
        self.n_hidden = n_hidden
        self.by_class = by_class
        self.field_area = field_area
        self.nodes_per_field = nodes_per_field
        self.n_fields = n_fields
        self.ae_ridge = ae_ridge
        self.ae_gain = ae_gain
        self.activation = activation
        self.gain = gain
        self.bias = bias
        self.scaling = scaling
        self.literal = literal
        self.image_shape = image_shape
        self.precision = precision
        self.random_state = random_state
        self.device = device

    def check_settings(self) -> None:
        super().check_settings()
        fields.check_area(self.field_area)
        check_count("nodes_per_field", self.nodes_per_field)
        if self.n_fields is not None:
            check_count("n_fields", self.n_fields)

    def directions(
        self, examples: Examples, scaling: Scaling, rng: np.random.Generator
    ) -> np.ndarray:
        positions = examples.column_positions()
        blocks, node_rectangles = [], []
        for rows, n_nodes, *_ in self._groups(examples, pooled=False):
            n_fields = self.n_fields or -(-n_nodes // self.nodes_per_field)
            rectangles = fields.draw_rectangles(rng, n_fields, self.field_area)
            counts = fields.share_out(n_nodes, fields.areas(rectangles))
            node_rectangles.append(np.repeat(rectangles, counts, axis=0))
            if self.literal:
                inside = fields.columns_inside(rectangles, positions).T
                blocks += [
                    Block(rows, int(n), None, c) for n, c in zip(counts, inside, strict=True) if n
                ]
                continue
            n_blocks = -(-n_nodes // _BLOCK_NODES)
            for part in slices(n_fields, -(-n_fields // n_blocks)):
                of_node = np.repeat(np.arange(part.stop - part.start), counts[part])
                if len(of_node):
                    columns = fields.columns_inside(rectangles[part], positions)[:, of_node]
                    blocks.append(Block(rows, len(of_node), Fields(of_node, columns)))
        self.rectangles_ = np.concatenate(node_rectangles)
        self.positions_ = fields.centres(self.rectangles_)
        return self._autoencode(blocks, examples, scaling, rng)
