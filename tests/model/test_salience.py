"""A cue has the same salience in `learn` and in replay."""

import pytest

from cuelab.model import InputError, configural, learn
from cuelab.model.learner import Learner
from cuelab.model.sessions import Sessions

CUES, COMPOUND = "tone=high+brand=a&b", "brand=a&b&tone=high"


@pytest.mark.parametrize(
    ("salience", "expected"),
    [
        ({"brand": 3}, [3, 1, 1]),
        ({"tone": 3, "tone=high": 2}, [1, 2, 1]),
        ({"brand": 3, COMPOUND: 2}, [3, 1, 2]),
    ],
)
def test_a_configural_cue_belongs_to_no_dimension(salience, expected):
    cues, events = ["brand=a&b", "tone=high", COMPOUND], list(configural([(CUES, "x")]))
    learned = learn(events, 0.1, salience=salience)
    continued = learn(events, 0.1, salience=salience, weights=learn(events, 0))
    sessions = Sessions([CUES] * 2, "xx", ["", ""], [1, 1], [0], Learner(configural=True))
    values = sessions.checked({"rate": 0.1} | {f"salience_{n}": x for n, x in salience.items()})
    replayed = sessions.weights(values, [(cue, "x") for cue in cues])[1]
    for weights in learned.loc["x", cues].values, continued.loc["x", cues].values, replayed:
        assert weights / 0.1 == pytest.approx(expected)


def test_a_dimension_that_is_only_inside_compounds_has_no_salience():
    with pytest.raises(InputError, match="no cue or dimension 'brand'"):
        learn(configural([(CUES, "x")], elements=False), salience={"brand": 2})
