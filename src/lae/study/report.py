"""The results as one self-contained page, and as a Markdown page for the docs."""

import base64
from importlib.resources import files
from pathlib import Path

import jinja2
import pandas as pd

from lae.study.captions import ABOUT_INTERVALS, ABOUT_VERDICTS, ON_REQUEST, SECTIONS


def render(
    kind: str, results: Path, dataset: str, shown: list[str], provenance: dict[str, str]
) -> str:
    """`kind` is "html" or "md". `shown` has the files that this sweep makes."""
    sections = [
        section._replace(items=items)
        for section in [*SECTIONS, ON_REQUEST]
        if (items := [item for item in section.items if item.file in shown])
    ]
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
        sections=sections,
        about_verdicts=ABOUT_VERDICTS,
        about_intervals=ABOUT_INTERVALS,
        provenance=provenance,
        table=lambda name: pd.read_csv(results / name, dtype=str, keep_default_na=False),
        markdown=lambda name: (results / name).with_suffix(".md").read_text("utf-8"),
        embedded=lambda name: base64.b64encode((results / name).read_bytes()).decode(),
    )
