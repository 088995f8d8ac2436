import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from scipy.special import logit

from cuelab.analysis import glmer
from cuelab.analysis.mixed import search
from cuelab.analysis.mixed.fitting import assume_model
from cuelab.analysis.mixed.nested import likelihood_ratio
from cuelab.analysis.mixed.separation import separated_patterns
from cuelab.model.errors import InputError

FORMULA = "y ~ group*size + (1|participant) + (1|item)"


def clones(hits, trials=10, people=8):
    """People who all answer alike: `hits` right in each condition."""
    rows = [
        (f"p{person}", condition, float(trial < count))
        for person in range(people)
        for condition, count in hits.items()
        for trial in range(trials)
    ]
    return pd.DataFrame(rows, columns=["participant", "condition", "y"])


def test_a_cell_at_ceiling_is_named_and_penalised(ceiling):
    fit = glmer(FORMULA, ceiling)
    assert fit.converged and fit.separated and fit.penalised
    assert (fit.bse < 2).all()
    assert "responses are 1 where group = Control and size = small." in " ".join(fit.notes)
    assert "by penalised likelihood" in str(fit)


def test_without_variance_the_penalty_adds_half_a_count_to_each_cell():
    fit = glmer("y ~ 0 + condition + (1|participant)", clones({"a": 6, "b": 10}))
    assert_allclose(fit.params, logit([48.5 / 81, 80.5 / 81]), atol=1e-4)
    assert fit.variances()["sd"].item() == 0
    assert "The variance of (Intercept) by participant is estimated as zero." in fit.notes


def test_plain_ml_under_separation_fails_and_shows_no_tests(ceiling):
    fit = glmer(FORMULA, ceiling, estimator="ml")
    assert not fit.converged
    assert fit.coefficients()[["se", "z", "p", "low", "high"]].isna().all(axis=None)
    assert fit.simple_effects("group")["p"].isna().all()
    assert "The fit failed" in str(fit) and "Fixed effects" not in str(fit)


def test_the_penalty_can_be_asked_for_and_ignores_the_coding(table):
    plain, fit = glmer(FORMULA, table), glmer(FORMULA, table, estimator="penalised")
    assert fit.penalised and not fit.separated and fit.llf < plain.llf
    recoded = glmer(FORMULA, table, estimator="penalised", coding={"group": "sum"})
    assert_allclose(recoded.predict(), fit.predict(), atol=1e-4)


def test_a_number_can_separate(table):
    fit = glmer("y ~ x + (1|participant)", table.assign(y=table["x"] > 1))
    assert fit.converged and fit.penalised
    assert "responses follow exactly from x" in fit.notes[0]


def test_a_likelihood_ratio_under_separation_uses_the_supremum():
    data = clones({"a": 6, "b": 10})
    fits = [glmer(f"y ~ {fixed} + (1|participant)", data) for fixed in ("1", "condition")]
    gain = 48 * np.log(0.6) + 32 * np.log(0.4) - 128 * np.log(0.8) - 32 * np.log(0.2)
    assert likelihood_ratio(*fits)["chi2"].iloc[1] == pytest.approx(2 * gain, abs=1e-3)


@given(st.integers(0, 10**6))
def test_separation_is_found_where_linear_programming_finds_it(seed):
    rng = np.random.default_rng(seed)
    x = np.column_stack([np.ones(9), rng.normal(size=9), np.arange(9) % 3 == 0])
    totals = rng.integers(1, 3, 9)
    successes = rng.binomial(totals, 0.7)
    signed = np.vstack([x[successes > 0], -x[successes < totals]])
    best = linprog(-signed.sum(axis=0), -signed, np.zeros(len(signed)), bounds=(-1, 1))
    assert separated_patterns(x, successes, totals).any() == (best.fun < -1e-7)


def test_a_perfect_correlation_is_named():
    data = pd.concat(
        clones({"a": 10 + step, "b": 10 + 2 * step}, 20, 1).assign(participant=step)
        for step in range(-4, 5)
    )
    fit = glmer("y ~ condition + (1+condition|participant)", data)
    assert fit.converged and fit.variances()["correlation"].iloc[-1] == pytest.approx(1)
    assert "by participant is estimated as +1." in fit.notes[0]


