import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

import lae
from lae.ridge import candidates, gram, sample

SMALL_CONV = {"n_filters": (6, 12), "n_axes": 32, "stretch": True, "deskew": False}
EXACT = {
    "sums": lae.make_model("rf-c2elm", n_hidden=80, random_state=0),
    "fewer rows than nodes": lae.make_model("elm", n_hidden=1000, random_state=0),
    "copies": lae.make_model("elm", n_hidden=80, n_copies=2, random_state=0),
    "a list of ridges": lae.make_model("elm", n_hidden=80, ridge=[1e-3, 1], random_state=0),
    "kernel": lae.make_model("conv-kelm", n_hidden=300, **SMALL_CONV, random_state=0),
}
every_exact_model = pytest.mark.parametrize("blank", EXACT.values(), ids=EXACT)


def reloaded(model, folder, **options):
    lae.save(model, folder / "model.npz", **options)
    return lae.load(folder / "model.npz")


def assert_same_bits(model, other, X):
    assert_array_equal(model.classes_, other.classes_)
    assert_array_equal(model.beta_, other.beta_)
    assert_array_equal(model.predict_proba(X), other.predict_proba(X))


@every_exact_model
def test_a_loaded_model_goes_on_to_the_bits_of_one_fit(digits, blank, tmp_path):
    X, y, X_test, _ = digits
    layers = reloaded(clone(blank).fit_layers(X, y), tmp_path)
    first = reloaded(layers.partial_fit(X[500:], y[500:]), tmp_path)
    assert_same_bits(first.partial_fit(X[:500], y[:500]), clone(blank).fit(X, y), X_test)


@every_exact_model
def test_a_late_class_gives_the_bits_of_one_that_was_declared(digits, blank, tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 400)
    X, y, X_test, y_test = digits
    late = np.isin(y, (0, 4))
    model = reloaded(clone(blank).fit(X[~late], y[~late]), tmp_path)
    with pytest.raises(ValueError, match=r"\[0, 4\].*classes="):
        model.partial_fit(X[late], y[late])
    model.partial_fit(X[late], y[late], classes=[0, 4])
    declared = clone(blank).fit_layers(X[~late], y[~late]).partial_fit(X, y, classes=range(10))
    assert_same_bits(model, declared, X_test)
    assert model.score(X_test[y_test == 4], y_test[y_test == 4]) > 0.85


@every_exact_model
def test_shards_of_other_classes_merge_to_the_bits_of_one_fit(digits, blank, tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 400)
    X, y, X_test, _ = digits
    layers = clone(blank).fit_layers(X[y < 5], y[y < 5])
    shards = [
        reloaded(copy.copy(layers).partial_fit(X[k], y[k], classes=y[k]), tmp_path)
        for k in (y == 9, (y < 9) & (y % 2 == 0), (y < 9) & (y % 2 == 1))
    ]
    before = pickle.dumps(shards)
    merged = lae.merge([*shards, layers])
    assert_same_bits(merged, layers.partial_fit(X, y, classes=y), X_test)
    assert pickle.dumps(shards) == before


@given(
    seed=st.integers(0, 99),
    n_shards=st.integers(1, 6),
    n_rows=st.sampled_from([12, 300]),
    weighted=st.booleans(),
)
def test_float_shards_about_their_own_origins_merge_to_the_dense_formula(
    seed, n_shards, n_rows, weighted
):
    rng = np.random.default_rng(seed)
    owners = np.arange(n_rows) % n_shards
    X = rng.normal(size=(n_rows, 20)) + 50 * rng.normal(size=(n_shards, 20))[owners]
    y = X @ rng.normal(size=(20, 2)) + rng.normal(size=(n_rows, 2)) + 1e3 * owners[:, None]
    weights = (
        10.0 ** rng.integers(-2, 3, n_shards)[owners] * rng.uniform(1, 2, n_rows)
    ) ** weighted
    layers = lae.ELMRegressor(10, C=2, random_state=0).fit_layers(X, y)
    shards = [copy.copy(layers) for _ in range(n_shards)]
    for index, shard in enumerate(shards):
        shard.partial_fit(X[k := owners == index], y[k], weights[k]).predict(X[:1])
    H = layers.layers_[0].transform(X)
    expected = Ridge(0.5).fit(H, y, weights).predict(H)
    assert_allclose(lae.merge(shards).predict(X), expected, atol=1e-6 * np.abs(y).max())


