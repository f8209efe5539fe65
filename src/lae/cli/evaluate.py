"""`lae evaluate`."""

import os
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from lae.cli import orientation, outputs, reading, record
from lae.data import loader, pictures
from lae.data.class_names import composed, spelt_as
from lae.data.samples import Contents, Samples, Wanted, some
from lae.study.table_text import as_csv
from lae.support.atomic import write_text


def run(arguments: Namespace) -> int:
    written = {
        "a confusion matrix": arguments.confusion,
        "a list of misread rows": arguments.misread,
    }
    written = {kind: name for kind, name in written.items() if name}
    for kind, name in written.items():
        outputs.check(name, kind, [arguments.model, arguments.data])
    if len({os.path.realpath(name) for name in written.values()}) < len(written):
        raise ValueError("--confusion and --misread name the same file")
    model = reading.classifier(arguments.model)
    contents, part, seen = _read(model, arguments.data, arguments.label)
    for name in written.values():
        for each in contents.parts.values():
            outputs.refuse_an_input(name, [] if each.files is None else each.files)
    for line in contents.account():
        outputs.tell(line)

    known = [composed(name) for name in model.classes_.astype(str).tolist()]
    probabilities = reading.probabilities(model, part.X)
    every_row = pd.DataFrame(part.origins(arguments.data), columns=["file", "row"]).assign(
        truth=loader.labels_of(part, arguments.data).astype(str),
        label=np.array(known)[probabilities.argmax(axis=1)],
        probability=probabilities.max(axis=1).round(4),
    )
    every_row["truth"] = every_row["truth"].map(spelt_as(known, set(every_row["truth"])))
    every_row["wrong"] = every_row["truth"] != every_row["label"]
    rows = every_row if seen.all() else every_row[~seen]
    if unknown := sorted(set(rows["truth"]) - set(known)):
        outputs.tell(f"the model has no classes {some(unknown, 10)}: they count as errors")
    if arguments.confusion:
        _draw(part.X[rows.index], rows, known + unknown, arguments.confusion)
    if arguments.misread:
        write_text(arguments.misread, as_csv(rows.loc[rows["wrong"], outputs.MISREAD_COLUMNS]))

    noun = "rows" if contents.is_table else "images"
    wrong = rows["wrong"]
    title = "training error" if seen.all() else "error"
    print(f"{title}: {100 * wrong.mean():.2f}% ({wrong.sum()} of {len(wrong)} {noun})")
    if seen.all():
        outputs.tell(f"the model was trained on all these {noun}: this is its training error")
    elif seen.any():
        print(f"left out {seen.sum()} {noun} that the model was trained on")
        if contents.is_table and model.training_set_.get("repeats"):
            print(
                "this table's rows repeat, so some of those may be new cases: "
                f"with them, {100 * every_row['wrong'].mean():.2f}% are wrong"
            )
    if contents.unread:
        print(f"left out {len(contents.unread)} that could not be read")
    by_class = wrong.groupby(rows["truth"]).agg(**{noun: "size", "errors": "sum"})
    by_class = by_class.loc[[name for name in known + unknown if name in by_class.index]]
    by_class["error (%)"] = (100 * by_class["errors"] / by_class[noun]).round(2)
    print("\n" + by_class.rename_axis("class").reset_index().to_string(index=False))
    return int(bool(contents.unread))


def _draw(X: np.ndarray, rows: pd.DataFrame, classes: list[str], path: str) -> None:
    from lae.study.plots.confusion import confusion_figure
    from lae.study.plots.style import save_figure

    truth, predicted = (rows[name].to_numpy(str) for name in ("truth", "label"))
    save_figure(
        confusion_figure(X if X.ndim > 2 else None, truth, predicted, classes),
        path,
        title=outputs.FIGURE_TITLE,
    )


def _read(model: Any, source: str, label: str | None) -> tuple[Contents, Samples, np.ndarray]:
    """The test part, or else the whole set, with which of its rows the model was trained on."""
    wanted = reading.wanted_by(model, label)
    noted = record.of(model, source, wanted)
    if noted and getattr(model, "ink_box_", None):
        wanted = _sparing(wanted, {*noted["trained"].tolist(), *noted["kept_back"].tolist()})
    contents = loader.read(source, replace(wanted, training=False))
    whole, test = contents.training_and_test()
    part = test or whole
    seen = np.zeros(len(part.X), bool)
    for X in orientation.as_trained(part, model, contents):
        if noted:
            seen |= np.isin(record.keys(X, noted["steps"]), noted["trained"])
    if not noted:
        contents.note("this model has no record of its training rows: any that are here will count")
    return contents, part._replace(X=X), seen


def _sparing(wanted: Wanted, known: set[int]) -> Wanted:
    """Training reads pictures as they are. Only other ones are prepared as photos."""
    shape, as_photo = wanted.shape, wanted.prepare
    assert shape and as_photo

    def prepare(picture: Image.Image) -> np.ndarray:
        plain = pictures.resized(picture, shape)[None]
        forms = np.concatenate([plain, orientation.inverted(plain)])
        for form, key in zip(forms, record.keys(forms).tolist(), strict=True):
            if key in known:
                return form
        return as_photo(picture)

    return replace(wanted, prepare=prepare)
