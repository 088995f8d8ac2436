"""What a plan says is applied, or the run stops: exclusions, scored trials, and format 1."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cuelab.analysis import Plan, fit_learner, load_plan
from cuelab.analysis.comparison.study import take_sample
from cuelab.analysis.exclusions import exclude
from cuelab.analysis.plan import plan_file
from cuelab.experiments import as_trials, read_people, read_trials, simulate, write_table
from cuelab.model import InputError

RELEASED = Path(__file__).parents[1] / "released/0.1.0"


def study(names=("a", "b", "c", "d"), **columns):
    """Four trials each. Of them, person i gets i + 1 right."""
    rows = [
        (name, "ill" if trial <= number else "well", trial % 2 + 1)
        for number, name in enumerate(names)
        for trial in range(4)
    ]
    table = pd.DataFrame(rows, columns=["participant", "choice", "pair_position"])
    return as_trials(table.assign(cues="A", outcomes="ill", options="ill|well", **columns))


def rule(query, **more):
    return Plan.checked({"exclude": {"unless": {"why": query}}} | more, "test")


def answers(names="abcd", hearing="normal"):
    return pd.DataFrame({"participant": list(names), "hearing": hearing})


def test_each_person_gets_their_first_reason():
    facts = {
        "pilot": [0, 1, 0, 0, 0],
        "complete": [1, 0, 0, 1, 1],
        "planned_trials": [4, 4, 4, 3, 4],
    }
    trials = study("abcde", **{name: np.repeat(values, 4) for name, values in facts.items()})
    people = answers("abcde", ["normal"] + ["poor"] * 4)
    kept, excluded = exclude(trials, people, rule("hearing == 'normal'"))
    assert set(kept["participant"]) == {"a"}
    assert excluded["reason"].tolist() == ["pilot", "incomplete", "too many trials", "why"]
    with pytest.raises(InputError, match=r"Every participant is excluded: incomplete \(1\)"):
        exclude(trials[trials["participant"] == "c"], None, Plan())


@pytest.mark.parametrize("simulated", [0, 1])
def test_a_rule_on_a_score_holds_for_real_and_simulated_people(simulated):
    plan = rule("Accuracy >= 0.6", scores={"accuracy": "trial > 0"})
    excluded = exclude(study(simulated=simulated), None, plan)[1]
    assert excluded["participant"].tolist() == ["a", "b"]


def test_a_rule_can_join_answers_scores_and_a_sessions_columns():
    plan = rule("hearing == 'normal' and early > 0.5 and age < 60", scores={"early": "trial <= 2"})
    trials = study(age=np.repeat([20, 30, 70, 40], 4))
    kept = exclude(trials, answers(hearing=["normal", "poor", "normal", "normal"]), plan)[0]
    assert set(kept["participant"]) == {"d"}


@pytest.mark.parametrize(
    ("trials", "people", "query", "message"),
    [
        (study(excluded=""), answers(), "haering == 'normal'", "Did you mean 'hearing'"),
        (study(), answers(), "hearing == 'nromal'", "'normal'"),
        (study(excluded=""), None, "hearing == 'normal'", "No participant has a row"),
        (study(), answers("wxyz"), "hearing == 'normal'", "No participant has a row"),
        (study(["098", "099", "100"]), answers(["98", "99", "100"]), "hearing != ''", "'098'"),
        (study(simulated=1), None, "acuracy > 0.5", "Did you mean 'accuracy'"),
        (study(), None, "trial > 1", "changes from trial to trial"),
    ],
)
def test_a_rule_that_cannot_be_applied_stops_the_run(trials, people, query, message):
    with pytest.raises(InputError, match=message):
        exclude(trials, people, rule(query, scores={"accuracy": "trial > 0"}))


def test_those_whom_a_rule_passes_over_are_counted():
    plan = rule("hearing == 'normal'")
    assert "for 1 of those kept" in exclude(study(), answers("abc"), plan)[1].attrs["notes"][0]
    kept, excluded = exclude(study(simulated=1), answers(hearing="poor"), plan)
    assert len(kept) == 16
    assert excluded.attrs["notes"][0].startswith("Simulated participants give no answers")


def test_a_misspelt_value_in_any_of_the_plans_queries_stops_the_report():
    rates = [{"name": "r", "x": "trial", "where": "phase in ['test', 'tranfer']"}]
    trials = study(phase=["transfer", "test"] * 8)
    with pytest.raises(InputError, match="transfer"):
        take_sample(trials, None, Plan.checked({"rates": rates}, "test"))


def test_the_language_rule_is_a_line_to_switch_on_and_a_stored_plan_keeps_it(tmp_path):
    data = RELEASED / "station/blocking"
    trials, people, edited = read_trials(data), read_people(data), tmp_path / "plan.toml"
    text = plan_file("blocking").read_text(encoding="utf-8")
    edited.write_text(text.replace('# "native', '"native'), encoding="utf-8")

    def left_out(plan):
        return exclude(trials, people, load_plan(plan, trials))[1]["participant"].tolist()

    assert left_out(None) == ["p4"]
    assert left_out(edited) == left_out(RELEASED / "plan.toml") == ["p2", "p4"]


@pytest.mark.parametrize(
    ("text", "scored"),
    [
        (None, 16),
        ("cohorts = 20", 16),
        ("format_version = 2", 16),
        ("format_version = 2\nscored = 'pair_position == 1'", 8),
        ("format_version = 1", 8),
    ],
)
def test_only_a_plan_leaves_trials_unscored(tmp_path, cuelab, text, scored):
    write_table(study(), tmp_path / "trials.csv")
    (tmp_path / "plan.toml").write_text(text or "", encoding="utf-8")
    options = ["--learner", "adaptive-memory", "--out", tmp_path / "out"]
    plan = ["--plan", tmp_path / "plan.toml"] if text else []
    assert cuelab("fit", tmp_path / "trials.csv", *options, *plan).returncode == 0
    assert pd.read_csv(tmp_path / "out/learners.csv")["trials"].tolist() == [scored]


def test_plans_of_format_1_give_the_fits_that_they_gave():
    trials = read_trials(RELEASED / "simulated")
    then = json.loads((RELEASED / "fits.json").read_bytes())["rescorla-wagner"]
    stored = [RELEASED / "plan.toml", RELEASED / "export/analysis/plan.toml"]
    plans = [*(load_plan(plan, trials) for plan in [*stored, Plan(), None]), load_plan(stored[0])]
    for plan in plans:
        fit = fit_learner(trials, plan.learners[0], population=False, heldout=False)
        assert (plan.format_version, fit.scored.sum()) == (2, then["trials"])
        assert fit.nll == pytest.approx(then["nll"], abs=1e-3)
    assert load_plan(stored[0]).analyses == load_plan("blocking").analyses


def test_format_1_scores_everything_where_the_column_is_absent(tmp_path):
    (tmp_path / "old.toml").write_text("format_version = 1", encoding="utf-8")
    plan = load_plan(tmp_path / "old.toml", simulate("reversal", 2))
    assert (plan.format_version, plan.learners[0].scored) == (2, None)
