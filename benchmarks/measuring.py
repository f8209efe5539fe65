"""Each measurement has a process of its own."""

import contextlib
import io
import json
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

from lae.cli import main

Row = dict[str, Any]


def measure(task: str, **arguments: Any) -> Row:
    command = [sys.executable, "-m", "benchmarks.worker", task, json.dumps(arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    row = {"task": task, **arguments, **json.loads(output.splitlines()[-1])}
    print(json.dumps(row), file=sys.stderr)
    return row


def seconds_of(work: Callable[..., object], *arguments: Any) -> float:
    """In this process."""
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def output_of(*arguments: object) -> str:
    """Of the `lae` command, in this process."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        main(list(map(str, arguments)))
    return output.getvalue()
