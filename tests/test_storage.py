import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

import lae

STORED = Path(__file__).parent / "data"


@pytest.mark.parametrize(
    "model",
    [
        *(lae.make_model(name, n_hidden=60) for name in lae.MODELS),
        lae.make_model(
            "elm", n_hidden=60, precision="float64", ridge=np.array([0.1, 1]), class_weight={1: 2}
        ),
        lae.ELMClassifier(30, random_state=np.random.RandomState(0)),
        lae.ELMRegressor(30),
        lae.StackedClassifier([lae.PatchLayer(20), lae.RandomLayer(30, activation="tanh")]),
        lae.LocalAutoencoderLayer(30),
        lae.SparseAutoencoder(5, max_iter=3),
        lae.SoftmaxRegression(),
    ],
)
def test_a_loaded_model_predicts_identically(digits, tmp_path, model):
    X, y = digits[0].reshape(-1, 64)[:300], digits[1][:300]
    lae.save(model.fit(X, y), tmp_path / "model")
    loaded = lae.load(tmp_path / "model")
    for method in "predict", "predict_proba", "transform":
        if hasattr(model, method):
            assert np.array_equal(getattr(loaded, method)(X), getattr(model, method)(X))


def test_column_names_and_string_labels_survive(digits, tmp_path):
    X, y = (
        pd.DataFrame(digits[0].reshape(-1, 64)).add_prefix("p"),
        pd.Series(digits[1]).map("é{}".format),
    )
    model = lae.ELMClassifier(30).fit(X, y)
    lae.save(model, tmp_path / "m.npz")
    assert lae.load(tmp_path / "m.npz").predict(X).tolist() == model.predict(X).tolist()
    assert lae.load(tmp_path / "m.npz").feature_names_in_.tolist() == list(X)


@pytest.mark.parametrize("name", ["ml-rf-c2elm", "conv-lae"])
def test_version_1_files_still_open(digits, name):
    scores = lae.load(STORED / f"version1-{name}.npz").decision_function(digits[2][:50])
    np.testing.assert_allclose(scores, np.load(STORED / "version1-scores.npz")[name], atol=0.02)


def test_bad_files_get_clear_errors(tmp_path):
    good, bad = STORED / "version1-conv-lae.npz", tmp_path / "bad.npz"
    for content in b"", b"text", good.read_bytes()[:-100]:
        bad.write_bytes(content)
        with pytest.raises(ValueError, match="truncated"):
            lae.load(bad)
    np.savez(bad, x=np.ones(3))
    with pytest.raises(ValueError, match="not a model saved by lae"):
        lae.load(bad)
    np.savez(bad, **{**np.load(good), "lae_format": 2})
    with pytest.raises(ValueError, match="format version 2"):
        lae.load(bad)


def test_a_failed_save_leaves_the_old_file(digits, tmp_path, monkeypatch):
    def full_disk(file, **arrays):
        file.write(b"half")
        raise OSError("no space")

    (path := tmp_path / "m.npz").write_bytes(b"old")
    X, y = digits[0].reshape(-1, 64), digits[1]
    with pytest.raises(TypeError, match="PCA"):
        lae.save(lae.StackedClassifier([PCA(3)]).fit(X, y), path)
    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(OSError, match="no space"):
        lae.save(lae.ELMClassifier(5).fit(X, y), path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", ["elm", "regressor"])
def test_a_released_pickle_answers_and_learns_on_as_it_did(digits, name):
    X, y, X_test = digits[0], digits[1], digits[2][:50]
    model = pickle.loads((STORED / f"version1-{name}.pickle").read_bytes())
    stored, continued = np.load(STORED / "version1-pickle-answers.npz")[name]
    if name == "regressor":
        X, X_test = X[:, 3], X_test[:, 3]
    answer = model.predict if name == "regressor" else model.predict_proba
    np.testing.assert_allclose(answer(X_test), stored, atol=0.02)
    model.partial_fit(X[100:], y[100:])
    np.testing.assert_allclose(answer(X_test), continued, atol=0.02)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_released_pickle_of_layers_alone_takes_its_first_rows(digits):
    X, y, X_test, _ = digits
    old = pickle.loads((STORED / "version1-layers.pickle").read_bytes()).partial_fit(X, y)
    new = lae.make_model("elm", n_hidden=20, random_state=0).fit_layers(X, y).partial_fit(X, y)
    np.testing.assert_allclose(old.predict_proba(X_test), new.predict_proba(X_test), atol=0.02)


def test_probabilities_do_not_depend_on_when_they_are_first_asked_for(digits, tmp_path):
    X, y, X_test, _ = digits
    early, late = (lae.make_model("elm", n_hidden=60, random_state=0) for _ in range(2))
    early.fit(X[:400], y[:400]).predict_proba(X_test)
    late.fit(X[:400], y[:400])
    expected = early.partial_fit(X[400:], y[400:]).predict_proba(X_test)
    unsolved = len(pickle.dumps(late.partial_fit(X[400:], y[400:])))
    late.predict(X_test)
    pickled = pickle.loads(stored := pickle.dumps(late))
    # Solving adds its answer to a pickle, and none of the solver's K × K matrices.
    assert len(stored) - unsolved < 4 * 60**2
    lae.save(late, tmp_path / "m.npz")
    for model in pickled, lae.load(tmp_path / "m.npz"), late:
        assert np.array_equal(model.predict_proba(X_test), expected)
