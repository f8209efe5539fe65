"""From pictures to ink and characters, on drawn digits."""

import numpy as np
import pytest
from helpers import glyph, like_mnist
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage

from lae.data.pictures import open_picture
from lae.paper import character
from lae.paper.decoding import best_path
from lae.paper.ink import find_ink
from lae.paper.lines import lines_of
from lae.paper.marks import EDGE, Marks, stroke_width
from lae.paper.pieces import Pieces
from lae.paper.windows import highest, lowest

find = character.find_character


def on_paper(digit, width=0):
    page = Image.new("L", (260, 240), 225)
    page.paste(60, (60, 50), glyph(digit, 7, width))
    return page


def with_lines(page, *lines, tone=30, width=2):
    layer = Image.new("L", page.size, 255)
    for line in lines:
        ImageDraw.Draw(layer).line(line, tone, width)
    return Image.fromarray(np.minimum(page, layer))


def shadowed(page):
    y, x = np.indices(page.size[::-1])
    return Image.fromarray((page * np.where(x + y / 2 > 190, 0.5, 1)).astype(np.uint8))


def on_wood(page):
    grain = np.random.default_rng(0).normal(110, 25, (90, 8)).astype(np.uint8)
    (desk := Image.fromarray(grain).resize((420, 380), Image.BICUBIC)).paste(page, (70, 80))
    return desk


def with_circle(page, *circle):
    ImageDraw.Draw(page).circle(*circle)
    return page


CLUTTER = {
    "a desk of wood": on_wood,
    "a punched hole": lambda page: with_circle(page, (35, 120), 25, 40),
    "a ring around it": lambda page: with_circle(page, (130, 120), 80, None, 60, 5),
    "a wide view": lambda page: ImageOps.expand(page, 1200, 225),
    "rules": lambda page: with_lines(page, *[(0, y, 260, y + 9) for y in range(20, 240, 45)]),
    "squares": lambda page: with_lines(
        page,
        *[each for k in range(9, 260, 37) for each in ((0, k, 260, k), (k, 0, k, 240))],
        tone=130,
    ),
    "a box": lambda page: with_lines(page, (70, 55, 190, 55, 190, 185, 70, 185, 70, 55), tone=0),
    "an underline": lambda page: with_lines(page, (30, 175, 230, 172)),
    "a desk's edge": lambda page: with_lines(page, (4, 0, 4, 240), width=24),
    "a desk": lambda page: ImageOps.expand(page, 90, 50).rotate(4, Image.BICUBIC, fillcolor=50),
    "a shadow": shadowed,
    "chalk": ImageOps.invert,
    "a tight crop": lambda page: page.crop(page.point(lambda tone: 255 * (tone < 200)).getbbox()),
    "a large photo": lambda page: page.resize((2600, 2400)),
    "a dot": lambda page: with_lines(page, (185, 155, 191, 155), width=7),
}


@pytest.mark.parametrize("name", CLUTTER)
@pytest.mark.parametrize("width", [0, 4])
def test_clutter_leaves_the_character_as_on_clean_paper(name, width):
    clean = np.array([like_mnist(on_paper(digit, width)).ravel() for digit in range(10)])
    for digit in 0, 1, 4, 7:
        found = find(CLUTTER[name](on_paper(digit, width)))
        likeness = np.corrcoef(found.pixels.ravel(), clean)[0, 1:]
        assert not found.fault and likeness.argmax() == digit and likeness[digit] > 0.85


@pytest.mark.parametrize("name", ["rules", "squares", "a box", "a shadow"])
def test_paper_without_writing_holds_no_character(name):
    assert find(CLUTTER[name](Image.new("L", (260, 240), 225))).fault == character.NOTHING


def test_a_number_and_a_texture_are_no_one_character(rng):
    page = on_paper(4)
    page.paste(60, (125, 50), glyph(1))
    assert find(page).fault == character.SEVERAL
    gravel = Image.fromarray(rng.integers(256, size=(60, 60), dtype=np.uint8)).resize((300, 300))
    assert find(gravel).fault


def test_a_ready_canvas_keeps_its_size_and_place():
    canvas = np.zeros((28, 28), np.uint8)
    canvas[3:6, 20:23] = 200
    for pixels in canvas, 255 - canvas:
        assert np.array_equal(like_mnist(Image.fromarray(pixels)), canvas)


