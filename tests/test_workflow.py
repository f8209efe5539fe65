"""The workflow on scikit-learn's digits, with spaces in the checkout's and Python's paths."""

import ast
import errno
import fcntl
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import write_image_folder
from packaging.requirements import Requirement
from sklearn.metrics import log_loss

import lae
from lae.data.walk import files_under
from lae.study import config as sweep
from lae.study import stamps
from lae.study.captions import ON_REQUEST, SECTIONS
from lae.study.checks import UNTESTED
from lae.study.records import read_record

ROOT = Path(__file__).parent.parent
TINY = {
    "dataset": "digits", "seeds": [0], "nodes": [60], "comparison_nodes": [60],
    "timing_nodes": [60], "first_layer_nodes": 150, "fixed_rectangles": [3],
    "extra_seeds": {"count": 0, "up_to_nodes": 60},
    "self_taught": {"nodes": 9, "max_iter": 10, "ordinary_max_iter": 10, "labelled": [20]},
    "published": {"nodes": 200}, "sensitivity": {"nodes": 60, "rows": 400, "held_out": 300},
}  # fmt: skip
OUT = "results/digits"
TRAINING = {"fit_model", "fit_example", "time_weights", "time_fit", "learn_self_taught"}


class Checkout:
    def __init__(self, path):
        self.path = path
        (environment := path.with_name("my env")).symlink_to(sys.prefix)
        self.python = environment / "bin/python"

    def start(self, *arguments, cores=8, after=None):
        """`after` is Python code that runs first, in Snakemake's own process."""
        main = f"{after}\nfrom snakemake.cli import main\nmain()"
        program = ["-c", main] if after else ["-m", "snakemake"]
        return subprocess.Popen(
            [self.python, *program, *arguments, *(["--cores", str(cores)] if cores else [])],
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
        len(metrics) == 19
        and (metrics["test_error"] < 15).all()
        and (metrics["threads"] == 1).all()
    )
    assert metrics["model"].is_unique and not (built / OUT / "published").exists()
    claims = pd.read_csv(built / OUT / "claims.csv")
    assert claims["claim"].tolist() == list(range(1, 13)) and claims["source"].notna().all()
    assert set(claims["verdict"]) == {"not tested by this sweep"}
    assert pd.read_csv(built / OUT / "table2.csv")["reading"].nunique() == 2
    page = (built / OUT / "report.html").read_text()
    figures = [
        item.file for section in SECTIONS for item in section.items if item.file.endswith("png")
    ]
    assert page.count("data:image/png") == len(figures) + 1 and "http" not in re.sub(
        r'src="data:[^"]*"', "", page
    )
    assert all((built / OUT / file).with_suffix(".pdf").exists() for file in figures)


def test_a_second_run_does_nothing_even_without_metadata(checkout):
    assert checkout.planned() == {}
    shutil.rmtree(checkout.path / ".snakemake")
    assert checkout.planned() == {}


def test_one_more_size_or_seed_runs_only_the_new_jobs(checkout):
    plan = checkout.planned("--config", "nodes=[60,70]")
    assert {rule: plan[rule] for rule in TRAINING & set(plan)} == {"fit_model": 16}
    plan = checkout.planned("--config", "seeds=2")
    assert {rule: plan[rule] for rule in TRAINING & set(plan)} == {
        "fit_model": 19,
        "time_weights": 8,
        "learn_self_taught": 1,
    }


def test_extra_seeds_go_to_the_close_models_at_small_sizes(checkout):
    plan = checkout.planned("--config", "nodes=[60,70]", "extra_seeds={count: 2}")
    assert plan["fit_model"] == 16 + 3 * 2


def test_the_predictions_give_back_every_error_rate(built):
    metrics, kept = (
        pd.read_csv(built / OUT / "metrics.csv"),
        np.load(built / OUT / "predictions.npz"),
    )
    assert kept["model"].tolist() == metrics["model"].tolist()
    assert np.array_equal(kept["classes"][kept["labels"]], lae.load_dataset("digits").y_test)
    errors = 100 * (kept["predicted"] != kept["labels"]).mean(axis=1)
    assert errors == pytest.approx(metrics["test_error"], abs=1e-4)
    accuracies = 100 * (kept["lab_predicted"] == kept["lab_labels"]).mean(axis=1)
    shown = pd.read_csv(built / OUT / "stl_table.csv")["accuracy (%)"]
    assert accuracies == pytest.approx(shown, abs=0.006)


