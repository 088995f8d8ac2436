"""IDs, records, resuming, and losing nothing. No window opens here."""

import getpass
import itertools
import json
import multiprocessing
import os
import random
import signal
import socket
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelab.analysis import write_report
from cuelab.experiments import Response, Stopped
from cuelab.experiments.visit.folder import read_record
from cuelab.experiments.visit.session import split_log
from cuelab.model.errors import InputError
from cuelab.stimuli.library import collect
from cuelab.tables.record import Timing
from cuelab.tables.trials import read_people, read_trials

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and resource limits")


def test_a_finished_session_reads_as_a_trial_table_with_answers_apart(study):
    session = study.sit("007")
    trials = read_trials(study.data)
    assert trials["participant"].tolist() == ["007"] * 6
    assert trials["trial"].tolist() == [1, 2, 3, 4, 5, 6]
    assert set(trials["choice"]) == {"lever=left"}
    assert trials[["complete", "simulated", "pilot"]].drop_duplicates().values.tolist() == [
        [1, 0, 0]
    ]
    assert read_people(study.data)["native_language"].tolist() == ["English"]
    assert "English" not in session.log.read_text(encoding="utf-8")


def test_the_record_describes_the_run_and_names_no_host_or_user(study, tmp_path):
    own = tmp_path / "own" / "pictures"
    own.mkdir(parents=True)
    (own / "lever.png").write_bytes(collect([], ["lever"]).pictures["lever"].read_bytes())
    study.settings.write_text("[station]\nstimuli = 'own'", encoding="utf-8")
    study.sit("p1", 1)
    text = (study.data / "p1.json").read_text(encoding="utf-8")
    record = json.loads(text)
    assert record["format_version"] == 2 and record["settings"]["period"] == 20
    assert record["columns"]["reversals"] == "Number of reversals so far."
    assert record["group"] in record["groups"] and isinstance(record["seed"], int)
    assert {"cuelab", "psychopy-lib", "python"} <= record["versions"].keys()
    assert [len(digest) for digest in record["stimuli"].values()] == [64]
    for private in (tmp_path.name, f'"{socket.gethostname()}"', f'"{getpass.getuser()}"'):
        assert private not in text


@pytest.mark.parametrize("name", ["", "a b", "../x", "a.b", "é", "p1\n", "x" * 65, "NUL", "com1"])
def test_an_id_that_is_no_safe_file_name_is_refused(study, name):
    with pytest.raises(InputError, match="ID"):
        study.book(name)
    assert not study.data.exists()


@pytest.mark.parametrize("name", ["Ab-1", "aB-1"])
def test_a_finished_id_is_refused_in_any_case(study, name):
    study.sit("Ab-1")
    with pytest.raises(InputError, match="Ab-1 has already finished"):
        study.book(name)


def test_a_file_that_the_station_did_not_write_is_never_replaced(study):
    study.data.mkdir()
    (study.data / "P1.csv").write_text("mine", encoding="utf-8")
    with pytest.raises(InputError, match=r"P1\.csv already exists"):
        study.book("p1")


def test_resuming_follows_the_stored_schedule_even_if_the_script_changed(study, tmp_path):
    script = tmp_path / "mine.py"
    code = (
        "from cuelab.experiments import Option, Trial\n"
        "def schedule(settings, group, seed):\n"
        "    options = (Option('a'), Option('b'))\n"
        "    return [Trial('x', options=options, columns={'n': '%s', 'i': i}) for i in range(4)]"
    )
    script.write_text(code % '=old, "é"', encoding="utf-8")
    study.sit("-P1", 2, paradigm=script, settings=None)
    script.write_text(code % "new", encoding="utf-8")
    study.sit("-p1", paradigm=script, settings=None)
    trials = read_trials(study.data)
    assert trials[["participant", "n"]].drop_duplicates().values.tolist() == [["-P1", '=old, "é"']]
    assert trials["i"].tolist() == [0, 1, 2, 3]
    assert trials["run"].tolist() == [1, 1, 2, 2]


def test_each_interruption_is_recorded(study):
    with pytest.raises(Stopped), study.book("p1").started({}):
        raise Stopped("Escape")
    study.sit("p1", 2)
    runs = study.sit("p1").record.runs
    assert [(run.first_trial, run.interruption) for run in runs] == [
        (1, "Escape"),
        (1, "killed, or lost power"),
        (3, None),
    ]


@pytest.mark.parametrize("torn", [b"p1,3,train", b"\0" * 40, b'p1,3,"\xc3', b"p1,3\0\0\0,1\n"])
def test_a_torn_row_is_set_aside_and_its_trial_run_again(study, torn):
    log = study.sit("p1", 2).log
    whole = log.read_bytes()
    log.write_bytes(whole + torn)
    assert len(read_trials(study.data)) == 2
    study.sit("p1")
    assert (study.data / "torn" / "p1-run1.txt").read_bytes() == torn
    assert log.read_bytes().startswith(whole)
    assert read_trials(study.data)["trial"].tolist() == [1, 2, 3, 4, 5, 6]


