"""Each sentence among the findings is true of the data."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from cuelab.analysis import LearnerSpec, Plan, load_plan, write_report
from cuelab.analysis.comparison.histories import after_compounds
from cuelab.analysis.comparison.study import compare, take_sample
from cuelab.analysis.report.findings import effect_findings
from cuelab.analysis.report.learner_findings import learner_findings
from cuelab.experiments import as_trials, simulate
from cuelab.model import InputError

QUICK = {"cohorts": 20, "joint_draws": 1, "curves": False}


def two_groups(effects, foods="ABC"):
    """Exact counts, in which the treated group is ahead by each food's effect, of 10 trials."""
    rows = [
        (f"{group}{person}", group, food, "ill" if trial < ill else "well")
        for group in ("control", "treated")
        for person in range(20)
        for food, effect in zip(foods, effects, strict=True)
        for ill in [4 + person % 2 + (group == "treated") * np.floor(effect + person / 20)]
        for trial in range(10)
    ]
    table = pd.DataFrame(rows, columns=["participant", "group", "food", "choice"])
    return table.assign(cues=table["food"], outcomes="ill", options="ill|well")


def findings(trials, formula="chose_target ~ food*group + (1|participant)"):
    plan = Plan(**QUICK, learners=[LearnerSpec()]).with_flags(formula, None)
    return list(effect_findings(compare(take_sample(trials, None, plan))))


def test_a_main_effect_leads_though_no_simple_effect_is_clear():
    lead, *details = findings(two_groups([0.8, 0.8, 0.8]))[0]
    assert lead.startswith("An effect of group was found, averaged over food")
    assert "more likely for treated than for control" in lead
    assert sum("not clearly more or less" in line for line in details) == 3


@pytest.mark.parametrize(
    ("effects", "verdict"),
    [
        ([0, 0, 0], "No effect of group was found."),
        ([0.9, -0.9, 0], "The effect of group depends on food"),
        ([1.1, 0, 0], "An effect of group was found in 1 of 3 comparisons (none after Holm's"),
    ],
)
def test_no_effect_is_claimed_only_when_no_test_finds_one(effects, verdict):
    leads = [lead for lead, *_ in findings(two_groups(effects))]
    assert any(lead.startswith(verdict) for lead in leads), leads


def allergy_study(kinds):
    """Choices that follow each cue's own history, so that the learners beat guessing."""
    rng = np.random.default_rng(0)
    rows = [
        (f"p{person}", cues, outcome, outcome if rng.random() < expit(block) else other)
        for person in range(12)
        for block in range(8)
        for cues, outcome, other in rng.permutation(kinds)
    ]
    table = pd.DataFrame(rows, columns=["participant", "cues", "outcomes", "choice"])
    return table.assign(options="ill|well")


@pytest.mark.parametrize(("second", "claimed"), [("B", False), ("A+B", True)])
def test_cue_competition_is_claimed_only_where_cues_competed(second, claimed):
    trials = allergy_study([("A", "ill", "well"), (second, "well", "ill"), ("C", "ill", "well")])
    learners = [LearnerSpec(), LearnerSpec(learner="no-cue-competition")]
    comparison = compare(take_sample(trials, None, Plan(**QUICK, learners=learners)))
    ranks = " ".join(next(learner_findings(comparison)))
    assert "predicts held-out participants best" in ranks
    assert ("Cue competition improves" in ranks) == ("Cue competition" in ranks) == claimed


def test_a_cue_counts_as_having_competed_only_after_a_compound_that_the_learner_sees():
    cues, learn = ["A", "A+B", "A+x=1", "A", "C", "B"], [1, 0, 1, 1, 1, 1]
    trials = as_trials(
        pd.DataFrame({"participant": "p", "cues": cues, "learn": learn, "outcomes": "o"})
    )
    assert after_compounds(trials, LearnerSpec()).tolist() == [0, 0, 0, 1, 0, 0]
    assert not after_compounds(trials, LearnerSpec(ignore=["x"])).any()


def test_a_rehearsal_passes_over_what_needs_peoples_answers_and_says_so(tmp_path):
    values = load_plan("order").model_dump() | QUICK | {"learners": [{}], "rates": []}
    values["exclude"]["unless"] = {"not native": "native_language == 'English'"}
    values["analyses"] += [{"name": "age", "formula": "chose_target ~ age + (1|participant)"}]
    tables = write_report(simulate("order", 8), tmp_path, plan=Plan.checked(values, "test"))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Simulated participants give no answers, so the rule" in page
    assert "Simulated participants give no answers, and so have no age" in page
    assert "give no answers" in tables["main_added"].set_index("added")["note"]["gender"]
    values["analyses"][0]["also_test"] = ["trail"]
    with pytest.raises(InputError, match="Did you mean 'trial'"):
        write_report(simulate("order", 8), tmp_path, plan=Plan.checked(values, "test"))


def test_an_effect_without_cells_says_what_it_is_averaged_over():
    effects = [{"factor": "group", "meaning": "Treatment"}]
    formula = "chose_target ~ food*group + (1|participant)"
    analyses = [{"name": "main", "formula": formula, "effects": effects}]
    plan = Plan.checked(QUICK | {"learners": [{}], "analyses": analyses}, "test")
    [(lead, *_)] = effect_findings(compare(take_sample(two_groups([3, 3, 0]), None, plan)))
    assert "was found, averaged over food" in lead
