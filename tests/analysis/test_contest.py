"""Reports and power with any learner, on choices, ratings and rewards."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cuelab.analysis import LearnerSpec, Plan, export, load_plan, power, write_report
from cuelab.analysis.comparison.measures import Measures
from cuelab.analysis.comparison.ranking import ranked
from cuelab.analysis.comparison.study import compare, take_sample
from cuelab.analysis.plan import RIVALS, plan_to_report
from cuelab.analysis.report.learner_findings import learner_findings
from cuelab.analysis.responses import observed_responses
from cuelab.experiments import as_trials, simulate, write_table
from cuelab.experiments.design.simulation import answered, draw_people, sessions_for
from cuelab.model import InputError
from cuelab.model.learners import LEARNERS
from cuelab.tables.query import matches

QUICK = {"cohorts": 20, "joint_draws": 1, "curves": False}
RULE = """
import numpy as np
from cuelab.model import Parameter, Theory

def start(task, p):
    return np.zeros((task.cues, task.outcomes))

def predict(V, p, cues, activation):
    for i in cues:
        for j in range(len(activation)):
            activation[j] += V[i, j]

def update(V, p, lesson):
    for j in lesson.outcomes:
        for i in lesson.cues:
            V[i, j] += p.rate * (lesson.present[j] - lesson.activation[j])

