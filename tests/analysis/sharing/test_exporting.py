"""An exported data set tells nothing of who or when, and holds all that an analysis needs."""

import gzip
import json
import re

import numpy as np
import pandas as pd
import pytest

from cuelab.analysis.exclusions import exclude
from cuelab.analysis.plan import load_plan
from cuelab.analysis.sharing.exporting import export
from cuelab.model.errors import InputError
from cuelab.tables.trials import read_people, read_trials
from cuelab.tables.writer import write_table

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
    "typed": ["nothing", "nothing", "nothing", "my landlord"],
}
PLAN = """
[exclude.unless]
"not a native speaker" = "language == 'English'"
[exclude.participants]
boris = "boris fell asleep"
[[analyses]]
name = "main"
formula = "chose_target ~ role + hand + (1|participant)"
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
    secrets = [*NAMES, "Faroese", "sister", *(str(values[-1]) for values in SECRETS.values())]
    assert [secret for secret in secrets if secret in everything] == []


def test_the_same_people_and_trials_are_analysed(study, shared):
    def analysed(data, plan):
        people = read_people(data)
        kept, excluded = exclude(read_trials(data), people, load_plan(plan))
        kept = kept.merge(people[["participant", "hand"]]).sort_values(["rt", "trial"])
        columns = ["rt", "trial", "cues", "outcomes", "learn", "role", "score", "hand"]
        return kept[columns].to_numpy().tolist(), sorted(excluded["reason"])

    rows, reasons = analysed(shared, shared / "analysis" / "plan.toml")
    assert rows == analysed(*study)[0]
    assert reasons == ["excluded by the researchers", "not a native speaker"]
    assert sorted(read_people(shared)["gender"]) == ["female", "female", "male", "other"]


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


def test_keep_shares_a_column_that_would_be_left_out(study, tmp_path):
    data, plan = study
    plan.write_text(PLAN.replace("hand", "weekday"), encoding="utf-8")
    with pytest.raises(InputError, match="add --keep weekday"):
        export(data, tmp_path / "shared", plan=plan)
    columns = export(data, tmp_path / "shared", plan=plan, keep=["Weekday"])
    left_out = {*columns["column"][columns["left_out"] != ""]}
    assert left_out == {*SECRETS, "language", "hand"} - {"weekday"}


def test_a_query_on_old_ids_is_refused(study, tmp_path):
    data, plan = study
    plan.write_text(PLAN + "where = \"participant != 'anna'\"", encoding="utf-8")
    with pytest.raises(InputError, match="names participants"):
        export(data, tmp_path / "shared", plan=plan)
