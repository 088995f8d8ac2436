import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from cuelab.analysis import glmer
from cuelab.analysis.mixed.fitting import assume_model
from cuelab.analysis.mixed.nested import likelihood_ratio
from cuelab.model.errors import InputError

FORMULA = "y ~ group*size + x + (1+size|participant) + (1|item)"


@pytest.fixture(scope="module")
def fit(table):
    return glmer(FORMULA, table)


@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_a_refit_equals_a_fresh_fit(table, fit, seed):
    response = fit.simulate(seed)
    response[table["y"].isna()] = 1  # rows that come back
    response[(table["participant"] == "p03") | (np.arange(len(table)) % 7 == seed % 7)] = np.nan
    refit, fresh = fit.refit(response), glmer(FORMULA, table.assign(y=response).dropna())
    assert (refit.nobs, refit.groups) == (fresh.nobs, fresh.groups)
    assert refit.llf == pytest.approx(fresh.llf, abs=1e-4)
    assert_allclose(refit.params, fresh.params, atol=1e-3)
    assert_allclose(refit.bse, fresh.bse, rtol=5e-3)
    quick = fit.refit(response, standard_errors=False)
    assert quick.converged and quick.bse.isna().all()
    assert_allclose(quick.params, fresh.params, atol=1e-3)


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from([1e-6, 1.0, 1e6]))
def test_row_order_and_units_do_not_matter(table, fit, seed, unit):
    other = glmer(FORMULA, table.sample(frac=1, random_state=seed).assign(x=(table.x + 500) * unit))
    assert other.llf == pytest.approx(fit.llf, abs=1e-6)
    assert other.params["x"] * unit == pytest.approx(fit.params["x"], rel=1e-4)
    assert other.bse["x"] * unit == pytest.approx(fit.bse["x"], rel=1e-3)


def test_a_refit_depends_on_no_history_or_thread_count(fit):
    response = fit.simulate(1)
    first = fit.refit(response).params
    fit.refit(fit.simulate(2))
    with threadpool_limits(1):
        assert_array_equal(pickle.loads(pickle.dumps(fit)).refit(response).params, first)


def test_a_refit_to_hard_data_raises_nothing(table, ceiling, fit):
    assert fit.refit(ceiling["y"]).penalised
    assert fit.refit(ceiling["y"], "ml").separated
    for response in (
        table["y"] * 0,
        table["y"] * np.nan,
        table["y"].where(table["size"] == "small"),
    ):
        refit = fit.refit(response)
        assert not refit.converged and refit.bse.isna().all()
        assert "The fit failed" in str(refit)
    with pytest.raises(InputError, match="3 values"):
        fit.refit([0, 1, 0])


def test_missing_values_are_dropped_and_counted(table):
    data = table.assign(size=table["size"].mask(table.index < 5, ""), x=table["x"].shift(-3))
    fit = glmer(FORMULA, data)
    complete = data.replace("", np.nan).dropna()
    assert (fit.nobs, fit.dropped) == (len(complete), len(table) - len(complete))
    assert f"Dropped {fit.dropped} of" in str(fit)
    assert fit.llf == pytest.approx(glmer(FORMULA, complete).llf, abs=1e-6)
    assert np.isnan(fit.predict()[:5]).all() and np.isnan(fit.predict(data)[:5]).all()


def test_factors_of_every_type(table):
    data = table.assign(
        y=table["y"].map({0: "no", 1: "yes"}),
        tone=pd.Categorical(table["tone"], ["unused", "rising", "High", "falling"]),
        large=table["size"] == "large",
        total=table["total"].clip(upper=3) * 5,
    )
    fit = glmer("y ~ tone + large + total + (1|item)", data, references={"total": 10})
    assert list(fit.params.index[1:]) == [
        "toneHigh",
        "tonefalling",
        "largeTRUE",
        "total5",
        "total15",
    ]
    assert fit.references == {"tone": "rising", "large": "FALSE", "total": "10"}
    assert "Response: no is 0, yes is 1" in str(fit)


