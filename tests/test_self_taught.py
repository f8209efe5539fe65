import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit, logsumexp
from sklearn.linear_model import LogisticRegression

import lae
from lae.selftaught.cost import SparseCost
from lae.steps.scaled import Scaled
from lae.study.self_taught import make_task


def report_cost(X, W1, W2, b1, b2, rho=0.1, decay=3e-3, beta=3):
    H = expit(X @ W1 + b1)
    mean = H.mean(axis=0)
    divergence = rho * np.log(rho / mean) + (1 - rho) * np.log((1 - rho) / (1 - mean))
    fit = np.sum((expit(H @ W2 + b2) - X) ** 2) / (2 * len(X))
    return fit + decay / 2 * (np.sum(W1**2) + np.sum(W2**2)) + beta * divergence.sum()


def test_cost_worked_by_hand():
    # Two rows, one node with activations 1/2 and 3/4, and an output of 1/2 for both.
    cost = SparseCost(np.zeros(1), 1, 0.1, 0.2, 3.0)
    value, _ = cost(Scaled(np.array([[0.0], [1.0]])), np.array([np.log(3), 0, 0, 0]))
    divergence = 0.1 * np.log(0.1 / 0.625) + 0.9 * np.log(0.9 / 0.375)
    assert value == pytest.approx(0.125 + 0.1 * np.log(3) ** 2 + 3 * divergence)


def test_gradient_equals_finite_differences(rng):
    X = rng.random((700, 5))
    cost = SparseCost(X.mean(axis=0), 3, 0.1, 3e-3, 3.0)
    theta = rng.normal(size=len(cost.start(rng)))
    numeric = approx_fprime(theta, lambda t: report_cost(X, *cost.weights(t)))
    assert_allclose(cost(Scaled(X), theta)[1], numeric, atol=1e-5)


def test_the_fit_reports_the_reports_cost_and_reaches_scipys_optimum(digits):
    X = digits[0].reshape(-1, 64) / 16
    model = lae.SparseAutoencoder(12, random_state=0).fit(X)
    weights = model.W_, model.decoder_W_, model.b_, model.decoder_b_
    assert model.cost_ == pytest.approx(report_cost(X, *weights), rel=1e-5)
    assert model.n_iter_ < 400
    cost = SparseCost(X.mean(axis=0), 12, 0.1, 3e-3, 3.0)
    best = minimize(
        lambda t: cost(Scaled(X), t),
        cost.start(np.random.default_rng(1)),
        jac=True,
        method="L-BFGS-B",
    )
    assert model.cost_ < 1.01 * best.fun
    decoded = expit(expit(X @ model.W_ + model.b_) @ model.decoder_W_ + model.decoder_b_)
    assert_allclose(model.inverse_transform(model.transform(X)), decoded, atol=1e-5)


def test_the_cap_counts_sampled_iterations_and_the_cost_is_of_all_rows(rng):
    X = rng.random((5000, 6))
    model = lae.SparseAutoencoder(3, max_iter=17, tol=0, random_state=0).fit(X)
    assert model.n_iter_ == 17 and set(model.history_[:, 1]) == {2048, 5000}
    assert model.cost_ == pytest.approx(
        report_cost(X, model.W_, model.decoder_W_, model.b_, model.decoder_b_), rel=1e-5
    )


def test_pixel_ranges(digits):
    X = digits[0][:100] * 15
    as_bytes, as_floats = (
        lae.SparseAutoencoder(4, max_iter=3, random_state=0).fit(x) for x in (X, X / 255)
    )
    assert as_bytes.cost_ == pytest.approx(as_floats.cost_, rel=1e-4)
    for wrong, message in (X.astype(float), "0 to 240"), (X / 120 - 1, "-1 to 1"):
        with pytest.raises(ValueError, match=message):
            lae.SparseAutoencoder(4).fit(wrong)


@pytest.mark.parametrize("value", [0.0, 0.5, 1.0])
def test_constant_inputs_are_finite(value):
    X = np.full((30, 9), value)
    model = lae.SparseAutoencoder(4, random_state=0).fit(X)
    assert np.isfinite(model.cost_) and np.isfinite(model.transform(X)).all()


@pytest.mark.parametrize("size", [-1e4, 1e4])
def test_saturated_nodes_are_finite(rng, size):
    cost = SparseCost(np.zeros(4, np.float32), 2, 0.1, 3e-3, 3.0)
    value, gradient = cost(Scaled(rng.random((9, 4))), np.full(22, size, np.float32))
    assert np.isfinite(value) and np.isfinite(gradient).all()


@pytest.mark.parametrize("n_classes", [2, 4])
def test_softmax_minimises_the_reports_cost(rng, n_classes):
    X, y = rng.normal(size=(80, 3)), np.arange(80) % n_classes
    X[:, 0] += y

    def cost(theta):
        scores = X @ theta.reshape(n_classes, 3).T
        return (
            np.mean(logsumexp(scores, axis=1) - scores[np.arange(80), y]) + 0.05 / 2 * theta @ theta
        )

    model, best = (
        lae.SoftmaxRegression(weight_decay=0.05).fit(X, y),
        minimize(cost, np.zeros(3 * n_classes)),
    )
    assert_allclose(model.coef_.ravel(), best.x, atol=1e-3)
    assert model.cost_ == pytest.approx(best.fun)
    if n_classes > 2:
        peer = LogisticRegression(
            C=1 / (0.05 * 80), fit_intercept=False, solver="newton-cg", tol=1e-10
        )
        assert_allclose(model.predict_proba(X), peer.fit(X, y).predict_proba(X), atol=1e-4)


def test_the_task_follows_the_exercise(digits):
    X, y = digits[:2]
    task = make_task(X, y, in_file_order=True)
    assert_allclose(task.unlabelled, X[y >= 5] / 16)
    assert np.array_equal(np.r_[task.train[1], task.test[1]], y[y < 5])
    assert len(task.train[1]) == (y < 5).sum() // 2
