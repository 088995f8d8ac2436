import contextlib
import re
from collections import Counter

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuelab.experiments.design.contrast_reader import parse_contrast
from cuelab.experiments.design.design_reader import load_design, phenomena
from cuelab.model import InputError

FOODS = """format_version = 1
title = "Blocking with foods"
question = "Will this meal cause an allergic reaction?"
outcomes = { US = "Allergic reaction", nothing = "No reaction" }
cues = ["apple", "banana", "carrot", "cheese", "egg"]

[phases.single]
trials = "12 A+ / 12 E-"

[phases.compound]
trials = { mixed = "8 AB+ / 8 CD+ / 4 E-", none = "" }

[phases.test]
trials = "2 #B / 2 #D"
response = "rating"

[contrasts]
blocking = "test: D - B"
"""


@pytest.fixture
def load(tmp_path):
    def load(text, name="design.toml", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return load_design(tmp_path / name)

    return load


def written(design):
    return {
        group: {
            name: "!" * mix.shuffled + str(mix) for name, mix in design.phases_of(group).items()
        }
        for group in design.groups
    }


def test_a_design_file_keeps_all_that_it_says(load):
    design = load(FOODS.replace("\n", "\r\n"), encoding="utf-8-sig")
    assert written(design)["none"] == {"single": "!12 A+ / 12 E-", "test": "!2 #B / 2 #D"}
    assert written(design)["mixed"]["compound"] == "!8 AB+ / 8 CD+ / 4 E-"
    assert design.settings.phases["test"].response == "rating"
    assert [(c.name, c.groups) for c in design.contrasts] == [("blocking", ("mixed", "none"))]


@pytest.mark.parametrize(
    ("right", "wrong", "line", "message"),
    [
        ("version = 1", "version = 2", 1, "Upgrade"),
        ("title", "titel", 2, "Did you mean title?"),
        ("title =", "order =", 2, "Choose from shuffled, written"),
        ('"Blocking with foods"', "3", 2, "must be text"),
        ('"Blocking with foods"', "“Blocking”", 2, "straight quotation marks"),
        ("US =", "us =", 4, "Did you mean US?"),
        (', "egg"', "", 5, "5 letters"),
        ('"egg"', '"apple"', 5, "apple stands twice"),
        ("[phases.single]", "[phase.single]", 7, "Did you mean phases?"),
        ('trials = "12 A+ / 12 E-"', "", 7, "trials is missing"),
        ('"12 A+ / 12 E-"', '{ mixed = "A+", nome = "A+" }', 11, "Did you mean nome?"),
        ('"12 A+ / 12 E-"', '{ mixed = "A+" }', 8, 'add none = ""'),
        ("8 CD+", "8 CD+ 8", 11, "position 15"),
        ("8 CD+", "8 C>D", 14, "both a cue and an outcome"),
        ("8 AB+", "8 aB+", 11, "differ only in case"),
        ("2 #D", "9999 #D", 14, "10,000"),
        ('trials = "2 #B', 'trails = "2 #B', 14, "Did you mean trials?"),
        ('"2 #B / 2 #D"', '["#B"]', 14, "must be text"),
        ('"rating"', '"ratings"', 15, "Did you mean rating?"),
        ("response =", "question =", 15, "above the first [table]"),
        ("test: D", "tset: D", 18, "Did you mean test?"),
        ("D - B", "d - B", 18, "Did you mean D?"),
        ("D - B", "D - A", 18, "Add #A"),
        ("D - B", "D[mixt] - B", 18, "Did you mean mixed?"),
        ("D - B", "D > B", 18, "no outcome B"),
        ("D - B", "maen(D, B)", 18, "Did you mean mean?"),
        ("D - B", "D - B / 0", 18, "position 13"),
        ("D - B", "__import__('os')", 18, "Cues are missing"),
        ("blocking =", "order =", 18, "above the first [table]"),
    ],
)
def test_a_mistake_gets_its_line_and_a_remedy(load, right, wrong, line, message):
    with pytest.raises(InputError, match=rf"line {line}\b.*{re.escape(message)}"):
        load(FOODS.replace(right, wrong))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("blokcing", "Did you mean blocking?"),
        ("missing.toml", "no such file"),
        ("10A(food) ; #A", "no trial has an outcome"),
        ("10A>(food) ; #A>(fod)", "Did you mean food?"),
        (" ; ".join(["9999 A+"] * 100), "999,900 trials"),
    ],
    ids=lambda value: value[:20],
)
def test_a_design_that_cannot_be_meant_is_refused(source, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_design(source)


def test_a_missing_count_is_one_trial_and_is_told(caplog):
    load_design("10 A+ ; #A / B?")
    assert not caplog.text
    assert written(load_design("10 A+ ; AB+"))["all"]["2"] == "!1 AB+"
    assert "AB+ has no count" in caplog.text


def test_beside_an_exclamation_mark_other_phases_stay_as_written():
    assert written(load_design("!2A+/2B;2A/2B"))["all"] == {"1": "!2 A+ / 2 B-", "2": "2 A- / 2 B-"}


CALMR = {"Exp": {"P1": "10 A+", "P2": "!10 AB+ / 10 C-"}, "Contrôle": {"P2": "10 AB+"}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "group,P1,P2\nExp,10A>(US),!10AB>(US)/10C\nContrôle,,10AB>(US)\n",
        "Title;;\r\n\r\nGroup;P1;P2;\r\nExp;10 A+;!10 AB+ / 10 C–;\r\nContrôle;—;10 AB+;\r\n;;;",
        '"","Group","P1","P2"\n"1","Exp","10A(US)","!10AB(US)/10C"\n"2","Contrôle",NA,"10AB(US)"',
        "Group\tP1\tR1\tP2\tR2\nExp\t10A+\tFALSE\t10AB+/10C\tTRUE\nContrôle\t\tTRUE\t10AB+\tFALSE",
    ],
    ids=["plain", "spreadsheet", "from R", "shuffling columns"],
)
def test_calmrs_table_is_read_as_people_save_it(load, text, encoding):
    assert written(load(text, "design.csv", encoding)) == CALMR


