"""A visit's settings, and the laying out of its trials."""

import re

import pytest

from cuelab.experiments import Option, Picture, Speech, Trial, load_paradigm
from cuelab.experiments.visit import layout
from cuelab.experiments.visit.presentation import Card, Key, Verdict, lay_out
from cuelab.experiments.visit.procedure import breaks
from cuelab.experiments.visit.session import StoredSchedule
from cuelab.experiments.visit.settings import StationSettings, read_station_settings
from cuelab.model.errors import InputError
from cuelab.stimuli.words import Word

A, B = Word("pa"), Word("ta")


def station(tmp_path, text):
    (tmp_path / "s.toml").write_text(text, encoding="utf-8")
    return read_station_settings(tmp_path / "s.toml")


def test_rewording_a_question_keeps_its_stored_values(tmp_path):
    text = "[station.questions.native_language]\nchoices.English = 'אנגלית'\n"
    text += "[station.questions.hand]\ntext = 'Hand?'\nchoices = { left = 'L', right = 'R' }"
    asked = station(tmp_path, text).asked()
    assert list(asked) == ["native_language", "native_country", "gender", "hand"]
    assert {"English", "German", "other", "undisclosed"} < asked["native_language"].choices.keys()
    assert asked["native_language"].choices["English"] == "אנגלית"


def test_a_study_gives_its_own_choices_and_anyone_may_still_decline(tmp_path):
    text = "[station.questions.native_language]\nchoices = { Dutch = 'NL', Frisian = 'Frysk' }"
    question = station(tmp_path, text).asked()["native_language"]
    assert list(question.choices) == ["Dutch", "Frisian", "undisclosed"]
    assert question.text == "What is your native language?"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[station]\nspeker = 'x'", "no setting called station.speker"),
        ("[station]\nask = ['age']", "ask names 'age'"),
        ("[station]\nwindow = [10, 10]", "station.window"),
        ("[station.wording]\nconsent = ' '", "station.wording.consent"),
        ("[station.questions.native_country]\nchoices.USA = 'x'", "two choices or more"),
        ("[station.questions.age]\ntext = 'Age?'", "station.questions.age.choices"),
        ("station = 3", "station"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        station(tmp_path, text)


@pytest.mark.parametrize("name", ["blocking", "order", "reversal"])
def test_no_wording_gives_away_a_cue(name):
    texts = [*load_paradigm(name).settings().instructions.values(), *StationSettings().texts()]
    cues = r"\b(tone|pitch|nasal|nose|high|low|small|big|size|vowel|syllable|swap|revers)"
    assert not re.search(cues, " ".join(texts), re.IGNORECASE)


@pytest.mark.parametrize("name", ["blocking", "order", "reversal"])
def test_built_in_schedules_are_stored_unchanged(name):
    paradigm = load_paradigm(name)
    trials = paradigm.trials(paradigm.settings(), paradigm.groups[0], 0)
    stored = StoredSchedule(trials=trials).model_dump_json()
    assert StoredSchedule.model_validate_json(stored).trials == trials
    assert ".py" not in stored  # A script's path could hold a user's name.


def seen(plan):
    return {moment: [drawing for drawing, _ in view] for moment, view in plan.views.items()}


def test_keys_light_in_turn_and_open_with_the_last_word():
    trial = Trial("x", picture="p", options=(Option("a", word=A), Option("b", word=B)))
    plan, dark, lit = lay_out(trial, {A: 0.5, B: 0.1}), Key(False), Key(True)
    keys = {moment: view[2:] for moment, view in seen(plan).items()}
    assert keys == {0: [lit, dark], 0.5: [dark, dark], 0.9: [dark, lit], 1.0: [dark, dark]}
    assert (plan.opens, plan.words_end, list(plan.targets)) == (0.9, 1.0, [0, 1])


def test_a_timed_picture_comes_and_goes_in_a_frame_that_stays_however_it_is_written():
    short = Trial("x", word=A, picture="p", picture_onset=1.2, picture_duration=1)
    general = Trial("x", elements=(Picture("p", 1.2, 1), Speech(A)))
    assert short.timeline() == general.timeline()
    plan = lay_out(general, {A: 0.5})
    assert seen(plan) == {0: [Card()], 1.2: [Card(), Picture("p")], 2.2: [Card()]}
    assert (plan.opens, plan.words, list(plan.targets)) == (1.2, [Speech(A)], [None])


def test_a_picture_stays_until_the_next_one():
    plan = lay_out(Trial("x", picture="p", elements=(Picture("q", 1),)), {})
    assert seen(plan) == {0: [Card(), Picture("p")], 1: [Card(), Picture("q")]}


@pytest.mark.parametrize(
    ("names", "marked"), [("ab", {(False, 0)}), ("acb", {(False, 0), (True, 2)})]
)
def test_feedback_shows_the_right_option_unless_the_wrong_one_implies_it(names, marked):
    plan = lay_out(Trial("x", outcomes="b", options=tuple(map(Option, names)), feedback=True), {})
    verdicts = {part for part in plan.feedback[0] if isinstance(part[0], Verdict)}
    assert verdicts == {(Verdict(right), plan.targets[index]) for right, index in marked}


@pytest.mark.parametrize("count", range(1, 9))
def test_options_fit_the_narrowest_screen_and_do_not_touch(count):
    boxes = lay_out(Trial("x", options=(Option("a", "p"),) * count), {}).targets.values()
    edges = [box.x + side * box.width / 2 for box in boxes for side in (-1, 1)]
    assert edges == sorted(edges) and edges[-1] == -edges[0] < layout.NARROWEST / 2


@pytest.mark.parametrize(
    ("text", "first_is_left"), [("1. Go", True), ("1. שלום", False), ("مرحبا", False)]
)
def test_buttons_run_in_the_direction_of_the_text(text, first_is_left):
    assert (layout.buttons(2, text)[0].x < 0) == first_is_left


def test_breaks_count_from_the_start_of_a_phase_and_avoid_its_end():
    trials = [Trial("a")] * 100 + [Trial("b")] * 80
    assert breaks(trials, 48) == {48, 148}
    assert breaks(trials, 0) == set()
