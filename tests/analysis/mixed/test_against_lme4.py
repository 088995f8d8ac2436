"""Stored results of lme4 and emmeans: see fixtures/make_fixtures.R."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from cuelab.analysis import glmer
from cuelab.analysis.mixed.nested import likelihood_ratio


@pytest.mark.parametrize("number", range(16))
def test_a_model_matches(table, lme4, number):
    theirs = lme4["models"][number]
    fit = glmer(theirs["formula"], table, **theirs.get("options", {}))
    assert fit.converged and not fit.penalised
    assert list(fit.params.index) == theirs["terms"]
    assert (fit.nobs, fit.groups) == (theirs["nobs"], theirs["groups"])
    assert -1e-3 < fit.llf - theirs["llf"] < 5e-3
    assert (fit.aic, fit.bic) == pytest.approx((theirs["aic"], theirs["bic"]), abs=0.01)
    assert (np.abs(fit.params - theirs["estimates"]) < 0.01 * fit.bse).all()
    assert_allclose(fit.bse, theirs["se"], rtol=0.01)
    ours, variances = fit.variances(), theirs["variances"]
    assert list(ours["group"]) == [group.removesuffix(".1") for group in variances["grp"]]
    assert list(ours["term"]) == variances["var1"]
    assert_allclose(ours["sd"].fillna(ours["correlation"]), variances["sdcor"], atol=5e-3)


@pytest.fixture(scope="module")
def theirs(lme4):
    return lme4["detailed"]


@pytest.fixture(scope="module")
def fit(table, theirs):
    return glmer(theirs["formula"], table)


def test_conditional_modes(fit, theirs):
    modes = fit.modes()
    for ours, name in {"group": "grpvar", "level": "grp", "term": "term"}.items():
        assert list(modes[ours]) == theirs["modes"][name]
    assert_allclose(modes["mode"], theirs["modes"]["condval"], atol=1e-3)


def test_predictions(fit, table, theirs):
    assert_allclose(fit.predict()[table["y"].notna()][:40], theirs["fitted"], atol=1e-3)
    assert_allclose(fit.predict(table), fit.predict(), atol=1e-9)
    assert_allclose(fit.predict(table, random=False), fit.predict(random=False), atol=1e-9)
    new = pd.DataFrame(theirs["new"])
    assert_allclose(fit.predict(new), theirs["predicted"], atol=1e-3)
    assert_allclose(fit.predict(new, random=False), theirs["typical"], atol=1e-3)


def test_likelihood_ratio(fit, table, theirs):
    test = likelihood_ratio(fit, glmer(theirs["smaller"], table)).iloc[-1]
    expected = [np.ravel(theirs["anova"][name])[0] for name in ("Chisq", "Df", "Pr(>Chisq)")]
    assert list(test[["chi2", "df", "p_chi2"]]) == pytest.approx(expected, abs=2e-3)


def assert_same_tests(ours, theirs, estimate, labels):
    for name in labels:
        assert list(ours[name]) == theirs[name]
    assert_allclose(ours["se"], theirs["SE"], rtol=0.01)
    assert_allclose(ours["p_wald"], theirs["p.value"], atol=0.01)
    assert (np.abs(ours["estimate"] - theirs[estimate]) < 0.01 * ours["se"]).all()


def test_marginal_means(fit, theirs):
    means = fit.marginal_means(["group", "tone"])
    assert_same_tests(means, theirs["means"], "emmean", ["group", "tone"])
    assert_allclose(means["probability_low"], 1 / (1 + np.exp(-means["low"])))
    means = fit.marginal_means(["size", "x"], at={"x": [0, 2], "tone": "High"})
    assert_same_tests(means, theirs["means_at"], "emmean", ["size", "x"])


def test_simple_effects_and_slopes(fit, theirs):
    effects = fit.simple_effects("tone", by="group")
    assert_same_tests(effects, theirs["effects"], "estimate", ["group", "contrast"])
    assert_same_tests(fit.simple_effects("x", by=["size"]), theirs["slopes"], "x.trend", ["size"])
