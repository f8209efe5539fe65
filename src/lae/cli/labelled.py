"""Read a labelled set for a trained model, and tell which of its rows the model has learned."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lae.cli import orientation, reading, record
from lae.data import loader
from lae.data.class_names import check_are_classes, composed, named_as
from lae.data.samples import Contents, Samples


class Labelled(NamedTuple):
    contents: Contents
    part: Samples  # as the model takes them, with labels as text in the model's spelling
    seen: np.ndarray  # whether the model was trained on each row
    record: dict[str, Any]


def class_names(model: Any) -> list[str]:
    return [composed(name) for name in model.classes_.astype(str).tolist()]


def read(model: Any, source: str, label: str | None, training: bool) -> Labelled:
    """The part for `training`, or else the test part if there is one."""
    wanted = reading.wanted_by(model, label)
    noted = record.of(model, source, wanted)
    if noted.get("resized"):
        wanted = replace(wanted, prepare=None)
    contents = loader.read(source, replace(wanted, training=training))
    if training:
        contents.check_classes()
    whole, test = contents.training_and_test()
    part = whole if training else test or whole
    labels, places = np.unique(loader.labels_of(part, source), return_inverse=True)
    names = named_as(model.classes_, labels, contents.note if training else lambda _: None)
    if training:
        is_new = ~np.isin(names, class_names(model))
        check_are_classes(labels[is_new], len(places), contents.is_table, source)
    y, seen, known = names[places], np.zeros(len(part.X), bool), class_names(model)
    if not noted:
        contents.note("this model has no record of its training rows: any that are here will count")
    for X in orientation.as_trained(part, model, contents, np.isin(y, known)):
        if noted:
            seen |= np.isin(record.keys(X, noted["steps"]), noted["trained"])
    return Labelled(contents, part._replace(X=X, y=y), seen, noted)
