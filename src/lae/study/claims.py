"""The claims of the two reports, each with a rule that turns evidence into checks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from lae.study.checks import ACCURACY, FAILS, HOLDS, LOWER, OF_RIVAL, TIMES, UNDECIDED, Check
from lae.study.crossover import crossover
from lae.study.evidence import FEWEST_SIZES, Evidence, MissingError
from lae.study.intervals import mean_error, over_images, over_seeds, ratio, reduction
from lae.study.names import CONTESTED, title

FAR, CLEARLY = 25, 10  # reductions of the error rate, in percent of it
FAR_FASTER = 2
CROSSOVER_NODES = 7000
_AROUND_THE_CROSSOVER = CROSSOVER_NODES // 2, 2 * CROSSOVER_NODES
REPORTED_ACCURACY, IN_LINE = 98.247, 0.5


class Finding(NamedTuple):
    summary: str
    checks: list[Check]


class Claim(NamedTuple):
    source: str
    statement: str
    rule: str
    decide: Callable[[Evidence], Finding]
    has_readings: bool = True  # whether the preset matters


def _errors(data: Evidence, *models: str) -> str:
    return ", ".join(f"{title(m)} {mean_error(data.wrong(m).values()):.2f}%" for m in models)


def _lower(
    data: Evidence, better: str, worse: str, above: float, below: float = np.inf
) -> list[Check]:
    """Over all sizes. The paper's are lost, so a verdict must not hinge on one of ours."""
    low, high = data.wrong(better), data.wrong(worse)
    label = f"{title(better)} against {title(worse)}"

    def without(size: int | None) -> Check:
        kept = [k for k in low if k != size]
        interval = reduction([low[k] for k in kept], [high[k] for k in kept])
        named = f"{label}, without K = {size}" if size else label
        return Check(named, LOWER, interval, above, below)

    whole = without(None)
    for size in low if len(low) >= FEWEST_SIZES and whole.verdict != UNDECIDED else ():
        if (fewer := without(size)).verdict != whole.verdict:
            remark = f"Over all sizes {label} {whole.verdict}, but that hinges on K = {size}."
            return [whole._replace(decides=False), fewer._replace(remark=remark)]
    return [whole]


def _and_at_each_size(data: Evidence, better: str, worse: str, *bounds: float) -> list[Check]:
    overall, low, high = _lower(data, better, worse, *bounds), data.wrong(better), data.wrong(worse)
    return overall + [
        overall[0]._replace(
            label=f"{overall[0].label}, K = {size}",
            interval=reduction([low[size]], [high[size]]),
            decides=False,
            size=size,
        )
        for size in low
    ]


def _learned_beat_random(data: Evidence) -> Finding:
    checks = [check for model in CONTESTED for check in _lower(data, model, "elm", FAR)]
    return Finding(_errors(data, *CONTESTED, "elm"), checks)


def _local_is_best(data: Evidence) -> Finding:
    rivals = "elm-ae", "c2elm"
    checks = [c for rival in rivals for c in _and_at_each_size(data, "rf-c2elm", rival, CLEARLY)]
    return Finding(_errors(data, "rf-c2elm", *rivals), checks)


def _classes_help_slightly(data: Evidence) -> Finding:
    checks = _and_at_each_size(data, "c2elm", "elm-ae", 0, FAR)
    return Finding(_errors(data, "c2elm", "elm-ae"), checks)


def _cheaper(
    costs: Callable[[str], list[pd.DataFrame]], names: tuple[str, str], faster: float
) -> Finding:
    """`costs` gives a column's tables for the dear side and for the cheap one."""
    texts, checks = [], []
    for column, what, unit, least in (
        ("seconds", "time", "{:.1f} s", faster),
        ("added_memory_mb", "memory", "{:.0f} MB", 1),
    ):
        dear, cheap = (table.iloc[:, -1].to_numpy() for table in costs(column))
        texts.append(f"{unit.format(cheap.mean())} against {unit.format(dear.mean())}")
        checks.append(
            Check(f"{what}: {names[0]} over {names[1]}", TIMES, ratio(dear, cheap), least)
        )
    return Finding(", and ".join(texts), checks)


def _classes_are_cheaper(data: Evidence) -> Finding:
    def costs(column: str) -> list[pd.DataFrame]:
        return [data.costs(model, column)[0][1] for model in ("elm-ae", "c2elm")]

    return _cheaper(costs, ("ELM-AE", "C2ELM"), FAR_FASTER)


