"""Tables as CSV, Markdown and LaTeX, in which users' text stays text."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from lae.support.atomic import write_text

# What pandas leaves unescaped, and LaTeX's default font would get wrong.
_LATEX = {
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "[": "{[}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "−": "$-$",
}


def _spreadsheet_safe(cell: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def _text_rows(table: pd.DataFrame) -> list[list[str]]:
    def text(cell: Any) -> str:
        return "" if pd.isna(cell) else f"{cell:.6g}" if isinstance(cell, float) else str(cell)

    return [[text(cell) for cell in row] for row in [table.columns, *table.itertuples(index=False)]]


def as_csv(table: pd.DataFrame) -> str:
    safe = table.map(_spreadsheet_safe).rename(columns=_spreadsheet_safe)
    return safe.to_csv(index=False, float_format="%.6g", lineterminator="\n")


def as_markdown(table: pd.DataFrame) -> str:
    header, *rows = (
        [re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(cell.split())) for cell in row]
        for row in _text_rows(table)
    )
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def as_latex(table: pd.DataFrame) -> str:
    header, *rows = ([" ".join(cell.split()) for cell in row] for row in _text_rows(table))
    latex = pd.DataFrame(rows, columns=header).to_latex(index=False, escape=True)
    return re.sub(r"\\(top|mid|bottom)rule", r"\\hline", latex).translate(str.maketrans(_LATEX))


def write_table(table: pd.DataFrame, *paths: str | Path) -> None:
    """Write one file for each path, in the format of its suffix."""
    formats = {".csv": as_csv, ".md": as_markdown, ".tex": as_latex}
    for path in paths:
        write_text(path, formats[Path(path).suffix](table))
