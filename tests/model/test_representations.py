import pandas as pd
import pytest

from cuelab.model import InputError
from cuelab.model.events import BACKGROUND, Event, as_events, shuffled
from cuelab.model.representations import (
    background,
    configural,
    ignore,
    moving_window,
    ngrams,
    shift_register,
    swap,
)


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (as_events([("a + b+a", ["X", "X"])]), [("a b", "X")]),
        (background(background([("a", "X")])), [(f"a {BACKGROUND}", "X")]),
        (configural([("b+a", "X"), ("a", "X")]), [("b a a&b", "X"), ("a", "X")]),
        (configural(background([("b+a", "X")]), elements=False), [(f"{BACKGROUND} a&b", "X")]),
        (ignore([("t=1+v=1+v=2", "t=2+X")], ["t", "v=2"]), [("v=1", "X")]),
        (swap(background([("a+b", "X")])), [(f"X {BACKGROUND}", "a b")]),
        (ngrams([("banana", "X")]), [("#ba ban ana nan na#", "X")]),
        (ngrams([("a b", "X")], 2), [("#a a# #b b#", "X")]),
        (ngrams(background([("a", "X")]), 4), [(f"#a# {BACKGROUND}", "X")]),
        (
            shift_register([("", "a", 2), ("", "b"), ("c", "a")], 2),
            [("", "a"), ("lag1=a", "a"), ("lag1=a lag2=a", "b"), ("c lag1=b lag2=a", "a")],
        ),
        (
            moving_window([("a", ""), ("b", "X"), ("c", "")], 2),
            [("a", ""), ("a b", "X"), ("b c", "")],
        ),
    ],
)
def test_representation(events, expected):
    assert list(events) == [Event(tuple(c.split()), tuple(o.split())) for c, o in expected]


def test_frequencies_pass_through():
    (event,) = swap(ngrams(configural(ignore(background([("a+b", "X", 7)]), "z"))))
    assert event.frequency == 7


def test_shuffling_keeps_the_trials_and_repeats_with_its_seed():
    events = [("a", "X", 20), ("b", "Y", 10)]
    assert sorted(shuffled(events)) == [(("a",), ("X",), 1)] * 20 + [(("b",), ("Y",), 1)] * 10
    assert shuffled(events, 1) == shuffled(events, 1) != shuffled(events, 2)


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ([("a",)], "Event 1 must be"),
        (("ab", "cd"), "Event 1 must be"),
        ([("a", "X"), ([1], "X")], "Event 2 must be"),
        ([("a", "X", 1.5)], "whole number"),
        ([("a", "X", -1)], "whole number"),
        ([("a", "X", 10**9)], "can be shuffled"),
        ("events.tab.gz", "use read_events"),
        (pd.DataFrame({"cues": ["a"]}), "use read_events"),
    ],
)
def test_bad_events_are_named(events, message):
    with pytest.raises(InputError, match=message):
        shuffled(events)


@pytest.mark.parametrize("representation", [ngrams, shift_register, moving_window])
def test_lengths_are_positive(representation):
    with pytest.raises(InputError, match="at least 1"):
        list(representation([("a", "X")], 0))
