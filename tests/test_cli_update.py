from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import write_image_folder
from sklearn.datasets import load_wine

import lae

SMALL = "--model", "rf-c2elm", "--nodes", 200, "--all-rows"


@pytest.fixture
def trained(run, digits, tmp_path, monkeypatch):
    """A model of the digits 1 to 9."""
    monkeypatch.chdir(tmp_path)
    X, y, *_ = digits
    np.savez("old.npz", x=X[y > 0], y=y[y > 0])
    assert run("train", "old.npz", *SMALL, "-o", "m.npz")[0] == 0


def test_a_folder_of_one_new_class_gives_one_fit_with_those_layers(run, digits, trained):
    X, y, X_test, _ = digits
    write_image_folder(Path("new"), X[y == 0], y[y == 0])
    status, out, _ = run("update", "m.npz", "new", "-o", "m.npz")
    assert status == 0 and "1 new class: 0 (90)" in out and "model of 10 classes" in out
    whole = lae.make_model("rf-c2elm", n_hidden=200, random_state=0).fit_layers(X[y > 0], y[y > 0])
    expected = whole.partial_fit(X, y, classes=y).predict_proba(X_test)
    assert np.array_equal(lae.load("m.npz").predict_proba(X_test), expected)
    assert "training error" in run("evaluate", "m.npz", "new")[1]


def test_a_named_class_joins_numbered_ones(run, digits, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y, X_test, y_test = digits
    np.savez("old.npz", x=X[y > 0], y=2 * y[y > 0])  # as text, 10 comes before 2
    np.savez("new.npz", x=X[y == 0], y=np.full(90, "zero"))
    np.savez("more.npz", x=X_test[y_test == 0], y=np.full(88, "Zero"))
    run("train", "old.npz", "--all-rows", "--class-weight", "balanced", "-o", "m.npz")
    assert run("update", "m.npz", "new.npz", "-o", "m.npz")[0] == 0
    model = lae.load("m.npz")
    assert model.score(X_test, np.where(y_test, (2 * y_test).astype(str), "zero")) > 0.97
    assert model.class_weight == pytest.approx({"zero": 809 / 9 / 90})
    assert "new class" not in run("update", "m.npz", "more.npz", "-o", "m.npz")[1]
    assert lae.load("m.npz").class_weight == pytest.approx({"zero": 809 / 9 / (90 + 88)})


@pytest.mark.parametrize("kind", [float, bool, str])
def test_a_label_of_another_type_is_the_same_class(run, digits, tmp_path, kind):
    X, y, X_test, y_test = digits
    lae.save(lae.make_model("elm", n_hidden=50).fit(X, (y % 2).astype(kind)), m := tmp_path / "m")
    np.savez(tmp_path / "new.npz", x=X_test, y=y_test % 2)
    assert "no record" in run("update", m, tmp_path / "new.npz", "-o", m)[1]
    assert np.array_equal(lae.load(m).classes_, np.arange(2).astype(kind))
    np.savez(tmp_path / "new.npz", x=X_test, y=y_test / 7)
    assert "look like quantities" in run("update", m, tmp_path / "new.npz", "-o", m)[2]


def test_rows_that_were_learned_and_a_test_part_are_left_out(run, digits, trained):
    X, y, X_test, y_test = digits
    np.savez("all.npz", x_train=X, y_train=y, x_test=X_test, y_test=y_test)
    out = run("update", "m.npz", "all.npz", "-o", "new.npz")[1]
    assert "left out 809 images" in out and "added 90 images" in out and "test part" in out
    assert "added 0 images" in run("update", "new.npz", "all.npz", "-o", "same.npz")[1]
    assert np.array_equal(lae.load("new.npz").beta_, lae.load("same.npz").beta_)


def test_a_table_is_matched_by_its_columns_names(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wine = load_wine(as_frame=True).frame
    wine[wine.target < 2].to_csv("old.csv", index=False)
    wine[wine.target == 2].iloc[::2, ::-1].to_csv("new.csv", index=False, sep=";")
    wine[wine.target == 2].iloc[1::2].to_csv("test.csv", index=False)
    run("train", "old.csv", "-o", "m.npz")
    assert (
        "26 rows that `lae train` held out" in run("update", "m.npz", "old.csv", "-o", "n.npz")[1]
    )
    assert run("update", "m.npz", "new.csv", "-o", "m.npz")[0] == 0
    assert "error: 0.00% (0 of 24 rows)" in run("evaluate", "m.npz", "test.csv")[1]
    pd.DataFrame(wine).assign(target=wine.proline / 7).to_csv("new.csv", index=False)
    assert "look like quantities" in run("update", "m.npz", "new.csv", "-o", "m.npz")[2]


def test_a_failed_update_leaves_the_old_file_whole(run, digits, trained, monkeypatch):
    before = Path("m.npz").read_bytes()
    np.savez("large.npz", x=np.ones((9, 12, 12)), y=np.arange(9))
    np.savez("new.npz", x=digits[2], y=digits[3])
    assert "(8, 8) is expected" in run("update", "m.npz", "large.npz", "-o", "m.npz")[2]
    assert "left alone" in run("update", "m.npz", "new.npz", "-o", "new.npz")[2]

    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    monkeypatch.setattr(np, "savez", fill_the_disk)
    assert run("update", "m.npz", "new.npz", "-o", "m.npz")[0] == 1
    assert Path("m.npz").read_bytes() == before


def test_a_frozen_or_old_file_is_refused_by_name(run, trained):
    assert "--frozen" not in run("update", "m.npz", "old.npz", "--frozen", "-o", "frozen.npz")[1]
    assert Path("frozen.npz").stat().st_size < Path("m.npz").stat().st_size / 4
    for model in "frozen.npz", Path(__file__).parent / "data/version1-conv-lae.npz":
        status, _, err = run("update", model, "old.npz", "-o", "new.npz")
        assert status == 1 and f"{model} holds no training sums" in err