def _no_pooled_block_is_cheaper(data: Evidence) -> Finding:
    def costs(column: str) -> list[pd.DataFrame]:
        if len(variants := data.costs("c2elm", column)) < 2:
            raise MissingError("c2elm with its all-rows block")
        return [table for _, table in variants]

    return _cheaper(costs, ("with the block", "without"), 1)


def _local_overtakes(data: Evidence) -> Finding:
    *rivals, local_variants = (data.costs(model, sizes=FEWEST_SIZES) for model in CONTESTED)
    rival_times = np.array([variants[0][1] for variants in rivals])  # (rivals, seeds, sizes)
    quicker = rival_times.min(axis=0)
    least_rise = (rival_times[..., -1] - rival_times[..., 0]).min(axis=0)
    sizes = local_variants[0][1].columns
    # The timed sizes that bracket the claimed crossover.
    before, after = (sizes.searchsorted(k, "right") - 1 for k in _AROUND_THE_CROSSOVER)
    data.require(before >= 0, f"a K of {_AROUND_THE_CROSSOVER[0]} or less")
    data.require(
        CROSSOVER_NODES < sizes[after] <= _AROUND_THE_CROSSOVER[1],
        f"a K from {CROSSOVER_NODES + 1} to {_AROUND_THE_CROSSOVER[1]}",
    )
    data.require(data.preset != "paper" or len(local_variants) >= 3, "3 numbers of rectangles")
    texts, checks = [], []
    for varied, table in local_variants:
        name = f"{varied['n_fields']} rectangles" if varied else "rectangles grow with K"
        times = table.to_numpy()
        rise = over_seeds((times[:, -1] - times[:, 0]) / np.maximum(least_rise, 1e-3))
        early, late = (ratio(times[:, at], quicker[:, at]) for at in (max(before, 0), after))
        checks += [
            Check(f"{name}: time at K = {sizes[max(before, 0)]}", OF_RIVAL, early, 1, option=name),
            Check(f"{name}: time at K = {sizes[after]}", OF_RIVAL, late, below=1, option=name),
            Check(f"{name}: rise", OF_RIVAL, rise, below=1, option=name),
        ]
        rival = pd.Series(rival_times.mean(axis=1).min(axis=0), sizes)
        texts.append(
            f"{crossover(table.mean(), rival)} with {name if varied else 'its own rectangles'}"
        )
    return Finding(f"Crossover: {'; '.join(texts)}", checks)


def _local_multilayer_is_best(data: Evidence) -> Finding:
    models = "ml-rf-c2elm", "ml-elm", "ml-c2elm"
    largest = {model: list(data.wrong(model, sizes=1).values())[-1:] for model in models}
    checks = [
        Check(
            f"ML-RF-C2ELM against {title(m)}", LOWER, reduction(largest[models[0]], largest[m]), 0
        )
        for m in models[1:]
    ]
    return Finding(", ".join(f"{title(m)} {mean_error(largest[m]):.2f}%" for m in models), checks)


def _accuracy(wrong: np.ndarray) -> str:
    return f"{1 - wrong.mean():.2%}"


def _accuracy_is_as_reported(data: Evidence) -> Finding:
    wrong, _ = data.lab("sparse")
    data.require(data.is_mnist, "MNIST")
    bounds = REPORTED_ACCURACY - IN_LINE, REPORTED_ACCURACY + IN_LINE
    check = Check("sparse auto-encoder", ACCURACY, over_images((1, ~wrong)), *bounds)
    return Finding(_accuracy(wrong) + " on five classes" * data.is_mnist, [check])


def _features_beat_pixels(data: Evidence) -> Finding:
    (learned, _), (raw, _) = data.lab("sparse"), data.lab("raw")
    check = Check("features against pixels", LOWER, reduction([learned], [raw]), 0)
    return Finding(f"{_accuracy(learned)} against {_accuracy(raw)}", [check])


def _elm_beats_backpropagation(data: Evidence) -> Finding:
    (elm, quick), (ordinary, slow) = data.lab(f"elm-{data.preset}"), data.lab("ordinary")
    data.require(slow["converged"].all(), "enough iterations to converge")
    slow_seconds, quick_seconds = (runs["learn_seconds"].to_numpy() for runs in (slow, quick))
    against_sparse = reduction([elm], [data.lab("sparse")[0]])
    return Finding(
        f"{_accuracy(elm)} in {quick_seconds.mean():.2f} s, "
        f"against {_accuracy(ordinary)} in {slow_seconds.mean():.0f} s",
        [
            Check("ELM against the ordinary one", LOWER, reduction([elm], [ordinary]), 0),
            Check("ELM against the sparse one", LOWER, against_sparse, 0, decides=False),
            Check("time: ordinary over ELM", TIMES, ratio(slow_seconds, quick_seconds), 1),
        ],
    )