def test_a_list_in_the_settings_sweeps_with_files_of_its_own(checkout, digits):
    few = "--config", "models=ELM,c2elm", "presets=tuned", "self_taught=null"
    checkout.run(f"{OUT}/metrics.csv", f"{OUT}/fig2.png", *few, "settings={elm: {gain: [0.01, 2]}}")
    errors = pd.read_csv(checkout.path / OUT / "metrics.csv").set_index("model")["test_error"]
    assert list(errors.index) == ["elm+gain~0.01", "elm+gain~2", "c2elm"]
    X, y, X_test, y_test = lae.load_dataset("digits")
    for gain in 0.01, 2:
        score = lae.make_model("elm", n_hidden=60, gain=gain, random_state=0).fit(X, y).score
        assert errors[f"elm+gain~{gain}"] == pytest.approx(100 - 100 * score(X_test, y_test), 1e-4)
    longer = checkout.planned(f"{OUT}/metrics.csv", *few, "settings={elm: {gain: [2, 3, 0.01]}}")
    assert longer == {"fit_model": 1, "tabulate_metrics": 1}


@pytest.mark.parametrize("few", [("models=[conv-lae]",), ("models=[rf-c2elm]", "presets=[paper]")])
@pytest.mark.slow
def test_a_few_models_on_a_few_rows_make_a_report_of_what_they_can(checkout, few):
    checkout.run("--config", *few, "train_rows=300", "self_taught=null")
    assert len(np.load(checkout.path / OUT / "data/train.npz")["y"]) == 300
    assert len(pd.read_csv(checkout.path / OUT / "metrics.csv")) == 1
    page = (checkout.path / OUT / "report.html").read_text()
    assert "Figure 4." not in page and "The learned filters" not in page
    assert ("Figure 3." in page) == (len(few) == 2)
    assert set(pd.read_csv(checkout.path / OUT / "claims.csv")["verdict"]) == {UNTESTED}


@pytest.mark.slow
def test_the_manuals_new_model_joins_the_figures_and_retrains_no_other(checkout):
    section = (ROOT / "docs/extend.md").read_text().split("## A new model")[1]
    layer, row = re.findall(r"```python\n(.*?)```", section, re.DOTALL)[:2]
    (checkout.path / (file := re.search(r"`(src/lae/layers/\w+\.py)`", section)[1])).write_text(
        layer
    )
    assert checkout.planned() == {}
    catalogue = checkout.path / "src/lae/catalog.py"
    catalogue.write_text(catalogue.read_text().replace("\n    ),\n}", f"\n    ),\n{row}}}", 1))
    plan = checkout.planned()
    assert {rule: plan[rule] for rule in TRAINING & set(plan)} == {"fit_model": 1, "time_fit": 1}
    assert {"plot_fig2", "plot_weights", "plot_error_vs_time"} <= set(plan)
    checkout.run(f"{OUT}/fig2.png", f"{OUT}/error_vs_time.png", f"{OUT}/metrics.csv")
    assert pd.read_csv(checkout.path / OUT / "metrics.csv")["test_error"].iloc[-1] < 15
    checkout.edit(file)
    assert checkout.planned()["fit_model"] == 1
    used = """
import glob, lae
from lae.study.plots.curves import fig2
from lae.study.results import read_records
fits = read_records(glob.glob("results/digits/fits/*/nodes60*"))
lines = fig2(fits[fits["preset"] == "tuned"]).axes[0].lines
assert (name := list(lae.MODELS)[-1]).upper() in [line.get_label() for line in lines]
assert len({l.get_color() for l in lines}) == len({l.get_marker() for l in lines}) == 12
X, y, *_ = lae.load_dataset("digits")
lae.save(model := lae.make_model(name, n_hidden=50).fit(X, y), "model.npz")
assert (lae.load("model.npz").predict(X) == model.predict(X)).all()
raise SystemExit
"""
    checkout.run(after=used)


