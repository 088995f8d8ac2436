import re
import subprocess
from html.parser import HTMLParser
from shutil import which

import numpy as np
import pandas as pd
import pytest

from cuelab.analysis import LearnerSpec, Plan, export, glmer, load_plan, write_report
from cuelab.analysis.comparison.study import compare, take_sample
from cuelab.analysis.report.findings import effect_findings
from cuelab.analysis.report.wording import cell
from cuelab.experiments import read_table, score_choices, simulate, write_table
from cuelab.model import InputError

SHARP = {"rate": 0.04, "exponent": 3, "lapse": 0.1}
FLAGS = ["--formula", "chose_target ~ order + (1|participant)", "--where", "frequency == 'low'"]


def quick(name):
    plan = load_plan(name)
    return plan.model_copy(update={"cohorts": 20, "joint_draws": 1, "learners": plan.learners[:2]})


class Tags(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.names, self.addresses, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.names.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.text += text


@pytest.fixture(scope="module")
def blocking(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blocking")
    trials = simulate("blocking", 24, out=folder / "logs", **SHARP)
    return folder, trials, write_report(folder / "logs", folder / "out", plan=quick("blocking"))


def test_coefficients_are_the_plans_model_beside_cohorts_and_the_paper(blocking):
    folder, trials, _ = blocking
    table, plan = read_table(folder / "out/tables/coefficients.csv"), load_plan("blocking")
    contract = "analysis term estimate se z p simulated_mean simulated_low simulated_high published"
    assert list(table)[:10] == contract.split()
    assert table["analysis"].unique().tolist() == [analysis.name for analysis in plan.analyses]
    main = table[table["analysis"] == "main"].set_index("term")
    test = score_choices(trials[trials["phase"] == "test"])
    direct = glmer(plan.analyses[0].formula, test, references=plan.references)
    assert main["estimate"].tolist() == pytest.approx(direct.params.tolist(), abs=1e-3)
    for column in "p", "df", "p_wald":
        assert main[column].tolist() == pytest.approx(list(direct.coefficients()[column]), 0.05)
    assert main.loc["conditionblocking", "published"] == -0.5006
    assert main["simulated_mean"].between(main["simulated_low"], main["simulated_high"]).all()


def test_published_contrasts_follow_from_table_3(blocking):
    contrasts = blocking[2]["main_contrasts"].query("source == 'published'")["value"]
    assert contrasts[:4].tolist() == pytest.approx([-0.5006, -0.3461, 0.2307, -0.336])


def test_the_page_stands_alone_and_says_that_it_is_simulated(blocking):
    folder, _, tables = blocking
    page = Tags(folder / "out/report.html")
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    assert not page.names & {"script", "iframe"}
    assert page.text.index("are simulated") < page.text.index("Findings")
    assert not re.search(r"\b(nan|[Pp]eople|person)\b", page.text)
    assert all("simulated" in table for table in tables.values())
    figures = list((folder / "out/figures").glob("*.svg"))
    assert len(figures) >= 8
    for figure in figures:
        assert "imulated participants" in figure.read_text(encoding="utf-8")
        assert figure.with_suffix(".pdf").exists()
    assert len(tables["inputs"]) == 48


def test_an_exported_study_with_new_ids_reruns_to_the_same_tables(blocking):
    folder, _, tables = blocking
    export(folder / "logs", folder / "shared", plan=quick("blocking"))
    again = write_report(
        folder / "shared", folder / "again", plan=folder / "shared/analysis/plan.toml"
    )
    for name in tables.keys() - {"inputs", "participants", "evidence", "training_curve_fits"}:
        first, second = (folder / run / "tables" / f"{name}.csv" for run in ("out", "again"))
        assert first.read_bytes() == second.read_bytes(), name
    assert again.keys() == tables.keys()


@pytest.mark.parametrize(
    ("learner", "verdict"),
    [("rescorla-wagner", "An effect of order was found"), ("counts", "No effect of order")],
)
def test_flags_alone_give_the_finding(tmp_path, cuelab, learner, verdict):
    trials = simulate("order", 24, learner=learner, **SHARP).drop(columns="paradigm")
    write_table(trials, tmp_path / "study.csv")
    (tmp_path / "plan.toml").write_text("cohorts = 20\njoint_draws = 1", encoding="utf-8")
    out, plan = ["--out", tmp_path / "out"], ["--plan", tmp_path / "plan.toml"]
    result = cuelab("report", tmp_path / "study.csv", *FLAGS, *out, *plan)
    assert result.returncode == 0, result.stderr
    assert verdict in result.stdout
    text = Tags(tmp_path / "out/report.html").text
    assert ("not evidence of no effect" in text) == (learner == "counts")


def kamin_study(blocked, control):
    """Everyone meets A+, then AB+ and CD+. B and D are tested, and chosen at the given rates."""
    rng = np.random.default_rng(0)
    shown = [("A", "", 0.9)] * 4 + [("A+B", "", 0.9), ("C+D", "", 0.9)] * 4
    tested = [("B", "one", blocked), ("D", "two", control)] * 4
    rows = [
        (f"p{person}", cues, kind, int(not kind), "yes" if rng.random() < rate else "no")
        for person in range(24)
        for cues, kind, rate in shown + tested
    ]
    table = pd.DataFrame(rows, columns=["participant", "cues", "kind", "learn", "choice"])
    return table.assign(outcomes="yes", options="yes|no")


@pytest.mark.parametrize(
    ("trials", "verdict"),
    [
        (kamin_study(0.4, 0.9), "Blocking was found"),
        (kamin_study(0.9, 0.4), "No blocking was found. In 1 test, the difference was clearly"),
        (kamin_study(0.4, 0.9).replace({"cues": {"A": "E"}}), "An effect of Kind was found"),
    ],
)
def test_blocking_is_named_only_for_its_design_and_direction(trials, verdict):
    plan = Plan(cohorts=20, joint_draws=1, learners=[LearnerSpec()])
    plan = plan.with_flags("chose_target ~ Kind + (1|participant)", "learn == 0")
    [finding] = effect_findings(compare(take_sample(trials, None, plan)))
    assert finding[0].startswith(verdict)


def test_small_numbers_and_borderline_p_values_stay_readable():
    assert [cell(0.00012), cell(1e-15), cell(0.04999, "p")] == ["0.00012", "0.000", ".0499"]


def test_awkward_columns_a_small_sample_and_timing(tmp_path):
    trials = simulate("order", 8, lapse=0.999).rename(columns={"order": "source"})
    trials = trials.assign(timing_error=np.where(trials["trial"] == 1, 0.02, 0.001), attempt=1)
    analysis = {
        "name": "main",
        "formula": "chose_target ~ Source*frequency + (1|participant)",
        "compare": True,
        "effects": [{"factor": "source", "by": ["Frequency"], "meaning": "order"}],
    }
    options = {"cohorts": 20, "joint_draws": 1, "learners": [{}], "analyses": [analysis]}
    tables = write_report(trials, tmp_path, plan=Plan.checked(options, "test"))
    text = Tags(tmp_path / "report.html").text
    assert len(tables["main_joint"]) == 4
    assert "rests on only 8 participants" in text
    assert "No learner predicts held-out participants clearly better than guessing" in text
    assert "over 10 ms off in 8 and a repeat after a pause in 0." in text
    observed = tables["main_contrasts"].query("source == 'observed'")
    assert observed["value"].tolist() == tables["main_effects"]["estimate"].tolist()


def test_users_text_stays_text(tmp_path):
    levels = {"discriminative": '=1+1"); q("', "non-discriminative": "<b>$\\x{$</b>"}
    trials = simulate("order", 8, **SHARP).drop(columns="paradigm").replace({"order": levels})
    trials = trials.replace({"participant": {"sim001": "<b>x</b>", "sim002": "=1+1"}})
    trials["complete"] = (trials["participant"] != "<b>x</b>") * 1
    plan = load_plan().model_copy(update={"cohorts": 20, "learners": [LearnerSpec()]})
    formula = "chose_target ~ order + (1 + frequency || participant)"
    tables = write_report(trials, tmp_path, plan=plan, formula=formula, where="phase == 'test'")
    page = Tags(tmp_path / "report.html")
    assert "b" not in page.names
    assert "<b>x</b>" in page.text
    assert ",'=1+1," in (tmp_path / "tables/participants.csv").read_text(encoding="utf-8")
    assert r"\textbackslash" in (tmp_path / "tables/groups.tex").read_text(encoding="utf-8")
    assert 'q("' not in (tmp_path / "lme4/refit.R").read_text(encoding="utf-8")
    if which("Rscript") and not subprocess.call(["Rscript", "-e", "library(lme4)"]):
        printed = subprocess.check_output(["Rscript", "refit.R"], cwd=tmp_path / "lme4", text=True)
        llf = float(re.search(r"lme4 (-[\d.]+), cuelab", printed)[1])
        assert llf == pytest.approx(tables["models"]["log_likelihood"][0], abs=0.01)


def test_reversal_compares_adaptive_memory_on_errors_after_each_reversal(tmp_path):
    trials = simulate("reversal", 16, learner="adaptive-memory", exponent=3, lapse=0.05)
    tables = write_report(trials, tmp_path, plan=quick("reversal"))
    assert tables["ranking"]["learner"].tolist() == ["adaptive-memory", "rescorla-wagner"]
    errors = tables["rates_errors"].query("source == 'observed'").groupby("since_reversal")["value"]
    assert errors.mean()[1] > 0.7 > 0.3 > errors.mean()[20]


def test_one_participant_gets_a_report_that_says_what_cannot_be_done(tmp_path):
    findings = write_report(simulate("order", 1), tmp_path, plan=quick("order"))["findings"]
    assert "could not be fitted" in findings["finding"][0]
    assert "too few" in findings["finding"][1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formula": "chose_target ~ colour + (1|participant)"}, "colour"),
        ({"formula": "chose_target ~ exit() + (1|participant)"}, "not a function"),
        ({"formula": "trial ~ size + (1|participant)"}, "must be 0 or 1"),
        ({"where": "phase == 'tset'"}, "Did you mean 'test'"),
        ({"where": "trial > 1000"}, "selects no"),
        ({"where": "phase == 1"}, "phase"),
        ({"where": "trial > 1) or (trial > 0"}, "quer"),
        ({"plan": "missing.toml"}, "no plan"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_earlier_report(blocking, options, message):
    folder = blocking[0]
    before = {path: path.read_bytes() for path in (folder / "out").rglob("*.*")}
    with pytest.raises(InputError, match=message):
        write_report(folder / "logs", folder / "out", **options)
    assert {path: path.read_bytes() for path in (folder / "out").rglob("*.*")} == before


def test_a_copied_plan_is_the_built_in_one_and_an_edited_copy_is_kept(tmp_path, cuelab):
    copy = tmp_path / "mine.toml"
    assert cuelab("plan", "order", "--out", copy).returncode == 0
    assert load_plan(copy) == load_plan(trials=pd.DataFrame({"paradigm": ["order"]}))
    copy.write_text("cohorts = 50", encoding="utf-8")
    assert cuelab("plan", "order", "--out", copy).returncode == 2
    assert load_plan(copy).cohorts == 50