def _content_is_not_enough(data: Evidence) -> Finding:
    checks = _and_at_each_size(data, "rf-c2elm", "rf-elm", 0)
    return Finding(_errors(data, "rf-c2elm", "rf-elm"), checks)


def _features_carry_over(data: Evidence) -> Finding:
    checks = _and_at_each_size(data, "ml-rf-c2elm", "rf-c2elm", -CLEARLY)
    remark = {
        HOLDS: "The second layer lowers the error",
        UNDECIDED: "The second layer gains nothing measurable over RF-C2ELM",
        FAILS: "The second layer gains nothing over RF-C2ELM, and raises the error",
    }[checks[0]._replace(above=0).verdict]
    return Finding(f"{_errors(data, 'ml-rf-c2elm', 'rf-c2elm')}. {remark}", checks)


CLAIMS = [
    Claim(
        "paper, section 5",
        "ELM-AE, C2ELM and RF-C2ELM have far lower test error than ELM.",
        f"Each error, averaged over Figure 2's sizes, is more than {FAR}% below ELM's.",
        _learned_beat_random,
    ),
    Claim(
        "paper, section 5",
        "RF-C2ELM has clearly lower error than ELM-AE and C2ELM.",
        f"Its error, averaged in the same way, is more than {CLEARLY}% below each.",
        _local_is_best,
    ),
    Claim(
        "paper, section 2.3",
        "C2ELM is only slightly more accurate than ELM-AE.",
        f"Its error, averaged in the same way, is lower, but by less than {FAR}%.",
        _classes_help_slightly,
    ),
    Claim(
        "paper, section 2.3",
        "C2ELM trains far faster than ELM-AE, and in less memory.",
        f"At Figure 3's largest K its input weights train over {FAR_FASTER} times as fast, "
        "and add less peak memory.",
        _classes_are_cheaper,
    ),
    Claim(
        "paper, section 5",
        "RF-C2ELM's base time is relatively large and grows relatively slowly; "
        f"past about {CROSSOVER_NODES} nodes it is the quickest of the three.",
        "Against the quicker rival, its time rises less, is longer at the last timed K up to "
        f"{_AROUND_THE_CROSSOVER[0]}, and is shorter at the last up to {_AROUND_THE_CROSSOVER[1]}. "
        "The paper gives no number of rectangles, so any one may do.",
        _local_overtakes,
    ),
    Claim(
        "paper, section 5",
        "ML-RF-C2ELM is the most accurate multilayer model.",
        "At Table 2's size its error is below both others'.",
        _local_multilayer_is_best,
    ),
    Claim(
        "lab report, results",
        f"Self-taught learning reaches {REPORTED_ACCURACY}% test accuracy, "
        "in line with the lecture notes' 98.3%.",
        f"The accuracy is within {IN_LINE} points of {REPORTED_ACCURACY}%.",
        _accuracy_is_as_reported,
        has_readings=False,
    ),
    Claim(
        "the UFLDL exercise, and neither report",
        "The learned features beat raw pixels.",
        "With all labels and the same softmax, their error is lower.",
        _features_beat_pixels,
        has_readings=False,
    ),
    Claim(
        "paper, section 2.2",
        "An auto-encoder trained the ELM way is more accurate and quicker "
        "than by back-propagation.",
        "On the lab report's task, its features give a lower error than those of an ordinary "
        "auto-encoder of the same width, trained to convergence, and it trains in less time.",
        _elm_beats_backpropagation,
    ),
    Claim(
        "paper, section 3",
        "Raw image content as input weights (RF-ELM) does not represent a class well.",
        "RF-C2ELM's error, averaged over Figure 2's sizes, is below RF-ELM's.",
        _content_is_not_enough,
    ),
    Claim(
        "paper, section 4",
        "Dropping the all-rows block saves memory and time.",
        "At Figure 3's largest K, C2ELM's input weights train faster without it, "
        "and add less peak memory.",
        _no_pooled_block_is_cheaper,
    ),
    Claim(
        "paper, sections 5 and 6",
        "RF-C2ELM's features carry over from layer to layer.",
        f"ML-RF-C2ELM's error, averaged over the same sizes, is less than {CLEARLY}% above "
        "RF-C2ELM's. To carry over is to be kept, and asks for no gain.",
        _features_carry_over,
    ),
]
