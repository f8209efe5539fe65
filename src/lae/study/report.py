"""The results as one self-contained page, and as a Markdown page for the docs."""

import base64
from importlib.resources import files
from pathlib import Path

import jinja2
import pandas as pd

from lae.study.captions import SECTIONS


def render(kind: str, results: Path, dataset: str, provenance: dict[str, str]) -> str:
    """`kind` is "html" or "md"."""
    source = (files("lae.study") / f"report.{kind}.jinja").read_text("utf-8")
    template = jinja2.Template(
        source,
        autoescape=kind == "html",
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return template.render(
        dataset=dataset,
        sections=SECTIONS,
        provenance=provenance,
        table=lambda name: pd.read_csv(results / name, dtype=str, keep_default_na=False),
        markdown=lambda name: (results / name).with_suffix(".md").read_text("utf-8"),
        embedded=lambda name: base64.b64encode((results / name).read_bytes()).decode(),
    )
