import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.stats import binom

from cuelab.analysis.fitting.fit import fit_learner
from cuelab.analysis.fitting.replaying import pick, replay, replay_weights
from cuelab.analysis.fitting.spec import LearnerSpec
from cuelab.analysis.fitting.tables import fit_learners
from cuelab.experiments.design.simulation import simulate
from cuelab.model.errors import InputError
from cuelab.model.learners import LEARNERS
from cuelab.tables.trials import options_of

SPECS = [
    *(LearnerSpec(learner=name) for name in LEARNERS if name != "q-learning"),
    LearnerSpec(response="softmax"),
    LearnerSpec(response="threshold"),
    LearnerSpec(salience=["tone"], configural=True),
    LearnerSpec(free=["rate", "rate_absent"], values={"exponent": 2, "lapse": 0.1}),
    LearnerSpec(free=[]),
]


def replayed_nll(trials, fit):
    return -np.log(replay(trials, fit.spec, **fit.parameters)["p_choice"][fit.scored]).sum()


@pytest.mark.parametrize("spec", SPECS)
def test_every_learner_fits_and_replay_confirms_its_likelihood(blocking, spec):
    trials = blocking.iloc[: 4 * 256]
    fit = pickle.loads(pickle.dumps(fit_learner(trials, spec)))
    assert fit.nll == pytest.approx(replayed_nll(trials, fit))
    assert fit.bic - fit.aic == pytest.approx(len(spec.free_names()) * (np.log(4 * 256) - 2))
    heldout = pick(fit.heldout_probabilities, options_of(trials, "choice"))[fit.scored]
    assert fit.heldout_nll == pytest.approx(-np.log(heldout).sum())
    assert np.isfinite(fit.participants.drop(columns="participant")).all(axis=None)
    assert set(fit.draw_choices(np.random.default_rng(0))) == {0, 1}


@pytest.mark.parametrize("learner", ["rescorla-wagner", "positive-only"])
def test_another_optimiser_from_random_starts_does_no_better(blocking, learner):
    fit = fit_learner(blocking.iloc[:512], learner, population=False)
    likelihood, rng = fit._likelihood, np.random.default_rng(0)
    bounds = np.array(list(likelihood.bounds.values()))
    for _ in range(4):
        other = minimize(
            lambda x: likelihood.nll(dict(zip(fit.free, x, strict=True))).sum(),
            rng.uniform(*bounds.T),
            bounds=bounds,
            method="Nelder-Mead",
        )
        assert fit.nll <= other.fun + 1e-3


def test_heldout_likelihood_equals_fitting_without_each_person(blocking):
    trials, spec = blocking.iloc[: 5 * 256], LearnerSpec(scored="pair_position != 2")
    total = 0
    for name, left_out in trials.groupby("participant"):
        rest = trials[trials["participant"] != name]
        others = fit_learner(rest, spec, population=False, heldout=False)
        scored = left_out["pair_position"].to_numpy() != 2
        total -= np.log(replay(left_out, **others.parameters)["p_choice"][scored]).sum()
    heldout = fit_learner(trials, spec, population=False).heldout_nll
    assert heldout == pytest.approx(total, abs=0.05)


def test_a_lapse_alone_has_the_binomial_estimate_and_interval():
    choices = ["x"] * 171 + ["y"] * 30
    trials = pd.DataFrame({"participant": "a", "cues": "c", "outcomes": "x", "choice": choices})
    fit = fit_learner(trials.assign(options="x|y"), LearnerSpec(free=["lapse"]))
    assert fit.parameters["lapse"] == pytest.approx(0.3, abs=1e-4)
    assert fit.nll == pytest.approx(np.log(2) - 170 * np.log(0.85) - 30 * np.log(0.15))
    margin = 1.96 * 2 * binom.std(200, 0.15) / 200 / (0.3 * 0.7)
    odds = np.array(fit.intervals["lapse"]) / (1 - np.array(fit.intervals["lapse"]))
    assert np.log(odds) == pytest.approx(np.log(3 / 7) + np.array([-margin, margin]), abs=0.01)
    assert np.isnan(fit.heldout_nll)


