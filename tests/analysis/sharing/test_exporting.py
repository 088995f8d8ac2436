"""An exported data set tells nothing of who or when, and holds all that an analysis needs."""

import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cuelab.analysis import write_report
from cuelab.analysis.exclusions import exclude
from cuelab.analysis.plan import Plan, load_plan
from cuelab.analysis.sharing.dictionary import LOG_MEANINGS, MEANINGS
from cuelab.analysis.sharing.exporting import export
from cuelab.experiments import simulate
from cuelab.model.errors import InputError
from cuelab.tables.contract import COLUMNS
from cuelab.tables.record import LOG_COLUMNS, RECORD_COLUMNS
from cuelab.tables.trials import read_people, read_trials
from cuelab.tables.writer import write_table

RELEASED = Path(__file__).parents[2] / "released" / "0.1.0"
NAMES = ["anna", "boris", "chloe", "dmitri"]
SECRETS = {
    "began": ["2031-05-06 14:31"] * 4,
    "clock": ["14:31"] * 4,
    "when": [1936000000.5] * 4,
    "serial": [47974.6] * 4,
    "weekday": ["Tuesday"] * 4,
    "contact": ["lab@example.org"] * 4,
    "account": ["5f3a9c", "77b2e1", "90cc4d", "e41f07"],
    "badge": [90417, 90422, 90431, 90440],
    "birth_year": [1991, 1991, 1987, 1987],
    "town": ["Northtown", "Southtown"] * 2,
    "trial_onset": [1936000001.5] * 4,
    "typed": ["nothing", "nothing", "nothing", "my landlord"],
}
PLAN = """
[exclude.unless]
"speaks a rare language" = "language == 'English'"
[exclude.participants]
boris = "boris fell asleep"
[[analyses]]
name = "main"
formula = "chose_target ~ role + hand + (1|participant)"
note = "Chloe is the assistant's cousin."
also_test = ["gender"]
"""


@pytest.fixture
def study(tmp_path):
    people = pd.DataFrame({"participant": NAMES, "rt": [0.1, 0.2, 0.3, 0.4], **SECRETS})
    session = pd.DataFrame(
        {
            "cues": ["a_b+c", "a+b_c", "-c", "a_b"],
            "outcomes": ["x", "y", "", ""],
            "learn": [1, 1, 1, 0],
            "role": ["one", "two", "one", "two"],
            "score": [1, 2, 3, 4],
        }
    )
    (tmp_path / "data" / "people").mkdir(parents=True)
    write_table(people.merge(session, how="cross"), tmp_path / "data" / "trials.csv")
    answers = {
        "participant": NAMES,
        "language": ["English", "English", "Faroese", "English"],
        "gender": ["female", "male", "female", "ask my sister"],
        "hand": ["left", "left", "right", "right"],
    }
    write_table(pd.DataFrame(answers), tmp_path / "data" / "people" / "people.csv")
    (tmp_path / "plan.toml").write_text(PLAN, encoding="utf-8")
    return tmp_path / "data", tmp_path / "plan.toml"


@pytest.fixture
def shared(study, tmp_path):
    export(study[0], tmp_path / "shared", plan=study[1])
    return tmp_path / "shared"


def test_nothing_personal_is_in_any_file(shared):
    files = [path for path in shared.rglob("*") if path.is_file() and path.name != ".cuelab"]
    packed = [path.read_bytes() for path in files if path.suffix == ".gz"]
    assert {content[4:8] for content in packed} == {bytes(4)}  # gzip's time stamp
    texts = [path.read_bytes() for path in files if path.suffix != ".gz"]
    everything = b"".join([*texts, *map(gzip.decompress, packed)]).decode()
    everything += " ".join(path.name for path in files)
    secrets = [*NAMES, "Faroese", "sister", "asleep", "rare", "cousin"]
    secrets += [str(values[-1]) for values in SECRETS.values()]
    assert [secret for secret in secrets if secret in everything] == []


def test_the_same_people_and_trials_are_analysed(study, shared):
    def analysed(data, plan):
        people = read_people(data)
        kept, excluded = exclude(read_trials(data), people, load_plan(plan))
        kept = kept.merge(people[["participant", "hand"]]).sort_values(["rt", "trial"])
        columns = ["rt", "trial", "cues", "outcomes", "learn", "role", "hand"]
        return kept[columns].to_numpy().tolist(), sorted(excluded["reason"])

    rows, reasons = analysed(shared, shared / "analysis" / "plan.toml")
    assert rows == analysed(*study)[0]
    assert reasons == ["excluded by the researchers"] * 2
    assert sorted(read_people(shared)["gender"]) == ["(code 1)", "female", "female", "male"]


