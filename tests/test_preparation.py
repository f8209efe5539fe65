"""The convolutional layer's choice of preparation, its filters and its axes."""

import io

import numpy as np
import pandas as pd
import pytest
from helpers import write_image_folder
from numpy.testing import assert_allclose
from scipy import ndimage
from sklearn.decomposition import PCA

import lae
from lae.layers.axes import reducing_steps
from lae.layers.filters import most_typical
from lae.steps.program import through
from lae.steps.scaled import Scaled

SMALL = {"n_filters": (8, 12), "n_axes": 64, "random_state": 0}


@pytest.fixture(scope="module")
def glyphs(digits):
    """28 × 28, with a margin."""
    return np.pad(ndimage.zoom(digits[0][:500] * 15, (1, 2, 2), order=1), [(0,), (6,), (6,)])


def sheared(image, slant):
    return ndimage.affine_transform(image, [[1, 0], [slant, 1]], (0, -14 * slant), order=1)


TRAITS = {
    "italic": (lambda x: sheared(x, 0.5), lambda x: sheared(x, -0.1), "deskew_"),
    "left": (lambda x: np.roll(x, -3, 1), lambda x: np.roll(x, 3, 1), "deskew_"),
    "dim": (lambda x: x // 2, lambda x: x, "stretch_"),
    "on a light ground": (lambda x: x // 2 + 100, lambda x: x // 2, "stretch_"),
}


def with_trait(images, one, other):
    y = np.arange(len(images)) % 2
    return np.stack([(one, other)[k](x) for x, k in zip(images, y, strict=True)]), y


@pytest.mark.parametrize("name", ["conv-kelm", "conv-lae"])
@pytest.mark.parametrize("trait", TRAITS)
def test_what_tells_the_classes_apart_is_kept(glyphs, name, trait):
    *changes, setting = TRAITS[trait]
    X, y = with_trait(glyphs, *changes)
    model = lae.make_model(name, n_hidden=300, **SMALL).fit(X[:300], y[:300])
    assert getattr(model.layers_[0], setting) is not True
    assert model.score(X[300:], y[300:]) > 0.97


def test_fine_detail_gets_a_larger_canvas(rng):
    noise = rng.integers(256, size=(160, 112, 112), dtype=np.uint8)
    coarse = ndimage.zoom(rng.integers(200, size=(160, 14, 14)), (1, 8, 8), order=1)
    X, y = with_trait(noise, lambda x: ndimage.gaussian_filter(x, 0.7), lambda x: x)
    X = (coarse + X // 8).astype(np.uint8)
    model = lae.make_model("conv-kelm", **SMALL).fit(X[:100], y[:100])
    assert model.layers_[0].canvas_[0] > 28 and model.score(X[100:], y[100:]) > 0.97


def test_what_is_only_a_nuisance_is_removed(glyphs, digits, rng):
    X = np.stack([np.roll(x * rng.uniform(0.1, 1), rng.integers(-5, 6, 2), (0, 1)) for x in glyphs])
    layer = lae.ConvAutoencoderLayer(**SMALL).fit(X, digits[1][:500])
    assert layer.stretch_ and layer.deskew_ and layer.canvas_ == (28, 28)


def test_a_real_target_counts_too_and_a_given_setting_stays(glyphs, rng):
    shifts = rng.uniform(-4, 4, len(glyphs))
    X = np.stack([ndimage.shift(x, (0, s), order=1) for x, s in zip(glyphs, shifts, strict=True)])
    assert lae.ConvAutoencoderLayer(**SMALL).fit(X, shifts).deskew_ is False
    assert lae.ConvAutoencoderLayer(deskew=True, **SMALL).fit(X, shifts).deskew_ is True
    assert lae.ConvAutoencoderLayer(**SMALL).fit(X).preparation_ == (True, True, (28, 28))


@pytest.mark.parametrize(("learned", "given"), [(1, 255), (255, 1)])
def test_a_model_of_brightness_refuses_another_scale(glyphs, learned, given):
    X, y = with_trait(glyphs[:100], *TRAITS["dim"][:2])
    model = lae.make_model("conv-kelm", **SMALL).fit(X / learned, y)
    for use in model.predict, model.layers_[0].transform, lambda X: model.partial_fit(X, y):
        with pytest.raises(ValueError, match="scale them in the same way"):
            use(X / given)
    assert model.predict(np.zeros((1, 28, 28))).shape == (1,)


@pytest.mark.parametrize("divisor", [1, 255])
def test_the_command_prints_its_choice_and_reads_files_in_that_way(run, glyphs, tmp_path, divisor):
    X, y = with_trait(glyphs[:200], *TRAITS["dim"][:2])
    np.savez(tmp_path / "set.npz", X=X[:160] / divisor, y=y[:160])
    write_image_folder(tmp_path / "new", X[160:], y[160:])
    assert "brightness kept" in run("train", tmp_path / "set.npz", "-o", tmp_path / "m.npz")[1]
    for label in 0, 1:
        out = run("predict", tmp_path / "m.npz", tmp_path / "new" / str(label))[1]
        assert (pd.read_csv(io.StringIO(out))["label"] == label).all()


@pytest.mark.parametrize("precision", ["int8", "float64"])
def test_the_axes_are_scikit_learns_partly_whitened(rng, precision):
    X = rng.normal(size=(600, 60)) * 0.75 ** np.arange(60) @ np.linalg.qr(rng.random((60, 60)))[0]
    found = through(reducing_steps(Scaled(X), 5, 10, precision), Scaled(X), np.float64).values()
    expected = (pca := PCA(5)).fit_transform(X) * pca.explained_variance_**-0.28
    expected /= np.sqrt(np.square(expected).sum(axis=1).mean())
    assert_allclose(np.abs(found), np.abs(expected), atol=0.05 if precision == "int8" else 1e-3)


def test_one_filter_is_taken_from_each_group_of_like_ones():
    directions = np.array([[1, 0.1], [1, 0], [-1, 0.1], [0, 1], [0, -2]])
    assert most_typical(directions @ directions.T, 2) == [1, 3]
