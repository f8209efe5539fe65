import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import null_space
from scipy.stats import multivariate_normal
from sklearn.linear_model import Ridge

import lae
from lae.backends import linalg as factor
from lae.ridge.evidence import most_evident, surprises
from lae.ridge.gram import Gram
from lae.ridge.left_out import left_out_scores
from lae.ridge.rows import Rows
from lae.ridge.sample import RowSample
from lae.ridge.systems import system_of
from lae.steps.scaled import Scaled


def problem(rng, n_rows, from_sums, weights=None):
    H = rng.normal(size=(n_rows, 12))
    T = H[:, -3:] @ rng.normal(size=(3, 2)) + rng.normal(size=(n_rows, 2)) * [0.01, 2]
    contents = rows = Rows(Scaled(H), T, weights)
    if from_sums:
        (contents := Gram.empty(rows)).add(rows)
    return rows, system_of(contents, fit_intercept=True, n_direct=3)


def log_likelihood(rows, target, ridge, ease):
    """Of the targets' contrasts, which have no intercept, at the likeliest level of noise."""
    H, contrasts = rows.H.codes, null_space(np.ones((1, len(rows))))
    variances = np.r_[np.ones(9), np.full(3, ease)] / ridge
    covariance = contrasts.T @ (np.eye(len(H)) + H * variances @ H.T) @ contrasts
    t = contrasts.T @ rows.T[:, target]
    noise = t @ np.linalg.solve(covariance, t) / len(t)
    return multivariate_normal(cov=noise * covariance).logpdf(t)


@pytest.mark.parametrize(("n_rows", "from_sums"), [(9, False), (9, True), (60, True)])
def test_the_evidence_is_the_gaussian_likelihood(rng, n_rows, from_sums):
    rows, system = problem(rng, n_rows, from_sums)
    points = [(0.01, 1), (1, 1), (5, 100), (300, 10)]
    found = np.array([surprises(system, system.solve(*point), n_rows) for point in points])
    expected = [[-2 * log_likelihood(rows, target, *p) for target in (0, 1)] for p in points]
    assert_allclose(found - found[0], np.subtract(expected, expected[0]), atol=1e-6)


def test_the_search_ends_near_the_likeliest_ridges(rng):
    rows, system = problem(rng, 60, from_sums=True)
    for target, solution in enumerate(most_evident(system, 1.0, 60, each=True)):
        grid = [(10.0**i, 10.0**j) for i in range(-5, 6) for j in range(i + 6)]
        best = max(log_likelihood(rows, target, *point) for point in grid)
        assert log_likelihood(rows, target, solution.ridge, solution.ease) > best - 1


@pytest.mark.parametrize(("n_rows", "from_sums"), [(9, False), (30, True)])
def test_left_out_scores_are_those_of_a_fit_without_the_row(rng, n_rows, from_sums):
    rows, system = problem(rng, n_rows, from_sums, rng.uniform(0.1, 1, n_rows))
    sample = RowSample(keeps_hidden=True).add(rows, rows.H.codes)
    seen, scores = left_out_scores(system, system.solve(2, ease=9), sample.observations())
    H = seen.rows.H.codes * np.r_[np.ones(9), np.full(3, 3)]
    for row, others in enumerate(~np.eye(n_rows, dtype=bool)):
        refit = Ridge(2).fit(H[others], seen.rows.T[others], seen.rows.weights[others])
        assert_allclose(scores[row], refit.predict(H[[row]])[0], atol=1e-9)


@pytest.mark.parametrize("precision", ["int8", "float64"])
def test_a_large_readout_from_sums_equals_scikit_learn_ridge(digits, rng, precision):
    X, y = np.tile(digits[0], (3, 1, 1)), np.tile(digits[1], 3)
    X += rng.integers(3, size=X.shape, dtype=np.uint8)
    model = lae.make_model("elm", n_hidden=1600, precision=precision, random_state=0).fit(X, y)
    H, H_test = (model.layers_[0].transform(part).astype(float) for part in (X, digits[2]))
    expected = Ridge(1 / model.C_).fit(H, np.eye(10)[y]).predict(H_test)
    assert_allclose(model.decision_function(digits[2]), expected, atol=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_no_symmetric_product_or_factor_passes_the_safe_order(rng, monkeypatch, dtype):
    monkeypatch.setattr(factor, "SAFE_ORDER", 64)
    assert max(part.stop - part.start for part in factor._blocks(150)) <= 64
    H = rng.normal(size=(150, 400)).astype(dtype)
    matrix = factor.row_products(H)
    assert_allclose(np.tril(matrix), np.tril(H @ H.T), atol=1e-3)
    assert factor.cholesky(matrix)
    assert_allclose(np.tril(matrix), np.linalg.cholesky(H @ H.T), atol=1e-3)
    assert not factor.cholesky(np.diag(np.r_[np.ones(149), -1]).astype(dtype, order="F"))


@given(order=st.integers(1, 90), rank=st.integers(0, 90))
def test_least_squares_is_the_pseudo_inverse(order, rank):
    rng = np.random.default_rng([order, rank])
    H, right_side = rng.normal(size=(order, rank)), rng.normal(size=(order, 2))
    expected = np.linalg.pinv(H).T @ np.linalg.pinv(H) @ right_side
    found = factor.least_squares(np.asfortranarray(np.tril(H @ H.T)), right_side)
    assert_allclose(found, expected, rtol=1e-5, atol=1e-7)


def test_no_ridge_needs_no_more_memory_than_was_checked_for(rng, monkeypatch):
    X, y = rng.integers(256, size=(2600, 8, 8), dtype=np.uint8), np.arange(2600) % 2
    X[1300:] = X[:1300]  # so that the matrix is singular
    checked = []
    monkeypatch.setattr("lae.estimators.size.check_memory", lambda size, *_: checked.append(size))
    tracemalloc.start()
    lae.make_model("elm", n_hidden=2500, ridge=0).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.15 * max(checked)


def test_a_ridge_that_rounding_has_cancelled_does_not_blow_the_weights_up(rng):
    H, T, ridge = rng.normal(size=(200, 6)), rng.normal(size=(200, 2)), 1e-13
    H[:, -1] = 0
    gram = Gram.empty(rows := Rows(Scaled(H), T), products_only=True)
    gram.add(rows)
    gram.panels[0][-1, -1], gram.cross[-1] = -0.9999 * ridge, 1e-9  # as rounding may leave them
    beta = system_of(gram, False).solve(ridge).beta
    assert np.allclose(beta, np.linalg.lstsq(H, T)[0], atol=1e-6)
