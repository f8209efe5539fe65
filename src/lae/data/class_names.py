"""Labels as files hold them."""

import unicodedata
from collections.abc import Callable, Sequence

import numpy as np


def composed(name: str) -> str:
    """macOS and Windows spell an accented letter with different code points."""
    return unicodedata.normalize("NFC", name)


def loosely(name: str) -> str:
    """The same for a word however it is typed. A single letter's case tells classes apart."""
    word = unicodedata.normalize("NFKC", name).rstrip(".")
    return word.casefold() if sum(map(str.isalpha, word)) > 1 else name


def respelt(y: np.ndarray, note: Callable[[str], None], only_rare: bool) -> np.ndarray:
    """Each word in its commonest spelling. Images may have classes such as Gamma and gamma."""
    if y.dtype.kind != "U":
        return y
    names, inverse, counts = np.unique(y, return_inverse=True, return_counts=True)
    commonest: dict[str, int] = {}
    for index in np.argsort(-counts, kind="stable"):
        usual = commonest.setdefault(loosely(names[index]), index)
        if usual != index and not (only_rare and 4 * counts[index] > counts[usual]):
            note(f"took the label {str(names[index])!r} as {str(names[usual])!r}")
            names[index] = names[usual]
    return names[inverse]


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
