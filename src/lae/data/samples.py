"""What every reader is asked for, and what it returns."""

import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lae.support.images import Shape

if TYPE_CHECKING:
    from PIL import Image


class Found(NamedTuple):
    """A picture's one character."""

    pixels: np.ndarray
    fault: str = ""  # why it may be none
    doubt: float = 0.0  # the share of the ink that was left out, or more if two may touch
    was_on_paper: bool = True  # False if the picture was prepared already


Prepare = Callable[["Image.Image"], np.ndarray]
Find = Callable[["Image.Image"], Found]
# From the files, their labels and the plain way, to another way or None. What it has found in
# that other way, it adds to the last argument.
Choose = Callable[[list[Path], np.ndarray, Any, dict[str, Found]], Find | None]
# A table's columns: None for one of numbers, its categories, or none if it was passed over.
Columns = dict[str, list[str] | None]

_PART_WORDS = {
    "train": "train|training|trainval",
    "validation": "val|valid|validation|dev",
    "test": "test|tests|testing|t10k|eval|evaluation|holdout",
}


@dataclass(frozen=True)
class Wanted:
    """What the user or a trained model says of a source, so that a reader need not infer it."""

    shape: Shape | None = None  # it holds images of this shape
    width: int | None = None  # its rows have this many values
    table: bool = False
    images: bool = False  # unless its columns are named as a table's
    labels: bool = True  # False if they would not be used
    training: bool = True  # False if a labelled test part is all that would be used
    columns: Columns | None = None
    label: str | None = None  # the name or number of the labels' column
    usual_label: str | None = None  # its name in training, which another file need not have
    prepare: Prepare | Find | None = None  # turns a picture into pixels
    choose: Choose | None = None


class Samples(NamedTuple):
    X: np.ndarray  # (n, height, width[, channels]), or (n, values)
    y: np.ndarray | None
    files: np.ndarray | None = None  # if each row is a file of its own

    def take(self, rows: np.ndarray) -> "Samples":
        return Samples(self.X[rows], *(None if part is None else part[rows] for part in self[1:]))

    def origins(self, source: str) -> list[tuple[str, int]]:
        """Each row's file, and its number there."""
        if self.files is None:
            return [(source, row) for row in range(1, len(self.X) + 1)]
        return [(str(file), 1) for file in self.files]

    def checksum(self) -> str:
        """SHA-256 of the pixels in row order."""
        return hashlib.sha256(np.ascontiguousarray(self.X).data).hexdigest()


@dataclass
class Contents:
    """Everything in a source: its parts, and an account of whatever is not in them."""

    parts: dict[str, Samples] = field(default_factory=dict)  # a lone part is called "train"
    notes: list[str] = field(default_factory=list)  # what was passed over or changed, and why
    unread: list[str] = field(default_factory=list)  # pictures that failed, each with its reason
    found: dict[str, Found] = field(default_factory=dict)  # by file, if they were sought
    lost_classes: dict[str, str] = field(default_factory=dict)  # why no picture could be read
    is_table: bool = False
    are_pixels: bool = False  # the reader knows that its flat rows are
    columns: Columns | None = None  # of a table from a CSV
    label: str | None = None  # the column that held the labels

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def _labelled(self, name: str) -> Samples | None:
        part = self.parts.get(name)
        return None if part is None or part.y is None else part

    def account(self) -> list[str]:
        return [*self.notes, *(f"could not read {each}" for each in self.unread)]

    def faults(self) -> list[str]:
        """Of the pictures that are used although they seem to hold no one character."""
        files: dict[str, list[str]] = {}
        for file, found in self.found.items():
            files.setdefault(found.fault, []).append(file)
        return [f"took {some(names, 3)}, though {fault}" for fault, names in files.items() if fault]

    def check_classes(self) -> None:
        """A model must not be trained without one."""
        for name, reason in self.lost_classes.items():
            raise ValueError(f"no picture of the class {name} could be read. {reason}")

    def training_and_test(self) -> tuple[Samples, Samples | None]:
        """A validation part tests if nothing else can. Otherwise it trains: no model needs one."""
        first, *others = self.parts
        training = self.parts[first]
        tests = [part for name in others if (part := self._labelled(name)) is not None]
        if len(tests) == 2 and training.y is not None:
            both = [training, tests[0]]
            labels = [part.y for part in both if part.y is not None]
            training = Samples(np.concatenate([p.X for p in both]), np.concatenate(labels))
        return training, tests[-1] if tests else None


def split_name(name: str) -> tuple[str | None, str]:
    """The part that a name such as `train_set`, `TestData` or `x_val` has, and its other words."""
    words = re.findall(r"t10k|[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    for word in words:
        for part, forms in _PART_WORDS.items():
            if match := re.fullmatch(f"({forms})(set|data|images|imgs)?", word):
                return part, " ".join(filter(None, (match[2] if w == word else w for w in words)))
    return None, " ".join(words)


def part_named(name: str) -> str | None:
    return split_name(name)[0]


def in_order(parts: dict[str, Samples]) -> dict[str, Samples]:
    return {name: parts[name] for name in _PART_WORDS if name in parts}


def paired(X: np.ndarray, y: np.ndarray | None, images: object, labels: object) -> Samples:
    if y is not None and len(X) != len(y):
        raise ValueError(f"{images} holds {len(X)} images, but {labels} holds {len(y)} labels")
    return Samples(X, y)


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few, for a message."""
    names = [name if name.isprintable() else repr(name) for name in map(str, items)]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" * (len(names) > most))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")
