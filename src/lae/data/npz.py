"""NumPy archives with Keras's names: x_train, y_train, x_test and y_test."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from lae.data.samples import Parts, paired


def read(path: Path) -> Parts:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = {name.lower(): archive[name] for name in archive.files}
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise ValueError(f"{path} is not a readable .npz of plain arrays: {error}") from error
    suffixes = ["_train", "_test"] if "x_train" in arrays or "x_test" in arrays else [""]
    parts = []
    for suffix in suffixes:
        if (X := arrays.get(f"x{suffix}")) is None:
            continue
        if X.ndim not in (2, 3, 4) or X.dtype.kind not in "buif":
            raise ValueError(f"{path}: x{suffix} must hold rows or images of numbers")
        y = arrays.get(f"y{suffix}")
        labels = None if y is None else _labels(y, f"{path}: y{suffix}")
        parts.append(paired(X, labels, f"{path}: x{suffix}", f"y{suffix}"))
    if not parts:
        raise ValueError(f"{path} holds {sorted(arrays)[:6]}, but x_train and y_train are needed")
    return parts[0], parts[1] if len(parts) > 1 else None


def _labels(y: np.ndarray, name: str) -> np.ndarray:
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    elif y.ndim == 2 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
        y = y.argmax(axis=1)  # as `to_categorical` writes them
    if y.ndim != 1:
        raise ValueError(f"{name} must hold one label an image, but has the shape {y.shape}")
    if y.dtype.kind == "f" and (y % 1 == 0).all():
        return y.astype(int)
    return y.astype(str) if y.dtype.kind == "S" else y
