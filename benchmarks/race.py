"""The convolutional models against a CNN.

The CNNs' rates and shifts, and the small models' settings, come from trials on held-out rows.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import inputs
from benchmarks.contender import Contender
from benchmarks.measuring import Row, alone
from benchmarks.ours import ImageModel
from benchmarks.tasks import fit

DEFAULT = ImageModel("conv-kelm")
_SMALL = {"n_filters": (12, 64), "n_axes": 256}
_OTHER_SIZES = (
    ImageModel("conv-kelm", 3000, "tiny", 15_000, _SMALL),
    ImageModel("conv-kelm", 4000, "small", 20_000, _SMALL),
    ImageModel("conv-kelm", 14_000, "large", None, {"n_filters": (24, 128), "n_copies": 1}),
    ImageModel("conv-lae", 2000, "small", 15_000, {"n_filters": (8, 48)}),
    ImageModel("conv-lae"),
)


def _race(
    data: inputs.Data, n_seeds: int, cnns: list[tuple[int, int, float, int]], *ours: Contender
) -> Iterator[Row]:
    from benchmarks.cnn import Cnn  # which needs PyTorch

    for seed in range(n_seeds):
        for each in DEFAULT, *ours, *(Cnn(*settings) for settings in cnns):
            yield alone(fit, each, data, seed, not seed)


def race() -> Iterator[Row]:
    cnns = [(16, 1, 0.02, 0), (16, 2, 0.02, 1), (16, 4, 0.02, 1), (32, 6, 0.02, 1)]
    return _race(inputs.MNIST, 5, cnns, *_OTHER_SIZES)


def fashion() -> Iterator[Row]:
    return _race(inputs.FASHION, 3, [(16, 3, 0.01, 0), (32, 8, 0.01, 0)])


def cifar10(source: Path) -> Iterator[Row]:
    """Alex Krizhevsky's CIFAR-10, in any form that `lae.load_dataset` reads."""
    with tempfile.TemporaryDirectory() as scratch:
        data = inputs.from_source("CIFAR-10", source, Path(scratch))
        yield from _race(data, 3, [(24, 3, 0.01, 1), (32, 6, 0.01, 1)])


def many_rows() -> Iterator[Row]:
    for data in inputs.MNIST, inputs.TENFOLD:
        yield alone(fit, DEFAULT, data)
