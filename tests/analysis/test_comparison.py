import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelab.analysis import Plan, load_plan
from cuelab.analysis.comparison.cohorts import spread
from cuelab.analysis.comparison.effects import with_holm
from cuelab.analysis.comparison.measures import Measures
from cuelab.analysis.comparison.study import compare, take_sample
from cuelab.analysis.plan import built_in_plans
from cuelab.experiments import score_choices, simulate
from cuelab.experiments.design.paradigm import built_in_paradigms
from cuelab.experiments.design.simulation import choice_cells
from cuelab.model.responses import Responses
from cuelab.tables.query import matches

SHARP = {"rate": 0.04, "exponent": 3, "lapse": 0.1}


def compared(trials, people, plan):
    return compare(take_sample(trials, people, plan))


def quick(name, learners=("rescorla-wagner", "counts"), cohorts=40):
    plan = load_plan(name).model_dump() | {"cohorts": cohorts, "joint_draws": 2}
    return Plan.checked(plan | {"learners": [{"learner": name} for name in learners]}, "test")


def test_every_paradigm_has_a_plan():
    assert set(built_in_plans()) == set(built_in_paradigms())
    assert all(load_plan(name).analyses[0].key for name in built_in_plans())


ORDER = score_choices(simulate("order", 2))
ANSWERED = (ORDER["options"] != "").to_numpy()
WHERE = load_plan("order").analyses[0].where
MEASURE = Measures(ORDER, ANSWERED).response("chose_target", WHERE)


@given(st.integers(0, 2**32))
def test_a_measure_equals_filtering_the_cohorts_own_table(seed):
    chosen = np.where(ANSWERED, np.random.default_rng(seed).integers(3, size=len(ORDER)), -1)
    cohort = score_choices(ORDER.assign(choice=choice_cells(ORDER["options"], chosen)))
    slow = cohort["chose_target"].where(matches(cohort, WHERE))
    values = MEASURE.of(Responses(chosen, None, None))
    assert slow.count() == np.isfinite(values).sum() < len(MEASURE.rows)
    np.testing.assert_array_equal(values, slow.iloc[MEASURE.rows])


def test_holms_correction_keeps_each_row_in_its_place():
    found = with_holm(pd.DataFrame({"p": [0.04, 0.01, 0.03]}))["p_holm"]
    np.testing.assert_allclose(found, [0.06, 0.03, 0.06])


def test_a_range_holds_95_of_100_further_draws_and_needs_most_fits():
    draws = np.random.default_rng(0).normal(size=(101, 4000))
    _, low, high = spread(draws[1:])
    assert np.mean((low <= draws[0]) & (draws[0] <= high)) == pytest.approx(0.95, abs=0.012)
    draws[:30, 0] = np.nan
    assert np.isnan(spread(draws)[:, 0]).all()


@pytest.mark.parametrize(
    ("true", "rival"), [("rescorla-wagner", "counts"), ("counts", "rescorla-wagner")]
)
def test_the_learner_behind_the_data_wins_and_its_cohorts_match(true, rival):
    result = compared(simulate("order", 60, learner=true, **SHARP), None, quick("order"))
    assert result.contest.ranking.table["learner"].tolist() == [true, rival]
    assert result.draws["main"][true].table()["inside"].mean() >= 5 / 6
    joint = result.joint["main"].table.query("term == 'ordernon-discriminative'")
    departs = joint["learner"][joint["significant"] == joint["draws"]].tolist()
    # Counts cannot make an order effect, whereas Rescorla-Wagner can make a very small one.
    assert departs == ([rival] if rival == "counts" else [])


def test_at_ceiling_people_and_cohorts_share_the_penalised_estimator():
    trials = simulate("order", 12, seed=2, rate=0.04, exponent=5, lapse=0.03)
    draws = compared(trials, None, quick("order", ["rescorla-wagner"])).draws["main"]
    table = draws["rescorla-wagner"].table()
    assert set(table["estimator"]) == {"penalised"}
    assert table[["observed", "simulated_low", "simulated_high"]].abs().max().max() < 12


def test_a_model_that_fails_is_simplified_and_each_try_is_listed():
    trials = simulate("order", 8, **SHARP).assign(item="one")
    model = compared(trials, None, quick("order", ["counts"], 20)).models[0]
    assert [formula for formula, _ in model.tried] == model.analysis.formulas
    assert "only one level" in model.tried[0][1]
    assert model.fit.formula == model.analysis.simpler[0]
