"""A CSV file's cells, and its numbers and labels with errors that name their line."""

import gzip
import os
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from lae.data import class_names
from lae.data.csv_layout import MISSING, Layout
from lae.support.checks import check_memory

MAX_LINE = 2**26  # characters: a million values as np.savetxt writes them, and to spare
_WHOLE = re.compile(r"-?(0|[1-9]\d{0,14})([.,]0+)?|-?\d([.,]\d+)?[eE]\+(0\d|1[0-4])")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９", "0123456789")


def opened(path: Path) -> TextIO:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig")


def lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise ValueError(f"it has a line of over {MAX_LINE:,} characters")
        yield line


def read(path: Path, layout: Layout, label: int | None, texts: list[int]) -> pd.DataFrame:
    """The rows that are not empty, indexed by line number. `label` and `texts` stay text."""
    check_memory(os.path.getsize(path) / 4, str(path))
    frame = None if set(texts) - {label} else _byte_frame(path, layout, label)
    if frame is None:
        frame = _frame(path, layout, texts if label is None else [*texts, label])
    return frame


def _byte_frame(path: Path, layout: Layout, label: int | None) -> pd.DataFrame | None:
    """None unless all but the labels are bytes. `_frame` takes 3 times the time and the memory."""
    line_numbers: list[int] = []
    names: list[str] = []

    def filled_lines(file: TextIO) -> Iterator[str]:
        for number, line in islice(enumerate(lines(file), 1), layout.first_line, None):
            if line.strip(layout.separator + "\n"):
                line_numbers.append(number)
                yield line

    def keep_name(cell: str) -> int:
        names.append(cell.strip())
        return 0

    with opened(path) as file:
        try:
            cells = np.loadtxt(
                filled_lines(file),
                np.uint8,
                comments=None,
                delimiter=layout.separator,
                converters=None if label is None else {label: keep_name},
                ndmin=2,
            )
        except ValueError:
            return None
    if cells.shape[1] != layout.width or any(not name or '"' in name for name in names):
        return None
    frame = pd.DataFrame(cells, line_numbers, copy=False)
    if label is not None:
        frame[label] = pd.Series(names, line_numbers, object)
    return frame


def _frame(path: Path, layout: Layout, texts: list[int]) -> pd.DataFrame:
    with (
        opened(path) as file,
        warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning),
    ):
        before = list(islice(file, layout.first_line))
        # One spare column lets pandas keep a cell too many, which would shift the pixels.
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            try:
                frame = pd.read_csv(
                    file,
                    sep=layout.separator,
                    decimal=layout.decimal,
                    header=None,
                    names=range(layout.width + 1),
                    index_col=False,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    keep_default_na=False,
                    na_values=[""],
                    dtype=dict.fromkeys(texts, str) or None,
                )
            except pd.errors.ParserWarning as warning:
                raise ValueError(f"its rows have more than {layout.width} values") from warning
    frame.index += len(before) + 1
    if (spare := frame.pop(layout.width).notna()).any():
        raise ValueError(f"line {spare.idxmax()} has more than {layout.width} values")
    suspects = frame[frame[layout.width - 1].isna()]
    empty = suspects.index[suspects.isna().all(axis=1)]
    return frame.drop(empty) if len(empty) else frame


def numbers(cells: pd.DataFrame, layout: Layout) -> np.ndarray:
    """In bytes if they all are."""
    parsed = cells.copy(deep=False)
    for column in cells.select_dtypes(exclude="number"):
        text = cells[column].astype(str).str.strip().str.replace(layout.decimal, ".")
        if layout.decimal == ",":  # then a point is no decimal mark
            text = text.mask(cells[column].astype(str).str.contains(".", regex=False))
        parsed[column] = pd.to_numeric(text, errors="coerce")
    X = parsed.to_numpy()
    if X.dtype.kind == "f" and not (finite := np.isfinite(X)).all():
        row, column = np.argwhere(~finite)[0]
        cell, place = cells.iat[row, column], cells.columns[column]
        name = f" ({layout.header[place]})" if layout.header else ""
        raise ValueError(
            f"line {cells.index[row]}, column {place + 1} "
            + ("is empty" if pd.isna(cell) else f"holds {str(cell)!r}, which is not a plain number")
            + f": put a number there, or remove the row or the column{name}"
        )
    if X.size and X.min() >= 0 and X.max() <= 255 and (X.dtype.kind != "f" or (X % 1 == 0).all()):
        X = X.astype(np.uint8, copy=False)
    return np.ascontiguousarray(X)


def labels(cells: pd.Series) -> np.ndarray | None:
    if cells.isna().all():
        return None
    names = cells.str.strip()
    missing = cells.isna() | names.str.fullmatch(MISSING, case=False)
    # "?" can also be a class among characters, and "NA" among codes of countries or elements.
    others = set(names[~missing].unique())
    lengths = {len(name) for name in others if name.isalpha() and name.lower() != "no"}
    missing &= ~((names == "?") & (1 in lengths) | names.isin(["NA", "Na"]) & (2 in lengths))
    if missing.any():
        raise ValueError(f"line {missing.idxmax()} has no label")
    if names.iloc[-1].lower() in ("total", "sum") and (names == names.iloc[-1]).sum() == 1:
        raise ValueError(f"line {names.index[-1]} is a total, not an example: remove it")
    distinct, inverse = np.unique(names.to_numpy(str), return_inverse=True)
    distinct = np.array([name.translate(_FULL_WIDTH) for name in distinct.tolist()])
    odd = [index for index, name in enumerate(distinct) if not _WHOLE.fullmatch(name)]
    is_odd = np.isin(inverse, odd)
    if len(names) >= 20 and is_odd.sum() == 1:
        line = names.index[is_odd.argmax()]
        raise ValueError(f"line {line} has the label {names[line]!r}, but all others are numbers")
    if not odd:  # 7, 7.0 or, as np.savetxt writes it, 7.000e+00
        values = np.strings.replace(distinct, ",", ".").astype(float)
        if (values % 1 == 0).all():
            return values.astype(int)[inverse]
    return class_names.from_text(distinct)[inverse]
