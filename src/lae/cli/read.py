"""`lae read`."""

import sys
from argparse import Namespace
from pathlib import Path

import pandas as pd

import lae
from lae.backends.devices import check_present
from lae.cli import annotation, outputs
from lae.data import folders, pictures
from lae.data.samples import Contents
from lae.paper.digit_reader import digit_reader
from lae.study.table_text import as_csv
from lae.support.snapshots import snapshot

_COLUMNS = ["file", "line", "text", "probability"]


def run(arguments: Namespace) -> int:
    files = [file for source in arguments.pictures for file in _files(Path(source))]
    if not files:
        raise ValueError("there is no picture to read")
    copies = annotation.paths(files, arguments.annotate)
    reader = lae.load(arguments.model) if arguments.model else None
    if arguments.model and not isinstance(reader, lae.Reader):
        raise ValueError(f"{arguments.model} is not a reader: make one with `lae train --reader`")
    check_present(arguments.device)
    status = 0
    sys.stdout.write(as_csv(pd.DataFrame(columns=_COLUMNS)))
    for file, copy in zip(files, copies, strict=True):
        try:
            picture = pictures.open_picture(file, in_full=True)
        except ValueError as error:
            outputs.tell(f"could not read {file}: {error}")
            status = 1
            continue
        reader = reader or snapshot(digit_reader())
        reader.set_params(device=arguments.device)
        try:
            lines, reason = reader.read(picture), "it holds no line of characters"
        except ValueError as error:
            lines, reason = [], str(error)
        rows: list[tuple[object, ...]] = [
            (str(file), number, line.text, round(line.probability, 4))
            for number, line in enumerate(lines, start=1)
        ]
        for number, line in enumerate(lines, start=1):
            if "·" in line.with_marks.rstrip("·"):
                outputs.tell(
                    f"{file}, line {number}: left out a point or dash, at {line.with_marks}"
                )
        if not rows:
            outputs.tell(f"{file}: {reason}")
            rows, status = [(str(file), None, "", None)], 1
        print(as_csv(pd.DataFrame(rows, columns=_COLUMNS)).partition("\n")[2], end="", flush=True)
        if copy:
            annotation.write(picture, lines, copy)
    return status


def _files(source: Path) -> list[Path]:
    if not source.exists():
        raise FileNotFoundError(f"{source} is neither a file nor a folder")
    if not source.is_dir():
        if is_copy := outputs.is_annotated(source):
            outputs.tell(f"passed over {source}, which `lae read` annotated")
        return [] if is_copy else [source]
    found = folders.picture_files(source, contents := Contents())
    for line in contents.account():
        outputs.tell(line)
    if not found:
        raise ValueError(f"{source} holds no images")
    return found
