"""Scores, and rules that leave out people by performance and trials by response time."""

import numpy as np
import pandas as pd
import pytest
import tomli_w

from cuelab.analysis import Plan, export, fit_learner, write_report
from cuelab.analysis.comparison.study import compare, take_sample
from cuelab.analysis.curves.reading import load
from cuelab.analysis.exclusions import exclude
from cuelab.analysis.rows import read_rows
from cuelab.analysis.scores import counted
from cuelab.experiments import as_trials, simulate, write_table
from cuelab.model import InputError

RULES = {"fast": "rt < 0.2", "far": {"of": "log(rt)", "sds": 2}}
PLAN = {
    "format_version": 2,
    "cohorts": 20,
    "joint_draws": 1,
    "curves": False,
    "learners": [{}],
    "scores": {"side": {"of": "choice_position", "summary": "commonest"}},
    "exclude": {"unless": {"one side": "side < 1"}, "trials": RULES},
}


def plan(**values):
    return Plan.checked(values, "test")


@pytest.fixture(scope="module")
def trials():
    """The first person always takes the left option."""
    rng, size = np.random.default_rng(0), 12 * 40
    table = pd.DataFrame({"participant": np.repeat([f"p{n:02}" for n in range(12)], 40)})
    table["trial"], table["cues"] = np.tile(np.arange(1, 41), 12), rng.choice(["A", "B"], size)
    table["outcomes"] = table["cues"].map({"A": "x", "B": "y"})
    table["options"] = rng.choice(["x|y", "y|x"], size)
    right = rng.random(size) < 0.5 + table["trial"] / 100
    table["choice"] = table["outcomes"].where(right, table["cues"].map({"A": "y", "B": "x"}))
    table.loc[:39, "choice"] = table["options"].str[0]
    return as_trials(table.assign(rt=rng.lognormal(-0.5, 0.7, size).round(3)))


def kept_by_hand(trials):
    rows = trials[(trials["participant"] != "p00") & (trials["rt"] >= 0.2)]
    z = (
        np.log(rows["rt"])
        .groupby(rows["participant"])
        .transform(lambda x: (x - x.mean()) / x.std())
    )
    return rows[z.abs() <= 2]


def test_rules_are_counted_in_order_each_on_what_the_last_one_kept(trials):
    kept, excluded = exclude(trials, None, plan(**PLAN))
    fast = (trials["rt"][40:] < 0.2).sum()
    far = 440 - fast - len(kept_by_hand(trials))
    assert min(fast, far) > 5
    assert [(s.reason, s.participants, s.trials) for s in excluded.attrs["steps"]] == [
        ("one side", 1, 40),
        ("fast", 0, fast),
        ("far", 0, far),
    ]
    assert kept["rt"][counted(kept)].tolist() == kept_by_hand(trials)["rt"].tolist()


def test_a_score_can_take_each_persons_last_trials(trials):
    rules = plan(scores={"late": {"last": 10}}, exclude={"unless": {"poor": "late >= 0.85"}})
    late = (trials["choice"] == trials["target"])[trials["trial"] > 30]
    late = late.groupby(trials["participant"]).mean()
    assert list(exclude(trials, None, rules)[1]["participant"]) == list(late.index[late < 0.85])
    silent = trials.assign(choice=trials["choice"].mask(trials["participant"] == "p00", ""))
    assert exclude(silent, None, rules)[1]["reason"][0] == 'no responses to check for "poor"'


def test_a_trial_left_out_teaches_but_enters_no_fit_model_or_rate(trials):
    comparison = compare(take_sample(trials, None, plan(**PLAN)))
    hand = kept_by_hand(trials)
    blanked = trials.assign(choice=hand["choice"]).fillna({"choice": ""})[40:]
    [fit] = comparison.contest.fits.values()
    assert fit.row()["nll"] == pytest.approx(fit_learner(blanked).row()["nll"])
    assert comparison.models[0].fit.nobs == comparison.contest.ranking.trials.sum() == len(hand)
    assert comparison.draws["main"]["rescorla-wagner"].observed.nobs == len(hand)
    assert set(comparison.rates[0][1].groupby("source")["trials"].sum()) == {len(hand)}


