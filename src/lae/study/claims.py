"""The nine claims of the two reports, each with a fixed rule that turns evidence into a verdict."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from lae.study import intervals
from lae.study.intervals import all_of, any_of, over_images, over_seeds, ratio
from lae.study.names import FIXED_RECTANGLES, MULTILAYER, title
from lae.study.results import at_largest, self_taught_runs

FAR, CLEARLY = 0.25, 0.10  # relative reductions of the error rate
FAR_FASTER = 2.0
CROSSOVER_NODES = 7000
FEWEST_SEEDS, FEWEST_SIZES, LARGEST_NODES = 3, 3, 6000  # that a sweep needs to test a claim
REPORTED_ACCURACY, IN_LINE = 98.247, 0.5

Finding = tuple[str, str]  # evidence, verdict


class Evidence(NamedTuple):
    fits: pd.DataFrame
    timings: pd.DataFrame  # of the input weights
    self_taught: pd.DataFrame
    is_mnist: bool = True


def _wrong(fits: pd.DataFrame, model: str) -> np.ndarray:
    """(seeds, images): the share of the sweep's sizes at which each image is misread."""
    by_seed = fits[fits["model"] == model].groupby("seed")["wrong"]
    return np.array([np.mean(list(wrong), axis=0) for _, wrong in by_seed])


def _lower(fits: pd.DataFrame, better: str, worse: str, margin: float = 0) -> Finding:
    """Whether one model's error is below another's by more than a share `margin` of it."""
    low, high = _wrong(fits, better), _wrong(fits, worse)
    lead = over_images((1 - margin) * high - low)
    beyond = f" beyond the {margin:.0%} margin" if margin else ""
    evidence = f"{title(better)} {low.mean():.2%} against {title(worse)} {high.mean():.2%}"
    return f"{evidence}: lead{beyond} {lead.text(' points')}", lead.above(0)


def _together(*findings: Finding) -> Finding:
    return ". ".join(text for text, _ in findings), all_of(verdict for _, verdict in findings)


def _learned_beat_random(data: Evidence) -> Finding:
    return _together(*(_lower(data.fits, m, "elm", FAR) for m in ("elm-ae", "c2elm", "rf-c2elm")))


def _local_is_best(data: Evidence) -> Finding:
    return _together(*(_lower(data.fits, "rf-c2elm", m, CLEARLY) for m in ("elm-ae", "c2elm")))


def _classes_help_slightly(data: Evidence) -> Finding:
    short = over_images(_wrong(data.fits, "c2elm") - (1 - FAR) * _wrong(data.fits, "elm-ae"))
    slight = f"Short of a {FAR:.0%} lead by {short.text(' points')}", short.above(0)
    return _together(_lower(data.fits, "c2elm", "elm-ae"), slight)


def _by_seed(timings: pd.DataFrame, model: str, column: str = "seconds") -> pd.DataFrame:
    return timings[timings["model"] == model].pivot(index="seed", columns="n_hidden", values=column)


def _classes_are_cheaper(data: Evidence) -> Finding:
    largest = at_largest(data.timings)
    findings = []
    for column, unit, least in ("seconds", "s", FAR_FASTER), ("added_memory_mb", "MB", 1):
        whole, by_class = (
            _by_seed(largest, m, column).to_numpy().ravel() for m in ("elm-ae", "c2elm")
        )
        factor = ratio(whole, by_class)
        text = f"ELM-AE {whole.mean():.1f} {unit} against C2ELM {by_class.mean():.1f} {unit}"
        findings.append((f"{text}: ratio {factor.text()}", factor.above(least)))
    evidence, verdict = _together(*findings)
    return f"At K = {largest['n_hidden'].max()}: {evidence}", verdict


def crossover(local: pd.Series, rival: pd.Series) -> str:
    """Where the local model's mean time goes below its quicker rival's, and stays there."""
    lead = (rival - local).to_numpy()
    if lead[-1] <= 0:
        return f"no crossover: it is not the fastest at K = {local.index[-1]}"
    if (lead > 0).all():
        return f"no crossover: it is the fastest from K = {local.index[0]} on"
    last = np.flatnonzero(lead <= 0)[-1]
    around = slice(last, last + 2)
    return f"crossover near K = {np.interp(0, lead[around], local.index[around]):.0f}"


def _local_overtakes(data: Evidence) -> Finding:
    rivals = [_by_seed(data.timings, model) for model in ("elm-ae", "c2elm")]
    sizes = rivals[0].columns
    if len(sizes) < 2:
        return "The timings have only one K", intervals.UNDECIDED
    texts, verdicts = [], []
    for model in "rf-c2elm", FIXED_RECTANGLES:
        local = _by_seed(data.timings, model)
        start = ratio(
            local[sizes[0]].to_numpy(), np.max([each[sizes[0]] for each in rivals], axis=0)
        )
        end = ratio(
            local[sizes[-1]].to_numpy(), np.min([each[sizes[-1]] for each in rivals], axis=0)
        )
        rise, *rival_rises = (each[sizes[-1]] - each[sizes[0]] for each in (local, *rivals))
        extra_rise = over_seeds(rise.to_numpy() - np.min(rival_rises, axis=0))
        verdicts.append(all_of([start.above(1), extra_rise.below(0), end.below(1)]))
        quicker = pd.concat([each.mean() for each in rivals], axis=1).min(axis=1)
        texts.append(
            f"{title(model)}: at K = {sizes[0]}, {start.text(' times')} the slower rival's time; "
            f"at K = {sizes[-1]}, {end.text(' times')} the quicker rival's; "
            f"its rise less the smaller of theirs is {extra_rise.text(' s')}; "
            + crossover(local.mean(), quicker)
        )
    return ". ".join(texts), any_of(verdicts)


