"""The workflow on scikit-learn's digits, with spaces in the checkout's and Python's paths."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import yaml

from lae.study import config as sweep
from lae.study.captions import SECTIONS

ROOT = Path(__file__).parent.parent
TINY = {
    "dataset": "digits", "seeds": [0], "nodes": [60], "comparison_nodes": [60],
    "timing_nodes": [60], "first_layer_nodes": 150,
    "self_taught": {"nodes": 9, "max_iter": 10, "labelled": [20]},
}  # fmt: skip
OUT = "results/digits"
TRAINING = {"fit_model", "fit_example", "time_weights", "time_fit", "learn_self_taught"}


class Checkout:
    def __init__(self, path):
        self.path = path
        (environment := path.with_name("my env")).symlink_to(sys.prefix)
        self.python = environment / "bin/python"

    def start(self, *arguments, cores=8):
        return subprocess.Popen(
            [self.python, "-m", "snakemake", *arguments, "--cores", str(cores)],
            cwd=self.path, env={**os.environ, "PYTHONPATH": str(self.path / "src")},
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True,
        )  # fmt: skip

    def run(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        output = process.communicate()[0]
        assert process.returncode == status, output[-2000:]
        return output

    def planned(self, *arguments):
        """The number of jobs of each rule that would run."""
        counts = re.findall(r"^(\w+) +(\d+)$", self.run("--dry-run", *arguments), re.MULTILINE)
        return {rule: int(count) for rule, count in counts if rule not in ("total", "all")}

    def edit(self, file):
        with (self.path / file).open("a") as source:
            source.write("\n# edited\n")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    path = tmp_path_factory.mktemp("workflow") / "my checkout"
    for folder in "src", "workflow", "profiles":
        shutil.copytree(ROOT / folder, path / folder)
    shutil.copy(ROOT / "Snakefile", path)
    (path / "config.yaml").write_text(
        yaml.dump(yaml.safe_load((ROOT / "config.yaml").read_text()) | TINY)
    )
    Checkout(path).run()
    return path


@pytest.fixture
def checkout(built, tmp_path):
    return Checkout(shutil.copytree(built, tmp_path / "my checkout"))


def test_every_artefact_is_built_and_shown(built):
    metrics = pd.read_csv(built / OUT / "metrics.csv")
    assert (
        len(metrics) == 10
        and (metrics["test_error"] < 15).all()
        and (metrics["threads"] == 1).all()
    )
    assert pd.read_csv(built / OUT / "claims.csv")["claim"].tolist() == list(range(1, 10))
    page = (built / OUT / "report.html").read_text()
    figures = [
        item.file for section in SECTIONS for item in section.items if item.file.endswith("png")
    ]
    assert page.count("data:image/png") == len(figures) and "http" not in re.sub(
        r'src="data:[^"]*"', "", page
    )
    assert all((built / OUT / file).with_suffix(".pdf").exists() for file in figures)


def test_a_second_run_does_nothing_even_without_metadata(checkout):
    assert checkout.planned() == {}
    shutil.rmtree(checkout.path / ".snakemake")
    assert checkout.planned() == {}


def test_one_more_size_or_seed_runs_only_the_new_jobs(checkout):
    plan = checkout.planned("--config", "nodes=[60,70]")
    assert {rule: plan[rule] for rule in TRAINING & set(plan)} == {"fit_model": 7}
    plan = checkout.planned("--config", "seeds=2")
    assert {rule: plan[rule] for rule in TRAINING & set(plan)} == {
        "fit_model": 10,
        "time_weights": 4,
        "learn_self_taught": 1,
    }


def test_a_figure_runs_only_what_it_needs(checkout):
    shutil.rmtree(checkout.path / "results")
    assert checkout.planned(f"{OUT}/fig4.png") == {
        "prepare_data": 1,
        "fit_model": 3,
        "plot_fig4": 1,
    }


@pytest.mark.parametrize("keep_metadata", [True, False])
def test_changes_rerun_what_depends_on_them(checkout, keep_metadata):
    if not keep_metadata:
        shutil.rmtree(checkout.path / ".snakemake")
    checkout.edit("src/lae/plots/style.py")
    plan = checkout.planned()
    assert "plot_fig2" in plan and not TRAINING & set(plan)
    plan = checkout.planned("--config", "settings={elm: {ridge: 1e-3}}")
    assert plan["fit_model"] == 1 and "tabulate_claims" in plan and "time_weights" not in plan
    checkout.edit("src/lae/ridge.py")
    plan = checkout.planned()
    assert plan["fit_model"] == 10 and set(plan) >= TRAINING | {"write_report"}


def test_another_sweep_never_passes_for_this_one(checkout):
    assert (
        sweep.results_folder(TINY | yaml.safe_load((ROOT / "workflow/quick.yaml").read_text()))
        != OUT
    )
    checkout.run(f"{OUT}/fig4.png", "--config", "nodes=[30]")
    shutil.rmtree(checkout.path / ".snakemake")
    assert checkout.planned(f"{OUT}/fig4.png") == {"plot_fig4": 1}


def test_a_killed_run_resumes_and_one_core_gives_the_same_errors(checkout):
    target, columns = f"{OUT}/metrics.csv", ["model", "train_error", "test_error", "readout_ridge"]
    expected = pd.read_csv(checkout.path / target)[columns]
    (checkout.path / target).unlink()
    shutil.rmtree(fits := checkout.path / OUT / "fits")
    process = checkout.start(target, cores=1)
    for line in process.stdout:
        if line.startswith("2 of"):
            break
    time.sleep(0.5)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    finished = {
        file: file.stat().st_mtime_ns
        for file in sorted(fits.glob("*/nodes*.npz"), key=os.path.getmtime)[:2]
    }
    checkout.run(target, cores=1)
    assert len(finished) == 2 and finished == {file: file.stat().st_mtime_ns for file in finished}
    pd.testing.assert_frame_equal(
        pd.read_csv(checkout.path / target)[columns], expected, check_exact=True
    )


def test_snakemakes_own_report(checkout):
    checkout.run("--report", "own.html")
    assert "fig2.png" in (checkout.path / "own.html").read_text()


def test_a_typo_stops_the_run_and_is_named(checkout):
    assert "'sedes' was unexpected" in checkout.run("--config", "sedes=3", status=1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nodes": ["ten"]}, "key nodes"),
        ({"seeds": []}, "key seeds"),
        ({"precision": "half"}, "key precision"),
        ({"dataset": "minst"}, "key dataset"),
        ({"self_taught": TINY["self_taught"] | {"max_iter": 0}}, "key self_taught.max_iter"),
        ({"settings": {"elm": {"gain": -1}}}, "key settings.elm: gain"),
        ({"settings": {"eml": {}}}, "key settings.eml"),
    ],
)
def test_bad_values_name_their_key(change, message):
    config = yaml.safe_load((ROOT / "config.yaml").read_text()) | change
    with pytest.raises(ValueError, match=message):
        sweep.checked(config, ROOT / "workflow/schemas/config.schema.yaml")