def test_commands_and_an_export_leave_out_the_same_trials(trials, tmp_path, cuelab):
    data, file, kept = tmp_path / "data.csv", tmp_path / "plan.toml", len(kept_by_hand(trials))
    write_table(trials, data)
    file.write_text(tomli_w.dumps(PLAN))
    assert len(read_rows(data, "rt ~ (1|participant)", None, str(file), None)[0]) == kept
    assert (
        "of the trials (far)" in cuelab("fit", data, "--plan", file, "--out", tmp_path / "f").stdout
    )
    assert pd.read_csv(tmp_path / "f/participants.csv")["trials"].sum() == kept
    export(data, tmp_path / "shared", plan=file)
    first = write_report(data, tmp_path / "first", plan=file)
    again = write_report(
        tmp_path / "shared", tmp_path / "again", plan=tmp_path / "shared/analysis/plan.toml"
    )
    pd.testing.assert_frame_equal(first["coefficients"], again["coefficients"])
    for tables in first, again:
        assert tables["exclusions"]["trials_left"].iloc[-1] == kept


def test_curves_leave_out_the_same_trials(trials, tmp_path, cuelab):
    write_table(trials, data := tmp_path / "data.csv")
    (file := tmp_path / "plan.toml").write_text(tomli_w.dumps(PLAN))
    assert cuelab("curves", data, "--plan", file, "--out", tmp_path / "c").returncode == 0
    fits = pd.read_csv(tmp_path / "c/fits.csv").drop_duplicates("participant")
    assert fits["trials"].sum() == len(kept_by_hand(trials))


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("rtt < 0.2", "Did you mean 'rt'"),
        ("rt < 200", "leaves no trial"),
        ("chose_target == 0", "depends on the choice"),
        ({"of": "rt"}, "sds = 3"),
        ({"of": "rt", "where": "trial > 20"}, "sds = 3"),
        ({"of": "cues", "sds": 2}, "must hold numbers"),
    ],
)
def test_a_mistaken_rule_stops_the_run(trials, rule, message):
    with pytest.raises(InputError, match=message):
        exclude(trials, None, plan(exclude={"trials": {"why": rule}}))


def test_rules_on_times_pass_over_simulated_people_and_refuse_real_ones_without_times(trials):
    rules = plan(exclude={"trials": RULES})
    kept, excluded = exclude(simulate("order", 4), None, rules)
    assert counted(kept).all()
    assert "have no rt" in excluded.attrs["notes"][0]
    with pytest.raises(InputError, match="rt is empty on every trial"):
        exclude(trials.assign(rt=np.nan), None, rules)


def test_a_score_cannot_take_the_place_of_a_column_of_the_trials(trials):
    with pytest.raises(InputError, match="score rt: the trials have a column of that name"):
        take_sample(trials, None, plan(scores={"rt": {"of": "rt"}}))


def test_a_slip_in_the_score_of_a_rule_is_named(trials):
    scores = {"early": "phase in ['training', 'tset']"}
    rules = plan(scores=scores, exclude={"unless": {"poor": "early > 0.1"}})
    with pytest.raises(InputError, match="Did you mean 'test'"):
        exclude(trials.assign(phase=np.where(trials["trial"] > 9, "test", "training")), None, rules)


def test_a_rule_reads_the_score_and_not_an_answer_of_the_same_name(trials):
    people = pd.DataFrame({"participant": trials["participant"].unique(), "side": 0})
    assert exclude(trials, people, plan(**PLAN))[1]["participant"].tolist() == ["p00"]


@pytest.mark.parametrize(
    ("flag", "out", "kept"),
    [("pilot", "yes", "no"), ("complete", "N", "Y"), ("excluded", "x", "no")],
)
def test_flags_in_words_exclude_from_models_and_curves_of_times(trials, flag, out, kept, tmp_path):
    flags = np.where(trials["participant"] == "p03", out, kept)
    write_table(trials.assign(**{flag: flags}), tmp_path / "trials.csv")
    rows, excluded = read_rows(tmp_path / "trials.csv", "rt ~ (1|participant)", None, None, None)
    assert (len(rows), excluded["participant"].tolist()) == (440, ["p03"])
    times = trials.drop(columns=["options", "choice", "target"]).assign(**{flag: flags})
    assert load(times, [], None, None).excluded["participant"].tolist() == ["p03"]


def test_a_model_can_name_answers_and_scores(trials, tmp_path):
    (tmp_path / "people").mkdir()
    people = pd.DataFrame({"participant": trials["participant"].unique(), "age": range(20, 32)})
    write_table(people, tmp_path / "people" / "all.csv")
    write_table(trials, tmp_path / "trials.csv")
    (tmp_path / "plan.toml").write_text('[scores]\nslow = { of = "rt" }', encoding="utf-8")
    files = tmp_path / "trials.csv", str(tmp_path / "plan.toml")
    rows, _ = read_rows(files[0], "rt ~ slow + (1|participant)", "age == 21", files[1], None)
    assert set(rows["participant"]) == {"p01"}
    assert rows["slow"].tolist() == pytest.approx([rows["rt"].mean()] * 40)
