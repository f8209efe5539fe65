"""`lae update`."""

import time
from argparse import Namespace
from typing import Any

import numpy as np

from lae.cli import labelled, outputs, reading, record, saving
from lae.data.class_names import from_text
from lae.data.samples import counted, some
from lae.estimators.classifier import NetworkClassifier


def run(arguments: Namespace) -> int:
    outputs.check(arguments.output, "a model", [arguments.data])
    model = reading.classifier(arguments.model, arguments.device)
    if not (isinstance(model, NetworkClassifier) and model.can_learn):
        raise ValueError(
            f"{arguments.model} holds no training sums to add to, as it was saved frozen or by lae "
            "0.1.0: train again on all the data"
        )
    contents, part, seen, noted = labelled.read(model, arguments.data, arguments.label, True)
    known, noun = labelled.class_names(model), "row" if contents.is_table else "image"
    names, lines = np.asarray(part.y), contents.account() + contents.faults()
    is_known, new = np.isin(names, known), np.setdiff1d(names, known)
    if contents.training_and_test()[1]:
        lines.append("left its test part for `lae evaluate`")
    held = np.isin(record.keys(part.X, noted.get("steps")), noted.get("kept_back", []))
    wanted = np.ones(len(names), bool)
    for rows, what in (seen, "the model was trained on"), (held & ~seen, "`lae train` held out"):
        if not (count := int(np.sum(rows & is_known))):
            continue
        # Where a table's rows repeat, one that equals an earlier row may well be a new case.
        if contents.is_table and noted.get("repeats"):
            lines.append(f"added {counted(count, noun)} equal to ones that {what}, as new cases")
        else:
            lines.append(f"left out {counted(count, noun)} that {what}")
            wanted &= ~(rows & is_known)
    X, names = part.X[wanted], names[wanted]
    if (held & ~wanted).any():
        lines.append("to learn the held-out ones too, train again with --all-rows")
    if len(new):
        sizes = (f"{name} ({np.sum(names == name):,})" for name in new)
        lines.append(f"{counted(len(new), 'new class')}: {some(sizes, 30)}")
    found = f"found in {arguments.data}: {counted(len(seen), noun)}"
    print(found, *(f"  {line}" for line in lines), sep="\n", flush=True)

    started = time.perf_counter()
    if len(X):
        _add(model, X, names, new.tolist())
    if noted and len(new):
        faults = record.usual_faults(contents, part.take(~is_known))
        noted["usual_faults"] = sorted({*noted.get("usual_faults", ()), *faults})
    seconds = time.perf_counter() - started
    saving.save(model, arguments, noun)
    print(
        f"added {counted(len(X), noun)} in {seconds:.1f} s, and saved the model of "
        f"{len(model.classes_)} classes as {arguments.output}"
    )
    return 0


def _add(model: Any, X: np.ndarray, names: np.ndarray, new: list[str]) -> None:
    known, noted = labelled.class_names(model), getattr(model, "training_set_", {})
    typed = from_text(new) if new else model.classes_[:0]
    if new and (typed.dtype.kind != "i" or model.classes_.dtype.kind not in "iuf"):
        model.classes_, typed = np.array(known), np.array(new)  # every class is now text
    labels = dict(zip(known + new, model.classes_.tolist() + typed.tolist(), strict=True))
    y = np.array([labels[name] for name in names.tolist()])
    if "class_sizes" in noted:
        record.balance(model, y)
    elif model.class_weight == "balanced":
        raise ValueError("this model was balanced in the library: give it class weights instead")
    model.partial_fit(reading.as_input(model, X), y, classes=np.unique(y))
    model.beta_  # noqa: B018  (solve it now, inside the time)
    if noted:
        noted["trained"] = np.union1d(noted["trained"], record.keys(X, noted["steps"]))
