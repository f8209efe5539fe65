"""A fit completes or leaves no trace, and reading a model never changes it."""

import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_approximation import RBFSampler
from sklearn.pipeline import make_pipeline

import lae
from lae.layers.dense import DenseLayer
from lae.ridge.gram import Gram
from lae.selftaught.cost import SparseCost


def at_once(*tasks):
    barrier = threading.Barrier(len(tasks), timeout=60)
    with ThreadPoolExecutor(len(tasks)) as pool:
        return list(pool.map(lambda task: (barrier.wait(), task())[1], tasks))


def interrupt_after(monkeypatch, owner, method):
    real = getattr(owner, method)

    def interrupted(*args):
        real(*args)
        raise KeyboardInterrupt

    monkeypatch.setattr(owner, method, interrupted)


@pytest.fixture
def many(digits, rng):
    """More rows than one batch holds."""
    X, y = np.tile(digits[0], (10, 1, 1)), np.tile(digits[1], 10)
    return X + rng.integers(3, size=X.shape, dtype=np.uint8), y


@pytest.mark.parametrize("ridge", ["auto", [1e-3, 0.1]])
def test_threads_that_predict_after_partial_fit_get_the_one_answer(digits, many, ridge):
    for _ in range(4):
        model = lae.make_model("elm", n_hidden=400, ridge=ridge, random_state=0)
        model.partial_fit(many[0][:7000], many[1][:7000], classes=range(10))
        expected = copy.deepcopy(model).predict_proba(digits[2])
        for found in at_once(*[lambda model=model: model.predict_proba(digits[2])] * 4):
            assert np.array_equal(found, expected)


def test_predicting_during_a_fit_uses_the_old_model_or_the_new(digits):
    X, y, X_test, _ = digits
    model = lae.make_model("elm", n_hidden=100, random_state=0)
    sets = [(X[:200], y[:200] % 3), (X, y + 10)]
    right = [model.fit(*each).predict(X_test).tolist() for each in sets]
    _, seen = at_once(
        lambda: [model.fit(*each) for each in sets * 10],
        lambda: [model.predict(X_test).tolist() for _ in range(100)],
    )
    assert all(answer in right for answer in seen)


def test_threads_that_add_rows_lose_none(digits):
    X, y = digits[:2]
    model = lae.make_model("elm", n_hidden=100, random_state=0).fit_layers(X, y)
    at_once(*[lambda i=i: model.partial_fit(X[i::4], y[i::4]) for i in range(4)])
    assert np.array_equal(model.beta_, clone(model).fit(X, y).beta_)


def test_an_interrupted_first_fit_leaves_the_model_unfitted(many, monkeypatch, tmp_path):
    model = lae.make_model("elm", n_hidden=100)
    interrupt_after(monkeypatch, Gram, "_add_batch")
    with pytest.raises(KeyboardInterrupt):
        model.fit(*many)
    with pytest.raises(NotFittedError):
        lae.save(model, tmp_path / "m.npz")


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_an_interrupted_later_fit_leaves_the_model_as_it_was(digits, many, monkeypatch, method):
    model = lae.make_model("elm", n_hidden=100, n_copies=1, random_state=0).fit(*digits[:2])
    untouched = copy.deepcopy(model)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_after(patch, Gram, "_add_batch")
        getattr(model, method)(*many)
    found, expected = (
        m.partial_fit(*digits[2:]).predict_proba(many[0]) for m in (model, untouched)
    )
    assert np.array_equal(found, expected)


@pytest.mark.parametrize(
    ("transformer", "owner", "method"),
    [
        (lae.RandomLayer(9), DenseLayer, "_learn_scaling"),
        (lae.SparseAutoencoder(3, max_iter=2), SparseCost, "start"),
    ],
)
def test_an_interrupted_transformer_is_as_it_was(digits, monkeypatch, transformer, owner, method):
    X = digits[0]
    expected = transformer.fit(X).transform(X)
    interrupt_after(monkeypatch, owner, method)
    with pytest.raises(KeyboardInterrupt):
        transformer.fit(X[:, :4])
    assert np.array_equal(transformer.transform(X), expected)


def test_a_list_of_ridges_set_too_late_is_refused(rng):
    X, y = rng.normal(size=(200, 3)), rng.normal(size=200)
    model = lae.ELMRegressor(20).fit(X, y)
    expected = model.predict(X)
    with pytest.raises(ValueError, match="set the list before the first batch"):
        model.set_params(ridge=[0.1, 1]).partial_fit(X, y)
    assert np.array_equal(model.predict(X), expected)
    with pytest.raises(ValueError, match="set the list before the first batch"):
        lae.ELMRegressor(20).partial_fit(X, y).set_params(ridge=[0.1, 1]).predict(X)


def test_a_model_with_no_layers_can_be_inspected(digits):
    model = lae.StackedClassifier().fit(*digits[:2])
    assert "beta_" in dir(model) and not hasattr(model, "W_")
    assert "StackedClassifier" in model._repr_html_()


def test_a_pipeline_as_a_layer_is_seeded(digits):
    model = lae.StackedClassifier([make_pipeline(PCA(9), RBFSampler(gamma=1e-3))], random_state=0)
    assert np.array_equal(clone(model).fit(*digits[:2]).beta_, model.fit(*digits[:2]).beta_)


@pytest.mark.parametrize("transformer", [PCA(30), lae.RandomLayer(200)])
def test_a_frozen_layer_is_used_as_it_is(digits, transformer):
    X, X_test = (part.reshape(-1, 64) for part in digits[::2])
    before = pickle.dumps(transformer.fit(X_test).transform(X))
    model = lae.StackedClassifier([FrozenEstimator(transformer)]).fit(X, digits[1])
    assert model.score(X_test, digits[3]) > 0.9
    assert pickle.dumps(model.layers_[0].transform(X)) == before
