"""Run the benchmarks, and write their tables and their plot."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks import against_peers, cluster, growing, handwriting, race, real_tables, report
from benchmarks.commands import commands
from benchmarks.gpu import gpu
from benchmarks.measuring import Row
from benchmarks.sparse import sparse
from benchmarks.traits import odd_tasks
from lae.study.plots.style import save_figure
from lae.study.table_text import as_markdown
from lae.support.atomic import write_text


class Suite(NamedTuple):
    measure: Callable[..., Iterator[Row]]
    tables: Callable[[pd.DataFrame], Iterator[pd.DataFrame]] = report.as_measured
    needs: str = ""  # the option that names its data


SUITES = {
    suite.measure.__name__: suite
    for suite in (
        Suite(against_peers.peak),
        Suite(race.race, report.over_seeds),
        Suite(against_peers.mnist, report.beside_peers),
        Suite(against_peers.other_images, report.beside_peers),
        Suite(against_peers.tables, report.beside_peers),
        Suite(race.fashion, report.over_seeds),
        Suite(race.cifar10, report.over_seeds, "cifar10"),
        Suite(race.many_rows, report.over_seeds),
        Suite(real_tables.real_tables, real_tables.summary),
        *map(Suite, (commands, sparse, odd_tasks, growing.new_class)),
        *map(Suite, (cluster.dask_fits, cluster.dask_peer, cluster.dask_rows)),
        *(Suite(each, needs="handwriting") for each in (growing.other_hands, *handwriting.SUITES)),
        Suite(gpu),
    )
}
PANELS = {"race": "Against a CNN", "mnist": "Against other ELM packages"}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"{', '.join(SUITES)}. Default: all but gpu")
    parser.add_argument("--output", type=Path, default=Path("results/benchmarks"))
    parser.add_argument("--report-only", action="store_true", help="use what is in --output")
    parser.add_argument("--cifar10", type=Path, help="its folder, for the suite of that name")
    parser.add_argument("--handwriting", type=Path, help="a folder of such sets, for their suites")
    arguments = parser.parse_args()
    possible = [name for name, each in SUITES.items() if getattr(arguments, each.needs, True)]
    for name in set(arguments.suites) - set(possible):
        parser.error(
            f"{name} needs --{SUITES[name].needs}" if name in SUITES else f"no {name} here"
        )
    arguments.suites = arguments.suites or [name for name in possible if name != "gpu"]
    return arguments


def _measure(suite: Suite, arguments: argparse.Namespace, path: Path) -> None:
    lines = []
    for row in suite.measure(*[getattr(arguments, suite.needs)] if suite.needs else []):
        lines.append(f"{json.dumps(row)}\n")
        sys.stderr.write(lines[-1])
    write_text(path, "".join(lines))


def _report(folder: Path) -> str:
    paths = {name: folder / f"{name}.jsonl" for name in SUITES}
    found = {name: pd.read_json(path, lines=True) for name, path in paths.items() if path.exists()}
    text = "# Benchmark tables\n\n`make benchmark` writes this page. Errors are in %.\n"
    for name, rows in found.items():
        tables = (each.map(_rounded) for each in SUITES[name].tables(rows))
        text += f"\n## {name}\n\n" + "\n".join(map(as_markdown, tables))
    if panels := {title: found[name] for name, title in PANELS.items() if name in found}:
        save_figure(report.plot(panels), folder / "performance.png")
    write_text(folder / "benchmarks.md", text)
    return text


def _rounded(cell: object) -> object:
    return float(f"{cell:.3g}") if isinstance(cell, float) and abs(cell) < 1000 else cell


def main() -> None:
    (arguments := _arguments()).output.mkdir(parents=True, exist_ok=True)
    for name in [] if arguments.report_only else arguments.suites:
        _measure(SUITES[name], arguments, arguments.output / f"{name}.jsonl")
    print(_report(arguments.output))


if __name__ == "__main__":
    main()