RATE = Parameter("rate", 0.1, bounds=(0.001, 0.3), plausible=(0.02, 0.2), scale="logit")
THEORY = Theory([RATE], start, predict, update)
"""


def simulated(rows, learner, **values):
    table = as_trials(pd.DataFrame(rows).assign(choice="", simulated=1))
    sessions, rng = sessions_for(table, learner), np.random.default_rng(0)
    return answered(table, sessions.draw(draw_people(sessions, values, 0.3, rng), rng))


def foods(people=16):
    """A+, then AB+ and CD+, with `(nothing)` on offer. Then B and D are rated."""
    shown = [("A", "ill"), ("E", ""), ("F", "")] * 10 + [
        ("A+B", "ill"),
        ("C+D", "ill"),
        ("E", ""),
    ] * 6
    taught = [{"cues": c, "outcomes": o, "options": "ill|(nothing)", "learn": 1} for c, o in shown]
    taught = [row | {"target": row["outcomes"] or "(nothing)"} for row in taught]
    scale = {"rating": np.nan, "scale_min": 1, "scale_max": 7, "target": "ill", "learn": 0}
    rated = [{"cues": cue, **scale} for cue in "BDBD"]
    rows = [{"participant": f"p{n}", **row} for n in range(people) for row in taught + rated]
    return simulated(rows, "rescorla-wagner", rate=0.2, exponent=2, lapse=0.05)


def arms(people=12):
    paid = np.random.default_rng(1).random((people, 40, 2)) < [0.8, 0.2]
    arm = {"cues": "", "outcomes": "", "options": "a|b", "target": "a", "learn": 1}
    rows = [
        {"participant": f"p{n}", **arm, "rewards": f"{a:d}|{b:d}"}
        for n, own in enumerate(paid.tolist())
        for a, b in own
    ]
    return simulated(rows, "q-learning", rate=0.3, exponent=4, lapse=0.02)


def planned(trials, *learners, **more):
    specs = [
        spec if isinstance(spec, LearnerSpec) else LearnerSpec(learner=spec) for spec in learners
    ]
    return load_plan(None, trials).model_copy(update=QUICK | {"learners": specs} | more)


def compared(trials, plan):
    return compare(take_sample(trials, None, plan))


def said(comparison):
    return " ".join(line for finding in learner_findings(comparison) for line in finding)


def labels(plan):
    return tuple(spec.label for spec in plan.learners)


FOODS = foods()


def test_only_a_study_without_any_plan_meets_every_learner(tmp_path):
    assert labels(plan_to_report(None, FOODS)) == LEARNERS
    assert labels(plan_to_report(None, FOODS, ["kalman"])) == ("kalman",)
    assert labels(plan_to_report(None, simulate("order", 1))) == RIVALS
    for text in "format_version = 1", "format_version = 2":
        (tmp_path / "plan.toml").write_text(text, encoding="utf-8")
        plan = plan_to_report(tmp_path / "plan.toml", FOODS)
        assert (labels(plan), plan.leaders) == (RIVALS, None)
    everyone = plan_to_report("blocking", simulate("blocking", 1), ["all"])
    assert {*labels(everyone)} == {*LEARNERS, "rescorla-wagner-salience"}
    assert {spec.scored for spec in everyone.learners} == {everyone.scored}


def test_an_export_holds_the_plan_that_the_report_would_apply(tmp_path):
    write_table(FOODS, tmp_path / "foods.csv")
    export(tmp_path / "foods.csv", tmp_path / "shared")
    assert load_plan(tmp_path / "shared/analysis/plan.toml") == plan_to_report(None, FOODS)


def test_choices_and_ratings_are_ranked_together_and_the_saved_plan_reruns(tmp_path):
    plan = planned(
        FOODS, "counts", "no-cue-competition", "rescorla-wagner", "q-learning", leaders=1
    )
    tables = write_report(FOODS, tmp_path / "first", plan=plan)
    learners, ranking = tables["learners"], tables["ranking"]
    assert learners["learner"][0] == tables["selection"]["learner"][0] == "rescorla-wagner"
    assert learners["rank"].tolist() == [1, 2, 3]
    assert set(learners["trials"]) == {len(FOODS)}
    parts = ranking["heldout_choices"] + ranking["heldout_ratings"]
    assert parts.tolist() == pytest.approx(learners["heldout_nll"].tolist())
    assert tables["unfitted"]["learner"].tolist() == ["q-learning"]
    cohorts = tables["ratings_cohorts"].set_index(["learner", "term"])
    assert set(cohorts.index.unique("learner")) == {"rescorla-wagner", "counts"}
    assert cohorts["inside"]["rescorla-wagner", "cuesD"]
    blocking = cohorts["simulated_mean"][:, "cuesD"]
    assert blocking["rescorla-wagner"] > 0.5 > abs(blocking["counts"])
    findings = " ".join(tables["findings"][["finding", "details"]].to_numpy().ravel())
    assert "Blocking was found" in findings
    learning = tables["rates_learning"].query("source == 'observed'")
    assert learning["value"].tail(6).min() > 0.5  # also where nothing followed

    write_report(FOODS, tmp_path / "again", plan=tmp_path / "first/plan.json")
    for name in tables:
        first, again = (tmp_path / run / "tables" / f"{name}.csv" for run in ("first", "again"))
        assert first.read_bytes() == again.read_bytes(), name


def test_ordinal_cohorts_have_their_own_thresholds_and_the_means_of_their_ratings():
    trials = FOODS.assign(choice="")
    formula = "rating ~ cues + (1|participant)"
    plan = planned(trials, "rescorla-wagner").with_flags(formula, "learn == 0", "ordinal")
    result = compared(trials, plan)
    draws, fit = result.draws["main"]["rescorla-wagner"], result.contest.fits["rescorla-wagner"]
    assert draws.table()["term"].tolist() == ["cuesD", "SD participant: (Intercept)"]
    ratings = [fit.draw_responses(np.random.default_rng(seed)).ratings for seed in range(20)]
    plain = pd.Series(np.mean(ratings, axis=0)).groupby(result.table["cues"]).mean()
    means = np.nanmean(draws.means(["cues"]), axis=0)
    assert means == pytest.approx(plain[["B", "D"]].to_numpy(), abs=0.3)


def test_a_lead_that_is_clear_over_one_rival_need_not_be_over_many():
    gains = np.resize([-1, 1], 100) + 0.22  # t(99) = 2.19
    pair = pd.DataFrame({"best": np.zeros(100), "rival": gains})
    crowd = pair.assign(**{f"far{n}": gains + 5 for n in range(10)})
    assert ranked(pair)["clearly_behind"].tolist() == [False, True]
    assert ranked(crowd)["clearly_behind"].tolist() == [False, False] + [True] * 10


def test_a_filter_on_the_rating_is_applied_to_each_cohort_afresh():
    where, observed = "rating > 3 and cues == 'B'", observed_responses(FOODS)
    measure = Measures(FOODS, observed.given).response("rating", where)
    assert measure.rows.tolist() == np.flatnonzero(FOODS["cues"] == "B").tolist()
    cohort = FOODS.assign(rating=8 - FOODS["rating"])
    slow = cohort["rating"].where(matches(cohort, where)).iloc[measure.rows]
    np.testing.assert_array_equal(measure.of(observed_responses(cohort)), slow)
    with pytest.raises(InputError, match="cohorts give their own"):
        take_sample(FOODS, None, Plan.checked({"exclude": {"trials": {"x": where}}}, "test"))


def test_cohorts_earn_their_own_rewards():
    trials = arms()
    plan = planned(trials, "rescorla-wagner", "q-learning")
    result = compared(trials, plan.with_flags("reward ~ 1 + (1|participant)", None, "gaussian"))
    means = {name: d.table()["simulated_mean"][0] for name, d in result.draws["main"].items()}
    offered = trials["rewards"].str.count("1").mean() / 2
    assert means["rescorla-wagner"] == pytest.approx(offered, abs=0.03)
    assert means["q-learning"] == pytest.approx(trials["reward"].mean(), abs=0.04)


def test_without_the_column_rewards_a_learner_is_ranked_but_has_no_cohorts(tmp_path):
    trials = arms().drop(columns="rewards")
    tables = write_report(trials, tmp_path, plan=planned(trials, "q-learning"))
    assert tables["ranking"]["learner"].tolist() == ["q-learning"]
    assert tables["coefficients"]["simulated_mean"].isna().all()
    last = tables["findings"].iloc[-1]
    assert "no simulated cohorts of q-learning" in last["finding"]
    assert "column rewards" in last["details"]


def test_a_learner_that_diverges_says_so_and_stops_nothing():
    wild = LearnerSpec(label="wild", values={"rate": 1}, configural=True)
    result = compared(FOODS, planned(FOODS, wild, "counts"))
    assert list(result.contest.fits) == ["counts"]
    assert re.search("Not ranked: wild.*diverge", said(result))
    assert said(compared(FOODS, planned(FOODS, wild))).startswith("No learner could be fitted")


def test_a_labs_own_learner_is_reported_and_gives_power_but_stays_out_of_plans(tmp_path):
    script = tmp_path / "private_folder" / "my_rule.py"
    script.parent.mkdir()
    script.write_text(RULE, encoding="utf-8")
    out, plan = tmp_path / "out", planned(FOODS, "counts")
    tables = write_report(FOODS, out, plan=plan, learners=["counts", script])
    assert tables["ranking"]["learner"].tolist() == ["my_rule.py", "counts"]
    assert labels(load_plan(out / "plan.json")) == ("counts",)
    assert "--learner counts --learner my_rule.py" in (out / "report.html").read_text("utf-8")
    found = power("order", [8], truth="model", learner=script, runs=3, out=out / "power")
    assert found["failed"][0] == 0
    assert not [f for f in out.rglob("*.*") if b"private_folder" in Path(f).read_bytes()]
    (tmp_path / "plan.toml").write_text(f"[[learners]]\nlearner = '{script}'", encoding="utf-8")
    with pytest.raises(InputError, match="learner"):
        load_plan(tmp_path / "plan.toml")


SCRIPT = """
import random
from cuelab.experiments import Option, ParadigmSettings, Trial

