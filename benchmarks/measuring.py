"""Clocks, and a process of its own for each measurement."""

import contextlib
import io
import multiprocessing
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from lae.cli import main

Row = dict[str, Any]

REPEAT_SECONDS = 1.5


def alone(task: Callable[..., Any], *arguments: Any) -> Any:
    """In a new process, which a small server forks so that its peak memory is its own."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([])
    with ProcessPoolExecutor(1, context) as process:
        return process.submit(task, *arguments).result()


def seconds_of(work: Callable[..., object], *arguments: Any) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def median_seconds(work: Callable[[], object], first: float | None = None) -> float:
    """Short work is repeated. `first` is the time of a call that was made already."""
    first = first or seconds_of(work)
    more = timeit.repeat(work, number=1, repeat=min(200, int(REPEAT_SECONDS / first)))
    return float(np.median([first, *more]))


def output_of(*arguments: object) -> str:
    """Of the `lae` command, in this process."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        main(list(map(str, arguments)))
    return output.getvalue()


def command_seconds(arguments: str, folder: Path) -> float:
    """Of the `lae` command as a user runs it, imports included."""
    command = [Path(sys.executable).with_name("lae"), *arguments.split()]
    return seconds_of(
        lambda: subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    )
