import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss, recall_score
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lae


def regressor(**params):
    return lae.ELMRegressor(random_state=0, **params)


def classifier(**params):
    return lae.ELMClassifier(random_state=0, **params)


def test_tables_need_no_scaling():
    assert cross_val_score(classifier(), *load_breast_cancer(return_X_y=True)).mean() > 0.96
    X, y = load_diabetes(return_X_y=True, scaled=False)
    linear = cross_val_score(LinearRegression(), X, y).mean()
    assert cross_val_score(regressor(), X, y).mean() > linear - 0.02


def test_the_regressor_is_not_limited_by_rounding(rng):
    X = rng.uniform(-1, 1, (3000, 2))
    Y = np.c_[np.sin(3 * X[:, 0]) * X[:, 1], 1e9 + X[:, 0] ** 2]
    X = X * [1e-6, 1e6] + [0, 1e9]
    model = regressor().fit(X[:2000], Y[:2000])
    assert_allclose(model.predict(X[2000:]), Y[2000:], rtol=0, atol=1e-3)


def test_a_wiggly_target_is_not_mistaken_for_noise(rng):
    x = rng.uniform(-10, 10, (1000, 1))
    assert cross_val_score(regressor(), x, np.sin(x[:, 0])).min() > 0.999


def test_a_ratio_of_heavy_tailed_counts(rng):
    eligible = 50 + np.rint(rng.lognormal(5.5, 1.7, 1500))
    rate = 100 * rng.beta(4, 1, 1500)
    X = np.c_[eligible, np.rint(eligible * rate / 100), eligible * rng.lognormal(0.3, 0.3, 1500)]
    assert cross_val_score(regressor(), X, rate).min() > 0.9


@pytest.mark.parametrize(("n_rows", "n_columns", "skewed"), [(1000, 5, True), (300, 100, False)])
def test_a_linear_target_is_fitted_as_well_as_by_a_line(rng, n_rows, n_columns, skewed):
    X = rng.normal(size=(n_rows, n_columns))
    X = np.exp(1.5 * X) if skewed else X
    y = X @ rng.normal(size=n_columns) + rng.normal(size=n_rows)
    linear = cross_val_score(LinearRegression(), X, y).mean()
    assert cross_val_score(regressor(), X, y).mean() > linear - 0.005


@pytest.mark.parametrize("wild", [999_999, -1e200])
def test_one_wild_cell(rng, wild):
    X = rng.normal(size=(3000, 5))
    y = X[:, 0].copy()
    X[7, 0] = wild
    assert classifier().fit(X[:2000], y[:2000] > 0).score(X[2000:], y[2000:] > 0) > 0.95
    assert regressor().fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.95
    assert np.abs(regressor().fit(X[1000:], y[1000:]).predict(X[:1000])).max() < 15


@pytest.mark.parametrize(
    "model",
    [classifier(), lae.StackedClassifier([lae.RandomLayer(200, scaling="columns")])],
)
@pytest.mark.parametrize("constant", [0, 0.1])
def test_a_constant_column_has_no_effect(model, constant):
    X, y = load_breast_cancer(return_X_y=True)
    trained_on, changed = (np.c_[X, np.full(len(X), value)] for value in (constant, 100))
    model.fit(trained_on, y)
    assert np.array_equal(model.predict_proba(changed), model.predict_proba(trained_on))


def test_a_column_that_first_varies_in_a_later_batch_is_used(rng):
    X = np.c_[rng.normal(size=600), np.arange(600) >= 300]
    y = X @ [1, 3]
    assert (
        regressor().partial_fit(X[:300], y[:300]).partial_fit(X[300:], y[300:]).score(X, y) > 0.99
    )


@pytest.mark.parametrize("ridge", ["evidence", [1e-8, 1e-2, 10]])
def test_each_target_does_as_it_would_alone(ridge):
    X, y = load_diabetes(return_X_y=True)
    Y = np.c_[y, X[:, 2] ** 2, np.ones(len(y))]
    together = regressor(ridge=ridge).fit(X[:300], Y[:300])
    alone = [regressor(ridge=ridge).fit(X[:300], y[:300]).predict(X[300:]) for y in Y.T]
    assert_allclose(together.predict(X[300:]), np.transpose(alone), atol=1e-6)
    assert together.ridge_[0] > 100 * together.ridge_[1]


