"""A command may replace what it wrote before, and never any other file."""

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import lae
from lae.data.pictures import is_annotated

FIGURE_TITLE = "Confusion matrix by lae"
MISREAD_COLUMNS = ["file", "row", "truth", "label", "probability"]


def _is_model(path: Path) -> bool:
    try:
        lae.load(path)
    except ValueError:
        return False
    return True


def _is_figure(path: Path) -> bool:
    return path.stat().st_size < 2**26 and FIGURE_TITLE.encode() in path.read_bytes()


def _is_list(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(100).strip() == ",".join(MISREAD_COLUMNS).encode()


def _is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return b"\x12\x03lae" in file.read(16)  # ONNX's producer_name, after its ir_version


KINDS: dict[str, Callable[[Path], bool]] = {
    "a model": _is_model,
    "an exported model": _is_export,
    "an annotated picture": is_annotated,
    "a confusion matrix": _is_figure,
    "a list of misread rows": _is_list,
}


def check(name: str, kind: str, inputs: Iterable[str]) -> None:
    """Before the work, so that a mistake costs nothing."""
    output = Path(name)
    if output.is_dir() or not os.access(output.parent, os.W_OK):
        raise ValueError(f"cannot write {output}: name a file in a folder that exists")
    refuse_an_input(name, inputs)
    if output.exists() and output.stat().st_size and not KINDS[kind](output):
        raise ValueError(f"{output} exists and is not {kind}, so it is left alone: name another")


def refuse_an_input(name: str, inputs: Iterable[str | Path]) -> None:
    if os.path.exists(name) and any(
        os.path.exists(p) and os.path.samefile(name, p) for p in inputs
    ):
        raise ValueError(f"{name} is one of the inputs, so it is left alone: name another file")


def tell(message: str) -> None:
    print(f"lae: {message}", file=sys.stderr)
