"""What a sweep takes of the machine: its cores, its memory and the results folder."""

import fcntl
import os
import sys
from collections.abc import Callable
from typing import Any, TextIO

import psutil

CPUS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else psutil.cpu_count()


def data_mb(files: Any) -> float:
    """The size of the prepared data, once it exists."""
    return os.path.getsize(files.train) / 1e6 if os.path.exists(files.train) else 50


def memory_mb(arguments: dict[str, Any], files: Any) -> int:
    """For the interpreter, the data, the rows in flight, and the Gram matrix with its factor."""
    nodes, literal = arguments["n_hidden"][-1], arguments.get("preset") == "paper"
    in_floats = literal or arguments.get("precision", "int8") != "int8"
    per_node = 0.17 * nodes + 13e-6 * nodes**2 if in_floats else 0.08 * nodes + 9e-6 * nodes**2
    return int(500 + (20 if literal else 3) * data_mb(files) + per_node)


def locked(folder: str, warn: Callable[[str], None]) -> TextIO:
    """A file that keeps other runs out of the folder for as long as it is open."""
    os.makedirs(f"{folder}/stamps", exist_ok=True)
    lock = open(f"{folder}/stamps/lock", "w")  # noqa: SIM115
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit(f"lae: another run is writing to {folder}: wait for it to end")
    except OSError as error:  # Lustre and some NFS mounts have no locks
        warn(f"lae: cannot lock {folder} ({error}): start no second run there")
    return lock
