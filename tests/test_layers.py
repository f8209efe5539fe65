import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.signal import correlate2d
from scipy.special import expit
from sklearn.linear_model import Ridge

import lae
from lae.layers import fields
from lae.layers.autoencode import Autoencoder, Fields
from lae.steps.dense import Scaling
from lae.steps.maps import Deskew, blur_matrix
from lae.steps.scaled import Scaled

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
    W, _ = autoencoder.weights(Scaled(X), np.arange(200), 5, np.random.default_rng(1), layout)
    encoder = autoencoder._random_encoder(
        Scaled(np.zeros((1, 12))), 5, np.random.default_rng(1), layout
    ).steps[1]
    for field in np.unique(of_node):
        zeroed, nodes = X * masks[:, field], of_node == field
        H = expit(zeroed @ encoder.W[:, nodes] + encoder.bias[nodes])
        assert_allclose(
            W[:, nodes], Ridge(0.3 * 200 * H.var(axis=0).mean()).fit(H, zeroed).coef_, atol=1e-9
        )


@pytest.mark.parametrize("n_nodes", [5, 30])
def test_orthogonal_encoder(rng, n_nodes):
    encoder = (
        Autoencoder(Scaling(False), 1.0, 1.0, 1.0, True, "float64")
        ._random_encoder(Scaled(np.zeros((1, 12))), n_nodes, rng, None)
        .steps[1]
    )
    product = encoder.W.T @ encoder.W if n_nodes < 12 else encoder.W @ encoder.W.T
    assert_allclose(product / product[0, 0], np.eye(len(product)), atol=1e-12)
    assert encoder.bias @ encoder.bias == pytest.approx(1)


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
    assert Deskew()(Scaled(image), np.float32).codes[0, :, 13:16].sum() > 0.98 * image.sum()


def one_stage(n_filters, grid, **settings):
    stage = {"filter_size": (3,), "threshold": (0.5,), "whitening_floor": (1,)}
    return lae.ConvAutoencoderLayer((n_filters,), grid=(grid,), **stage | settings)


@pytest.mark.parametrize("precisions", [("int8", "int8"), ("float64", "int8"), ("int8", "float64")])
def test_a_convolution_above_another_takes_its_maps_as_they_are(digits, precisions):
    X, y, X_test, y_test = digits
    # 8 × 8 × 16 values would also make a square picture.
    layers = [one_stage(8, 8, precision=precisions[0]), one_stage(24, 3, precision=precisions[1])]
    model = lae.StackedClassifier(layers, random_state=0).fit(X, y)
    lower, upper = model.layers_
    assert (upper.image_shape_, upper.output_shape_) == ((8, 8, 16), (3, 3, 48))
    assert model.score(X_test, y_test) > 0.97
    maps = lower.transform(X_test[:5]).reshape(5, 8, 8, 16)
    features = upper.transform(maps)
    scores = features @ model.beta_ + model.intercept_
    assert_allclose(scores, model.decision_function(X_test[:5]), atol=1e-4)
    if precisions[1] == "float64":
        filters, pool = upper.filters_[0][:, 0].reshape(3, 3, 16), blur_matrix(3, 6, 0.55)
        response = sum(correlate2d(maps[0, ..., c], filters[..., c], "valid") for c in range(16))
        rectified = ((response - upper.thresholds_[0][0, 0]) * upper.scales_[0][0, 0]).clip(0)
        expected = np.sqrt(pool @ rectified @ pool.T) / 127
        assert_allclose(features[0].reshape(3, 3, 48)[..., 0], expected, atol=1e-3)


def test_a_filter_larger_than_the_map_below_is_refused(digits):
    with pytest.raises(ValueError, match="filter_size of 3 does not fit in a map of side 2"):
        lae.StackedClassifier([one_stage(4, 2), one_stage(4, 1)]).fit(*digits[:2])


def test_a_local_layer_above_a_convolution_sees_rectangles_of_its_map(digits):
    layers = [one_stage(4, 8), lae.LocalAutoencoderLayer(20, precision="float64")]
    local = lae.StackedClassifier(layers, random_state=0).fit(*digits[:2]).layers_[1]
    assert local.image_shape_ == (8, 8, 8)
    centres = (np.arange(8) + 0.5) / 8
    for weights, (top, left, bottom, right) in zip(local.W_.T, local.rectangles_, strict=True):
        down, across = (
            (top <= centres) & (centres <= bottom),
            (left <= centres) & (centres <= right),
        )
        assert np.array_equal(weights.reshape(8, 8, 8).any(axis=2), np.outer(down, across))