def test_the_manuals_sweeps_can_be_planned(checkout):
    page = (ROOT / "docs/extend.md").read_text().replace("\\\n", "")
    page = page.replace("/fig2.png", "/digits/fig2.png")  # as the set here is not MNIST
    commands = [shlex.split(line) for line in re.findall(r"^snakemake (.*)", page, re.MULTILINE)]
    fits = [checkout.planned(*arguments).get("fit_model", 0) for arguments in commands]
    assert fits == [8 * 2 * 5, 1 + 3, 0]


def test_a_figure_runs_only_what_it_needs(checkout):
    shutil.rmtree(checkout.path / "results")
    assert checkout.planned(f"{OUT}/fig4.png") == {
        "prepare_data": 1,
        "fit_model": 6,
        "plot_fig4": 1,
    }


@pytest.mark.parametrize("keep_metadata", [True, False])
def test_changes_rerun_what_depends_on_them(checkout, keep_metadata):
    if not keep_metadata:
        shutil.rmtree(checkout.path / ".snakemake")
    checkout.edit("src/lae/study/plots/style.py")
    plan = checkout.planned()
    assert "plot_fig2" in plan and not TRAINING & set(plan)
    plan = checkout.planned("--config", "settings={elm: {ridge: 1e-3}}")
    assert plan["fit_model"] == 1 and "tabulate_claims" in plan and "time_weights" not in plan
    checkout.edit("src/lae/ridge.py")
    plan = checkout.planned()
    assert plan["fit_model"] == 19 and set(plan) >= TRAINING | {"write_report"}


@pytest.mark.slow
def test_another_sweep_never_passes_for_this_one(checkout):
    assert (
        sweep.results_folder(TINY | yaml.safe_load((ROOT / "workflow/quick.yaml").read_text()))
        != OUT
    )
    checkout.run(f"{OUT}/fig4.png", "--config", "nodes=[30]")
    shutil.rmtree(checkout.path / ".snakemake")
    assert checkout.planned(f"{OUT}/fig4.png") == {"plot_fig4": 1}


@pytest.mark.slow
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


def test_publish_copies_the_results(checkout):
    checkout.run("publish")
    (page,) = (checkout.path / "docs/results").iterdir()
    assert page.name == "digits.md"
    table = (checkout.path / OUT / "errors.md").read_text()
    assert page.read_text() == f"# Test error in % on `digits`\n\n{table}"


@pytest.mark.slow
def test_publish_gives_mnist_a_page_with_all_its_figures(checkout):
    shutil.copytree(checkout.path / OUT, checkout.path / "results", dirs_exist_ok=True)
    # The digits' results stand in for MNIST's, which cannot be fetched.
    mnist = "--config", "dataset=mnist", "mirrors=[]", "package_index=false"
    checkout.planned(*mnist)
    for stamp in (checkout.path / "results/stamps").rglob("*"):
        os.utime(stamp, (1, 1))
    checkout.run("publish", *mnist)
    ours = pd.read_csv(checkout.path / "results/published.csv")
    assert ours["structure"].iloc[0] == "64-150-150-200-10" and ours["source"].isna().all()
    assert (ours["our test error (%)"] < 10).all()
    trials = pd.read_csv(checkout.path / "results/sensitivity.csv").set_index(["model", "setting"])
    assert (trials.groupby(level=[0, 1])["default"].sum() == 1).all()
    assert (trials.groupby(level=[0, 1])["error"].nunique() > 1).mean() > 0.9
    assert trials.loc["rf-c2elm+paper"].index.nunique() == 6
    published = checkout.path / "docs/results"
    assert {file.name for file in published.iterdir()} == {
        *("README.md", "claims.csv", "metrics.csv", "timings.csv"),
        *("intervals.csv", "intervals.png", "predictions.npz", "sensitivity.csv"),
        *(item.file for section in [*SECTIONS, ON_REQUEST] for item in section.items),
    }
    page = (published / "README.md").read_text()
    assert page == (checkout.path / "results/report.md").read_text()
    shown = set(re.findall(r"\w+\.png", page))
    assert shown and shown == {file.name for file in published.glob("*.png")}


