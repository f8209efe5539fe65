"""On a real cluster of two worker processes."""

import os
from functools import partial

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from test_growing import EXACT, SMALL_CONV, assert_same_bits, every_exact_model

import lae
from lae.support import blocks


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def many(digits):
    """More rows than the layers and the sample take, sorted by class, and some of them repeated."""
    rng = np.random.default_rng(0)
    rows = rng.integers(len(digits[0]), size=9000)
    X = digits[0][rows] + rng.integers(4, size=(9000, 8, 8), dtype=np.uint8)
    again = rng.integers(9000, size=3000)
    X, y = np.concatenate([X, X[again]]), digits[1][np.r_[rows, rows[again]]]
    return np.r_[X[np.argsort(y[:9000])], X[9000:]], np.r_[np.sort(y[:9000]), y[9000:]]


@every_exact_model
def test_any_chunking_gives_the_bits_of_a_local_fit(digits, many, blank):
    X, y = digits[:2] if blank.n_hidden == 1000 else many
    local = clone(blank).fit(X, y)
    for chunks, labels in [
        (-1, y),
        (((1, 0, 7, 300, len(X) - 308), 3, 8), da.from_array(y, 777)),
        ((len(X) // 19, -1, -1), da.from_array(y)),
    ]:
        assert_same_bits(clone(blank).fit(da.from_array(X, chunks), labels), local, digits[2])


def test_a_kernel_gathers_only_its_kept_rows_and_goes_on(many, digits, monkeypatch):
    monkeypatch.setattr("lae.estimators.on_dask.HELD_BYTES", 0)  # so it takes two passes
    X, y = many
    model = clone(EXACT["kernel"]).fit(da.from_array(X, (1000, 8, 8)), y)
    assert_same_bits(model, clone(model).fit(X, y), digits[2])
    assert sum(map(len, model._sums.parts)) < 2 * 300
    flipped = X[y == 7, ::-1]
    model.partial_fit(da.from_array(flipped[:99]), np.full(99, 10), classes=[10])
    assert model.score(*digits[2:]) > 0.95 and (model.predict(flipped[99:]) == 10).mean() > 0.7


def test_the_client_gets_only_the_layers_sample(many, monkeypatch):
    X, y = many
    gathered, compute = [], blocks.computed
    monkeypatch.setattr(blocks, "computed", lambda *t: gathered.append(compute(*t)) or gathered[-1])
    monkeypatch.delattr(da.Array, "__array__")
    lae.make_model("elm", n_hidden=20).fit(da.from_array(X, (999, 8, 8)), da.from_array(y))
    assert 1024 <= sum(len(piece[0]) for piece in gathered[-1]) <= 1034


def _kill_a_worker_once(block, block_id, marks):
    """In the pass that sums, which is the second to read a block."""
    if block_id[0] == 9:
        (marks / str(os.urandom(8).hex())).touch()
        if len(os.listdir(marks)) == 2:
            os._exit(1)
    return block


@pytest.mark.parametrize("name", ["sums", "kernel"])
def test_a_worker_that_dies_in_mid_fit_changes_nothing(client, many, digits, tmp_path, name):
    X, y = many
    before = set(client.run(os.getpid).values())
    fatal = da.from_array(X, (1000, 8, 8)).map_blocks(
        partial(_kill_a_worker_once, marks=tmp_path), meta=X[:0]
    )
    model = clone(EXACT[name]).fit(fatal, y)
    client.wait_for_workers(2)
    assert len(os.listdir(tmp_path)) > 2 and set(client.run(os.getpid).values()) != before
    assert_same_bits(model, clone(model).fit(X, y), digits[2])


def test_answers_stay_lazy_and_keep_their_blocks(digits):
    X, y, X_test, _ = digits
    model = lae.make_model("conv-kelm", **SMALL_CONV).fit(X, y.astype(str))
    lazy = da.from_array(X_test, (300, 4, 8))
    for method in model.predict, model.predict_proba, model.decision_function:
        answer = method(lazy)
        assert answer.chunks[0] == (300, 300, 298)
        assert_allclose(answer.compute().astype(float), method(X_test).astype(float), atol=1e-12)
    layer = lae.AutoencoderLayer(20, by_class=True, random_state=0).fit(da.from_array(X), y)
    assert_array_equal(layer.transform(lazy).compute(), clone(layer).fit(X, y).transform(X_test))


@pytest.mark.parametrize("class_weight", ["balanced", {1: 3, 2: 0}])
def test_weights_agree_to_rounding(many, digits, rng, class_weight):
    X, y = many
    weights = rng.uniform(0, 3, len(y)) * (rng.random(len(y)) < 0.8) * (np.arange(len(y)) > 999)
    model = lae.make_model("rf-c2elm", n_hidden=60, class_weight=class_weight, random_state=0)
    expected = clone(model).fit(X, y, weights)
    model.fit(da.from_array(X, (1000, 8, 8)), y, da.from_array(weights, 5000))
    assert_array_equal(model.W_, expected.W_)
    assert_allclose(model.predict_proba(digits[2]), expected.predict_proba(digits[2]), atol=2e-3)


@pytest.mark.parametrize("kind", [lae.ELMRegressor, lae.KernelELMRegressor])
def test_a_data_frame_of_unknown_length_is_regressed(rng, kind):
    table = pd.DataFrame(rng.normal(size=(900, 4)), columns=list("abcd"))
    table["y"], table["z"] = np.sin(table.a) + 50, table.b * table.c
    lazy, table = dd.from_pandas(table, 5).query("d > -1"), table.query("d > -1")
    model = kind(50, random_state=0).fit(lazy[list("abc")], lazy[["y", "z"]])
    expected = clone(model).fit(table[list("abc")], table[["y", "z"]]).predict(table[list("abc")])
    assert_allclose(model.predict(lazy[list("abc")]).compute(), expected, atol=1e-6)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(lazy[list("cba")])


def test_bad_blocks_are_named(digits):
    X, y, *_ = digits
    lazy, model = da.from_array(X, (300, 8, 8)), clone(EXACT["sums"])
    for rows, labels, message in [
        (lazy, y[1:], "X has 899 rows"),
        (lazy, y / 3, "Unknown label type"),
        (lazy, y * 0, "one class only"),
        (da.where(lazy == 16, np.nan, lazy), y, "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(rows, labels)
