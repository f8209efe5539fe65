"""A table's columns as numbers: a column for each number, and one for each category."""

import re

import numpy as np
import pandas as pd

from lae.data import csv_cells
from lae.data.class_names import commonest_spellings, composed, spelt_as
from lae.data.csv_layout import MISSING, Layout, is_number
from lae.data.samples import Columns, some

MAX_CATEGORIES = 200
_FEW = 20
_ID = re.compile(r"(?i:(.*[ _.])?id|index|(row|case|sample)[ _]?(no|number|names?)?)|.*[a-z]I[dD]")
_DRESSED_NUMBER = r"[-+(]?[$€£¥]?\s?[-+]?\d[\d,'’\s]*(\.[\d,]*)?\s?[%$€£¥)]?"  # such as $1,200


def folded(name: str) -> str:
    """Names match whatever their case and spacing."""
    return " ".join(composed(name).casefold().split())


def _texts(cells: pd.Series) -> pd.Series:
    """With every form of a missing value as the empty one."""
    cells = cells.astype(object).fillna("")
    names = {cell: composed(str(cell).strip()) for cell in cells.unique()}
    return cells.map({c: "" if re.fullmatch(MISSING, n, re.I) else n for c, n in names.items()})


def _categories(cells: pd.Series) -> list[str] | None:
    """None for a column of numbers, whose other cells are then refused by their line."""
    if cells.dtype.kind in "iuf":
        return None
    counts = _texts(cells).value_counts().to_dict()
    filled = len(cells) - counts.get("", 0)
    words = [name for name in counts if name and not is_number(name)]
    if len(counts) > _FEW:
        words = [name for name in words if not re.fullmatch(_DRESSED_NUMBER, name)]
    # Texts may be mostly numbers, such as tickets' codes, or 1, 2, 3 and "more".
    least = max(1, (0.1 if len(counts) > _FEW else 0.02) * filled)
    if (n_words := sum(counts[name] for name in words)) <= least and not 0 < n_words == filled:
        return None
    return sorted(set(commonest_spellings(counts).values()))


def choose(frame: pd.DataFrame, names: dict[int, str], notes: list[str]) -> Columns:
    """How to read each named column. Those that are of no use get a note."""
    columns: Columns = {}
    for index, name in names.items():
        levels = _categories(cells := frame[index])
        columns[name] = []
        if cells.isna().all():
            notes.append(f"passed over the column {name}: it is empty")
        elif len(names) > 1 and _identifies_rows(name, cells):
            notes.append(f"passed over the column {name}: it only numbers or names the rows")
        elif levels and len(levels) > min(MAX_CATEGORIES, max(len(cells) / 2, 2)):
            notes.append(
                f"passed over the column {name}: its {len(levels):,} different texts are too many "
                "for categories"
            )
        else:
            columns[name] = levels
    if all(levels == [] for levels in columns.values()):
        raise ValueError("it has no columns of numbers or categories beside the label")
    return columns


def _identifies_rows(name: str, cells: pd.Series) -> bool:
    """In a file that is sorted by class, such a column would give the answer away."""
    if _ID.fullmatch(name) and cells.dtype.kind != "f" and cells.nunique() > 0.9 * len(cells):
        return True
    if cells.dtype.kind not in "iu" or len(cells) < (_FEW if cells.min() in (0, 1) else 100):
        return False
    return int(cells.max()) - int(cells.min()) == len(cells) - 1 and cells.is_unique


def encode(
    frame: pd.DataFrame, places: dict[str, int], columns: Columns, layout: Layout, notes: list[str]
) -> np.ndarray:
    """The numbers in the order of `columns`, followed by 0 or 1 for each category."""
    plain = [places[name] for name, levels in columns.items() if levels is None]
    blocks = [csv_cells.numbers(frame[plain], layout)] if plain else []
    for name, levels in columns.items():
        if levels:
            cells = _texts(frame[places[name]])
            cells = cells.map(spelt_as(levels, cells.unique()))
            codes = pd.Index(levels).get_indexer(cells)
            blocks.append((codes[:, None] == np.arange(len(levels))).view(np.uint8))
            if len(new := cells[codes < 0].unique()):
                notes.append(
                    f"the column {name} has categories that training had not, which count as "
                    f"none: {some(map(repr, new))}"
                )
    return np.hstack(blocks)
