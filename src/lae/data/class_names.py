"""Labels as files hold them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from lae.data.csv_layout import is_number


def composed(name: str) -> str:
    """macOS and Windows spell an accented letter with different code points."""
    return unicodedata.normalize("NFC", name)


def _loosely(name: str) -> str:
    """The same for a word in any case. Short names differ by it, as the genotypes Aa and aa do."""
    word = " ".join(unicodedata.normalize("NFKC", name).split()).rstrip(".")
    is_word = sum(map(str.isalpha, word)) > 2 or word.lower() == "no"
    return word.casefold() if is_word else name


def _by_word(names: Iterable[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(_loosely(name), []).append(name)
    return groups


def spelt_as(known: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """Each name, or else the one known name that is the same word."""
    groups = _by_word(known)
    return {n: same[0] if len(same := groups.get(_loosely(n), [])) == 1 else n for n in names}


def named_as(classes: np.ndarray, labels: np.ndarray, note: Callable[[str], None]) -> np.ndarray:
    """Distinct labels as text, spelt as a model's class if they are the same word or number."""

    def plain(name: str) -> str:
        if "b" in (classes.dtype.kind, labels.dtype.kind):
            name = {"True": "1", "False": "0"}.get(name, name)
        return re.sub(r"^(-?\d+)\.0+$", r"\1", name)

    known, names = (
        [composed(name) for name in classes.astype(str).tolist()],
        labels.astype(str).tolist(),
    )
    by_value = {plain(name): name for name in known}
    spelt = spelt_as(known, names)
    for name, usual in spelt.items():
        if name != usual:
            note(f"took the label {name!r} as {usual!r}")
    return np.array([n if n in known else by_value.get(plain(n), n) for n in spelt.values()])


def commonest_spellings(counts: Mapping[str, int], only_rare: bool = False) -> dict[str, str]:
    """Each word's commonest spelling. Images may have classes such as Gamma and gamma."""
    spellings = {}
    for names in _by_word(sorted(counts, key=lambda name: (-counts[name], name))).values():
        plain = all(n in (n.lower(), n.upper(), n.title(), n.capitalize()) for n in names)
        for name in names:
            is_slip = plain and not (only_rare and 4 * counts[name] > counts[names[0]])
            spellings[name] = names[0] if is_slip else name
    return spellings


def respelt(y: np.ndarray, note: Callable[[str], None], only_rare: bool) -> np.ndarray:
    if y.dtype.kind != "U":
        return y
    names, inverse, counts = np.unique(y, return_inverse=True, return_counts=True)
    spellings = commonest_spellings(dict(zip(names.tolist(), counts, strict=True)), only_rare)
    for name, usual in spellings.items():
        if name != usual:
            note(f"took the label {name!r} as {usual!r}")
    return np.array([spellings[name] for name in names.tolist()])[inverse]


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


def check_are_classes(classes: np.ndarray, n_rows: int, is_table: bool, source: str) -> None:
    """Refuse distinct labels that look like a regression's targets."""
    names = classes.astype(str).tolist()
    has_fractions = classes.dtype.kind == "U" and all(map(is_number, names))
    are_many = is_table and len(names) > 20 and (has_fractions or len(names) > n_rows / 4)
    if (classes.dtype.kind == "f" and names) or are_many:
        raise ValueError(
            f"the labels of {source} have {len(classes):,} values in {n_rows:,} rows, and "
            "look like quantities: name another column with --label, or use lae.ELMRegressor"
        )
