"""lmer and clmm against stored results of R (see fixtures/make_family_fixtures.R), and in use."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit

from cuelab.analysis import assume_model, clmm, fit_mixed, glmer, likelihood_ratio, lmer
from cuelab.model.errors import InputError

FIXTURES = Path(__file__).with_name("fixtures")
R = json.loads((FIXTURES / "families.json").read_text(encoding="utf-8"))
RIGHT = "size + x + (1+size|participant) + (1|item)"
RANDOM = ["(1|g)", "(1+x|g) + (1+a|h)", "(1|g:a) + (1|g:h)", "(1+x||g) + (1+x|h) + (1|h:a)"]


@pytest.fixture(scope="module")
def data():
    return pd.read_csv(FIXTURES / "families.csv")


@pytest.mark.parametrize("theirs", R["models"], ids=lambda model: model["formula"])
def test_a_model_matches_r(data, theirs):
    fit = fit_mixed(theirs["formula"], data, theirs["family"], estimator=theirs["estimator"])
    ours = fit.coefficients()
    assert list(ours["term"]) == theirs["terms"]
    assert -1e-4 < fit.llf - theirs["llf"] < 5e-3
    assert fit.aic == pytest.approx(theirs["aic"], abs=0.01)
    assert (np.abs(ours["estimate"] - theirs["estimates"]) < 0.01 * ours["se"]).all()
    assert_allclose(ours["se"], theirs["se"], rtol=0.002)
    assert_allclose(fit.variances()["sd"].dropna(), theirs["sds"], rtol=0.005)
    if "df" in theirs:
        assert_allclose(ours["df"], theirs["df"], rtol=0.005)


@pytest.mark.parametrize("theirs", R["details"], ids=lambda details: details["family"])
def test_means_effects_modes_and_likelihood_ratio_match_r(data, theirs):
    fit, smaller = (fit_mixed(formula, data, theirs["family"]) for formula in theirs["formulas"])
    means, effects = fit.marginal_means(["group", "size"]), fit.simple_effects("size", by="group")
    assert_allclose(means["estimate"], theirs["means"]["emmean"], atol=1e-3, rtol=1e-5)
    assert_allclose(means["se"], theirs["means"]["SE"], rtol=0.002)
    assert_allclose(effects["estimate"], theirs["effects"]["estimate"], rtol=1e-3)
    assert_allclose(effects["se"], theirs["effects"]["SE"], rtol=0.002)
    assert_allclose(fit.modes().query("group == 'item'")["mode"], theirs["modes"], rtol=0.005)
    assert likelihood_ratio(fit, smaller)["chi2"][1] == pytest.approx(theirs["chi2"], abs=1e-3)
    assert_allclose(fit.predict(data), fit.predict())
    if theirs["family"] == "gaussian":
        assert_allclose(fit.predict()[fit.used][:20], theirs["fitted"], rtol=1e-5)


def test_the_mean_rating_has_the_delta_methods_error(data):
    theirs = R["details"][1]
    fit = clmm(theirs["formulas"][0], data.assign(rating=data["rating"].rank(method="dense")))
    means = fit.marginal_means(["group", "size"])
    assert_allclose(means["mean"], theirs["classes"]["mean.class"], atol=1e-3)
    rows = fit.family.contrasts(np.zeros((4, 5)))
    rows[:, 4:] = [[b, s, fit.design.values["x"].mean(), b * s] for b in (0, 1) for s in (0, 1)]
    eta = means["estimate"].to_numpy()
    slope = (fit.mean(eta + 1e-6) - fit.mean(eta)) / 1e-6
    se = slope * fit.test(fit.family.behind_mean(rows, eta, fit.extras)).se
    assert_allclose(se, theirs["classes"]["SE"], rtol=0.01)
    assert ((means["mean_low"] < means["mean"] - 1.8 * se) & (means["mean_high"] < 5)).all()


def random_fit(family, random, seed, estimator):
    rng = np.random.default_rng(seed)
    levels = {"y": 5, "g": 6, "h": 3, "a": 2, "x": 3}
    data = pd.DataFrame({name: rng.integers(0, n, 80) for name, n in levels.items()})
    return fit_mixed(f"y ~ a + x + {random}", data, family, estimator=estimator), data, rng


def dense_loadings(design, root):
    loadings = (root.T @ design.z)[:, design.cell]
    return np.hstack(
        [
            np.eye(part.codes.max() + 1)[part.codes[design.cell]] * column[:, None]
            for part in design.components
            for column in loadings[part.rows]
        ]
    )


@given(st.sampled_from(RANDOM), st.integers(0, 10**6), st.sampled_from(["ml", "reml"]))
def test_the_linear_likelihood_is_the_textbooks(random, seed, estimator):
    fit, data, rng = random_fit("gaussian", random, seed, estimator)
    parameters = rng.normal(0, 0.6, len(fit.parameters))
    m = dense_loadings(fit.design, fit.design.unpack(parameters)[1])
    inverse = np.linalg.inv(m @ m.T + np.exp(2 * parameters[-1]) * np.eye(80))
    x, y = np.column_stack([np.ones(80), data["a"], data["x"]]), data["y"].to_numpy()
    covariance = np.linalg.inv(x.T @ inverse @ x)
    left = y - x @ covariance @ x.T @ inverse @ y
    deviance = left @ inverse @ left - np.linalg.slogdet(inverse / 2 / np.pi)[1]
    if estimator == "reml":
        deviance -= np.linalg.slogdet(2 * np.pi * covariance)[1]
    likelihood, transform = fit.likelihood(), fit.design.transform
    assert likelihood.deviance(parameters[3:]) == pytest.approx(deviance)
    ours = transform @ likelihood.covariance(parameters[3:]) @ transform.T
    assert_allclose(ours, covariance, atol=1e-9)


@given(st.sampled_from(RANDOM), st.integers(0, 10**6))
def test_the_ordinal_likelihood_is_the_textbooks(random, seed):
    fit, data, rng = random_fit("ordinal", random, seed, "ml")
    parameters, design = rng.normal(0, 0.6, len(fit.parameters)), fit.design
    beta, root = design.unpack(parameters)
    m, cuts = dense_loadings(design, root), np.cumsum([0, *np.exp(parameters[-3:])])
    cuts = np.array([-np.inf, *(cuts - cuts.mean()), np.inf])
    u = np.zeros(m.shape[1])
    for _ in range(100):
        eta = (design.x @ beta)[design.pattern][design.cell] + m @ u
        low, high = expit(cuts[data["y"]] - eta), expit(cuts[data["y"] + 1] - eta)
        precision = np.eye(len(u)) + (m.T * (low * (1 - low) + high * (1 - high))) @ m
        u += np.linalg.solve(precision, m.T @ (low + high - 1) - u) / 2
    value = -np.log(high - low).sum() + u @ u / 2 + np.linalg.slogdet(precision)[1] / 2
    assert fit.likelihood()(parameters)[0] == pytest.approx(value, abs=1e-7)


@given(
    st.sampled_from(RANDOM),
    st.integers(0, 10**6),
    st.sampled_from(["gaussian ml", "gaussian reml", "ordinal ml", "ordinal penalised"]),
)
def test_gradients_are_exact(random, seed, kind):
    family, estimator = kind.split()
    fit, _, rng = random_fit(family, random, seed, estimator)
    likelihood = fit.likelihood()
    x, direction = rng.normal(0, 0.6, (2, len(likelihood.is_theta)))
    low, high = (likelihood(x + step * direction)[0] for step in (-1e-4, 1e-4))
    assert likelihood(x)[1] @ direction == pytest.approx((high - low) / 2e-4, abs=1e-3)


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (1, 1.7e9)])
def test_the_units_of_a_measure_change_no_test(data, unit, origin):
    usual, fit = (
        lmer(f"rt ~ {RIGHT}", data.assign(rt=rt)) for rt in (data.rt, data.rt * unit + origin)
    )
    assert_allclose(fit.bse, usual.bse * unit, rtol=1e-5)
    assert_allclose(fit.coefficients()["p"][1:], usual.coefficients()["p"][1:], rtol=1e-3)
    assert_allclose(fit.modes()["mode"], usual.modes()["mode"] * unit, atol=1e-3 * unit)
    assert fit.notes == usual.notes


@pytest.mark.parametrize("between", [0.5, 30, 2000])
def test_a_balanced_design_gives_the_paired_t_test(between):
    rng = np.random.default_rng(0)
    y = rng.normal(size=(30, 2)) + rng.normal(0, between, (30, 1))
    person, after = np.divmod(np.arange(60), 2)
    data = pd.DataFrame({"y": y.ravel(), "after": after, "person": person})
    effect = lmer("y ~ after + (1|person)", data).coefficients().iloc[1]
    assert effect["se"] == pytest.approx(np.diff(y).std(ddof=1) / 30**0.5, rel=1e-4)
    assert effect["df"] == pytest.approx(29, rel=0.01)


@pytest.mark.parametrize("estimator", ["ml", "penalised"])
def test_two_categories_give_the_logistic_model(data, estimator):
    data = data.dropna().assign(y=lambda table: table["rating"] > 3)
    ordinal, logistic = (way(f"y ~ {RIGHT}", data, estimator=estimator) for way in (clmm, glmer))
    assert ordinal.names[0] == "0|1" and ordinal.llf == pytest.approx(logistic.llf, abs=1e-4)
    assert_allclose(ordinal.params * [-1, 1, 1], logistic.params, atol=1e-3)
    assert_allclose(ordinal.coefficients()["p"], logistic.coefficients()["p"], rtol=0.01)


def test_ordered_words_and_unused_categories(data):
    words = ["never", "seldom", "sometimes", "often", "mostly", "always"]
    worded = pd.Categorical.from_codes(data["rating"].fillna(0).astype(int) - 1, words, True)
    fit, numbered = (
        clmm(f"rating ~ {RIGHT}", data.assign(rating=r)) for r in (worded, data.rating)
    )
    assert fit.names[:2] == ["never|seldom", "seldom|often"]
    assert_allclose(fit.predict(), numbered.predict())
    assert "never is 1, seldom is 2" in str(fit)
    assert clmm(f"ordered(rating) ~ {RIGHT}", data).params.equals(numbered.params)
    fewer = numbered.refit(data["rating"].clip(2))
    assert fewer.converged and fewer.names[0] == "2|4"


def test_ratings_at_ceiling_are_named_and_penalised(data):
    data = data.assign(rating=data["rating"].mask(data["group"] == "b", 6))
    fit = clmm("rating ~ group + (1|participant)", data)
    assert fit.converged and fit.penalised and (fit.bse < 3).all()
    assert "responses are 6 where group = b" in " ".join(fit.notes)
    assert not clmm(fit.formula, data, estimator="ml").converged


def test_groups_whose_ratings_do_not_overlap_are_penalised(data):
    rating = data["rating"].clip(1, 2) + 3 * (data["group"] == "b")
    fit = clmm("rating ~ group + (1|participant)", data.assign(rating=rating))
    assert fit.converged and fit.penalised and (fit.bse < 3).all()
    assert "responses are 4 or more where group = b" in " ".join(fit.notes)


@pytest.mark.parametrize(
    ("family", "fixed", "residual"),
    [
        ("gaussian", {"(Intercept)": 500}, {"Residual": 2.0}),
        ("ordinal", {"-1|0": -1.0, "0|2.5": 0.5, "2.5|3": 1.5}, {}),
    ],
)
def test_an_assumed_model_is_recovered(family, fixed, residual):
    person, trial = np.divmod(np.arange(300 * 20), 20)
    design, truth = pd.DataFrame({"person": person, "x": trial % 2}), fixed | {"x": 0.8}
    sds = {"person": [1.0, 0.7]} | residual
    model = assume_model("y ~ x + (1+x|person)", design, truth, sds, family=family)
    assert_allclose(model.params, list(truth.values()))
    fits = [model.refit(model.simulate(seed)) for seed in range(9)]
    fit = pickle.loads(pickle.dumps(fits[0]))
    # Three standard errors of a mean of nine.
    assert (np.abs(sum(each.params for each in fits) / 9 - model.params) < fit.bse).all()
    mean_sds = sum(each.variances()["sd"] for each in fits) / 9
    assert_allclose(mean_sds, model.variances()["sd"], atol=0.1)
    assert fit.predict().mean() == pytest.approx(fit.response.mean(), abs=0.01)
    quick = model.refit(fit.response, standard_errors=False)
    assert quick.bse.isna().all() and quick.llf == pytest.approx(fit.llf, abs=1e-4)


@pytest.mark.parametrize("family", ["gaussian", "ordinal"])
@pytest.mark.parametrize("value", [np.nan, 2.0])
def test_a_refit_to_hopeless_data_fails_quietly(data, family, value):
    fit = fit_mixed("rating ~ size + (1|item)", data, family).refit(np.full(len(data), value))
    assert not fit.converged and "The fit failed" in str(fit)
    assert fit.marginal_means("size")["p"].isna().all()


@pytest.mark.parametrize(
    ("family", "formula", "change", "message"),
    [
        ("binomial", "rt ~ (1|item)", {}, "holds 527. For times.* use lmer"),
        ("binomial", "rating ~ (1|item)", {}, "For ratings use clmm"),
        ("binomial", "key ~ (1|item)", {"key": lambda t: 1 + t.index % 2}, r"write factor\(key\)"),
        ("ordinal", "ordered(size, c('small', 'big')) ~ (1|item)", {}, "'large', which the"),
        ("ordinal", "y ~ (1|item)", {"y": lambda t: t.index % 101}, "from 0 to 100.* use lmer"),
        ("ordinal", "size ~ (1|item)", {}, "give their order"),
        ("ordinal", "rating ~ 0 + size + (1|item)", {}, "stand for the intercept"),
        ("ordinal", "rating ~ (1|item)", {"rating": 3}, "same in every row"),
        ("gaussian", "rt ~ (1|item)", {"rt": 3}, "same in every row"),
        ("gaussian", "rt ~ (1|item)", {"rt": lambda t: t.rt.astype(object).fillna("late")}, "late"),
        ("gaussian", "rt ~ x + (1|item)", {"rt": lambda t: 3 * t["x"]}, "exactly from x"),
        ("gaussian", "rt ~ (1|row)", {"row": lambda t: t.index}, "told from the residuals"),
        ("gaussian", "cbind(rating, rt) ~ (1|item)", {}, "need glmer"),
        ("poisson", "rt ~ (1|item)", {}, "binomial, gaussian, ordinal"),
    ],
)
def test_a_response_that_does_not_suit_gets_a_message(data, family, formula, change, message):
    with pytest.raises(InputError, match=message):
        fit_mixed(formula, data.assign(**change), family)


def test_a_formula_gives_words_their_order(data):
    words = np.array(["never", "now, and then", "don't stop"])
    data = data.assign(rating=np.digitize(data["rating"], [2.5, 4.5]))
    left = """ordered(said, levels = c("never", "rarely", 'now, and then', "don't stop"))"""
    fit = clmm(f"{left} ~ size + (1|item)", data.assign(said=words[data["rating"]]))
    assert fit.names[:2] == ["never|now, and then", "now, and then|don't stop"]
    assert_allclose(fit.params, clmm("rating ~ size + (1|item)", data).params)


def test_a_measure_that_never_varies_within_people_gives_no_tests(data):
    age = data["participant"].str[1:].astype(int) ** 2
    fit = lmer("age ~ size + (1|participant)", data.assign(age=age))
    assert not fit.converged and "by participant predict the responses almost" in fit.notes[-1]


def test_what_belongs_to_another_family_is_refused(data):
    formula = "rating ~ size + (1|item)"
    with pytest.raises(InputError, match="auto, reml or ml"):
        lmer(formula, data, estimator="penalised")
    with pytest.raises(InputError, match="same family"):
        likelihood_ratio(lmer(formula, data), clmm(f"{formula} + x", data))
    for family, fixed, sds, message in [
        ("gaussian", {"(Intercept)": 0}, {}, "give 'Residual'"),
        ("binomial", {"(Intercept)": 0}, {"Residual": 1}, "no residual SD"),
        ("ordinal", {"(Intercept)": 0}, {}, "Give a threshold"),
        ("ordinal", {"1|2": 0, "3|4": 1}, {}, "Give a threshold"),
        ("ordinal", {"1|2": 0, "2|3": -1}, {}, "above the one before"),
    ]:
        with pytest.raises(InputError, match=message):
            assume_model(formula, data, fixed | {"sizesmall": 0}, sds | {"item": 1}, family=family)


@pytest.mark.parametrize(
    ("family", "estimator", "method"),
    [("gaussian", "auto", "reml"), ("gaussian", "ml", "ml"), ("ordinal", "auto", "ml")],
)
def test_the_command_fits_any_family(cuelab, data, tmp_path, family, estimator, method):
    data.to_csv(tmp_path / "data.csv", index=False, na_rep="NA")
    options = "--family", family, "--estimator", estimator, "--out", tmp_path / "out.csv"
    result = cuelab("mixed", tmp_path / "data.csv", "--formula", f"rating ~ {RIGHT}", *options)
    assert result.returncode == 0 and "Dropped 6 of" in result.stdout
    written = pd.read_csv(tmp_path / "out.csv")
    expected = fit_mixed(f"rating ~ {RIGHT}", data, family, estimator=method).coefficients()
    assert {"df", "p_wald"} < set(written)
    pd.testing.assert_frame_equal(written, expected.assign(estimator=method), atol=1e-5)
