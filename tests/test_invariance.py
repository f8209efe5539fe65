"""What must not change a model: the weights' scale, repeats, order, units and array layout."""

import numpy as np
import pytest
from helpers import colour_images
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.ensemble import AdaBoostRegressor, BaggingRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split

import lae

seeds = st.integers(0, 2**32 - 1)
row_counts = st.sampled_from([40, 150, 700])  # fewer than the nodes, and more
TABLE_MODELS = [
    lae.ELMRegressor(100, random_state=0),
    lae.ELMClassifier(100, precision="float64", random_state=0),
]
MODELS = [
    *TABLE_MODELS,
    lae.make_model("elm", n_hidden=100, precision="float64", random_state=0),
    lae.make_model("elm", n_hidden=100, precision="float64", ridge=[1e-4, 0.1, 9], random_state=0),
]


def table(seed, n_rows, model):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.normal(size=(n_rows + 30, 4)), rng.lognormal(size=(n_rows + 30, 2))]
    y = X[:, 0] + np.sin(X[:, 1]) + np.log(X[:, 4]) + rng.normal(size=len(X))
    y = np.digitize(y, [-1, 1]) if is_classifier(model) else y
    return X[30:], y[30:], X[:30], rng


def answers(model, X, y, X_test, weights=None):
    model = clone(model).fit(X, y, weights)
    return model.predict_proba(X_test) if is_classifier(model) else model.predict(X_test)


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=10)
@given(seed=seeds, n_rows=row_counts, power=st.floats(-60, 60), even=st.booleans())
def test_the_scale_of_the_weights(model, seed, n_rows, power, even):
    X, y, X_test, rng = table(seed, n_rows, model)
    weights = np.ones(n_rows) if even else rng.integers(0, 4, n_rows)
    expected = answers(model, X, y, X_test, weights)
    assert_allclose(answers(model, X, y, X_test, weights * 10**power), expected, atol=1e-4)


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=10)
@given(seed=seeds, n_rows=row_counts, times=st.integers(1, 12))
def test_repeating_and_shuffling_all_rows(model, seed, n_rows, times):
    X, y, X_test, rng = table(seed, n_rows, model)
    if isinstance(model, lae.ImageClassifier):
        times = min(
            times, 1024 // n_rows
        )  # beyond that, the layer draws a sample before its weights
    rows = rng.permutation(times * n_rows) % n_rows
    expected = answers(model, X, y, X_test)
    assert_allclose(answers(model, X[rows], y[rows], X_test), expected, atol=1e-4)


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=10)
@given(seed=seeds, n_rows=row_counts)
def test_a_bootstrap_sample_equals_its_counts_as_weights(model, seed, n_rows):
    X, y, X_test, rng = table(seed, n_rows, model)
    rows = rng.integers(n_rows, size=n_rows)
    expected = answers(model, X, y, X_test, np.bincount(rows, minlength=n_rows))
    assert_allclose(answers(model, X[rows], y[rows], X_test), expected, atol=1e-4)


@pytest.mark.parametrize("model", TABLE_MODELS)
@settings(max_examples=10)
@given(seed=seeds, n_rows=row_counts)
def test_the_columns_order_and_units(model, seed, n_rows):
    X, y, X_test, rng = table(seed, n_rows, model)
    order, units = rng.permutation(6), 10 ** rng.uniform(-8, 8, 6)
    other, other_test = ((part[:, order] + 50) * units for part in (X, X_test))
    expected = answers(model, X, y, X_test)
    assert_allclose(answers(model, other, y, other_test), expected, atol=1e-4)


LAYOUTS = {
    "channels last": lambda X: X,
    "channels first": lambda X: np.ascontiguousarray(X.transpose(0, 3, 1, 2)),
    "Fortran order": np.asfortranarray,
    "a list of images": list,
}


@given(
    name=st.sampled_from(["rf-c2elm", "conv-lae"]),
    shape=st.sampled_from([(8, 8, 1), (9, 12, 3), (12, 9, 3), (8, 8, 4)]),
    layouts=st.tuples(*[st.sampled_from(list(LAYOUTS))] * 2),
)
def test_the_arrays_layout(name, shape, layouts):
    X, y = colour_images(60, shape), np.arange(60) % 3
    model = lae.make_model(name, n_hidden=30, random_state=0)
    to_fit, to_predict = (LAYOUTS[layout](X) for layout in layouts)
    assert np.array_equal(answers(model, to_fit, y, to_predict), answers(model, X, y, X))


def test_flat_colour_planes_are_read_as_stated_or_refused():
    X, y = colour_images(60, (16, 16, 3)), np.arange(60) % 3
    planes = X.transpose(0, 3, 1, 2).reshape(60, -1)
    model = lae.make_model("rf-c2elm", n_hidden=30, random_state=0)
    stated = clone(model).set_params(image_shape=(3, 16, 16))
    assert np.array_equal(answers(stated, planes, y, planes), answers(model, X, y, X))
    with pytest.raises(ValueError, match=r"reshape them to \(n, 3, 16, 16\)"):
        model.fit(X, y).predict(planes)
    assert np.array_equal(model.predict(X.reshape(60, -1)), model.predict(X))


@pytest.mark.parametrize("channels", [1, 2, 3])
def test_flat_rows_are_in_the_order_of_the_training_array(channels):
    X, y = colour_images(60, (8, 9, channels)).transpose(0, 3, 1, 2), np.arange(60) % 3
    model = lae.make_model("elm", n_hidden=30).fit(X, y)
    assert model.image_shape_ == (8, 9, channels)
    assert np.array_equal(model.predict_proba(X.reshape(60, -1)), model.predict_proba(X))


