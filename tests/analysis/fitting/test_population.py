import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import norm

from cuelab.analysis.fitting.fit import fit_learner
from cuelab.analysis.fitting.spec import LearnerSpec
from cuelab.experiments.design.simulation import simulate
from cuelab.tables.trials import options_of

TRUTH = {"rate": 0.03, "exponent": 2.5, "lapse": 0.08}
MEANS = np.array([np.log(0.03), np.log(2.5), logit(0.08)])


def test_the_grid_agrees_with_adaptive_quadrature():
    """Where the learner is always right, errors are binomial with half the lapse."""
    rng = np.random.default_rng(0)
    errors = rng.binomial(40, expit(rng.normal(-1.5, 0.8, 30)) / 2)
    trials = pd.DataFrame(
        {"participant": f"p{i}", "cues": "c", "outcomes": "x", "options": "x|y", "choice": choice}
        for i, wrong in enumerate(errors)
        for choice in ["", *"y" * wrong, *"x" * (40 - wrong)]
    )

    def integral(wrong, mean, sd, power=0):
        def integrand(z):
            p = expit(mean + sd * z) / 2
            return (
                (mean + sd * z) ** power * p**wrong * (1 - p) ** (40 - wrong) * np.exp(-z * z / 2)
            )

        return quad(integrand, -8, 8, epsabs=0, epsrel=1e-8)[0] * norm.pdf(0)

    def nll(x):
        return -sum(n * np.log(integral(k, *x)) for k, n in enumerate(np.bincount(errors)) if n)

    exact = minimize(nll, [-1.5, 0.8], method="Nelder-Mead", options={"xatol": 1e-3})
    fit = fit_learner(trials, LearnerSpec(free=["lapse"]))
    assert fit.population.loc[0, ["mean", "sd"]].tolist() == pytest.approx(exact.x, abs=0.02)
    assert fit.marginal_nll == pytest.approx(exact.fun, abs=0.05)
    shrunken = [integral(k, *exact.x, 1) / integral(k, *exact.x) for k in errors]
    assert logit(fit.participants["lapse"].to_numpy()) == pytest.approx(shrunken, abs=0.01)


@pytest.mark.parametrize(("paradigm", "n"), [("blocking", 80), ("order", 300)])
def test_means_and_sds_are_recovered(paradigm, n):
    trials = simulate(paradigm, n, spread=0.5, **TRUTH)
    fit = fit_learner(trials, heldout=False)
    found = fit.population
    assert (found[["mean_se", "sd_se"]] < 0.25).all(axis=None)
    assert (abs(found["mean"] - MEANS) < 3 * found["mean_se"]).all()
    assert (abs(found["sd"] - 0.5) < 3 * found["sd_se"]).all()

    def spread(choices):
        hits = pd.Series(choices == options_of(trials, "target"))[fit.scored]
        return hits.groupby(trials["participant"]).mean().std()

    rng = np.random.default_rng(0)
    cohorts = [spread(fit.draw_choices(rng)) for _ in range(20)]
    assert np.mean(cohorts) == pytest.approx(spread(options_of(trials, "choice")), rel=0.2)


def test_people_who_are_alike_get_small_sds():
    found = fit_learner(simulate("blocking", 40, spread=0, **TRUTH), heldout=False).population
    assert (found["sd"][:2] < 0.15).all()


def test_salience_is_recovered_from_people_who_differ():
    trials = simulate("blocking", 60, salience_tone=3, salience_vot=0.5, **TRUTH)
    fit = fit_learner(trials, LearnerSpec(salience=["tone", "vot"]), heldout=False)
    assert fit.population["median"].tolist() == pytest.approx([*TRUTH.values(), 3, 0.5], rel=0.3)


def test_an_undetermined_lapse_does_not_swell_the_other_errors():
    found = fit_learner(simulate("blocking", 179), heldout=False).population
    assert (found[["mean_se", "sd_se"]][:2] < 0.2).all(axis=None)
