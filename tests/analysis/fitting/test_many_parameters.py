"""Fits of a toy learner with four learning parameters, whose population is sampled."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logsumexp

from cuelab.analysis import LearnerSpec, fit_learner, replay
from cuelab.analysis.fitting.replaying import pick, sessions_of
from cuelab.experiments import simulate
from cuelab.model import InputError, learner, learners
from cuelab.tables.trials import options_of

TRUTH = {"rate": 0.2, "habituation": 0.05, "forgetting": 0.03, "hunch": 0.3}
CHOOSING = {"exponent": 6, "lapse": 0.05}


@pytest.fixture
def spec(monkeypatch):
    folder = Path(__file__).parents[2] / "model" / "fixtures"
    monkeypatch.setattr(learners, "__path__", [*learners.__path__, str(folder)])
    monkeypatch.setattr(learner, "LEARNERS", (*learners.LEARNERS, "fading"))
    return LearnerSpec(learner="fading", response="softmax", values=CHOOSING)


def test_the_population_is_recovered_and_agrees_with_plain_monte_carlo(spec):
    rng, people = np.random.default_rng(0), 40
    trials = simulate("blocking", people, learner=spec)
    sessions = sessions_of(trials, spec)
    means = np.array([spec.parameter(name).link(value) for name, value in TRUTH.items()])

    def probabilities(mean, sd, size=None):
        drawn = {n: rng.normal(m, s, size) for n, m, s in zip(TRUTH, mean, sd, strict=True)}
        values = {name: spec.parameter(name).unlink(x) for name, x in drawn.items()}
        return sessions.probabilities(values | CHOOSING)

    first = rng.random(len(trials)) < probabilities(means, [0.5] * 4, people)[:, 0]
    options = trials["options"].str.split("|")
    trials["choice"] = np.where(first, options.str[0], options.str[1])
    fit = fit_learner(trials, spec, heldout=False)
    found = fit.population
    assert found["parameter"].tolist() == list(TRUTH) and not fit.notes
    assert (found["mean_se"] < 0.4).all()
    assert (abs(found["mean"] - means) < 3 * found["mean_se"]).all()

    chosen = options_of(trials, "choice")
    logs = [
        np.log(pick(probabilities(found["mean"], found["sd"]), chosen)).reshape(people, -1).sum(1)
        for _ in range(1500)
    ]
    assert fit.marginal_nll == pytest.approx(-logsumexp(logs, 0, 1 / len(logs)).sum(), abs=2)


def test_a_learner_with_no_stable_limit_says_when_it_diverges(spec, monkeypatch):
    unlimited = replace(spec.theory, load=None)
    monkeypatch.setattr(learner, "theory_of", lambda _: unlimited)
    trials = simulate("blocking", 2)
    with pytest.raises(InputError, match="fading predicts an activation that is infinite"):
        replay(trials, spec, rate=1000)
    hopeless = spec.model_copy(update={"values": {"rate": 1000}})
    with pytest.raises(InputError, match="Learning diverges"):
        fit_learner(trials, hopeless, population=False)


def test_a_population_of_equal_people_fits_nearly_as_well_as_one_set_of_parameters():
    trials = simulate("blocking", 30, learner="kalman", spread=0, exponent=2, lapse=0.1, seed=1)
    fit = fit_learner(trials, "kalman", heldout=False)
    assert fit.marginal_nll < fit.nll + 3
