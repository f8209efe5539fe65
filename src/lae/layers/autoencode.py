"""The one ELM auto-encoder routine."""

from dataclasses import dataclass

import numpy as np

from lae.backends.devices import rows_at_once
from lae.layers.random import random_weights
from lae.ridge.gram import BATCH_ROWS, RowStream
from lae.ridge.rows import Rows
from lae.ridge.systems import system_of
from lae.steps.dense import Scaling, dense_steps
from lae.steps.program import Program
from lae.steps.scaled import Precision, Scaled, float_type, in_tiles
from lae.support.parallel import slices

WHOLE_BYTES = 2**29  # up to this size a literal auto-encoder forms H at once, as the formula does


@dataclass(frozen=True)
class Fields:
    """Splits one block of nodes into independent auto-encoders, each on its own columns."""

    of_node: np.ndarray  # (nodes,) the index of each node's field
    columns: np.ndarray  # (columns, nodes) whether the node sees the column


@dataclass(frozen=True)
class Autoencoder:
    scaling: Scaling
    input_size: float  # root mean square of the scaled input
    ridge: float  # relative to the mean diagonal of the Gram matrix
    gain: float
    orthogonal: bool
    precision: Precision
    activation: str = "sigmoid"
    threshold: float = 0.0  # subtracted from the random biases
    # As in the paper: X comes scaled, A is not, there is no intercept, and the ridge is absolute.
    literal: bool = False

    def weights(
        self,
        X: Scaled,
        rows: np.ndarray,
        n_nodes: int,
        rng: np.random.Generator,
        fields: Fields | None = None,
        inside: np.ndarray | None = None,
    ) -> tuple[np.ndarray, float]:
        """Ridge-regress X[rows] on random features of itself. Returns βᵀ and the absolute ridge.

        Columns that are not `inside` are set to zero first.
        """
        encoder = self._random_encoder(X, n_nodes, rng, fields)
        stream, dtype = RowStream(products_only=self.literal), float_type(self.precision)
        row_bytes = np.dtype(dtype).itemsize * n_nodes
        batch_rows = WHOLE_BYTES // row_bytes if self.literal else 0
        all_as_they_are = len(rows) == len(X) and inside is None
        usual_rows = rows_at_once(X.lae_device, max(n_nodes, 2 * X.width), BATCH_ROWS)
        for batch in slices(len(rows), max(batch_rows, usual_rows)):
            taken = X[batch if all_as_they_are else rows[batch]]
            if inside is not None:
                np.multiply(taken.codes, inside, out=taken.codes)
            targets = taken.codes if self.literal else self.scaling.values(taken, dtype)
            stream.add(Rows(in_tiles(encoder, taken), targets))
        if self.literal:
            return system_of(stream.contents(), False).solve(self.ridge).beta.T, self.ridge
        # Centring would leave nothing of a class that has one row, or copies of one.
        centre = any((X.codes[row] != X.codes[rows[0]]).any() for row in rows)
        if fields is None:
            system = system_of(stream.contents(), centre)
            solution = system.solve(self.ridge * system.mean_diagonal)
            return solution.beta.T, solution.ridge
        # Solving with the coupling between fields removed solves each field on its own.
        system = system_of(stream.flush(), centre)
        same_field = fields.of_node[:, None] == fields.of_node
        mean_diagonals = same_field @ system.diagonal / same_field.sum(axis=1)
        mean_diagonals[mean_diagonals == 0] = system.mean_diagonal
        solution = system.solve(self.ridge * mean_diagonals, coupled=same_field)
        return solution.beta.T * fields.columns, solution.ridge

    def _random_encoder(
        self, X: Scaled, n_nodes: int, rng: np.random.Generator, fields: Fields | None
    ) -> Program:
        A = random_weights(rng, X, n_nodes, self.precision, self.literal)
        b = rng.uniform(-1, 1, n_nodes).astype(A.dtype)
        if self.orthogonal:
            A = np.linalg.qr(A)[0] if X.width >= n_nodes else np.linalg.qr(A.T)[0].T
            b /= np.linalg.norm(b)
        if fields is not None:
            A *= fields.columns
        # One factor for each auto-encoder, so that orthogonal weights stay orthogonal.
        lengths = np.linalg.norm(A, axis=0)
        length = lengths.mean() if fields is None else lengths
        A *= self.gain if self.literal else self.gain / self.input_size / length
        A, b = A.astype(A.dtype, order="C", copy=False), b - self.threshold
        steps = dense_steps(self.scaling, A, b, self.activation, self.precision)
        return Program(steps, self.precision)
