import io
import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import as_photo, glyph, like_mnist, write_image_folder
from matplotlib.image import imsave
from PIL import Image

import lae
from lae.data.samples import Samples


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


def test_another_file_is_evaluated_whole_and_predicted_in_order(run, tmp_path):
    X, y = (part[:77] for part in lae.load_dataset("digits")[2:])
    X = X.reshape(77, 64)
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
        ("train digits -o m.npz --model conv-lae --nodes 900000000", "GB"),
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


@pytest.fixture(scope="module")
def glyphs():
    y, rng = np.arange(300) % 10, np.random.default_rng(0)
    X = [like_mnist(glyph(d, rng.uniform(-12, 12), int(rng.integers(4)))) for d in y]
    return np.array(X), y


def test_evaluate_tells_the_training_pictures_from_photos(run, glyphs, rng, tmp_path):
    (X, y), model = glyphs, tmp_path / "m.npz"
    write_image_folder(tmp_path / "set/train", X, y)
    write_image_folder(tmp_path / "set/test", [np.array(as_photo(x, rng)) for x in X[:20]], y[:20])
    run("train", tmp_path / "set/train", "--model", "rf-c2elm", "--nodes", 300, "-o", model)
    assert "(0 of 60 images)" in run("evaluate", model, tmp_path / "set/train")[1]
    run("train", tmp_path / "set", "--model", "rf-c2elm", "--nodes", 300, "-o", model)
    (tmp_path / "set/train/0/broken.png").touch()  # of no concern to the test part
    assert run("evaluate", model, tmp_path / "set")[::2] == (0, "")
    for folder in "set", "set/test":
        assert "(0 of 20 images)" in run("evaluate", model, tmp_path / folder)[1]


def test_photos_are_prepared_like_the_training_images(run, glyphs, rng, tmp_path):
    X, y = glyphs
    model = lae.make_model("rf-c2elm", n_hidden=300, random_state=0).fit(X, y)
    assert model.ink_box_ in (20, 21)  # with the soft edges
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
        "blank.png: it holds no character"
        in run("predict", tmp_path / "m.npz", tmp_path / "blank.png")[2]
    )


QUICK = "--model", "rf-c2elm", "--nodes", 200


@pytest.fixture
def trained(run, glyphs, tmp_path, monkeypatch):
    """m.npz, trained on 240 of the 300 images in the folder `set`."""
    monkeypatch.chdir(tmp_path)
    write_image_folder(tmp_path / "set", *glyphs)
    return run("train", "set", *QUICK, "-o", "m.npz")[1]


def test_train_starts_with_what_it_found(run, glyphs, tmp_path):
    X, y = glyphs
    for name, rows in ("train", slice(200)), ("val", slice(200, 260)), ("test", slice(260, 300)):
        write_image_folder(tmp_path / name, X[rows], y[rows])
    (tmp_path / "notes.txt").write_text("mine")
    assert run("train", tmp_path, *QUICK, "-o", tmp_path / "m.npz")[1].splitlines()[:6] == [
        f"found in {tmp_path}: images of 28 x 28",
        "  train part: 200 images, for training",
        "  validation part: 60 images, for training",
        "  test part: 40 images, for `lae evaluate`",
        "  10 classes: " + ", ".join(f"{digit} (26)" for digit in range(10)),
        "  passed over 1 file, as not images: notes.txt",
    ]


def test_training_rows_are_left_out_in_any_order_or_form(run, trained, glyphs, tmp_path):
    (X, y), before = glyphs, run("evaluate", "m.npz", "set")[1]
    assert " of 60 images" in before and "left out 240 images" in before
    (tmp_path / "set/3/00003.png").rename("set/3/z.png")
    np.savetxt("scaled.csv", np.c_[y, X.reshape(300, -1) / 255][::-1], delimiter=",")
    np.savez("inverted.npz", x=255 - X, y=y)
    np.savez("as a test part.npz", x_train=X[:9], y_train=y[:9], x_test=X, y_test=y)
    np.savez("by column.npz", x=X.transpose(0, 2, 1), y=y)
    write_image_folder(tmp_path / "negatives", 255 - X, y)
    for source in (
        "set",
        "by column.npz",
        "negatives",
        "scaled.csv",
        "inverted.npz",
        "as a test part.npz",
    ):
        assert run("evaluate", "m.npz", source)[1] == before
    glyph(3).save("set/3/new.png")
    assert " of 61 images" in run("evaluate", "m.npz", "set")[1]


def test_a_set_that_was_all_trained_on_gives_a_training_error(run, trained):
    run("train", "set", *QUICK, "--all-rows", "-o", "m.npz")
    assert run("evaluate", "m.npz", "set")[1].startswith("training error")


