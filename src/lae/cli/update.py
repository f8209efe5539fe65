"""`lae update`."""

import time
from argparse import Namespace
from typing import Any

import numpy as np

from lae.cli import labelled, outputs, reading, record, saving
from lae.data.class_names import check_are_classes, from_text
from lae.data.samples import counted, some
from lae.estimators.classifier import NetworkClassifier


def run(arguments: Namespace) -> int:
    outputs.check(arguments.output, "a model", [arguments.data])
    model = reading.classifier(arguments.model)
    if not (isinstance(model, NetworkClassifier) and model.can_learn):
        raise ValueError(
            f"{arguments.model} holds no training sums to add to, as it was saved frozen or by lae "
            "0.1.0: train again on all the data"
        )
    contents, part, seen, noted = labelled.read(model, arguments.data, arguments.label, True)
    known, noun = labelled.class_names(model), "row" if contents.is_table else "image"
    names = np.asarray(part.y)
    new = np.setdiff1d(names, known)
    check_are_classes(new, len(names), contents.is_table, arguments.data)
    # Where a table's rows repeat, one that equals a trained row may well be a new case.
    seen &= np.isin(names, known) & (not (contents.is_table and noted.get("repeats")))
    X, names = part.X[~seen], names[~seen]
    lines = contents.account()
    if contents.training_and_test()[1]:
        lines.append("left its test part for `lae evaluate`")
    if seen.any():
        lines.append(f"left out {counted(seen.sum(), noun)} that the model was trained on")
    if len(new):
        sizes = (f"{name} ({np.sum(names == name):,})" for name in new)
        lines.append(f"{counted(len(new), 'new class')}: {some(sizes, 30)}")
    found = f"found in {arguments.data}: {counted(len(seen), noun)}"
    print(found, *(f"  {line}" for line in lines), sep="\n", flush=True)

    started = time.perf_counter()
    if len(X):
        _add(model, X, names, noted)
    seconds = time.perf_counter() - started
    saving.save(model, arguments, noun)
    print(
        f"added {counted(len(X), noun)} in {seconds:.1f} s, and saved the model of "
        f"{len(model.classes_)} classes as {arguments.output}"
    )
    return 0


def _add(model: Any, X: np.ndarray, names: np.ndarray, noted: dict[str, Any]) -> None:
    known = labelled.class_names(model)
    labels = dict(zip(known, model.classes_.tolist(), strict=True))
    if new := np.setdiff1d(names, known).tolist():
        typed = from_text(new)
        if typed.dtype.kind != "i" or model.classes_.dtype.kind not in "iu":
            _name_classes_in_text(model, known)
            labels, typed = dict(zip(known, known, strict=True)), np.array(new)
        labels |= zip(new, typed.tolist(), strict=True)
    y = np.array([labels[name] for name in names.tolist()])
    if model.class_weight == "balanced":
        raise ValueError("this model was balanced in the library: give it class weights instead")
    if total := noted.get("class_total"):  # a new class weighs as much as each of the first did
        model.class_weight |= {labels[name]: total / np.sum(names == name) for name in new}
    model.partial_fit(reading.as_input(model, X), y, classes=np.unique(y))
    model.beta_  # noqa: B018  (solve it now, inside the time)
    if noted:
        noted["trained"] = np.union1d(noted["trained"], record.keys(X, noted["steps"]))


def _name_classes_in_text(model: Any, names: list[str]) -> None:
    if isinstance(weights := model.class_weight, dict):
        renamed = dict(zip(model.classes_.tolist(), names, strict=True))
        model.class_weight = {renamed.get(label, label): each for label, each in weights.items()}
    model.classes_ = np.array(names)
