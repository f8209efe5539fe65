"""CSV files: a row an example, with a label and either pixels or a table's columns."""

import csv
import gzip
import re
import zlib
from collections import Counter
from math import prod
from pathlib import Path

import numpy as np
import pandas as pd

from lae.data import class_names, csv_cells, csv_layout, features, flat, idx
from lae.data.csv_layout import LABEL_NAMES, Layout
from lae.data.features import folded
from lae.data.samples import Contents, Samples, Wanted, some

_INDEX = re.compile(r"|unnamed: \d+")  # as pandas writes its index, and reads it back
_IMAGE_ID = re.compile(r"id|index|image_?id")
_PIXEL = re.compile(r"(pixel|pix|px)[ _.]?#([ _.]#)*|#x#")  # with # for a number


def read(path: Path, wanted: Wanted) -> Contents:
    try:
        with csv_cells.opened(path) as file:
            layout = csv_layout.find(csv_cells.lines(file))
        contents = _Sheet(path, layout, wanted).contents()
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path} is a truncated or damaged gzip file: get it again") from error
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {str(error).strip()}") from error
    X, y, _ = contents.parts["train"]
    shape = flat.square_image(X.shape[1])
    if idx.is_emnist(path) and shape and not contents.is_table:
        contents.parts["train"] = Samples(idx.upright_emnist(X.reshape(-1, *shape), contents), y)
    return contents


