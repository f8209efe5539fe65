"""Saved models: one .npz file, with a JSON description and no pickle. See docs/library.md."""

import json
import os
import zipfile
import zlib
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from lae.storage.encoding import FORMAT_VERSION, decode, encode
from lae.storage.state import Stored, check_version
from lae.support.atomic import write_arrays


def save(model: BaseEstimator, path: str | os.PathLike[str], *, frozen: bool = False) -> None:
    """Write a fitted lae estimator to one file, atomically.

    Parameters
    ----------
    model : estimator
    path : str or path
        No suffix is added. The usual one is .npz.
    frozen : bool, default=False
        An ELM model's file holds sums and features of its training rows, so that it can go on
        learning. A frozen one leaves them out, but for a kernel's kept rows, and is several times
        smaller.

    Examples
    --------
    >>> import lae
    >>> X, y, X_test, y_test = lae.load_dataset("digits")
    >>> model = lae.make_model("elm", random_state=0).fit(X, y)
    >>> lae.save(model, "digits.npz", frozen=True)
    >>> lae.load("digits.npz").can_learn
    False
    """
    if isinstance(model, Stored):
        model._check_can_be_saved()
        model = model._frozen() if frozen else model
    description = encode(model, arrays := dict[str, np.ndarray](), whole=False)
    write_arrays(path, lae_format=FORMAT_VERSION, model=json.dumps(description), **arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that `save` or `lae train` wrote. Nothing in the file is executed.

    Parameters
    ----------
    path : str or path
        A file of this release or an earlier one.

    Returns
    -------
    estimator
        On the CPU, wherever it was fitted.

    Examples
    --------
    >>> import lae
    >>> X, y, X_test, y_test = lae.load_dataset("digits")
    >>> model = lae.make_model("elm", random_state=0).fit(X, y)
    >>> lae.save(model, "digits.npz")
    >>> lae.load("digits.npz").score(X_test, y_test) == model.score(X_test, y_test)
    True
    """
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                if (version := int(arrays["lae_format"])) <= FORMAT_VERSION:
                    return decode(json.loads(str(arrays["model"])), arrays, version)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
            raise ValueError(f"{path} is truncated, damaged or not a saved lae model") from error
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise ValueError(f"{path} is not a model saved by lae") from error
    check_version(version, path)
