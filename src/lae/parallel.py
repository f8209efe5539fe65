"""Run independent tiles of work on as many threads as BLAS is allowed.

Each tile runs single-threaded from its product to its activation. So the element-wise steps are
parallel too, and a tile's result does not depend on the number of threads.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS before the pools are listed)
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

_pools_borrowed = threading.Lock()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """The threads in use: set them with OMP_NUM_THREADS or `threadpoolctl.threadpool_limits`."""
    pools = [pool.num_threads for pool in _blas().lib_controllers]
    return min(pools) if pools else cpu_count()


@contextmanager
def borrowed_threads() -> Iterator[int]:
    """Hold BLAS at one thread and yield the number it had: 1 if they are already borrowed."""
    if not _pools_borrowed.acquire(blocking=False):
        yield 1
        return
    try:
        threads = thread_count()
        with _blas().limit(limits=1):
            yield threads
    finally:
        _pools_borrowed.release()


def parallel_map(function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    tasks = list(tasks)
    if len(tasks) == 1:
        return [function(tasks[0])]
    with borrowed_threads() as threads:
        if threads == 1:
            return [function(task) for task in tasks]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(function, tasks))


def slices(length: int, most: int) -> list[slice]:
    """Cut range(length) into consecutive slices of `most` items, and a remainder."""
    return [slice(start, min(start + most, length)) for start in range(0, length, most)]