def test_calmrs_table_is_read_from_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["", "P1", "P2"], ["Exp", "10A+", "!10AB+/10C"], ["Contrôle", None, "10AB+"]]:
        book.active.append(row)
    book.save(tmp_path / "design.xlsx")
    assert written(load_design(tmp_path / "design.xlsx")) == CALMR


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "first row"),
        ("Exp,10A+\nControl,10B+", "first row"),
        ("P1,P2\n10A+,10AB+", "row 2: begin with a name"),
        ("group,P1\nExp,10A+\nExp,10B+", "row 2: begin with a name"),
        ("group,P1,P1\nExp,10A+,10B+", "a name of its own"),
        ("group,P1\nExp,10A+\nControl,10B+x", "row 3, column P1, at position 5"),
    ],
)
def test_a_mistake_in_a_table_gets_its_place(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text, "design.csv")


@given(st.lists(st.integers(1, 12), min_size=1, max_size=3), st.integers(0, 99))
def test_every_block_of_every_order_holds_the_same_trials(counts, seed):
    design = load_design(" / ".join(f"{2 * n} {c}+" for n, c in zip(counts, "ABC", strict=False)))
    mixture = design.phases["1"]["all"]
    orders = design.orders("all", 3, np.random.default_rng(seed))
    for block in orders.reshape(3 * mixture.blocks, -1).tolist():
        assert Counter(block) == Counter(mixture.block)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("A − B", -1),
        ("-A + 2*B", 3),
        ("BA - (A + B) / 2", 6.5),
        ("min(A, B) - max(B, (light))", -3),
        ("(A - B) - (mean(AB, B) - .5 (light))", -4),
        ("A - A[1]", -100),
    ],
)
def test_a_contrast_is_the_arithmetic_that_it_shows(text, value):
    design = load_design("2 A+ ; #A / #B / #AB / #(light)")
    responses = {("A",): 1, ("B",): 2, ("light",): 4, ("A", "B"): 8, ("B", "A"): 8}
    formula = parse_contrast("", text, design).formula
    assert formula.value(lambda term: responses[term.cues] + 100 * (term.phase == "1")) == value


def test_among_several_outcomes_a_contrast_must_name_one():
    with pytest.raises(InputError, match=r"as in A>\(o1\)"):
        load_design("2 A>(o1) / 2 B>(o2)", ["A - B"])


@settings(max_examples=300)
@given(st.text("AB()[]+-*/>:, 12", max_size=10))
def test_any_contrast_is_read_or_refused(text):
    with contextlib.suppress(InputError):
        [contrast] = load_design("2 A+ ; #A / #B / #AB", [text]).contrasts
        assert np.isfinite(contrast.formula.value(lambda term: 1.0))


def test_each_phenomenon_is_a_design_with_one_contrast():
    assert [len(load_design(name).contrasts) for name in phenomena()] == [1] * 17
