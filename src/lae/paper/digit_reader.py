"""The reader of digits that needs no set-up: it is built from MNIST once, and cached."""

import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from lae.data.loader import load_dataset
from lae.data.named import cache_folder
from lae.paper.reader import Line, Reader
from lae.storage.files import load, save

_FILE = "digit-reader-2.npz"  # raise the number when a new reader would differ from a cached one


def read(picture: Any, reader: Reader | None = None) -> list[Line]:
    """Read the lines of handwritten digits in a picture.

    Parameters
    ----------
    picture : path, Pillow image or array of shape (height, width[, channels])
    reader : Reader or None
        One for other characters. The default is built from MNIST by the first call, in about a
        minute, and is kept in `LAE_CACHE_DIR` or your user cache folder.

    Returns
    -------
    list of Line
        From the top down. Each has its `text`, the `probability` that all of it is right, its
        `characters`, and the text `with_marks`, a · for each point or dash. A character has a
        `text`, a `probability` and a `box`: (left, top, right, bottom) in pixels.

    Examples
    --------
    >>> import lae
    >>> numbers = [line.text for line in lae.read("photo.jpg")]
    """
    if not isinstance(reader, Reader | None):
        raise TypeError(f"reader must be a lae.Reader, as `lae.load` gives; got {reader!r}")
    return (reader or digit_reader()).read(picture)


def digit_reader() -> Reader:
    return _cached(cache_folder() / _FILE)


@cache
def _cached(path: Path) -> Reader:
    with suppress(OSError, ValueError):  # a missing or damaged one is built again
        return load(path)
    reader = Reader(random_state=0, verbose=True).fit(*load_dataset("mnist")[:2])
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        save(reader, path)
    except OSError as error:
        warnings.warn(f"the reader could not be cached ({error}): set LAE_CACHE_DIR", stacklevel=4)
    return reader
