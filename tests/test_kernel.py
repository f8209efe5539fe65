"""The kernel readout, and its choice of rows."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.datasets import make_blobs, make_moons
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

import lae
from lae.ridge import candidates, draw, scout
from lae.ridge.kernel import Kernelised
from lae.ridge.rows import Rows
from lae.steps.scaled import Scaled

SMALL = {"n_filters": (6, 12), "n_axes": 64, "stretch": True, "deskew": False, "random_state": 0}


@settings(max_examples=10)
@given(seed=st.integers(0, 999), n_rows=st.sampled_from([3, 60, 1100]), weighted=st.booleans())
def test_the_regressor_is_scikit_learns_kernel_ridge(seed, n_rows, weighted):
    rng = np.random.default_rng(seed)
    X, Y, new = (rng.normal(size=size) for size in ((n_rows, 4), (n_rows, 2), (9, 4)))
    weights = rng.uniform(0.1, 3, n_rows) if weighted else None
    model = lae.KernelELMRegressor(gamma=0.7, C=5).fit(X, Y, weights)
    scaled, mean = model.layers_[0].transform, np.average(Y, axis=0, weights=weights)
    peer = KernelRidge(1 / 5, kernel="rbf", gamma=model.gamma_).fit(scaled(X), Y - mean, weights)
    assert_allclose(model.predict(new), peer.predict(scaled(new)) + mean, atol=1e-8)


@pytest.mark.parametrize("precision", ["int8", "float32", "float64"])
def test_conv_kelm_follows_the_dense_formula(digits, precision):
    even = np.concatenate([np.flatnonzero(digits[1] == k)[:15] for k in range(10)])  # no offsets
    X, y, X_test = digits[0][even], digits[1][even], digits[2][:50]
    model = lae.make_model("conv-kelm", precision=precision, **SMALL).fit(X, y)
    H, H_test = (model.layers_[0].transform(part).astype(float) for part in (X, X_test))
    T = np.eye(10)[y]
    assert model.gamma_ == pytest.approx(0.3 / H.var(axis=0).sum(), rel=1e-4)
    alpha = np.linalg.solve(rbf_kernel(H, gamma=model.gamma_) + 0.05 * np.eye(150), T - T.mean(0))
    expected = rbf_kernel(H_test, H, model.gamma_) @ alpha + T.mean(axis=0)
    assert_allclose(model.decision_function(X_test), expected, atol=2e-3)
    from_attributes = rbf_kernel(H_test, model.centres_, model.gamma_) @ model.beta_
    assert_allclose(from_attributes + model.intercept_, expected, atol=2e-3)


@pytest.mark.parametrize("share", [1, 0.25])
def test_left_out_scores_are_those_of_a_fit_without_that_weight(rng, share):
    H, T, weights = rng.normal(size=(31, 3)), rng.normal(size=(31, 2)), rng.uniform(0.5, 2, 31)
    H[30] = H[0]  # it is not kept, and only its target tells it from one that is
    rows, asked = Rows(Scaled(H), T, weights), np.array([29, 25, 30])
    system = Kernelised(rows[:30], 0.4, False)
    scores = system.left_out(system.solve(0.1), rows[asked], share * weights[asked])
    for row, found in zip(asked, scores, strict=True):
        lighter = np.where(np.arange(30) == row, 1 - share, 1) * weights[:30]
        peer = KernelRidge(0.1, kernel="rbf", gamma=0.4).fit(H[:30], T[:30], lighter)
        assert_allclose(found, peer.predict(H[[row]])[0])


def overlapping(n_rows, seed):
    """With the true probabilities."""
    centres = np.array([[0, 0], [4, 0], [0, 4]])
    X, y = make_blobs(n_rows, centers=centres, random_state=seed)
    return X, y, softmax(-np.square(X[:, None] - centres).sum(axis=2) / 2, axis=1)


def test_hard_rows_are_kept_and_probabilities_stay_calibrated():
    (X, y, truth), (X_test, y_test, _) = overlapping(12_000, 0), overlapping(5000, 1)
    model = lae.KernelELMClassifier(900, scaling="centre").fit(X, y)
    scaled = model.layers_[0].transform(X)
    is_kept = np.isin(scaled @ [1, 1j], model.centres_ @ [1, 1j])
    doubt = 1 - truth.max(axis=1)
    assert is_kept.sum() == 900 and doubt[is_kept].mean() > 3 * doubt.mean()
    probabilities = model.predict_proba(X_test)
    claimed, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == y_test
    assert claimed.mean() == pytest.approx(right.mean(), abs=0.01)
    doubtful = claimed < 0.9
    assert claimed[doubtful].mean() == pytest.approx(right[doubtful].mean(), abs=0.07)


def test_the_number_of_kept_rows_follows_how_many_are_hard(monkeypatch):
    monkeypatch.setattr(draw, "FEWEST_KEPT", 100)
    monkeypatch.setattr(draw, "MOST_KEPT", 1500)
    counts = [
        len(lae.KernelELMClassifier(gamma=1, ridge=0.1).fit(*moons).beta_)
        for moons in (make_moons(4000, noise=noise, random_state=0) for noise in (0.02, 0.3, 3))
    ]
    assert counts[0] == 100 and 200 < counts[1] < 1400 and counts[2] == 1500


def test_a_row_is_as_hard_whichever_of_the_two_best_classes_it_has():
    scores = np.tile([0.7, 0.25, 0.05], (2, 1))
    right, wrong = scout.hardness(scores, np.array([0, 1]))
    assert right == wrong > 10 * scout.hardness(np.array([[0.95, 0.05, 0]]), np.array([0]))[0]


def test_the_share_of_random_labels_is_recovered(rng):
    scores = rng.normal(size=(8000, 5)) / 2
    classes = (scores / 0.1 + rng.gumbel(size=scores.shape)).argmax(axis=1)
    classes = np.where(rng.random(8000) < 0.2, rng.integers(5, size=8000), classes)
    assert scout.label_noise(scores, classes, np.ones(8000)) == pytest.approx((0.2, 0.1), rel=0.12)


def test_wrong_labels_are_left_out(digits, rng):
    X, y, X_test, y_test = digits
    wrong = rng.random(len(y)) < 0.15
    noisy = np.where(wrong, (y + rng.integers(1, 10, len(y))) % 10, y)
    model = lae.make_model("conv-kelm", **SMALL).fit(X, noisy)
    assert len(X) - len(model.beta_) == pytest.approx(wrong.sum(), rel=0.2)
    assert model.score(X_test, y_test) > 0.96


def test_a_cluster_that_the_scout_misses_is_not_taken_for_wrong_labels(rng):
    X = rng.normal(size=(2000, 2))
    classes, X[:100] = (X[:, 0] > 0).astype(int), rng.normal(size=(100, 2)) / 50 + [6, 0]
    classes[:100], order = 0, rng.permutation(2000)
    X, classes = X[order], classes[order]
    rows = Rows(Scaled(X), np.eye(2, dtype=np.int8)[classes])
    scores = np.c_[-X[:, 0], X[:, 0]].clip(-0.5, 0.5)
    judge = scout.LabelJudge(rows, scores, np.ones(2000))
    assert judge.share > 0.05 and not judge.mislabelled(rows, scores).any()


def test_a_rare_class_is_kept_whole(rng):
    X, y = rng.normal(size=(8000, 3)), np.arange(8000) < 80
    X[y, 0] += 3
    model = lae.KernelELMClassifier(600).fit(X, y)
    assert (model.beta_[:, 1] > 0).sum() >= 80
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.01, rel=0.35)


def test_a_stream_in_any_order_gives_the_bits_of_one_fit(digits, rng):
    X, y, *_ = digits
    whole = lae.make_model("conv-kelm", n_hidden=500, **SMALL).fit(X, y)
    streamed = lae.make_model("conv-kelm", n_hidden=500, **SMALL).fit_layers(X, y)
    for batch in np.array_split(rng.permutation(len(X)), 7):
        streamed = pickle.loads(pickle.dumps(streamed.partial_fit(X[batch], y[batch])))
    assert np.array_equal(streamed.beta_, whole.beta_)


def test_a_long_stream_holds_few_rows(monkeypatch):
    monkeypatch.setattr(candidates, "HELD_BYTES", 0)
    (X, y, _), (X_test, y_test, truth) = overlapping(30_000, 0), overlapping(5000, 1)
    model = lae.KernelELMClassifier(600, gamma=1, ridge=1).fit_layers(X, y)
    for batch in np.split(np.arange(30_000), 30):
        assert sum(map(len, model.partial_fit(X[batch], y[batch])._training.sums.parts)) <= 2400
    assert model.score(X_test, y_test) > np.mean(truth.argmax(axis=1) == y_test) - 0.005


def test_rows_sorted_by_class_do_no_harm_in_fit_and_get_a_warning_in_a_stream(monkeypatch):
    monkeypatch.setattr(candidates, "HELD_BYTES", 0)
    (X, y, _), (X_test, y_test, truth) = overlapping(30_000, 0), overlapping(5000, 1)
    X, y, model = X[np.argsort(y)], np.sort(y), lae.KernelELMClassifier(600, gamma=1, ridge=1)
    assert model.fit(X, y).score(X_test, y_test) > np.mean(truth.argmax(axis=1) == y_test) - 0.005
    with pytest.warns(UserWarning, match="shuffle the stream"):
        model.fit_layers(X, y).partial_fit(X[:5000], y[:5000])


@pytest.mark.parametrize("n_kept", [400, 3000])
def test_a_weight_counts_once_when_rows_are_sampled(rng, n_kept):
    X, y = rng.normal(size=(4000, 2)), np.arange(4000) % 2
    model = lae.KernelELMRegressor(n_kept, gamma=0.01, ridge=10).fit(X, y, 1 + 8 * y)
    assert model.predict(X).mean() == pytest.approx(0.9, abs=0.03)


def test_every_class_gets_a_row(rng):
    y = np.arange(600) % 60
    X = rng.normal(size=(60, 5))[y] + rng.normal(size=(600, 5)) / 100
    for n_kept in 10, 90:
        assert len(set(lae.KernelELMClassifier(n_kept).fit(X, y).predict(X))) == 60


def test_repeated_categories_with_noisy_labels_are_learned(rng):
    X = rng.integers(2, size=(2000, 3))
    truth = X.sum(axis=1) % 2
    model = lae.KernelELMClassifier().fit(X, truth ^ (rng.random(2000) < 0.1))
    assert model.predict_proba(X)[np.arange(2000), truth] == pytest.approx(0.9, abs=0.06)


def test_a_heavy_class_wins_where_classes_overlap():
    X, y, _ = overlapping(600, 0)
    plain, heavy = (lae.KernelELMClassifier(class_weight=w).fit(X, y) for w in (None, {1: 20}))
    assert (plain.predict([[1.6, -1]]), heavy.predict([[1.6, -1]])) == (0, 1)


@pytest.mark.parametrize("cycles", [1, 15])
def test_the_width_follows_the_target(cycles):
    x, between = np.linspace(0, 1, 400)[:, None], np.linspace(0.01, 0.99, 777)[:, None]
    model = lae.KernelELMRegressor().fit(x, np.sin(2 * np.pi * cycles * x[:, 0]))
    assert model.score(between, np.sin(2 * np.pi * cycles * between[:, 0])) > 0.9999


def test_features_are_scaled_unless_their_sizes_tell(rng):
    signal, noise = rng.normal(size=(400, 2)), rng.normal(size=(400, 30))
    y = np.hypot(*signal.T) > 1.2
    in_units = lae.KernelELMClassifier().fit(np.c_[signal * [1e-6, 1e3], noise[:, 0] * 1e6], y)
    embedded = lae.KernelELMClassifier().fit(np.c_[signal, noise / 100], y)
    assert in_units.layers_[0].scaling_ != "centre" == embedded.layers_[0].scaling_


@pytest.mark.parametrize("kind", [lae.KernelELMClassifier, lae.KernelELMRegressor])
def test_a_saved_or_exported_kernel_answers_alike(kind, tmp_path):
    import onnxruntime

    X, y, _ = overlapping(200, 0)
    model = kind().fit(X, y)
    lae.save(model, tmp_path / "m.npz")
    assert np.array_equal(lae.load(tmp_path / "m.npz").predict(X + 0.1), model.predict(X + 0.1))
    session = onnxruntime.InferenceSession(lae.to_onnx(model, tmp_path / "m").SerializeToString())
    assert_allclose(session.run(None, {"rows": X + 0.1})[0], model.predict(X + 0.1), atol=1e-7)


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("conv-kelm", {"n_hidden": (700, 4000)}, "rows that a kernel keeps"),
        ("conv-kelm", {"gamma": -1}, "gamma must"),
        ("conv-kelm", {"activation": "tanh"}, "no dense layer"),
        ("conv-kelm", {"deskew": "yes"}, "deskew must"),
        ("conv-kelm", {"canvas": 32}, "canvas must"),
        ("elm", {"gamma": 1}, "no kernel"),
    ],
)
def test_bad_settings_are_named(digits, name, params, message):
    with pytest.raises(ValueError, match=message):
        lae.make_model(name, **params).fit(*digits[:2])


def test_a_kernel_that_cannot_fit_is_refused_before_any_work():
    model = lae.make_model("conv-kelm", n_hidden=10**7)
    with pytest.raises(MemoryError, match="a kernel on 100,000,000 rows needs about"):
        model.check_size(model.checked_layers(), 10**8, 784, 10)


@pytest.mark.parametrize(
    "options",
    ["--ridge 0.01 1", "--copies 1", "--precision float32", "--class-weight balanced"],
)
def test_the_commands_options_work_on_the_default_model(run, tmp_path, options):
    status, out, _ = run("train", "digits", "--nodes", 500, *options.split(), "-o", tmp_path / "m")
    assert status == 0 and "trained conv-kelm" in out and "features of 500 images" in out
    assert lae.load(tmp_path / "m").score(*lae.load_dataset("digits")[2:]) > 0.97


def test_distorted_copies_do_not_upset_the_probabilities(digits):
    X, y, X_test, _ = digits
    models = (lae.make_model("conv-kelm", n_copies=n, random_state=0) for n in (0, 3))
    plain, copied = (1 - m.fit(X[:80], y[:80]).predict_proba(X_test).max(axis=1) for m in models)
    assert 0.5 < copied.mean() / plain.mean() < 1.2