def test_a_released_model_still_knows_its_set(run, trained, glyphs):
    model, (X, y) = lae.load("m.npz"), glyphs
    expected = run("evaluate", "m.npz", "set")[1]
    checksum = Samples(X[np.argsort(y, kind="stable")], None).checksum()
    model.training_set_ = {"checksum": checksum, "held_out": True}
    lae.save(model, "m.npz")
    assert run("evaluate", "m.npz", "set")[1] == expected


def test_dark_ink_on_light_is_read_like_the_training_images(run, trained, glyphs):
    X, y = glyphs
    np.savetxt("inverted.csv", 255 - X.reshape(300, -1), "%d", ",")
    np.save("plain.npy", X[:, None])
    np.save("one.npy", X[7])
    table = pd.read_csv(
        io.StringIO(run("predict", "m.npz", "inverted.csv", "plain.npy", "one.npy")[1])
    )
    assert table["label"].tolist() == [*y, *y, 7]


def test_bad_pictures_are_named_and_the_others_answered(run, trained, tmp_path):
    write_image_folder(tmp_path / "new", [np.array(glyph(d)) for d in range(5)], range(5))
    Image.new("L", (50, 50), 255).save("new/0/blank.png")
    (tmp_path / "new/1/broken.jpg").write_text("no picture")
    status, out, err = run("predict", "m.npz", "new/0/blank.png", "new")
    labels = pd.read_csv(io.StringIO(out), dtype=str, keep_default_na=False)["label"]
    assert status == 1 and labels.tolist() == ["", "0", "", "1", "2", "3", "4"]
    assert "blank.png: it holds no character" in err and "broken.jpg" in err
    status, out, err = run("evaluate", "m.npz", "new")
    assert status == 1 and "(1 of 6 images)" in out and "blank.png" in err and "broken.jpg" in err


def test_the_likeliest_labels(run, trained, glyphs):
    np.save("some.npy", X := glyphs[0][:20])
    table = pd.read_csv(io.StringIO(run("predict", "m.npz", "some.npy", "--top", 3)[1]))
    probabilities = lae.load("m.npz").predict_proba(X)
    assert np.array_equal(table.filter(like="label"), np.argsort(-probabilities)[:, :3])
    np.testing.assert_allclose(
        table.filter(like="probability"), -np.sort(-probabilities)[:, :3], atol=1e-4
    )


def test_the_misread_files_are_listed(run, trained, tmp_path):
    write_image_folder(tmp_path / "new", [np.array(glyph(d)) for d in (1, 2, 3)], [1, 7, 3])
    for _ in range(2):  # a list may replace an earlier one
        assert run("evaluate", "m.npz", "new", "--misread", "wrong.csv")[0] == 0
    listed = pd.read_csv("wrong.csv")[["file", "truth", "label"]]
    assert listed.to_numpy().tolist() == [["new/7/00001.png", 7, 2]]


def test_labels_are_written_in_utf_8_whatever_the_code_page(digits, tmp_path):
    model = lae.make_model("elm", n_hidden=9).fit(digits[0], np.array(["猫", "犬"])[digits[1] % 2])
    lae.save(model, tmp_path / "m.npz")
    np.save(tmp_path / "x.npy", digits[0][:1])
    code = "import lae.cli; raise SystemExit(lae.cli.main())"
    output = subprocess.check_output(
        [sys.executable, "-c", code, "predict", tmp_path / "m.npz", tmp_path / "x.npy"],
        env={**os.environ, "PYTHONIOENCODING": "cp1252"},
    )
    assert model.predict(digits[0][:1])[0] in output.decode("utf-8")


def test_a_private_model_stays_private(run, trained, tmp_path):
    (tmp_path / "m.npz").chmod(0o600)
    assert run("train", "set", *QUICK, "-o", "m.npz")[0] == 0
    assert (tmp_path / "m.npz").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("option", ["--confusion", "--misread"])
def test_evaluate_replaces_only_what_it_wrote(run, trained, tmp_path, option):
    for _ in range(2):
        assert run("evaluate", "m.npz", "set", "--confusion", "c.png")[0] == 0
    shutil.copy("c.png", "set/0/plot.png")
    glyph(1).save("photo.jpg")
    imsave("plot.png", np.eye(3))
    for name in "set/0/00000.png", "set/0/plot.png", "photo.jpg", "plot.png", "m.npz":
        before = (tmp_path / name).read_bytes()
        status, _, err = run("evaluate", "m.npz", "set", option, name)
        assert status == 1 and "left alone" in err and (tmp_path / name).read_bytes() == before