def test_a_phones_heic_is_read_upright(tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    on_paper(7).convert("RGB").rotate(90, expand=True).save(
        tmp_path / "a.HEIC", exif=exif.tobytes()
    )
    assert (
        np.abs(open_picture(tmp_path / "a.HEIC").convert("L") - np.array(on_paper(7), int)).mean()
        < 2
    )


@given(st.integers(1, 130), st.integers(1, 130), st.sampled_from([1, 3, 20]), st.integers(0, 99))
def test_any_picture_gives_a_canvas_and_candidates_that_cover_its_pieces(
    height, width, grain, seed
):
    cells = np.random.default_rng(seed).integers(
        256, size=(height // grain + 1, width // grain + 1)
    )
    picture = Image.fromarray(cells.astype(np.uint8)).resize((width, height))
    assert like_mnist(picture).shape == (28, 28)
    marks = Marks.of((ink := find_ink(picture, 10**6)) > EDGE)
    for line in lines_of(marks):
        pieces = Pieces(marks.cut_out(ink, line)[0], marks.character_height(line))
        assert len(pieces.canvases()) == len(pieces.are_cut) == len(pieces.starts)
        assert set(pieces.starts[pieces.stops == pieces.starts + 1]) == set(
            range(len(pieces.marks.area))
        )


@pytest.mark.parametrize("angle", [-6, 0, 6])
def test_tilted_lines_are_followed_across_a_gap(angle):
    page = Image.new("L", (1300, 600))
    for y in 100, 215, 330:
        for x in 50, 130, 210, 290, 900, 980:
            page.paste(255, (x, y), glyph(8))
    marks = Marks.of(np.asarray(page.rotate(angle)) > 127)
    lines = lines_of(marks)
    assert [len(line) for line in lines] == [6, 6, 6]
    assert (np.diff([marks.top[line].mean() for line in lines]) > 100).all()


def test_small_and_faint_lines_are_found_under_a_heading():
    page = Image.new("L", (900, 800), 230)
    for x in 50, 300, 550:
        page.paste(20, (x, 0), glyph(8, 0, 0).resize((420, 420)))
        page.paste(20, (x, 400), glyph(8))
    for x in 50, 300, 550, 700:
        page.paste(160, (x, 600), glyph(8).resize((200, 200)))
    assert [len(line) for line in lines_of(Marks.of(find_ink(page, 10**6) > EDGE))] == [3, 3, 4]


@given(st.tuples(*[st.integers(1, 40)] * 4), st.sampled_from([np.float32, np.int32, bool]))
def test_windows_have_scipys_extremes(sides, dtype):
    values = np.random.default_rng(0).normal(0, 2, sides[:2]).clip(0).astype(dtype)
    for ours, theirs in (highest, ndimage.grey_dilation), (lowest, ndimage.grey_erosion):
        assert np.array_equal(ours(values, sides[2:]), theirs(values, sides[2:], mode="nearest"))


def test_the_width_of_a_ring():
    radius = np.hypot(*np.indices((200, 200)) - 100)
    assert stroke_width((radius > 60) & (radius < 68)) == pytest.approx(8, rel=0.05)


@given(st.integers(1, 6), st.integers(0, 99))
def test_the_best_path_and_its_lead_agree_with_a_list_of_all_paths(n_pieces, seed):
    starts, stops = np.triu_indices(n_pieces + 1, 1)
    rng = np.random.default_rng(seed)
    scores, is_character = rng.normal(size=len(starts)), rng.random(len(starts)) < 0.7

    def paths_from(piece):
        onward = np.flatnonzero(starts == piece)
        return [[k, *rest] for k in onward for rest in paths_from(stops[k])] or [[]]

    best, *others = sorted(paths_from(0), key=lambda each: -scores[each].sum())
    rivals = [scores[each].sum() for each in others if is_character[best + each].sum() % 2]
    path, lead = best_path(starts, stops, scores, is_character)
    assert path == best
    assert lead == pytest.approx(scores[best].sum() - max(rivals, default=-np.inf))
    assert [0, *stops[path]] == [*starts[path], n_pieces]
