"""Made-up files in the shapes that PsychoPy Builder, jsPsych and Gorilla write."""

import tomllib

import pandas as pd
import pytest

from cuelab.model.errors import InputError
from cuelab.tables.importing.converting import import_trials
from cuelab.tables.importing.draft import draft_map
from cuelab.tables.trials import read_people, read_trials

# An inner loop ends its row first, so each response stands above its trial. One is missing.
PSYCHOPY = """\ufeffcue1,cue2,outcome,key.keys,key.rt,trials.thisN,participant,date,
,,,space,9.1,,007,2026-01-05_10h30.11.123,
,,,['f'],[0.75],,007,2026-01-05_10h30.11.123,
A,N,rain,,,0,007,2026-01-05_10h30.11.123,
A,B,sun,,,1,007,2026-01-05_10h30.11.123,
,,,j,1.5,,007,2026-01-05_10h30.11.123,
B,,sun,,,2,007,2026-01-05_10h30.11.123,
"""
JSPSYCH = """"rt","stimulus","response","choices","task","answer"
"812","<p>Welcome,
and thank you</p>","null","","",""
"null","rash,fever","null","","study","flu"
"1500.5","rash","1","[""cold"",""flu""]","test",""
"700","fever","0","[""flu"",""cold""]","test",""
"""
GORILLA = """\
Event Index,UTC Timestamp,Participant Private ID,Trial Number,Zone Type,Reaction Time,Response,\
Attempt,Correct,display,food1,food2,ANSWER,correct,age
1,1767600000000,5550001,BEGIN TASK,,,,,,,,,,,31
2,1767600001000,5550001,1,fixation,499.9,,,0,learn,fig,,ill,a,
3,1767600002000,5550001,1,response_button_text,1204.5,well,1,0,learn,fig,,ill,a,
4,1767600003000,5550001,1,response_button_text,2000,ill,2,1,learn,fig,,ill,a,
5,1767600004000,5550001,2,response_button_text,900,well,1,1,learn,nut,pea,well,b,
6,1767600005000,5550001,END TASK,,5000,,,,,,,,,
1,1767600006000,5550002,1,response_button_text,800,ill,1,1,learn,fig,,ill,a,45
END OF FILE
"""
PLAIN = {"participant": "{who}", "cues": "{cue}", "outcomes": "{outcome}"}


