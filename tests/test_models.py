import copy
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import lae


def small(name, **params):
    return lae.make_model(name, **{"n_hidden": 300, "random_state": 0, **params})


@pytest.mark.parametrize("name", lae.MODELS)
def test_every_model_reads_digits_in_both_arithmetics(digits, name):
    X, y, X_test, y_test = digits
    scores = [small(name, precision=p).fit(X, y).score(X_test, y_test) for p in ("int8", "float64")]
    assert min(scores) > 0.965
    assert scores[0] == pytest.approx(scores[1], abs=0.01)


@pytest.mark.parametrize("name", ["elm", "rf-c2elm", "conv-lae"])
@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X / 255,
        lambda X: (X / 16).astype(np.float16),
        lambda X: X / 8 - 1,
        lambda X: X.astype(np.uint16) * 4000,
        lambda X: X.astype(np.int8) - 100,
        lambda X: X * 1e-3 + 1e6,
        lambda X: X * 1e-12,
        lambda X: np.asfortranarray(X.reshape(len(X), -1)),
    ],
)
def test_the_pixels_type_and_range_do_not_matter(digits, name, convert):
    X, y, X_test = digits[0][:400], digits[1][:400], digits[2][:300]
    expected = small(name).fit(X, y).predict(X_test)
    assert np.mean(small(name).fit(convert(X), y).predict(convert(X_test)) == expected) > 0.985


@pytest.mark.parametrize("name", lae.MODELS)
def test_degenerate_data_gives_finite_scores(rng, name):
    y = np.arange(40) % 20
    blank_border = np.pad(rng.random((40, 2, 2)), ((0, 0), (5, 5), (9, 9)))
    for X in np.zeros((40, 5, 7)), np.full((40, 5, 7), 0.3), blank_border:
        assert np.isfinite(small(name, n_hidden=7).fit(X, y).predict_proba(X)).all()


@pytest.mark.parametrize("name", ["rf-c2elm", "conv-lae"])
def test_colour_alone_tells_classes_apart(rng, name):
    X, y = rng.integers(0, 100, (150, 6, 9, 3), np.uint8), np.arange(150) % 3
    X[np.arange(150), :, :, y] += 60
    model = small(name, image_shape=(6, 9, 3)).fit(X[:90].reshape(90, -1), y[:90])
    assert model.score(X[90:], y[90:]) == 1


def test_any_number_of_layers(digits):
    model = small("ml-rf-c2elm", n_hidden=(200, 150, 300)).fit(*digits[:2])
    assert [layer.W_.shape for layer in model.layers_] == [(64, 200), (200, 150), (150, 300)]
    assert model.score(*digits[2:]) > 0.95


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_hidden": 0}, "n_hidden"),
        ({"n_hidden": 2.5}, "n_hidden"),
        ({"ridge": -1}, "ridge"),
        ({"ridge": []}, "ridge"),
        ({"C": 0}, "C must"),
        ({"precision": "half"}, "precision"),
        ({"activation": "swish"}, "activation"),
        ({"image_shape": (3, 5)}, "image_shape"),
        ({"n_hiden": 5}, "n_hiden"),
        ({"n_copies": 1, "ridge": [1, 2]}, "held out"),
    ],
)
def test_bad_settings_are_named(digits, params, message):
    with pytest.raises(ValueError, match=message):
        small("rf-c2elm", **params).fit(*digits[:2])


def test_image_shapes_are_checked(digits, rng):
    with pytest.raises(ValueError, match="image_shape"):
        small("rf-c2elm").fit(rng.random((20, 200)), np.arange(20) % 2)
    with pytest.raises(ValueError, match=r"\(4, 16\)"):
        small("elm").fit(*digits[:2]).predict(digits[2].reshape(-1, 4, 16))


def test_an_impossible_request_is_refused_with_its_size(digits):
    with pytest.raises(MemoryError, match=r"needs about [\d,.]+ GB"):
        small("elm", n_hidden=10**9).fit(*digits[:2])


