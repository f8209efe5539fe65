import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
from helpers import colour_images
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.datasets import load_diabetes, load_wine
from sklearn.decomposition import PCA

import lae
from lae.backends.onnx_runtime import onnxruntime

ROOT = Path(__file__).parent.parent
CONV = {"filter_size": (3,), "threshold": (0.5,), "whitening_floor": (1,)}


@pytest.fixture
def exported(tmp_path):
    def answers(model, **inputs):
        lae.to_onnx(model, path := tmp_path / "model.onnx")
        onnx.checker.check_model(path, full_check=True)
        assert {node.domain for node in onnx.load(path).graph.node} == {""}
        return onnxruntime.InferenceSession(path).run(None, inputs)

    return answers


@pytest.mark.parametrize(
    "model",
    [
        *(lae.make_model(name, n_hidden=300) for name in lae.MODELS),
        *(lae.make_model("conv-lae", n_hidden=99, precision=p) for p in ("float32", "float64")),
        lae.make_model("conv-kelm", precision="float32", stretch=False, deskew="centre"),
        *(lae.make_model("elm", n_hidden=99, activation=a) for a in ("tanh", "relu", "sine")),
        lae.make_model("ml-rf-c2elm", n_hidden=(99, 99), preset="paper"),
        lae.StackedClassifier(
            [
                lae.ConvAutoencoderLayer((8,), grid=(8,), **CONV),
                lae.ConvAutoencoderLayer((8,), grid=(4,), **CONV),
                lae.LocalAutoencoderLayer(99, scaling="centre"),
            ]
        ),
    ],
)
def test_an_image_model_answers_as_in_lae(digits, exported, model):
    X, y, X_test, _ = digits
    model.set_params(random_state=0).fit(X, y)
    labels, probabilities = exported(model, images=X_test.astype(np.float32))
    assert np.array_equal(labels, model.predict(X_test))
    assert np.abs(probabilities - model.predict_proba(X_test)).mean() < 1e-4


@pytest.mark.parametrize("name", ["rf-c2elm", "conv-lae", None])
@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 3, 1, 2)])
def test_colour_images_keep_their_layout_and_labels(exported, name, axes):
    X, y = colour_images(90, (12, 20, 3)).transpose(axes), np.array(["é", "b c", "7"] * 30)
    model = lae.make_model(name, n_hidden=200, random_state=0) if name else lae.StackedClassifier()
    model.fit(X, y)
    assert (
        exported(model, images=np.float32(X / (255 if name else 1)))[0].tolist()
        == model.predict(X).tolist()
    )


@pytest.mark.parametrize(
    "model",
    [
        lae.ELMClassifier(),
        lae.ELMClassifier(activation="sigmoid", precision="int8"),
        lae.StackedClassifier(),
        lae.StackedClassifier([lae.RandomLayer(50, scaling="columns")]),
        lae.StackedClassifier([lae.RandomLayer(50, scaling="centre", precision="float64")]),
    ],
)
@pytest.mark.parametrize("classes", [[5, -1, 2**40], [True, False, True], [1.0, 2.0, 3.0]])
def test_a_table_model_answers_as_in_lae(exported, model, classes):
    X, y = load_wine(return_X_y=True)
    X = np.c_[X, X[:, 0] + 1e7, np.exp(3 * X[:, 1]), np.ones(len(X))]  # 16 columns are no picture
    model.set_params(random_state=0).fit(X[::2], np.take(classes, y[::2]))
    X[-1, -2:] = 1e30, 2
    labels, probabilities = exported(model, rows=X)
    assert labels.dtype == model.classes_.dtype and np.array_equal(labels, model.predict(X))
    assert_allclose(probabilities, model.predict_proba(X), atol=1e-3)


@pytest.mark.parametrize("n_targets", [None, 1, 2])
def test_a_regressor_answers_as_in_lae(exported, n_targets):
    X, y = load_diabetes(return_X_y=True, scaled=False)
    model = lae.ELMRegressor(random_state=0).fit(X, np.c_[y, -y][:, :n_targets] if n_targets else y)
    assert_allclose(exported(model, rows=X)[0], model.predict(X), rtol=1e-7, strict=True)


