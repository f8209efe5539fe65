"""`lae read`, and the commands on photos, with characters in a printed font."""

import io
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import as_photo, glyph, like_mnist, write_image_folder
from PIL import Image, ImageDraw

import lae
from lae.paper import digit_reader

QUICK = partial(lae.Reader, 150, n_hidden=1500)


@pytest.fixture(scope="module")
def glyphs():
    y, rng = np.arange(200) % 10, np.random.default_rng(0)
    return np.array([like_mnist(glyph(d, rng.uniform(-9, 9), rng.integers(3))) for d in y]), y


@pytest.fixture(scope="module")
def reader(glyphs):
    return QUICK(random_state=0).fit(*glyphs)


def page(*lines, step=75):
    picture = Image.new("L", (140 + step * max(map(len, lines)), 60 + 140 * len(lines)), 230)
    for row, line in enumerate(lines):
        for place, text in enumerate(line):
            picture.paste(40, (20 + step * place, 30 + 140 * row), glyph(text, 0, 1))
    return picture


def table(output):
    return pd.read_csv(io.StringIO(output), dtype=str, keep_default_na=False)


def test_lines_are_read_with_each_characters_box(reader):
    picture = page("0123", "45.67", "8       9")
    lines = lae.read(picture.resize((4 * picture.width, 4 * picture.height)), reader)
    assert [line.text for line in lines] == ["0123", "4567", "8 9"]
    assert lines[1].with_marks == "45·67"
    assert min(line.probability for line in lines) > 0.5
    expected = 4 * np.add(glyph(2, 0, 1).getbbox(), [170, 30, 170, 30])
    assert lines[0].characters[2].box == pytest.approx(tuple(expected), abs=16)
    for pixels in np.asarray(picture), np.asarray(picture.convert("RGB")) / 255:
        assert [line.text for line in reader.read(pixels)] == ["0123", "4567", "8 9"]


def test_a_dash_close_to_a_digit_is_noted(reader):
    picture = page("35")
    edge = 20 + glyph(3, 0, 1).getbbox()[0]
    ImageDraw.Draw(picture).line((edge - 28, 104, edge - 5, 104), 40, 8)
    assert reader.read(picture)[0].with_marks == "·35"


def test_touching_ruled_boxed_and_tilted_rows_are_read(reader):
    ruled, boxed = page("3086"), page("3186", step=110)
    for y in 55, 115, 175:
        ImageDraw.Draw(ruled).line((0, y, 999, y), 70, 2)
    for x in range(35, 470, 110):
        ImageDraw.Draw(boxed).rectangle((x, 45, x + 110, 155), None, 0, 2)
    tilted = boxed.rotate(5, Image.BICUBIC, True, fillcolor=230)
    pictures = page("3086", step=47), ruled, boxed, tilted
    assert [reader.read(each)[0].text for each in pictures] == ["3086"] * 2 + ["3186"] * 2


