import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_breast_cancer, load_wine

import lae


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def customers(rng):
    table = pd.DataFrame(
        {
            "CustomerID": rng.permutation(300) + 1000,
            "name": [f"Person no. {i}" for i in range(300)],
            "age": rng.integers(18, 80, 300),
            "plan": rng.choice(["Basic", "Plus, yearly", None], 300),
            "spent": rng.lognormal(4, 1, 300).round(2),
        }
    )
    return table.assign(
        left=np.where((table["plan"] == "Basic") ^ (table["age"] > 50), "yes", "no")
    )


def labels(output):
    return pd.read_csv(io.StringIO(output))["label"].tolist()


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_a_table_gets_the_table_model_and_columns_match_by_name(run, load):
    (table := load(as_frame=True).frame).to_csv("set.csv", index=False)
    assert "a table of" in run("train", "set.csv", "-o", "m.npz")[1]
    X, y, X_test, y_test = lae.load_dataset("set.csv")
    expected = lae.ELMClassifier(random_state=0).fit(X, y)
    wrong = (expected.predict(X_test) != y_test).sum()
    table.iloc[::-1, ::-1].rename(columns=str.upper).to_csv("other.csv", sep=";", decimal=",")
    status, out, _ = run("evaluate", "m.npz", "other.csv", "--confusion", "c.png")
    assert status == 0 and f"({wrong} of {len(y_test)} rows)" in out
    assert wrong < 0.07 * len(y_test)
    assert Image.open("c.png").format == "PNG"
    found = labels(run("predict", "m.npz", "other.csv")[1])
    assert found == expected.predict(table.to_numpy()[::-1, :-1]).tolist()


def test_each_column_is_used_or_named(run, customers):
    customers.to_csv("set.csv", index=False)
    assert "--label" in run("train", "set.csv", "-o", "m.npz")[2]
    out = run("train", "set.csv", "--label", "Left", "-o", "m.npz")[1]
    assert "3 columns: age, plan (3 values), spent" in out
    assert "passed over the column CustomerID" in out and "passed over the column name" in out
    new = customers[["spent", "plan", "age"]].replace({"Basic": " BASIC"}).assign(note="x")
    new.loc[0, "plan"] = "Gold"
    new.to_csv("new.csv", index=False)
    _, out, err = run("predict", "m.npz", "new.csv")
    assert (labels(out) == customers["left"]).mean() > 0.93 and "'Gold'" in err and "note" in err
    customers.assign(left=customers["left"].str.upper()).to_csv("loud.csv", index=False)
    assert run("evaluate", "m.npz", "loud.csv") == run("evaluate", "m.npz", "set.csv")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="age"), "lacks the columns age"),
        (lambda t: t.assign(age=t["age"].where(t.index != 5)), "line 7, column 3 is empty"),
        (lambda t: t.assign(spent=t["spent"].map("${}".format)), "not a plain number"),
        (lambda t: t.rename(columns={"name": "Age"}), "several columns are called age"),
    ],
)
def test_a_table_that_does_not_fit_the_model_is_refused(run, customers, change, message):
    customers.to_csv("set.csv", index=False)
    run("train", "set.csv", "--label", "left", "-o", "m.npz")
    change(customers).to_csv("new.csv", index=False)
    status, out, err = run("predict", "m.npz", "new.csv")
    assert status == 1 and not out and message in err and err.count("\n") == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [("--label spent", "look like quantities"), ("--label left --model elm", "looks like a table")],
)
def test_the_wrong_kind_of_model_is_refused(run, customers, options, message):
    customers.to_csv("set.csv", index=False)
    assert message in run("train", "set.csv", *options.split(), "-o", "m.npz")[2]


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("kind", ["noise", "series", "words"])
def test_a_table_of_square_width_is_no_image(run, rng, header, kind):
    X = rng.normal(size=(600, 256)).round(3)
    X = {"noise": X, "series": X.cumsum(axis=1).round(3), "words": (X > 0) * 1}[kind]
    table = pd.DataFrame(X).add_prefix("V")
    table.insert(0, "Class", (X[:, 0] > 0).astype(int))
    table.to_csv("set.csv", index=False, header=header)
    assert "a table of 256 columns" in run("train", "set.csv", "-o", "m.npz")[1]
    table.iloc[:, 1:].to_csv("new.csv", index=False, header=header)
    assert (labels(run("predict", "m.npz", "new.csv")[1]) == table["Class"]).mean() > 0.9


def test_a_library_model_takes_its_columns_by_name(run):
    X, y = load_wine(return_X_y=True, as_frame=True)
    lae.save(model := lae.ELMClassifier(50).fit(X, y), "m.npz")
    X.assign(label=y).iloc[:, ::-1].to_csv("set.csv", index=False)
    assert labels(run("predict", "m.npz", "set.csv")[1]) == model.predict(X).tolist()
    assert "no record of its training rows" in run("evaluate", "m.npz", "set.csv")[2]


def test_balanced_class_weights_find_more_of_a_rare_class(run, rng):
    y = rng.random(2000) < 0.04
    pd.DataFrame({"size": rng.normal(size=2000) + 1.5 * y, "label": y * 1}).to_csv("set.csv")

    def recall(*options):
        run("train", "set.csv", "-o", "m.npz", *options)
        return np.mean(np.array(labels(run("predict", "m.npz", "set.csv")[1]))[y])

    assert recall() < 0.4 and recall("--class-weight", "balanced") > 0.65


def test_categories_that_are_mostly_numbers(run, rng):
    doors = rng.choice(["2", "3", "4", "5 or more"], 300)
    table = pd.DataFrame({"doors": doors, "age": rng.random(300), "label": doors == "3"})
    table.to_csv("set.csv", index=False)
    assert "doors (4 values)" in run("train", "set.csv", "-o", "m.npz")[1]
    table[doors == "3"].assign(label="?").to_csv("new.csv", index=False)
    assert all(labels(run("predict", "m.npz", "new.csv")[1]))


def test_training_rows_are_known_with_fewer_digits(run, rng):
    table = pd.DataFrame(rng.normal(size=(200, 5)), columns=list("abcde"))
    table.assign(label=table["a"] > 0).to_csv("set.csv", index=False)
    table.assign(label=table["a"] > 0).to_csv("short.csv", index=False, float_format="%.7f")
    run("train", "set.csv", "-o", "m.npz")
    assert "left out 160 rows" in run("evaluate", "m.npz", "short.csv")[1]


@pytest.mark.parametrize("columns", [["age", "plan"], ["plan"]])
def test_a_narrow_table_keeps_its_header_beside_pandas_index(rng, columns):
    table = pd.DataFrame({"age": rng.integers(18, 80, 30), "plan": ["basic", "full"] * 15})
    table = table[columns].assign(churned=["yes", "no", "no"] * 10)
    table.to_csv("indexed.csv")
    table.to_csv("plain.csv", index=False)
    with pytest.warns(UserWarning, match="no name"):
        indexed = lae.load_dataset("indexed.csv", label="churned")
    assert all(map(np.array_equal, indexed, lae.load_dataset("plain.csv", label="churned")))