@given(st.integers(0, 24))
def test_a_log_cut_anywhere_splits_into_whole_lines_and_the_rest(tmp_path_factory, length):
    content = "a,b\n1,é\n2,שלום\n3,x\n".encode()[:length]
    path = tmp_path_factory.getbasetemp() / "cut.csv"
    path.write_bytes(content)
    lines, torn = split_log(path)
    assert b"".join(lines) + torn == content
    assert len(lines) == content.count(b"\n")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text.replace(b",", b";"), "Line 1 of"),
        (lambda text: text.replace(b"p1,2,", b"p1,3,"), "Line 3 of"),
        (lambda text: b"", "has lost trials"),
    ],
)
def test_an_edited_log_is_not_resumed(study, edit, message):
    study.sit("p1", 2)
    log = study.sit("p1", 1).log
    log.write_bytes(edited := edit(log.read_bytes()))
    with pytest.raises(InputError, match=message):
        study.book("p1")
    assert log.read_bytes() == edited


def test_changed_or_missing_stimuli_are_named(study, tmp_path, caplog):
    lever = tmp_path / "own" / "pictures" / "lever.png"
    lever.parent.mkdir(parents=True)
    study.settings.write_text("[station]\nstimuli = 'own'", encoding="utf-8")
    with pytest.raises(InputError, match=r"lever is missing\. Add it as \.png"):
        study.book("p1")
    pictures = collect([], ["lever", "red-circle"]).pictures
    lever.write_bytes(pictures["lever"].read_bytes())
    study.sit("p1", 1)
    lever.write_bytes(pictures["red-circle"].read_bytes())
    with pytest.raises(InputError, match=r"lever\.png is not the file that p1 began with"):
        study.book("p1")
    study.sit("p2", 1)
    read_trials(study.data)
    assert "not the same file for everyone: pictures/lever.png" in caplog.text


def test_two_stations_cannot_run_one_id(study):
    first, second = study.book("p1"), study.book("P1")
    with first.started({}):
        with pytest.raises(InputError, match="being run at a station"):
            study.book("p1")
        with pytest.raises(InputError, match="being run at a station"), second.started({}):
            pass
    with pytest.raises(InputError, match="just used the ID"), second.started({}):
        pass


def test_a_folder_holds_one_study(study):
    study.settings.write_text("[station.wording]\nconsent = 'Ours'", encoding="utf-8")
    study.sit("p1", 1)
    with pytest.raises(InputError, match="holds sessions of reversal, not order"):
        study.book("p2", "order", pilot=False, settings=None)
    with pytest.raises(InputError, match="holds sessions of real people"):
        study.book("p1", robot=True)
    with pytest.raises(InputError, match=r"other settings \(station\.wording\.consent\)"):
        study.book("p2", settings=None)
    study.settings.write_text("period = 5\n[station.wording]\nconsent = 'New'", encoding="utf-8")
    with pytest.raises(InputError, match=r"other settings \(period\)"):
        study.book("p2")


def test_an_answer_that_earlier_people_could_give_cannot_be_taken_away(study):
    study.sit("p1")
    with study.settings.open("a", encoding="utf-8") as file:
        file.write("station.questions.gender.choices = { female = 'Frau', male = 'Mann' }")
    with pytest.raises(InputError, match=r"station\.questions\.gender\.choices"):
        study.book("p2")


def test_wording_can_be_corrected_in_the_middle_of_a_study(study):
    study.sit("p1")
    with study.settings.open("a", encoding="utf-8") as file:
        file.write("instructions.training = 'New'\nstation.wording.rest = 'New'")
    assert study.sit("p2").record.settings["instructions"] == {"training": "New"}
    assert len(read_trials(study.data)) == 12


def test_a_log_that_is_lost_or_whose_id_a_spreadsheet_changed_is_named(study):
    study.sit("p1")
    log = study.sit("007").log
    log.write_bytes(log.read_bytes().replace(b"\n007,", b"\n7,"))
    with pytest.raises(InputError, match="is '7', but '007' in the log's record"):
        read_trials(study.data)
    log.unlink()
    with pytest.raises(InputError, match=r"007\.json has lost its log"):
        read_trials(study.data)


