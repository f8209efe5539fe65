"""Find a CSV file's separator, title, header and width from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

LABEL_NAMES = {"label", "labels", "class", "target", "digit", "category", "y"}
MISSING = r"|nan?|n/a|#n/a|null|\?|-?inf|#[\w/]+[!?]"  # the last: spreadsheets' error values
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_PREVIEW_LINES, _PREVIEW_CHARACTERS = 200, 300_000


class Layout(NamedTuple):
    separator: str
    decimal: str
    first_line: int  # of the data, counted from 0
    width: int  # columns in use
    header: list[str] | None
    text_columns: list[int]  # as far as the first lines show
    skipped: list[int]  # the numbers of lines above the data that are neither empty nor the header


def is_number(cell: str) -> bool:
    return bool(cell.isdecimal() or _NUMBER.fullmatch(cell))


def _is_text(cell: str) -> bool:
    return not (is_number(cell) or re.fullmatch(MISSING, cell, re.IGNORECASE))


def _cells(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # with the wrong separator, a long line is one cell that is too large
        return [line]
    return [cell.strip() for cell in cells]


def _filled_width(row: list[str]) -> int:
    return next((index for index in range(len(row), 0, -1) if row[index - 1]), 0)


def _preview(lines: Iterable[str]) -> list[str]:
    """The first lines: of very long ones, only a few."""
    preview: list[str] = []
    size = 0
    for line in lines:
        preview.append(line)
        size += min(len(line), _PREVIEW_CHARACTERS // 8)
        if len(preview) == _PREVIEW_LINES or size >= _PREVIEW_CHARACTERS:
            break
    return preview


def _separator(lines: list[str]) -> str:
    ending = [line for line in lines if line.strip() and not line.startswith("#")][-10:]

    def merit(separator: str) -> tuple[bool, int, int]:
        rows = [_cells(line, separator) for line in ending]
        width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
        numbers = sum(is_number(cell) for row in rows for cell in row)
        return width > 1 and count >= len(rows) / 2, numbers, width * (separator != " ")

    return max(";\t|, ", key=merit)


def find(lines: Iterable[str]) -> Layout:
    preview = _preview(lines)
    separator = _separator(preview)
    rows = [_cells(line, separator) for line in preview]
    width = max(map(_filled_width, rows), default=0)
    filled = [index for index, row in enumerate(rows) if any(row)]
    # A title fills few cells, and a row of the table most of them.
    full = [
        index
        for index in filled
        if sum(map(bool, rows[index])) > max(1, width / 2) and rows[index][0][:1] != "#"
    ]
    body = [(rows[index] + [""] * width)[:width] for index in full]
    headers = _count_headers(body)
    if len(full) == headers:
        sparse = [index for index in filled if _is_sparse_data(rows[index], width)]
        if not sparse:
            raise ValueError("it holds no rows of values")
        raise ValueError(f"line {sparse[0] + 1} and those after it have mostly empty cells")
    if headers:
        named = [i for i in full[:headers] if LABEL_NAMES.intersection(map(str.lower, rows[i]))]
        unique = [i for i in full[:headers] if len(set(rows[i])) > width / 2]
        header_line: int | None = (named[-1:] or unique or full)[0]
        first_line = full[headers - 1] + 1
    else:
        first_line = next(i for i in filled if i == full[0] or _is_sparse_data(rows[i], width))
        # np.savetxt writes its header as a comment.
        above = rows[first_line - 1] if first_line else []
        is_header = above and above[0][:1] == "#" and sum(map(bool, above)) >= width > 1
        header_line = first_line - 1 if is_header else None
    header, data = None, body[headers:]
    if header_line is not None:
        header = rows[header_line][: _filled_width(rows[header_line])]
        header = [header[0].lstrip("# "), *header[1:]]
        header = header[1:] if separator == " " and rows[header_line][0] == "#" else header
    width = len(header) if header else Counter(map(_filled_width, data)).most_common(1)[0][0]
    decimal_comma = separator != "," and any(
        "," in cell and is_number(cell) for row in data for cell in row
    )
    for place, column in enumerate(zip(*data, strict=True), start=1):
        if cell := _ambiguous_number(column, separator):
            raise ValueError(
                f"column {place} holds numbers such as {cell}, whose mark could be for thousands "
                "or for decimals: save them without thousands separators"
            )
    return Layout(
        separator,
        "," if decimal_comma else ".",
        first_line,
        width,
        header,
        [i for i, column in enumerate(zip(*data, strict=True)) if _mostly_text(column)],
        [index + 1 for index in filled if index < first_line and index != header_line],
    )


def _ambiguous_number(cells: tuple[str, ...], separator: str) -> str | None:
    """One of a column's numbers, if all that have a mark are written like 2,566 or 2.566."""
    marked = [cell for cell in cells if not cell.isdecimal() and re.search(r"\d[.,]\d", cell)]
    if not marked or not all(re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", cell) for cell in marked):
        return None
    if {",": ".", ";": ","}.get(separator) == (mark := marked[0][-4]):
        return None  # spreadsheets pair this separator with this decimal mark
    beside_hundreds = max((len(cell) for cell in cells if cell.isdecimal()), default=0) == 3
    return marked[0] if beside_hundreds or (mark == "," and len(marked) > 2) else None


def _is_sparse_data(row: list[str], width: int) -> bool:
    """Numbers among empty cells are a row of the table with gaps, and not a title."""
    numbers = sum(map(is_number, row))
    return numbers > 0 and len(row) >= width and sum(map(_is_text, row)) <= min(1, numbers - 1)


def _mostly_text(cells: Iterable[str]) -> bool:
    counts = Counter(cells)
    numbers = sum(count for cell, count in counts.items() if is_number(cell))
    return sum(count for cell, count in counts.items() if _is_text(cell)) > numbers


def _count_headers(rows: list[list[str]]) -> int:
    """A header may have further lines, of units or notes."""
    for index, row in enumerate(rows):
        below = list(zip(*rows[index + 1 :], strict=True)) or [()] * len(row)
        cells = [
            (cell, column) for cell, column in zip(row, below, strict=True) if cell or any(column)
        ]
        if not (index or row[0]) and any(below[0]):  # pandas gives its index no name
            del cells[0]
        above_numbers = [cell for cell, column in cells if not _mostly_text(column)]
        if sum(map(_is_text, above_numbers)) > len(above_numbers) / 2:
            continue
        names = [cell for cell, column in cells if _is_text(cell) and cell not in column]
        is_first_header = not index and (
            (len(set(row)) == len(row) and LABEL_NAMES.intersection(map(str.lower, names)))
            or len(names) == len(cells)
            or _numbers_are_names(row, rows[1] if len(rows) > 1 else row)
        )
        if not is_first_header:
            return index
    return len(rows)


def _numbers_are_names(row: list[str], below: list[str]) -> bool:
    """As 0, 1, 2, …, as wavelengths or years, or as pandas renames repeats: 0, 0.1, 0.2, …"""

    def values(cells: list[str]) -> list[float]:
        return [float(cell.replace(",", ".")) for cell in cells if is_number(cell)]

    def is_sorted(numbers: list[float]) -> bool:
        return {(a < b) - (a > b) for a, b in pairwise(numbers)} in ({1}, {-1})

    numbers, seen, renamed = values(row), Counter[str](), []
    for cell in row:
        stem = re.sub(r"\.\d+$", "", cell)
        renamed.append(f"{stem}.{seen[stem]}" if seen[stem] else stem)
        seen[stem] += 1
    return (
        any(len(numbers) > 3 and numbers == list(range(i, i + len(numbers))) for i in (0, 1))
        or (len(numbers) >= 12 and is_sorted(numbers) and not is_sorted(values(below)))
        or (renamed == row and len(row) - len(seen) >= 4)
    )
