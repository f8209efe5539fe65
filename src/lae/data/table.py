"""CSV files in the Kaggle layout: a label column and one column for each pixel."""

import csv
import gzip
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from math import isqrt
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
import pandas as pd

from lae.data.samples import Samples, typed_labels

LABEL_NAMES = {"label", "labels", "class", "target", "digit", "category", "y"}
_ID_NAMES = {"", "id", "index", "imageid", "image_id", "unnamed: 0"}
_NO_LABEL = r"|nan|n/a|#n/a|-?inf|#[\w/]+[!?]"  # the last: spreadsheets' error values
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_PREVIEW_LINES = 200


class Layout(NamedTuple):
    separator: str
    decimal: str
    first_line: int  # of the data, counted from 0
    width: int  # columns in use
    header: list[str] | None


def _open(path: Path) -> TextIO:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig")


def read(path: Path, n_pixels: int | None = None) -> Samples:
    """`n_pixels`, if known, settles whether a file without a header has labels."""
    try:
        with _open(path) as file:
            layout = _layout(list(islice(file, _PREVIEW_LINES)))
        label, pixels = _columns(layout, n_pixels)
        frame = _byte_frame(path, layout, label)
        if frame is None:
            frame = _frame(path, layout, label)
        X = _pixels(frame[pixels], layout)
        return Samples(X, None if label is None else _labels(frame[label], X, layout))
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from error
    except (ValueError, EOFError, csv.Error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path}: {str(error).strip()}") from error


def _is_number(cell: str) -> bool:
    return bool(cell.isdecimal() or _NUMBER.fullmatch(cell))


