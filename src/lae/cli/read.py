"""`lae read`."""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

import pandas as pd

import lae
from lae.backends.devices import check_present
from lae.cli import annotation, outputs
from lae.data import folders, pictures
from lae.data.samples import Contents
from lae.paper.digit_reader import digit_reader
from lae.paper.reader import Line, Reader
from lae.study.table_text import as_csv
from lae.support.parallel import streamed
from lae.support.snapshots import snapshot

_COLUMNS = ["file", "line", "text", "probability"]


def run(arguments: Namespace) -> int:
    files = [file for source in arguments.pictures for file in _files(Path(source))]
    if not files:
        raise ValueError("there is no picture to read")
    copies = annotation.paths(files, arguments.annotate)
    reader = lae.load(arguments.model) if arguments.model else None
    if arguments.model and not isinstance(reader, Reader):
        raise ValueError(f"{arguments.model} is not a reader: make one with `lae train --reader`")
    check_present(arguments.device)
    if not reader:
        _check_one_opens(files)
    reader = (reader or snapshot(digit_reader())).set_params(device=arguments.device)
    status = 0
    sys.stdout.write(as_csv(pd.DataFrame(columns=_COLUMNS)))
    results = streamed(partial(_read, reader), list(zip(files, copies, strict=True)))
    for file, (lines, faults) in zip(files, results, strict=True):
        for fault in faults:
            outputs.tell(fault)
            status = 1
        if lines is None:
            continue
        rows: list[tuple[object, ...]] = [
            (str(file), number, line.text, round(line.probability, 4))
            for number, line in enumerate(lines, start=1)
        ]
        for number, line in enumerate(lines, start=1):
            if "·" in line.with_marks.rstrip("·"):
                outputs.tell(
                    f"{file}, line {number}: left out a point or dash, at {line.with_marks}"
                )
        rows = rows or [(str(file), None, "", None)]
        print(as_csv(pd.DataFrame(rows, columns=_COLUMNS)).partition("\n")[2], end="", flush=True)
    return status


def _check_one_opens(files: list[Path]) -> None:
    """Before a minute is spent on building the reader."""
    for file in files:
        try:
            pictures.open_picture(file)
        except ValueError as error:
            fault = f"could not read {file}: {error}"
        else:
            return
    raise ValueError(fault + f", nor any of the {len(files) - 1} before it" * (len(files) > 1))


def _read(reader: Reader, job: tuple[Path, Path | None]) -> tuple[list[Line] | None, list[str]]:
    """The lines, or None if the file is no picture, and whatever went wrong."""
    file, copy = job
    try:
        picture = pictures.open_picture(file, in_full=True)
    except ValueError as error:
        return None, [f"could not read {file}: {error}"]
    try:
        lines, reason = reader.read(picture), "it holds no line of characters"
    except ValueError as error:
        lines, reason = [], str(error)
    faults = [] if lines else [f"{file}: {reason}"]
    try:
        if copy:
            annotation.write(picture, lines, copy)
    except OSError as error:
        faults.append(f"could not write {copy}: {error}")
    return lines, faults


def _files(source: Path) -> list[Path]:
    if not source.exists():
        raise FileNotFoundError(f"{source} is neither a file nor a folder")
    if not source.is_dir():
        if is_copy := pictures.is_annotated(source):
            outputs.tell(f"passed over {source}, which `lae read` annotated")
        return [] if is_copy else [source]
    found = folders.picture_files(source, contents := Contents())
    for line in contents.account():
        outputs.tell(line)
    if not found:
        raise ValueError(f"{source} holds no images")
    return found
