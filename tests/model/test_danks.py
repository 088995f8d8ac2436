import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelab.model import InputError
from cuelab.model.corpus.danks import equilibrium
from cuelab.model.corpus.training import learn
from cuelab.model.events import shuffled

RULES = "rescorla-wagner", "positive-only", "no-cue-competition", "counts"

NAMES = st.lists(st.sampled_from("abcdefg"), max_size=6)
# b and c always come together, and a with them or with d.
COLLINEAR = [("a+b+c", "X", 30), ("a+b+c", "Y", 10), ("a+d", "Y", 20), ("a+d+e", "X+Y", 20)]


@given(st.lists(st.tuples(NAMES, NAMES, st.integers(0, 1000)), max_size=10))
def test_equilibrium_is_least_squares_of_least_norm(events):
    events = [(["a", "b"], ["a"], 1), *events]
    weights = equilibrium(events)
    root = np.sqrt([[frequency] for _, _, frequency in events])
    x = [[cue in cues for cue in weights.cues.values] for cues, _, _ in events]
    y = [[name in outcomes for name in weights.outcomes.values] for _, outcomes, _ in events]
    expected = np.linalg.lstsq(root * x, root * y, rcond=1e-10)[0]
    np.testing.assert_allclose(weights.T, expected, atol=1e-8)


@pytest.mark.parametrize("learner", RULES)
def test_long_slow_training_ends_there(learner):
    expected = equilibrium(COLLINEAR, learner=learner, background=True)
    times = 1 if learner == "counts" else 1500
    trained = learn(shuffled(COLLINEAR) * times, 0.0005, learner=learner, background=True)
    np.testing.assert_allclose(trained.reindex_like(expected), expected, atol=0.005)


def test_a_rare_cue_is_not_taken_for_a_collinear_one():
    weights = equilibrium([("a", "X", 10**12), ("a+b", "Y", 1), ("c", "Y", 1)])
    np.testing.assert_allclose(weights, [[1, -1, 0], [0, 1, 1]], atol=1e-9)


def test_too_many_cues_are_refused_with_the_size():
    with pytest.raises(InputError, match=r"400,000 cues to 1 outcomes need .* GB"):
        equilibrium([([str(i) for i in range(400_000)], "X")])
