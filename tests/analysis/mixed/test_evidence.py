"""Equivalence tests against statsmodels, and Bayes factors against closed forms and quadrature."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, stats
from statsmodels.stats.weightstats import ttost_ind

from cuelab.analysis import bayes_factor, equivalence, glmer, lmer
from cuelab.model.errors import InputError


def row(estimate, se, df):
    high = estimate + stats.t.ppf(0.975, df) * se
    return pd.DataFrame({"estimate": [estimate], "se": se, "high": high, "df": df}, index=[7])


@pytest.mark.parametrize("smallest", [0.3, 1.0, 2.5])
def test_equivalence_in_a_balanced_design_is_that_of_peoples_means(smallest):
    rng, person = np.random.default_rng(0), np.repeat(np.arange(12), 8)
    data = pd.DataFrame(
        {"p": person, "g": person % 2, "y": rng.normal(rng.normal(size=12)[person])}
    )
    ours = lmer("y ~ g + (1|p)", data).equivalence(smallest).iloc[1]
    means = data.groupby("p")["y"].mean().to_numpy()
    theirs = ttost_ind(means[1::2], means[::2], -smallest, smallest)[0]
    assert ours["p_equivalence"] == pytest.approx(theirs, rel=0.005)
    interval = stats.ttest_ind(means[1::2], means[::2]).confidence_interval(0.9)
    assert_allclose(list(ours[["low_90", "high_90"]]), interval, atol=1e-3)


def test_equivalence_uses_the_corrected_error_and_matches_its_interval(table):
    effects = glmer("y ~ group*size + (1|participant)", table).simple_effects("group", by="size")
    tested = equivalence(effects, [0.5, 2.0])
    assert tested[effects.columns].equals(effects)
    assert (
        tested["high_90"] - tested["estimate"] > stats.t.ppf(0.95, tested["df"]) * tested["se"]
    ).all()
    edge = np.maximum(-tested["low_90"], tested["high_90"])
    assert_allclose(equivalence(effects, edge)["p_equivalence"], 0.05)


@pytest.mark.parametrize("estimate", [0.0, -0.3, 0.9, 6.0])
def test_with_many_degrees_of_freedom_the_bayes_factor_is_a_ratio_of_normals(estimate):
    expected = stats.norm.pdf(estimate, 0, np.hypot(0.3, 0.8)) / stats.norm.pdf(estimate, 0, 0.3)
    ours = bayes_factor(row(estimate, 0.3, np.inf), 0.8)["bf10"].item()
    assert ours == pytest.approx(expected, rel=0.01)


@given(
    st.floats(-3, 3),
    st.floats(1, 300),
    st.floats(0.05, 5),
    st.sampled_from([("either", -12, 12), ("positive", 0, 12), ("negative", -12, 0)]),
)
def test_the_bayes_factor_is_the_integral(estimate, df, sd, prior):
    direction, low, high = prior
    effects = np.linspace(low * sd, high * sd, 20001)
    density = stats.norm.pdf(effects, 0, sd) * 24 / (high - low)
    mean = integrate.simpson(stats.t.pdf((estimate - effects) / 0.4, df) * density, x=effects)
    ours = bayes_factor(row(estimate, 0.4, df), sd, direction)["bf10"].item()
    assert ours == pytest.approx(mean / stats.t.pdf(estimate / 0.4, df), rel=1e-4)


@pytest.mark.parametrize(
    ("estimate", "sd", "verdict", "at_ends"),
    [
        (0.7, 0.5, "effect", [3, 3]),
        (0.05, 1.0, "no effect", [1 / 3, np.inf]),
        (0.05, 0.1, "inconclusive", [0, 1 / 3]),
        (0.7, 40, "inconclusive", [3, 1 / 3]),
    ],
)
def test_the_verdict_holds_up_to_the_ends_of_its_range(estimate, sd, verdict, at_ends):
    table = row(estimate, 0.2, 20)
    ours = bayes_factor(table, sd).loc[7]
    assert ours["verdict"] == verdict
    assert ours["prior_sd_low"] < sd < ours["prior_sd_high"]
    ends = ours[["prior_sd_low", "prior_sd_high"]]
    found = [bayes_factor(table, end)["bf10"].item() if 0 < end < np.inf else end for end in ends]
    assert found == pytest.approx(at_ends, rel=1e-4)


def test_a_row_without_a_test_gets_no_verdict(table):
    fit = glmer("y ~ tone + x + (1|participant) + (1|tone)", table)
    assert list(fit.bayes_factor(0.5, "positive")["verdict"] == "") == [True, True, True, False]
    assert list(fit.equivalence(0.5)["p_equivalence"].isna()) == [True, True, True, False]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda table: equivalence(table, 0), "above 0"),
        (lambda table: equivalence(table, [-0.3, 0.3]), "above 0"),
        (lambda table: equivalence(table.drop(columns="df"), 1), "with the columns"),
        (lambda table: bayes_factor(table, "wide"), "prior's SD"),
        (lambda table: bayes_factor(table, 1, "up"), "either, positive, negative"),
        (lambda table: bayes_factor(table, 1, threshold=1 / 3), "above 1"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(row(0.1, 0.2, 10))


def test_a_verdict_from_half_a_prior_names_its_sign():
    large = row(-2.0, 0.4, 30)
    assert bayes_factor(large, 1, "positive")["verdict"].item() == "no positive effect"
    assert bayes_factor(large, 1, "negative")["verdict"].item() == "negative effect"
