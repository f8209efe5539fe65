"""`lae predict`."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from lae.cli import orientation, outputs, reading
from lae.data import folders, idx, loader, pictures
from lae.data.samples import Contents, Samples, Wanted
from lae.study.table_text import as_csv


def run(arguments: Namespace) -> int:
    model = reading.classifier(arguments.model)
    wanted = replace(reading.wanted_by(model), labels=False)
    origins, answers, status = [], [], 0
    for source in arguments.files:
        contents = _read(source, wanted)
        *_, part = contents.parts.values()
        if len(part.X):
            *_, X = orientation.as_trained(part, model, contents)
            answers.append(reading.probabilities(model, X))
        origins += part.origins(source)
        for line in contents.account():
            outputs.tell(line)
        status |= bool(contents.unread)
    if answers:
        probabilities = np.concatenate(answers)
        table = pd.DataFrame(origins, columns=["file", "row"])
        ranking = np.argsort(-probabilities, axis=1, kind="stable")[:, : arguments.top]
        for place, classes in enumerate(ranking.T, start=1):
            suffix = f"_{place}" * (place > 1)
            table[f"label{suffix}"] = model.classes_[classes]
            table[f"probability{suffix}"] = probabilities[table.index, classes].round(4)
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
    X, is_read = pictures.read_files(list(map(Path, files)), wanted.prepare, contents.unread)
    contents.parts["train"] = Samples(X, None, files[is_read])
    return contents
