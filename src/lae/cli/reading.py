"""Read data as a trained model takes it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

import lae
from lae.backends.devices import check_present
from lae.data import pictures
from lae.data.samples import Find, Prepare, Wanted
from lae.paper.character import Finder


def classifier(path: str, device: str) -> Any:
    model = lae.load(path)
    if hasattr(model, "characters_"):
        raise ValueError(f"{path} holds a reader of lines: use `lae read --model`")
    if not is_classifier(model):
        raise ValueError(f"{path} holds a {type(model).__name__}, which is not a classifier")
    if device != "cpu":
        check_present(device)
        model.set_params(device=device)
    return model


def is_table_model(model: Any) -> bool:
    return isinstance(model, lae.ELMClassifier | lae.KernelELMClassifier)


def _preparation(model: Any) -> Prepare | Find:
    if (shape := model.image_shape_) is None or not isinstance(model, lae.ImageClassifier):

        def refuse(picture: object) -> np.ndarray:
            raise ValueError(
                "image files need a model from `lae train` or make_model, of a known shape"
            )

        return refuse
    if model.ink_box_:
        return Finder(tuple(shape), model.ink_box_).find
    low, high = getattr(model.layers_[0], "pixel_range_", None) or (0, 255)
    if 0 <= low < high <= 1:
        return partial(_in_fractions, shape=shape)
    return partial(pictures.resized, shape=shape)


def _in_fractions(picture: Any, shape: tuple[int, ...]) -> np.ndarray:
    """For a model that tells brightness on a scale of 0 to 1."""
    pixels = pictures.resized(picture, shape)
    return pixels / np.float32(255) if pixels.dtype == np.uint8 else pixels


def wanted_by(model: Any, label: str | None = None) -> Wanted:
    record = getattr(model, "training_set_", {})
    columns, is_table = record.get("columns"), is_table_model(model)
    if is_table and hasattr(model, "feature_names_in_"):
        columns = dict.fromkeys(model.feature_names_in_.tolist())
    shape = None if is_table else model.image_shape_
    return Wanted(
        shape=shape and tuple(shape),
        width=None if shape else model.n_features_in_,
        table=is_table,
        columns=columns,
        label=label,
        usual_label=record.get("label"),
        prepare=_preparation(model),
    )


def as_input(model: Any, X: np.ndarray) -> Any:
    if hasattr(model, "feature_names_in_"):
        return pd.DataFrame(X.reshape(len(X), -1), columns=model.feature_names_in_)
    return X if X.shape[1:] == model.image_shape_ else X.reshape(len(X), -1)


def probabilities(model: Any, X: np.ndarray) -> np.ndarray:
    return model.predict_proba(as_input(model, X))