@pytest.fixture
def file(tmp_path):
    def file(text, name="raw.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return file


def test_psychopy(file):
    mapping = {
        "rows": "trials.thisN >= 0",
        "participant": "{participant}",
        "cues": ["{cue1}", "{cue2}"],
        "outcomes": "weather={outcome}",
        "options": ["weather=rain", "weather=sun"],
        "choice": "weather={key.keys}",
        "rt": "{key.rt}",
        "rt_unit": "s",
        "from_above": ["key.keys", "key.rt"],
        "phase": {"early": "trials.thisN < 2", "late": "trials.thisN == 2"},
        "rename": {"choice": {"f": "rain", "j": "sun"}, "cues": {"N": ""}},
    }
    trials = import_trials(file(PSYCHOPY), mapping).fillna(-1)
    assert trials[["participant", "phase", "cues", "choice", "rt"]].to_numpy().tolist() == [
        ["007", "early", "A", "weather=rain", 0.75],
        ["007", "early", "A+B", "", -1],
        ["007", "late", "B", "weather=sun", 1.5],
    ]


def test_jspsych(file):
    mapping = {
        "rows": "task != ''",
        "file_pattern": "{id}_{group}_*",
        "participant": "{id}",
        "cues": "{stimulus}",
        "separator": ",",
        "outcomes": "{answer}",
        "learn": "task == 'study'",
        "options": "{choices}",
        "choice": "{response}",
        "choice_counts_from": 0,
        "target": "flu",
        "rt": "{rt}",
        "rt_unit": "ms",
        "columns": {"group": "{group}"},
    }
    trials = import_trials(file(JSPSYCH, "s01_control_2026_01.csv"), mapping).fillna(-1)
    assert trials.drop(columns=["trial", "phase", "target"]).to_numpy().tolist() == [
        ["s01", "rash+fever", "flu", 1, "", "", -1, "control"],
        ["s01", "rash", "", 0, "cold|flu", "flu", 1.5005, "control"],
        ["s01", "fever", "", 0, "flu|cold", "flu", 0.7, "control"],
    ]


@pytest.mark.parametrize("text", [GORILLA, GORILLA.replace(",", ";").replace(".", ",")])
def test_the_draft_for_gorilla_works_as_it_is(file, tmp_path, text):
    path, out = file(text), tmp_path / "out"
    extra = {"people": {"age": "{age}"}, "columns": {"score": "{correct}", "key": "{correct_2}"}}
    trials = import_trials(path, tomllib.loads(draft_map(path)) | extra, out=out)
    assert trials[["participant", "cues", "choice", "rt", "score", "key"]].to_numpy().tolist() == [
        ["5550001", "fig", "well", 1.2045, 0, "a"],
        ["5550001", "nut+pea", "well", 0.9, 1, "b"],
        ["5550002", "fig", "ill", 0.8, 1, "a"],
    ]
    pd.testing.assert_frame_equal(read_trials(out), trials)
    assert read_people(out)["age"].tolist() == [31, 45]


def test_an_outcome_on_a_later_row_and_a_session_in_two_files(file):
    files = [
        file("who,cue,outcome\np,a,\np,,x\np,b,\n", "2.csv"),
        file("who,cue,outcome\np,,y\np,c,z"),
    ]
    mapping = PLAIN | {"rows": "cue != ''", "from_below": "outcome", "learn": True}
    with pytest.raises(InputError, match=r"'p' is in both.*join_files"):
        import_trials(files, mapping)
    trials = import_trials(files, mapping | {"join_files": True})
    assert trials["outcomes"].tolist() == ["x", "", "z"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"cues": "{cu}"}, "no column 'cu'. Did you mean 'cue'"),
        ({"cues": "cue"}, "goes in braces"),
        ({"outcomes": "outcome"}, "goes in braces"),
        ({"cue": "{cue}"}, "no setting called cue"),
        ({"rt": "{time}"}, "needs rt_unit"),
        ({"rt": "{time}", "rt_unit": "s"}, "Check rt_unit"),
        ({"trial": "{n}"}, "raw.csv, row 3, column trial: participant 'p' already has a trial 1"),
        ({"outcomes": "{shown}"}, "raw.csv, row 3 has no outcome"),
        ({"options": ["x", "y"], "choice": "{cue}"}, "raw.csv, row 2, column choice"),
        ({"phase": {"first": "time == 800"}}, "row 3, column phase: 0 of the map's phases"),
        ({"file_pattern": "{id}_*"}, "does not fit"),
        ({"rename": {"cue": {"a": "b"}}}, "the map makes no column cue"),
        ({"columns": {"choice": "{cue}"}}, "belongs at the top"),
    ],
)
def test_mistakes_in_a_map(file, changes, message):
    path = file("who,n,cue,outcome,shown,time\np,1,a,x,x,800\np,1,b,y,,900\n")
    with pytest.raises(InputError, match=message):
        import_trials(path, PLAIN | changes)


def test_the_command_drafts_and_then_imports(cuelab, file, tmp_path):
    path, out = file("subject,cue,outcome\n=1+1,a,x\n<b>x</b>,b,y\n"), tmp_path / "out"
    assert "=1+1, <b>x</b>" in cuelab("import", path, "--out", out).stdout
    (out / "map.toml").write_bytes(edited := (out / "map.toml").read_bytes() + b"# mine\n")
    assert cuelab("import", path, "--out", out).returncode == 2
    for _ in range(2):
        result = cuelab("import", path, "--map", out / "map.toml", "--out", out)
        assert "Participants: 2" in result.stdout
    assert (out / "map.toml").read_bytes() == edited
    assert b"\n'=1+1," in (out / "trials.csv").read_bytes()
    assert read_trials(out)["participant"].tolist() == ["=1+1", "<b>x</b>"]
