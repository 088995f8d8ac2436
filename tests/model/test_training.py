from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from cuelab.model import InputError
from cuelab.model.corpus import encoding, network
from cuelab.model.corpus.training import learn, learn_over_trials
from cuelab.model.corpus.weights import activation
from cuelab.model.events import BACKGROUND, shuffled
from cuelab.model.representations import background, swap
from cuelab.tables.event_files import read_events

RULES = "rescorla-wagner", "positive-only", "no-cue-competition", "counts"

EVENTS = st.lists(
    st.tuples(
        st.lists(st.sampled_from("abcde"), max_size=4),
        st.lists(st.sampled_from("XYZ"), max_size=3),
        st.integers(0, 3),
    ),
    max_size=15,
).map(lambda events: [(["a"], ["X"], 1), *events])


def reference(events, learner, rate, rate_absent, limit, salience):
    """Hoppe et al.'s Eqs. 5 to 7, one weight at a time."""
    weights = defaultdict(float)
    every_outcome = {outcome for _, outcomes, _ in events for outcome in outcomes}
    for cues, outcomes, frequency in events:
        for outcome in [*every_outcome] * frequency:
            total = sum(weights[outcome, cue] for cue in set(cues))
            for cue in set(cues):
                alpha = salience.get(cue, 1)
                expected = weights[outcome, cue] if learner == "no-cue-competition" else total
                if learner == "counts":
                    weights[outcome, cue] += alpha * (outcome in outcomes)
                elif outcome in outcomes:
                    weights[outcome, cue] += alpha * rate * (limit - expected)
                elif learner != "positive-only":
                    weights[outcome, cue] += alpha * rate_absent * (0 - expected)
    return weights


def assert_matches_reference(events, learner):
    options = {"rate": 0.1, "rate_absent": 0.05, "limit": 2.0, "salience": {"a": 0.5}}
    weights, expected = (
        learn(events, learner=learner, **options),
        reference(events, learner, **options),
    )
    table = [[expected[o, c] for c in weights.cues.values] for o in weights.outcomes.values]
    np.testing.assert_allclose(weights, table, rtol=0, atol=1e-12)


def many_outcomes():
    rng = np.random.default_rng(0)
    names = [f"o{j}" for j in range(300)]
    return [([*rng.choice([*"abcdefg"], 3)], [name, rng.choice(names[:9])], 1) for name in names]


@pytest.mark.parametrize("learner", RULES)
@given(events=EVENTS)
def test_each_learner_follows_its_equation(learner, events):
    assert_matches_reference(events, learner)


@pytest.mark.parametrize("learner", RULES)
def test_blocks_batches_and_runs_change_nothing(learner, monkeypatch):
    monkeypatch.setattr(network, "SMALL_JOB", 0)
    monkeypatch.setattr(network, "TRIALS_IN_RUN", 70)
    monkeypatch.setattr(encoding, "EVENTS_IN_PIECE", 40)
    monkeypatch.setattr(encoding, "NAMES_IN_BATCH", 700)
    assert_matches_reference(many_outcomes(), learner)


def test_compiled_and_plain_python_give_the_same_bits(monkeypatch):
    results = []
    for small_job in 0, np.inf:
        monkeypatch.setattr(network, "SMALL_JOB", small_job)
        results.append(learn(many_outcomes(), 0.1))
    xr.testing.assert_identical(*results)


def test_weights_are_pyndls():
    folder = Path(__file__).with_name("pyndl")
    stored = pd.read_csv(folder / "weights.csv", index_col=0, keep_default_na=False)
    weights = learn(read_events(folder / "events.tab"), 0.1, rate_absent=0.05, limit=2)
    assert weights.shape == stored.shape
    np.testing.assert_allclose(weights.loc[[*stored.index], [*stored]], stored, rtol=0, atol=1e-12)


@given(EVENTS)
def test_counts_are_blind_to_trial_order_and_to_cue_outcome_order(events):
    counts = learn(events, learner="counts")
    reordered = learn(shuffled(events), learner="counts")
    swapped = learn(swap(events), learner="counts").rename(cues="outcomes", outcomes="cues")
    for other in reordered, swapped:
        assert (other.reindex_like(counts, fill_value=0) == counts).all()


def test_rescorla_wagner_sees_both_orders():
    events = [("a", "X", 50), ("a+b", "X", 50)]
    orders = events, events[::-1]
    blocked, unblocked = (learn(order, 0.1).loc["X", "b"] for order in orders)
    assert blocked < 0.01 < 0.49 < unblocked
    assert learn(swap(events), 0.1).loc["b", "X"] > 0.99


@given(EVENTS, EVENTS)
def test_learning_goes_on_from_earlier_weights(first, second):
    earlier = learn(first, 0.1, background=True)
    kept = earlier.copy()
    continued = learn(second, 0.1, weights=earlier.T)
    xr.testing.assert_allclose(continued, learn(first + second, 0.1, background=True))
    xr.testing.assert_identical(earlier, kept)