@pytest.mark.parametrize("standard_errors", [True, False])
def test_a_refit_from_zero_variances_leaves_them(table, standard_errors):
    formula = "y ~ 1 + (1+size|participant) + (1|item)"
    start = assume_model(formula, table, {"(Intercept)": 0}, {"participant": [0, 0], "item": 0})
    refit = start.refit(table["y"], standard_errors=standard_errors)
    assert refit.llf == pytest.approx(glmer(formula, table).llf, abs=1e-4)


def test_people_who_are_all_right_or_all_wrong_give_no_tests(table):
    fit = glmer("y ~ size + (1|participant)", table.assign(y=table["participant"] > "p10"))
    assert not fit.converged and fit.bse.isna().all()
    assert "by participant predict the responses almost perfectly" in fit.notes[-1]


@pytest.mark.parametrize(
    ("random", "same", "note"),
    [
        ("(1+group|participant)", "(0+group||participant)", "group never varies within"),
        ("(1|participant) + (1|participant:group)", "(1|participant)", "group the rows alike"),
    ],
)
def test_undetermined_variances_are_named_and_leave_the_tests_alone(table, random, same, note):
    fit, simpler = (glmer(f"y ~ group + {terms}", table) for terms in (random, same))
    assert note in " ".join(fit.notes)
    assert_allclose(fit.bse, simpler.bse, rtol=0.01)


def test_the_search_slides_off_a_saddle():
    def objective(x):
        return (x[0] ** 2 - 1) ** 2, 4 * x * (x**2 - 1)

    start = search.Point(np.zeros(1), *objective(np.zeros(1)))
    best = search.search(objective, start, lambda: np.eye(1), lambda x: np.array([1e-4]))
    assert best.found and abs(best.x[0]) == pytest.approx(1, abs=1e-5)


def test_a_search_that_runs_out_is_a_failure(table, monkeypatch):
    monkeypatch.setattr(search, "MOST_STEPS", 0)
    fit = glmer(FORMULA, table)
    assert not fit.converged and fit.bse.isna().all()
    assert (
        fit.notes[-1] == "The fit failed: no maximum was found from any start. No tests are shown."
    )


@pytest.mark.parametrize(
    ("formula", "change", "message"),
    [
        (FORMULA, {"y": 1}, "'y' is the same in every row"),
        (FORMULA, {"y": np.nan}, "No row has a value"),
        (FORMULA, {"y": 2}, "must be 0 or 1, but holds 2"),
        (FORMULA, {"item": "w"}, "'item' has only one level"),
        (FORMULA, {"size": "small"}, "'size' is 'small' in every row"),
        ("tone ~ x + (1|item)", {}, "must have two values"),
        ("y ~ sise + (1|item)", {}, "Did you mean 'size'"),
        ("y ~ x + z + (1|item)", {"z": lambda t: 2 * t["x"]}, "z cannot .* collinear with x\\."),
        ("y ~ x + (1|item)", {"x": 3}, r"collinear with \(Intercept\)"),
        ("y ~ x + (1|item)", {"x": np.inf}, "infinite"),
        ("y ~ x + (1|item)", {"x": lambda t: t.index.astype(str)}, "some cell holds text"),
        ("y ~ item*participant + (1|item)", {}, "576 columns"),
        ("y ~ 1 + (participant|item)", {}, "36 columns"),
        ("cbind(hits, total - hits) ~ (1|item)", {"total": 2}, "whole counts"),
        ("cbind(hits, tone) ~ (1|item)", {}, "'tone' must hold numbers"),
    ],
)
def test_data_without_an_answer_gets_a_message(table, formula, change, message):
    with pytest.raises(InputError, match=message):
        glmer(formula, table.assign(**change))


def test_a_model_past_the_size_limit_is_refused():
    rows = np.arange(20_000)
    data = pd.DataFrame({"y": rows % 2, "g": rows // 2, "h": rows % 9973})
    with pytest.raises(InputError, match="too large"):
        glmer("y ~ (1|g) + (1|h)", data)