def test_results_do_not_depend_on_names_or_order(blocking):
    renamed = pd.concat(
        [
            rows.assign(participant=f"x{99 - i}")
            for i, (_, rows) in enumerate(blocking.groupby("participant"))
        ][::-1]
    )
    first, second = fit_learner(blocking), fit_learner(renamed)
    assert first.row() == second.row()
    pd.testing.assert_frame_equal(first.population, second.population, check_exact=True)
    assert first.participants["rate"].tolist() == second.participants["rate"].tolist()[::-1]
    drawn = [fit.draw_choices(np.random.default_rng(1)) for fit in (first, second)]
    assert (drawn[0] == drawn[1][np.argsort(renamed.index)]).all()


def test_perfect_choices_end_at_bounds_that_are_flagged(blocking):
    perfect = blocking.assign(choice=blocking["target"]).iloc[:1024]
    fit = fit_learner(perfect, LearnerSpec(scored="pair_position != 2"))
    assert {"exponent", "lapse"} <= set(fit.at_bound)
    assert np.isnan(fit.intervals["lapse"]).all()
    assert "The lapse ended at a bound." in fit.notes


def test_fits_and_cohorts_keep_to_stable_rates_as_salience_grows():
    spec = LearnerSpec(salience=["tone"])
    trials = simulate("blocking", 4, rate=0.37, salience_tone=3, exponent=2, lapse=0.02)
    fit = fit_learner(trials, spec)
    for values in (fit.parameters, fit.draw_people(np.random.default_rng(0), 1000)):
        assert np.max(values["rate"]) * (2 + values["salience_tone"]) <= 1.9 + 1e-9


def test_unanswered_and_unscored_trials_still_teach(blocking):
    answered = (blocking["phase"] == "test") & (blocking["participant"] != "sim002")
    silent = fit_learner(blocking.assign(choice=blocking["choice"].where(answered, "")))
    scored = fit_learner(
        blocking, LearnerSpec(scored="phase == 'test' and participant != 'sim002'")
    )
    assert silent.nll == pytest.approx(scored.nll) and silent.nll < 0.6 * answered.sum()
    assert ((silent.draw_choices(np.random.default_rng(0)) == -1) == ~answered).all()
    assert (scored.draw_choices(np.random.default_rng(0)) >= 0).all()
    assert silent.participants["trials"].tolist()[:3] == [96, 0, 96]


def test_names_that_match_nothing_are_noted(blocking):
    spec = LearnerSpec(salience=["pitch"], ignore=["colour"])
    fit = fit_learner(blocking.iloc[:256], spec, population=False)
    assert fit.free == ["rate", "exponent", "lapse"]
    assert "called pitch" in fit.notes[-2] and "called colour" in fit.notes[-1]


def test_groups_are_fitted_apart(blocking):
    tables = fit_learners(blocking, ["counts"], by="condition")
    control = fit_learner(blocking[blocking["condition"] == "control"], "counts")
    assert tables.learners.set_index("condition")["nll"]["control"] == control.nll
    assert len(tables.participants) == 12


def test_weights_over_trials_show_blocking(blocking):
    pairs = [("vowel=nasal", "size=diminutive")]
    weights = replay_weights(blocking, pairs, by=["cue", "condition"], rate=0.1)
    last = weights.query("trial == 256 and cue_group == 'nasal'").set_index("condition")["weight"]
    assert last["blocking"] < 0.1 and last["control"] > 0.4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learner": "counts", "free": ["rate"]}, "rate cannot be fitted for counts"),
        ({"free": ["limit"]}, "limit cannot be fitted"),
        ({"values": {"rat": 1}}, "no parameter called rat"),
        ({"values": {"lapse": 0}}, "lapse of at least 0.001"),
        ({"values": {"rate": 1.5}}, "diverges"),
        ({"background": False, "salience": ["tone", "vowel", "vot"]}, "only the ratios"),
        ({"response": "threshold", "salience": ["tone"]}, "threshold rule"),
        ({"scored": "phase == 'exam'"}, "exam"),
    ],
)
def test_mistakes(blocking, settings, message):
    with pytest.raises(InputError, match=message):
        fit_learner(blocking, LearnerSpec.checked(settings, "plan.toml"))


def test_no_choices(blocking):
    with pytest.raises(InputError, match="nothing to fit"):
        fit_learner(blocking.assign(choice=""))
