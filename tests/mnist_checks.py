"""Checks on real MNIST. `.ci/run` calls them after `make quick`; `make test` does not."""

from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from helpers import as_photo, like_mnist

import lae
from lae.study.records import fewer_rows
from lae.study.self_taught import make_task

QUICK = Path(__file__).parent.parent / "results/quick"


@pytest.fixture(scope="module")
def mnist():
    return lae.load_dataset("mnist")


@pytest.fixture(scope="module")
def model(mnist):
    return lae.make_model("rf-c2elm", random_state=0).fit(*mnist[:2])


@pytest.mark.parametrize(
    ("name", "most"),
    [("elm", 6.3), ("elm-ae", 3.5), ("c2elm", 3.2), ("rf-c2elm", 2.6), ("conv-lae", 0.9)],
)
def test_error_rates_at_1000_nodes(mnist, name, most):
    model = lae.make_model(name, n_hidden=1000, random_state=0).fit(*mnist[:2])
    assert 100 * (1 - model.score(*mnist[2:])) <= most


def test_the_default_model_and_its_export(mnist, tmp_path):
    model = lae.ImageClassifier(random_state=0).fit(*mnist[:2])
    labels = model.predict(mnist[2])
    # The target of 0.36% is for the mean of five seeds, and single seeds spread by about 0.03.
    assert 100 * np.mean(labels != mnist[3]) <= 0.42
    session = onnxruntime.InferenceSession(lae.to_onnx(model, tmp_path / "m").SerializeToString())
    batches = np.split(mnist[2].astype(np.float32), 100)
    exported = np.concatenate([session.run(None, {"images": each})[0] for each in batches])
    assert np.mean(exported == labels) >= 0.999


def test_self_taught_learning(mnist):
    task = make_task(*mnist[:2], in_file_order=True)
    sparse = lae.SparseAutoencoder(random_state=0).fit(task.unlabelled)
    softmax = lae.SoftmaxRegression().fit(sparse.transform(task.train[0]), task.train[1])
    # The target of 98.2% is for the mean of three seeds, and single seeds spread by about 0.06.
    assert softmax.score(sparse.transform(task.test[0]), task.test[1]) >= 0.981
    assert sparse.cost_ <= 11.66


def test_the_reduced_sweep_gives_the_librarys_errors(mnist):
    metrics = pd.read_csv(QUICK / "metrics.csv").query("n_hidden == 1000")
    train = fewer_rows(mnist[:2], 5000)
    for variant, preset, error in metrics[["model", "preset", "test_error"]].to_numpy():
        model = lae.make_model(variant.split("+")[0], preset=preset, n_hidden=1000, random_state=0)
        assert 100 * (1 - model.fit(*train).score(*mnist[2:])) == pytest.approx(error, abs=0.05)
    assert len(metrics) == 19


def test_the_reduced_sweep_gives_no_verdicts():
    assert set(pd.read_csv(QUICK / "claims.csv")["verdict"]) == {"not tested by this sweep"}


@pytest.mark.parametrize(
    ("name", "independent"), [("elm", 8.96), ("elm-ae", 3.85), ("c2elm", 3.70), ("rf-c2elm", 3.25)]
)
def test_the_papers_preset_is_within_a_tenth_of_another_implementation(mnist, name, independent):
    X, y = mnist.X_train[:10_000], mnist.y_train[:10_000]
    models = (lae.make_model(name, preset="paper", random_state=seed) for seed in range(3))
    error = 100 - 100 * np.mean([model.fit(X, y).score(*mnist[2:]) for model in models])
    assert error == pytest.approx(independent, rel=0.1)


def calibration_error(model, X, y):
    confidence, right = model.predict_proba(X).max(axis=1), model.predict(X) == y
    return np.abs(
        np.bincount((confidence * 15).astype(int).clip(0, 14), confidence - right)
    ).sum() / len(y)


def test_calibration(mnist, model):
    assert calibration_error(model, *mnist[2:]) <= 0.01


def test_photos_cost_at_most_one_point(mnist, model, rng):
    X, y = mnist.X_test[:2000], mnist.y_test[:2000]
    prepared = [like_mnist(as_photo(image, rng)) for image in X]
    assert model.score(prepared, y) >= model.score(X, y) - 0.01


@pytest.mark.parametrize("name", ["elm", "rf-c2elm"])
@pytest.mark.parametrize("n_rows", [50, 500, 5000, 50_000])
def test_the_default_ridge_is_within_a_tenth_of_the_best(mnist, name, n_rows):
    def error(ridge):
        model = lae.make_model(name, n_hidden=500, ridge=ridge, random_state=0)
        return 1 - model.fit(mnist.X_train[:n_rows], mnist.y_train[:n_rows]).score(*mnist[2:])

    assert error("auto") <= 1.1 * min(error(10.0**power) for power in range(-6, 2))


def test_the_default_reader_reads_rows_on_paper(mnist, rng, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(QUICK.parent.parent)
    monkeypatch.setenv("LAE_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("lae.paper.digit_reader.load_dataset", lambda name: mnist)
    from benchmarks.simulated_paper import PAPERS, photo

    rows = rng.integers(10_000, size=(10 * len(PAPERS), 1, 4))
    pictures = (photo(mnist.X_test[k], PAPERS[i % len(PAPERS)], rng) for i, k in enumerate(rows))
    found = ["|".join(line.text for line in lae.read(picture)) for picture in pictures]
    assert np.mean(np.array(found) == ["".join(map(str, mnist.y_test[k[0]])) for k in rows]) > 0.88
