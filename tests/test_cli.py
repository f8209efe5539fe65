import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import as_photo, write_image_folder
from PIL import Image, ImageDraw, ImageFont

import lae
from lae.cli import main
from lae.data.photo import like_mnist


@pytest.fixture
def run(capsys):
    def call(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return call


def test_help_imports_nothing_heavy():
    code = "import sys, lae.cli; lae.cli._parser(); assert 'numpy' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_train_evaluate_and_predict_on_a_folder(run, digits, tmp_path):
    X, y = digits[0][:500], np.array(["=1+1", "$b$", "c"])[digits[1][:500] % 3]
    write_image_folder(tmp_path / "my set", X, y)
    model = tmp_path / "model.npz"
    assert run("train", tmp_path / "my set", "--nodes", 300, "-o", model)[0] == 0
    status, out, _ = run("evaluate", model, tmp_path / "my set", "--confusion", tmp_path / "c.png")
    test = lae.load_dataset(tmp_path / "my set")[2:]
    wrong = (lae.load(model).predict(test[0]) != test[1]).sum()
    assert status == 0 and f"({wrong} of {len(test[1])} images)" in out and wrong < 10
    assert Image.open(tmp_path / "c.png").format == "PNG"
    table = pd.read_csv(io.StringIO(run("predict", model, tmp_path / "my set/=1+1")[1]))
    assert (table["label"] == "'=1+1").mean() > 0.9


def test_another_file_is_evaluated_whole_and_predicted_in_order(run, digits, tmp_path):
    X, y = digits[2].reshape(-1, 64)[:77], digits[3][:77]
    np.savetxt(tmp_path / "labelled.csv", np.c_[y, X], "%d", ",")
    np.savetxt(tmp_path / "plain.csv", X, "%d", ",")
    run(
        "train",
        "digits",
        "--model",
        "ml-c2elm",
        "--nodes",
        "50,200",
        "--ridge",
        "1e-3",
        "10",
        "-o",
        model := tmp_path / "m.npz",
    )
    assert "of 77 images" in run("evaluate", model, tmp_path / "labelled.csv")[1]
    table = pd.read_csv(io.StringIO(run("predict", model, tmp_path / "plain.csv")[1]))
    assert table["label"].tolist() == lae.load(model).predict(X).tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train nowhere -o m.npz", "nowhere is neither"),
        ("train digits -o no/m.npz", "cannot write"),
        ("train digits -o notes.txt", "left alone"),
        ("train digits -o m.npz --model svm", "invalid choice"),
        ("train digits -o m.npz --nodes 0", "positive"),
        ("train digits -o m.npz --nodes 900000000", "GB"),
        ("evaluate notes.txt digits", "not a saved lae model"),
        ("predict missing.npz x.png", "missing.npz"),
    ],
)
def test_a_mistake_gets_one_line(run, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    status, out, err = run(*arguments.split())
    assert status != 0 and not out and message in err and err.count("\n") == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def glyph(digit, angle=0.0, width=2):
    page = Image.new("L", (140, 140))
    ImageDraw.Draw(page).text(
        (70, 70), str(digit), 255, ImageFont.load_default(100), "mm", stroke_width=width
    )
    return page.rotate(angle, Image.Resampling.BICUBIC)


@pytest.fixture
def glyphs(rng):
    y = np.arange(300) % 10
    X = [like_mnist(glyph(d, rng.uniform(-12, 12), int(rng.integers(4))), (28, 28), 20) for d in y]
    return np.array(X), y


def test_evaluate_tells_the_training_pictures_from_photos(run, glyphs, rng, tmp_path):
    (X, y), model = glyphs, tmp_path / "m.npz"
    write_image_folder(tmp_path / "set/train", X, y)
    write_image_folder(tmp_path / "set/test", [np.array(as_photo(x, rng)) for x in X[:20]], y[:20])
    run("train", tmp_path / "set/train", "--model", "rf-c2elm", "--nodes", 300, "-o", model)
    assert "(0 of 60 images)" in run("evaluate", model, tmp_path / "set/train")[1]
    run("train", tmp_path / "set", "--model", "rf-c2elm", "--nodes", 300, "-o", model)
    for folder in "set", "set/test":
        assert "(0 of 20 images)" in run("evaluate", model, tmp_path / folder)[1]


def test_photos_are_prepared_like_the_training_images(run, glyphs, rng, tmp_path):
    X, y = glyphs
    model = lae.make_model("rf-c2elm", n_hidden=300, random_state=0).fit(X, y)
    assert model.ink_box_ == 20
    lae.save(model, tmp_path / "m.npz")
    (photos := tmp_path / "photos").mkdir()
    as_photo(np.asarray(glyph(0)), rng).save(photos / "0.jpg")
    glyph(1).crop(glyph(1).getbbox()).save(photos / "1.png")
    for digit, colour in (2, "black"), (3, "white"):
        (clear := Image.new("RGB", (140, 140), colour)).putalpha(glyph(digit))
        clear.save(photos / f"{digit}.png")
    (exif := Image.Exif())[0x0112] = 6
    glyph(4).rotate(90).save(photos / "4.jpg", exif=exif)
    shaded = np.linspace(120, 250, 140) * (1 - 0.7 * np.asarray(glyph(5)) / 255) + rng.normal(
        0, 3, (140, 140)
    )
    Image.fromarray(shaded.clip(0, 255).astype(np.uint8)).resize((2000, 2000)).save(
        photos / "5.jpg"
    )
    Image.composite(
        Image.new("RGB", (140, 140), "blue"), Image.new("RGB", (140, 140), "yellow"), glyph(6)
    ).save(photos / "6.bmp")
    Image.fromarray(np.asarray(glyph(7)).astype(np.uint16) * 200 + 9000).save(photos / "7.png")
    table = pd.read_csv(io.StringIO(run("predict", tmp_path / "m.npz", photos)[1]))
    assert table["label"].tolist() == list(range(8))
    Image.new("L", (50, 50), 255).save(tmp_path / "blank.png")
    assert (
        "blank.png: the picture is blank"
        in run("predict", tmp_path / "m.npz", tmp_path / "blank.png")[2]
    )
