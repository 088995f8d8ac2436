"""Functions in formulas. R's results come from fixtures/make_functions.R."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from cuelab.analysis import assume_model, glmer, likelihood_ratio
from cuelab.analysis.mixed.formula import parse_formula
from cuelab.analysis.mixed.predictors import Predictors
from cuelab.analysis.mixed.response import response_column
from cuelab.model.errors import InputError

R = json.loads((Path(__file__).parent / "fixtures/functions.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def data(table):
    return table.assign(z=(table["hits"] + 0.5).mask(table.index % 11 == 2))


def fitted(right, data, **options):
    return glmer(f"y ~ {right} + (1|participant)", data, **options)


@pytest.mark.parametrize("r", R["matrices"], ids=lambda r: r["right"])
def test_model_matrices_are_those_of_r(data, r):
    few = data.head(30)
    answered = few["y"].notna().to_numpy() & (few.index != 4)
    predictors = Predictors(parse_formula(f"y ~ {r['right']} + (1|item)"))
    values, usable = predictors.learn(few, {"y": answered}, {}, {})
    rows = np.flatnonzero(usable & answered)
    values = {name: column[rows] for name, column in values.items()}
    x, names, _ = predictors.matrix(predictors.formula.fixed, values, len(rows))
    assert (names, rows.tolist()) == (r["names"], r["rows"])
    assert_allclose(x[:3], r["first"], rtol=1e-8, atol=1e-12)
    assert_allclose(x.sum(axis=0), r["sums"], rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize("r", R["fits"], ids=lambda r: r["formula"])
def test_fits_and_predictions_are_those_of_lme4(data, r):
    fit = pickle.loads(pickle.dumps(glmer(r["formula"], data)))
    assert list(fit.params.index) == r["terms"]
    assert list(fit.variances().query("other == ''")["term"]) == r["random"]
    assert (np.abs(fit.params - r["estimates"]) < 0.01 * fit.bse).all()
    assert_allclose(fit.bse, r["se"], rtol=0.01)
    assert fit.llf == pytest.approx(r["llf"], abs=1e-3)
    assert_allclose(fit.predict(pd.DataFrame(R["new"]), random=False), r["predicted"], atol=1e-4)
    assert_allclose(fit.predict(data[:9]), fit.predict()[:9])


@pytest.mark.parametrize("x", ["scale(x)", "center(x)", "I(x - mean(x))", "poly(x, 1)", "I(x/9)"])
def test_a_change_of_units_changes_no_mean_slope_or_prediction(data, x):
    plain, fit = (glmer(f"y ~ {v}*size + ({v}|participant)", data) for v in ("x", x))
    for ask in (
        lambda f: f.marginal_means("size"),
        lambda f: f.marginal_means(["x", "size"], at={"x": [-1, 3]}),
        lambda f: f.simple_effects("x", by="size"),
        lambda f: f.simple_effects("size", at={"x": 2}),
    ):
        pd.testing.assert_frame_equal(ask(fit), ask(plain), atol=1e-4, rtol=1e-3)
    high = data[data["x"] > 2]
    assert_allclose(fit.predict(high), plain.predict(high), atol=1e-5)
    response = plain.simulate(1)
    assert fit.refit(response).llf == pytest.approx(plain.refit(response).llf, abs=1e-4)


@pytest.mark.parametrize("curve", ["poly(x, 2)", "x + I(x^2)", "scale(x) + I(scale(x)^2)"])
def test_the_slope_of_a_curve_is_its_derivative(data, curve):
    _, linear, square = fitted("poly(x, 2, raw = TRUE)", data).params
    fit, mean = fitted(curve, data), data.dropna(subset="y")["x"].mean()
    for place, at in [(mean, {}), (0, {"x": 0}), (3, {"x": 3})]:
        slope = fit.simple_effects("x", at=at).iloc[0]
        assert slope["contrast"] == f"slope of x at {place:g}"
        assert slope["estimate"] == pytest.approx(linear + 2 * square * place, abs=1e-5)
    rise = fit.simple_effects("x", at={"x": [1, 3]})["estimate"].item()
    assert rise == pytest.approx(2 * linear + 8 * square, abs=1e-5)


def test_a_slope_is_in_the_units_asked_for(data):
    fit = fitted("scale(x) + log(z)", data)
    for name in ("scale(x)", "log(z)"):
        slope = fit.simple_effects(name).iloc[0]
        assert_allclose([slope["estimate"], slope["se"]], [fit.params[name], fit.bse[name]])
    slope = fit.simple_effects("z", at={"z": 0.01})["estimate"].item()
    assert slope == pytest.approx(fit.params["log(z)"] / 0.01)


@pytest.mark.parametrize("name", ["total", "factor(total)"])
def test_a_factor_takes_a_reference_and_sum_coding_by_either_name(data, name):
    for choice, value in [("references", 3), ("coding", "sum")]:
        fit = fitted("factor(total)*size", data, **{choice: {name: value}})
        plain = fitted("total*size", data, **{choice: {"total": value}})
        assert list(fit.params.index) == [
            term.replace("total", "factor(total)") for term in plain.params.index
        ]
        assert_allclose(fit.params, plain.params)
        pd.testing.assert_frame_equal(fit.marginal_means(name), plain.marginal_means("total"))
        pd.testing.assert_frame_equal(fit.simple_effects(name), plain.simple_effects("total"))


def test_a_reference_for_a_factor_leaves_the_number_alone(data):
    fit = fitted("total", data, references={"factor(total)": 3})
    assert list(fit.params.index) == ["(Intercept)", "total"]


def test_a_fitted_formula_keeps_its_polynomial_in_a_larger_study(data):
    fit = fitted("poly(x, 2) + scale(total)", data)
    larger = pd.concat([data[data["x"] > 1]] * 3)
    model = assume_model(fit.design.formula, larger, dict(fit.params), {"participant": 0})
    draws = np.mean([model.simulate(seed) for seed in range(200)], axis=0)
    assert np.abs(draws - fit.predict(larger, random=False)).mean() < 0.03


def test_a_line_is_nested_in_a_polynomial(data):
    test = likelihood_ratio(fitted("x", data), fitted("poly(x, 3)", data))
    assert test["df"].iloc[1] == 2


def test_a_value_without_a_log_is_harmless_on_a_row_without_a_response(data):
    timed_out = data.assign(z=data["z"].mask(data["y"].isna(), 0))
    assert_allclose(fitted("log(z)", timed_out).params, fitted("log(z)", data).params)


@pytest.mark.parametrize(
    ("left", "expected"),
    [
        ("log(z)", lambda d: np.log(d["z"])),
        ("-1000/z", lambda d: -1000 / d["z"]),
        ("I(z - x)", lambda d: d["z"] - d["x"]),
        ("scale(z)", lambda d: (d["z"] - d["z"].mean()) / d["z"].std()),
    ],
)
def test_a_response_can_be_a_function(data, left, expected):
    formula = parse_formula(f"{left} ~ x + (1|item)")
    assert formula.response == left
    assert_allclose(response_column(formula, data), expected(data))


def test_columns_are_the_tables_own_and_the_text_can_be_written_again():
    formula = parse_formula("log(rt) ~ scale(`word length`):`a b` + (I(a/b) | factor(item))")
    assert formula.columns == ["rt", "word length", "a b", "a", "b", "item"]
    assert formula.terms_text(formula.fixed) == "1 + scale(`word length`):`a b`"
    assert formula.random[0].group == ("item",)


@pytest.mark.parametrize(
    ("right", "message"),
    [
        ("log(hits)", r"log\(hits\) on \d+ rows, such as one where hits is 0: .* no log"),
        ("scale(log(x))", r"log\(x\) on .* where x is (0|-)"),
        ("sqrt(x)", "negative numbers have no root"),
        ("I(1/hits)", "where hits is 0.* divides by 0"),
        ("scale(same)", r"scale\(same\): same is 0.1 in every row"),
        ("poly(total, 6)", "takes 7 values of total, which has 6"),
        ("poly(x, 1e9)", "a whole degree from 1 to 20"),
        ("poly(x, 1.5)", "a whole degree"),
        ("poly(x, total)", r"must have the form poly\(column, degree = ..., raw = ...\)"),
        ("scale(x, centre = TRUE)", r"form scale\(column, center = ..., scale = ...\)"),
        ("scale(x, scale = TRUE, scale = FALSE)", "must have the form"),
        ("scale(poly(x, 2))", "cannot stand inside"),
        ("log(size)", "'size' must hold numbers, but holds 'small'"),
        ("log(sise)", "Did you mean 'size'"),
        ("scael(x)", r"Did you mean scale\(\)"),
        ("np.log(x)", r"Did you mean log\(\)"),
        ("C(total)", r"Did you mean factor\(\)"),
        ("__import__('os')", "not a function that formulas know"),
        ("factor(total, levels = c(2, 1))", "give its reference level"),
        ("ordered(total)", "can only be a response"),
        ("I(x > 1)", "'>' is not allowed .* add a column"),
        ("x^2", r"as in I\(x\^2\)"),
        ("I(total^1000)", "too large"),
        ("I(x*9^9^9^9)", "too large"),
        ("log(" * 200 + "x" + ")" * 200, "too deeply nested"),
        ("log(x", "brackets do not match"),
        ("log()", "missing or misplaced"),
        ("mean(x)", "the same in every row"),
        ("x (1|item)", r"a \+ is missing"),
        ("(1|log(total))", "must be a column"),
        ("x + I(X^2)", "spells one column as x and as X"),
        ("log(y)", "y stands on both sides"),
    ],
)
def test_a_function_that_cannot_be_used_gets_a_message(data, right, message):
    with pytest.raises(InputError, match=message):
        fitted(right, data.assign(same=0.1))


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda fit: fit.simple_effects("poly(x, 2)"), "no one slope .* that of x"),
        (lambda fit: fit.marginal_means([], at={"log(z)": 1}), "predictors: x, z"),
        (lambda fit: fit.marginal_means([], at={"z": 0}), "where z is 0: .* no log"),
    ],
)
def test_a_question_without_an_answer_gets_a_message(data, ask, message):
    with pytest.raises(InputError, match=message):
        ask(fitted("poly(x, 2) + log(z)", data))


PIECES = [*"x()+-*/^,02", "log(", "scale(", "poly(", "mean(", "sd(", "factor(", "raw=", "T", "x)"]


@given(st.sampled_from(PIECES[11:17]), st.lists(st.sampled_from(PIECES), max_size=6))
def test_any_call_is_computed_or_refused(function, pieces):
    data = pd.DataFrame({"x": [0.5, 1, 2, 3, np.nan]})
    try:
        predictors = Predictors(parse_formula(f"y ~ {function} x {' '.join(pieces)}) + (1|g)"))
        values, usable = predictors.learn(data, {"y": np.ones(5, bool)}, {}, {})
        x, _, _ = predictors.matrix(predictors.formula.fixed, values, 5)
    except InputError:
        return
    assert np.isfinite(x[usable]).all()
