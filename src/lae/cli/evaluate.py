"""`lae evaluate`."""

import os
from argparse import Namespace

import numpy as np
import pandas as pd

from lae.cli import labelled, outputs, reading
from lae.cli.answers import answers
from lae.data.samples import some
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
    model = reading.classifier(arguments.model, arguments.device)
    contents, part, seen, noted = labelled.read(model, arguments.data, arguments.label, False)
    for name in written.values():
        for each in contents.parts.values():
            outputs.refuse_an_input(name, [] if each.files is None else each.files)
    for line in contents.account():
        outputs.tell(line)

    # Where a table's rows repeat, one that equals a trained row may well be a new case.
    may_be_new = contents.is_table and noted.get("repeats")
    judged = np.flatnonzero(~seen | bool(seen.all() or may_be_new))
    known = labelled.class_names(model)
    probabilities, reasons = answers(model, part.take(judged), contents)
    origins = pd.DataFrame(part.origins(arguments.data), columns=["file", "row"])
    every_row = (
        origins.assign(truth=part.y)
        .iloc[judged]
        .assign(
            label=np.array(known)[probabilities.argmax(axis=1)],
            probability=probabilities.max(axis=1).round(4),
            reason=reasons,
        )
    )
    every_row.loc[reasons != "", ["label", "probability"]] = "", np.nan
    every_row["wrong"] = every_row["truth"] != every_row["label"]
    rows = every_row if seen.all() else every_row[~seen[judged]]
    if unknown := sorted(set(rows["truth"]) - set(known)):
        outputs.tell(f"the model has no classes {some(unknown, 10)}: they count as errors")
    for file, reason in rows.loc[rows["reason"] != "", ["file", "reason"]].to_numpy():
        outputs.tell(f"no answer for {file}, which counts as an error: {reason}")
    if arguments.confusion and len(drawn := rows[rows["label"] != ""]):
        _draw(part.X[drawn.index], drawn, known + unknown, arguments.confusion)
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
        if may_be_new:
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
