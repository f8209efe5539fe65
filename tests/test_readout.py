import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_limits

import lae


def one_hot(y):
    return np.eye(y.max() + 1)[y]


@pytest.mark.parametrize("n_rows", [40, 100, 500])
def test_textbook_formulas(digits, n_rows):
    X, y = digits[0][:n_rows].reshape(n_rows, -1), digits[1][:n_rows]
    model = lae.make_model("elm", n_hidden=100, precision="float64", C=50, fit_intercept=False)
    model.set_params(random_state=0).fit(X, y)
    standard = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    H, T = 1 / (1 + np.exp(-(standard @ model.W_ + model.b_))), one_hot(y)
    assert_allclose(model.beta_, np.linalg.inv(np.eye(100) / 50 + H.T @ H) @ H.T @ T, atol=1e-8)
    assert_allclose(model.beta_, H.T @ np.linalg.inv(np.eye(n_rows) / 50 + H @ H.T) @ T, atol=1e-8)
    assert_allclose(model.decision_function(X), H @ model.beta_, atol=1e-10)


def test_batches_follow_the_os_elm_recursion(digits):
    X, y, T = digits[0], digits[1], one_hot(digits[1])
    model = lae.make_model(
        "ml-c2elm",
        n_hidden=(30, 60),
        precision="float64",
        C=10,
        fit_intercept=False,
        random_state=0,
    )
    model.partial_fit(X[:200], y[:200], classes=range(10))
    H = model.layers_[1].transform(model.layers_[0].transform(X))
    P = np.linalg.inv(np.eye(60) / 10 + H[:200].T @ H[:200])
    beta = P @ H[:200].T @ T[:200]
    for start in range(200, len(X), 150):
        batch = slice(start, start + 150)
        h = H[batch]
        P = P - P @ h.T @ np.linalg.inv(np.eye(len(h)) + h @ P @ h.T) @ h @ P
        beta = beta + P @ h.T @ (T[batch] - h @ beta)
        assert_allclose(model.partial_fit(X[batch], y[batch]).beta_, beta, atol=1e-7)


@given(
    n_rows=st.sampled_from([30, 80, 400]),
    activation=st.sampled_from(["sigmoid", "tanh", "relu", "relu6"]),
    precision=st.sampled_from(["int8", "float32", "float64"]),
    intercept=st.booleans(),
    weighted=st.booleans(),
)
def test_readout_equals_scikit_learn_ridge(
    digits, n_rows, activation, precision, intercept, weighted
):
    X, y = digits[0][:n_rows], np.arange(n_rows) % 3
    weights = np.random.default_rng(0).uniform(0, 3, n_rows) if weighted else None
    model = lae.make_model(
        "elm",
        n_hidden=80,
        activation=activation,
        precision=precision,
        C=0.2,
        fit_intercept=intercept,
        random_state=0,
    )
    model.fit(X, y, sample_weight=weights)
    H = model.layers_[0].transform(X).astype(float)
    expected = Ridge(5, fit_intercept=intercept).fit(H, one_hot(y), weights).predict(H)
    assert_allclose(
        model.decision_function(X), expected, atol=1e-9 if precision == "float64" else 2e-3
    )


@pytest.mark.parametrize("n_rows", [20, 200])
def test_no_ridge_and_duplicate_rows_give_least_squares(rng, n_rows):
    X, y = np.repeat(rng.normal(size=(n_rows // 10, 30)), 10, axis=0), rng.integers(3, size=n_rows)
    model = lae.StackedClassifier(ridge=0).fit(X, y)
    expected = np.linalg.lstsq(X - X.mean(axis=0), one_hot(y) - one_hot(y).mean(axis=0))[0]
    assert_allclose(model.beta_, expected, atol=1e-8)
    assert np.isfinite(model.predict_proba(X)).all()


def test_relative_ridge_is_relative_to_the_mean_diagonal(digits):
    model = lae.make_model("elm", n_hidden=50, ridge=0.01, random_state=0).fit(*digits[:2])
    H = model.layers_[0].transform(digits[0])
    assert pytest.approx(0.01 * len(H) * H.var(axis=0).mean(), rel=1e-4) == 1 / model.C_


@pytest.mark.parametrize("n_hidden", [300, 2000])
def test_a_list_of_ridges_avoids_the_bad_ones_and_refits_on_all_rows(digits, n_hidden):
    X, y = digits[0][:380], digits[1][:380]
    ridges = [1e-9, 0.03, 1e3] if n_hidden == 300 else [0.03, 1e3]
    model = lae.make_model("elm", n_hidden=n_hidden, ridge=ridges, random_state=0).fit(X, y)
    assert model.ridge_ == pytest.approx(0.03)
    beta = model.beta_
    assert np.array_equal(beta, model.set_params(ridge=0.03).fit(X, y).beta_)


@pytest.mark.parametrize("name", ["elm", "ml-rf-c2elm", "conv-lae"])
def test_the_thread_count_does_not_change_a_small_model(digits, name):
    def beta(threads):
        with threadpool_limits(threads):
            return lae.make_model(name, n_hidden=400, random_state=0).fit(*digits[:2]).beta_

    assert np.array_equal(beta(1), beta(2))


@pytest.mark.parametrize("n_hidden", [100, 899, 3000])
def test_probabilities_are_calibrated_even_when_the_training_rows_are_fitted_exactly(
    digits, n_hidden
):
    X, y, X_test, y_test = digits
    noisy = np.where(np.arange(len(y)) % 4 == 0, np.roll(y, 3), y)
    noisy_test = np.where(np.arange(len(y_test)) % 4 == 0, np.roll(y_test, 3), y_test)
    model = lae.make_model("elm", n_hidden=n_hidden, random_state=0).fit(X, noisy)
    confidence = model.predict_proba(X_test).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(X_test, noisy_test), abs=0.09)
