"""Progress bars for work that lies far below the estimator that asks for them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

_wanted = ContextVar("progress", default=False)


@contextmanager
def showing_progress(wanted: bool) -> Iterator[None]:
    token = _wanted.set(wanted)
    try:
        yield
    finally:
        _wanted.reset(token)


def shown(items: Iterable[Item], doing: str, total: int | None = None) -> Iterable[Item]:
    """With a bar, if one is wanted and there is a terminal."""
    return tqdm(items, doing, total, leave=False, disable=None) if _wanted.get() else items
