"""`lae train`."""

import time
from argparse import Namespace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

import lae
from lae.backends.devices import check_present
from lae.catalog import DEFAULT_MODEL
from lae.cli import TABLE_MODEL, outputs, record, saving
from lae.data import loader
from lae.data.class_names import check_are_classes
from lae.data.samples import Contents, Find, Found, Prepare, Samples, Wanted, counted, some
from lae.paper.character import Finder
from lae.paper.choice import finder_for

_MOST_LISTED = 30  # classes or columns


def run(arguments: Namespace) -> int:
    outputs.check(arguments.output, "a model", [arguments.data])
    check_present(arguments.device)
    if arguments.reader:
        return import_module("lae.cli.train_reader").run(arguments)
    finder: Finder | None = None

    def choose(
        files: list[Path], labels: np.ndarray, plain: Prepare, known: dict[str, Found]
    ) -> Find | None:
        nonlocal finder
        finder = finder_for(files, labels, plain, known, is_free=not arguments.image_shape)
        return finder.find if finder else None

    wanted = Wanted(
        arguments.image_shape,
        table=arguments.model == TABLE_MODEL,
        images=arguments.model not in (None, TABLE_MODEL),
        label=arguments.label,
        choose=choose,
    )
    contents = loader.read(arguments.data, wanted)
    contents.check_classes()
    name = arguments.model or (TABLE_MODEL if contents.is_table else DEFAULT_MODEL)
    model = _model(name, arguments, contents)
    training, test = contents.training_and_test()
    y = loader.labels_of(training, arguments.data)
    classes, held_out = np.unique(y), None
    check_are_classes(classes, len(y), contents.is_table, arguments.data)
    found = _summary(arguments.data, contents, training, test)
    if any(each.was_on_paper for each in contents.found.values()):
        found.append("  found the character in each picture, and centred its ink")
    if test is None and not arguments.all_rows:
        training, held_out = loader.split(training, arguments.data)
    model.check_size(model.checked_layers(), len(training.X), training.X[0].size, len(classes))
    print(*found, sep="\n", flush=True)

    started = time.perf_counter()
    model.fit(training.X, training.y)
    seconds = time.perf_counter() - started
    if any(part.files is not None for part in contents.parts.values()):
        model.ink_box_ = finder and finder.box  # later pictures must be prepared as these were
    model.training_set_ = record.describe(contents, training, held_out)
    if arguments.class_weight:  # for `lae update` to go on with
        model.training_set_ |= {"class_total": len(training.X) / len(classes), "class_sizes": {}}
        record.balance(model, loader.labels_of(training, arguments.data))
    if preparation := getattr(model.layers_[0], "preparation_", None):
        print(f"chose on held-out rows: {preparation}")
    noun = "row" if contents.is_table else "image"
    saving.save(model, arguments, noun)
    print(
        f"trained {name} on {len(training.X)} {noun}s of {len(classes)} classes "
        f"in {seconds:.1f} s, and saved it as {arguments.output}"
    )
    if held_out:
        print(
            f"held out {len(held_out.X)} {noun}s for `lae evaluate`; --all-rows trains on them too"
        )
    return 0


def _model(name: str, arguments: Namespace, contents: Contents) -> Any:
    nodes, ridges = (
        values[0] if values and len(values) == 1 else values
        for values in (arguments.nodes, arguments.ridge)
    )
    given = {"n_hidden": nodes, "ridge": ridges, "precision": arguments.precision}
    settings = {key: value for key, value in given.items() if value is not None}
    settings |= {"class_weight": arguments.class_weight, "random_state": arguments.seed}
    settings["device"] = arguments.device
    if name == TABLE_MODEL:
        if any(part.files is not None for part in contents.parts.values()):
            raise ValueError(f"{arguments.data} holds pictures, not a table: leave --model out")
        if arguments.copies:
            raise ValueError("--copies distorts images, and a table has none")
        return lae.ELMClassifier(**settings, verbose=True)
    if contents.is_table:
        raise ValueError(
            f"{arguments.data} looks like a table, and {name} reads images: leave --model out or, "
            "if the rows are images, give --image-shape"
        )
    return lae.make_model(name, **settings, n_copies=arguments.copies, verbose=True)


def _summary(source: str, contents: Contents, training: Samples, test: Samples | None) -> list[str]:
    """What was found, so that a misreading shows at once."""
    shape = training.X.shape[1:]
    if not contents.is_table:
        kind = f"images of {' x '.join(map(str, shape))}" + " values" * (len(shape) == 1)
    elif contents.columns is None:
        kind = f"a table of {counted(shape[0], 'column')}"
    else:
        used = [
            f"{name} ({counted(len(levels), 'value')})" if levels else name
            for name, levels in contents.columns.items()
            if levels != []
        ]
        kind = f"a table of {counted(len(used), 'column')}: {some(used, _MOST_LISTED)}"
    lines = [f"labels: from {contents.label}"] * bool(contents.label)
    for name, part in contents.parts.items():
        use = "without labels, so not used" if part.y is None else "for training"
        use = "for `lae evaluate`" if part is test else use
        size = counted(len(part.X), "row" if contents.is_table else "image")
        lines.append(size if len(contents.parts) == 1 else f"{name} part: {size}, {use}")
    assert training.y is not None
    classes, counts = np.unique(training.y, return_counts=True)
    listed = some((f"{c} ({n:,})" for c, n in zip(classes, counts, strict=True)), _MOST_LISTED)
    lines.append(f"{counted(len(classes), 'class')}: {listed}")
    if len(classes) > _MOST_LISTED:
        lines[-1] += f"; from {counts.min():,} to {counts.max():,} each"
    tested = classes if test is None or test.y is None else test.y
    if untrained := sorted(set(tested.astype(str)) - set(classes.astype(str))):
        lines.append(f"only the test part has the classes {some(untrained)}")
    return [
        f"found in {source}: {kind}",
        *(f"  {line}" for line in lines + contents.account() + contents.faults()),
    ]
