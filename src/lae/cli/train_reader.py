"""`lae train --reader`."""

import time
from argparse import Namespace
from pathlib import Path

import numpy as np

import lae
from lae.data import loader
from lae.data.class_names import check_are_classes
from lae.data.samples import Wanted, counted, some
from lae.paper.canvas import BOX, SHAPE
from lae.paper.character import Finder

_NOT_FOR_READERS = "model", "ridge", "copies", "precision", "class_weight"


def run(arguments: Namespace) -> int:
    if given := [name for name in _NOT_FOR_READERS if getattr(arguments, name)]:
        raise ValueError(f"--reader takes no --{given[0].replace('_', '-')}")
    if len(arguments.nodes or ()) > 1:
        raise ValueError("with --reader, --nodes is one number: the examples to keep")
    shape = None if Path(arguments.data).is_dir() else arguments.image_shape
    wanted = Wanted(shape, images=True, label=arguments.label, prepare=Finder(SHAPE, BOX).find)
    contents = loader.read(arguments.data, wanted)
    contents.check_classes()
    part = contents.training_and_test()[0]
    if contents.is_table or part.X.ndim < 3:
        raise ValueError(f"a reader learns from images: for {arguments.data}, give --image-shape")
    y = loader.labels_of(part, arguments.data)
    check_are_classes(characters := np.unique(y), len(y), False, arguments.data)
    print(f"found in {arguments.data}: {counted(len(y), 'image')} of {some(characters, 30)}")
    for line in contents.account() + contents.faults():
        print(f"  {line}")
    reader = lae.Reader(random_state=arguments.seed, verbose=True, device=arguments.device)
    reader.set_params(n_hidden=(arguments.nodes or [reader.n_hidden])[0])
    started = time.perf_counter()
    lae.save(reader.fit(part.X, y), arguments.output)
    print(
        f"trained a reader of {counted(len(characters), 'character')} in "
        f"{time.perf_counter() - started:.0f} s, and saved it as {arguments.output}"
    )
    return 0