@pytest.mark.parametrize("name", ["blocking", "order", "reversal"])
def test_a_built_in_plan_travels_whole(cuelab, tmp_path, name):
    assert cuelab("simulate", name, "-n", 4, "--out", tmp_path / "logs").returncode == 0
    result = cuelab("export", tmp_path / "logs", "--out", tmp_path / "shared")
    assert (result.returncode, "Left out" in result.stdout) == (0, False)
    plan, original = load_plan(tmp_path / "shared" / "analysis" / "plan.toml"), load_plan(name)
    assert plan.model_dump(exclude={"exclude"}) == original.model_dump(exclude={"exclude"})
    assert read_trials(tmp_path / "shared")["simulated"].all()
    assert b"SIMULATED" in (tmp_path / "shared" / "dataset_description.json").read_bytes()


def test_the_rules_of_psych_ds(shared):
    description = json.loads((shared / "dataset_description.json").read_bytes())
    assert (description["@context"], description["@type"]) == ("https://schema.org/", "Dataset")
    assert description["name"] and description["description"]
    assert {variable["@type"] for variable in description["variableMeasured"]} == {"PropertyValue"}
    headers = set()
    for path in (shared / "data").rglob("*.*"):
        assert re.fullmatch(r"([a-z]+-[a-zA-Z0-9]+)(_[a-z]+-[a-zA-Z0-9]+)*_data\.csv", path.name)
        headers |= set(pd.read_csv(path).columns)
    assert (shared / ".psychds-ignore").is_file()
    assert headers == {variable["name"] for variable in description["variableMeasured"]}
    assert headers == set(pd.read_csv(shared / "data_dictionary.csv")["name"])


def test_names_do_not_split_in_events(shared):
    events = pd.read_csv(shared / "events" / "edl" / "p001.csv", keep_default_na=False)
    assert events.to_dict("list") == {
        "Cues": ["(background)_a%5Fb_c", "(background)_a_b%5Fc", "(background)_%2Dc"],
        "Outcomes": ["x", "y", ""],
        "Frequency": [1, 1, 1],
    }


@pytest.mark.filterwarnings("ignore")
def test_pyndl_learns_from_the_events(shared):
    ndl = pytest.importorskip("pyndl.ndl")
    weights = ndl.dict_ndl(str(shared / "events" / "pyndl" / "p001.tab.gz"), 1.0, (0.1, 0.1))
    # The background cue gains 0.1, and then loses a tenth on each of two trials without x.
    np.testing.assert_allclose([weights["x"]["a%5Fb"], weights["x"]["(background)"]], [0.1, 0.081])


def test_keep_shares_a_column_as_it_is_and_the_rest_are_listed(study, tmp_path):
    columns = export(study[0], tmp_path / "shared", plan=study[1], keep=["Weekday", "gender"])
    left_out = {*columns["column"][columns["left_out"] != ""]}
    assert left_out == {*SECRETS, "language", "score"} - {"weekday"}
    assert "ask my sister" in set(read_people(tmp_path / "shared")["gender"])
    with pytest.raises(InputError, match="Did you mean 'weekday'"):
        export(study[0], tmp_path / "shared", plan=study[1], keep=["wekday"])


@pytest.mark.parametrize("column", ["account", "badge"])
def test_other_ids_that_group_the_rows_become_codes(study, tmp_path, column):
    data, plan = study
    plan.write_text(PLAN.replace("(1|participant)", f"(1|{column})"), encoding="utf-8")
    export(data, tmp_path / "shared", plan=plan)
    pairs = read_trials(tmp_path / "shared")[["participant", column]].drop_duplicates()
    assert pairs.to_numpy().tolist() == [[f"p00{n}", f"(code {n})"] for n in (1, 2, 3, 4)]


def test_reasons_typed_in_the_table_become_the_flag_and_cuelabs_own_stay(study, tmp_path):
    trials = read_trials(study[0])
    who = trials["participant"]
    trials = trials.assign(excluded=(who == "anna").map({True: "had a migraine", False: ""}))
    write_table(trials.assign(pilot=who == "boris"), study[0] / "trials.csv")
    export(study[0], tmp_path / "shared")
    flags = set(read_trials(tmp_path / "shared")["excluded"])
    assert flags == {"", "excluded by the researchers", "pilot"}


def test_a_score_that_no_analysis_uses_takes_no_column_along(study, tmp_path):
    data, plan = study
    plan.write_text(PLAN + "[scores]\nrested = \"typed == 'nothing'\"", encoding="utf-8")
    export(data, tmp_path / "shared", plan=Plan(scores=load_plan(plan).scores))
    assert "typed" not in read_trials(tmp_path / "shared")
    assert load_plan(tmp_path / "shared" / "analysis" / "plan.toml").scores == {}


@pytest.mark.parametrize(
    "line", ["where = \"Participant != 'anna'\"", "[references]\nparticipant = 'anna'"]
)
def test_a_plan_that_names_old_ids_is_refused(study, tmp_path, line):
    data, plan = study
    plan.write_text(PLAN + line, encoding="utf-8")
    with pytest.raises(InputError, match="names participants"):
        export(data, tmp_path / "shared", plan=plan)


def test_every_column_that_a_session_logs_is_known():
    assert {*COLUMNS, *LOG_COLUMNS, *RECORD_COLUMNS} <= MEANINGS.keys() | LOG_MEANINGS.keys()


