"""preset="paper" against the paper's steps, written out in NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import kstest

import lae
from lae.catalog import PAPER_MODELS
from lae.layers import fields
from lae.layers.autoencode import Autoencoder


def ridge_regression(H, T, ridge):
    return np.linalg.solve(ridge * np.eye(H.shape[1]) + H.T @ H, H.T @ T)


@pytest.fixture
def encoders(monkeypatch):
    """The random weights and biases of each auto-encoder, in the order of their blocks."""
    drawn, draw = [], Autoencoder._random_encoder
    monkeypatch.setattr(lae.layers.learned, "parallel_map", lambda f, items: list(map(f, items)))
    monkeypatch.setattr(
        Autoencoder, "_random_encoder", lambda *args: drawn.append(draw(*args)) or drawn[-1]
    )
    return drawn


@pytest.mark.parametrize("name", [name for name in PAPER_MODELS if name != "rf-elm"])
def test_each_model_follows_the_text(digits, encoders, name):
    X, y = digits[0].reshape(-1, 64), digits[1]
    depth = len(lae.MODELS[name].layers)
    ridges = dict([("R1", 3.0), ("R2", 0.5)][: depth * (name != "elm")])
    model = lae.make_model(
        name, preset="paper", n_hidden=(50, 90)[-depth:], R3=0.1, random_state=0, **ridges
    ).fit(X, y)
    H = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    positions = lae.support.images.pixel_positions((8, 8, 1))
    uniform = []
    for layer, ridge in zip(model.layers_, (3.0, 0.5), strict=False):
        blocks = []
        while name != "elm" and (node := sum(map(len, blocks))) < layer.n_hidden:
            affine = encoders.pop(0).steps[1]
            A, b = affine.weights, affine.bias
            if name == "ml-elm":
                square = A.T @ A if len(A) >= len(b) else A @ A.T
                assert_allclose(square, np.eye(len(square)), atol=1e-12)
                assert b @ b == pytest.approx(1)
            else:
                uniform += [*A.ravel(), *b]
            rows = H if (label := layer.node_classes_[node]) < 0 else H[y == label]
            if "rf" in name:
                rows = rows * fields.columns_inside(layer.rectangles_[[node]], positions).T
            blocks.append(ridge_regression(expit(rows @ A + b), rows, ridge))
        if blocks:
            assert_allclose(layer.W_, np.vstack(blocks).T, atol=1e-8)
        else:
            uniform += [*layer.W_.ravel()]
        assert not layer.b_.any() if name == "ml-elm" else 0.8 < np.abs(layer.b_).max() <= 1
        H, positions = expit(H @ layer.W_ + layer.b_), layer.positions_
    assert not encoders
    if name != "ml-elm":
        assert np.abs(uniform).max() <= 1 and kstest(uniform, "uniform", (-1, 2)).pvalue > 0.001
    expected = H @ ridge_regression(H, np.eye(10)[y], 0.1)
    assert_allclose(model.decision_function(X), expected, atol=1e-8)


def test_rf_elm_copies_image_content_with_one_factor(digits):
    model = lae.make_model("rf-elm", preset="paper", n_hidden=20, gain=0.25).fit(*digits[:2])
    X = digits[0].reshape(-1, 64)
    X = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    inside = fields.columns_inside(
        model.layers_[0].rectangles_, lae.support.images.pixel_positions((8, 8, 1))
    )
    for column, mask in zip(model.W_.T, inside.T, strict=True):
        assert np.abs(0.25 * X * mask - column).max(axis=1).min() < 1e-6


def test_an_auto_encoder_in_batches_equals_one_that_takes_its_rows_at_once(digits, monkeypatch):
    X, y = np.tile(digits[0], (8, 1, 1)), np.tile(digits[1], 8)
    model = lae.make_model("elm-ae", preset="paper", n_hidden=30, random_state=0)
    whole = model.fit(X, y).W_
    monkeypatch.setattr(lae.layers.autoencode, "WHOLE_BYTES", 0)
    assert_allclose(model.fit(X, y).W_, whole, atol=1e-10)


def test_a_literal_layer_in_integers_is_close_to_one_in_floats(digits):
    exact, rounded = (
        lae.AutoencoderLayer(30, literal=True, ae_ridge=100, precision=precision, random_state=0)
        .fit(digits[0])
        .W_
        for precision in ("float64", "int8")
    )
    assert np.linalg.norm(rounded - exact) < 0.05 * np.linalg.norm(exact)


def test_nodes_a_rectangle_replace_the_presets_number_of_rectangles(digits):
    model = lae.make_model("rf-c2elm", preset="paper", n_hidden=400, nodes_per_field=20)
    assert len(np.unique(model.fit(*digits[:2]).layers_[0].rectangles_, axis=0)) == 20


def test_the_default_ridges_follow_the_rows(digits):
    model = lae.make_model("c2elm", preset="paper", n_hidden=300, random_state=0)
    ridges = [model.fit(digits[0][:n], digits[1][:n]).layers_[0].ae_ridge_ for n in (600, 300)]
    assert ridges[0] == pytest.approx(2 * ridges[1])
    assert model.score(*digits[2:]) > 0.85  # with as many rows as nodes


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("conv-lae", {"preset": "paper"}, "model must be one of"),
        ("elm", {"preset": "literal"}, "preset must be"),
        ("c2elm", {"R1": 1}, 'needs preset="paper"'),
        ("c2elm", {"preset": "paper", "R2": 1}, "the readout's is R3"),
        ("c2elm", {"preset": "paper", "R1": 0}, "R1 must be"),
        ("c2elm", {"preset": "paper", "R3": 1, "C": 1}, "only one of"),
    ],
)
def test_bad_settings_are_named(name, params, message):
    with pytest.raises(ValueError, match=message):
        lae.make_model(name, **params)


def test_a_saved_model_answers_alike(digits, tmp_path):
    model = lae.make_model("ml-rf-c2elm", preset="paper", n_hidden=(40, 60)).fit(*digits[:2])
    lae.save(model, tmp_path / "m.npz")
    loaded = lae.load(tmp_path / "m.npz")
    assert np.array_equal(loaded.predict_proba(digits[2]), model.predict_proba(digits[2]))
