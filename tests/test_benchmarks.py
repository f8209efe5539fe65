"""The benchmarks at a tiny size, against the one peer that scikit-learn provides."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import load_wine

ROOT = Path(__file__).parent.parent


@pytest.fixture
def benchmarks(monkeypatch):
    """The package, which is not installed, and times each piece of work only once."""
    monkeypatch.chdir(ROOT)
    monkeypatch.syspath_prepend(ROOT)
    import benchmarks.suites
    import benchmarks.worker

    monkeypatch.setattr(benchmarks.worker, "_timed", partial(benchmarks.worker._timed, budget=0))
    return benchmarks


def test_measurements_become_a_table_and_a_plot(benchmarks, tmp_path):
    job = {"data": "digits", "nodes": 200}
    ours = benchmarks.suites.measure("fit", who="elm", **job)  # in a process of its own
    peer = {"who": "rbf-sampler", **job, **benchmarks.worker.fit("rbf-sampler", **job)}
    assert 0 < ours["error"] < 10 and 0 < peer["error"] < 10
    for suite, extra in ("untuned", {}), ("race", {"size": "tiny"}):
        rows = (json.dumps(row | extra) for row in (ours, peer))
        (tmp_path / f"{suite}.jsonl").write_text("\n".join(rows))
    command = [sys.executable, "-m", "benchmarks", "--report-only", "--output", tmp_path]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    table = (tmp_path / "table.md").read_text()
    (line,) = (line for line in table.splitlines() if "elm fit, digits, K = 200" in line)
    ratio = peer["seconds"] / ours["seconds"]
    assert f"{ratio:.2f}× as fast" in line and f"error {ours['error']:.2f}" in line
    assert line.strip("| ").endswith("yes" if ratio >= 2 else "no")
    assert table in printed and (tmp_path / "error_vs_time.png").read_bytes()[1:4] == b"PNG"


@pytest.mark.parametrize(("data", "most"), [("classes-500", 40), ("targets-500", 3.5)])
def test_the_table_models_are_measured(benchmarks, data, most):
    row = benchmarks.worker.fit("lae", data, 100, predict=True)
    assert 0 < row["error"] < most  # guessing gives 67%, and an error of 5
    assert min(row["seconds"], row["predict_seconds"], row["predict_one_seconds"]) > 0


def test_streams_and_ridge_searches_are_measured(benchmarks):
    assert benchmarks.worker.stream("elm", "digits", 100)["seconds"] > 0
    for who in "elm", "rbf-sampler":
        assert 0 < benchmarks.worker.choose_ridge(who, "digits", 200)["error"] < 10


def test_real_tables_are_ranked(benchmarks, monkeypatch):
    from benchmarks import real_tables

    monkeypatch.setattr(real_tables, "RepeatedKFold", lambda **_: 2)
    rows = pd.DataFrame(real_tables.compare("classification", "wine", *load_wine(return_X_y=True)))
    (table,) = real_tables.summary(rows)
    scores, ranks = (table.loc[index, real_tables.RANKED].astype(float) for index in (0, 1))
    assert scores.min() > 0.9 and ranks.sum() == 6 and ranks.idxmin() == scores.idxmax()