def _cells(line: str, separator: str) -> list[str]:
    """Up to the last cell that is filled."""
    cells = [
        cell.strip()
        for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _layout(lines: list[str]) -> Layout:
    """Find the separator, skip any title, and tell a header from data."""
    ending = [line for line in lines if line.strip()][-10:]
    separator = max(
        ";\t|, ", key=lambda s: sum(sum(map(_is_number, _cells(line, s))) for line in ending)
    )
    rows = [_cells(line, separator) for line in lines]
    widest = max(map(len, rows), default=0)
    # A title fills few cells, and a row of the table most of them.
    full = [
        index
        for index, row in enumerate(rows)
        if sum(map(bool, row)) > max(1, widest / 2) and row[0][:1] != "#"
    ]
    numeric = [index for index in full if sum(map(_is_number, rows[index])) >= len(rows[index]) / 2]
    if numeric and _is_numbered_header(rows[numeric[0]]):
        numeric.pop(0)
    if not numeric:
        raise ValueError("it holds no rows of pixel values")
    above = [index for index in full if index < numeric[0]]
    if above:
        # A header may have a second line, of units or notes.
        labelled = [i for i in above if LABEL_NAMES.intersection(map(str.lower, rows[i]))]
        header, first_line = rows[(labelled or above)[-1]], above[-1] + 1
    else:
        header, first_line = None, numeric[0]
        # np.savetxt writes its header as a comment.
        if first_line and len(comment := rows[first_line - 1]) == len(rows[first_line]):
            header = [comment[0].lstrip("# "), *comment[1:]]
    decimal_comma = separator != "," and any(
        "," in cell and _is_number(cell) for i in numeric for cell in rows[i]
    )
    width = len(header or rows[numeric[0]])
    names = header and [name.lower() for name in header]
    return Layout(separator, "," if decimal_comma else ".", first_line, width, names)


def _is_numbered_header(row: list[str]) -> bool:
    """pandas names unnamed columns 0, 1, 2, …"""
    numbers = [cell for cell in row if _is_number(cell)]
    counting = any(numbers == [str(first + i) for i in range(len(numbers))] for first in (0, 1))
    return counting and len(numbers) > 3


def _is_image(n_values: int) -> bool:
    return any(n_values == channels * isqrt(n_values // channels) ** 2 for channels in (1, 3))


def _numbered_columns(header: list[str]) -> list[int]:
    """If most names are one word and a number, as in pixel0: those columns, in numerical order."""
    matches = {i: m for i, name in enumerate(header) if (m := re.fullmatch(r"(\D+)(\d+)", name))}
    words = Counter(match[1] for match in matches.values()).most_common(1)
    if not words or words[0][1] <= len(header) / 2:
        return []
    return sorted(
        (i for i in matches if matches[i][1] == words[0][0]), key=lambda i: int(matches[i][2])
    )


def _columns(layout: Layout, n_pixels: int | None) -> tuple[int | None, list[int]]:
    """The label's column, if there is one, and the pixels'."""
    header = layout.header or []
    columns = [i for i in range(layout.width) if not header or header[i] not in _ID_NAMES]
    labels = [i for i, name in enumerate(header) if name in LABEL_NAMES]
    pixels = _numbered_columns(header)
    if pixels and not labels:
        labels = sorted(set(columns) - set(pixels))
        if not labels and len(pixels) - 1 == n_pixels:  # col0, col1, …: the label is one of them
            labels = [pixels.pop(0)]
    elif not labels and len(columns) != n_pixels and (n_pixels or not _is_image(len(columns))):
        if n_pixels is None and not _is_image(len(columns) - 1):
            raise ValueError(
                f"{len(columns)} columns are not a square image, with or without a label: "
                "name the label column `label` in a header, or give the image's shape"
            )
        labels = columns[:1]
    if len(labels) > 1:
        names = [header[i] for i in labels]
        raise ValueError(f"any of the columns {names} could be the label: call just one `label`")
    pixels = pixels or [i for i in columns if i not in labels]
    if n_pixels is not None and len(pixels) != n_pixels:
        raise ValueError(f"its rows have {len(columns)} values, but {n_pixels} pixels are expected")
    return labels[0] if labels else None, pixels


def _byte_frame(path: Path, layout: Layout, label: int | None) -> pd.DataFrame | None:
    """Three times as fast as `_frame`, but None unless every cell but the labels is a byte."""
    line_numbers: list[int] = []
    names: list[str] = []

    def filled_lines(file: TextIO) -> Iterator[str]:
        for number, line in islice(enumerate(file, 1), layout.first_line, None):
            if line.strip(layout.separator + "\n"):
                line_numbers.append(number)
                yield line

    def keep_name(cell: str) -> int:
        names.append(cell.strip())
        return 0

    with _open(path) as file:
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


def _frame(path: Path, layout: Layout, label: int | None) -> pd.DataFrame:
    """The rows that are not empty, indexed by line number."""
    with (
        _open(path) as file,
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
                    dtype=None if label is None else {label: str},
                )
            except pd.errors.ParserWarning as warning:
                raise ValueError(f"its rows have more than {layout.width} values") from warning
    frame.index += len(before) + 1
    if (spare := frame.pop(layout.width).notna()).any():
        raise ValueError(f"line {spare.idxmax()} has more than {layout.width} values")
    suspects = frame[frame[layout.width - 1].isna()]
    empty = suspects.index[suspects.isna().all(axis=1)]
    return frame.drop(empty) if len(empty) else frame


def _pixels(cells: pd.DataFrame, layout: Layout) -> np.ndarray:
    numbers = cells.copy(deep=False)
    for column in cells.select_dtypes(exclude="number"):
        text = cells[column].astype(str).str.strip().str.replace(layout.decimal, ".")
        numbers[column] = pd.to_numeric(text, errors="coerce")
    X = numbers.to_numpy()
    if X.dtype.kind == "f" and not (finite := np.isfinite(X)).all():
        row, column = np.argwhere(~finite)[0]
        cell = cells.iat[row, column]
        raise ValueError(
            f"line {cells.index[row]}, column {cells.columns[column] + 1} "
            + ("is empty" if pd.isna(cell) else f"holds {str(cell)!r}, which is not a pixel value")
        )
    if X.min() >= 0 and X.max() <= 255 and (X.dtype.kind != "f" or (X % 1 == 0).all()):
        X = X.astype(np.uint8)
    return np.ascontiguousarray(X)


def _labels(cells: pd.Series, X: np.ndarray, layout: Layout) -> np.ndarray | None:
    if cells.isna().all():
        return None
    names = cells.str.strip()
    if (missing := cells.isna() | names.str.fullmatch(_NO_LABEL, case=False)).any():
        raise ValueError(f"line {missing.idxmax()} has no label")
    if names.iloc[-1].lower() in ("total", "sum") and (names == names.iloc[-1]).sum() == 1:
        raise ValueError(f"line {names.index[-1]} is a total, not an image: remove it")
    numbers = pd.to_numeric(names.str.replace(layout.decimal, "."), errors="coerce")
    if names.str.contains(r"[.,eE]").any() and (numbers % 1 == 0).all():
        names = numbers.astype(int).astype(str)  # as np.savetxt writes them: 7.000e+00
    if layout.header is None and len(X) >= 20 and numbers.notna().all():
        first, last = names.value_counts(), pd.Series(X[:, -1]).value_counts()
        last_is_balanced = last.iloc[0] < 0.6 * len(X) and len(last) < len(X) / 4
        if last_is_balanced and (first.iloc[0] > 0.9 * len(X) or len(first) > 2 * len(last)):
            raise ValueError(
                "its last column looks more like the label than its first: "
                "add a header that names one of them `label`"
            )
    return typed_labels(names.tolist())
