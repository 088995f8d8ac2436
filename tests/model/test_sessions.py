import json
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelab.model.adaptive_memory import track_series
from cuelab.model.errors import InputError
from cuelab.model.learner import Learner
from cuelab.model.responses import option_index
from cuelab.model.sessions import Sessions, choice_probabilities

RULES = "rescorla-wagner", "positive-only", "no-cue-competition", "counts"


def reference(rows, learner, rate, exponent, lapse, salience_a=1.0):
    """One participant, in plain Python: yields each trial's probabilities."""
    w = defaultdict(float)
    background = [] if learner == "counts" else ["bg"]
    known = {name for row in rows for name in row[1].split("+") if name}
    for cues, outcomes, options, learn in rows:
        cues, outcomes = ([name for name in cell.split("+") if name] for cell in (cues, outcomes))
        strengths = []
        for option in (cell.split("+") for cell in options.split("|") if cell):
            pairs = [*product(cues + background, option), *product(option + background, cues)]
            strengths.append(max(sum(w[pair] for pair in pairs), 0) ** exponent)
        k, total = len(strengths), sum(strengths)
        yield [lapse / k + (1 - lapse) * s / total if total else 1 / k for s in strengths]
        for outcome in known if learn else ():
            present = outcome in outcomes
            activation = sum(w[cue, outcome] for cue in cues + background)
            for cue in cues + background:
                error = {
                    "rescorla-wagner": present - activation,
                    "positive-only": present * (1 - activation),
                    "no-cue-competition": present - w[cue, outcome],
                    "counts": present,
                }[learner]
                w[cue, outcome] += (salience_a if cue.startswith("a=") else 1) * rate * error


def replayed(rows, learner="rescorla-wagner", starts=(0,), **values):
    return choice_probabilities(*zip(*rows, strict=True), starts, learner, **values)


def cells(least):
    names = st.sampled_from(["a=1", "a=2", "b", "x", "y"])
    return st.lists(names, min_size=least, max_size=3, unique=True).map("+".join)


ROW = st.tuples(cells(0), cells(0), st.lists(cells(1), max_size=3).map("|".join), st.booleans())
PERSON = st.lists(ROW, max_size=20).map(lambda rows: [("a=1", "x", "x|y", True), *rows])


@pytest.mark.parametrize("learner", RULES)
@given(st.lists(PERSON, min_size=1, max_size=3), st.integers(0, 1000))
def test_replay_equals_a_plain_python_learner(learner, people, seed):
    own = np.random.default_rng(seed).uniform([0.01, 0.5, 0], [0.2, 4, 0.5], (len(people), 3))
    starts = np.cumsum([0, *map(len, people)])[:-1]
    values = dict(zip(["rate", "exponent", "lapse"], own.T, strict=True))
    ours = replayed([r for rows in people for r in rows], learner, starts, salience_a=1.7, **values)
    expected = [p for i, rows in enumerate(people) for p in reference(rows, learner, *own[i], 1.7)]
    for got, p in zip(ours, expected, strict=True):
        np.testing.assert_allclose(got, p + [0] * (len(got) - len(p)), rtol=0, atol=1e-10)


def test_support_equals_pyndl_in_both_orders():
    path = Path(__file__).parent / "fixtures" / "pyndl_replay.json"
    stored = json.loads(path.read_text(encoding="utf-8"))
    sessions = Sessions(*zip(*stored["rows"], strict=True), stored["starts"], Learner())
    expected = [support or [np.nan] * 3 for support in stored["support"]]
    assert np.nanmax(expected) > 1
    np.testing.assert_allclose(sessions.support(stored["values"]), expected, rtol=0, atol=1e-10)


def test_weights_follow_the_closed_form_and_are_read_before_learning():
    sessions = Sessions(["a"] * 9, ["x"] * 9, [""] * 9, [1] * 9, [0], Learner(background=False))
    weights = sessions.weights({"rate": 0.2}, [("a", "x"), ("x", "a")])
    np.testing.assert_allclose(weights.T, [1 - 0.8 ** np.arange(9), np.zeros(9)])


