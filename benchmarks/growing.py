"""Adding a class, or images of another kind, to the default model."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import lae
from benchmarks.measuring import Row, output_of, seconds_of

OTHER_HANDS = "semeion", "cheque-digits", "dida"
_ADDED = 500


def _error(model: Path, data: object) -> float:
    """Pictures that could not be read count as errors."""
    report = output_of("evaluate", model, data)
    wrong, total = map(int, re.search(r"\((\d+) of (\d+)", report).groups())
    unread = int((re.search(r"left out (\d+) that could not", report) or [0, 0])[1])
    return 100 * (wrong + unread) / (total + unread)


def new_class() -> Iterator[Row]:
    X, y, X_test, y_test = lae.load_dataset("mnist")
    for digit in range(10):
        model = lae.make_model("conv-kelm", random_state=digit)
        seconds = seconds_of(model.fit, X[:-100], y[:-100])
        adding = seconds_of(lambda model=model: model.partial_fit(X[-100:], y[-100:]).beta_)
        at_once, late = 100 - 100 * model.score(X_test, y_test), y == digit
        model.fit(X[~late], y[~late]).partial_fit(X[late], y[late], classes=[digit])
        yield {
            "late digit": digit,
            "error": 100 - 100 * model.score(X_test, y_test),
            "with all ten at once": at_once,
            "fit (s)": seconds,
            "100 more (s)": adding,
        }


def other_hands(folder: Path) -> Iterator[Row]:
    """`folder` holds a folder of class subfolders for each of `OTHER_HANDS`."""
    for seed in range(3):
        with tempfile.TemporaryDirectory() as name:
            first, updated = Path(name, "first.npz"), Path(name, "updated.npz")
            output_of("train", "mnist", "--seed", seed, "-o", first)
            for hand in OTHER_HANDS:
                files = np.random.default_rng(seed).permutation(sorted(folder.glob(f"{hand}/*/*")))
                for index, file in enumerate(files):
                    part = Path(name, hand, "added" if index < _ADDED else "rest", file.parent.name)
                    part.mkdir(parents=True, exist_ok=True)
                    shutil.copy(file, part)
                output_of("update", first, Path(name, hand, "added"), "-o", updated)
                yield {
                    "set": hand,
                    "before": _error(first, Path(name, hand, "rest")),
                    "after": _error(updated, Path(name, hand, "rest")),
                    "MNIST before": _error(first, "mnist"),
                    "MNIST after": _error(updated, "mnist"),
                }