def test_the_command_keeps_zeros_and_goes_on_after_bad_pictures(run, reader, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lae.save(reader, "r.npz")
    Path("in").mkdir()
    page("007", "42").save("in/a.png")
    page(" ").save("in/b.png")
    Path("in/c.jpg").write_text("no picture")
    for _ in range(2):  # the copies are replaced, and not read
        status, out, err = run("read", "in", "--model", "r.npz", "--annotate")
        assert status == 1 and "b.png: it holds no line" in err and "could not read in/c.jpg" in err
        assert table(out)[["file", "line", "text"]].to_numpy().tolist() == [
            ["in/a.png", "1", "007"],
            ["in/a.png", "2", "42"],
            ["in/b.png", "", ""],
        ]
    for _ in range(2):
        assert run("read", "in/a.png", "--model", "r.npz", "--annotate", "copy.png")[0] == 0
    assert np.ptp(Image.open("copy.png"), axis=2).any() and Path("in/a.read.jpg").exists()
    Path("copy.png").rename("in/copy.png")
    assert "passed over 3 pictures that" in run("read", "in", "--model", "r.npz")[2]
    for target in "in/a.png", "in/b.png":
        assert "left alone" in run("read", "in/a.png", "--model", "r.npz", "--annotate", target)[2]
    assert "use `lae read" in run("predict", "r.npz", "in/a.png")[2]


def test_a_copy_that_fails_loses_no_reading(run, reader, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lae.save(reader, "r.npz")
    for name in "12", "34":
        page(name).save(f"{name}.png")
    monkeypatch.setattr("lae.cli.annotation.atomic_path", lambda _: open("no/folder"))  # noqa: SIM115
    status, out, err = run("read", "12.png", "34.png", "--model", "r.npz", "--annotate")
    assert status == 1 and table(out)["text"].tolist() == ["12", "34"] and "could not write" in err


def test_no_reader_is_built_without_a_picture(run, tmp_path, monkeypatch):
    monkeypatch.setattr("lae.cli.read.digit_reader", pytest.fail)
    (file := tmp_path / "a.jpg").write_text("no picture")
    assert run("read", file)[0] == 1 and "nor any of the 1 before" in run("read", file, file)[2]


def test_the_default_reader_is_built_once_and_again_if_damaged(glyphs, tmp_path, monkeypatch):
    built = []
    monkeypatch.setenv("LAE_CACHE_DIR", str(tmp_path / "new"))
    monkeypatch.setattr(digit_reader, "load_dataset", lambda name: built.append(name) or glyphs)
    monkeypatch.setattr("lae.paper.reader.slices", lambda *_: [slice(0, 30)])  # fewer rows

    def read_afresh():
        digit_reader._cached.cache_clear()
        return lae.read(page("25"))[0].text

    assert read_afresh() == read_afresh() == "25" and built == ["mnist"]
    next((tmp_path / "new").iterdir()).write_bytes(b"damaged")
    assert read_afresh() == "25" and len(built) == 2


def test_a_reader_learns_other_characters_from_photos(run, rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("lae.paper.reader.slices", lambda *_: [slice(0, 100)])  # fewer rows
    y = list("AKRX" * 8)
    photos = [as_photo(np.asarray(glyph(text, rng.uniform(-9, 9))), rng) for text in y]
    write_image_folder(tmp_path / "set", map(np.asarray, photos), y)
    assert "reader of 4 characters" in run("train", "set", "--reader", "-o", "r.npz")[1]
    page("XARK", "RAK").save("word.png")
    assert table(run("read", "word.png", "--model", "r.npz")[1])["text"].tolist() == ["XARK", "RAK"]


def mark(kind, rng, side):
    """A ring that fills the canvas, a small one, a dot, or nothing."""
    picture, radius = Image.new("L", (140, 140)), {"zero": 48, "degree": 14, "dot": 7}.get(kind)
    if radius:
        ImageDraw.Draw(picture).circle(
            tuple(rng.normal(70, 2, 2)), radius, None, 255, radius // 4 + 4
        )
    return np.asarray(picture.resize((side, side), Image.BOX))


@pytest.mark.parametrize(("side", "on_white"), [(28, False), (28, True), (90, True)])
def test_small_marks_and_empty_cells_are_predicted_as_trained(run, rng, tmp_path, side, on_white):
    y = ["zero", "degree", "dot", "empty"] * 20
    X = np.array([mark(kind, rng, side) for kind in y])
    write_image_folder(tmp_path / "set", 255 - X if on_white else X, y)
    run("train", tmp_path / "set", "--all-rows", "-o", model := tmp_path / "m.npz")
    status, out, _ = run("predict", model, tmp_path / "set")
    assert status == 0 and table(out)["label"].tolist() == sorted(y)
    assert "training error: 0.00% (0 of 80" in run("evaluate", model, tmp_path / "set")[1]


def test_photos_are_trained_on_as_ink_and_known_again(run, rng, tmp_path):
    y = np.arange(60) % 6
    photos = [as_photo(np.asarray(glyph(digit, rng.uniform(-9, 9))), rng) for digit in y]
    write_image_folder(tmp_path / "set", map(np.asarray, photos), y)
    out = run("train", tmp_path / "set", "-o", model := tmp_path / "m.npz")[1]
    assert "found the character in each picture" in out and lae.load(model).ink_box_ == 20
    out = run("evaluate", model, tmp_path / "set")[1]
    assert "(0 of 12 images)" in out and "left out 48 images" in out
    page("3").save(tmp_path / "one.png")
    page("31").save(tmp_path / "two.png")
    status, out, err = run("predict", model, tmp_path / "two.png", tmp_path / "one.png", "--top", 2)
    assert status == 1 and "two.png: it holds several characters" in err
    assert table(out)[["label", "reason"]].to_numpy().tolist() == [
        ["", "it holds several characters"],
        ["3", ""],
    ]
