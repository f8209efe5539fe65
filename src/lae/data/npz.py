"""NumPy files: an archive with names such as Keras's or MedMNIST's, or one plain array."""

import re
import zipfile
import zlib
from pathlib import Path

import numpy as np

from lae.data import class_names
from lae.data.samples import (
    Contents,
    Samples,
    Wanted,
    in_order,
    paired,
    part_named,
    some,
    split_name,
)
from lae.support.checks import check_memory
from lae.support.images import upright, with_channels

_KINDS = {"x": "x|images?|imgs?|data|features|inputs", "y": "y|labels?|targets?"}


def read_array(path: Path, wanted: Wanted) -> Contents:
    try:
        X = np.array(np.lib.format.open_memmap(path, "r"))  # mapping checks the header's promise
    except (ValueError, EOFError) as error:
        raise ValueError(f"{path} is not a readable .npy of plain numbers: {error}") from error
    one_image = X.ndim < 4 and with_channels(upright(X.shape)) == with_channels(wanted.shape or ())
    if X.ndim == 1 or one_image:
        X = X[None]
    return Contents({"train": Samples(_checked(X, path), None)})


def read(path: Path) -> Contents:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            roles, unknown = _roles(archive.files), set(archive.files)
            assert archive.zip is not None
            sizes = {info.filename: info.file_size for info in archive.zip.infolist()}
            check_memory(sum(sizes.get(f"{name}.npy", 0) for name in roles.values()), str(path))
            arrays = {role: archive[name] for role, name in roles.items()}
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise ValueError(f"{path} is not a readable .npz of plain arrays: {error}") from error
    parts = {}
    for (part, kind), name in roles.items():
        if kind == "x":
            y, y_name = arrays.get((part, "y")), roles.get((part, "y"))
            y = None if y is None else class_names.from_array(y, f"{path}: {y_name}")
            X = _checked(arrays[part, "x"], f"{path}: {name}")
            parts[part] = paired(X, y, f"{path}: {name}", y_name)
            unknown -= {name, str(y_name)}
    if not parts:
        raise ValueError(
            f"{path} holds {some(sorted(unknown))}, but x_train and y_train are needed"
        )
    notes = [f"passed over the arrays {some(sorted(unknown))}: they are no part's images or labels"]
    return Contents(in_order(parts), notes * bool(unknown))


def _roles(names: list[str]) -> dict[tuple[str, str], str]:
    """The name of each part's "x" and "y". A plain `x` is the training part's."""
    roles: dict[tuple[str, str], str] = {}
    for name in sorted(names, key=lambda name: (part_named(name) is None, len(name))):
        part, rest = split_name(name)
        for kind in (kind for kind, forms in _KINDS.items() if re.fullmatch(forms, rest)):
            roles.setdefault((part or "train", kind), name)
    return roles


def _checked(X: np.ndarray, name: object) -> np.ndarray:
    if not isinstance(X, np.ndarray) or X.ndim not in (2, 3, 4) or X.dtype.kind not in "buif":
        raise ValueError(f"{name} must hold rows or images of numbers")
    if X.dtype.kind == "f" and not (finite := np.isfinite(X)).all():
        raise ValueError(f"{name}: row {np.argwhere(~finite)[0, 0] + 1} holds NaN or infinity")
    return X
