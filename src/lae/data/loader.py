"""The one loader behind the library, the command line and the workflow."""

import os
from collections.abc import Sequence
from functools import partial
from math import isqrt, prod
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lae.catalog import DATASETS
from lae.data import idx, named, npz, pictures, table
from lae.data.samples import Parts, Samples
from lae.images import Shape, square_shape

TEST_SHARE = 0.2
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz")


class Dataset(NamedTuple):
    X_train: np.ndarray
    y_train: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def load_dataset(
    source: str | os.PathLike[str],
    *,
    image_shape: Shape | None = None,
    seed: int = 0,
    data_dir: str | os.PathLike[str] | None = None,
    mirrors: Sequence[str] | None = None,
    package_index: bool = True,
) -> Dataset:
    """Read a labelled set as (X_train, y_train, X_test, y_test). See docs/data.md.

    Parameters
    ----------
    source
        "mnist", "fashion-mnist", "kmnist" or "digits"; or the path of a folder of IDX files, an
        .npz, a CSV, or a folder with a subfolder of images for each class.
    image_shape
        The shape of flat rows that are not square, or the size to bring image files to.
    seed
        Of the stratified 80:20 split that a set without a test part gets.
    data_dir, mirrors, package_index
        Where a named set is looked for: a folder (by default LAE_DATA_DIR), base addresses in
        place of the usual ones, and whether MNIST may come from the package index.
    """
    train, test = read_parts(source, image_shape, None, data_dir, mirrors, package_index)
    if (test := if_labelled(test)) is None:
        train, test = split(train, source, seed)
    return Dataset(train.X, labels_of(train, source), test.X, labels_of(test, source))


def read_parts(
    source: str | os.PathLike[str],
    image_shape: Shape | None = None,
    prepare: pictures.Prepare | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    mirrors: Sequence[str] | None = None,
    package_index: bool = True,
) -> Parts:
    """The parts that the source itself has, with or without labels."""
    if prepare is None and image_shape is not None:
        prepare = partial(pictures.resized, shape=tuple(image_shape))
    if not (isinstance(source, str) and source.lower() in DATASETS):
        train, test = _read_path(Path(source).expanduser(), image_shape, prepare)
    elif source.lower() == "digits":
        from sklearn.datasets import load_digits

        digits = load_digits()
        train, test = Samples(digits.images.astype(np.uint8), digits.target), None
    else:
        train, test = named.read(source.lower(), data_dir, mirrors, package_index)
    train = _as_images(train, image_shape, source)
    if test is not None:
        test = _as_images(test, train.X.shape[1:] if train.X.ndim > 2 else None, source)
    return train, test


def _read_path(path: Path, image_shape: Shape | None, prepare: pictures.Prepare | None) -> Parts:
    name = path.name.lower()
    if not path.exists():
        raise FileNotFoundError(
            f"{path} is neither a file, a folder, nor one of {', '.join(DATASETS)}"
        )
    if path.is_dir():
        return idx.read(path) if idx.find(path) else pictures.read(path, prepare)
    if idx.is_idx(path):
        return idx.read(path)
    if name.endswith(".npz"):
        return npz.read(path)
    if name.endswith(_TABLE_SUFFIXES):
        return table.read(path, None if image_shape is None else prod(image_shape)), None
    if pictures.is_picture(path):
        return Samples(pictures.read_files([path], prepare), None), None
    raise ValueError(f"{path} is not a .csv, an .npz, an IDX file or an image")


def _as_images(samples: Samples, stated: Shape | None, source: object) -> Samples:
    X = samples.X
    if not X.size:
        raise ValueError(f"{source} holds no images")
    width = X[0].size
    if stated is not None and prod(stated) != width:
        found = X.shape[1:] if X.ndim > 2 or isqrt(width) ** 2 != width else (isqrt(width),) * 2
        raise ValueError(f"{source} holds images of shape {found}, but {tuple(stated)} is expected")
    shape = stated or (X.shape[1:] if X.ndim > 2 else square_shape(width))
    return Samples(X.reshape(len(X), *(shape or (width,))), samples.y)


def if_labelled(test: Samples | None) -> Samples | None:
    """A test part without labels cannot score a model, so it counts as none."""
    return None if test is None or test.y is None else test


def labels_of(samples: Samples, source: object) -> np.ndarray:
    if samples.y is None:
        raise ValueError(f"{source} has no labels (in a CSV: a column named `label`, or the first)")
    return samples.y


def split(samples: Samples, source: object, seed: int = 0) -> tuple[Samples, Samples]:
    """Hold out a fifth of each class. A class of one or two images stays in training."""
    y, rng = labels_of(samples, source), np.random.default_rng(seed)
    held_out = np.zeros(len(y), bool)
    for label in np.unique(y):
        rows = np.flatnonzero(y == label)
        held_out[rng.choice(rows, round(TEST_SHARE * len(rows)), replace=False)] = True
    if not held_out.any():
        raise ValueError(f"{source} has too few images in each class to hold any out for testing")
    return samples.take(~held_out), samples.take(held_out)