@pytest.mark.parametrize("name", ["elm", "conv-lae"])
def test_a_missing_value_gives_no_probabilities(digits, exported, name):
    images = digits[2][:3].astype(np.float32)
    images[:2, 3, 3] = np.nan, np.inf
    _, found = exported(lae.make_model(name, n_hidden=50).fit(*digits[:2]), images=images)
    assert np.isnan(found[:2]).all() and np.isfinite(found[2]).all()


@pytest.mark.parametrize("name", ["ml-elm", "conv-lae"])
def test_no_integer_product_can_saturate_without_vnni(digits, tmp_path, name):
    """There, two neighbouring products are added in 16 bits."""
    model = lae.make_model(name, n_hidden=300).fit(*digits[:2])
    graph = lae.to_onnx(model, tmp_path / "m.onnx").graph
    constants = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    makers = {node.output[0]: node for node in graph.node}
    products = [node.input for node in graph.node if node.op_type == "MatMulInteger"]
    assert len(products) >= 2
    for codes, weights in products:
        while makers[codes].op_type in ("Reshape", "Gather"):
            codes = makers[codes].input[0]
        assert makers[codes].op_type == "Clip"
        top = int(constants[makers[codes].input[2]])
        assert 2 * top * np.abs(constants[weights].astype(int)).max() < 2**15
    weights = sum(layer.W_.size for layer in model.layers_ if hasattr(layer, "W_"))
    assert (tmp_path / "m.onnx").stat().st_size < 1.3 * weights


def test_what_cannot_be_exported_is_named(digits, tmp_path):
    X, y = digits[0].reshape(-1, 64), digits[1]
    for model, message in (
        (lae.StackedClassifier([PCA(3)]).fit(X, y), "own layers can be exported, not a PCA"),
        (lae.RandomLayer(3).fit(X), "not a RandomLayer"),
        (lae.make_model("elm"), "not fitted"),
    ):
        with pytest.raises(ValueError, match=message):
            lae.to_onnx(model, tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("numbers", [["size", "age"], []])
def test_the_command_exports_a_table_with_its_categories(run, rng, tmp_path, numbers):
    table = pd.DataFrame({"colour": rng.choice(["red", "grün", "blue"], 300)})
    table[numbers] = rng.lognormal(size=(300, len(numbers))).round(3)
    table["shape"] = rng.choice(["round", "flat"], 300)
    odd = (
        (table["colour"] == "grün") ^ (table["shape"] == "flat") ^ (table[numbers].sum(axis=1) > 3)
    )
    table.assign(label=np.where(odd, "odd", "even")).to_csv(csv := tmp_path / "t.csv", index=False)
    run("train", csv, "-o", model := tmp_path / "m.npz")
    status, printed, _ = run("export", model, "-o", path := tmp_path / "m.onnx")
    assert status == 0 and "input categories: text, n x 2" in printed
    session = onnxruntime.InferenceSession(path)
    notes = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    inputs = {"categories": table[list(notes["categories"])].to_numpy(object)}
    inputs |= {"rows": table[notes["columns"]].to_numpy()} if numbers else {}
    labels, probabilities = session.run(None, inputs)
    _, *rows = (line.split(",") for line in run("predict", model, csv)[1].splitlines())
    assert labels.tolist() == [row[2] for row in rows] and notes["classes"] == ["even", "odd"]
    assert_allclose(probabilities.max(axis=1), [float(row[3]) for row in rows], atol=1e-3)


def test_the_command_replaces_only_its_own_exports(run, tmp_path):
    model, output = ROOT / "tests/data/version1-conv-lae.npz", tmp_path / "m.onnx"
    assert [run("export", model, "-o", output)[0] for _ in range(2)] == [0, 0]
    output.write_text("notes")
    status, _, error = run("export", model, "-o", output)
    assert status == 1 and "left alone" in error and output.read_text() == "notes"


def test_the_manuals_python_example_needs_no_lae(digits, tmp_path):
    X, y, X_test, _ = digits
    model = lae.make_model("conv-lae", n_hidden=300, random_state=0).fit(X, y)
    lae.to_onnx(model, tmp_path / "digits.onnx")
    Image.fromarray(X_test[0]).save(tmp_path / "digit.png")
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/export.md").read_text(), re.DOTALL)[1]
    code = f"import sys; sys.modules['lae'] = None\n{example}"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert int(printed[0]) == model.predict(X_test[:1])[0]
    assert float(printed[1]) == pytest.approx(model.predict_proba(X_test[:1]).max(), abs=1e-3)