def test_a_second_fit_starts_afresh(digits):
    X, y, X_test, y_test = digits
    model = small("c2elm", n_copies=1).fit(X_test[:, :4], y_test % 3).fit(X, y)
    assert np.array_equal(model.beta_, clone(model).fit(X, y).beta_)


def test_distorted_copies_help_when_images_are_few(digits):
    X, y, X_test, y_test = digits
    scores = [
        small("elm", n_copies=n, distortion=0.12).fit(X[:30], y[:30]).score(X_test, y_test)
        for n in (0, 30)
    ]
    assert scores[1] > scores[0]


@pytest.mark.parametrize("name", ["elm", "ml-rf-c2elm"])
def test_a_sorted_stream_gives_the_readout_of_one_fit(digits, name):
    X, y = digits[:2]
    streamed = small(name).fit_layers(X, y)
    for label in range(10):
        streamed.partial_fit(X[y == label], y[y == label])
    assert np.array_equal(streamed.beta_, small(name).fit(X, y).beta_)


def test_layers_never_learn_from_a_first_batch_that_lacks_classes(digits):
    X, y = digits[:2]
    with pytest.raises(ValueError, match=r"lacks the classes \[1, 2"):
        small("c2elm").partial_fit(X[y == 0], y[y == 0], classes=range(10))


def test_an_undeclared_class_is_named_and_changes_nothing(digits):
    X, y = digits[:2]
    model = small("c2elm").partial_fit(X[y < 9], y[y < 9], classes=range(9))
    untouched = copy.deepcopy(model)
    with pytest.raises(ValueError, match=r"\[9\]"):
        model.partial_fit(X, y)
    assert np.array_equal(model.beta_, untouched.beta_)


def test_partial_fit_keeps_no_view_of_a_reused_buffer(rng):
    X, y = rng.normal(size=(400, 5)), np.arange(400) % 3
    model, buffer = lae.StackedClassifier(), np.empty((200, 5))
    for batch in slice(200), slice(200, 400):
        buffer[:] = X[batch]
        model.partial_fit(buffer, y[batch], classes=range(3))
    assert_allclose(model.beta_, clone(model).fit(X, y).beta_)


def test_a_memory_mapped_array_is_not_copied(digits, tmp_path):
    X = np.lib.format.open_memmap(tmp_path / "X.npy", "w+", np.float32, (899 * 670, 8, 8))
    X.reshape(670, 899, 8, 8)[:] = digits[0]
    y = np.tile(digits[1], 670)
    tracemalloc.start()
    model = small("c2elm", n_hidden=64).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 3
    assert model.score(*digits[2:]) > 0.9


def test_class_weights_equal_sample_weights(digits):
    X, y = digits[:2]
    by_class = small("elm", class_weight={3: 20}).fit(X, y)
    assert_allclose(by_class.beta_, small("elm").fit(X, y, np.where(y == 3, 20, 1)).beta_)


def test_pipelines_grid_search_frames_and_string_labels(digits):
    X, y = (
        pd.DataFrame(digits[0].reshape(-1, 64)).add_prefix("p"),
        pd.Series(digits[1]).map("n{}".format),
    )
    pipeline = make_pipeline(lae.LocalAutoencoderLayer(random_state=0), lae.StackedClassifier())
    search = GridSearchCV(pipeline, {"localautoencoderlayer__n_hidden": [5, 200]}, cv=2).fit(X, y)
    assert search.best_params_ == {"localautoencoderlayer__n_hidden": 200}
    stacked = lae.StackedClassifier(
        [PCA(20), lae.RandomLayer(200, scaling="columns")], random_state=0
    )
    assert stacked.fit(X, y).score(X, y) > 0.98


@pytest.mark.parametrize("name", lae.MODELS)
@pytest.mark.parametrize("copies", [1, 3])
def test_one_row_a_class_is_enough_to_learn_from(digits, name, copies):
    X, y, X_test, y_test = digits
    rows = np.unique(y, return_index=True)[1].repeat(copies)
    assert small(name).fit(X[rows], y[rows]).score(X_test, y_test) > 0.5
