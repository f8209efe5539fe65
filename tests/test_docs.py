import doctest
import re
from pathlib import Path

import pandas as pd
import pytest

from lae import models

ROOT = Path(__file__).parent.parent


def test_the_library_pages_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


def test_the_docstrings_example_runs():
    failed, attempted = doctest.testmod(models)
    assert attempted and not failed


def test_the_readme_shows_the_published_verdicts():
    shown = re.findall(
        r"^\| \d \| (.*?) \| \**(.*?)\** \|", (ROOT / "README.md").read_text(), re.MULTILINE
    )
    published = pd.read_csv(ROOT / "docs/results/claims.csv")
    assert shown == list(zip(published["statement"], published["verdict"], strict=True))


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r'(?:\]\(|src=")([^)"#:]+)[)"#]', page.read_text())
    assert not [target for target in targets if not (page.parent / target).exists()]
