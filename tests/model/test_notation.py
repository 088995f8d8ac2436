import contextlib
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cuelab.model import InputError
from cuelab.model.notation import Mixture, TrialType, parse_phase, parse_phases

US = ("US",)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10 AB+", TrialType(10, ("A", "B"), US)),
        ("10AB>(US)", TrialType(10, ("A", "B"), US)),
        ("10AB(US)", TrialType(10, ("A", "B"), US)),
        (" 10\xa0 AB  + ", TrialType(10, ("A", "B"), US)),
        ("１０ＡＢ＋", TrialType(10, ("A", "B"), US)),
        ("10 × AB -> ( US )", TrialType(10, ("A", "B"), US)),
        *[(f"3 A{dash}", TrialType(3, ("A",))) for dash in ["", "-", "–", "—", "−", ">(nothing)"]],
        ("A+", TrialType(1, ("A",), US)),
        ("2 aB+.5", TrialType(2, ("a", "B"), US, 0.5)),
        ("2 A+2", TrialType(2, ("A",), US, 2.0)),
        ("4(red light) (tone)A>(food)B", TrialType(4, ("red light", "tone", "A"), ("food", "B"))),
        ("4 光音→(痛み)", TrialType(4, ("光", "音"), ("痛み",))),
        ("#B", TrialType(1, ("B",), probe=True)),
        ("B?", TrialType(1, ("B",), probe=True)),
        ("10#A>(o1)", TrialType(10, ("A",), ("o1",), probe=True)),
    ],
)
def test_a_kind_of_trial_is_read_as_people_type_it(text, expected):
    assert parse_phases(text) == [Mixture((expected,))]


@pytest.mark.parametrize(
    ("text", "position", "remedy"),
    [
        ("", 1, "Cues are missing"),
        ("10 A+ ;; 10 B+", 8, "Cues are missing"),
        ("10 A+ /", 8, "Cues are missing"),
        ("10 A+ 10 B+", 7, "Put / or ;"),
        ("10A+10B-", 5, "Put / or ;"),
        ("10 A B+", 6, "no space within a compound"),
        ("10 A+, 10 B+", 6, "Put / between"),
        ("10 A+ | 10 B+", 7, "Put ; between"),
        ("10 A++", 6, "A+2"),
        ("10 A+/-", 6, "5 A+ / 5 A-"),
        ("10 A+20", 6, "size"),
        ("10 A1+", 5, "(A1)"),
        ("10 A₁+", 5, "(A1)"),
        ("10 light+", 4, "(light)"),
        ("10 CS+", 4, "(CS)"),
        ("10A>US", 5, "(US)"),
        ("10 (light+", 4, "never closed"),
        ("10 A)+", 5, "closes nothing"),
        ("10 ()+", 4, "1 to 60"),
        ("10 AA+", 4, "twice"),
        ("10x A+", 3, "no x"),
        ("10A>B>(US)", 6, "third period"),
        ("10(US)>A", 3, "US is an outcome"),
        ("10(US)", 3, "context"),
        ("10A>(US_a)", 5, "variant"),
        ("10 A>", 6, "outcome is missing"),
        ("10 B#", 5, "2 #B"),
        *[(f"{n} A+", 1, "whole number") for n in [0, 2.5, "1e9", "1,000", 10_001, "9" * 9000]],
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_left_over_is_refused_with_its_position_and_a_remedy(text, position, remedy):
    with pytest.raises(InputError, match=f"position {position}: .*{re.escape(remedy)}"):
        parse_phases(text)


@pytest.mark.parametrize(
    ("text", "order"), [("4A>(US)/2B", "AABAAB"), ("3A/2B", "AAABB"), ("2A/2B/2#C", "ABCABC")]
)
def test_blocks_are_calmrs(text, order):
    mixture = parse_phase(text)
    assert "".join(mixture.types[n].cues[0] for n in mixture.block * mixture.blocks) == order


def test_an_exclamation_mark_shuffles_its_own_phase():
    phases = parse_phases("!2A+/2B\n2A/2!B ; 2(hey!)+ ;\n")
    assert [phase.shuffled for phase in phases] == [True, True, False]
    with pytest.raises(InputError, match="one phase"):
        parse_phase("2 A+ ; 2 B+")


NAMES = st.sampled_from([*"ABCSUXabcxé光", "light", "red light", "A1", "tone=high"])
CUES = st.lists(NAMES, min_size=1, max_size=4, unique=True).map(tuple)
COUNTS = st.integers(1, 10_000)
TYPES = st.one_of(
    st.builds(
        TrialType, COUNTS, CUES, st.just(US), st.sampled_from([1.0, 0.25, 10.0]), st.just(False)
    ),
    st.builds(TrialType, COUNTS, CUES, st.just(()) | CUES, st.just(1.0), st.booleans()),
)
PHASES = st.lists(st.lists(TYPES, min_size=1, max_size=4).map(tuple).map(Mixture), min_size=1)


@settings(max_examples=150)
@given(PHASES, st.sampled_from(["-", "–", "−"]), st.sampled_from([";", " ; ", "\n", "\r\n"]))
def test_what_is_written_out_reads_back(phases, dash, between):
    assert parse_phases(between.join(map(str, phases)).replace("-", dash)) == phases


@settings(max_examples=500)
@given(st.text("AB(x)+->#!/; 12.?", max_size=12) | st.text(max_size=8))
@example("2(A)B+/#x")
def test_any_text_is_refused_or_keeps_every_letter(text):
    with contextlib.suppress(InputError):
        types = [kind for phase in parse_phases(text) for kind in phase.types]
        kept = "".join(name for kind in types for name in kind.cues + kind.outcomes)
        assert all(kept.count(letter) == text.count(letter) for letter in "ABx")