def test_learning_goes_on_across_blocks():
    events = many_outcomes()
    xr.testing.assert_allclose(learn(events[200:], weights=learn(events[:200])), learn(events))


@given(EVENTS)
def test_the_background_option_is_the_representation(events):
    expected = learn(background(events))
    xr.testing.assert_allclose(learn(events, background=True).reindex_like(expected), expected)


def test_history_holds_the_chosen_weights_after_each_trial(monkeypatch):
    monkeypatch.setattr(network, "TRIALS_IN_RUN", 70)
    events, cues, outcomes = many_outcomes(), ["c", "a"], ["o150", "o3"]
    history = learn_over_trials(events, cues, outcomes, rate=0.1)
    assert history.shape == (301, 2, 2)
    assert not history[0].any()
    for trial in 151, 300:
        expected = learn(events[:trial], 0.1).loc[outcomes, cues]
        np.testing.assert_allclose(history.sel(trial=trial), expected)
    rest = learn_over_trials(
        events[200:], cues, outcomes, rate=0.1, weights=learn(events[:200], 0.1)
    )
    np.testing.assert_allclose(rest, history[200:])


def test_a_single_cue_follows_the_closed_form():
    history = learn_over_trials([("light", "food", 100)], rate=0.2).squeeze()
    np.testing.assert_allclose(history, 1 - 0.8 ** np.arange(101))


def test_a_cues_salience_overrides_its_dimensions():
    weights = learn([("tone=low+tone=high+vowel", "X")], 0.1, salience={"tone": 2, "tone=low": 3})
    np.testing.assert_allclose(weights[0], [0.3, 0.2, 0.1])


@pytest.mark.parametrize(
    ("events", "options"),
    [
        ([("a+b+c", "X", 5)], {"rate": 0.7}),
        ([("a+b+c", "X", 9000)], {"rate": 1e6}),
        ([("a", "X", 50)], {"rate": 2.5, "learner": "no-cue-competition"}),
        ([("a+b", "X", 50)], {"rate": 0.1, "salience": {"a": 30}}),
        ([("a", "X", 500), ("b+c+d+e+f+g", "X", 20)], {"rate": 0.5}),
    ],
)
def test_divergence_gets_a_message(events, options):
    with pytest.raises(InputError, match="Learning diverges at the rate"):
        learn(events, **options)


def test_a_few_overshooting_events_are_no_divergence():
    assert abs(learn([("a+b+c+d+e+f", "X"), ("a", "X", 50)], 0.5)).max() <= 1


@pytest.mark.parametrize(
    ("events", "options", "message"),
    [
        ([], {}, "no events"),
        ([("a", "X", 0)], {}, "no events"),
        ([("", "X")], {}, "no event has any cue"),
        ([("a", "")], {}, "no event has any outcome"),
        ([("a" * 1001, "X")], {}, "over 1,000 characters"),
        ([("a", "X", 10**12)], {}, "equilibrium has no such limit"),
        ([("a", "X")], {"rate": -1}, "rate must be a number"),
        ([("a", "X")], {"rate": float("nan")}, "rate must be a number"),
        ([("a", "X")], {"learner": "hebb"}, "learner must be one of"),
        ([("a", "X")], {"salience": {"b": 1}}, "no cue or dimension 'b'"),
        ([("a", "X")], {"weights": np.zeros((1, 1))}, "two dimensions"),
    ],
)
def test_mistakes_are_named(events, options, message):
    with pytest.raises(InputError, match=message):
        learn(events, **options)


def test_a_matrix_too_large_for_memory_is_refused_with_its_size():
    names = [str(i) for i in range(500_000)]
    with pytest.raises(InputError, match=r"500,000 cues to 500,000 outcomes need 2,0\d\d\.\d GB"):
        learn([(names, names)])
    with pytest.raises(InputError, match="GB of memory"):
        learn_over_trials([(names[:99], names[:99], 10**9)])


def test_activation_sums_the_cues_present_and_the_background():
    weights = learn([("a+b", "X"), ("b", "Y")], 0.1, background=True)
    found = activation(weights, [("a+b", "X", 1), ["a", "a"], ""])
    assert found.events.values.tolist() == ["a+b", "a", ""]
    for label, cues in zip(found.events.values, (["a", "b"], ["a"], []), strict=True):
        expected = weights.sel(cues=[*cues, BACKGROUND]).sum("cues")
        np.testing.assert_allclose(found.sel(events=label), expected)


def test_an_unknown_cue_is_a_mistake_unless_it_is_ignored():
    weights = learn([("a", "X")])
    with pytest.raises(InputError, match="no cue 'z'"):
        activation(weights, "a+z")
    with pytest.raises(InputError, match="could be two cues"):
        activation(weights, [("a", "X")])
    assert activation(weights, "a+z", ignore_unknown=True).item() == 0.01
    with pytest.raises(InputError, match="no outcome 'Z'"):
        learn_over_trials([("a", "X")], outcomes="Z")
