"""The trial table's contract, for files, folders of logs and DataFrames."""

import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelab.model.errors import InputError
from cuelab.tables.trials import as_trials, read_people, read_trials, score_choices

HEADER = "participant,trial,cues,outcomes,options,choice\n"


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


def log(folder, name, ending="\n", **record):
    write(folder / f"{name}.csv", f"{HEADER}{name},1,a,x,x|y,y\n{name},2,b,y,x|y,y{ending}")
    usual = {"paradigm": "blocking", "participant": name, "group": "g", "seed": 1}
    usual |= {"settings": {"pause": 1}, "planned_trials": 2, "status": "finished"}
    write(folder / f"{name}.json", json.dumps(usual | record))


def test_absent_columns_are_filled_in(tmp_path):
    path = write(tmp_path / "t.csv", "participant,cues,outcomes\n007,1 + b,x\nNA,,y\n007,c = 1,")
    trials = read_trials(path)
    assert trials.to_dict("list") == {
        "participant": ["007", "007", "NA"],
        "cues": ["1+b", "c=1", ""],
        "outcomes": ["x", "", "y"],
        "trial": [1, 2, 1],
        "phase": ["", "", ""],
        "learn": [1, 1, 1],
        "options": ["", "", ""],
        "choice": ["", "", ""],
        "target": ["x", "", "y"],
    }
    assert trials.attrs["inputs"] == {str(path): hashlib.sha256(path.read_bytes()).hexdigest()}


@given(st.permutations([(person, trial) for person in (7, 10) for trial in (1, 2, 10)]))
def test_rows_in_any_order_come_out_in_trial_order(rows):
    table = pd.DataFrame(rows, columns=["Participant", "trial"]).assign(cues=None, outcomes="x")
    before = table.copy()
    trials = as_trials(table)
    assert trials["trial"].tolist() == [1, 2, 10] * 2
    assert trials["participant"].tolist()[:3] == [str(rows[0][0])] * 3
    pd.testing.assert_frame_equal(as_trials(trials), trials)
    pd.testing.assert_frame_equal(table, before)


def test_scoring_ignores_the_order_of_features():
    table = pd.DataFrame({"choice": ["b+a", "c", None, "c"], "competitor": ["c", "c", "c", ""]})
    table = table.assign(participant="p", cues="", outcomes="a + b", options="a+b|c")
    scored = score_choices(as_trials(table))
    np.testing.assert_equal(scored["chose_target"].to_numpy(), [1, 0, np.nan, 0])
    np.testing.assert_equal(scored["chose_competitor"].to_numpy(), [0, 1, np.nan, np.nan])


def test_every_fault_is_listed_with_its_place(tmp_path):
    rows = "p,1,tone,x,x|y,z\np,1,tone,x,x|x,x\n\np,two,Tone,x,,x\n,4,a|b,w,x|y,x\n"
    rows += "sam,5,,x,,\nSam,6,,x,,\n"
    with pytest.raises(InputError) as caught:
        read_trials(write(tmp_path / "t.csv", "A title\n" + HEADER + rows))
    for fault in [
        "row 3, column choice: 'z' is not among",
        "row 4, column trial: participant 'p' already has a trial 1",
        "row 4, column options: 'x|x' has an empty or a repeated option",
        "row 6, column trial: 'two' is not a number",
        "row 6, column cues: 'Tone' and 'tone' differ only",
        "row 6, column choice: 'x' was chosen, but the trial has no options",
        "row 7, column participant: the cell is empty",
        "row 7, column cues: 'a|b' has a |",
        "row 7, column outcomes: 'w' is not among",
        "row 9, column participant: 'Sam' and 'sam' differ only",
    ]:
        assert f"t.csv, {fault}" in str(caught.value)


def test_the_list_of_faults_is_capped():
    table = pd.DataFrame({"participant": ["p"] * 1000, "cues": "", "outcomes": "", "learn": 2})
    with pytest.raises(InputError, match="and 995 more"):
        as_trials(table)


def test_lists_of_features_are_refused():
    with pytest.raises(InputError, match="Column cues must hold text"):
        as_trials(pd.DataFrame({"participant": ["p"], "cues": [["a", "b"]], "outcomes": "x"}))


def test_excluded_is_about_whole_people():
    table = pd.DataFrame({"participant": list("ppq"), "cues": "", "outcomes": ""})
    assert as_trials(table.assign(excluded=[0, None, 1]))["excluded"].tolist() == ["", "", "1"]
    with pytest.raises(InputError, match="row 2 of the table, column excluded"):
        as_trials(table.assign(excluded=[1, 0, 0]))


def test_a_folder_of_logs(tmp_path):
    log(tmp_path, "a", ending="", settings={"pause": 1, "instructions": {"test": "Go."}})
    log(tmp_path, "b", ending="", status="running")
    log(tmp_path, "c", status="running")
    write(tmp_path / "c.csv", "partic")
    log(tmp_path / "pilots", "d")
    write(tmp_path / "~$a.xlsx", "Excel's lock")
    trials = read_trials(tmp_path)
    assert trials["participant"].tolist() == ["a", "a", "b"]
    assert trials["complete"].tolist() == [1, 1, 0]
    facts = trials[["paradigm", "simulated", "pilot", "planned_trials"]].drop_duplicates()
    assert facts.to_numpy().tolist() == [["blocking", 0, 0, 2]]
    assert len(trials.attrs["inputs"]) == 6


def test_one_log_saved_again_in_another_locale(tmp_path):
    write(tmp_path / "a.csv", "participant,cues,outcomes,rt\na,x,y,0.5\n")
    write(tmp_path / "b.csv", "RT;participant;cues;outcomes\n1,25;b;x;y\n")
    assert read_trials(tmp_path)["rt"].tolist() == [0.5, 1.25]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"paradigm": "order"}, "different paradigms"),
        ({"simulated": True}, "simulated and real"),
        ({"settings": {"pause": 2}}, r"other settings than a.csv \(pause\)"),
        ({"station": {"stimuli": "own", "screen": 1}}, r"\(station.stimuli\)"),
        ({"format_version": 99}, "newer cuelab"),
    ],
)
def test_logs_of_different_studies_are_not_merged(tmp_path, record, message):
    log(tmp_path, "a", station={"stimuli": "built-in", "screen": 0})
    log(tmp_path, "b", **record)
    with pytest.raises(InputError, match=message):
        read_trials(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "a,3,a,x,,\n", "'a' is in both"),
        (HEADER + "real,1,a,x,,\n", "The data mix"),
        ("participant,cues,outcomes\nb,a,x\n", "lacks columns that other files have: trial"),
        ("term,estimate\na,1\n", "other.csv is not a trial table"),
    ],
)
def test_a_stray_table_is_not_merged(tmp_path, text, message):
    log(tmp_path, "a", simulated=True)
    write(tmp_path / "other.csv", text)
    with pytest.raises(InputError, match=message):
        read_trials(tmp_path)


def test_people(tmp_path):
    assert read_people(tmp_path).empty
    write(tmp_path / "people" / "a.csv", "participant,language\n01,English\n02,English\n")
    write(tmp_path / "people" / "b.csv", "participant,language\n03,english\n")
    people = read_people(tmp_path)
    assert people.to_dict("list") == {
        "participant": ["01", "02", "03"],
        "language": ["English"] * 3,
    }
    write(tmp_path / "people" / "c.csv", "participant,language\n03,Welsh\n")
    with pytest.raises(InputError, match="'03' has answered twice"):
        read_people(tmp_path)
