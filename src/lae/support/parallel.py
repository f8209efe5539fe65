"""Run independent tiles of work on as many threads as BLAS is allowed.

Each tile runs single-threaded from its product to its activation. So the element-wise steps are
parallel too, and a tile's result does not depend on the number of threads.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS before the pools are listed)
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from lae.support.arrays import CPU, device_of

Task = TypeVar("Task")
Result = TypeVar("Result")

TILE_ROWS = 256  # enough to amortise packing W, few enough to stay in cache
_STREAMED_TASKS = 16  # at once, since each may hold a whole photo

_pools_borrowed = threading.Lock()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")


@lru_cache(maxsize=1)
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads)


if hasattr(os, "register_at_fork"):  # a forked child has none of the pool's threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


def thread_count() -> int:
    """The threads in use: set them with OMP_NUM_THREADS or `threadpoolctl.threadpool_limits`."""
    if pools := _blas().lib_controllers:
        return min(pool.num_threads for pool in pools)
    # threadpoolctl cannot see Apple's Accelerate, but its limits reach scikit-learn's OpenMP.
    limits = [cpu_count(), *(pool.num_threads for pool in _openmp().lib_controllers)]
    for name in "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS":
        outermost = os.environ.get(name, "").split(",")[0].strip()  # "4,2" sets nested levels
        if outermost.isdecimal() and int(outermost) > 0:
            limits.append(int(outermost))
    return min(limits)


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
        futures = [_pool(threads).submit(function, task) for task in tasks]
        try:  # `map` would wake this thread after every task, which costs the others 2%
            wait(futures, return_when=FIRST_EXCEPTION)
        finally:  # after an error or Ctrl-C, no further task starts
            wait([future for future in futures if not future.cancel()])
        return [future.result() for future in futures]


def streamed(function: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """`parallel_map` for a long job, whose results come in order as it goes."""
    for batch in slices(len(tasks), _STREAMED_TASKS):
        yield from parallel_map(function, tasks[batch])


def started(function: Callable[[], Result]) -> Callable[[], Result]:
    """Hand `function` to one of the threads, and return a call that waits for its result."""
    threads = thread_count()
    return function if threads == 1 else _pool(threads).submit(function).result


def map_tiles(function: Callable[[Any], Result], rows: Any, size: int = 0) -> list[Result]:
    """Apply `function` to consecutive tiles of rows."""
    tiles = slices(len(rows), size or tile_rows(rows))
    return parallel_map(lambda tile: function(rows[tile]), tiles)


def tile_rows(rows: Any) -> int:
    """Rows on a device came there as one batch, which is worked on whole."""
    return TILE_ROWS if device_of(rows) == CPU else sys.maxsize


def slices(length: int, most: int) -> list[slice]:
    """Cut range(length) into consecutive slices of `most` items, and a remainder."""
    return [slice(start, min(start + most, length)) for start in range(0, length, most)]
