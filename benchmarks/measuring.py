"""Each measurement has a process of its own."""

import json
import subprocess
import sys
from typing import Any

Row = dict[str, Any]


def measure(task: str, **arguments: Any) -> Row:
    command = [sys.executable, "-m", "benchmarks.worker", task, json.dumps(arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    row = {"task": task, **arguments, **json.loads(output.splitlines()[-1])}
    print(json.dumps(row), file=sys.stderr)
    return row
