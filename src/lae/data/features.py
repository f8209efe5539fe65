"""A table's columns as numbers: a column for each number, and one for each category."""

import re

import numpy as np
import pandas as pd

from lae.data import csv_cells
from lae.data.class_names import composed
from lae.data.csv_layout import MISSING, Layout
from lae.data.samples import Columns, some

MAX_CATEGORIES = 200
_ID = re.compile(r"(?i:(.*[ _.])?id|index|(row|case|sample)[ _]?(no|number|names?)?)|.*[a-z]I[dD]")
_DRESSED_NUMBER = r"[-+(]?[$€£¥]?\s?[-+]?\d[\d,'’\s]*(\.[\d,]*)?\s?[%$€£¥)]?"  # such as $1,200


def folded(name: str) -> str:
    """Names match whatever their case and spacing."""
    return " ".join(composed(name).casefold().split())


def _categories(cells: pd.Series) -> pd.Series:
    """As `folded` text, with every form of a missing value as the empty one."""
    cells = cells.fillna("")
    names = {cell: folded(str(cell)) for cell in cells.unique()}
    return cells.map({cell: "" if re.fullmatch(MISSING, n) else n for cell, n in names.items()})


def choose(frame: pd.DataFrame, names: dict[int, str], layout: Layout, notes: list[str]) -> Columns:
    """How to read each named column. Those that are of no use get a note."""
    columns: Columns = {}
    for index, name in names.items():
        cells, is_text = frame[index], index in layout.text_columns
        if is_text and cells.dropna().str.fullmatch(_DRESSED_NUMBER).mean() > 0.5:
            is_text = False  # so that it is refused by its line
        levels = sorted(_categories(cells).unique()) if is_text else None
        columns[name] = []
        if cells.isna().all():
            notes.append(f"passed over the column {name}: it is empty")
        elif _identifies_rows(name, cells):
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
    counts = cells.dtype.kind in "iu" and len(cells) >= 20 and cells.iloc[0] in (0, 1)
    return bool(counts and (np.diff(cells.to_numpy(np.int64)) == 1).all())


def encode(
    frame: pd.DataFrame, places: dict[str, int], columns: Columns, layout: Layout, notes: list[str]
) -> np.ndarray:
    """The numbers in the order of `columns`, followed by 0 or 1 for each category."""
    plain = [places[name] for name, levels in columns.items() if levels is None]
    blocks = [csv_cells.numbers(frame[plain], layout)] if plain else []
    for name, levels in columns.items():
        if levels:
            cells = _categories(frame[places[name]])
            codes = pd.Index(levels).get_indexer(cells)
            blocks.append((codes[:, None] == np.arange(len(levels))).view(np.uint8))
            if len(new := cells[codes < 0].unique()):
                notes.append(
                    f"the column {name} has categories that training had not, which count as "
                    f"none: {some(map(repr, new))}"
                )
    return np.hstack(blocks)
