import doctest
import re
from pathlib import Path

import pandas as pd
import pytest

from lae.estimators import image, kernel, merging

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("page", ["library.md", "growing.md"])
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


@pytest.mark.parametrize("module", [image, kernel, merging])
def test_the_docstrings_example_runs(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def test_the_readme_shows_the_published_verdicts():
    shown = re.findall(
        r"^\| \d+ \| (.*?) \| \**(.*?)\** \|", (ROOT / "README.md").read_text(), re.MULTILINE
    )
    published = pd.read_csv(ROOT / "docs/results/claims.csv")
    assert shown == list(zip(published["statement"], published["verdict"], strict=True))


def test_the_manual_recomputes_a_published_interval(monkeypatch):
    monkeypatch.chdir(ROOT)
    section = (ROOT / "docs/workflow.md").read_text().split("### Recompute an interval")[1]
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], found := {})
    rows = pd.read_csv("docs/results/intervals.csv").set_index(["claim", "reading", "comparison"])
    published = rows.sort_index().loc[2, "to the letter", "RF-C2ELM against ELM-AE"]
    assert found["interval"] == pytest.approx(list(published[["value", "low", "high"]]), abs=1e-3)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r'(?:\]\(|src=")([^)"#:]+)[)"#]', page.read_text())
    assert not [target for target in targets if not (page.parent / target).exists()]