def test_numbers_stored_as_objects_stay_numbers(table, fit):
    assert glmer(FORMULA, table.astype(object)).llf == pytest.approx(fit.llf)


def test_double_bars_make_the_contrasts_of_a_factor_independent(table):
    factor = glmer("y ~ size + (1+size||participant)", table)
    number = glmer(
        "y ~ size + (1+size||participant)", table.assign(size=1 * (table["size"] == "small"))
    )
    assert factor.llf == pytest.approx(number.llf, abs=1e-6)
    assert any("lme4 does that only for numeric columns" in note for note in factor.notes)


def test_an_assumed_model_is_recovered():
    person, trial = np.divmod(np.arange(600 * 80), 80)
    data = pd.DataFrame({"person": person, "size": np.array(["a", "b"])[trial % 2]})
    truth = {"(Intercept)": 0.5, "sizeb": -0.7}
    model = assume_model(
        "y ~ size + (size|person)", data, truth, {"person": [1, 0.8]}, {"person": -0.5}
    )
    assert_allclose(model.params, list(truth.values()))
    assert "with assumed values" in str(model) and "-0.50" in str(model)
    fit = model.refit(model.simulate(0))
    assert (np.abs(fit.params - model.params) < 3 * fit.bse).all()
    for each, tolerance in [(model, 1e-6), (fit, 0.1)]:
        random = each.variances()
        assert_allclose(random["sd"].fillna(random["correlation"]), [1, 0.8, -0.5], atol=tolerance)


def test_bootstrap_intervals_are_near_wald_intervals(table):
    fit = glmer("cbind(hits, total - hits) ~ size + (1|participant)", table)
    intervals, wald = fit.bootstrap(150, seed=1), fit.coefficients()
    assert list(intervals["group"]) == ["", "", "participant"]
    assert (intervals["runs"] == 150).all()
    assert intervals["estimate"].between(intervals["low"], intervals["high"]).all()
    for end in ("low", "high"):
        assert (np.abs(intervals[end][:2] - wald[end]) < 0.7 * wald["se"]).all()


def test_a_notebook_shows_names_as_text(table):
    data = table.assign(size=table["size"].replace("large", "<b>").replace("small", "<i>"))
    page = glmer("y ~ size + (1|item)", data)._repr_html_()
    assert "size&lt;i&gt;" in page and "<i>" not in page and "<b>" not in page


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t, fit: glmer(FORMULA, t, references={"size": "big"}), "'big' is not among"),
        (lambda t, fit: glmer(FORMULA, t, coding={"size": "helmert"}), "'treatment' or 'sum'"),
        (lambda t, fit: glmer(FORMULA, t, estimator="reml"), "auto, ml or penalised"),
        (lambda t, fit: glmer(FORMULA, "data.csv"), "must be a DataFrame"),
        (lambda t, fit: fit.marginal_means("tone"), "'tone' is not among"),
        (lambda t, fit: fit.marginal_means("size", at={"group": "new"}), "must choose among"),
        (lambda t, fit: fit.predict(t.assign(size="big")), "knows only large, small"),
        (lambda t, fit: likelihood_ratio(fit, glmer("y ~ (1|item)", t[5:])), "same rows"),
        (lambda t, fit: likelihood_ratio(fit, glmer("y ~ tone + (1|item)", t)), "Neither"),
        (lambda t, fit: likelihood_ratio(fit, glmer("y ~ (x|item)", t)), "Neither"),
        (lambda t, fit: assume_model(FORMULA, t, {}, {}), "one coefficient for each"),
        (lambda t, fit: assume_model(FORMULA, t, dict(fit.params), {"item": 1}), "Give SDs"),
    ],
)
def test_a_mistaken_call_gets_a_message(table, fit, call, message):
    with pytest.raises(InputError, match=message):
        call(table, fit)
