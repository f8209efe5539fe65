"""Read a labelled set for a trained model, and tell which of its rows the model has learned."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from lae.cli import orientation, reading, record
from lae.data import loader, pictures
from lae.data.class_names import composed, spelt_as
from lae.data.samples import Contents, Samples, Wanted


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
    if noted and getattr(model, "ink_box_", None):
        wanted = _sparing(wanted, {*noted["trained"].tolist(), *noted["kept_back"].tolist()})
    contents = loader.read(source, replace(wanted, training=training))
    if training:
        contents.check_classes()
    whole, test = contents.training_and_test()
    part = whole if training else test or whole
    names, places = np.unique(loader.labels_of(part, source).astype(str), return_inverse=True)
    spelt = spelt_as(known := class_names(model), names.tolist())
    y, seen = np.array(list(spelt.values()))[places], np.zeros(len(part.X), bool)
    for X in orientation.as_trained(part, model, contents, np.isin(y, known)):
        if noted:
            seen |= np.isin(record.keys(X, noted["steps"]), noted["trained"])
    return Labelled(contents, part._replace(X=X, y=y), seen, noted)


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