class _Sheet:
    """Gives each column its part: the label, a pixel or feature, or a note on why it has none."""

    def __init__(self, path: Path, layout: Layout, wanted: Wanted) -> None:
        self.path, self.layout, self.wanted = path, layout, wanted
        self.width = prod(wanted.shape) if wanted.shape else wanted.width
        self.titles = layout.header or [f"column {i + 1}" for i in range(layout.width)]
        self.names = [folded(title) for title in self.titles]
        self.columns = [i for i, name in enumerate(self.names) if not _INDEX.fullmatch(name)]
        self.notes: list[str] = []
        if layout.skipped:
            self.notes.append(f"passed over the lines {some(layout.skipped)}, above the data")
        if unnamed := sorted(set(range(layout.width)) - set(self.columns)):
            places = some(f"column {i + 1}" for i in unnamed)
            self.notes.append(f"passed over {places}: with no name, it is taken for an index")
        # A header of numbers says no more than none at all.
        words = sum(not csv_layout.is_number(name) for name in self.names)
        self.has_names = layout.header is not None and words > len(self.names) / 2
        self.pattern, self.numbered = self._numbered_columns()

    def contents(self) -> Contents:
        label, wanted = self._label(), self.wanted
        others = [i for i in self.columns if i != label]
        categories = {folded(name) for name, levels in (wanted.columns or {}).items() if levels}
        texts = [*self.layout.text_columns, *(i for i in others if self.names[i] in categories)]
        frame = csv_cells.read(self.path, self.layout, label, texts)
        y = None if label is None or not wanted.labels else csv_cells.labels(frame[label])
        by_place = label is not None and (label in self.numbered or not self.has_names)
        if y is not None and by_place and wanted.label is None:
            _refuse_if_label_is_last(y, frame[self.layout.width - 1], label == self.columns[0])
        contents = Contents(notes=self.notes, label=None if label is None else self.titles[label])
        if (X := self._pixels(frame, others)) is None:
            X, contents.is_table = self._features(frame, others, contents), True
        if y is not None:
            y = class_names.respelt(y, contents.note, only_rare=not contents.is_table)
        contents.parts["train"], contents.are_pixels = Samples(X, y), not contents.is_table
        return contents

    def _numbered_columns(self) -> tuple[str, list[int]]:
        """If most names differ only in their numbers: that pattern, and its columns in order."""
        if not self.has_names:
            return "", []
        patterns = [re.sub(r"\d+", "#", name) for name in self.names]
        pattern, count = Counter(patterns).most_common(1)[0]
        if "#" not in pattern or count <= len(patterns) / 2:
            return "", []
        columns = [i for i in self.columns if patterns[i] == pattern]
        return pattern, sorted(
            columns, key=lambda i: [*map(int, re.findall(r"\d+", self.names[i]))]
        )

    def _label(self) -> int | None:
        stated, known = self.wanted.label, self.wanted.columns
        if stated is not None:
            if folded(stated) in self.names:
                return self.names.index(folded(stated))
            if stated.isdecimal() and 0 < int(stated) <= len(self.names):
                return int(stated) - 1
            raise ValueError(f"it has no column {stated}, only {some(self.titles, 20)}")
        usual = folded(self.wanted.usual_label or "")
        if known:
            has_room = self.layout.header is not None or len(self.names) == len(known) + 1
        else:
            has_room = len(self.columns) > (self.width or 0) and (
                self.has_names or not self.layout.header
            )
        if usual and usual in self.names and has_room:
            return self.names.index(usual)
        label_names = LABEL_NAMES.difference(map(folded, known or ()))
        named = [i for i in self.columns if self.names[i] in label_names]
        if "x" in self.names:  # then y is a coordinate, if anything else can be the label
            named = [i for i in named if self.names[i] != "y"] or named
        named = [i for i in named if self.names[i] == "label"] or named
        return self._only(named) if named or known else self._label_by_place()

    def _only(self, candidates: list[int]) -> int | None:
        if len(candidates) > 1:
            raise ValueError(
                f"any of the columns {some(self.titles[i] for i in candidates)} could be the "
                "label: call just one `label`, or name it with --label"
            )
        return candidates[0] if candidates else None

    def _label_by_place(self) -> int | None:
        columns = [i for i in self.columns if not _IMAGE_ID.fullmatch(self.names[i])]
        if self.numbered and (self.width or flat.square_image(len(self.numbered))):
            if len(self.numbered) - 1 == self.width:  # col0, col1, …: the label is one of them
                return self.numbered[0]
            return self._only(sorted(set(columns) - set(self.numbered)))
        if len(columns) == self.width:
            return None
        texts = [i for i in columns if i in self.layout.text_columns]
        if not self.has_names and len(texts) == 1:
            return texts[0]
        could_be_pixels = self.numbered or not self.has_names
        if could_be_pixels and self.width is None and flat.square_image(len(columns)):
            return None
        if self.width or (could_be_pixels and flat.square_image(len(columns) - 1)):
            return columns[0]
        hint = "For images that are not square, give their shape"
        raise ValueError(
            "none of its columns is called `label`: say which holds the labels with --label, by "
            f"its name or number. {hint if could_be_pixels else f'It has {some(self.titles, 20)}'}"
        )

    def _pixels(self, frame: pd.DataFrame, others: list[int]) -> np.ndarray | None:
        """The rows, if they are images or a model takes them by position. None for a table."""
        wanted = self.wanted
        if wanted.columns is not None or (wanted.table and self.width is None):
            return None
        pixels = [i for i in others if not _IMAGE_ID.fullmatch(self.names[i])]
        if self.numbered and not (wanted.table and len(pixels) == self.width):
            pixels = list(filter(set(others).__contains__, self.numbered))
        certain = self.width is not None or bool(_PIXEL.fullmatch(self.pattern))
        named_as_table = self.has_names and not self.numbered
        if not certain and (named_as_table or set(pixels) & set(self.layout.text_columns)):
            return None
        if self.width not in (None, len(pixels)):
            raise ValueError(f"its rows have {len(pixels)} values, but {self.width} are expected")
        X = csv_cells.numbers(frame[pixels], self.layout)
        if not (certain or wanted.images or flat.are_pixels(X, self.has_names)):
            return None
        if rest := sorted(set(others) - set(pixels)):
            titles = some(self.titles[i] for i in rest)
            self.notes.append(f"passed over the columns {titles}: they are not pixels")
        return X

    def _features(self, frame: pd.DataFrame, others: list[int], contents: Contents) -> np.ndarray:
        # Without a header, columns are counted with the label left out, so that it may be absent.
        titles = [f"column {n + 1}" for n in range(len(others))]
        titles = [self.titles[i] for i in others] if self.layout.header else titles
        places = {folded(title): i for title, i in zip(titles, others, strict=True)}
        if repeated := [name for name, n in Counter(map(folded, titles)).items() if n > 1]:
            raise ValueError(f"several columns are called {some(repeated)}: rename them")
        if (columns := self.wanted.columns) is None:
            names = dict(zip(others, titles, strict=True))
            columns = features.choose(frame, names, self.notes)
        elif missing := [n for n in columns if columns[n] != [] and folded(n) not in places]:
            raise ValueError(
                f"it lacks the columns {some(missing)}: the model takes them by name, from a header"
            )
        elif not self.layout.header and len(others) != len(columns):
            raise ValueError(f"its rows have {len(others)} values, but {len(columns)} are expected")
        elif extra := sorted(places.keys() - map(folded, columns)):
            self.notes.append(f"passed over the columns {some(extra)}: the model does not use them")
        contents.columns = columns
        found = {name: places[folded(name)] for name in columns if columns[name] != []}
        return features.encode(frame, found, columns, self.layout, self.notes)


def _refuse_if_label_is_last(y: np.ndarray, last_column: pd.Series, label_is_first: bool) -> None:
    if not label_is_first or len(y) < 20:
        return
    first, last = pd.Series(y).value_counts(), last_column.value_counts()
    is_number = all(csv_layout.is_number(str(name)) for name in first.index)
    last_is_balanced = last.iloc[0] < 0.6 * len(y) and len(last) < len(y) / 4
    if (
        is_number
        and last_is_balanced
        and (first.iloc[0] > 0.9 * len(y) or len(first) > 2 * len(last))
    ):
        raise ValueError(
            "its last column looks more like the label than its first: "
            "say which it is with --label, or add a header that calls it `label`"
        )
