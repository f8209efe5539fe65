"""The claims on made-up evidence, and the intervals against independent answers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats

from lae.study import intervals, tables, verdicts
from lae.study.checks import FAILS, HOLDS, UNDECIDED, UNTESTED
from lae.study.crossover import crossover
from lae.study.plan import Plan
from lae.study.plots import evidence as plot

SIZES, SEEDS, IMAGES = np.array([1000, 4000, 10_000]), range(3), 10_000
ERRORS = {
    "elm": 6, "elm-ae": 3.3, "c2elm": 2.9, "rf-c2elm": 2, "rf-elm": 3,
    "ml-elm": 3, "ml-c2elm": 3, "ml-rf-c2elm": 2,
}  # fmt: skip
AS_CLAIMED = ERRORS | {
    "sparse": 1.75, "raw": 3.2, "ordinary": 2, "elm features": 1,
    "elm seconds": 0.1, "converged": True, "all rows": True, "rows": 60_000, "config": {},
    "elm-ae times": [2, 8, 40], "c2elm times": [1, 3, 9], "unpooled times": [1, 2, 5],
    "few times": [3, 4, 5], "many times": [20, 21, 22], "most times": [40, 41, 42],
    "c2elm memory": 200, "unpooled memory": 100,
}  # fmt: skip
CONFIG = yaml.safe_load((Path(__file__).parent.parent / "config.yaml").read_text())
TIMED = {
    "elm-ae": ("elm-ae", {}),
    "c2elm": ("c2elm", {}),
    "unpooled": ("c2elm", {"pooled_block": False}),
    "few": ("rf-c2elm", {"n_fields": 10}),
    "many": ("rf-c2elm", {"n_fields": 50}),
    "most": ("rf-c2elm", {"n_fields": 100}),
}


def sweep(changes, tuned_changes=None, keep="seed >= 0", sizes="n_hidden > 0"):
    """The changes apply to the literal results. The tuned ones have their own."""
    given = {"paper": AS_CLAIMED | changes, "tuned": AS_CLAIMED | (tuned_changes or {})}
    paper = given["paper"]

    def wrong(percent, seed):
        return np.arange(IMAGES) < percent * 100 + seed

    fits = [
        {"model": m, "preset": p, "n_hidden": k, "seed": s, "wrong": wrong(given[p][m], s)}
        for p in given
        for k in SIZES
        for m in ERRORS
        for s in SEEDS
    ]
    timings = [
        {"variant": f"{name}+{p}", "model": model, "varied": varied, "preset": p}
        | {"n_hidden": k, "seed": s, "seconds": t * (1 + 0.01 * s)}
        | {"added_memory_mb": given[p].get(f"{name} memory", 500) + s}
        for p in given
        for name, (model, varied) in TIMED.items()
        for k, t in zip(SIZES, given[p][f"{name} times"], strict=True)
        for s in SEEDS
    ]
    lab = [
        {"seed": s, "labels": np.zeros(IMAGES, bool)}
        | {f"predictions_{name}": wrong(paper[name], s) for name in ("sparse", "raw", "ordinary")}
        | {f"predictions_elm-{p}": wrong(given[p]["elm features"], s) for p in given}
        | {
            "runs": [
                {"features": name, "learn_seconds": t, "classify_seconds": 1}
                | {"converged": paper["converged"]}
                for name, t in [
                    ("ordinary", 10 + s),
                    *((f"elm-{p}", given[p]["elm seconds"]) for p in given),
                ]
            ]
        }
        for s in SEEDS
    ]
    fits, timings, lab = (pd.DataFrame(rows).query(keep) for rows in (fits, timings, lab))
    data = {"MNIST": True, "all training rows": paper["all rows"], "train images": paper["rows"]}
    return {
        "fits": fits.query(sizes),
        "weights": timings.query(sizes),
        "self_taught": lab,
        "data": data,
        "config": CONFIG | paper["config"],
    }


def judged(*args, **kwargs):
    return verdicts.claims(**sweep(*args, **kwargs)).set_index("claim")


def test_evidence_that_agrees_makes_every_claim_hold():
    assert judged({})["verdict"].tolist() == [HOLDS] * 12


@pytest.mark.parametrize(
    ("claim", "changes", "verdict"),
    [
        (1, {"elm": 3.4}, FAILS),
        (2, {"rf-c2elm": 2.9}, FAILS),
        (3, {"c2elm": 1}, FAILS),
        (3, {"c2elm": 4}, FAILS),
        (4, {"c2elm times": [1, 3, 35]}, FAILS),
        (4, {"c2elm memory": 900}, FAILS),
        (5, {"few times": [3, 6, 12]}, FAILS),
        (5, {"few times": [0.5, 1, 2]}, FAILS),
        (5, {"few times": [0.5, 1, 2], "many times": [1.5, 4, 6]}, HOLDS),
        (5, {"few times": [3, 3, 3]}, HOLDS),
        (6, {"ml-c2elm": 0.5}, FAILS),
        (6, {"ml-c2elm": 2.01}, UNDECIDED),
        (7, {"sparse": 3}, FAILS),
        (8, {"raw": 1}, FAILS),
        (9, {"elm features": 3}, FAILS),
        (9, {"elm features": 1.9, "ordinary": 3}, HOLDS),
        (9, {"elm seconds": 100}, FAILS),
        (9, {"converged": False}, UNTESTED),
        (10, {"rf-elm": 1.5}, FAILS),
        (11, {"unpooled times": [1, 3, 10]}, FAILS),
        (11, {"unpooled memory": 250}, FAILS),
        (12, {"ml-rf-c2elm": 2.9}, FAILS),
    ],
)
def test_the_verdict_follows_the_literal_evidence(claim, changes, verdict):
    assert judged(changes).loc[claim, "verdict"] == verdict


def test_the_tuned_reading_is_judged_apart():
    row = judged({}, {"few times": [0.5, 1, 2]}).loc[5]
    assert (row["verdict"], row["tuned verdict"]) == (HOLDS, FAILS)


@pytest.mark.parametrize(
    ("error", "remark"), [(2.1, "gains nothing"), (3, "raises the error"), (1, "lowers the error")]
)
def test_the_second_layers_gain_is_stated(error, remark):
    assert remark in judged({"ml-rf-c2elm": error}).loc[12, "evidence"]


def test_claim_5_needs_sizes_around_7000_and_several_numbers_of_rectangles():
    usual = sweep({})
    weights = usual["weights"]
    for other, need in (
        (weights.assign(n_hidden=weights["n_hidden"] * 4), "a K of 3500 or less"),
        (weights.assign(n_hidden=weights["n_hidden"] * 3 // 2), "a K from 7001 to 14000"),
        (weights.query("variant != 'most+paper'"), "3 numbers of rectangles"),
    ):
        row = verdicts.claims(**usual | {"weights": other}).iloc[4]
        assert row["verdict"] == UNTESTED and need in row["evidence"]


@pytest.mark.parametrize(
    ("usual", "at_1000", "verdict", "said"),
    [
        (1, 3, HOLDS, "does not hold at K = 1000; holds at K = 4000, 10000."),
        (2.6, 4, UNDECIDED, "C2ELM does not hold, but that hinges on K = 1000."),
        (2.6, 1, UNDECIDED, "C2ELM holds, but that hinges on K = 1000."),
    ],
)
def test_one_size_is_named_and_decides_nothing(usual, at_1000, verdict, said):
    given = sweep({"rf-c2elm": usual})
    fits, other = given["fits"], np.arange(IMAGES) < 100 * at_1000
    small = (fits["model"] == "rf-c2elm") & (fits["n_hidden"] == 1000)
    fits["wrong"] = [other if s else w for s, w in zip(small, fits["wrong"], strict=True)]
    row = verdicts.claims(**given).iloc[1]
    assert row["verdict"] == verdict and said in row["evidence"]


def test_claim_11_is_not_tested_if_the_config_drops_the_block_itself():
    changes = {"models": ["c2elm"], "paper_settings": {"c2elm": {"pooled_block": False}}}
    timed = {job.variant for job in Plan(CONFIG | changes).weight_timings()}
    assert timed == {"c2elm+paper", "c2elm", "c2elm+pooled_block~false"}
    given = sweep({})
    weights = given["weights"].query("variant != 'unpooled+paper'")
    row = verdicts.claims(**given | {"weights": weights}).iloc[10]
    assert row["verdict"] == UNTESTED and "all-rows block" in row["evidence"]


def test_a_verdict_on_changed_settings_says_so():
    found = judged({"config": {"paper_settings": {"rf-elm": {"gain": 1}}}})["evidence"]
    assert found.index[found.str.contains("changes the settings of rf-elm")].tolist() == [10]


@pytest.mark.parametrize(
    ("changes", "cut", "untested"),
    [
        ({}, {"keep": "seed < 2"}, range(1, 13)),
        ({"all rows": False}, {}, range(1, 13)),
        ({"rows": 1500}, {}, [1, 2, 3, 4, 5, 6, 10, 11, 12]),
        ({"config": {"first_layer_nodes": 20}}, {}, [6, 12]),
        ({"config": {"self_taught": {"nodes": 9, "max_iter": 400}}}, {}, [7, 8, 9]),
        ({}, {"sizes": "n_hidden < 5000"}, [1, 2, 3, 4, 5, 6, 10, 11, 12]),
        ({}, {"sizes": "n_hidden > 5000"}, [1, 2, 3, 5, 10, 12]),
        ({}, {"sizes": "model != 'elm-ae'"}, [1, 2, 3, 4, 5]),
        ({}, {"sizes": "preset == 'tuned'"}, [1, 2, 3, 4, 5, 6, 10, 11, 12]),
    ],
)
def test_a_sweep_that_is_too_small_gives_no_verdict(changes, cut, untested):
    found = judged({"rf-c2elm": 2.9, **changes}, **cut)["verdict"]
    assert found.index[found == UNTESTED].tolist() == list(untested)
    shown = verdicts.intervals(**sweep(changes, **cut)).query("reading == 'to the letter'")
    assert ((shown["verdict"] == UNTESTED) == shown["claim"].isin(untested)).all()


def test_claims_2_and_3_have_an_interval_at_each_size_and_the_plot_shows_all():
    rows = verdicts.intervals(**sweep({}))
    third = rows.query("claim == 3 and reading == 'to the letter'")
    assert third["decides"].tolist() == [True, False, False, False]
    assert third["value"].tolist() == pytest.approx([100 * (1 - 2.91 / 3.31)] * 4)
    figure = plot.intervals(verdicts.claims(**sweep({})), rows)
    drawn = sorted(float(np.ravel(line.get_xdata())[0]) for ax in figure.axes for line in ax.lines)
    assert drawn == sorted(rows["value"])


def test_crossover_worked_by_hand():
    assert crossover(pd.Series([3, 4, 5], SIZES), pd.Series([1, 3, 7], SIZES)) == "near 6000"
    table = tables.crossover(sweep({}, keep="seed == 0")["weights"].query("preset == 'paper'"))
    assert table["crossover K"].dropna().tolist() == ["near 5200", *["none up to 10000"] * 2]


def test_intervals_equal_scipys_and_widen_with_the_seeds_spread(rng):
    differences = rng.integers(-1, 2, (1, 500)).astype(float)
    alone = intervals.over_images((1, differences))
    expected = stats.ttest_1samp(100 * differences[0], 0).confidence_interval()
    assert alone[1:] == pytest.approx(expected)
    spread = differences + np.array([[-0.1], [0], [0.1]])
    assert intervals.over_images((1, spread)).high > alone.high + 5


def test_a_reduction_is_fiellers_interval(rng):
    worse = rng.random((1, 2000)) < 0.2
    better = worse & (rng.random(2000) < 0.7)
    a, b, t = better.mean(), worse.mean(), stats.t.ppf(0.975, 1999)
    (aa, ab), (_, bb) = t**2 * np.cov(better[0], worse[0]) / 2000
    ratios = np.roots([b**2 - bb, -2 * (a * b - ab), a**2 - aa])
    assert intervals.reduction([better], [worse])[1:] == pytest.approx(
        np.sort(100 - 100 * ratios), 1e-4
    )
    assert intervals.reduction([worse], [worse]) == (0, 0, 0)
    assert intervals.reduction([worse], [worse & False])[1:] == (-np.inf, np.inf)


def test_intervals_cover_the_truth_with_more_seeds_at_one_size(rng):
    def wrong(rate, hardness, luck):
        return rng.random((len(luck), len(hardness))) < rate * hardness * luck[:, None]

    covered = []
    for _ in range(150):
        hardness = rng.exponential(size=1500).clip(max=3)
        better, worse = (
            [wrong(rate, hardness, luck), wrong(rate / 2, hardness, luck[:3])]
            for rate, luck in zip((0.16, 0.2), rng.normal(1, 0.06, (2, 9)), strict=True)
        )
        _, low, high = intervals.reduction(better, worse)
        covered.append(low <= 20 <= high)
    assert np.mean(covered) >= 0.93
