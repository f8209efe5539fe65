"""The PyTorch back end, on its CPU device and on a GPU if there is one."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

import lae
from lae.backends import devices
from lae.backends.operations import integer_product
from lae.ridge.gram import Gram
from lae.ridge.rows import Rows
from lae.steps.scaled import Scaled
from lae.support.arrays import on_host
from lae.support.keys import row_keys

torch = pytest.importorskip("torch")
NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
SMALL_CONV = {"n_filters": (6, 12), "canvas": (12, 12), "grid": (6, 3)}
SMALL_AXES = {"conv-kelm": {"n_axes": 40}}


@pytest.fixture(scope="module", params=["torch:cpu", pytest.param("cuda", marks=NO_GPU)])
def device(request):
    """Every integer product must have a shape and layout that CUDA takes."""
    multiply = torch._int_mm

    def as_on_cuda(a, b):
        assert a.dtype == b.dtype == torch.int8 and a.stride(1) == b.stride(0) == 1
        assert len(a) > 16 and min(b.shape) > 0 and not (b.shape[0] % 8 or b.shape[1] % 8)
        return multiply(a, b)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch, "_int_mm", as_on_cuda)
        yield request.param


def small(name, **params):
    settings = {"n_hidden": 133, "random_state": 0} | (SMALL_CONV if "conv" in name else {})
    return lae.make_model(name, **settings | SMALL_AXES.get(name, {}) | params)


MODELS = {name: small(name) for name in lae.MODELS} | {
    "the paper's": small("ml-rf-c2elm", preset="paper", n_hidden=(90, 120)),
    "fewer rows than nodes": small("c2elm", n_hidden=700, ridge=[0.1, 1], precision="float32"),
    "no ridge": small("elm", ridge=0, class_weight="balanced", fit_intercept=False),
    "copies in floats": small("conv-kelm", precision="float64", stretch=False, n_copies=1),
    "table": lae.ELMClassifier(50, random_state=0),
    "table kernel": lae.KernelELMClassifier(200),
    "regressor": lae.ELMRegressor(50, random_state=0),
    "kernel regressor": lae.KernelELMRegressor(),
    "foreign layer": lae.StackedClassifier([PCA(20), lae.RandomLayer(99, scaling="columns")]),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_learns_as_on_the_cpu_and_answers_alike_there(digits, device, name):
    n_rows = 200 if "conv" in getattr(MODELS[name], "model", "") else 600  # for the time's sake
    X, y, X_test, y_test = (part.reshape(len(part), -1).squeeze()[:n_rows] for part in digits)
    model, on_cpu = (clone(MODELS[name]).set_params(device=each) for each in (device, "cpu"))
    assert model.fit(X, y).score(X_test, y_test) > on_cpu.fit(X, y).score(X_test, y_test) - 0.05
    scores, one = model._scores(X_test), model._scores(X_test[:1])
    # A code that rounds the other way moves a score a little.
    assert np.abs(model.set_params(device="cpu")._scores(X_test) - scores).mean() < 2e-3
    assert_allclose(one, scores[:1], atol=0.02)
    readout = model._solve(model._sums)  # the same sums, by the CPU's solver
    assert np.abs(readout.scores(model._hidden(X_test)) - scores).mean() < 2e-3


@given(st.integers(1, 70), st.integers(1, 40), st.sampled_from([1, 3, 17, 1030]), st.integers(0, 9))
def test_an_integer_product_of_any_shape_is_exact(device, n_rows, n_terms, n_columns, seed):
    rng = np.random.default_rng(seed)
    a = rng.integers(256, size=(n_rows, n_terms), dtype=np.uint8)
    b = rng.integers(-63, 64, (n_terms, n_columns), np.int8)
    assert_array_equal(on_host(integer_product(devices.placed(a, device), b)), a.astype(int) @ b)


@pytest.mark.parametrize(("n_rows", "n_nodes"), [(1, 333), (501, 333), (9, 2100)])
def test_the_sums_of_given_codes_are_the_cpus(device, rng, n_rows, n_nodes):
    H = Scaled(rng.integers(128, size=(n_rows, n_nodes), dtype=np.uint8), top=127)
    rows = Rows(H, np.eye(3, dtype=np.int8)[rng.integers(3, size=n_rows)])
    expected, there = Gram.empty(rows), Gram.empty(rows).on(device)
    for gram, placed in (expected, rows), (there, rows.on(device)):
        gram.add(placed)
    found = there.on("cpu")
    for name in "cross", "h_sum", "t_sum", "t_squares":
        assert_array_equal(getattr(found, name), getattr(expected, name))
    for panel, other in zip(found.panels, expected.panels, strict=True):
        assert_array_equal(panel, other, strict=True)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_rows_have_the_cpus_keys(device, rng, dtype):
    rows = (rng.integers(3, size=(9, 13)) * rng.choice([-1.0, 1.0], 13)).clip(-0.0).astype(dtype)
    assert_array_equal(row_keys(devices.placed(rows, device)), row_keys(rows))


@pytest.mark.parametrize("n_hidden", [40, 400])
def test_the_readout_is_scikit_learns_ridge(digits, device, rng, n_hidden):
    X, y, weights = digits[0][:300], digits[1][:300] % 3, rng.uniform(0.9, 1, 300)
    model = small("elm", n_hidden=n_hidden, C=2, precision="float64", device=device)
    H = model.fit(X, y, weights).layers_[0].transform(X)
    assert_allclose(model.beta_, Ridge(0.5).fit(H, np.eye(3)[y], weights).coef_.T, atol=1e-8)


@pytest.mark.parametrize("name", ["elm", "conv-kelm"])
def test_rows_stream_in_batches(digits, device, monkeypatch, name):
    X, y, X_test, _ = digits
    whole = small(name, device=device).fit_layers(X, y)
    streamed, sizes, backend = pickle.loads(pickle.dumps(whole)), [], devices._backend(device)
    whole.partial_fit(X, y)
    monkeypatch.setattr(backend, "tile_numbers", 1)
    take = backend.take
    monkeypatch.setattr(
        backend, "take", lambda rows: sizes.append((rows.dtype, *rows.shape)) or take(rows)
    )
    labels = streamed.partial_fit(X, y).predict(X_test)
    assert max(size[1] for size in sizes if size[::2] == (np.uint8, 64)) == 64
    assert np.mean(labels == whole.predict(X_test)) > 0.97


def test_tensors_are_taken_and_stay_where_they_are(digits, device, monkeypatch):
    X, y, *_ = digits
    images, labels = (torch.tensor(each, device=device.removeprefix("torch:")) for each in (X, y))
    expected = small("rf-c2elm", device=device).fit(X, y)
    fetch = torch.Tensor.cpu

    def only_results(tensor):
        assert tensor.shape[1:] not in ((64,), (8, 8), (1, 8, 8)) or len(tensor) < 100
        return fetch(tensor)

    with monkeypatch.context() as patch:
        patch.setattr(torch.Tensor, "cpu", only_results)
        model = small("rf-c2elm", device=device).fit(images[:, None], labels, torch.ones(len(y)))
        assert model.score(images.half().requires_grad_(), labels) == expected.score(X, y)
        H = lae.RandomLayer(9, device=device).fit(images).transform(images)
    assert_array_equal(model.beta_, expected.beta_)
    assert H.device == images.device and H.shape == (len(X), 9)
    assert small("elm").fit(images, labels).score(images, labels) > 0.9
    with pytest.raises(ValueError, match="NaN"):
        model.predict(images / images)


def test_a_fitted_model_is_used_where_there_is_no_pytorch(digits, device, tmp_path):
    X, y, X_test, _ = digits
    for name in "rf-c2elm", "conv-kelm":
        model = small(name, device=device).fit(X[y < 9], y[y < 9])
        lae.save(model, tmp_path / name)
    (tmp_path / "pickle").write_bytes(pickle.dumps(model))
    np.savez(tmp_path / "nines.npz", x=X[y == 9], y=y[y == 9])
    code = """
