import pickle
import pickletools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

import lae
from lae.steps.program import Step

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
    unpickled = pickle.loads(pickled := pickle.dumps(model, 2))
    for method in "predict", "predict_proba", "transform":
        for other in (loaded, unpickled) if hasattr(model, method) else ():
            assert np.array_equal(getattr(other, method)(X), getattr(model, method)(X))
    for fitted, other in zip(estimators(model), estimators(loaded), strict=True):
        assert vars(fitted).keys() == vars(other).keys()
    named = {name for code, name, _ in pickletools.genops(pickled) if code.name == "GLOBAL"}
    assert [name.split()[1] for name in named if name.startswith("lae")] == [type(model).__name__]


def estimators(model):
    return [model, *getattr(model, "layers_", [])]


class Annotated(lae.ImageClassifier):
    def __getstate__(self):
        return {name: value for name, value in super().__getstate__().items() if name != "log"}


class Plain(lae.ImageClassifier):
    def __getstate__(self):
        return vars(self).copy()


@pytest.mark.parametrize("kind", [Annotated, Plain])
def test_a_subclass_may_choose_what_to_pickle(digits, kind):
    model = kind("elm", n_hidden=20).fit(*digits[:2])
    expected = model.predict_proba(digits[2])
    if kind is Annotated:
        model.log = lambda: "cannot be pickled"
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict_proba(digits[2]), expected)


def test_a_file_keeps_added_attributes_and_refuses_unknown_steps(digits, tmp_path):
    model = lae.RandomLayer(3).fit(digits[0])
    model.threshold_ = 0.7
    lae.save(model, tmp_path / "m.npz")
    assert lae.load(tmp_path / "m.npz").threshold_ == 0.7

    class Pool(Step):
        def __call__(self, X, dtype):
            return X

    model.program_ = replace(model.program_, steps=(Pool(),))
    with pytest.raises(TypeError, match="not a Pool"):
        lae.save(model, tmp_path / "m.npz")


def test_a_pickle_keeps_subclasses_other_transformers_and_added_attributes(digits):
    X, y = digits[0].reshape(-1, 64), digits[1]
    model = Annotated("elm", n_hidden=20, n_copies=1, random_state=0).fit(X, y)
    model.note, stacked = {"by": {"me"}}, lae.StackedClassifier([PCA(9)]).fit(X, y)
    layer = lae.RandomLayer(3).set_output(transform="pandas").fit(X)
    same, same_stacked, same_layer = pickle.loads(pickle.dumps((model, stacked, layer)))
    assert type(same) is Annotated and same.note == model.note
    assert same_layer.transform(X).equals(layer.transform(X))
    for one, other in (model, same), (stacked, same_stacked):
        assert np.array_equal(one.partial_fit(X, y).beta_, other.partial_fit(X, y).beta_)


def test_a_stored_model_owes_nothing_to_later_settings_or_defaults(digits, tmp_path, monkeypatch):
    X, y, X_test, _ = digits
    model = lae.make_model("rf-c2elm", n_hidden=60, random_state=0).fit(X[:400], y[:400])
    pickled, expected = pickle.dumps(model), model.partial_fit(X[400:], y[400:]).ridge_
    scores = model.decision_function(X_test)
    model.layers_[0].set_params(activation="tanh", precision="float64", scaling="none")
    lae.save(model, tmp_path / "m.npz")
    monkeypatch.delattr("lae.catalog.tuned")
    assert np.array_equal(lae.load(tmp_path / "m.npz").decision_function(X_test), scores)
    assert pickle.loads(pickled).partial_fit(X[400:], y[400:]).ridge_ == expected


def test_int8_weights_take_a_byte_each(digits, tmp_path):
    model = lae.make_model("conv-lae", n_hidden=1000).fit(digits[0][:99], digits[1][:99])
    lae.save(model, tmp_path / "m.npz", frozen=True)
    assert (tmp_path / "m.npz").stat().st_size < 1.1 * model.W_.size


def test_column_names_and_string_labels_survive(digits, tmp_path):
    X, y = (
        pd.DataFrame(digits[0].reshape(-1, 64)).add_prefix("p"),
        pd.Series(digits[1]).map("é{}".format),
    )
    model = lae.ELMClassifier(30).fit(X, y)
    lae.save(model, tmp_path / "m.npz")
    assert lae.load(tmp_path / "m.npz").predict(X).tolist() == model.predict(X).tolist()
    assert lae.load(tmp_path / "m.npz").feature_names_in_.tolist() == list(X)


@pytest.mark.parametrize("name", ["conv", "table", "kernel"])
def test_version_2_files_and_pickles_still_open(digits, name):
    X, y, X_test = (part.reshape(len(part), -1).squeeze() for part in digits[:3])
    stored, continued = np.load(STORED / "version2-answers.npz")[name]
    model = pickle.loads((STORED / f"version2-{name}.pickle").read_bytes())
    for opened in model, lae.load(STORED / f"version2-{name}.npz"):
        np.testing.assert_allclose(opened.predict_proba(X_test[:20]), stored, atol=0.02)
    model.partial_fit(X[60:], y[60:])
    np.testing.assert_allclose(model.predict_proba(X_test[:20]), continued, atol=0.02)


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
    np.savez(bad, **{**np.load(good), "lae_format": 3})
    with pytest.raises(ValueError, match="format version 3"):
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
