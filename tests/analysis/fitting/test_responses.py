"""Ratings, the option (nothing) and rewards, in fits and in cohorts."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import log_expit

from cuelab.analysis import LearnerSpec, fit_individuals, fit_learner, fit_learners, replay
from cuelab.analysis.fitting.replaying import sessions_of
from cuelab.analysis.fitting.spec import with_parameters
from cuelab.experiments.design.simulation import answered
from cuelab.model import InputError
from cuelab.tables.trials import as_trials

RATED = {"rate": 0.15, "exponent": 2, "lapse": 0.05, "rating_slope": 0.7, "rating_noise": 0.1}
PLAIN_Q = LearnerSpec(learner="q-learning", values={"lapse": 0})


def simulated(rows, learner, values):
    trials = as_trials(pd.DataFrame(rows))
    sessions = sessions_of(trials, LearnerSpec(learner=learner))
    return answered(trials, sessions.draw(values, np.random.default_rng(0)))


@pytest.fixture(scope="module")
def allergies():
    rng, rows = np.random.default_rng(0), []
    kinds = [("A", "US"), ("A+B", "US"), ("C+D", "US"), ("E", "")]
    for person in range(16):
        own = {"participant": f"p{person}", "choice": "", "target": "US"}
        for _ in range(8):
            for cues, outcomes in rng.permutation(kinds).tolist():
                rows.append(own | {"cues": cues, "outcomes": outcomes, "options": "US|(nothing)"})
            scale = {"outcomes": "", "options": "", "rating": 0, "scale_min": 0, "scale_max": 10}
            rows += [own | scale | {"cues": cue} for cue in "ABDE"]
    rows = [row | {"learn": int("rating" not in row)} for row in rows]
    return simulated(rows, "rescorla-wagner", RATED)


@pytest.fixture(scope="module")
def bandit():
    paid = np.random.default_rng(0).random((10, 80, 2)) < [0.7, 0.3]
    rows = [
        {"participant": f"p{person}", "cues": f"block={t // 20}", "outcomes": "", "options": "L|R"}
        | {"rewards": f"{left:d}|{right:d}"}
        for person, own in enumerate(paid.tolist())
        for t, (left, right) in enumerate(own)
    ]
    return simulated(rows, "q-learning", {"rate": 0.3, "exponent": 4})


def test_choices_and_ratings_are_fitted_together(allergies):
    fit = fit_learner(allergies)
    assert fit.scored.all() and np.isfinite(fit.log_evidence).all()
    replayed = replay(allergies, **fit.parameters)
    assert fit.nll == pytest.approx(
        -np.log(replayed["p_choice"].fillna(replayed["p_rating"])).sum()
    )
    assert fit.nll < fit.heldout_nll == pytest.approx(-fit.heldout_log_probabilities.sum())
    medians = fit.population.set_index("parameter")["median"]
    for name in "rate", "rating_slope", "rating_noise":
        assert [fit.parameters[name], medians[name]] == pytest.approx([RATED[name]] * 2, rel=0.25)
    drawn, rated = fit.draw_responses(np.random.default_rng(0)), allergies["options"] == ""
    assert ((drawn.choices < 0) == rated).all() and (np.isnan(drawn.ratings) != rated).all()
    assert np.corrcoef(drawn.ratings[rated], allergies["rating"][rated])[0, 1] > 0.5


def test_ratings_alone_need_no_exponent(allergies):
    ratings = allergies.assign(
        options="", choice="", target=allergies["target"].where(allergies["learn"] == 0, "")
    )
    fit = fit_learner(ratings, population=False, heldout=False)
    assert "exponent" not in fit.free and fit.scored.sum() == len(ratings) / 2
    assert fit.parameters["rate"] == pytest.approx(RATED["rate"], rel=0.4)


def plain_nll(x, trials):
    nll, Q = 0, {}
    for row in trials.itertuples():
        own = Q.setdefault((row.participant, row.cues), {"L": 0, "R": 0})
        nll -= log_expit(x[1] * (2 * own[row.choice] - sum(own.values())))
        own[row.choice] += x[0] * (row.reward - own[row.choice])
    return nll


def plain_fit(trials):
    return minimize(plain_nll, [0.3, 4], (trials,), bounds=[(1e-4, 1), (0.01, 100)])


def test_q_learning_agrees_with_a_plain_fit_pooled_and_for_each_person(bandit):
    fit, plain = fit_learner(bandit, PLAIN_Q, population=False), plain_fit(bandit)
    assert fit.nll == pytest.approx(plain.fun, abs=1e-4)
    assert [fit.parameters[name] for name in fit.free] == pytest.approx(plain.x, rel=0.01)
    each = [plain_fit(rows).fun for _, rows in bandit.groupby("participant")]
    assert fit_individuals(bandit, PLAIN_Q)["nll"].tolist() == pytest.approx(each, abs=0.002)


def test_stickiness_is_fitted_beside_the_exponent(bandit):
    spec = PLAIN_Q.model_copy(update={"free": ["rate", "exponent", "stickiness"]})
    fit = fit_learner(bandit, spec, population=False, heldout=False)
    replayed = replay(bandit, spec, **fit.parameters)
    assert fit.nll == pytest.approx(-np.log(replayed["p_choice"]).sum())
    assert fit.intervals["stickiness"][0] < 0 < fit.intervals["stickiness"][1]


def test_rates_for_gains_and_losses_leave_no_plain_rate_to_fit(bandit):
    [spec] = with_parameters([PLAIN_Q], {}, ["rate_gain", "rate_loss"])
    fit = fit_learner(bandit, spec, population=False, heldout=False)
    assert fit.free == ["rate_gain", "rate_loss", "exponent"]
    assert fit.nll <= plain_fit(bandit).fun + 0.01


def test_a_salience_is_fitted_beside_a_sampled_population(allergies):
    found = fit_learner(allergies, LearnerSpec(salience=["A"]), heldout=False).population
    assert found.set_index("parameter")["median"]["salience_A"] == pytest.approx(1, abs=0.3)


def test_a_cohort_of_reward_learners_makes_its_own_choices(bandit):
    drawn = fit_learner(bandit, PLAIN_Q, heldout=False).draw_responses(np.random.default_rng(0))
    paid = bandit["rewards"].str.split("|", expand=True).to_numpy(float)
    assert (drawn.reward == paid[np.arange(len(paid)), drawn.choices]).all()
    assert np.mean(drawn.choices == 0) == pytest.approx(np.mean(bandit["choice"] == "L"), abs=0.1)
    fit = fit_learner(bandit.drop(columns="rewards"), PLAIN_Q, heldout=False)
    assert "needs the column rewards" in fit.why_not_drawn
    with pytest.raises(InputError, match="needs the column rewards"):
        fit.draw_choices(np.random.default_rng(0))


@pytest.mark.parametrize("unit", [1e-4, 1e5])
def test_the_units_of_rewards_change_only_the_exponent(bandit, unit):
    plain = bandit.drop(columns="rewards")
    scaled = plain.assign(reward=plain["reward"] * unit)
    usual, other = (fit_learner(t, PLAIN_Q, False, False) for t in (plain, scaled))
    assert other.nll == pytest.approx(usual.nll, abs=0.01)
    assert other.parameters["rate"] == pytest.approx(usual.parameters["rate"], rel=0.02)
    exponent = other.parameters["exponent"] * unit
    assert exponent == pytest.approx(usual.parameters["exponent"], rel=0.02)
    replayed = replay(scaled, "q-learning", **other.parameters)
    assert -np.log(replayed["p_choice"]).sum() == pytest.approx(other.nll)


def test_a_rule_that_scores_no_response_is_not_fitted(allergies):
    choices, ratings = (
        fit_learner(allergies, LearnerSpec(scored=query), heldout=False)
        for query in ("learn == 1", "learn == 0")
    )
    assert choices.free == ["rate", "exponent", "lapse"]
    assert choices.aic == pytest.approx(2 * choices.nll + 6)
    assert "exponent" not in ratings.free and "rating_slope" in ratings.free
    for fit in choices, ratings:
        assert fit.draw_responses(np.random.default_rng(0)).given.all()


def test_a_learner_of_outcomes_says_that_rewards_teach_it_nothing(bandit):
    assert "choose q-learning" in fit_learner(bandit, "counts", False, False).notes[-1]


def test_one_person_gives_no_sd_between_people(bandit):
    fits = fit_learners(bandit.query("participant == 'p0'"), [PLAIN_Q])
    assert fits.population["sd"].isna().tolist() == [True, True]
    assert fits.notes["note"].str.contains("One person").any()


def test_the_threshold_rule_fits_no_exponent(bandit):
    spec = LearnerSpec(learner="q-learning", response="threshold")
    assert fit_learner(bandit, spec, False, False).free == ["rate", "lapse"]


def test_a_kink_does_not_make_guesses_look_precise():
    rng = np.random.default_rng(0)
    rows = [
        {
            "participant": person,
            "cues": "+".join(rng.choice(list("ABCDEFGHIJKL"), 2, replace=False)),
            "outcomes": "US" if rng.random() < 0.6 else "",
            "options": "US|(nothing)",
            "choice": rng.choice(["US", "(nothing)"]),
        }
        for person in "abc"
        for _ in range(300)
    ]
    low, high = fit_learner(pd.DataFrame(rows), "van-hamme-wasserman", False, False).intervals[
        "rate"
    ]
    assert high / low > 3