@pytest.mark.parametrize("kind", [lae.ELMRegressor, lae.KernelELMRegressor])
def test_merged_regressors_choose_the_ridge_of_one_fit(kind, rng):
    X = np.sort(rng.normal(size=(600, 3)), axis=0)
    y, weights = np.sin(X[:, 0]) + 100 + rng.normal(size=600) / 5, np.repeat([1.0, 5.0], 300)
    layers = kind(40, random_state=0).fit_layers(X, y)
    halves = [copy.copy(layers).partial_fit(X[k], y[k], weights[k]) for k in np.s_[:300, 300:]]
    merged, whole = lae.merge(halves), layers.partial_fit(X, y, weights)
    assert pytest.approx(whole.C_) == merged.C_
    assert_allclose(merged.predict(X), whole.predict(X), atol=1e-7)


def test_integer_sums_widen_before_they_could_overflow(digits, monkeypatch):
    monkeypatch.setattr(gram, "MAX_TERMS", 1000)
    X, y, X_test, _ = digits
    model = clone(EXACT["sums"]).fit(X, y)
    merged = lae.merge([model, model])
    assert (model._sums.gram.panels[0].dtype, merged._sums.gram.panels[0].dtype) == ("i4", "f8")
    assert_same_bits(merged, model.partial_fit(X, y), X_test)


def test_a_kernel_that_has_let_rows_go_still_merges_and_takes_a_class(digits, monkeypatch):
    monkeypatch.setattr(candidates, "HELD_BYTES", 0)
    X, y, X_test, y_test = digits
    model = lae.make_model("conv-kelm", n_hidden=100, **SMALL_CONV, random_state=0)
    other = copy.copy(model.fit_layers(X[y > 0], y[y > 0])).partial_fit(X[y == 0], y[y == 0], [0])
    merged = lae.merge([model.partial_fit(X[y > 0], y[y > 0]), other])
    assert sum(map(len, merged._sums.parts)) <= 400 and merged.score(X_test, y_test) > 0.93


def test_foreign_layers_merge_if_they_are_the_same(digits):
    X, y = digits[0].reshape(-1, 64), digits[1]
    layers = lae.StackedClassifier([PCA(9)]).fit_layers(X, y)
    shards = [pickle.loads(pickle.dumps(layers)).partial_fit(X[k::2], y[k::2]) for k in (0, 1)]
    assert_allclose(lae.merge(shards).beta_, layers.partial_fit(X, y).beta_, atol=1e-10)
    with pytest.raises(ValueError, match="different layers"):
        lae.merge([layers, clone(layers).fit(X[:99], y[:99])])


def test_what_cannot_be_merged_is_refused(digits, tmp_path):
    X, y = digits[0].reshape(-1, 64), digits[1]

    def elm(X=X, y=y, **params):
        return lae.make_model("elm", **{"n_hidden": 20, "random_state": 0, **params}).fit(X, y)

    for other, message in [
        (elm(random_state=1), "different layers"),
        (elm(activation="tanh"), "different layers"),
        (elm(image_shape=(4, 16)), "different shapes of input"),
        (elm(pd.DataFrame(X).add_prefix("p")), "different columns"),
        (elm(y=y.astype(str)), "mix text and numbers"),
        (elm(class_weight="balanced"), "balanced"),
        (reloaded(elm(), tmp_path, frozen=True), "saved frozen"),
        (lae.ELMRegressor(20).fit(X, y), "different kinds"),
        (lae.make_model("elm"), "model 2 is not"),
    ]:
        with pytest.raises(ValueError, match=message):
            lae.merge([elm(), other])
    with pytest.raises(ValueError, match="a list of models"):
        lae.merge([])


def test_a_frozen_file_answers_alike_and_holds_no_rows(digits, tmp_path):
    X, y, X_test, _ = digits
    model = lae.ELMClassifier(30).fit(X, y)
    frozen = reloaded(model, tmp_path, frozen=True)
    assert_same_bits(frozen, model, X_test)
    assert len(X) not in {
        n for array in np.load(tmp_path / "model.npz").values() for n in array.shape
    }
    assert model.can_learn and not frozen.can_learn
    with pytest.raises(ValueError, match="saved frozen"):
        frozen.partial_fit(X, y)


def test_a_failed_batch_adds_no_class(digits):
    X, y, X_test, _ = digits
    model = clone(EXACT["sums"]).fit(X, y)
    with pytest.raises(ValueError, match="NaN"):
        model.partial_fit(np.full((2, 8, 8), np.nan), [10, 10], classes=[10])
    assert_same_bits(model, clone(model).fit(X, y), X_test)