def meanings(shared):
    return pd.read_csv(shared / "data_dictionary.csv").set_index("name")["description"]


def test_a_labs_own_paradigm_shares_its_columns_and_no_others(cuelab, tmp_path):
    script, logs = tmp_path / "own.py", tmp_path / "logs"
    script.write_text(
        "from cuelab.experiments import Trial\n"
        "COLUMNS = {'side': 'Where it stood.'}\n"
        "def schedule(settings, group, seed):\n"
        "    return [Trial('training', 'a', 'x', columns={'side': 'left', 'lag': 2})]\n",
        encoding="utf-8",
    )
    assert cuelab("simulate", script, "-n", 1, "--out", logs).returncode == 0
    write_table(pd.read_csv(logs / "sim001.csv").assign(remark="tired"), logs / "sim001.csv")
    result = cuelab("export", logs, "--out", tmp_path / "shared")
    assert "Left out of trials, unless --keep names them: 'remark'\n" in result.stdout
    assert meanings(tmp_path / "shared")["side"] == "Where it stood."
    assert "lag" in meanings(tmp_path / "shared")


@pytest.mark.parametrize("name", ["blocking", "order", "reversal", "a lab's own"])
def test_sessions_of_the_first_release_keep_all_their_columns(tmp_path, name):
    own = name == "a lab's own"
    data = shutil.copytree(RELEASED / "station" / ("order" if own else name), tmp_path / "data")
    if own:
        for path in data.glob("p1.*"):
            text = path.read_text(encoding="utf-8").replace(
                '"paradigm": "order"', '"paradigm": "x"'
            )
            path.write_text(text.replace(",order,discriminative,", ",x,discriminative,"), "utf-8")
    columns = export(data, tmp_path / "shared", plan=Plan(exclude={"incomplete": False}))
    assert set(columns.query("table == 'trials'")["left_out"]) == {""}
    assert set(read_trials(tmp_path / "shared")["paradigm"]) == {"x" if own else name}


def test_an_export_of_the_first_release_still_reports(tmp_path):
    data = shutil.copytree(RELEASED / "export", tmp_path / "export")
    plan = quick(load_plan(data / "analysis" / "plan.toml"))
    write_report(data, tmp_path / "report", plan=plan)
    excluded = pd.read_csv(tmp_path / "report" / "tables" / "excluded.csv")
    assert "incomplete" in set(excluded["reason"])
    assert len(pd.read_csv(tmp_path / "report" / "tables" / "participants.csv")) == 4 - len(
        excluded
    )


def quick(plan):
    """The plan with one learner, and no simulated cohorts."""
    analyses = [analysis.model_copy(update={"compare": False}) for analysis in plan.analyses[:1]]
    changes = {"learners": plan.learners[:1], "analyses": analyses, "rates": plan.rates[:1]}
    return plan.model_copy(update=changes | {"curves": False, "weights": plan.weights[:1]})


def test_an_export_reruns_to_the_same_tables(tmp_path):
    trials = simulate("blocking", 12, seed=1).drop(columns="simulated")
    data, shared = tmp_path / "data", tmp_path / "shared"
    (data / "people").mkdir(parents=True)
    write_table(trials, data / "trials.csv")
    genders = ["female"] * 6 + ["male"] * 5 + ["ask my sister"]
    people = pd.DataFrame({"participant": trials["participant"].unique(), "gender": genders})
    write_table(people, data / "people" / "people.csv")
    plan = quick(load_plan("blocking")).model_copy(update={"exclude": Plan().exclude})
    export(data, shared, plan=plan)
    assert "size" not in pd.read_csv(shared / "data" / "description-trials_data.csv")
    write_report(data, tmp_path / "first", plan=plan)
    write_report(shared, tmp_path / "again", plan=shared / "analysis" / "plan.toml")
    paths = list((tmp_path / "first" / "tables").glob("*.csv"))
    assert len(paths) > 8
    for path in paths:
        first, again = pd.read_csv(path), pd.read_csv(tmp_path / "again" / "tables" / path.name)
        if "participant" not in first and path.name != "inputs.csv":
            pd.testing.assert_frame_equal(first, again, rtol=1e-4, obj=path.name)


@pytest.mark.parametrize(
    ("columns", "shared"),
    [
        ({"options": "", "choice": "", "rating": 3, "scale_min": 1, "scale_max": 7}, True),
        ({"reward": 2, "rewards": "2|0", "lambda_share": 0.5}, True),
        ({"reward": 2}, True),
        ({"rating": "grumpy", "reward": "a book token", "rewards": "tea"}, False),
    ],
)
def test_ratings_and_rewards_are_shared_if_learners_read_them(columns, shared, tmp_path):
    table = {"participant": NAMES, "cues": "a", "outcomes": "x", "options": "x|y", "choice": "x"}
    write_table(pd.DataFrame(table | columns), tmp_path / "trials.csv")
    export(tmp_path / "trials.csv", tmp_path / "out", plan=Plan())
    new = set(columns) - set(table)
    assert new & set(read_trials(tmp_path / "out")) == (new if shared else set())