def test_a_study_in_every_state_goes_through_report_and_export(study, cuelab, tmp_path):
    for name in ("anna", "boris", "chloe"):
        with study.book(name).started({"audio_device": "Anna's headphones"}) as session:
            for number in range(6):
                session.append(Response(number % 2, 0.5, Timing(timing_error=0.02)))
            session.finish({"gender": "female"})
    study.sit(None, pilot=True)
    study.sit("unfinished", 4)
    study.sit("left", 2)
    assert cuelab("abandon", study.data, "left", "--yes").returncode == 0
    assert cuelab("export", study.data, "--out", tmp_path / "shared").returncode == 0
    shared = b"".join(path.read_bytes() for path in (tmp_path / "shared").rglob("*.[cjmt]*"))
    for private in ("boris", "headphones", session.record.runs[0].started[:10]):
        assert private.encode() not in shared
    for data in (study.data, tmp_path / "shared"):
        tables = write_report(data, tmp_path / "report")
        assert tables["excluded"]["reason"].tolist() == ["incomplete"] * 2
        assert b"20.0 ms" in (tmp_path / "report" / "report.html").read_bytes()


def test_no_output_goes_among_the_sessions(study, cuelab):
    study.sit("p1")
    result = cuelab("simulate", "reversal", "-n", 2, "--out", study.data)
    assert result.returncode == 2 and "holds the station's sessions" in result.stderr


def test_a_record_that_is_being_read_on_windows_is_replaced_a_moment_later(study, monkeypatch):
    replace, busy = Path.replace, itertools.cycle([True, False])

    def as_on_windows(source, target):
        if next(busy):
            raise PermissionError
        return replace(source, target)

    booking = study.book("p1")
    monkeypatch.setattr(Path, "replace", as_on_windows)
    with booking.started({}) as session:
        session.finish({})
    assert read_record(study.data / "p1.json").status == "finished"


def test_a_person_cannot_join_robots(study):
    assert study.sit(None, robot=True).record.participant == "robot001"
    assert set(read_trials(study.data)["simulated"]) == {1}
    with pytest.raises(InputError, match="holds simulated sessions"):
        study.book("p1")


def in_child(function):
    process = multiprocessing.get_context("fork").Process(target=function)
    process.start()
    return process


@posix
def test_a_full_disk_loses_no_earlier_trial(study):
    study.settings.write_text("", encoding="utf-8")

    def fill():
        import resource

        with pytest.raises(InputError, match="Every earlier trial is safe"):  # noqa: SIM117
            with study.book("p1").started({}) as session:
                resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
                while True:
                    session.append(Response(0, 0.5, Timing()))

    child = in_child(fill)
    child.join(60)
    assert child.exitcode == 0
    lines, torn = split_log(study.data / "p1.csv")
    assert torn and len(read_trials(study.data)) == len(lines) - 1 > 0
    study.sit("p1")
    assert read_trials(study.data)["trial"].tolist() == list(range(1, 161))


@posix
def test_fifty_kills_at_random_moments_lose_no_trial(study):
    """Kills fall anywhere from taking the place to mid-row. Each saved trial is told by pipe."""
    study.settings.write_text("period = 40\nperiods = 10", encoding="utf-8")
    study.book("warm-up")
    rng, saved = random.Random(0), {}
    for kill in range(50):
        name, (reading, writing) = f"p{kill // 10}", os.pipe()

        def sit(name=name, writing=writing):
            booking = study.book(name)
            os.write(writing, b"0\n")
            with booking.started({}) as session:
                for _ in range(30):
                    session.append(Response(session.done % 2, session.done + 1.0, Timing()))
                    os.write(writing, b"%d\n" % session.done)
                time.sleep(60)

        child = in_child(sit)
        os.close(writing)
        with os.fdopen(reading, "rb") as told:
            # Half of the kills wait for a first row, so that a slow disk cannot spare the log.
            counts = [told.readline() for _ in range(1 + kill % 2)]
            time.sleep(rng.uniform(0, 0.01))
            os.kill(child.pid, rng.choice([signal.SIGKILL, signal.SIGTERM]))
            child.join()
            saved[name] = max(saved.get(name, 0), *map(int, [*counts, *told]))
        assert child.exitcode < 0
        if any(saved.values()):
            trials = read_trials(study.data)
            own = trials[trials["participant"] == name]
            assert len(own) >= saved[name]
            assert own["trial"].tolist() == own["rt"].tolist() == list(range(1, len(own) + 1))
            saved[name] = len(own)

    for name in saved:
        study.sit(name)
    trials = read_trials(study.data)
    assert trials["trial"].tolist() == list(range(1, 401)) * 5
    assert len(list((study.data / "places").iterdir())) >= 5
    runs = read_record(study.data / "p0.json").runs
    assert len(runs) > 5 and all(run.interruption for run in runs[:-1])


def test_the_robot_can_be_any_learner_and_goes_on_only_as_that_one(study):
    assert study.sit("r1", 2, robot=True, learner="counts").record.details == {"learner": "counts"}
    choices = study.book("r1", robot=True, learner="counts").robot_choices
    assert [set(own) for own in choices.values()] == [{0, 1}]
    with pytest.raises(InputError, match="began as counts"):
        study.book("r1", robot=True)
    with pytest.raises(InputError, match="Add --robot"):
        study.book("p1", learner="counts")
