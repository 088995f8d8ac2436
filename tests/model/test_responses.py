"""Ratings, the option (nothing), and rewards."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare, logistic

from cuelab.analysis.fitting.replaying import replay, sessions_of
from cuelab.experiments.design.simulation import answered
from cuelab.model.errors import InputError
from cuelab.model.learner import Learner
from cuelab.model.ratings import Scales, draw_ratings, rating_probability, scales_of
from cuelab.model.responses import why_unsuited
from cuelab.tables.trials import as_trials

Q = Learner(learner="q-learning")
SCALES = [Scales(1, 7, 6), Scales(0, 100, 100), Scales(-100, 100, 200), Scales(0, 1, 100)]
RULE = {"rating_intercept": 0.1, "rating_slope": 0.8, "rating_noise": 0.2, "lapse": 0.0}


def points(scale):
    return np.linspace(scale.least, scale.most, scale.steps + 1)


def arrays(scale):
    return Scales(*(np.array([x], float) for x in scale))


@pytest.mark.parametrize("scale", SCALES)
@given(st.floats(-50, 50), st.floats(0.0001, 100), st.floats(0, 1))
def test_the_points_of_a_scale_share_all_probability(scale, activation, noise, lapse):
    values = RULE | {"rating_noise": noise, "lapse": lapse}
    each = rating_probability(points(scale), activation, arrays(scale), values)
    assert each.min() >= 0 and each.sum() == pytest.approx(1)


def test_ratings_are_a_rounded_logistic_whose_zero_is_the_middle_of_a_two_sided_scale():
    judgement = logistic(5 * (0.1 + 0.8 * 0.5), 0.2 * 10 * np.sqrt(3) / np.pi)
    expected = np.diff([0, *judgement.cdf(np.arange(-4.5, 5)), 1])
    found = rating_probability(np.arange(-5, 6), 0.5, arrays(Scales(-5, 5, 10)), RULE)
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("scale", SCALES)
def test_drawn_ratings_follow_their_probabilities(scale):
    values, n = RULE | {"lapse": 0.1}, 40_000
    drawn = draw_ratings(np.full(n, 0.7), arrays(scale), values, np.random.default_rng(0))
    found, counts = np.unique(drawn, return_counts=True)
    np.testing.assert_allclose(found, points(scale), atol=1e-9)
    assert chisquare(counts, n * rating_probability(found, 0.7, arrays(scale), values))[1] > 0.001


def test_a_fraction_makes_a_slider_for_that_person_and_scale_alone():
    least, most = np.array([1, 1, 0, 1, 0.0]), np.array([7, 7, 10, 7, 1.0])
    scales = scales_of(least, most, np.array([2, 3.5, 4, 5, 1]), np.array([0, 0, 0, 1, 1]))
    assert scales.steps.tolist() == [100, 100, 10, 6, 100]


def rated():
    taught = [{"cues": "a", "outcomes": "x", "options": "x|(nothing)", "choice": "x"}] * 5
    tests = [{"cues": "a", "rating": r, "scale_min": 1, "scale_max": 7} for r in (5, None)]
    one = pd.DataFrame(taught + tests).assign(target="x")
    return as_trials(pd.concat([one.assign(participant=name) for name in "pq"]))


def test_replay_predicts_ratings_and_the_option_nothing():
    replayed = replay(rated(), activations=True, rate=0.1, limit=2).iloc[:7]
    share = 1 - 0.8 ** np.array([0, 1, 2, 3, 4, 5, 5])
    np.testing.assert_allclose(replayed["activation"], 2 * share)
    np.testing.assert_allclose(replayed["p_target"], [*share[:5], np.nan, np.nan])
    np.testing.assert_allclose(replayed["predicted_rating"], [np.nan] * 5 + [1 + 6 * share[5]] * 2)
    assert replayed["p_rating"].notna().tolist() == [False] * 5 + [True, False]


def test_each_persons_own_values_reach_their_choices_and_ratings():
    sessions = sessions_of(rated(), Learner())
    values = {"rate": [0.1, 0.3], "exponent": [1, 2], "limit": [1, 3], "rating_noise": [0.1, 0.4]}
    both = sessions.likelihood(sessions.checked(values))
    for person, rows in enumerate([np.arange(7), np.arange(7, 14)]):
        own = {name: pair[person] for name, pair in values.items()}
        np.testing.assert_allclose(sessions.likelihood(own, rows), both[rows])
    assert (np.isnan(both) == ~sessions.responses.given).all()


def test_parameters_exist_only_where_they_can_act():
    trials = rated()
    choices = sessions_of(trials[trials["options"] != ""], Learner())
    ratings = sessions_of(trials[trials["options"] == ""], Learner())
    assert choices.response_parameters == ["exponent", "lapse"]
    assert ratings.response_parameters == ["lapse", *list(RULE)[:3]]
    with pytest.raises(InputError, match="no ratings"):
        choices.checked({"rating_noise": 0.2})


def test_drawn_responses_make_a_trial_table():
    drawn = sessions_of(rated(), Learner()).draw({}, np.random.default_rng(0))
    again = sessions_of(as_trials(answered(rated(), drawn)), Learner()).responses
    assert drawn.given.all()
    np.testing.assert_equal(again, drawn)


def bandit(choices="LLRRLRRLLR", reward=(1, 0, 1, 1, 0, 0, 1, 1, 0, 1), **more):
    columns = {"participant": "p", "cues": "", "outcomes": "", "options": "L|R"}
    return as_trials(pd.DataFrame(columns | {"choice": list(choices), "reward": reward} | more))


def test_q_learning_has_cpm_toolboxs_likelihood():
    assert -np.log(replay(bandit(), "q-learning", Q0=0.5)["p_choice"]).sum() == pytest.approx(
        7.3363513004, abs=1e-9
    )


@given(st.integers(0, 1000))
def test_q_learning_equals_a_plain_one_with_blocks_two_rates_and_stickiness(seed):
    rng = np.random.default_rng(seed)
    choices, reward, learn = rng.choice(["L", "R"], 20), rng.normal(0, 5, 20), rng.random(20) < 0.8
    choices[7], blocks = "", [f"block={t // 10}" for t in range(20)]
    offers = rng.choice(["L|R", "R|L"], 20)
    trials = bandit(choices, reward, cues=blocks, learn=learn, options=offers)
    values = {"rate_gain": 0.6, "rate_loss": 0.2, "stickiness": -1, "trace_rate": 0.4}
    found = replay(trials, "q-learning", exponent=0.3, **values)["p_choice"]
    trace = {"L": 0, "R": 0}
    for t, choice in enumerate(choices):
        if t % 10 == 0:
            value = {"L": 0, "R": 0}
        if choice:
            odds = {a: np.exp(0.3 * value[a] - trace[a]) for a in "LR"}
            assert found[t] == pytest.approx(odds[choice] / sum(odds.values()))
            delta = (reward[t] - value[choice]) * learn[t]
            value[choice] += (0.6 if delta >= 0 else 0.2) * delta
            trace = {a: k + 0.4 * ((a == choice) - k) for a, k in trace.items()}


@pytest.mark.parametrize("response", ["softmax", "luce", "threshold"])
def test_simulated_people_learn_from_their_own_choices(response):
    columns = {"participant": np.arange(3000).repeat(4), "cues": "", "outcomes": ""}
    trials = as_trials(pd.DataFrame(columns).assign(options="a|b|c", rewards="3|-1|1"))
    learner, values = (
        Learner(learner="q-learning", response=response),
        {"lapse": 0.3, "exponent": 2},
    )
    drawn = sessions_of(trials, learner).draw(values, np.random.default_rng(0))
    assert (drawn.reward == np.array([3, -1, 1])[drawn.choices]).all()
    # Replayed from their own table, choices that had one probability must come that often.
    p = sessions_of(as_trials(answered(trials, drawn)), learner).probabilities(values)
    for option in range(3):
        cells = (
            pd.Series(drawn.choices == option).groupby(p[:, option].round(9)).agg(["mean", "size"])
        )
        z = (cells["mean"] - cells.index) / np.sqrt(cells.index * (1 - cells.index) / cells["size"])
        assert len(cells) > 1 and z[cells["size"] > 100].abs().max() < 4


def test_only_a_lack_of_rewards_makes_a_learner_unsuited():
    assert why_unsuited(Q, bandit()) == why_unsuited(Learner(), bandit()) == ""
    assert "no column reward" in why_unsuited(Q, rated())
    assert "holds 'much'" in why_unsuited(Q, bandit("LR", ["1", "much"]))
    with pytest.raises(InputError, match="needs the column rewards"):
        sessions_of(bandit(), Q).draw({}, np.random.default_rng(0))
