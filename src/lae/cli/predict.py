"""`lae predict`."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from lae.cli import orientation, outputs, reading
from lae.cli.answers import answers
from lae.data import folders, idx, loader, pictures
from lae.data.samples import Contents, Samples, Wanted
from lae.study.table_text import as_csv


def run(arguments: Namespace) -> int:
    model = reading.classifier(arguments.model, arguments.device)
    wanted = replace(reading.wanted_by(model), labels=False)
    origins, answered, status = [], [], 0
    for source in arguments.files:
        contents = _read(source, wanted)
        *_, part = contents.parts.values()
        if len(part.X):
            *_, X = orientation.as_trained(part, model, contents)
            answered.append(answers(model, part._replace(X=X), contents))
        origins += part.origins(source)
        for line in contents.account():
            outputs.tell(line)
        status |= bool(contents.unread)
    if answered:
        probabilities, reasons = map(np.concatenate, zip(*answered, strict=True))
        table = pd.DataFrame(origins, columns=["file", "row"])
        ranking = np.argsort(-probabilities, axis=1, kind="stable")[:, : arguments.top]
        for place, classes in enumerate(ranking.T, start=1):
            suffix = f"_{place}" * (place > 1)
            table[f"label{suffix}"] = model.classes_.astype(object)[classes]
            table[f"probability{suffix}"] = probabilities[table.index, classes].round(4)
        if (is_refused := reasons != "").any():
            table.loc[is_refused, table.columns[2:]] = None
            table["reason"], status = reasons, 1
            for file, reason in table.loc[is_refused, ["file", "reason"]].to_numpy():
                outputs.tell(f"no answer for {file}: {reason}")
        sys.stdout.write(as_csv(table))
    return status


def _read(source: str, wanted: Wanted) -> Contents:
    """Of a folder, every picture, whatever its subfolders are called."""
    path, contents = Path(source), Contents()
    if path.is_dir() and not idx.find(path):
        if not (found := folders.picture_files(path, contents)):
            raise ValueError(f"{source} holds no images")
        files = np.array(found, object)[folders.once_each(found, contents)]
    elif path.is_file() and pictures.is_picture(path):
        files = np.array([source], object)
    else:
        return loader.read(source, wanted)
    X, is_read = pictures.read_files(list(map(Path, files)), wanted.prepare, contents)
    contents.parts["train"] = Samples(X, None, files[is_read])
    return contents
