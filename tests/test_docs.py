"""The manual's examples, on small stand-ins for the files that they name."""

import doctest
import inspect
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import as_photo, colour_images, glyph, like_mnist, write_image_folder
from PIL import Image

import lae
from lae.data.samples import Contents, Samples
from lae.paper import digit_reader

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
# test_workflow.py runs the first, and the second needs a GPU.
ELSEWHERE = "extend.md", "gpu.md"
PUBLIC = [name for name in lae.__all__ if name != "MODELS"]


def examples(page):
    """Its Python blocks as text, and its `lae` commands as lists of arguments."""
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "python":
            yield code
        else:
            yield from (shlex.split(line) for line in re.findall(r"^lae ([^#>\n]*)", code, re.M))


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder, rng, y = tmp_path_factory.mktemp("files"), np.random.default_rng(0), np.arange(160) % 10
    X = np.array([like_mnist(glyph(d, rng.uniform(-9, 9), rng.integers(3))) for d in y])
    pets = colour_images(40, (16, 16, 3))
    pets[::2, :8] //= 2
    write_image_folder(folder / "pets", pets, ["cat", "dog"] * 20)
    write_image_folder(folder / "more", X[-20:], y[-20:])
    letters = [np.asarray(as_photo(np.asarray(glyph(text)), rng)) for text in "AKAKAK"]
    write_image_folder(folder / "my-letters", letters, "AKAKAK")
    for name in "photo.jpg", "form.jpg", "scans/1.jpg", "docs/numbers.jpg":
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / "docs/numbers.jpg", folder / name)
    (folder / "docs/results").symlink_to(ROOT / "docs/results")
    Image.fromarray(X[0]).save(folder / "digit.png")
    customers = {"age": rng.integers(18, 80, 60), "plan": ["basic", "full", "full"] * 20}
    pd.DataFrame(customers | {"churned": ["yes", "no"] * 30}).to_csv(folder / "customers.csv")
    reader = lae.Reader(40, random_state=0).fit(X, y)
    lae.save(reader, folder / digit_reader._FILE)
    return folder, {"train": Samples(X[:100], y[:100]), "test": Samples(X[100:140], y[100:140])}


@pytest.fixture
def workplace(stand_ins, tmp_path, monkeypatch):
    folder, mnist = stand_ins
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "work", symlinks=True))
    monkeypatch.setenv("LAE_CACHE_DIR", str(folder))
    monkeypatch.setattr("lae.data.named.read", lambda *_: Contents(dict(mnist)))
    monkeypatch.setattr("lae.paper.reader.slices", lambda *_: [slice(0, 20)])  # fewer rows


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(examples(page)) and page.name not in ELSEWHERE],
    ids=lambda page: page.name,
)
def test_a_pages_examples_run(page, workplace, run):
    names = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(example, names)
        else:
            status, _, errors = run(*example)
            assert status == 0, (example, errors)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstrings_example_runs(name, workplace):
    test = doctest.DocTestParser().get_doctest(getattr(lae, name).__doc__, {}, name, None, None)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted and not failed


@pytest.mark.parametrize("name", PUBLIC)
def test_every_parameter_is_described_in_its_place(name):
    public, methods = getattr(lae, name), ("fit", "partial_fit", "predict", "transform", "read")
    for each in public, *(getattr(public, m) for m in methods if hasattr(public, m)):
        section = re.split(r"\n\w+\n-+\n", inspect.getdoc(each))[1]
        described = dict(re.findall(r"^\**(\w+)(?: : .*?(?:default=(.*))?)?$", section, re.M))
        parameters = dict(inspect.signature(each).parameters)
        parameters.pop("self", None)
        assert list(described) == list(parameters)
        assert all(eval(text) == parameters[key].default for key, text in described.items() if text)
    assert f"   {name}\n" in (ROOT / "docs/api.md").read_text()


def test_the_readme_shows_the_published_verdicts():
    shown = re.findall(
        r"^\| \d+ \| (.*?) \| \**(.*?)\** \|", (ROOT / "README.md").read_text(), re.MULTILINE
    )
    published = pd.read_csv(ROOT / "docs/results/claims.csv")
    assert shown == list(zip(published["statement"], published["verdict"], strict=True))


def test_the_manual_recomputes_a_published_interval(monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(next(examples(ROOT / "docs/reproduce.md")), found := {})
    rows = pd.read_csv("docs/results/intervals.csv").set_index(["claim", "reading", "comparison"])
    published = rows.sort_index().loc[2, "to the letter", "RF-C2ELM against ELM-AE"]
    assert found["interval"] == pytest.approx(list(published[["value", "low", "high"]]), abs=1e-3)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r'(?:\]\(|src=")([^)"#:]+)[)"#]', page.read_text())
    assert not [target for target in targets if not (page.parent / target).exists()]
