"""What every reader returns."""

import hashlib
from typing import NamedTuple

import numpy as np


class Samples(NamedTuple):
    X: np.ndarray  # (n, height, width[, channels]), or (n, values) if the shape is unknown
    y: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Samples":
        return Samples(self.X[rows], None if self.y is None else self.y[rows])

    def checksum(self) -> str:
        """SHA-256 of the pixels in row order."""
        return hashlib.sha256(np.ascontiguousarray(self.X).data).hexdigest()


Parts = tuple[Samples, Samples | None]  # the training part, and the test part if there is one


def paired(X: np.ndarray, y: np.ndarray | None, images: object, labels: object) -> Samples:
    if y is not None and len(X) != len(y):
        raise ValueError(f"{images} holds {len(X)} images, but {labels} holds {len(y)} labels")
    return Samples(X, y)


def typed_labels(names: list[str]) -> np.ndarray:
    """Labels that were read as text: whole numbers if they all are written as such."""
    distinct, inverse = np.unique(names, return_inverse=True)
    plain = [name.removesuffix(".0") for name in distinct.tolist()]
    if all(
        name.removeprefix("-").isdecimal() and len(name) < 19 and str(int(name)) == name
        for name in plain
    ):
        return np.array([int(name) for name in plain])[inverse]
    return distinct[inverse]
