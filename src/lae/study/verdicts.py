"""Judge every claim on the paper's steps to the letter, and again on the tuned reading."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lae.study.checks import UNTESTED, Check, size_by_size, verdict_of
from lae.study.claims import CLAIMS, Claim
from lae.study.evidence import Evidence, MissingError
from lae.study.names import READINGS


class Judgement(NamedTuple):
    verdict: str
    summary: str
    checks: list[Check]


def _judged(claim: Claim, data: Evidence) -> Judgement:
    try:
        summary, checks = claim.decide(data)
    except MissingError as missing:
        return Judgement(UNTESTED, f"A test needs {missing}.", [])
    if data.altered:
        summary += f". The config changes the settings of {', '.join(sorted(data.altered))}"
    if data.needs:
        return Judgement(
            UNTESTED, f"A test needs {', '.join(data.needs)}. So far: {summary}.", checks
        )
    remarks = "".join(f" {check.remark}" for check in checks if check.remark)
    return Judgement(verdict_of(checks), f"{summary}.{remarks}{size_by_size(checks)}", checks)


def _judgements(**sweep: Any) -> Iterator[tuple[int, Claim, dict[str, Judgement]]]:
    for number, claim in enumerate(CLAIMS, start=1):
        presets = READINGS if claim.has_readings else ["paper"]
        yield number, claim, {p: _judged(claim, Evidence(p, **sweep)) for p in presets}


def claims(**sweep: Any) -> pd.DataFrame:
    """The arguments are those of `Evidence`, but for the preset."""
    return pd.DataFrame(
        {
            "claim": number,
            "source": claim.source,
            "statement": claim.statement,
            "rule": claim.rule,
            "evidence": judged["paper"].summary,
            "verdict": judged["paper"].verdict,
            "tuned evidence": judged["tuned"].summary if claim.has_readings else None,
            "tuned verdict": judged["tuned"].verdict if claim.has_readings else None,
        }
        for number, claim, judged in _judgements(**sweep)
    )


def intervals(**sweep: Any) -> pd.DataFrame:
    """A row for each interval behind the verdicts."""
    rows = [
        (
            number,
            READINGS[preset],
            check.label,
            check.unit,
            *check.interval,
            check.above,
            check.below,
            check.decides,
            UNTESTED if judgement.verdict == UNTESTED else check.verdict,
        )
        for number, _, judged in _judgements(**sweep)
        for preset, judgement in judged.items()
        for check in judgement.checks
    ]
    columns = ["claim", "reading", "comparison", "unit", "value", "low", "high"]
    columns += ["must be above", "must be below", "decides", "verdict"]
    return pd.DataFrame(rows, columns=columns).replace([-np.inf, np.inf], np.nan)
