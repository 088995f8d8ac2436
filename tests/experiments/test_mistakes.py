"""A mistake in a paradigm's script is told with its line and remedy, before anything is written."""

import re

import pytest

from cuelab.experiments import load_paradigm, read_trials, simulate
from cuelab.model import InputError

SCRIPT = """from cuelab.experiments import Option, ParadigmSettings, Picture, Trial
from cuelab.stimuli.words import Word
{top}
def schedule(settings, group, seed):
    both = (Option("a"), Option("b"))
    good = Trial("x", cues="tone", outcomes="a", options=both)
    if {when}:
        return [good, Trial("x", {fields})]
    return [good, good]
"""
FIELDS = {
    'cues=("a", "b")': 'cues must be one text, such as "tone+light"',
    'outcomes=["a"]': "outcomes must be one text",
    'word=["pa"]': "word must be one Word",
    'word="pa"': "word must be one Word",
    "word=Word(3)": "syllable should be a valid string",
    'options="a|b"': "options must be a tuple of Option",
    'options=["a", "b"]': "options must be a tuple of Option",
    'options=Option("a")': "options must be a tuple of Option",
    "picture=3": "picture must be the name of a picture",
    'options=[Option("a", 3)]': "picture must be the name of a picture",
    'options=[Option("a", "lever", 2)]': "scale should be less than or equal to 1",
    'options=[Option("a|b")]': "features without a |",
    'elements=["lever"]': "elements must be a tuple of elements",
    "pause=-1": "pause should be greater than or equal to 0",
    'cue="a"': "unexpected keyword argument 'cue'",
    "cues=nowhere": "NameError",
    "cues=,": "SyntaxError",
    'columns={"rt": 1}': "cannot be called 'rt'. Use a new name",
    'columns={"trial": 1}': "cannot be called 'trial'",
    'columns={"Cues": 1}': "cannot be called 'Cues'",
    'columns={"n": [1]}': "columns must be a dict of texts",
    'columns={"n": float("nan")}': "numbers or None",
    'columns={"n": "a\\nb"}': "line break",
    'outcomes="c", options=both': "'c' is not among the options",
    'options=both, columns={"competitor": "c"}': "'c' is not among the options",
    'options=[Option("a"), Option("a")]': "repeated option",
    'options=[Option("a+b"), Option("b+a")]': "repeated option",
    'cues="Tone"': "differ only in letter case",
    'cues="(background)"': "the model's own cue",
}


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(fields="", top="", when=True, text=SCRIPT):
        (tmp_path / "mine.py").write_text(text.format(fields=fields, top=top, when=when), "utf-8")
        return "mine.py"

    return write


@pytest.mark.parametrize("fields", FIELDS)
def test_a_faulty_trial_is_told_with_its_line(script, fields):
    with pytest.raises(InputError, match=rf"^mine\.py, line 8.*{re.escape(FIELDS[fields])}"):
        simulate(script(fields), 2)


@pytest.mark.parametrize(
    "command",
    [
        "run mine.py --participant p1 --data out",
        "simulate mine.py -n 2 --out out",
        "stimuli mine.py --out out",
        "recover mine.py --out out",
    ],
)
def test_every_command_tells_it_and_writes_nothing(script, cuelab, tmp_path, command):
    script('cues=("a", "b")')
    result = cuelab(*command.split())
    assert result.returncode == 2 and "mine.py, line 8" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "fields",
    [
        'cues=("a", "b")',
        'options="ab"',
        'columns={"rt": 1}',
        'outcomes="c", options=both',
        "learn=2",
    ],
)
def test_a_mistake_that_only_some_people_meet_is_found_too(script, tmp_path, fields):
    with pytest.raises(InputError, match=r"mine\.py, line 8"):
        simulate(script(fields, when="seed % 7 == 3"), 40, out="out")
    assert not (tmp_path / "out").exists()


def test_groups_that_spell_a_cue_differently_are_refused(script, cuelab):
    text = SCRIPT.replace('cues="tone"', "cues=group")
    script(top="GROUPS = ['tone', 'Tone']", when=False, text=text)
    for command in ("simulate mine.py -n 2 --out out", "run mine.py --participant p1"):
        assert "differ only in letter case" in cuelab(*command.split()).stderr


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ('options=[*map(Option, "abcdefghi")]', "room for 8 options"),
        ('picture="owl", elements=[Picture("lever")]', "Give it a later onset"),
    ],
)
def test_what_no_screen_has_room_for_is_refused_before_a_visit(script, cuelab, fields, message):
    result = cuelab("run", script(fields), "--participant", "p1")
    assert "mine.py, line 8" in result.stderr and message in result.stderr


@pytest.mark.parametrize(
    "top", ["GROUPS = []", "GROUPS = [1]", "GROUPS = 'ab'", "Settings = 3", "PILOT = {'n': 1}"]
)
def test_a_wrong_definition_is_told_with_its_line(script, top):
    with pytest.raises(InputError, match=r"mine\.py, line 3: "):
        load_paradigm(script(top=top))


@pytest.mark.parametrize("name", ["GROUP", "groups", "GRUOPS"])
def test_a_misspelt_definition_is_refused_unless_the_script_uses_it(script, name):
    with pytest.raises(InputError, match=rf"line 3: nothing reads {name}\. Did you mean GROUPS"):
        load_paradigm(script(top=f"{name} = ['a', 'b']"))
    assert load_paradigm(script(top=f"{name} = ['a']; n = len({name})")).groups == ("all",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ndef schedule(settings): pass", r"line 2: define `def schedule\(settings, group, seed"),
        ("def trials(a, b, c): pass", r"mine\.py: define `def schedule"),
        ("schedule = []", "line 1: define"),
        ("def schedule(a, b, c): pass", "line 1: .* list of one Trial or more, not None"),
        ("def half():\n  1 / 0\ndef schedule(a, b, c): half()", "line 2: ZeroDivisionError"),
    ],
)
def test_a_wrong_schedule_function_is_told(script, text, message):
    with pytest.raises(InputError, match=message):
        simulate(script(text=text), 2)


def test_lists_and_numpys_numbers_are_no_mistake(script):
    fields = 'options=[*both], learn=0, pause=np.int64(1), columns={"n": np.int64(2), "m": None}'
    simulate(script(fields, top="import numpy as np"), 2, out="out")
    assert read_trials("out")["n"].dropna().tolist() == [2, 2]