def _local_multilayer_is_best(data: Evidence) -> Finding:
    fits = at_largest(data.fits[data.fits["model"].isin(MULTILAYER)])
    return _together(*(_lower(fits, "ml-rf-c2elm", model) for model in ("ml-elm", "ml-c2elm")))


def _misread(data: Evidence, features: str) -> np.ndarray:
    return np.stack(list(data.self_taught[f"wrong_{features}"])).astype(float)


def _accuracy_is_as_reported(data: Evidence) -> Finding:
    accuracy = over_images(1 - _misread(data, "sparse"))
    within = [
        accuracy.above(REPORTED_ACCURACY - IN_LINE),
        accuracy.below(REPORTED_ACCURACY + IN_LINE),
    ]
    return f"Accuracy {accuracy.text('%')}", all_of(within)


def _more_accurate(data: Evidence, better: str, worse: str, names: tuple[str, str]) -> Finding:
    low, high = _misread(data, better), _misread(data, worse)
    lead = over_images(high - low)
    text = f"{names[0]} {1 - low.mean():.2%} against {names[1]} {1 - high.mean():.2%}"
    return f"{text}: lead {lead.text(' points')}", lead.above(0)


def _features_beat_pixels(data: Evidence) -> Finding:
    return _more_accurate(data, "sparse", "raw", ("Features", "raw pixels"))


def _elm_beats_backpropagation(data: Evidence) -> Finding:
    runs = self_taught_runs(data.self_taught).dropna(subset="learn_seconds")
    slow, quick = (
        runs.loc[runs["features"] == f, "learn_seconds"].to_numpy() for f in ("sparse", "elm")
    )
    factor = ratio(slow, quick)
    quicker = (
        f"ELM {quick.mean():.2f} s against {slow.mean():.2f} s: {factor.text(' times')} as quick"
    )
    accurate = _more_accurate(data, "elm", "sparse", ("ELM", "back-propagation"))
    return _together(accurate, (quicker, factor.above(1)))


def _needs(runs: pd.DataFrame, sizes: int = 0, reaching: int = 0) -> list[str]:
    """What these runs lack to test a claim."""
    needs = [f"{FEWEST_SEEDS} seeds"] * (runs["seed"].nunique() < FEWEST_SEEDS)
    if sizes and runs["n_hidden"].nunique() < sizes:
        needs.append(f"{sizes} values of K")
    if reaching and runs["n_hidden"].max() < reaching:
        needs.append(f"a K of {reaching} or more")
    return needs


def _shortfalls(data: Evidence) -> list[list[str]]:
    """For each claim in turn."""
    curves, lab = _needs(data.fits, FEWEST_SIZES, LARGEST_NODES), _needs(data.self_taught)
    return [
        *[curves] * 3,
        _needs(data.timings, reaching=LARGEST_NODES),
        _needs(data.timings, FEWEST_SIZES, CROSSOVER_NODES + 1),
        _needs(data.fits, reaching=LARGEST_NODES),
        lab + ["MNIST"] * (not data.is_mnist),
        *[lab] * 2,
    ]


CLAIMS: list[tuple[str, str, Callable[[Evidence], Finding]]] = [
    (
        "ELM-AE, C2ELM and RF-C2ELM have far lower test error than ELM.",
        f"Each error, averaged over Figure 2's sizes, is more than {FAR:.0%} below ELM's.",
        _learned_beat_random,
    ),
    (
        "RF-C2ELM has clearly lower error than ELM-AE and C2ELM.",
        f"Its error, averaged in the same way, is more than {CLEARLY:.0%} below each.",
        _local_is_best,
    ),
    (
        "C2ELM is only slightly more accurate than ELM-AE.",
        f"Its error, averaged in the same way, is lower, but by less than {FAR:.0%}.",
        _classes_help_slightly,
    ),
    (
        "C2ELM trains its input weights far faster than ELM-AE, and in less memory.",
        f"At Figure 3's largest K it is over {FAR_FASTER:g} times as fast, "
        "and adds less peak memory.",
        _classes_are_cheaper,
    ),
    (
        "RF-C2ELM's time starts highest and grows slowest; "
        "past about 7000 nodes it is the fastest.",
        "It is the slowest at Figure 3's smallest K, rises least, and is the fastest at the "
        "largest K, with a growing or with a fixed number of rectangles.",
        _local_overtakes,
    ),
    (
        "ML-RF-C2ELM is the most accurate multilayer model.",
        "At Table 2's size its error is below both others'.",
        _local_multilayer_is_best,
    ),
    (
        "Self-taught learning reaches 98.247% test accuracy, "
        "in line with the lecture notes' 98.3%.",
        f"The accuracy is within {IN_LINE} points of {REPORTED_ACCURACY}%.",
        _accuracy_is_as_reported,
    ),
    (
        "The learned features beat raw pixels.",
        "With all labels and the same softmax, their accuracy is higher.",
        _features_beat_pixels,
    ),
    (
        "An auto-encoder trained the ELM way is more accurate and quicker "
        "than by back-propagation.",
        "At the same width its features give the higher accuracy, and it trains in less time.",
        _elm_beats_backpropagation,
    ),
]


def judge(data: Evidence) -> pd.DataFrame:
    rows = []
    for number, ((statement, rule, decide), needs) in enumerate(
        zip(CLAIMS, _shortfalls(data), strict=True), start=1
    ):
        evidence, verdict = decide(data)
        if needs:
            evidence = f"A test needs {', and '.join(needs)}. So far: {evidence}"
            verdict = intervals.UNTESTED
        rows.append(
            {
                "claim": number,
                "statement": statement,
                "rule": rule,
                "evidence": f"{evidence}.",
                "verdict": verdict,
            }
        )
    return pd.DataFrame(rows)