def test_a_whole_class_weight_is_like_any_other():
    X, y = load_breast_cancer(return_X_y=True)
    scores = [cross_val_score(classifier(class_weight={0: w}), X, y).mean() for w in (3, 3.001)]
    assert min(scores) > 0.955 and scores[0] == pytest.approx(scores[1], abs=0.003)


@pytest.mark.parametrize("model", [classifier(), lae.make_model("rf-c2elm", random_state=0)])
def test_a_rare_class_is_found_as_well_as_by_logistic_regression(model):
    X, digit = load_digits(return_X_y=True)
    kept = (digit != 8) | (np.cumsum(digit == 8) <= 30)
    X, y = X[kept], digit[kept] == 8
    ours, theirs = (
        cross_val_predict(each, X, y, method="predict_proba")[:, 1]
        for each in (model, make_pipeline(StandardScaler(), LogisticRegression()))
    )
    assert recall_score(y, ours > 0.5) >= recall_score(y, theirs > 0.5) > 0.4
    assert log_loss(y, ours) <= log_loss(y, theirs)
    assert np.array_equal(cross_val_predict(model, X, y), ours > 0.5)


def test_a_class_of_one_row_in_a_thousand_gets_its_share_of_probability(rng):
    y = rng.random(60_000) < 0.001
    X = rng.normal(size=(60_000, 3)) + 2 * y[:, None]
    probabilities = classifier(n_hidden=50).fit(X[:40_000], y[:40_000]).predict_proba(X[40_000:])
    assert probabilities[:, 1].sum() == pytest.approx(y[40_000:].sum(), rel=0.4)


@pytest.mark.parametrize("as_frequencies", [False, True])
def test_equal_rows_in_a_table_of_categories_are_evidence(rng, as_frequencies):
    X = rng.integers(2, size=(20_000, 3))
    chance = 0.35 + 0.3 * (X[:, 0] ^ X[:, 1])
    rows, weights = np.c_[X, rng.random(len(X)) < chance], None
    if as_frequencies:
        rows, weights = np.unique(rows, axis=0, return_counts=True)
    model = classifier().fit(rows[:, :3], rows[:, 3], weights)
    assert_allclose(model.predict_proba(X)[:, 1], chance, atol=0.03)


def test_a_lookup_table_without_noise_is_learned(rng):
    levels = rng.integers(12, size=600)
    X, y = np.eye(12)[levels], rng.normal(size=12)[levels]
    assert regressor().fit(X, y).score(X, y) > 0.999


@pytest.mark.parametrize(("n_rows", "n_wild"), [(50, 1), (2000, 60), (2000, 200)])
def test_a_code_for_missing_values_in_many_cells(rng, n_rows, n_wild):
    X = rng.normal(size=(n_rows + 1000, 5))
    y = X[:, 0] > 0
    X[:n_wild, 0] = 999_999
    assert classifier().fit(X[:n_rows], y[:n_rows]).score(X[n_rows:], y[n_rows:]) > 0.9


def test_a_line_is_followed_far_into_a_heavy_tail(rng):
    X = rng.lognormal(0, 2, (2300, 4))
    y = X @ [1, 2, -1, 0.5] + rng.normal(size=2300)
    assert regressor().fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.99


def test_a_smooth_target_of_a_skewed_column(rng):
    x = rng.exponential(size=(2000, 1))
    y = np.sin(2 * x[:, 0])
    assert np.median(cross_val_score(regressor(), x, y)) > 0.999


def test_a_column_that_later_varies_hugely_harms_no_other(rng):
    X = np.c_[rng.normal(size=(2000, 2)), np.r_[np.zeros(500), rng.uniform(0, 1e5, 1500)]]
    y, model = X[:, 0] * X[:, 1] > 0, classifier()
    for batch in np.split(np.arange(2000), 4):
        model.partial_fit(X[batch], y[batch], classes=[False, True])
    assert model.score(X, y) > 0.93
