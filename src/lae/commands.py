"""What `lae train`, `lae evaluate` and `lae predict` do."""

import os
import sys
import time
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

import lae
from lae.data import idx, loader, pictures
from lae.data.photo import like_mnist
from lae.data.samples import Samples
from lae.export import as_csv


def train(arguments: Namespace) -> None:
    _check_output(Path(arguments.output), Path(arguments.data))
    nodes, ridges = arguments.nodes, arguments.ridge or ["auto"]
    model = lae.make_model(
        arguments.model,
        n_hidden=nodes[0] if nodes and len(nodes) == 1 else nodes,
        ridge=ridges[0] if len(ridges) == 1 else ridges,
        n_copies=arguments.copies,
        precision=arguments.precision,
        random_state=arguments.seed,
        verbose=True,
    )
    whole, test = loader.read_parts(arguments.data, arguments.image_shape)
    training, held_out = whole, loader.if_labelled(test) is None and not arguments.all_rows
    if held_out:
        training, test = loader.split(whole, arguments.data)
    started = time.perf_counter()
    model.fit(training.X, loader.labels_of(training, arguments.data))
    seconds = time.perf_counter() - started
    # With this, `evaluate` recognises the set, and leaves out the rows that were trained on.
    model.training_set_ = {"checksum": whole.checksum(), "held_out": held_out}
    lae.save(model, arguments.output)
    print(
        f"trained {arguments.model} on {len(training.X)} images of {len(model.classes_)} classes "
        f"in {seconds:.1f} s, and saved it as {arguments.output}"
    )
    if held_out and test is not None:
        print(f"held out {len(test.X)} images for `lae evaluate`; --all-rows trains on them too")


def _check_output(output: Path, data: Path) -> None:
    """Before training, so that a mistake costs nothing."""
    if output.is_dir() or not os.access(output.parent, os.W_OK):
        raise ValueError(f"cannot write {output}: name a file in a folder that exists")
    if output.exists() and data.exists() and output.samefile(data):
        raise ValueError(f"{output} is the training data: name another file for the model")
    if output.exists() and output.stat().st_size:
        try:
            lae.load(output)
        except ValueError as error:
            raise ValueError(f"{output} exists and is not a model, so it is left alone") from error


def _classifier(path: str) -> Any:
    model = lae.load(path)
    if not is_classifier(model):
        raise ValueError(f"{path} holds a {type(model).__name__}, which is not a classifier")
    return model


def _preparation(model: Any) -> pictures.Prepare:
    if (shape := model.image_shape_) is None or not isinstance(model, lae.ImageClassifier):

        def refuse(picture: object) -> np.ndarray:
            raise ValueError(
                "image files need a model from `lae train` or make_model, of a known shape"
            )

        return refuse
    if model.ink_box_:
        return partial(like_mnist, shape=shape, box=model.ink_box_)
    return partial(pictures.resized, shape=shape)


def _read_for(model: Any, source: str, prepare: pictures.Prepare) -> tuple[Samples, Samples | None]:
    return loader.read_parts(source, model.image_shape_ or (1, model.n_features_in_), prepare)


def evaluate(arguments: Namespace) -> None:
    model = _classifier(arguments.model)
    test = _unseen(model, arguments.data)
    truth = loader.labels_of(test, arguments.data).astype(str)
    predicted = model.predict(test.X).astype(str)
    known = model.classes_.astype(str).tolist()
    if unknown := sorted(set(truth.tolist()) - set(known)):
        print(
            f"lae: the model has no classes {unknown[:10]}: they count as errors", file=sys.stderr
        )
    wrong = pd.Series(predicted != truth)
    by_class = wrong.groupby(truth).agg(images="size", errors="sum")
    by_class = by_class.loc[[name for name in known + unknown if name in by_class.index]]
    by_class["error (%)"] = (100 * by_class["errors"] / by_class["images"]).round(2)
    if arguments.confusion:
        from lae.plots.confusion import confusion_figure
        from lae.plots.style import save_figure

        save_figure(
            confusion_figure(test.X, truth, predicted, known + unknown), arguments.confusion
        )
    print(f"error: {100 * wrong.mean():.2f}% ({wrong.sum()} of {len(wrong)} images)\n")
    print(by_class.rename_axis("class").reset_index().to_string(index=False))


def _unseen(model: Any, source: str) -> Samples:
    """The test part; or else all of a set, unless it is the one that `lae train` was given."""
    trained_on = getattr(model, "training_set_", None)

    def is_training_set(samples: Samples) -> bool:
        return trained_on is not None and trained_on["checksum"] == samples.checksum()

    # Training reads pictures as they are. Any others, as in a test part, are prepared as photos.
    seen = False
    if trained_on and getattr(model, "ink_box_", None) and Path(source).is_dir():
        whole, test = loader.read_parts(source, model.image_shape_)
        seen = test is None and is_training_set(whole)
    if not seen:
        whole, test = _read_for(model, source, _preparation(model))
        if (test := loader.if_labelled(test)) is not None:
            return test
        if not is_training_set(whole):
            return whole
    if model.training_set_["held_out"]:
        return loader.split(whole, source)[1]
    print("lae: the model was trained on these images: this is its training error", file=sys.stderr)
    return whole


def predict(arguments: Namespace) -> None:
    model = _classifier(arguments.model)
    prepare, origins, images = _preparation(model), [], []
    for source in arguments.files:
        path = Path(source)
        if path.is_dir() and not idx.find(path):
            if not (files := pictures.picture_files(path)):
                raise ValueError(f"{source} holds no images")
            X = pictures.read_files(files, prepare)
            origins += [(str(file), 1) for file in files]
        else:
            whole, test = _read_for(model, source, prepare)
            X = (test or whole).X
            origins += [(source, row) for row in range(1, len(X) + 1)]
        images.append(X.reshape(len(X), -1))
    probabilities = model.predict_proba(np.concatenate(images))
    table = pd.DataFrame(origins, columns=["file", "row"])
    table["label"] = model.classes_[probabilities.argmax(axis=1)]
    table["probability"] = probabilities.max(axis=1).round(4)
    sys.stdout.write(as_csv(table))