@pytest.mark.slow
def test_tune_writes_defaults_that_the_models_accept(checkout, digits):
    checkout.run("tune", "--config", "tuning={trials: 2, nodes: 100, rows: 300, held_out: 200}")
    chosen = json.loads((checkout.path / OUT / "tuning/tuned.json").read_text())
    trials = pd.read_csv(checkout.path / OUT / "tuning/trials.csv")
    assert trials["model"].value_counts().to_dict() == dict.fromkeys(lae.catalog.TUNED_MODELS, 2)
    shipped = json.loads((ROOT / "src/lae/tuned.json").read_text())
    assert chosen.keys() == shipped.keys()
    for name, best in trials.loc[trials.groupby("model")["log_loss"].idxmin()].groupby("model"):
        layers = chosen[name]["layers"]
        assert chosen[name].keys() == shipped[name].keys()
        assert layers == json.loads(json.dumps(ast.literal_eval(best["layers"].item())))
        model = lae.make_model(name, n_hidden=200, layer_params=layers, random_state=0)
        assert model.fit(*digits[:2]).score(*digits[2:]) > 0.85


@pytest.mark.slow
def test_tune_paper_writes_defaults_for_the_preset(checkout):
    budget = "paper_tuning={trials: 2, nodes: [50, 100], held_out: 200}"
    checkout.run("tune_paper", "--config", budget)
    chosen = json.loads((checkout.path / OUT / "tuning/paper.json").read_text())
    assert list(chosen) == list(json.loads((ROOT / "src/lae/paper.json").read_text()))
    least = (
        pd.read_csv(checkout.path / OUT / "tuning/paper-trials.csv")
        .groupby(["model", "n_hidden"])["log_loss"]
        .min()
    )
    X, y, *_ = lae.load_dataset("digits")
    held, rest = np.split(np.random.default_rng(0).permutation(len(X)), [200])
    for name, each in chosen.items():
        assert each["rows"] == len(rest) and list(each["by_nodes"]) == ["50", "100"]
        best = each["by_nodes"]["100"]
        settings = {"R3": best["R3"], "layer_params": best["layers"], "random_state": 0}
        model = lae.make_model(name, preset="paper", n_hidden=100, **settings)
        probabilities = model.fit(X[rest], y[rest]).predict_proba(X[held])
        assert log_loss(y[held], probabilities) == pytest.approx(least[name, 100], rel=0.01)