GROUPS = ("little", "much")
Settings = ParadigmSettings

def schedule(settings, group, seed):
    rng, much = random.Random(seed), group == "much"
    options = (Option("a", "lever"), Option("b", "lever"))
    paid = [{"rewards": f"{int(rng.random() < 0.2 + 0.7 * much)}|0"} for _ in range(20)]
    scale = {"rating": None, "scale_min": 1, "scale_max": 9}
    return [
        *(Trial("play", "X", "a" if much else "b", options=options, columns=c) for c in paid),
        *(Trial("test", "X", learn=False, target="a", columns=scale) for _ in range(3)),
    ]
"""


@pytest.mark.parametrize(
    ("learner", "response"), [("q-learning", "reward"), ("rescorla-wagner", "rating")]
)
def test_a_learner_gives_power_for_rewards_and_ratings(tmp_path, learner, response):
    (tmp_path / "task.py").write_text(SCRIPT, encoding="utf-8")
    model = {"formula": f"{response} ~ group + (1|participant)", "family": "gaussian"}
    truth = {"truth": "model", "learner": learner, "rate": 0.2, "spread": 0.1, "key": ["groupmuch"]}
    row = power(tmp_path / "task.py", [12], runs=5, out=tmp_path / "out", **model, **truth).iloc[0]
    assert row["power"] == 1 and row["mean_estimate"] > 0