TRAINING = [("a=1+b", "x", "x|y", 1), ("a=2", "y", "x|y", 1), ("b", "y", "x|y", 1)] * 30


def test_counts_is_blind_to_its_rate_and_to_both_kinds_of_order():
    test = [("b", "", "x|y", 0)]
    rows = TRAINING[:-1]
    variants = [rows, sorted(rows), [(o, c, "", 1) for c, o, *_ in rows]]
    for rate, training in zip([0.01, 0.3, 5], variants, strict=True):
        assert replayed(training + test, "counts", rate=rate)[-1, 0] == pytest.approx(30 / 59)


def test_representations_equal_tables_changed_in_the_same_way():
    plain = [(c.replace("a=1+", "").replace("a=2", ""), *rest) for c, *rest in TRAINING]
    np.testing.assert_allclose(replayed(TRAINING, Learner(ignore=["a"])), replayed(plain))
    test = [("b", "", "x|y", 0)]
    swapped = [(o, c, "", 1) for c, o, *_ in TRAINING] + test
    assert replayed(TRAINING + test, Learner(swap=True))[-1] == pytest.approx(replayed(swapped)[-1])


def test_only_configural_cues_solve_negative_patterning():
    rows = [("a", "x", "x|y", 1), ("b", "x", "x|y", 1), ("a+b", "y", "x|y", 1), ("", "y", "", 1)]
    assert replayed(rows * 300, rate=0.1)[-2, 1] < 0.6
    assert replayed(rows * 300, Learner(configural=True), rate=0.1)[-2, 1] > 0.95


def test_adaptive_memory_weights_are_the_filters_predictions():
    rng = np.random.default_rng(0)
    cues, signal = rng.choice(["a", "b", "a+b"], 200), (np.arange(200) // 15 % 2).astype(float)
    learner = Learner(learner="adaptive-memory")
    outcomes = np.where(signal, "x", "y")
    sessions = Sessions(cues, outcomes, ["x|y"] * 200, [1] * 200, [0, 100], learner)
    weights = sessions.weights({"critical_error": np.array([0.37, 0.83])}, [("a", "x")])[:, 0]
    for part, error in ((np.arange(100), 0.37), (np.arange(100, 200), 0.83)):
        shown = part[cues[part] != "b"]
        predicted = track_series(signal[shown], error, k=1, p=1, s=2).prediction
        np.testing.assert_allclose(weights[shown], np.nan_to_num(predicted).clip(0, 1), atol=1e-9)


@pytest.mark.parametrize("learner", RULES[:3])
def test_the_fastest_rate_is_stable_and_divergence_gets_a_message(learner):
    rows = [("a+b+c", "xy"[i % 3 == 0], "x|y", 1) for i in range(3000)]
    sessions = Sessions(*zip(*rows, strict=True), [0], Learner(learner=learner))
    assert np.abs(sessions.support({"rate": sessions.fastest_rate({})})).max() < 20
    with pytest.raises(InputError, match="diverges at a rate of 3"):
        sessions.support({"rate": 3.0})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"learner": "hebb"}, "must be one of rescorla-wagner"),
        ({"rate": -1}, "rate must be from 0"),
        ({"rate": np.nan}, "rate must be from 0"),
        ({"rate": "fast"}, "rate must be one number"),
        ({"rate": [0.1, 0.2]}, "one for each participant"),
        ({"lapse": 2}, "lapse must be from 0 to 1"),
        ({"speed": 1}, "no parameter called speed"),
        ({"salience_pitch": 2}, "no cue or dimension called pitch"),
        ({"starts": [0, 500]}, "starts must rise"),
        ({"starts": []}, "starts must rise"),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(InputError, match=message):
        replayed(TRAINING, **arguments)


def test_too_many_weights_are_refused():
    with pytest.raises(InputError, match="limit is 50,000,000"):
        replayed([(f"c{i}", f"o{i}", "", 1) for i in range(7100)])


def test_an_option_is_found_whatever_the_order_of_its_features():
    assert option_index(["a+b|c"] * 3 + [""], ["b+a", "c", "", "c"]).tolist() == [0, 1, -1, -1]
