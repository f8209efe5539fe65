import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.signal import correlate2d
from scipy.special import expit
from sklearn.linear_model import Ridge

import lae
from lae.coded import Coded
from lae.layers import fields
from lae.layers.autoencode import Autoencoder, Fields
from lae.projection import Scaling
from lae.warp import blur_matrix, deskewed

FORMULAS = {
    "sigmoid": expit,
    "tanh": np.tanh,
    "relu": lambda z: z.clip(0),
    "relu6": lambda z: z.clip(0, 6),
}


@pytest.mark.parametrize("activation", FORMULAS)
@pytest.mark.parametrize("scaling", ["image", "centred-image", "centre", "columns", "none"])
def test_a_layer_is_its_formula_to_half_a_step(digits, activation, scaling):
    X = digits[0].reshape(-1, 64)
    layer = lae.RandomLayer(70, activation=activation, scaling=scaling, random_state=0).fit(X)
    S = X.astype(float)
    if "image" in scaling:
        S = (S - S.mean(axis=1, keepdims=True)) / S.std(axis=1, keepdims=True)
    if scaling not in ("image", "none"):
        S = S - S.mean(axis=0)
    if scaling == "columns":
        S /= np.where(S.std(axis=0) > 0, S.std(axis=0), 1)
    span = {"sigmoid": 1, "tanh": 2, "relu": 0, "relu6": 6}[activation]
    assert_allclose(
        layer.transform(X), FORMULAS[activation](S @ layer.W_ + layer.b_), atol=span / 254 + 1e-4
    )


@pytest.mark.parametrize("local", [False, True])
def test_autoencoder_equals_one_ridge_regression_for_each_field(rng, local):
    X = rng.normal(size=(200, 12))
    of_node = np.array([0, 0, 0, 1, 1]) * local
    masks = np.c_[np.arange(12) < 7, np.arange(12) > 4] | (not local)
    layout = Fields(of_node, masks[:, of_node]) if local else None
    autoencoder = Autoencoder(Scaling(False), 1.0, 0.3, 1.0, False, "float64")
    W, _ = autoencoder.weights(Coded(X), np.arange(200), 5, np.random.default_rng(1), layout)
    encoder = autoencoder._random_encoder(12, 5, np.random.default_rng(1), layout)
    for field in np.unique(of_node):
        zeroed, nodes = X * masks[:, field], of_node == field
        H = expit(zeroed @ encoder.W[:, nodes] + encoder.b[nodes])
        assert_allclose(
            W[:, nodes], Ridge(0.3 * 200 * H.var(axis=0).mean()).fit(H, zeroed).coef_, atol=1e-9
        )


@pytest.mark.parametrize("n_nodes", [5, 30])
def test_orthogonal_encoder(rng, n_nodes):
    encoder = Autoencoder(Scaling(False), 1.0, 1.0, 1.0, True, "float64")._random_encoder(
        12, n_nodes, rng, None
    )
    product = encoder.W.T @ encoder.W if n_nodes < 12 else encoder.W @ encoder.W.T
    assert_allclose(product / product[0, 0], np.eye(len(product)), atol=1e-12)
    assert encoder.b @ encoder.b == pytest.approx(1)


def test_a_class_block_learns_from_its_class_alone(rng):
    X, y = np.zeros((400, 16)), np.repeat([0, 1], 200)
    X[:200, :8], X[200:, 8:] = rng.normal(size=(2, 200, 8))
    layer = lae.AutoencoderLayer(
        9, by_class=True, pooled_block=True, scaling="none", random_state=0
    ).fit(X, y)
    assert layer.node_classes_.tolist() == [0] * 3 + [1] * 3 + [-1] * 3
    assert not layer.W_[8:, :3].any() and not layer.W_[:8, 3:6].any()
    assert layer.W_[:8, 6:].any() and layer.W_[8:, 6:].any()


@pytest.mark.parametrize("kind", [lae.LocalAutoencoderLayer, lae.PatchLayer])
def test_local_weights_fill_their_rectangle_in_all_channels(rng, kind):
    X, y = rng.integers(0, 256, (90, 10, 20, 3), np.uint8), np.arange(90) % 3
    layer = kind(30, precision="float64", random_state=0).fit(X, y)
    for weights, (top, left, bottom, right) in zip(layer.W_.T, layer.rectangles_, strict=True):
        rows, columns = (np.arange(10) + 0.5) / 10, (np.arange(20) + 0.5) / 20
        inside = np.outer((top <= rows) & (rows <= bottom), (left <= columns) & (columns <= right))
        assert np.array_equal(weights.reshape(10, 20, 3) != 0, np.dstack([inside] * 3))


def test_a_second_local_layer_sees_the_nodes_centred_in_its_rectangle(digits):
    first, second = (
        lae.make_model("ml-rf-c2elm", n_hidden=(400, 40), random_state=0).fit(*digits[:2]).layers_
    )
    for weights, rectangle in zip(second.W_.T, second.rectangles_, strict=True):
        inside = ((rectangle[:2] <= first.positions_) & (first.positions_ <= rectangle[2:])).all(
            axis=1
        )
        assert weights.any()
        assert not (inside.any() and weights[~inside].any())


def test_a_fixed_number_of_rectangles(digits):
    layer = lae.LocalAutoencoderLayer(1000, n_fields=4, random_state=0).fit(*digits[:2])
    assert len(np.unique(layer.rectangles_, axis=0)) == 40


@given(total=st.integers(0, 1000), shares=st.lists(st.floats(0.01, 1), min_size=1, max_size=30))
def test_nodes_are_shared_in_proportion(total, shares):
    counts = fields.share_out(total, np.array(shares))
    assert counts.sum() == total
    assert_allclose(counts, total * np.array(shares) / sum(shares), atol=1 + 1e-9)


@pytest.mark.parametrize(
    ("precision", "tolerance"), [("float64", 1e-4), ("int8", 0.5 / 127 + 1e-3)]
)
def test_convolution_equals_scipy(rng, precision, tolerance):
    X = rng.integers(0, 256, (20, 12, 12), np.uint8)
    X[:, 0, :2] = 0, 255
    layer = lae.ConvAutoencoderLayer(
        (2,),
        filter_size=(3,),
        grid=(4,),
        threshold=(0.5,),
        whitening_floor=(1,),
        deskew=False,
        canvas=(12, 12),
        precision=precision,
        random_state=0,
    ).fit(X)
    features, pool = layer.transform(X)[3].reshape(4, 4, 2, 2), blur_matrix(4, 10, layer.pool_width)
    for sign, index in np.ndindex(2, 2):
        response = correlate2d(
            X[3].astype(float), layer.filters_[0][:, index].reshape(3, 3), "valid"
        )
        rectified = (
            (response - layer.thresholds_[0][sign, index]) * layer.scales_[0][sign, index]
        ).clip(0)
        expected = np.sqrt(pool @ rectified @ pool.T) / 127
        assert_allclose(features[:, :, sign, index].clip(0, 1), expected.clip(0, 1), atol=tolerance)


def test_deskewing_stands_a_slanted_stroke_upright():
    image = np.zeros((1, 29, 29, 1), np.float32)
    image[0, np.arange(6, 22), np.arange(6, 22) // 2 + 3] = 1
    assert deskewed(image)[0, :, 13:16].sum() > 0.98 * image.sum()
