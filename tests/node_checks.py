"""The manual's Node example, on onnxruntime-web. It needs npm, so `make test` leaves it out."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_wine

import lae

MANUAL = Path(__file__).parent.parent / "docs/export.md"
EVERY_ROW = """
import { readFileSync } from "node:fs";
import * as ort from "onnxruntime-web";

const [name, type, values, shape] = JSON.parse(readFileSync("input.json"));
const session = await ort.InferenceSession.create(readFileSync("digits.onnx"));
const { labels } = await session.run({ [name]: new ort.Tensor(type, values, shape) });
console.log([...labels.data].join(" "));
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("node")
    install = ["npm", "install", "--prefix", path, "--ignore-scripts", "onnxruntime-web@1.31.1"]
    subprocess.run(install, check=True)
    return path


def node(folder, script):
    (folder / "read.mjs").write_text(script)
    return subprocess.check_output(["node", "read.mjs"], cwd=folder, text=True).split()


@pytest.mark.parametrize("name", ["conv-kelm", "conv-lae", "ml-rf-c2elm"])
def test_images(digits, folder, name):
    X, y, X_test, _ = digits
    model = lae.make_model(name, n_hidden=500, random_state=0).fit(X, y)
    lae.to_onnx(model, folder / "digits.onnx")
    (folder / "pixels.json").write_text(json.dumps(X_test[0].tolist()))
    label, probability = node(folder, re.search(r"```js\n(.*?)```", MANUAL.read_text(), re.S)[1])
    assert int(label) == model.predict(X_test[:1])[0]
    assert float(probability) == pytest.approx(model.predict_proba(X_test[:1]).max(), abs=1e-3)
    given = ["images", "float32", X_test.ravel().tolist(), X_test.shape]
    (folder / "input.json").write_text(json.dumps(given))
    assert node(folder, EVERY_ROW) == model.predict(X_test).astype(str).tolist()


def test_a_table(folder):
    X, y = load_wine(return_X_y=True)
    model = lae.ELMClassifier(random_state=0).fit(X[::2], np.array(["a", "b", "ç"])[y[::2]])
    lae.to_onnx(model, folder / "digits.onnx")
    (folder / "input.json").write_text(json.dumps(["rows", "float64", X.ravel().tolist(), X.shape]))
    assert node(folder, EVERY_ROW) == model.predict(X).tolist()
