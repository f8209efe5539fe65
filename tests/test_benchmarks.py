"""The benchmarks at a tiny size, against the one peer that scikit-learn provides."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import load_wine

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    """The package is not installed. Here it times each piece of work only once."""
    monkeypatch.chdir(ROOT)
    monkeypatch.syspath_prepend(ROOT)
    monkeypatch.setattr("benchmarks.measuring.REPEAT_SECONDS", 0)


def test_measurements_become_a_table_and_a_plot(tmp_path):
    from benchmarks import inputs, measuring, ours, peers, tasks

    elm = measuring.alone(tasks.fit, ours.ImageModel("elm", 200), inputs.DIGITS)
    peer = tasks.fit(peers.RbfSampler(200), inputs.DIGITS)
    assert 0 < elm["error"] < 10 and 0 < peer["error"] < 10
    slower = peer | {"who": "slower", "seconds": 9}
    (tmp_path / "mnist.jsonl").write_text("\n".join(map(json.dumps, (elm, slower, peer))))
    command = [sys.executable, "-m", "benchmarks", "--report-only", "--output", tmp_path]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    table = (tmp_path / "benchmarks.md").read_text()
    (line,) = (line for line in table.splitlines() if "elm: fit" in line)
    *_, fastest, _, _, ratio = line.strip("| ").split(" | ")
    assert fastest == "RBFSampler"
    assert float(ratio) == pytest.approx(peer["seconds"] / elm["seconds"], rel=0.01)
    assert table in printed and (tmp_path / "performance.png").read_bytes()[1:4] == b"PNG"


@pytest.mark.parametrize(("kind", "most"), [(0, 40), (1, 3.5)])
def test_the_table_models_are_measured(kind, most):
    from benchmarks import inputs, ours, tasks

    row = tasks.fit(ours.TableModel(100), inputs.tables(500)[kind], also_predict=True)
    assert 0 < row["error"] < most  # guessing gives 67%, and an error of 5
    assert min(row["seconds"], row["predict_seconds"], row["one_seconds"]) > 0


def test_a_peer_is_tuned_without_the_test_rows():
    from benchmarks import inputs, peers, tasks

    data, poor = inputs.tables(500)[0], peers.RbfSampler(100, gain=30)
    chosen = tasks.tuned(poor, data._replace(load=lambda: (*data.load()[:2], None, None)))
    assert tasks.fit(chosen, data)["error"] < 0.6 * tasks.fit(poor, data)["error"]


def test_real_tables_are_ranked(monkeypatch):
    from benchmarks import real_tables

    monkeypatch.setattr(real_tables, "RepeatedKFold", lambda **_: 2)
    rows = pd.DataFrame(real_tables.compare("classification", "wine", *load_wine(return_X_y=True)))
    (table,) = real_tables.summary(rows)
    scores, ranks = (table.loc[index, real_tables.RANKED].astype(float) for index in (0, 1))
    assert scores.min() > 0.9 and ranks.sum() == 6 and ranks.idxmin() == scores.idxmax()