def test_a_second_run_in_the_same_folder_is_refused(checkout):
    (checkout.path / OUT / "errors.md").unlink()
    with (checkout.path / OUT / "stamps/lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run is writing" in checkout.run(f"{OUT}/errors.md", status=1)


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_without_locks_runs_with_a_warning(checkout, code):
    (checkout.path / OUT / "errors.md").unlink()
    declined = f"import fcntl\ndef flock(*_): raise OSError({code}, 'no')\nfcntl.flock = flock"
    assert f"cannot lock {OUT}" in checkout.run(f"{OUT}/errors.md", after=declined)
    assert (checkout.path / OUT / "errors.md").exists()


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_slurm_jobs_get_the_profiles_threads_from_any_login_shell(checkout):
    def plan(after=None):
        slurm = ["--profile", "profiles/slurm", "--executor", "dryrun", "--forceall"]
        output = checkout.run(*slurm, cores=None, after=after)
        jobs = re.findall(r"^(?:local)?rule (\w+):\n((?: +.*\n)+)", output, re.MULTILINE)
        two = {rule for rule, description in jobs if "threads: 2\n" in description}
        return two, (checkout.path / OUT / "stamps/timing_threads.json").read_text()

    two, stamp = plan("import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])")
    assert two == {"time_weights", "time_fit", "learn_self_taught"}
    assert plan() == (two, stamp)


def test_jobs_on_a_gpu_ask_for_one(checkout):
    def asking(*config):
        slurm = ["--profile", "profiles/slurm", "--executor", "dryrun", "--forceall"]
        output = checkout.run(*slurm, "--config", "results_dir=gpu", *config, cores=None)
        jobs = re.findall(r"^(?:local)?rule (\w+):\n((?: +.*\n)+)", output, re.MULTILINE)
        return {rule for rule, description in jobs if re.search(r"\bgpu=1\b", description)}

    assert asking("device=CUDA") == TRAINING and not asking()


@pytest.mark.slow
def test_a_timing_records_its_device(checkout):
    pytest.importorskip("torch")
    timing = "torch/digits/timings/fit/elm/nodes60.npz"
    checkout.run(timing, "--config", "results_dir=torch", "device=torch:cpu")
    assert read_record(checkout.path / timing)["device"] == "torch:cpu"


@pytest.mark.slow
def test_images_added_behind_a_link_rerun_the_workflow(checkout, digits, tmp_path):
    X, y, *_ = digits
    write_image_folder(tmp_path / "pool", X[:100], y[:100])
    (checkout.path / "linked").mkdir()
    for folder in (tmp_path / "pool").iterdir():
        (checkout.path / "linked" / folder.name).symlink_to(folder)
    job = "results/linked/data/train.npz", "--config", "dataset=linked"
    checkout.run(*job)
    assert checkout.planned(*job) == {}
    shutil.copy(tmp_path / "pool/0/00000.png", tmp_path / "pool/0/new.png")
    assert checkout.planned(*job) == {"prepare_data": 1}


def make(root, *files, **links):
    for file in files:
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).touch()
        os.utime(root / file, (0, 0))
    for link, target in links.items():
        (root / link).unlink(missing_ok=True)
        (root / link).symlink_to(root / target)


def test_each_file_is_listed_once_whatever_the_links(tmp_path):
    make(tmp_path, "set/b/1", "set/b/.hidden", "set/.git/x", "pool/c/2", "pool/other", "far/3", "x")
    links = {
        "set/a": "set/b",  # a second name
        "set/c": "pool/c",
        "pool/c/deep": "far",
        "far/round": "pool/c",
        "set/b/parent": "set",
        "set/b/above": ".",
        "pool/c/up": "pool",
        "set/b/4": "far/3",
        "set/broken": "nowhere",
        "set/itself": "set/itself",
    }
    make(tmp_path, **links)
    os.mkfifo(tmp_path / "set/pipe")
    listed = [str(file.relative_to(tmp_path / "set")) for file in files_under(tmp_path / "set")]
    assert listed == ["b/1", "b/4", "broken", "c/2", "c/deep/3", "itself"]


def test_the_listing_changes_with_the_set_and_with_nothing_else(tmp_path):
    make(tmp_path, "set/a/1", "x/1", "y/1", "far/1")
    make(tmp_path, **{"set/b": "x", "set/c": "y", "x/deep": "far", "far/up": ".", "set/gone": "z"})
    seen = [stamps.listing(tmp_path / "set")]
    make(tmp_path, "results/report.html", "set/.DS_Store")
    assert stamps.listing(tmp_path / "set") == seen[0]
    for change in (
        lambda: make(tmp_path, "far/2"),
        lambda: (tmp_path / "far/2").write_text("edited"),
        lambda: (tmp_path / "x/deep").unlink(),
        lambda: make(tmp_path, **{"set/b": "y", "set/c": "x"}),
    ):
        change()
        seen.append(stamps.listing(tmp_path / "set"))
    assert len(set(seen)) == len(seen)


def test_one_idx_file_stands_for_its_neighbours_in_any_case(tmp_path):
    make(tmp_path, images := "TRAIN-IMAGES-IDX3-UBYTE", labels := "TRAIN-LABELS-IDX1-UBYTE")
    before = stamps.listing(tmp_path / images)
    (tmp_path / labels).write_text("edited")
    assert stamps.listing(tmp_path / images) != before


def folder_of(dataset):
    return sweep.results_folder({"results_dir": "results", "dataset": str(dataset)})


