"""Queries select what Python's own logic would, and can do nothing else."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelab.model.errors import InputError
from cuelab.tables.query import matches, query_columns, select

TABLE = pd.DataFrame(
    {
        "phase": ["test", "test", "training", ""],
        "trialnum": [1, 2, 3, 4],
        "key.rt": [0.5, np.nan, -1.0, 4.0],
        "class": pd.Categorical(["A", "a", "A", "#1"]),
        "learn": [False, False, True, True],
        "spelt": ["left", "Left", "right", "right"],
        "sheet:_x": [1, 0, 0, 0],
    }
)


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("phase == 'test' and trialNum > 1", [1]),
        ("Phase == 'TEST'", [0, 1]),
        ("phase != ''", [0, 1, 2]),
        ("not (phase in ['test', 'other'] or trialnum == 4)", [2]),
        ("trialnum not in (1, 2.0)", [2, 3]),
        ("phase in ('training')", [2]),
        ("1 < trialnum <= 3", [1, 2]),
        ("key.rt >= -1e0", [0, 2, 3]),
        ("key.rt != 0.5", [1, 2, 3]),
        ("key.rt == trialnum", [3]),
        ("class == 'a' or class == \"#1\"", [1, 3]),
        ("`Sheet: X` == 1", [0]),
        ("learn", [2, 3]),
        ("learn == FALSE and learn != 'true'", [0, 1]),
    ],
)
def test_selections(query, rows):
    assert np.flatnonzero(select(TABLE, query)).tolist() == rows


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("phase == 1", "phase holds text"),
        ("trialnum in ['1']", "trialnum holds numbers"),
        ("phase == trialnum", "one is text and one is numbers"),
        ("phase < 'z'", "no order"),
        ("phase == test", "no column 'test'"),
        ("phase == 'exam'", "selects no rows. phase holds 'test', 'training'"),
        ("spelt == 'left'", "differ only in"),
        ("trialnum", "compare it with something"),
        ("learn or " * 3000 + "learn", "characters at most"),
    ],
)
def test_mistakes(query, message):
    with pytest.raises(InputError, match=message):
        select(TABLE, query)


@pytest.mark.parametrize(
    "query",
    [
        "",
        "phase = 'test'",
        "len(phase) == 4",
        "phase.str.len() == 4",
        "phase[0] == 't'",
        "trialnum + 1 == 2",
        "@x == 1",
        "1 == 1",
        "'t' in phase",
        "phase is None",
        "phase == f'{learn}'",
        "learn # and more",
        "learn & learn",
        "not " * 500 + "learn",
        "(" * 500 + "learn" + ")" * 500,
    ],
)
def test_anything_outside_the_grammar_is_refused(query):
    with pytest.raises(InputError, match="cannot be read"):
        matches(TABLE, query)


def test_matches_may_select_nothing_and_columns_are_listed():
    assert not matches(TABLE, "trialnum > 9").any()
    assert query_columns("Phase == 'role' and `key rt` in [1]") == {"phase", "key_rt"}


queries = st.recursive(
    st.sampled_from(["phase == 'test'", "trialnum >= 2", "trialnum in [1, 4]", "learn"]),
    lambda part: (
        part.map("not {}".format)
        | st.tuples(part, st.sampled_from(["and", "or"]), part).map(" ".join)
        | part.map("({})".format)
    ),
)


@given(queries)
def test_agrees_with_python(query):
    assert matches(TABLE, query).tolist() == [eval(query, row) for row in TABLE.to_dict("records")]


@pytest.mark.parametrize(
    ("typed", "level"),
    [
        ("tranfer", "transfer"),
        ("tets", "test"),
        ("il", "ill"),
        ("train", "training"),
        ("pre-training", "pretraining"),
        ("eleve", "élevé"),
        ("p8", "p008"),
        ("blok2", "block2"),
        ("discrimnativ", "discriminative"),
        ("U.S.", "US"),
    ],
)
def test_a_near_miss_stops_and_names_the_level(typed, level):
    table = pd.DataFrame({"x": [level, "else"]})
    for query in (f"x != '{typed}'", f"x in ['else', '{typed}']", f"not '{typed}' == x"):
        with pytest.raises(InputError, match=f"Did you mean '{level}'"):
            select(table, query)
        assert matches(table, query).any()
    with pytest.raises(InputError, match=f"Did you mean '{level}'"):
        select(table, f"x in ['{level}', '{typed}']")


@pytest.mark.parametrize(
    "pair",
    [
        "block3 block2",
        "p12 p1",
        "non-discriminative discriminative",
        "US UK",
        "English other",
        "failed passed",
        "female male",
        "atypical typical",
        "incorrect correct",
        "pretest retest",
        "right light",
        "CS+ CS-",
        "listA listB",
        "phase_I phase_II",
        "1.5 15",
        "1_12 11_2",
        "AB ABC",
        "big bag",
        "Austria Australia",
        "第一阶段 第二阶段",
    ],
)
def test_another_value_that_never_occurs_is_reported_once(pair, caplog):
    for typed, level in (pair.split(), pair.split()[::-1]):
        caplog.clear()
        assert select(pd.DataFrame({"x": [level]}), f"x != '{typed}' and x != '{typed}'").all()
        assert caplog.text.count("never occurs") == 1


def test_empty_text_and_missing_marks_mean_a_missing_cell(caplog):
    table = pd.DataFrame({"x": ["none", ""], "rt": [1, None]})
    for query in ("x != 'NA'", "x != ''", "rt != ''", "rt not in ['NaN']"):
        assert select(table, query).tolist() == [True, False]
    assert not caplog.text