def test_an_ambiguous_layout_is_refused_until_it_is_stated():
    X, y = colour_images(20, (3, 9, 3)), np.arange(20) % 2
    with pytest.raises(ValueError, match="first or last"):
        lae.make_model("elm", n_hidden=9).fit(X, y)
    stated = lae.make_model("elm", n_hidden=9, image_shape=(3, 9, 3)).fit(X, y)
    assert np.array_equal(stated.predict_proba(X), stated.predict_proba(X.reshape(20, -1)))


@pytest.mark.parametrize("weight", [1000, 1e-50])
def test_even_weights_leave_an_integer_model_as_it_is(digits, weight):
    model = lae.make_model("elm", n_hidden=1400, random_state=0)
    weighted = answers(model, *digits[:3], np.full(len(digits[1]), weight))
    assert np.array_equal(weighted, answers(model, *digits[:3]))


def test_epochs_of_partial_fit_are_no_new_evidence(digits):
    X, y, X_test, _ = digits
    model = lae.make_model("elm", n_hidden=900, random_state=0)
    expected = answers(model, X, y, X_test)
    for _ in range(20):
        model.partial_fit(X, y, classes=range(10))
    assert_allclose(model.predict_proba(X_test), expected, atol=0.01)


def test_repeats_are_recognised_among_more_rows_than_the_sample_holds(rng):
    X, y = rng.normal(size=(20_000, 400)), np.arange(20_000) % 2
    once = lae.StackedClassifier().fit(X, y)
    twice = lae.StackedClassifier().fit(np.r_[X, X], np.r_[y, y])
    assert twice.ridge_ == pytest.approx(once.ridge_) == 0.05 * (400 / 20_000) ** 1.5


@pytest.mark.parametrize(
    "fit",
    [
        lambda model, X, y: BaggingRegressor(model, random_state=0).fit(X, y),
        lambda model, X, y: AdaBoostRegressor(model, n_estimators=10, random_state=0).fit(X, y),
        lambda model, X, y: model.fit(X, y, np.where(np.arange(len(y)) % 3, 1, 1e-12)),
        lambda model, X, y: model.fit(X, y, np.exp(-np.arange(len(y)) / 60)),
        lambda model, X, y: model.fit(np.r_[X, X[[0] * 300]], np.r_[y, y[[0] * 300]]),
    ],
    ids=["bagging", "boosting", "some weights near zero", "fading weights", "one row many times"],
)
def test_uneven_weights_and_repeats_keep_the_score(fit):
    X, X_test, y, y_test = train_test_split(*load_diabetes(return_X_y=True), random_state=0)
    assert fit(lae.ELMRegressor(random_state=0), X, y).score(X_test, y_test) > 0.3


@pytest.mark.parametrize("jitter", [1e-7, 1e-3, 0.1])
def test_jittered_copies_are_no_new_evidence(rng, jitter):
    X, X_test, y, y_test = train_test_split(*load_diabetes(return_X_y=True), random_state=0)
    copies = np.tile(X, (3, 1)) + jitter * X.std(axis=0) * rng.normal(size=(3 * len(X), 10))
    assert lae.ELMRegressor(random_state=0).fit(copies, np.tile(y, 3)).score(X_test, y_test) > 0.3


def test_near_copies_with_targets_that_nearly_agree(rng):
    X, X_test, y, y_test = train_test_split(*load_diabetes(return_X_y=True), random_state=0)
    rows = np.r_[: len(X), :160]
    Y = np.c_[y[rows] + rng.normal(size=len(rows)), rng.normal(size=len(rows))]
    found = lae.ELMRegressor(random_state=0).fit(X[rows], Y).predict(X_test)
    assert r2_score(y_test, found[:, 0]) > 0.3


def test_a_classifier_is_not_misled_by_near_copies(rng):
    X, X_test, y, y_test = train_test_split(*load_breast_cancer(return_X_y=True), random_state=0)
    copies = np.r_[X, X * (1 + 1e-6 * rng.normal(size=X.shape))]
    assert lae.ELMClassifier(random_state=0).fit(copies, np.r_[y, y]).score(X_test, y_test) > 0.95


@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("weights", [(1, 1.001), (0.57, 1.2, 1.99, 0.83), range(500, 3000)])
def test_weights_add_no_evidence_to_a_table_of_categories(rng, classify, weights):
    X = rng.integers(0, [9, 2, 2, 5, 2], (2400, 5))
    y = X @ [0.2, 1, -1, 0, 0] + rng.normal(size=2400)
    model, y = (lae.ELMClassifier, y > 1) if classify else (lae.ELMRegressor, y)
    plain, weighted = (
        model(random_state=0).fit(X[:400], y[:400], each).score(X[400:], y[400:])
        for each in (None, rng.choice(weights, 400))
    )
    assert weighted > plain - 0.03


@pytest.mark.parametrize("n_rows", [40, 300])
def test_a_large_resample_of_few_rows(rng, n_rows):
    X, y = load_diabetes(return_X_y=True)
    rows = rng.integers(n_rows, size=50 * n_rows)
    plain, resampled = (
        lae.ELMRegressor(random_state=0).fit(X[each], y[each]).score(X[300:], y[300:])
        for each in (slice(n_rows), rows)
    )
    assert resampled > plain - 0.05
