"""Labels as files hold them."""

import unicodedata
from collections.abc import Sequence

import numpy as np


def composed(name: str) -> str:
    """macOS and Windows spell an accented letter with different code points."""
    return unicodedata.normalize("NFC", name)


def from_text(names: Sequence[str] | np.ndarray) -> np.ndarray:
    """Whole numbers if they all are written plainly as such, and otherwise text."""
    distinct, inverse = np.unique(names, return_inverse=True)
    texts = [composed(name) for name in distinct.tolist()]
    if all(
        name.removeprefix("-").isdecimal() and len(name) < 19 and str(int(name)) == name
        for name in texts
    ):
        return np.array([int(name) for name in texts])[inverse]
    return np.array(texts)[inverse]


def from_array(y: np.ndarray, name: object) -> np.ndarray:
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    elif y.ndim == 2 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
        y = y.argmax(axis=1)  # as `to_categorical` writes them
    if y.ndim != 1:
        raise ValueError(f"{name} must hold one label an image, but has the shape {y.shape}")
    if y.dtype.kind == "f":
        if not (finite := np.isfinite(y)).all():
            raise ValueError(f"{name}: row {finite.argmin() + 1} has no label")
        return y.astype(int) if (y % 1 == 0).all() else y
    if y.dtype.kind in "SU":
        distinct, inverse = np.unique(y, return_inverse=True)
        texts = np.strings.decode(distinct, "utf-8") if y.dtype.kind == "S" else distinct
        return np.array([composed(text) for text in texts.tolist()])[inverse]
    return y
