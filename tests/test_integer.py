import os
import subprocess
import sys
from importlib.resources import files

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lae
from lae import integer, kernels
from lae.coded import Coded
from lae.gram import Gram, Rows
from lae.kernels import sources
from lae.projection import Scaling


@pytest.mark.parametrize(
    "product", [integer.integer_product, integer._kernel_product, integer._blas_product]
)
@given(
    shape=st.tuples(st.integers(1, 40), st.integers(1, 3000), st.integers(1, 40)),
    tops=st.sampled_from([(127, 127), (255, 63)]),
    extreme=st.booleans(),
)
def test_product_equals_int64(product, shape, tops, extreme):
    (n, d, k), rng = shape, np.random.default_rng(shape)
    a = rng.integers(tops[0] * extreme, tops[0] + 1, (n, d)).astype(np.uint8)
    b = rng.integers(-tops[1], tops[1] + 1, (d, k)).astype(np.int8)
    if extreme:
        b[:] = np.where(np.arange(k) % 2, tops[1], -tops[1])
    assert np.array_equal(product(a, b), a.astype(np.int64) @ b.astype(np.int64))


def upper_triangle(gram):
    full = np.zeros((len(gram.cross),) * 2)
    for part, panel in zip(gram.columns, gram.panels, strict=True):
        full[: part.stop, part] = panel
    return np.triu(full)


@given(n=st.integers(2, 300), k=st.integers(1, 300), cut=st.floats(0, 1))
def test_gram_sums_are_exact_in_any_batching_and_order(n, k, cut):
    rng = np.random.default_rng([n, k])
    H, T = rng.integers(0, 128, (n, k), np.uint8), rng.integers(0, 2, (n, 3), np.int8)
    rows = Rows(Coded(H), T)[rng.permutation(n)]
    gram = Gram(rows)
    gram.add(rows[: int(cut * n)])
    gram.add(rows[int(cut * n) :])
    wide = H.astype(np.int64)
    assert np.array_equal(upper_triangle(gram), np.triu(wide.T @ wide))
    assert np.array_equal(gram.cross, wide.T @ T) and np.array_equal(gram.h_sum, wide.sum(axis=0))


def test_gram_sums_pass_the_int32_limit():
    rows = Rows(Coded(np.full((300_000, 2), 127, np.uint8)), np.ones((300_000, 1), np.int8))
    gram = Gram(rows)
    gram.add(rows)
    assert gram.panels[0][0, 1] == 300_000 * 127**2 > 2**32


@pytest.fixture
def use_kernel(monkeypatch):
    """Overrule the race at start-up. The switch returns a list of the kernels that run after it."""
    run, ran = kernels.run, []
    monkeypatch.setattr(kernels, "run", lambda name, **args: ran.append(name) or run(name, **args))

    def switch(on):
        monkeypatch.setattr(integer, "has_integer_kernel", lambda: on)
        ran.clear()
        return ran

    return switch


@pytest.mark.parametrize("name", ["rf-c2elm", "conv-lae"])
def test_a_cpu_without_the_kernel_gives_the_same_model(name, digits, use_kernel):
    def beta(on):
        ran = use_kernel(on)
        model = lae.make_model(name, n_hidden=200, random_state=0).fit(*digits[:2])
        assert ("product" in ran) == on
        return model.beta_

    assert np.array_equal(beta(True), beta(False))


@pytest.mark.parametrize("name", sources.SOURCES)
def test_stored_kernels_match_their_source(name):
    stored = (files("lae.kernels") / f"{name}.onnx").read_bytes()
    assert onnx.load_from_string(stored) == onnx.load_from_string(sources.compile_kernel(name))


def test_training_leaves_no_telemetry_identifier(tmp_path):
    code = "import lae; lae.ELMClassifier(5).fit([[0], [1]], [0, 1])"
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=env, check=True)
    assert not list(tmp_path.rglob("*"))


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu6"])
@pytest.mark.parametrize("n_hidden", [7, 450])  # without and with the skipping of blank pixels
def test_one_kernel_scores_as_the_steps_do(activation, n_hidden, digits, use_kernel):
    ran = use_kernel(True)
    X, y, X_test, _ = digits
    X_test = np.concatenate([X_test[:300], np.zeros_like(X[:1]), np.full_like(X[:1], 9)])
    model = lae.make_model("elm", n_hidden=n_hidden, activation=activation, random_state=0)
    scores = model.fit(X, y).decision_function(X_test)
    assert f"predict_{activation}" in ran
    H = model.layers_[0].transform(X_test).astype(np.float64)
    np.testing.assert_allclose(scores, H @ model.beta_ + model.intercept_, atol=1e-5)
    singly = np.vstack([model.decision_function(image[None]) for image in X_test])
    assert np.array_equal(singly, scores) and np.array_equal(scores[-1], scores[-2])
    ran = use_kernel(False)
    assert np.array_equal(model.decision_function(X_test), scores)
    assert not {"product", f"predict_{activation}"} & set(ran)


@given(width=st.sampled_from([2, 64, 784, 70_000]), low=st.integers(0, 254), seed=st.integers(0, 9))
def test_bytes_are_standardised_as_numpy_does(width, low, seed):
    X = np.random.default_rng(seed).integers(low, 256, (3, width)).astype(np.uint8)
    X[:, :2] = low, 255
    expected = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    np.testing.assert_allclose(Scaling(True)(Coded(X), np.float64), expected, atol=1e-9)