def test_no_two_sets_share_a_results_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = ["set.csv", "set.npz", "set.csv.gz", "b/set.csv", "set.v1.csv", "set.v2.csv"]
    files += ["set v1.csv", "quick.csv", "own-quick.csv", "benchmarks.csv", "README.csv"]
    make(tmp_path, *files, "c/set/0/1.png", alias="set.csv")
    folders = {dataset: folder_of(dataset) for dataset in [*files, "c/set"]}
    assert len(set(folders.values())) == len(folders)
    assert not {"results/quick", "results/benchmarks", "results/README"} & set(folders.values())
    assert (folders["set.csv"], folders["set.v2.csv"]) == ("results/set", "results/set_v2")
    assert folder_of(tmp_path / "b/../set.csv") == folder_of("alias") == "results/set"
    assert {dataset: folder_of(dataset) for dataset in reversed(folders)} == folders
    shutil.rmtree("results/set")
    assert folder_of("set.npz") == folders["set.npz"]


def test_results_stay_with_their_set_when_the_checkout_moves(tmp_path, monkeypatch):
    make(tmp_path, "old/set.csv", "old/set.npz", "outside/other.csv")
    datasets = ["set.csv", "set.npz", tmp_path / "outside/other.csv"]
    monkeypatch.chdir(tmp_path / "old")
    before = [folder_of(dataset) for dataset in datasets]
    monkeypatch.chdir(shutil.move(tmp_path / "old", tmp_path / "outside/new"))
    assert [folder_of(dataset) for dataset in reversed(datasets)] == before[::-1]


def test_a_folder_that_is_already_in_use_is_kept_for_its_owner(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make(tmp_path, "set.csv", "set.npz", "notes.csv", "results/notes/mine.txt")
    stamps.update(Path("results/set/stamps/data.json"), {"dataset": "set.npz"})
    assert folder_of("set.csv") != "results/set" == folder_of("set.npz")
    assert folder_of("notes.csv") != "results/notes"


@pytest.mark.parametrize("system", ["linux", "darwin"])
def test_the_lock_admits_the_last_onnxruntime_for_older_macs_only_on_a_mac(system):
    lines = re.findall(r"^onnxruntime\b.*", (ROOT / "requirements.lock").read_text(), re.MULTILINE)
    (pin,) = (
        pin
        for pin in map(Requirement, lines)
        if not pin.marker or pin.marker.evaluate({"sys_platform": system})
    )
    assert ("1.23.2" in pin.specifier) == (system == "darwin")


def test_a_target_with_no_models_is_refused(checkout):
    assert "config key models" in checkout.run("published", "--config", "models=elm", status=1)


def test_none_stays_a_scaling():
    settings = {"ml-elm": {"scaling": ["none", "centre"]}}
    config = yaml.safe_load((ROOT / "config.yaml").read_text()) | {"settings": settings}
    assert (
        sweep.checked(config, ROOT / "workflow/schemas/config.schema.yaml")["settings"] == settings
    )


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
        ({"settings": {"elm": {"gain": [1, -1]}}}, "key settings.elm: gain"),
        ({"settings": {"elm": {"gain": [1, "1.0"]}}}, "repeats a value"),
        ({"settings": {"elm": {"gain": []}}}, "is empty"),
        ({"settings": {"elm": {k: [*range(1, 99)] for k in ("gain", "bias")}}}, "9,604 comb"),
        ({"settings": {"c2elm": {"R1": 1}}}, "paper_settings takes"),
        ({"paper_settings": {"conv-lae": {}}}, "key paper_settings.conv-lae"),
        ({"settings": {"elm": {"ae_ridge": [1, 2]}}}, "this model has none"),
        ({"paper_settings": {"elm": {"fit_intercept": True}}}, "has no intercept"),
        ({"models": ["eml"]}, "key models"),
        ({"models": ["conv-lae"], "presets": ["paper"]}, "key presets"),
        ({"train_rows": 0.5}, "key train_rows"),
    ],
)
def test_bad_values_name_their_key(change, message):
    config = yaml.safe_load((ROOT / "config.yaml").read_text()) | change
    with pytest.raises(ValueError, match=message):
        sweep.checked(config, ROOT / "workflow/schemas/config.schema.yaml")
