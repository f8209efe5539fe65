import re

import pandas as pd
import pytest

from lae.study import table_text, tuning
from lae.study.variants import swept


def test_the_search_spends_its_budget_and_finds_the_minimum():
    losses = tuning.search((0, 0), [6, 6], lambda p: (p[0] - 4) ** 2 + (p[1] - 2) ** 2, 20)
    assert len(losses) == 20 and losses[4, 2] == 0


def test_a_search_may_stop_at_its_minimum():
    losses = tuning.search((3,), [20], lambda p: abs(p[0] - 5), 20, stop_at_minimum=True)
    assert sorted(losses) == [(2,), (3,), (4,), (5,), (6,)]


@pytest.mark.parametrize(
    ("settings", "names"),
    [
        ({"gain": 2, "field_area": [0.1, 0.2], "image_shape": [8, 8]}, ["rf-c2elm"]),
        ({"layer_params": [{"gain": 2}]}, ["rf-c2elm"]),
        ({"ridge": [0.001, 1]}, ["rf-c2elm+ridge~0.001", "rf-c2elm+ridge~1"]),
        (
            {"gain": [1, 2], "activation": ["tanh"]},
            ["rf-c2elm+activation~tanh+gain~1", "rf-c2elm+activation~tanh+gain~2"],
        ),
    ],
)
def test_lists_sweep_unless_the_setting_is_one(settings, names):
    assert [variant.name for variant in swept("rf-c2elm", "tuned", settings)] == names


def test_any_values_get_safe_names_of_their_own():
    values = [[0.1, 0.2], [[0.1], 0.2], "../a b", "../a/b", "{x}", "é" * 300, "è" * 300]
    variants = swept("rf-c2elm", "paper", {"field_area": values})
    assert [variant.settings["field_area"] for variant in variants] == values
    names = {variant.name for variant in variants}
    assert len(names) == len(values)
    assert all(re.fullmatch(r"[\w.+~-]{1,80}", name, re.ASCII) for name in names)


def test_text_stays_text():
    table = pd.DataFrame({"name": ["=SUM(A1)", r"a|<b>_\x&%"], "value": [-1, 2]})
    assert table_text.as_csv(table).splitlines()[1] == "'=SUM(A1),-1"
    assert r"a\|\<b\>\_\\x\&%" in table_text.as_markdown(table)
    assert r"a$|$$<$b$>$\_\textbackslash x\&\%" in table_text.as_latex(table)


def test_a_canvas_is_one_value_and_not_two_to_sweep():
    assert len(swept("conv-kelm", "tuned", {"canvas": [32, 40]})) == 1
