import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lae import export
from lae.study import intervals, tuning
from lae.study.claims import Evidence, crossover, judge

SIZES, SEEDS, IMAGES = np.array([1000, 4000, 10_000]), range(3), 10_000
AS_CLAIMED = {
    "elm": 6, "elm-ae": 3.3, "c2elm": 2.9, "rf-c2elm": 2,
    "ml-elm": 2, "ml-c2elm": 2, "ml-rf-c2elm": 1,
    "sparse": 1.75, "raw": 3.2, "elm features": 1, "elm seconds": 0.1, "c2elm memory": 100,
    "elm-ae times": [2, 8, 40], "c2elm times": [1, 3, 9], "local times": [3, 4, 5],
}  # fmt: skip


def verdicts(changes, keep="seed >= 0", sizes="n_hidden > 0"):
    given = AS_CLAIMED | changes

    def wrong(percent, seed):
        return np.arange(IMAGES) < percent * 100 + seed

    fits = [
        {"model": m, "n_hidden": k, "seed": s, "wrong": wrong(given[m], s)}
        for k in SIZES
        for m in list(AS_CLAIMED)[:7]
        for s in SEEDS
    ]
    timings = [
        {
            "model": m,
            "n_hidden": k,
            "seed": s,
            "seconds": t * (1 + 0.01 * s),
            "added_memory_mb": given.get(f"{m} memory", 500) + s,
        }
        for m in ("elm-ae", "c2elm", "rf-c2elm", "rf-c2elm-fixed")
        for k, t in zip(SIZES, given.get(f"{m} times", given["local times"]), strict=True)
        for s in SEEDS
    ]
    self_taught = [
        {
            "seed": s,
            "wrong_sparse": wrong(given["sparse"], s),
            "wrong_raw": wrong(given["raw"], s),
            "wrong_elm": wrong(given["elm features"], s),
            "runs": [
                {"features": f, "learn_seconds": t, "classify_seconds": 1}
                for f, t in [("sparse", 10 + s), ("elm", given["elm seconds"])]
            ],
        }
        for s in SEEDS
    ]
    fits, timings, lab = (pd.DataFrame(rows).query(keep) for rows in (fits, timings, self_taught))
    return judge(Evidence(fits.query(sizes), timings.query(sizes), lab)).set_index("claim")[
        "verdict"
    ]


def test_evidence_that_agrees_makes_every_claim_hold():
    assert verdicts({}).tolist() == ["holds"] * 9


@pytest.mark.parametrize(
    ("claim", "changes", "verdict"),
    [
        (1, {"elm": 3.4}, "does not hold"),
        (2, {"rf-c2elm": 2.9}, "does not hold"),
        (3, {"c2elm": 1}, "does not hold"),
        (3, {"c2elm": 4}, "does not hold"),
        (4, {"c2elm times": [1, 3, 35]}, "does not hold"),
        (4, {"c2elm memory": 900}, "does not hold"),
        (5, {"local times": [3, 6, 12]}, "does not hold"),
        (5, {"local times": [0.5, 1, 2]}, "does not hold"),
        (6, {"ml-c2elm": 0.5}, "does not hold"),
        (6, {"ml-c2elm": 1.01}, "too close to call"),
        (7, {"sparse": 3}, "does not hold"),
        (8, {"raw": 1}, "does not hold"),
        (9, {"elm features": 3}, "does not hold"),
        (9, {"elm seconds": 100}, "does not hold"),
    ],
)
def test_contrary_evidence_changes_the_verdict(claim, changes, verdict):
    assert verdicts(changes)[claim] == verdict


@pytest.mark.parametrize(
    ("cut", "untested"),
    [
        ({"keep": "seed < 2"}, [1, 2, 3, 4, 5, 6, 7, 8, 9]),
        ({"sizes": "n_hidden < 5000"}, [1, 2, 3, 4, 5, 6]),
        ({"sizes": "n_hidden > 5000"}, [1, 2, 3, 5]),
    ],
)
def test_a_sweep_that_is_too_small_gives_no_verdict(cut, untested):
    found = verdicts({"rf-c2elm": 2.9}, **cut)
    assert found.index[found == intervals.UNTESTED].tolist() == untested


def test_crossover_worked_by_hand():
    assert (
        crossover(pd.Series([3, 4, 5], SIZES), pd.Series([1, 3, 7], SIZES))
        == "crossover near K = 6000"
    )


def test_intervals_equal_scipys_and_widen_with_the_seeds_spread(rng):
    differences = rng.integers(-1, 2, (1, 500)).astype(float)
    alone = intervals.over_images(differences)
    assert alone[1:] == pytest.approx(
        stats.ttest_1samp(100 * differences[0], 0).confidence_interval()
    )
    assert intervals.over_images(differences + np.array([[-0.1], [0], [0.1]])).high > alone.high + 5


def test_the_search_spends_its_budget_and_finds_the_minimum():
    losses = tuning.search((0, 0), [6, 6], lambda p: (p[0] - 4) ** 2 + (p[1] - 2) ** 2, 20)
    assert len(losses) == 20 and losses[4, 2] == 0


def test_text_stays_text():
    table = pd.DataFrame({"name": ["=SUM(A1)", r"a|<b>_\x&%"], "value": [-1, 2]})
    assert export.as_csv(table).splitlines()[1] == "'=SUM(A1),-1"
    assert r"a\|\<b\>\_\\x\&%" in export.as_markdown(table)
    assert r"\textgreater{}\_\textbackslash{}x\&\%" in export.as_latex(table)
