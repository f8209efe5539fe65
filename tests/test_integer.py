import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lae
from lae.backends import integer, onnx_runtime
from lae.backends.operations import integer_product
from lae.layers.base import Layer
from lae.ridge.gram import Gram
from lae.ridge.rows import Rows
from lae.steps import program
from lae.steps.columns import Take
from lae.steps.dense import Scaling
from lae.steps.scaled import Scaled


@pytest.mark.parametrize("product", [integer_product, partial(onnx_runtime.run, integer_product)])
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
    rows = Rows(Scaled(H, top=127), T)[rng.permutation(n)]
    gram = Gram.empty(rows)
    gram.add(rows[: int(cut * n)])
    gram.add(rows[int(cut * n) :])
    wide = H.astype(np.int64)
    assert np.array_equal(upper_triangle(gram), np.triu(wide.T @ wide))
    assert np.array_equal(gram.cross, wide.T @ T) and np.array_equal(gram.h_sum, wide.sum(axis=0))


def test_gram_sums_pass_the_int32_limit():
    rows = Rows(
        Scaled(np.full((300_000, 2), 127, np.uint8), top=127), np.ones((300_000, 1), np.int8)
    )
    gram = Gram.empty(rows)
    gram.add(rows)
    assert gram.panels[0][0, 1] == 300_000 * 127**2 > 2**32


@pytest.mark.parametrize("name", ["rf-c2elm", "conv-lae"])
def test_a_cpu_whose_blas_is_quicker_gives_the_same_model(name, digits, monkeypatch):
    def beta(kernel):
        ran = []
        monkeypatch.setattr(integer, "has_integer_kernel", lambda: kernel)
        monkeypatch.setattr(integer, "run", lambda *args: ran.append(1) or onnx_runtime.run(*args))
        model = lae.make_model(name, n_hidden=200, random_state=0).fit(*digits[:2])
        assert bool(ran) == kernel
        return model.beta_

    assert np.array_equal(beta(True), beta(False))


@pytest.mark.parametrize("name", ["rf-c2elm", "conv-lae"])
def test_a_cpu_with_a_wrong_kernel_runs_the_steps_in_numpy(name, digits, monkeypatch):
    model = lae.make_model(name, n_hidden=200, random_state=0).fit(*digits[:2])
    expected = model.decision_function(digits[2])
    monkeypatch.setattr(program, "kernel_is_exact", lambda: False)
    monkeypatch.delattr(onnx_runtime.Kernel, "__call__")
    assert np.abs(model.decision_function(digits[2]) - expected).mean() < 1e-3


def test_training_leaves_no_telemetry_identifier(tmp_path):
    code = "import lae; lae.ELMClassifier(5).fit([[0], [1]], [0, 1])"
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=env, check=True)
    assert not list(tmp_path.rglob("*"))


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu6"])
@pytest.mark.parametrize("n_hidden", [7, 450])  # without and with the skipping of blank pixels
@pytest.mark.parametrize("name", ["elm", "conv-lae"])
def test_an_image_scores_the_same_in_any_batch(name, activation, n_hidden, digits):
    X, y, X_test, _ = digits
    X_test = np.concatenate([X_test[:300], np.zeros_like(X[:1]), np.full_like(X[:1], 9)])
    model = lae.make_model(name, n_hidden=n_hidden, activation=activation, random_state=0)
    scores, H = model.fit(X, y).decision_function(X_test), X_test
    for layer in model.layers_:
        H = layer.program_(Scaled(H.reshape(302, -1)) if H is X_test else H)
    np.testing.assert_allclose(scores, H.values() @ model.beta_ + model.intercept_, atol=1e-5)
    singly = np.vstack([model.decision_function(image[None]) for image in X_test])
    assert np.array_equal(singly, scores) and np.array_equal(scores[-1], scores[-2])


@given(width=st.sampled_from([2, 64, 784, 70_000]), low=st.integers(0, 254), seed=st.integers(0, 9))
def test_bytes_are_standardised_as_numpy_does(width, low, seed):
    X = np.random.default_rng(seed).integers(low, 256, (3, width)).astype(np.uint8)
    X[:, :2] = low, 255
    expected = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    np.testing.assert_allclose(Scaling(True).values(Scaled(X)), expected, atol=1e-9)


def test_whole_bytes_as_activations_are_summed_in_floats(digits):
    class Pixels(Layer):
        precision, random_state = "int8", None

        def output_width(self, input_width):
            return input_width

        def learn_steps(self, examples, rng):
            return [Scaling(False), Take(np.arange(64))]

    X, y = digits[0] * np.uint8(15), digits[1]
    found, expected = (lae.StackedClassifier(layers).fit(X, y) for layers in ([Pixels()], []))
    np.testing.assert_allclose(found.decision_function(X), expected.decision_function(X), atol=1e-3)
