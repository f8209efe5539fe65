"""`python -m benchmarks [SUITE ...]`: run the suites, then write the tables and the plot."""

import argparse
import json
from functools import partial
from pathlib import Path

from benchmarks import gpu, growing, handwriting, race, report
from benchmarks.suites import SUITES
from lae.support.atomic import write_text

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)} (default: all), or gpu")
parser.add_argument("--output", type=Path, default=Path("results/benchmarks"))
parser.add_argument("--report-only", action="store_true", help="use the measurements in --output")
parser.add_argument("--cifar10", type=Path, help="its folder, which adds the suite of that name")
parser.add_argument("--handwriting", type=Path, help="a folder of such sets: docs/handwriting.md")
arguments = parser.parse_args()
if arguments.cifar10:
    SUITES["cifar10"] = partial(race.cifar10, arguments.cifar10)
if arguments.handwriting:
    for suite in growing.other_hands, *handwriting.SUITES:
        SUITES[suite.__name__] = partial(suite, arguments.handwriting)
if "gpu" in arguments.suites:  # only on request
    SUITES["gpu"] = gpu.gpu
if unknown := set(arguments.suites) - set(SUITES):
    parser.error(f"no such suite: {', '.join(unknown)}")

arguments.output.mkdir(parents=True, exist_ok=True)
for name in [] if arguments.report_only else arguments.suites or SUITES:
    write_text(
        arguments.output / f"{name}.jsonl",
        "".join(f"{json.dumps(row)}\n" for row in SUITES[name]()),
    )
print(report.write(arguments.output))
