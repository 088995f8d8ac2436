"""The default tests: against dense algebra, classical tests, lmerTest, and simulated nulls."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from cuelab.analysis import assume_model, clmm, glmer, likelihood_ratio, lmer
from cuelab.analysis.mixed import working_model
from cuelab.analysis.mixed.uncertainty import corrected
from cuelab.model.errors import InputError

LMERTEST = json.loads((Path(__file__).parent / "fixtures/term_tests.json").read_text("utf-8"))


def crossed(people, items, repeats):
    person, item, _ = np.indices((people, items, repeats)).reshape(3, -1)
    columns = {"group": person % 2, "kind": item % 2, "form": np.array(list("abc"))[item % 3]}
    return pd.DataFrame({"person": person, "item": item, **columns})


def between_items(item_sd, effect=0.0):
    return assume_model(
        "y ~ kind + (1|person) + (1|item)",
        crossed(20, 6, 4),
        {"(Intercept)": 0.4, "kind": effect},
        {"person": 0.8, "item": item_sd},
    )


@pytest.fixture(scope="module")
def few(table):
    return table[(table["participant"] <= "p14") & table["y"].notna()]


def test_a_null_effect_between_six_items_is_rejected_in_5_percent():
    model = between_items(0.8)
    tests = [model.refit(model.simulate(seed)).test([0, 1]) for seed in range(1000)]
    assert 0.035 <= np.mean([test.p < 0.05 for test in tests]) <= 0.065
    assert np.mean([test.p_wald < 0.05 for test in tests]) > 0.12


def test_a_variance_of_zero_keeps_the_designs_degrees_of_freedom():
    model, at_zero = between_items(0.0, effect=0.45), 0
    for seed in range(60):
        fit = model.refit(model.simulate(seed))
        at_zero += fit.variances()["sd"].iloc[-1] == 0
        test, joint = fit.test([0, 1]), fit.joint_test([0, 1])
        assert test.df == pytest.approx(4, abs=0.3)
        assert test.p >= test.p_wald
        assert (test.p < 0.05) == (test.low > 0 or test.high < 0)
        assert (joint.p, joint.df) == pytest.approx((test.p[0], test.df[0]))
    assert at_zero > 30


@pytest.mark.parametrize(
    "random",
    [
        "(1|participant)",
        "(size|participant) + (x|item)",
        "(1|school/participant) + (1|participant:tone) + (x||voice)",
    ],
)
def test_the_working_model_is_that_of_dense_matrices(few, random):
    fit = glmer(f"y ~ group + size + {random}", few[::2])
    design, modes = fit.design, fit.at_modes()
    ours = working_model.WorkingModel(design, fit.parameters, modes)
    m = np.zeros((design.cells, design.layout.unknowns))
    loadings, _ = working_model._loadings(design, fit.parameters, modes.weights)
    m[np.arange(design.cells), design.layout.effects] = loadings
    inverse, x = np.linalg.inv(np.diag(1 / modes.weights) + m @ m.T), design.x[design.pattern]
    covariance = np.linalg.inv(x.T @ inverse @ x)
    estimator = covariance @ x.T @ inverse
    p = inverse - inverse @ x @ estimator
    g = np.array([m[:, j] @ m[:, k].T + m[:, k] @ m[:, j].T for j, k in ours.pairs])
    information = np.einsum("jab,kba->jk", p @ g, p @ g) / 2
    spread, moved = np.linalg.inv(information), estimator @ g
    assert_allclose(ours.covariance, covariance, atol=1e-10)
    assert_allclose(ours.slopes, moved @ estimator.T, atol=1e-10)
    assert_allclose(ours.information, information, atol=1e-10)
    assert_allclose(ours.expected, np.einsum("ab,kba->k", p, g) / 2, atol=1e-10)
    inflation = np.einsum("jk,jab,kcb->ac", spread, moved @ p, moved)
    assert_allclose(ours.inflation(spread), inflation, atol=1e-9)


def as_if_not_linear(formula, data):
    """A linear fit by ML, tested as other families are. Balanced data then have exact answers."""
    fit = lmer(formula, data, estimator="ml")
    fit.uncertainty = corrected(fit.design, fit.result, fit.jacobian, fit.at_modes(), len(data))
    return fit


@pytest.mark.parametrize("fitter", [as_if_not_linear, lmer])
def test_balanced_designs_get_the_classical_tests(fitter):
    data, rng = crossed(9, 3, 30), np.random.default_rng(0)
    data["y"] = rng.normal(size=(9, 3))[data["person"], data["item"]] + rng.normal(
        0, 0.1, len(data)
    )
    means = data.pivot_table("y", "person", "form").to_numpy()

    data["arm"] = np.array(list("abc"))[data["person"] % 3]
    ours = fitter("y ~ arm + (1|person)", data[data["form"] == "a"]).term_tests().iloc[0]
    theirs = stats.f_oneway(*means[:, 0].reshape(3, 3).T)
    assert list(ours[["F", "df", "p"]]) == pytest.approx([theirs.statistic, 6, theirs.pvalue], 0.01)

    ours = fitter("y ~ form + (form|person)", data).term_tests().iloc[0]
    changes = np.diff(means)
    hotelling = 9 * changes.mean(0) @ np.linalg.solve(np.cov(changes.T), changes.mean(0))
    assert list(ours[["F", "df"]]) == pytest.approx([hotelling * 7 / (2 * 8), 7], 0.01)


@pytest.mark.parametrize("theirs", LMERTEST, ids=lambda model: model["right"])
def test_a_linear_models_term_tests_are_lmertests_or_a_little_more_cautious(few, theirs):
    data, coding = few.eval("share = hits / total"), dict.fromkeys(theirs["sum"], "sum")
    ours = lmer(f"share ~ {theirs['right']}", data, coding=coding).term_tests()
    assert list(ours["term"]) == theirs["terms"]
    theirs, single = (
        pd.DataFrame({name: theirs[name] for name in ours.columns[1:5]}),
        ours["df_term"] == 1,
    )
    assert_allclose(ours.loc[single, theirs.columns], theirs[single], rtol=0.01, atol=1e-3)
    # lmerTest makes no allowance for covariances among a term's contrasts being estimated.
    assert list(ours["df_term"]) == list(theirs["df_term"])
    assert (ours["F"] / theirs["F"]).between(0.9, 1.001).all()
    assert (ours["p"] - theirs["p"]).between(-0.002, 0.04).all()


@pytest.mark.parametrize(("fitter", "response"), [(glmer, "y"), (clmm, "hits"), (lmer, "hits")])
def test_every_table_gives_one_p_value_for_one_question(few, fitter, response):
    random = "(1|participant) + (1|item)"
    fit = fitter(f"{response} ~ group + tone + {random}", few)
    terms = fit.term_tests().set_index("term")
    p = fit.coefficients().set_index("term").loc["groupControl", "p"]
    assert fit.simple_effects("group")["p"].item() == pytest.approx(p)
    assert terms.loc["group", "p"] == pytest.approx(p)
    for kept, tested in [("group", "tone"), ("tone", "group")]:
        formulas = f"{response} ~ {kept} + {random}", fit.formula
        test = likelihood_ratio(*(fitter(f, few, estimator="ml") for f in formulas)).iloc[1]
        assert list(test[["df_error", "p"]]) == pytest.approx(
            list(terms.loc[tested, ["df", "p"]]), 0.01
        )


def test_term_tests_do_not_depend_on_the_coding(few):
    formula = "y ~ group*tone + (1|participant) + (1|participant:tone)"
    recoded = glmer(formula, few, references={"group": "Control"}, coding={"tone": "sum"})
    assert_allclose(recoded.term_tests()["p"], glmer(formula, few).term_tests()["p"], rtol=0.005)


def test_the_outer_term_of_a_nesting_is_averaged_over_the_inner(few):
    fit = glmer("y ~ size/tone + (1|participant)", few)
    assert list(fit.term_tests()["df_term"]) == [1, 4]
    assert fit.term_tests()["p"][0] == pytest.approx(fit.simple_effects("size")["p"].item())


def test_a_comparison_of_random_effects_keeps_the_chi_squared_test(few):
    fits = (glmer(f"y ~ size + ({slope}|participant)", few) for slope in ("1", "size"))
    test = likelihood_ratio(*fits).iloc[1]
    assert test["p"] == test["p_chi2"] == pytest.approx(stats.chi2.sf(test["chi2"], 2))


def test_a_random_slope_beside_an_effect_does_not_make_its_comparison_bold():
    model = between_items(0.8, effect=1.5)
    data = crossed(20, 6, 4).assign(y=model.simulate(1))
    formulas = "y ~ (1|person) + (1|item)", "y ~ kind + (kind|person) + (1|item)"
    test = likelihood_ratio(*(glmer(formula, data) for formula in formulas)).iloc[1]
    shrunk = test["chi2"] * (stats.norm.isf(0.025) / stats.t.isf(0.025, test["df_error"])) ** 2
    assert 3 < test["df_error"] < 6 and test["p"] > test["p_chi2"]
    assert test["p"] == pytest.approx(stats.chi2.sf(shrunk, 3))


def test_a_bootstrap_of_few_people_is_as_wide_as_the_classical_intervals():
    data, rng = crossed(6, 1, 20), np.random.default_rng(0)
    data["y"] = rng.normal(size=6)[data["person"]] + rng.normal(0, 0.1, len(data))
    means = data.groupby("person")["y"].mean()
    mean, sd, _ = lmer("y ~ (1|person)", data).bootstrap(300).itertuples()
    low, high = stats.ttest_1samp(means, 0).confidence_interval()
    assert mean.high - mean.low == pytest.approx(high - low, rel=0.12)
    assert sd.high == pytest.approx(means.std() * (5 / stats.chi2.ppf(0.025, 5)) ** 0.5, rel=0.15)


@pytest.mark.parametrize("fitter", [glmer, lmer])
def test_an_effect_that_uses_up_a_grouping_factor_has_no_test(few, fitter):
    fit = fitter("y ~ tone + x + (1|participant) + (1|tone)", few)
    assert list(fit.coefficients()["p"].isna()) == [True, True, True, False]
    assert list(fit.term_tests()["p"].isna()) == [True, False]
    assert "no test of (Intercept), toneHigh" in " ".join(fit.notes)
    assert "nan" not in str(fit)


def test_a_variance_that_is_written_twice_changes_no_test(few):
    once = glmer("y ~ group + (1|participant)", few).coefficients()
    twice = glmer("y ~ group + (1|participant) + (1|again)", few.assign(again=few["participant"]))
    assert_allclose(twice.coefficients()[["df", "p"]], once[["df", "p"]], rtol=0.01)


def test_a_penalised_fit_has_the_designs_degrees_of_freedom(ceiling):
    fit = glmer("y ~ group*size + (1|participant)", ceiling)
    assert fit.penalised
    assert 25 < fit.coefficients()["df"].iloc[1] < 60


def test_without_standard_errors_there_are_no_tests():
    model = between_items(0.5)
    fit = model.refit(model.simulate(), standard_errors=False)
    assert np.isnan([*fit.test([0, 1]).p, fit.joint_test(np.eye(2)).p]).all()


@pytest.mark.parametrize("rows", [[1], [[0, 1, 0]], "kind", [0, np.nan], [[[0, 1]]]])
def test_a_bad_contrast_is_refused(rows):
    model = between_items(0.5)
    with pytest.raises(InputError, match=r"one for each of: \(Intercept\), kind"):
        model.refit(model.simulate()).test(rows)