import pickle, sys
class NoTorch:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, NoTorch())
from lae.cli import main
for name in "rf-c2elm", "conv-kelm":
    assert not main(["update", name, "nines.npz", "-o", name])
    assert not main(["export", name, "-o", name + ".onnx"])
assert pickle.load(open("pickle", "rb")).set_params(device="cpu").predict([[0] * 64]).size
assert main(["train", "digits", "--device", "cuda", "-o", "m"])
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert not done.returncode and 'needs PyTorch: pip install "lae[gpu]"' in done.stderr
    assert (lae.load(tmp_path / "rf-c2elm").predict(X_test) == 9).sum() > 70


def test_shards_from_a_device_and_the_cpu_merge_and_go_on_there(digits, device):
    X, y, X_test, _ = digits
    layers = small("elm").fit_layers(X[y < 9], y[y < 9])
    there, here, whole = (pickle.loads(pickle.dumps(layers)) for _ in range(3))
    there.set_params(device=device).partial_fit(X[y < 5], y[y < 5]).predict(X[:1])
    merged = lae.merge([there, here.partial_fit(X[y % 9 > 4], y[y % 9 > 4])])
    merged.partial_fit(X[y == 9], y[y == 9], classes=[9])
    expected = whole.partial_fit(X, y, classes=y).predict_proba(X_test)
    assert_allclose(merged.predict_proba(X_test), expected, atol=0.02)


def test_the_sparse_auto_encoder_follows_the_cpus_path(digits, device):
    settings = {"max_iter": 15, "pixel_range": (0, 16), "precision": "float64", "random_state": 0}
    there, here = (lae.SparseAutoencoder(9, device=d, **settings) for d in (device, "cpu"))
    assert_allclose(there.fit_transform(digits[0]), here.fit_transform(digits[0]), atol=1e-7)
    assert there.cost_ == pytest.approx(here.cost_)


def test_the_commands_take_a_device(run, device, tmp_path):
    model, option = tmp_path / "m.npz", ("--device", device.upper())
    assert run("train", "digits", "--model", "elm", "--nodes", 99, *option, "-o", model)[0] == 0
    assert run("evaluate", model, "digits", *option) == run("evaluate", model, "digits")
    for command in ("predict",), ("evaluate",), ("update", "-o", model):
        assert "cuda:99' is not there" in run(*command, model, "digits", "--device", "cuda:99")[2]


def test_what_cannot_run_is_named_and_never_moved_to_the_cpu(digits, device, monkeypatch):
    X, y, *_ = digits
    for model, message in [
        (small("elm", device="gpu"), "device must be"),
        (small("elm", device="cuda:99"), "is not there"),
        (lae.SparseAutoencoder(device="cuda:99"), "is not there"),
        (lae.StackedClassifier([lae.RandomLayer(device=device)]), "give the model device="),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(X, y)
    monkeypatch.setattr(devices._backend(device), "memory", 2**30)
    with pytest.raises(MemoryError, match=r"1\.1 GB is available on the device"):
        small("elm", n_hidden=10**7, device=device).fit(X, y)

    def run_out(*_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 9 GiB. GPU 0 has 8")

    monkeypatch.setattr(torch, "_int_mm", run_out)
    with pytest.raises(MemoryError, match="too little free memory: Tried to allocate 9 GiB"):
        small("elm", device=device).fit(X, y)


def test_the_cpu_does_not_import_pytorch():
    code = "import sys, lae; lae.make_model('elm').fit(*lae.load_dataset('digits')[:2])"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)
